import numpy as np
import pytest

from faq_agents import FixedStrategy, QLearning, Recording, Schedule, simulate
from faq_analysis import evaluate, limit_play, outcomes
from faq_env import STRATEGIES, logit_bertrand, repeated, strategy

DILEMMA = repeated("prisoners_dilemma")
STEPS = np.arange(0, 10_001, 500)


def logged(cooperation, game=DILEMMA):
    """From both players' chances of cooperating, (player, run, record, observation)."""
    chances = np.broadcast_to(cooperation, np.broadcast_shapes(np.shape(cooperation), (2, 1, len(STEPS), 1)))
    return Recording.from_arrays(game, STEPS, np.stack([chances, 1 - chances], axis=-1))


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_strategy_with_mistakes_is_named_in_either_seat_and_valued_exactly(name):
    game = repeated("prisoners_dilemma", memory=max(STRATEGIES[name].memory, 1))
    tables = [0.1 + 0.8 * strategy(game, name, player) for player in range(2)]
    found = outcomes(logged(np.array(tables)[:, None, None, :, 0], game))
    row, value = found.table.iloc[0], evaluate(game, tables)
    assert (row.share, row.strategy_0, row.strategy_1) == (1, name, name)
    assert [row.reward_0, row.reward_1] == pytest.approx(value.rewards)
    assert row.regret == pytest.approx(
        evaluate(game.replace(initial=value.visits), tables).regret.max(), rel=0.01
    )
    assert name in repr(found)
    assert found.to_frame().policy_1_2_0[0] == pytest.approx(tables[1][2, 0])


@pytest.mark.parametrize("mistakes", [0, 1e-6])
@pytest.mark.parametrize("motion", ["noise", "drift"])
def test_observations_that_play_has_left_neither_unsettle_nor_split(mistakes, motion):
    generator = np.random.default_rng(0)
    chances = generator.uniform(0.05, 0.95, (2, 40, len(STEPS), 4))
    if motion == "drift":
        chances = np.linspace(chances[:, :, 0], chances[:, :, -1], len(STEPS), axis=2)
    chances[..., 3] = mistakes
    found = outcomes(logged(chances))
    assert (len(found), found.unsettled) == (1, 0)
    assert found.table.reward_0[0] == pytest.approx(1, abs=1e-4)
    assert found.table.strategy_0[0] == "always_defect or tit_for_tat or grim_trigger"


def test_a_drift_in_a_visited_observation_is_unsettled():
    chances = np.full((len(STEPS), 4), 0.5)
    chances[:, 1] = np.linspace(0.3, 0.7, len(STEPS))
    assert outcomes(logged(chances)).unsettled == 1


def test_the_same_strategies_caught_in_different_states_are_different_outcomes():
    recording = simulate(DILEMMA, FixedStrategy("tit_for_tat"), steps=100, runs=60, seed=0, count_play=True)
    found = outcomes(recording)
    earned = np.array([3, 2.5, 2.5, 1])[recording.checkpoint.states]
    assert len(found) == 3
    assert found.table.reward_0.to_numpy()[found.labels[0]] == pytest.approx(earned, abs=1e-5)
    assert found.by_strategy().to_numpy().tolist() == [["tit_for_tat", "tit_for_tat", 1]]
    assert np.isnan(found.by_start().pareto_share[0])


@pytest.mark.parametrize("game", [DILEMMA, DILEMMA.stage, repeated(logit_bertrand(prices=5))], ids=repr)
def test_runs_that_stop_have_settled_in_their_limit_play_and_no_others_have(game):
    rule = QLearning(alpha=0.15, gamma=0.9, epsilon=Schedule.decay(1.0, rate=2e-3))
    stopped = simulate(game, rule, steps=10**6, until_stable=20_000, runs=20, records=2, seed=0)
    found = outcomes(stopped)
    assert found.unsettled == 0
    assert found.table.reward_0.to_numpy()[found.labels[0]] == pytest.approx(
        limit_play(stopped).reward_0, abs=1e-4
    )

    limit = int(np.median(stopped.stopped_at))
    cut = simulate(game, rule, steps=limit, until_stable=20_000, runs=20, records=2, seed=0)
    assert 0 < cut.converged.mean() < 1
    assert np.array_equal(outcomes(cut).labels >= 0, cut.converged)


def test_without_a_memory_outcomes_are_those_of_the_plain_game():
    plain = simulate("battle_of_the_sexes", QLearning(alpha=0.1, gamma=0, epsilon=0.1), steps=5000, seed=0)
    tables = tuple(policy[..., None, :] for policy in plain.policies)
    expected, found = (
        outcomes(plain),
        outcomes(Recording(repeated(plain.game, memory=0), plain.steps, tables)),
    )
    assert len(found) == 2
    assert found.table[list(expected.table)].equals(expected.table)


def test_no_outcome_is_an_empty_table():
    found = outcomes(simulate(DILEMMA, QLearning(), steps=10, records=2, seed=0))
    assert (len(found.to_frame()), len(found.by_strategy()), found.policies[0].shape) == (0, 0, (0, 4, 2))
