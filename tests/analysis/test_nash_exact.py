"""Small two-player games, against brute force in rational arithmetic."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from faq_analysis import nash_equilibria
from faq_env import Game
from tests.analysis.rational import solve


def candidates(table):
    """Every policy of the other player that is fixed by leaving some of the table's rows tied."""
    found = set()
    for size in range(1, min(table.shape) + 1):
        for tied, played in itertools.product(*(itertools.combinations(range(n), size) for n in table.shape)):
            matrix = [[*table[row, played], -1] for row in tied] + [[1] * size + [0]]
            solution = solve(matrix, [0] * size + [1])
            if solution and min(solution[:-1]) >= 0:
                policy = np.zeros(table.shape[1], object)
                policy[list(played)] = solution[:-1]
                if max(table @ policy) == solution[-1]:
                    found.add(tuple(policy))
    return found


def brute_force(payoffs):
    first, second = np.vectorize(Fraction, [object])(payoffs)
    return [
        (row, column)
        for row, column in itertools.product(candidates(second.T), candidates(first))
        if row @ first @ column == max(first @ column) and row @ second @ column == max(row @ second)
    ]


def assert_matches(found, expected, rtol=1e-12):
    assert len(found) == len(expected)
    listed = np.array([np.concatenate(each.policies) for each in found])
    for row, column in expected:
        assert np.isclose(listed, np.array(row + column, float), rtol=rtol, atol=0).all(axis=1).any()
    shares_a_policy = any(len(set(side)) < len(expected) for side in zip(*expected, strict=True))
    assert found.continuum == shares_a_policy


def small_integers(generator):
    return generator.integers(0, generator.choice([2, 3, 10]), (2, *generator.integers(1, 5, 2)))


@pytest.mark.parametrize("seed", range(60))
def test_ties_penalties_jackpots_and_offsets(seed):
    generator = np.random.default_rng(seed)
    payoffs = small_integers(generator).astype(float)
    outliers = generator.choice([-1e12, -1e6, 1e6, 1e12], payoffs.shape)
    payoffs = np.where(generator.random(payoffs.shape) < 0.2, outliers, payoffs) + generator.choice([0, 1e12])
    assert_matches(nash_equilibria(Game(payoffs)), brute_force(payoffs))


@pytest.mark.parametrize("seed", range(30))
def test_every_payoff_on_a_scale_of_its_own(seed):
    generator = np.random.default_rng(seed)
    shape = (2, *generator.integers(2, 5, 2))
    payoffs = generator.normal(size=shape) * 10.0 ** generator.integers(-6, 13, shape)
    assert_matches(nash_equilibria(Game(payoffs)), brute_force(payoffs), rtol=1e-9)


@pytest.mark.parametrize(
    ("unit", "offset"), [(0.1, 0), (0.1, 0.7), (1 / 3, 5), (1e-6, 0), (0.1, 1e9), (2**-70, 0)]
)
def test_ties_that_floats_break_are_kept(unit, offset):
    generator = np.random.default_rng(0)
    for _ in range(12):
        payoffs = small_integers(generator)
        assert_matches(nash_equilibria(Game(payoffs * unit + offset)), brute_force(payoffs.astype(float)))


@pytest.mark.parametrize(
    ("one", "other", "tied"),
    [
        (0.1 + 0.2, 0.3, True),
        (2**0.5 * 3**0.5, 6**0.5, True),
        (1 + 1e-13, 1, False),
        (1e12 + 1e-4, 1e12, False),
    ],
)
def test_only_rounding_makes_a_tie(one, other, tied):
    assert nash_equilibria(Game.from_matrices([[one], [other]], [[0], [0]])).continuum == tied


def test_a_large_penalty_adds_no_equilibrium():
    table = np.array([[9, 5, 3], [4, 6, -10000], [7, 5, 0]])
    policies = [(1, 0, 0), (0, 1, 0), (1 / 6, 5 / 6, 0)]
    assert_matches(nash_equilibria(Game.from_matrices(table, table.T)), [(each, each) for each in policies])


def test_a_jackpot_makes_no_continuum():
    table = np.diag([1, 1e6])
    policies = [(1, 0), (0, 1), (1e6 / 1000001, 1 / 1000001)]
    assert_matches(nash_equilibria(Game.from_matrices(table, table)), [(each, each) for each in policies])
