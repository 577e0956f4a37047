import numpy as np
import pytest

from faq_analysis import pareto_optimal
from faq_env import Game


@pytest.mark.parametrize("shape", [(7,), (1, 1), (4, 5), (30, 30), (2, 3, 2), (12, 11, 10), (4,) * 5])
@pytest.mark.parametrize("levels", [2, 6, 10**9])
@pytest.mark.parametrize("conflict", [0, 1])
def test_against_comparing_every_pair(shape, levels, conflict):
    payoffs = np.random.default_rng(levels).integers(0, levels, (len(shape), *shape))
    payoffs[-1] -= 3 * conflict * payoffs[:-1].sum(axis=0)
    cells = payoffs.reshape(len(shape), -1).T
    expected = [not ((cells >= cell).all(axis=1) & (cells > cell).any(axis=1)).any() for cell in cells]
    optimal = pareto_optimal(Game(payoffs))
    assert optimal.dtype == bool
    np.testing.assert_array_equal(optimal, np.reshape(expected, shape))


def test_rounding_betters_nothing():
    assert pareto_optimal(Game.from_cells([[(0.1 + 0.2, 1), (0.3, 1)]])).all()


@pytest.mark.parametrize("shape", [(500, 500), (30, 30, 30)])
def test_all_of_a_large_zero_sum_game_is_optimal(shape):
    payoffs = np.random.default_rng(0).normal(size=(len(shape), *shape))
    assert pareto_optimal(Game(payoffs - payoffs.mean(axis=0))).all()
