import math

import numpy as np
import pytest
from matplotlib.legend import Legend
from matplotlib.quiver import Quiver

from faq_agents import FAQ, Cross, Hedge, QLearning, Recording, grid_starts, simulate
from faq_analysis import (
    Experiment,
    MeanField,
    ReplicatorEntropy,
    bifurcation,
    outcomes,
    overlay,
    plot_basins,
    plot_bifurcation,
    plot_eigenvalues,
    plot_flow,
    plot_prediction,
    plot_rewards,
    plot_time_series,
    time_averaged_play,
)
from faq_env import Game, load_game
from tests.analysis.figures import drawn, legend_labels, lines
from tests.support import first_actions

GREEDY = QLearning(alpha=0.05, gamma=0, epsilon=0.1)


def test_where_runs_part_each_bold_line_ends_among_runs():
    rule = QLearning(alpha=0.01, gamma=0.8, temperature=1)
    recording = simulate("prisoners_dilemma", rule, [(0.9, 0.7)], q_level=0, steps=100_000, seed=0)
    ends = [line[-1, 0] for line in lines(overlay(recording), "mean")]
    assert len(ends) == 2
    assert min(ends) < 0.45 < 0.9 < max(ends)
    against_time = lines(plot_time_series(recording, False)[0, 0], "mean")
    assert [line[-1, 1] for line in against_time[::2]] == pytest.approx(ends)


def test_runs_that_are_still_parting_have_two_means_and_dephased_cycles_one():
    steps = np.arange(101)
    parting = 0.5 + 0.004 * steps * np.array([[-1], [-0.95], [0.95], [1]])
    cycling = 0.5 + 0.3 * np.cos(steps + np.arange(40)[:, None])
    jumping = np.random.default_rng(0).choice([0.05, 0.95], (8, 101))
    for x, count in (parting, 2), (cycling, 1), (jumping, 1):
        recording = Recording.from_arrays("stag_hunt", steps, [np.stack([x, 1 - x], axis=-1)] * 2)
        assert len(lines(overlay(recording), "mean")) == count


def test_rewards_end_at_what_the_learners_earn_by_then():
    recording = simulate("prisoners_dilemma", FAQ(beta=0.01), steps=150_000, count_play=True, seed=0)
    assert plot_rewards(recording).lines[0].get_ydata()[-1] == pytest.approx(1, abs=0.03)
    assert plot_rewards(recording, window=math.inf).lines[0].get_ydata()[-1] > 1.1


def test_greedy_learners_play_is_drawn_from_their_starts_over_measured_arrows():
    recording = Experiment("prisoners_dilemma", GREEDY, grid_starts=4, steps=5000, count_play=True).run()
    ax = overlay(recording, window=1000, ends=True)
    starts = np.array(grid_starts("prisoners_dilemma", 4))[..., 0]
    assert np.concatenate(lines(ax, "start")) == pytest.approx(starts)
    play = first_actions(time_averaged_play(recording, window=1000))
    assert lines(ax, "mean")[0][-1] == pytest.approx(play[0, :, -1].mean(axis=0))
    assert lines(ax, "outcome")[0][0] == pytest.approx([0.05, 0.05])


def test_measured_arrows_follow_a_known_circle():
    steps = np.arange(0, 200_001, 1000)
    x, y = (0.5 + 0.3 * wave(steps / 10_000) for wave in (np.cos, np.sin))
    policies = [np.stack([p, 1 - p], axis=-1) for p in (x, y)]
    counts = (1000 * np.einsum("ta,tb->tab", *policies)).cumsum(axis=0).round().astype(int)[None, None]
    recording = Recording(
        load_game("chicken"), steps, tuple(p[None, None] for p in policies), play_counts=counts
    )
    (arrows,) = drawn(overlay(recording, window=1000), Quiver)
    across, up = arrows.X - 0.5, arrows.Y - 0.5
    cosines = (across * arrows.V - up * arrows.U) / np.hypot(across, up) / np.hypot(arrows.U, arrows.V)
    assert cosines.min() > 0.95
    assert abs(np.hypot(across, up) - 0.3).max() < 0.1


