"""How high Q-values begin."""

from typing import Any

import numpy as np

from faq_agents.rules.base import LearningRule
from faq_env.games.any_game import AnyGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, one_of

# Where each level lies between a player's lowest and highest reward.
Q_LEVELS = {"pessimistic": 0.0, "neutral": 0.5, "optimistic": 1.0}
UNIFORM_RIVALS, RANDOM = "uniform_rivals", "random"
LEVEL_NAMES = (*Q_LEVELS, UNIFORM_RIVALS, RANDOM)


def level_of(q_level: float | str, game: AnyGame, player: int, rule: LearningRule) -> float | Floats:
    """A number, or one for each (observation, action)."""
    if not isinstance(q_level, str):
        return number_in("q_level", q_level)
    if one_of("q_level", q_level, LEVEL_NAMES) == RANDOM:
        raise ValueError('q_level="random" gives each run its own Q-values, so only simulate takes it')
    if q_level == UNIFORM_RIVALS:
        return _against_uniform_rivals(game, player) / (1 - _discount(rule))
    return between_bounds(Q_LEVELS[q_level], game, player, rule)


def between_bounds(share: Any, game: AnyGame, player: int, rule: LearningRule) -> Any:
    """The value of earning for ever a reward that lies this `share` of the way from lowest to highest."""
    lowest, highest = game.reward_bounds[player]
    return ((1 - share) * lowest + share * highest) / (1 - _discount(rule))


def _discount(rule: LearningRule) -> float:
    # A user's rule without Q-values may mean something else by gamma.
    return vars(rule).get("gamma", 0.0) if "q_values" in rule.slots else 0.0


def _against_uniform_rivals(game: AnyGame, player: int) -> Floats:
    """Each action's mean reward, over the others' actions and the states that look alike to the player."""
    states = np.arange(game.states if isinstance(game, StochasticGame) else 1)
    outcomes = game.outcomes(states[:, None], np.arange(game.cells))
    rewards = (outcomes.rewards[player] * outcomes.chances).sum(axis=-1).reshape(-1, *game.shape)
    means = np.moveaxis(rewards, 1 + player, -1).reshape(len(states), -1, game.shape[player]).mean(axis=1)
    if len(states) == 1:
        return means[0]
    seen, totals = game.observe(player, states), np.zeros(game.policy_shapes[player])
    np.add.at(totals, seen, means)
    return totals / np.maximum(np.bincount(seen), 1)[:, None]
