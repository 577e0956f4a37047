import numpy as np
import pytest

from faq_agents import QLearning
from faq_analysis import (
    Flow,
    MeanField,
    Replicator,
    ReplicatorEntropy,
    SoftmaxGradient,
    phase_diagram,
    plot_phase_diagram,
)
from faq_env import random_game


def in_random_game(temperature, correlation, random):
    return ReplicatorEntropy(random_game((50, 50), random, correlation=correlation), temperature)


def in_stag_hunt(first, second, random):
    return ReplicatorEntropy("stag_hunt", (first, second))


def test_zero_sum_and_hot_games_always_settle_and_cold_competitive_ones_seldom():
    table = phase_diagram(in_random_game, [0.004, 0.1], [-1, -0.3], samples=20).set_index(["x", "y"])
    assert table.value.drop((0.004, -0.3)).tolist() == [1, 1, 1]
    assert table.value[0.004, -0.3] < 0.5


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda rate: Replicator("stag_hunt", rate), 1),
        (lambda rate: Replicator("matching_pennies", rate), 0),
        (lambda rate: Replicator("shapley", rate), 0),  # It waits ever longer at the corners.
        (lambda rate: SoftmaxGradient("prisoners_dilemma", rate), 1),
        (lambda rate: ReplicatorEntropy("shapley", 0.02, rate), 0),
        (
            lambda rate: MeanField("prisoners_dilemma", QLearning(alpha=rate / 10, gamma=0.5, temperature=1)),
            1,
        ),
        (
            lambda rate: MeanField("prisoners_dilemma", QLearning(alpha=rate / 10, gamma=0.8, temperature=1)),
            0,
        ),
    ],
)
def test_known_flows_settle_or_not_at_any_rate(make, expected):
    table = phase_diagram(lambda x, y, random: make(x), [1e-6, 1.0], [0], samples=2)
    assert table.value.tolist() == [expected] * 2


def test_rest_points_and_exponents():
    # The fold is at τ = 0.2786.
    table = phase_diagram(in_stag_hunt, [0.27, 0.29], [0.27, 0.29], "rest_points")
    assert (list(table), table.value[[0, 3]].tolist()) == (["x", "y", "value", "error"], [3, 1])
    table = phase_diagram(
        lambda x, y, _: ReplicatorEntropy("matching_pennies", x, y), [0.1], [1, 3], "lyapunov"
    )
    assert table.value.tolist() == pytest.approx([-1, -3])


def test_a_function_is_averaged_over_the_same_draws_in_every_cell():
    drawn = []

    def make_flow(actions, rate, random):
        drawn.append(draw := random.random())  # Other cells append meanwhile, on other threads.
        return Replicator(random_game((actions, 2), 0), rate * draw)

    table = phase_diagram(make_flow, [2, 3], [1.0], lambda flow: flow.rate[0], samples=5, seed=3)
    draws = np.unique(drawn)
    assert len(draws) == 5
    assert table.value.tolist() == pytest.approx([draws.mean()] * 2)
    assert table.error.tolist() == pytest.approx([draws.std(ddof=1) / 5**0.5] * 2)


def test_saved_cells_serve_a_larger_grid_but_not_other_code(tmp_path):
    def saved(x, measure):
        table = phase_diagram(in_stag_hunt, x, [0.1], measure, out=tmp_path)
        return table.value.tolist(), {path: path.stat().st_ino for path in tmp_path.glob("cells/*")}

    _, first = saved([0.1], lambda flow: flow.temperature[0])
    values, second = saved([0.1, 0.2], lambda flow: flow.temperature[0])
    assert (values, len(second), first.items() <= second.items()) == ([0.1, 0.2], 2, True)
    assert saved([0.1], lambda flow: 2 * flow.temperature[0])[0] == [0.2]


def test_a_cell_that_fails_loses_no_other():
    shares = []
    with pytest.warns(UserWarning, match="1 of 2 cells failed, first x=0, y=1: temperature"):
        table = phase_diagram(in_stag_hunt, [0, 1], [1], "rest_points", progress=shares.append)
    assert (table.value.tolist(), shares[-1]) == (pytest.approx([np.nan, 1], nan_ok=True), 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"measure": "setled"}, "settled"),
        ({"x": []}, "x must be a list"),
        ({"y": [1, 1]}, "different numbers"),
        ({"samples": 0}, "samples"),
        ({"x": range(1, 2000), "y": range(1, 2000)}, "at most 1,000,000 cells"),
        ({"make_flow": Flow}, "every cell failed"),
        ({"make_flow": lambda x, y, random: None}, "must return a flow"),
        ({"measure": lambda flow: flow.rate}, "one number"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        phase_diagram(**{"make_flow": in_stag_hunt, "x": [1], "y": [1]} | changes)


def test_the_plot_puts_each_value_in_its_place():
    table = phase_diagram(in_stag_hunt, [1, 0.01, 0.1], [0.2, 0.4], "rest_points")
    ax = plot_phase_diagram(table, x_label="$τ")
    ax.figure.canvas.draw()
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    assert ax.collections[0].get_array().tolist() == [[3, 3, 1], [3, 3, 1]]
    assert ax.get_ylim() == pytest.approx((0.1, 0.5))
    assert ax.figure.axes[1].get_ylabel() == "rest points"
