"""Every shape of game gets the right view, with the right things in it."""

import io
from functools import partial

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.quiver import Quiver
from PIL import Image

from faq_agents import FAQ, QLearning, Schedule, grid_starts, log_records, simulate
from faq_analysis import (
    MeanField,
    Replicator,
    ReplicatorEntropy,
    animate,
    mean_rewards,
    overlay,
    plot_flow,
    plot_regret,
    plot_rewards,
    plot_time_series,
    regret,
    time_averaged_play,
)
from faq_env import Game, load_game
from tests.analysis.figures import drawn, lines
from tests.support import first_actions, game_of_shape

RULE = FAQ(alpha=0.02, beta=0.01, temperature=0.3)


def short(game, rule=RULE, **arguments):
    return simulate(game, rule, **{"steps": 2000, "runs": 3, "records": 6, "seed": 0, **arguments})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "projections"),
    [
        ((2, 2), ["rectilinear"]),
        ((2, 2, 2), ["3d"]),
        ((3,), ["ternary"]),
        ((3, 3), ["ternary"] * 2),
        ((2, 3), ["rectilinear"] * 2),
        ((1, 14, 2), ["rectilinear"] * 3),
    ],
    ids=str,
)
def test_every_plot_picks_the_view_and_keeps_labels_as_text(shape, projections, tmp_path):
    labels = [[rf"_$\bad{{{action}$" for action in range(count)] for count in shape]
    game = Game(game_of_shape(shape).payoffs, r"$\bad{$", labels)
    settings, recording = matplotlib.rcParams.copy(), short(game, records=3)
    figure, given = plt.subplots()
    for axes in (
        overlay(recording, mean_field=True),
        plot_flow(ReplicatorEntropy(game), ax=given),
        animate(recording, tmp_path / "cloud.gif"),
    ):
        assert [ax.name for ax in np.ravel(axes)] == projections
        np.ravel(axes)[0].figure.savefig(io.BytesIO(), dpi=30)
    assert figure.axes == [given]
    assert matplotlib.rcParams == settings
    with Image.open(tmp_path / "cloud.gif") as gif:
        assert gif.n_frames == 3


def test_a_triangle_shows_its_own_players_policy():
    recording = short(game_of_shape((3, 3)))
    for ax, mean in zip(overlay(recording), recording.mean, strict=True):
        assert lines(ax, "mean")[0] == pytest.approx(ax.plot(*mean[0].T)[0].get_xydata())


def test_a_triangle_has_arrows_only_under_symmetric_play():
    def has_arrows(axes):
        return bool(drawn(axes[0], Quiver))

    lean, game = [0.5, 0.3, 0.2], "rock_paper_scissors"
    assert has_arrows(plot_flow(Replicator(game)))
    assert has_arrows(overlay(short(game, starts=[(lean, lean)])))
    assert not has_arrows(overlay(short(game, starts=[(lean, lean[::-1])])))
    assert not has_arrows(plot_flow(ReplicatorEntropy(game, temperature=[0.1, 0.2])))
    asymmetric = plot_flow(ReplicatorEntropy(game_of_shape((3, 3))))
    assert not has_arrows(asymmetric)
    assert lines(asymmetric[0], "flow")


def test_rest_points_and_equilibria_are_marked():
    ax = plot_flow(ReplicatorEntropy("battle_of_the_sexes"), nash=True)
    assert lines(ax, "unstable")[0][0] == pytest.approx([0.64653812, 0.35346188])
    assert len(lines(ax, "stable")[0]) == 2
    assert np.array(sorted(lines(ax, "nash")[0].tolist())) == pytest.approx(
        np.array([[0, 0], [2 / 3, 1 / 3], [1, 1]])
    )
    assert lines(plot_flow(Replicator("matching_pennies")), "neutral")[0][0] == pytest.approx([0.5, 0.5])


def test_equilibria_are_marked_without_a_flow():
    ax = overlay(short("matching_pennies", FAQ(epsilon=0.1)), nash=True)
    assert lines(ax, "nash")[0][0] == pytest.approx([0.5, 0.5])


def test_recordings_on_one_triangle_share_one_legend_that_is_in_sight():
    game = "rock_paper_scissors"
    recording = short(game, starts=grid_starts(game, 2, symmetric=True))
    for given in (None, plt.subplots()[1]):
        ax = overlay(recording, ax=given, player=1, color="C0", label="first")
        assert overlay(recording, ax=ax, player=1, color="C1", label="second", backdrop=False) is ax
        assert drawn(ax, Quiver)
        (legend,) = filter(None, [*ax.figure.legends, ax.get_legend()])
        assert {"first", "second", "the flow's path"} < {text.get_text() for text in legend.get_texts()}
        ax.figure.draw_without_rendering()
        assert all(ax.figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())


def test_a_flow_that_changes_has_a_path_but_no_arrows():
    ax = overlay(short("stag_hunt", FAQ(temperature=Schedule([0, 1000], [1, 0.1]))))
    assert (len(lines(ax, "flow")), drawn(ax, Quiver)) == (1, [])


def test_the_mean_fields_path_and_time_averaged_play():
    recording = short("chicken", QLearning(alpha=1e-4), count_play=True)
    prediction = MeanField("chicken", recording.rules).predict(steps=2000)
    assert lines(overlay(recording, mean_field=True), "mean field")[0][-1] == pytest.approx(
        first_actions(prediction.policies)[0, -1]
    )
    averaged = first_actions(time_averaged_play(recording))[0, :, 1:].mean(axis=0)
    assert lines(overlay(recording, time_averaged=True), "mean")[0] == pytest.approx(
        np.vstack([[0.5, 0.5], averaged])
    )


def test_time_series_have_the_predicted_band():
    recording = short(game_of_shape((2, 3)))
    prediction = MeanField(recording.game, RULE).predict(steps=2000)
    axes = plot_time_series(recording)
    assert [ax.get_ylabel() for ax in axes[1]] == ["player 1: probability", "player 1: Q-value"]
    for ax, mean, std in zip(
        axes[1], (prediction.policies, prediction.q_values), (prediction.std, prediction.q_std), strict=True
    ):
        edge = [band for band in ax.collections if band.get_gid() == "band"][2].get_paths()[0].vertices
        assert edge[edge[:, 0] == 2000, 1].max() == pytest.approx(mean[1][0, -1, 2] + 2 * std[1][0, -1, 2])


def test_logarithmic_records_get_a_logarithmic_axis():
    greedy = QLearning(alpha=0.1, epsilon=0.1)
    assert (
        plot_time_series(short("chicken", greedy, records=log_records(2000)))[0, 0].get_xscale() == "symlog"
    )
    assert plot_time_series(short("chicken", greedy, keep_runs=False))[0, 0].get_xscale() == "linear"


@pytest.mark.parametrize(
    ("plot", "measure"), [(plot_rewards, partial(mean_rewards, window=40)), (plot_regret, regret)]
)
def test_rewards_and_regret(plot, measure):
    recording = short(load_game("battle_of_the_sexes"), count_play=True)
    ax = plot({"_a": recording, "$b": recording})
    np.testing.assert_allclose(ax.lines[1].get_ydata(), measure(recording)[1][0].mean(axis=0))
    assert [text.get_text() for text in ax.get_legend().texts][1:3] == ["_a, player 1", r"\$b, player 0"]


def test_the_wrong_number_of_axes_is_refused():
    with pytest.raises(ValueError, match="has 2 panels"):
        overlay(short(game_of_shape((3, 3))), ax=plt.subplots(1, 3)[1])
