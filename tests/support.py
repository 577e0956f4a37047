"""Games and strategies that several test files share."""

import dataclasses
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from faq_agents import Agent, LearningRule, Rule
from faq_env import Game, StochasticGame

ROOT = Path(__file__).parents[1]
SHAPES = [(2, 2), (2, 3), (2, 3, 2)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class SquareRoot(Rule):
    floor: float

    @staticmethod
    def step_size(probability, alpha, floor):
        return alpha / max(probability, floor) ** 0.5


@dataclasses.dataclass(frozen=True)
class RothErev(LearningRule):
    forgetting: float = 1e-4

    slots = ("propensities",)

    def start(self, policy):
        return policy / self.forgetting

    def policy(self, propensities):
        return propensities / propensities.sum()

    def update(self, propensities, played, reward):
        return (1 - self.forgetting) * propensities + played * reward


def game_of_shape(shape, seed=0):
    """Payoffs in [-1, 1], all different."""
    return Game(np.random.default_rng(seed).uniform(-1, 1, (len(shape), *shape)))


def hidden_game(shape=(2, 3, 2), states=3, seed=0):
    """Its rewards depend on the next state, and player 0 cannot tell all states apart."""
    random = np.random.default_rng(seed)
    transitions = random.dirichlet(np.ones(states), (states, *shape))
    observations = np.tile(np.arange(states), (len(shape), 1))
    observations[0] //= 2
    rewards = random.normal(size=(len(shape), *transitions.shape))
    return StochasticGame(rewards, transitions, observations, random.dirichlet(np.ones(states)))


def interior_start(game, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.dirichlet(np.full(count, 4.0)) for count in game.shape]


def seat(env, rules, **options):
    """An agent for each player of the environment."""
    each = zip(env.possible_agents, rules, strict=True)
    return {
        name: Agent(rule, env.action_space(name), env.observation_space(name), **options)
        for name, rule in each
    }


def assert_mean_within_sampling_error(recording, policies, errors=4.5):
    for mean, std, expected in zip(recording.mean, recording.std, policies, strict=True):
        assert (abs(mean - expected) <= errors * std / np.sqrt(recording.runs - 1) + 1e-12).all()


def first_actions(policies):
    """Each player's probability of its first action, along a new last axis."""
    return np.stack([policy[..., 0] for policy in policies], axis=-1)


seeds = st.integers(0, 2**32 - 1)
games = st.builds(game_of_shape, st.lists(st.integers(1, 4), min_size=1, max_size=3), seeds)
