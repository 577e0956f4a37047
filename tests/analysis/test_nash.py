import nashpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faq_analysis import nash_equilibria
from faq_env import Game
from tests.support import first_actions, game_of_shape, seeds

shapes = st.tuples(st.integers(1, 4), st.integers(1, 4))


def joined(equilibria):
    return sorted(tuple(np.concatenate(policies).round(9) + 0) for policies in equilibria)


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("prisoners_dilemma", [(0, 0)]),
        ("matching_pennies", [(0.5, 0.5)]),
        ("battle_of_the_sexes", [(0, 0), (2 / 3, 1 / 3), (1, 1)]),
    ],
)
def test_textbook_games(game, expected):
    found = nash_equilibria(game)
    np.testing.assert_allclose([first_actions(each.policies) for each in found], expected, atol=1e-12)
    assert not found.continuum


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(shapes, seeds)
def test_a_random_game_has_an_odd_number_and_all_that_support_enumeration_finds(shape, seed):
    game = game_of_shape(shape, seed)
    found = joined(each.policies for each in nash_equilibria(game))
    assert len(found) % 2 == 1
    assert set(joined(nashpy.Game(*game.payoffs).support_enumeration())) <= set(found)


@given(shapes, seeds)
def test_games_full_of_ties_give_every_pure_equilibrium_and_no_regret(shape, seed):
    first, second = payoffs = np.random.default_rng(seed).integers(0, 3, (2, *shape))
    found = nash_equilibria(Game(payoffs))
    assert len(found) >= 1
    for each in found:
        row, column = each.policies
        assert each.payoffs == pytest.approx(((first @ column).max(), (row @ second).max()), abs=1e-12)
        assert each.regret < 1e-12
    is_pure = (first == first.max(axis=0)) & (second == second.max(axis=1, keepdims=True))
    pure = joined((np.eye(shape[0])[row], np.eye(shape[1])[column]) for row, column in np.argwhere(is_pure))
    assert set(pure) <= set(joined(each.policies for each in found))


def test_pure_coordination_has_one_for_each_set_of_actions():
    assert len(nash_equilibria(Game.from_matrices(np.eye(6), np.eye(6)))) == 2**6 - 1


def test_a_continuum_is_given_by_its_corners():
    found = nash_equilibria(Game.from_matrices([[1, 1], [0, 2]], [[1, 1], [1, 0]]))
    np.testing.assert_allclose([first_actions(each.policies) for each in found], [(1, 0.5), (1, 1)])
    assert found.continuum
    assert "continuum" in str(found)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, -1e6)])
def test_the_units_of_payoff_do_not_matter(scale, shift):
    game = game_of_shape((4, 4), seed=3)
    plain, moved = nash_equilibria(game), nash_equilibria(Game(game.payoffs * scale + shift))
    np.testing.assert_allclose(
        joined(each.policies for each in moved), joined(each.policies for each in plain), atol=1e-8
    )
