import dataclasses
import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.quiver import Quiver

from faq_agents import FAQ, QLearning, simulate
from faq_analysis import MeanField, ReplicatorEntropy, overlay, plot_flow, plot_time_series
from faq_env import Game
from tests.analysis.figures import drawn, legend_labels, lines
from tests.support import first_actions, game_of_shape


@pytest.fixture(scope="module")
def recording():
    return simulate(
        "battle_of_the_sexes", QLearning(), [(0.2, 0.6), (0.8, 0.5)], steps=100_000, runs=3, seed=0
    )


def test_arrows_point_along_the_flow():
    flow = ReplicatorEntropy("battle_of_the_sexes")
    (arrows,) = drawn(plot_flow(flow), Quiver)
    velocity = first_actions(flow.velocity([np.column_stack([p, 1 - p]) for p in (arrows.X, arrows.Y)]))
    assert np.arctan2(arrows.V, arrows.U) == pytest.approx(np.arctan2(velocity[:, 1], velocity[:, 0]))


def test_overlay_draws_runs_means_and_the_flows_paths(recording):
    settings, (_, given) = matplotlib.rcParams.copy(), plt.subplots()
    ax = overlay(recording, ax=given)
    points = first_actions(recording.policies)
    assert ax is given
    assert matplotlib.rcParams == settings
    assert np.array_equal([runs.get_segments() for runs in drawn(ax, LineCollection)], points)
    assert np.allclose(lines(ax, "mean"), points.mean(axis=1))
    ends = first_actions(ReplicatorEntropy(recording.game).trajectory(points[:, 0, 0], [0, 0.1]))
    assert np.allclose([path[[0, -1]] for path in lines(ax, "flow")], ends, atol=2e-3)
    assert ax.get_xlabel() == "player 0: P(opera)"


def test_without_a_flow_the_paths_stand_alone(recording):
    ax = overlay(dataclasses.replace(recording, rules=None))
    assert (len(lines(ax, "mean")), lines(ax, "flow"), drawn(ax, Quiver)) == (2, [], [])


def test_labels_stay_text_and_a_game_without_payoffs_draws():
    game = Game(np.zeros((2, 2, 2)), r"$\bad{$", [["$5 or $^", "b"]] * 2)
    ax = overlay(simulate(game, FAQ(), steps=10, runs=1))
    ax.figure.savefig(io.BytesIO())
    assert ax.get_title() == r"\$\bad{\$"


@pytest.fixture(scope="module")
def cycling():
    """The flow's rest point is stable here, but the mean field leaves it for a limit cycle."""
    rule = QLearning(alpha=0.01, gamma=0.8, temperature=1)
    return simulate("prisoners_dilemma", rule, [(0.5, 0.48)], q_level=0, steps=100_000, runs=1, seed=0)


def test_a_rest_point_says_whose_stability_it_shows(cycling):
    ax = overlay(cycling, mean_field=True)
    assert {"stable rest point of the flow", "unstable rest point of the mean field"} < legend_labels(ax)
    assert lines(ax, "mean field unstable")[0] == pytest.approx(lines(ax, "stable")[0])
    assert not lines(overlay(cycling), "mean field unstable")


def test_a_mean_field_that_agrees_with_the_flow_adds_no_marks():
    ax = overlay(simulate("matching_pennies", FAQ(), steps=10, runs=1), mean_field=True)
    assert {label for label in legend_labels(ax) if "rest" in label} == {"stable rest point of the flow"}


def test_the_mean_fields_path_has_no_long_chords(cycling):
    (path,) = lines(overlay(cycling, mean_field=True), "mean field")
    assert abs(np.diff(path, axis=0)).max() < 0.006


def test_the_band_ends_where_it_fails_and_the_axes_hold_the_mean_field(cycling):
    for ax in plot_time_series(cycling).flat:
        low, high = ax.get_ylim()
        assert all(low <= path[:, 1].min() and path[:, 1].max() <= high for path in lines(ax, "mean field"))
        bands = [band for band in ax.collections if band.get_gid() == "band"]
        assert 0 < max(path.vertices[:, 0].max() for band in bands for path in band.get_paths()) < 40_000


def test_the_time_axis_holds_a_longer_prediction(cycling):
    prediction = MeanField(cycling.game, FAQ()).predict(steps=200_000)
    assert plot_time_series(cycling, prediction)[0, 0].get_xlim() == (0, 200_000)


def test_a_large_game_gets_its_time_series_without_the_band():
    recording = simulate(game_of_shape((100, 100)), FAQ(), steps=2000, runs=1, records=3, seed=0)
    ax = plot_time_series(recording)[0, 0]
    assert len(lines(ax, "mean field")) == 6
    assert legend_labels(ax) == {"run", "mean field"}
