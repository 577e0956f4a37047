"""The replicator's rest points in two-player games whose payoffs span scales."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from faq_analysis import Replicator, SoftmaxGradient
from faq_env import Game
from tests.analysis.rational import solve


def equaliser(table, rows, columns):
    matrix = [[*table[row, columns], -1] for row in rows] + [[1] * len(columns) + [0]]
    policy = np.zeros(table.shape[1])
    policy[list(columns)] = solve(matrix, [0] * len(rows) + [1])[:-1]
    return policy if policy[list(columns)].min() > 0 else None


@pytest.mark.parametrize("seed", range(10))
def test_against_solving_each_face_in_rational_arithmetic(seed):
    generator = np.random.default_rng(seed)
    payoffs = generator.normal(size=(2, 3, 3)) * 10.0 ** generator.integers(-6, 13, (2, 3, 3))
    first, second = np.vectorize(Fraction, [object])(payoffs)
    expected = []
    for size in 1, 2, 3:
        for rows, columns in itertools.product(itertools.combinations(range(3), size), repeat=2):
            halves = equaliser(second.T, columns, rows), equaliser(first, rows, columns)
            if all(half is not None for half in halves):
                expected.append(np.concatenate(halves))
    found = Replicator(Game(payoffs)).rest_points()
    assert not found.continuum
    assert len(found) == len(expected)
    listed = np.array([np.concatenate(point.policies) for point in found])
    for point in expected:
        assert np.isclose(listed, point, rtol=1e-9, atol=0).all(axis=1).any()


def test_a_large_penalty_makes_no_continuum():
    table = np.array([[9, 5, 3], [4, 6, -1e12], [7, 4, 0]])
    assert not Replicator(Game([table, table.T])).rest_points().continuum


@pytest.mark.parametrize("jackpot", [1e3, 1e12, 1e30])
@pytest.mark.parametrize("kind", [Replicator, SoftmaxGradient])
def test_a_huge_payoff_elsewhere_makes_no_point_neutral(kind, jackpot):
    flow = kind(Game([np.diag([1, jackpot])] * 2))
    points = flow.rest_points()
    assert sorted(point.stability for point in points) == ["stable"] * 2 + ["unstable"] * 3
    assert sorted(point.stability for point in flow.rest_points(symmetric=True)) == ["stable"] * 2 + [
        "unstable"
    ]
    if kind is Replicator:
        (modest,) = (point for point in points if point.policies[0][1] == point.policies[1][1] == 0)
        assert modest.eigenvalues.tolist() == [-1, -1]
