"""Games with many actions or players. Each answer is checked in rational arithmetic."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from faq_analysis import nash_equilibria
from faq_analysis.nash import methods, search
from faq_analysis.nash.isolation import lies_on_continuum
from faq_env import Game
from faq_env.support.progress import watched_by
from tests.support import first_actions, game_of_shape


@pytest.fixture(autouse=True)
def brief_search(monkeypatch):
    monkeypatch.setattr(search, "WORK_FOR_MORE", search.WORK_FOR_MORE / 10)


def assert_is_equilibrium(payoffs, policies):
    for player, policy in enumerate(policies):
        assert policy.min() >= 0
        assert policy.sum() == pytest.approx(1, abs=1e-14)
        table = np.moveaxis(payoffs[player], player, -1)
        others = policies[:player] + policies[player + 1 :]
        joints = list(itertools.product(*map(np.flatnonzero, others)))
        chances = [math.prod(Fraction(x[a]) for x, a in zip(others, joint, strict=True)) for joint in joints]
        cells = np.array([[Fraction(float(payoff)) for payoff in table[joint]] for joint in joints])
        rewards = chances @ cells
        best = rewards.argmax()
        for action in np.flatnonzero(policy):
            terms = chances @ abs(cells[:, best] - cells[:, action])
            assert rewards[best] - rewards[action] <= 1e-12 * terms


def pure_by_hand(payoffs):
    return {
        joint
        for joint in np.ndindex(payoffs.shape[1:])
        if all(
            table[joint] == table[*joint[:player], :, *joint[player + 1 :]].max()
            for player, table in enumerate(payoffs)
        )
    }


def varied_payoffs(shape, kind, seed, pure=True):
    generator, size = np.random.default_rng(seed), (len(shape), *shape)
    while True:
        payoffs = generator.normal(size=size)
        if kind == "ties":
            payoffs = generator.integers(0, 4, size).astype(float)
            payoffs[-1] = generator.integers(0, 2, shape) - payoffs[:-1].sum(axis=0)
        elif kind == "penalties":
            payoffs[generator.random(size) < 0.1] = -1e12
        elif kind == "scales":
            payoffs *= 10.0 ** generator.integers(-6, 13, size)
        elif kind == "offset":
            payoffs += 1e12
        if pure or not pure_by_hand(payoffs):
            return payoffs


KINDS = ["plain", "ties", "penalties", "scales", "offset"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(14, 13), (2, 2, 2), (3, 2, 4), (2, 2, 2, 2)])
@pytest.mark.parametrize("pure", [True, False])
def test_every_pure_equilibrium_and_at_least_one_and_no_false_one(shape, kind, pure):
    payoffs = varied_payoffs(shape, kind, seed=0, pure=pure)
    found = nash_equilibria(Game(payoffs))
    assert len(found) >= 1
    for each in found:
        assert_is_equilibrium(payoffs, each.policies)
    unmixed = [each.policies for each in found if all(np.count_nonzero(x) == 1 for x in each.policies)]
    assert {tuple(x.argmax() for x in policies) for policies in unmixed} == pure_by_hand(payoffs)


@pytest.mark.parametrize("kind", KINDS)
def test_the_last_resorts_reach_one_by_themselves(kind):
    two, three = (varied_payoffs(shape, kind, seed=1, pure=False) for shape in [(7, 6), (3, 3, 3)])
    for _, policies in methods.paths_in_integers(two, 1e10):
        assert_is_equilibrium(two, policies)
    assert_is_equilibrium(three, next(found for _, found in methods.logit_branches(three) if found))


def test_the_logit_branch_of_a_large_game_is_followed_in_a_growing_part(monkeypatch):
    monkeypatch.setattr(methods, "MOST_PAYOFFS_AT_ONCE", 0)
    payoffs = varied_payoffs((4, 4, 4), "plain", seed=0, pure=False)
    assert_is_equilibrium(payoffs, next(found for _, found in methods.logit_branches(payoffs) if found))


def test_three_players_who_must_all_agree():
    table = np.zeros((2, 2, 2))
    table[0, 0, 0] = table[1, 1, 1] = 1
    found = nash_equilibria(Game([table] * 3))
    np.testing.assert_allclose(
        [first_actions(each.policies) for each in found], [[0] * 3, [0.5] * 3, [1] * 3]
    )
    assert not found.complete
    assert not found.continuum
    assert "may be incomplete" in str(found)


def test_hide_and_seek_is_uniform():
    found = nash_equilibria(Game([np.eye(13), -np.eye(13)]))
    np.testing.assert_allclose([each.policies for each in found], np.full((1, 2, 13), 1 / 13), rtol=1e-14)
    assert found[0].payoffs == pytest.approx((1 / 13, -1 / 13))
    assert found.complete


def test_hide_and_seek_with_prizes_on_every_scale():
    prizes = np.logspace(-6, 12, 19)
    (found,) = nash_equilibria(Game([np.diag(prizes), -np.diag(prizes)]))
    np.testing.assert_allclose(found.policies, [1 / prizes / (1 / prizes).sum()] * 2, rtol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_constant_sum_games(kind):
    table = varied_payoffs((20, 17), kind, seed=2)[0]
    payoffs = np.array([table, -table])
    (found,) = nash_equilibria(Game(payoffs))
    assert_is_equilibrium(payoffs, found.policies)


def test_a_large_constant_sum_game_has_one_equilibrium():
    table = game_of_shape((150, 120)).payoffs[0]
    found = nash_equilibria(Game([table, 0.3 - table]))
    row, column = found[0].policies
    assert (row @ table).min() == pytest.approx((table @ column).max(), abs=1e-14)
    assert found.complete


def test_an_even_cycle_has_a_continuum():
    table = np.roll(np.eye(30), 1, axis=0) - np.roll(np.eye(30), -1, axis=0)
    assert nash_equilibria(Game([table, -table])).continuum


def test_a_copied_action_makes_a_continuum_and_an_open_list():
    table = np.eye(13)[[0, *range(13)]]
    found = nash_equilibria(Game([table, -table]))
    assert found.continuum
    assert not found.complete


@pytest.mark.parametrize(("payoffs", "best"), [([1, 3, 2], [1]), ([0.3, 0, 0.1 + 0.2], [2, 0])])
def test_one_player_takes_a_best_action(payoffs, best):
    found = nash_equilibria(Game([payoffs]))
    assert [each.policies[0].argmax() for each in found] == best
    assert found.complete
    assert found.continuum == (len(best) > 1)


def test_a_third_player_with_a_dominant_action_leaves_a_game_of_two():
    table = np.eye(2)[:, None, :].repeat(2, axis=1)
    found = nash_equilibria(Game([table, np.indices((2, 2, 2))[1], table]))
    np.testing.assert_allclose(
        [first_actions(each.policies) for each in found], [[0, 0, 0], [0.5, 0, 0.5], [1, 0, 1]]
    )
    assert found.complete


def test_a_list_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_PURE", 150)
    text = str(nash_equilibria(Game(np.zeros((2, 15, 15)))))
    assert "the first 150 of 225" in text
    assert "and 50 more" in text
    assert "continuum" in text


def test_a_search_that_runs_out_of_work_says_so(monkeypatch):
    monkeypatch.setattr(search, "WORK_FOR_MORE", 1)
    monkeypatch.setattr(search, "WORK_FOR_ONE", 1)
    with pytest.raises(ValueError, match="limit on work"):
        nash_equilibria(Game([np.eye(30), -2 * np.eye(30)]))


@pytest.mark.parametrize("shape", [(12, 12), (30, 30), (4, 4, 4)])
def test_a_watcher_can_stop_it(shape):
    def stop():
        raise InterruptedError

    with watched_by(stop), pytest.raises(InterruptedError):
        nash_equilibria(game_of_shape(shape))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_the_search_agrees_with_enumeration_on_what_stands_alone(kind, seed):
    payoffs = varied_payoffs((4, 4), kind, seed)
    whole = nash_equilibria(Game(payoffs))
    assert whole.continuum == any(lies_on_continuum(payoffs, each.policies) for each in whole)
