"""Each game has the property that defines it."""

from types import SimpleNamespace

import nashpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faq_env
from faq_env import CATALOGUE, load_game
from tests.support import seeds


def pure_equilibria(game):
    best = [payoffs == payoffs.max(axis=player, keepdims=True) for player, payoffs in enumerate(game.payoffs)]
    return {tuple(joint) for joint in np.argwhere(np.all(best, axis=0)).tolist()}


def only_equilibrium(name):
    (equilibrium,) = nashpy.Game(*load_game(name).payoffs).vertex_enumeration()
    return np.array(equilibrium)


def outcomes(name):
    """Reward, sucker, temptation and punishment, of a symmetric 2×2 game."""
    row, column = load_game(name).payoffs
    assert (column == row.T).all()
    return row.ravel()


def test_the_prisoners_dilemma_is_no_coordination_game():
    reward, sucker, temptation, punishment = outcomes("prisoners_dilemma")
    assert temptation > reward > punishment > sucker
    assert 2 * reward > temptation + sucker


def test_in_chicken_the_crash_is_worst():
    reward, sucker, temptation, crash = outcomes("chicken")
    assert temptation > reward > sucker > crash
    assert pure_equilibria(load_game("chicken")) == {(0, 1), (1, 0)}


@pytest.mark.parametrize("name", ["stag_hunt", "subsidy_game"])
def test_one_equilibrium_pays_more_and_the_other_is_risk_dominant(name):
    reward, sucker, temptation, punishment = outcomes(name)
    assert reward > temptation >= punishment > sucker
    assert punishment - sucker > reward - temptation


def test_the_sexes_prefer_different_equilibria():
    game = load_game("battle_of_the_sexes")
    assert pure_equilibria(game) == {(0, 0), (1, 1)}
    assert [payoffs.diagonal().argmax() for payoffs in game.payoffs] == [0, 1]


@pytest.mark.parametrize("actions", [2, 5])
def test_in_pure_coordination_every_agreement_is_as_good(actions):
    game = faq_env.pure_coordination(actions)
    assert pure_equilibria(game) == {(action, action) for action in range(actions)}
    assert np.ptp(game.payoffs.diagonal(axis1=1, axis2=2)) == 0


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("matching_pennies", [1 / 2] * 2),
        ("rock_paper_scissors", [1 / 3] * 3),
        ("biased_rock_paper_scissors", [1 / 16, 10 / 16, 5 / 16]),
    ],
)
def test_zero_sum_games_have_one_mixed_equilibrium(name, policy):
    assert not load_game(name).payoffs.sum(axis=0).any()
    assert only_equilibrium(name) == pytest.approx(np.array([policy, policy]))


@pytest.mark.parametrize("name", ["rock_paper_scissors", "biased_rock_paper_scissors", "shapley"])
def test_paper_beats_rock_and_so_on(name):
    game = load_game(name)
    assert [game.actions[0][best] for best in game.payoffs[0].argmax(axis=0)] == ["paper", "scissors", "rock"]


@given(st.floats(-1, 1))
def test_the_tie_gives_the_game_of_sato_akiyama_and_farmer(tie):
    def matrix(tie):
        return np.array([[tie, -1, 1], [1, tie, -1], [-1, 1, tie]])

    assert (faq_env.rock_paper_scissors(tie).payoffs == [matrix(tie), matrix(-tie).T]).all()


def test_fictitious_play_stays_away_from_the_only_equilibrium_of_shapleys_game():
    assert only_equilibrium("shapley") == pytest.approx(1 / 3)
    row, column = load_game("shapley").payoffs
    rows, columns, gaps = np.array([1.0, 0, 0]), np.array([0, 1.0, 0]), []
    for _ in range(5000):
        best_row, best_column = (row @ columns).argmax(), (rows @ column).argmax()
        rows[best_row] += 1
        columns[best_column] += 1
        gaps.append(abs(rows / rows.sum() - 1 / 3).max())
    assert min(gaps[500:]) > 0.1


def test_best_replies_climb_to_the_second_best_equilibrium_and_stop():
    game = load_game("climbing")
    shared = game.payoffs[0]
    assert (game.payoffs[1] == shared).all()
    assert pure_equilibria(game) == {(0, 0), (1, 1)}
    assert shared[0, 0] == shared.max()
    # Against a uniform partner both choose c. Best replies then lead through (b, c) to (b, b).
    assert shared.mean(axis=1).argmax() == shared.mean(axis=0).argmax() == 2
    assert (shared[:, 2].argmax(), shared[1].argmax()) == (1, 1)


@pytest.mark.parametrize(("k", "safe_looks_best"), [(0, False), (-100, True)])
def test_a_large_penalty_hides_both_best_equilibria(k, safe_looks_best):
    game = faq_env.penalty(k)
    assert (game.payoffs[0] == game.payoffs[1]).all()
    assert pure_equilibria(game) == {(0, 0), (1, 1), (2, 2)}
    assert game.payoffs[0, 0, 0] == game.payoffs[0, 2, 2] > game.payoffs[0, 1, 1]
    assert (game.payoffs[0].mean(axis=1).argmax() == 1) == safe_looks_best


@pytest.mark.parametrize(("players", "threshold"), [(3, None), (5, None), (5, 3)])
def test_all_hunt_the_stag_or_all_the_hare(players, threshold):
    game = faq_env.n_player_stag_hunt(players, threshold)
    assert pure_equilibria(game) == {(0,) * players, (1,) * players}
    for hunters in range(1, players + 1):
        joint = (0,) * hunters + (1,) * (players - hunters)
        assert game.payoffs[0, *joint] == (4 if hunters >= (threshold or players) else 0)