def test_a_map_of_runs_has_cells_for_a_grid_and_dots_otherwise():
    def found(**starts):
        return outcomes(Experiment("stag_hunt", GREEDY, steps=2000, runs=8, **starts).run())

    on_grid = found(grid_starts=4)
    cells = plot_basins(on_grid).images[0].get_array()
    hare, stag = np.array([0, 0x72, 0xB2]) / 255, np.array([0xD5, 0x5E, 0]) / 255
    on_stag = (on_grid.policies[0][on_grid.labels, 0] > 0.5).mean(axis=1).reshape(4, 4, 1).swapaxes(0, 1)
    is_settled = (on_grid.labels >= 0).all(axis=1).reshape(4, 4).T
    assert 0 < on_stag.mean() < 1
    assert np.allclose(cells[is_settled, :3], (on_stag * stag + (1 - on_stag) * hare)[is_settled])
    ax = plot_basins(found(random_starts=30))
    assert (len(ax.images), len(ax.collections[0].get_offsets())) == (0, 30)


def test_pareto_optima_are_marked():
    ax = plot_flow(ReplicatorEntropy("prisoners_dilemma"), pareto=True)
    assert lines(ax, "pareto")[0].tolist() == [[1, 1], [1, 0], [0, 1]]


def test_a_prediction_is_drawn_by_itself():
    prediction = MeanField("stag_hunt", QLearning()).predict([(0.9, 0.9), (0.4, 0.6)])
    ends = [line[-1] for line in lines(plot_prediction(prediction), "mean field")]
    assert np.array(ends) == pytest.approx(first_actions(prediction.policies)[:, -1], abs=1e-8)
    q_values = lines(plot_time_series(prediction)[1, 1], "mean field")
    assert q_values[0][-1, 1] == pytest.approx(prediction.q_values[1][0, -1, 0])


def test_the_largest_eigenvalue_crosses_zero_at_the_critical_value():
    diagram = bifurcation(MeanField("prisoners_dilemma", QLearning(temperature=1)), "gamma", (0, 0.99))
    ax = plot_eigenvalues(diagram)
    (stable,), (unstable,) = lines(ax, "stable"), lines(ax, "unstable")
    assert stable[:-1, 1].max() < 0 < unstable[1:, 1].min()
    assert lines(ax, "hopf")[0][0] == pytest.approx([0.746152, 0], abs=1e-5)
    assert "stable in the mean field" in legend_labels(plot_bifurcation(diagram))


def test_time_series_show_the_slot_that_each_policy_is_read_from():
    recording = simulate("n_player_stag_hunt", [Cross(), FAQ(), Hedge()], steps=100, seed=0)
    axes = plot_time_series(recording)[:, 1]
    assert [ax.get_ylabel() if ax.axison else None for ax in axes] == [
        None,
        "player 1: Q-value",
        "player 2: logits",
    ]
    assert lines(axes[2], "mean")[0][:, 1] == pytest.approx(
        recording.traces["logits"][2][0, :, :, 0].mean(axis=0)
    )
    assert plot_time_series(simulate("stag_hunt", Cross(), steps=100)).shape == (2, 1)


def test_a_large_game_is_drawn_by_its_leading_actions():
    payoffs = np.add.outer(np.arange(20), np.arange(20))
    game = Game([payoffs, -payoffs])
    recording = simulate(game, Hedge(0.001), steps=500, runs=2, seed=0)
    for axes in overlay(recording), plot_flow(ReplicatorEntropy(game, temperature=5), duration=10):
        keys = [next(artist for artist in ax.artists if isinstance(artist, Legend)) for ax in axes]
        assert [key.get_texts()[0].get_text() for key in keys] == ["action 19", "action 0"]
        assert len({tuple(line.get_color()) for line in axes[0].lines if line.get_gid() == "flow"}) == 6
