"""Opponents that a vector environment steps together learn as plain agents do."""

import copy
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from faq_agents import (
    EWA,
    FAQ,
    Agent,
    AllActions,
    FictitiousPlay,
    Hedge,
    PolicyGradient,
    QLearning,
    RegretMatching,
    RepeatedUpdate,
    Rule,
    Schedule,
    WoLFPHC,
)
from faq_env import repeated
from faq_env.envs.opponents.batches import LEAST_BATCH
from faq_env.envs.vector import MatrixGameVectorEnv
from tests.support import game_of_shape

GAME = game_of_shape((2, 3))
STATES = repeated(GAME, 1).observation_counts[1]
COOLING = Schedule([0, 30], [0.9, 0.2], "geometric")
RULES = [
    QLearning(alpha=0.3, epsilon=COOLING),
    FAQ(alpha=COOLING, beta=0.3, temperature=COOLING, bootstrap="expected"),
    FAQ(alpha=COOLING, beta=0.3, temperature=1, leniency=3),
    FAQ(alpha=0.3, beta=0.3, temperature=1, batch=4),
    RepeatedUpdate(alpha=0.1, temperature=0.5),
    AllActions(alpha=COOLING, temperature=1, bootstrap="expected"),
    AllActions(alpha=0.3, epsilon=0.3, batch=3),
    WoLFPHC(alpha=COOLING),
]
STATELESS_RULES = [Hedge(), RegretMatching(), FictitiousPlay(), EWA(), PolicyGradient()]
SETTINGS = [
    {},
    {"memory": 1},
    {"memory": 1, "observes": True},
    {"memory": 1, "observes": True, "one_shot": True},
]


class Plain(Agent):
    """Its own `act` keeps it out of any crowd."""

    def act(self, observation=None):
        return super().act(observation)


def twins(rule, observes=False, game=GAME, seats=1, **options):
    """An environment whose opponents are stepped together, and one whose are stepped one by one."""
    pair = []
    for kind in (Agent, Plain):
        agent = kind(rule, Discrete(game.shape[1]), Discrete(STATES) if observes else None)
        pair.append(
            MatrixGameVectorEnv(LEAST_BATCH, game, opponents=[agent] * seats, max_cycles=7, **options)
        )
        pair[-1].reset(seed=1)
    return pair


def play(envs, rounds):
    actions = np.random.default_rng(rounds).integers(2, size=(rounds, envs.num_envs))
    return np.array([envs.step(each)[1] for each in actions])


def assert_play_alike(together, alone, rounds):
    np.testing.assert_array_equal(play(together, rounds), play(alone, rounds))
    for agent, plain in zip(together.opponents[0], alone.opponents[0], strict=True):
        assert agent.steps == plain.steps
        for name, values in plain.slots.items():
            np.testing.assert_allclose(agent.slots[name], values, rtol=1e-12, atol=1e-12)


def is_stepped_together(envs):
    play(envs, 2)
    return all(agent._repay for agent in envs.opponents[0])


@pytest.mark.parametrize(
    ("rule", "setting"),
    [(rule, setting) for rule in RULES for setting in SETTINGS] + [(rule, {}) for rule in STATELESS_RULES],
)
def test_a_crowd_learns_as_plain_agents_do(rule, setting):
    together, alone = twins(rule, **setting)
    for envs in (together, alone):
        play(envs, 3)
        # From here on, the copies' episodes and clocks are out of step.
        envs.reset(seed=2, options={"reset_mask": np.arange(LEAST_BATCH) % 3 == 0})
    assert_play_alike(together, alone, 22)
    assert_play_alike(together, alone, 9)
    assert is_stepped_together(together)
    assert not is_stepped_together(alone)


def test_one_agent_in_two_seats_draws_from_one_stream():
    together, alone = twins(RULES[1], game=game_of_shape((2, 3, 3)), seats=2)
    assert_play_alike(together, alone, 170)
    assert is_stepped_together(together)


def test_each_copy_stays_an_agent_that_can_be_read_and_changed():
    together, alone = twins(RULES[0])
    for envs in (together, alone):
        first, second, third, fourth = envs.opponents[0][:4]
        play(envs, 5)
        first.q_values = [9.0, 0.0, 1.0]
        second.update(None, second.act(), 2.0, False, None)
        third.reseed(5)
        fourth.restore({"q_values": np.ones(3)}, 100)
    assert_play_alike(together, alone, 10)
    for changed in (1, LEAST_BATCH):
        for envs in (together, alone):
            for agent in envs.opponents[0][:changed]:
                agent.rule = RULES[5]
        assert_play_alike(together, alone, 10)
        assert is_stepped_together(together) == (changed == LEAST_BATCH)
        play(alone, 2)


def test_the_agent_passed_in_and_the_copies_not_reset_are_left_alone():
    agent = Agent(RULES[0], Discrete(3))
    reset, untouched = (MatrixGameVectorEnv(LEAST_BATCH, GAME, opponents=[agent]) for _ in range(2))
    for envs in (reset, untouched):
        envs.reset(seed=0)
        play(envs, 5)
    reset.reset(seed=1, options={"reset_mask": np.arange(LEAST_BATCH) == 0})
    rewards, expected = play(reset, 40), play(untouched, 40)
    assert (rewards == expected).all(axis=0).tolist() == [False] + [True] * (LEAST_BATCH - 1)
    assert len({tuple(each.q_values) for each in reset.opponents[0]}) == LEAST_BATCH
    assert (agent.steps, agent.q_values.tolist()) == (0, [0, 0, 0])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_duplicate_of_the_environment_plays_on_alike(duplicate):
    envs, _ = twins(RULES[2])
    play(envs, 5)
    assert_play_alike(duplicate(envs), envs, 10)


def test_a_rule_that_cannot_be_compiled_is_stepped_one_by_one():
    @dataclass(frozen=True, kw_only=True)
    class Worded(Rule):
        pace: str = "0.5"

        @staticmethod
        def step_size(probability, pace):
            return float(pace)

    together, alone = twins(Worded())
    assert_play_alike(together, alone, 5)
    assert not is_stepped_together(together)


def test_a_crowd_names_what_went_wrong():
    for envs in twins(RULES[0], observes=True):
        with pytest.raises((TypeError, ValueError), match="observation must be"):
            play(envs, 1)
    for envs in twins(QLearning(alpha=1), game=type(GAME)(np.full((2, 2, 3), 1e308))):
        with pytest.raises(ValueError, match="overflowed"):
            play(envs, 9)