def test_the_stag_hunt_of_two_is_the_usual_one():
    assert (faq_env.n_player_stag_hunt(2).payoffs == load_game("stag_hunt").payoffs).all()


@pytest.mark.parametrize("game", [load_game("public_goods"), faq_env.public_goods(5, 4.0)])
def test_contributing_costs_oneself_and_helps_the_group(game):
    for player, payoffs in enumerate(game.payoffs):
        assert (np.diff(payoffs, axis=player) > 0).all()
        assert (np.diff(game.payoffs.sum(axis=0), axis=player) < 0).all()


def test_the_pot_is_multiplied_and_shared():
    assert faq_env.public_goods(4, 2.0).payoffs[:, 0, 0, 0, 1].tolist() == [1.5, 1.5, 1.5, 2.5]


@pytest.mark.parametrize("name", [name for name in CATALOGUE if name in faq_env.__all__])
def test_a_function_defaults_to_the_catalogues_game(name):
    assert getattr(faq_env, name)() == load_game(name)


@given(st.lists(st.integers(2, 4), min_size=2, max_size=4), seeds)
def test_random_games_follow_their_seed(shape, seed):
    game = faq_env.random_game(shape, seed)
    assert game.shape == tuple(shape)
    assert game == faq_env.random_game(shape, seed) != faq_env.random_game(shape, seed + 1)
    assert not faq_env.random_game(shape, seed, zero_sum=True).payoffs.sum(axis=0).any()


def test_random_payoffs_are_uniform():
    payoffs = faq_env.random_game((100, 100), seed=0).payoffs
    counts = np.histogram(payoffs, bins=4, range=(-1, 1))[0]
    assert counts == pytest.approx(payoffs.size / 4, abs=4 * np.sqrt(payoffs.size * 3 / 16))


@pytest.mark.parametrize(("shape", "correlation"), [((100, 100), -0.5), ((50, 150), 0), ((20, 20, 20), 0.7)])
def test_correlated_payoffs_are_gaussian_with_the_covariance_asked_for(shape, correlation):
    cells = faq_env.random_game(shape, correlation=correlation, seed=0).payoffs.reshape(len(shape), -1)
    standard, count = cells * np.sqrt(np.mean(shape)), cells.shape[1]
    expected = np.where(np.eye(len(shape)), 1, correlation)
    assert standard @ standard.T / count == pytest.approx(expected, abs=4 * np.sqrt(2 / count))
    assert (standard**4).mean(axis=1) == pytest.approx(3, abs=4 * np.sqrt(96 / count))


@pytest.mark.parametrize("players", [2, 3, 4, 8])
def test_the_extreme_correlations_are_zero_sum_and_shared(players):
    assert not faq_env.random_game([2] * players, 0, correlation=1).payoffs.std(axis=0).round(15).any()
    payoffs = faq_env.random_game([2] * players, 0, correlation=-1 / (players - 1)).payoffs
    assert abs(payoffs.sum(axis=0)).max() <= (players > 2) * 1e-14


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: faq_env.rock_paper_scissors(np.nan), ValueError, "tie must be a number"),
        (lambda: faq_env.penalty(100), ValueError, r"k must be a number in \(-inf, 0\]"),
        (lambda: faq_env.pure_coordination(10**6), ValueError, "10,000 actions"),
        (lambda: faq_env.public_goods(10**12), ValueError, "1 to 24 players"),
        (lambda: faq_env.public_goods(24), ValueError, "at most 50,000,000 payoffs"),
        (lambda: faq_env.n_player_stag_hunt(3, 4), ValueError, "at most the number of players"),
        (lambda: faq_env.random_game((10**4,) * 3), ValueError, "at most 50,000,000 payoffs"),
        (lambda: faq_env.random_game((2, 2, 2), correlation=-0.6), ValueError, r"in \[-0.5, 1\]"),
        (lambda: faq_env.random_game(correlation=0, zero_sum=True), ValueError, "not both"),
        (lambda: faq_env.random_game(3), TypeError, r"such as \(2, 3\)"),
        (lambda: load_game("Rock Paper Scissors"), ValueError, "Did you mean 'rock_paper_scissors'"),
    ],
)
def test_bad_parameters_are_refused(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_quantecon_game_has_each_players_own_action_first():
    payoffs = faq_env.random_game((2, 3, 4), seed=0).payoffs
    arrays = payoffs[0], np.einsum("abc->bca", payoffs[1]), np.einsum("abc->cab", payoffs[2])
    assert (load_game(SimpleNamespace(payoff_arrays=arrays)).payoffs == payoffs).all()
    with pytest.raises(ValueError, match="QuantEcon's do not"):
        faq_env.Game.from_matrices(*arrays)
    with pytest.raises(TypeError, match="must be a QuantEcon"):
        faq_env.from_quantecon("stag_hunt")


def test_a_nashpy_game_converts_with_its_payoffs():
    theirs = nashpy.Game(np.array([[1, 2, 3], [4, 5, 6]]))
    assert load_game(theirs).payoffs[:, 1, 2].tolist() == theirs[[0, 1], [0, 0, 1]].tolist() == [6, -6]
    with pytest.raises(TypeError, match="must be a nashpy"):
        faq_env.from_nashpy("stag_hunt")
