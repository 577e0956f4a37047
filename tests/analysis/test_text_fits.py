"""Titles, labels and legends stay on the figure and off each other."""

import functools

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from faq_agents import FAQ, simulate
from faq_analysis import (
    ReplicatorEntropy,
    basins,
    bifurcation,
    overlay,
    plot_basins,
    plot_bifurcation,
    plot_flow,
    plot_rewards,
    plot_sweep,
    plot_time_series,
)
from faq_env import Game, load_game
from tests.analysis.figures import assert_text_fits
from tests.support import game_of_shape

LONG_TITLE = "Made by a generator\nSeed:\t12345\nCommand:\t" + "-option value " * 30


def wordy(shape):
    labels = [[f"{'cooperate at all times ' * 4}{action}" for action in range(count)] for count in shape]
    return Game(game_of_shape(shape).payoffs, LONG_TITLE, labels)


@functools.cache
def recording_of(name):
    game = load_game(name) if isinstance(name, str) else wordy(name)
    return simulate(game, FAQ(temperature=0.3), steps=1000, runs=2, records=3, seed=0, count_play=True)


@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 2), (3, 3), (2, 9)], ids=str)
def test_long_names_in_every_view(shape):
    assert_text_fits(overlay(recording_of(shape), label="a long story " * 20, rest_points=False))


PLOTS = {
    "time series": lambda: plot_time_series(recording_of((2, 9)), prediction=False),
    "rewards": lambda: plot_rewards({"a long story " * 20: recording_of((2, 2))}),
    "basins": lambda: plot_basins(basins(ReplicatorEntropy(wordy((2, 2))), 3)),
    "bifurcation": lambda: plot_bifurcation(
        bifurcation(ReplicatorEntropy(wordy((2, 2))), "temperature", (0.5, 1))
    ),
    "sweep": lambda: plot_sweep(
        pd.DataFrame(
            [{"game": a * 300, "rule": b * 300, "start": 0, "rmse": 1.0} for a in "ab" for b in "cd"]
        )
    ),
}


@pytest.mark.parametrize("name", PLOTS)
def test_long_names_in_every_plot(name):
    assert_text_fits(PLOTS[name]())


@pytest.mark.parametrize(("inches", "count"), [((8, 5), 1), ((8, 5), 2), ((5, 4), 2), ((12, 4), 1)], ids=str)
def test_triangles_in_a_figure_of_any_size(inches, count):
    axes = plt.subplots(1, count, figsize=inches, layout="constrained")[1]
    assert_text_fits(overlay(recording_of("rock_paper_scissors"), ax=axes, rest_points=False))


@pytest.mark.parametrize("layout", ["constrained", None])
def test_legends_in_a_grid_of_panels(layout):
    axes = plt.subplots(2, 3, figsize=(11, 9), layout=layout)[1]
    for ax in axes.flat:
        overlay(recording_of("battle_of_the_sexes"), ax=ax, nash=True)
    assert_text_fits(axes)


def test_what_is_cut_short_still_tells_things_apart():
    left, right = plot_flow(ReplicatorEntropy(wordy((3, 3))), rest_points=False, duration=0.01)
    assert (left.get_title()[-8:], right.get_title()[-8:]) == ("player 0", "player 1")
    assert left.get_title().startswith("Made by a generator\n")
    assert [side.get_label_text()[-1] for side in (left.taxis, left.laxis, left.raxis)] == ["0", "1", "2"]
