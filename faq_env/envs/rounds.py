"""What a round leads to. Where chance has a say, one uniform number decides, by the inverse of the CDF."""

from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, Indices, picked, thresholds

# What full feedback adds to an info: for each of the player's actions, the reward and the next observation.
Feedback = dict[str, NDArray[Any]]
FEEDBACK_KEYS = ("action_rewards", "action_observations")

MOST_RESULTS_KEPT = 100_000


class Round(NamedTuple):
    """The state, the joint action's cell and the uniform number: of one round, or arrays of them."""

    state: Any
    cell: Any
    draw: Any


class Result(NamedTuple):
    """The next state, and each player's reward and next observation."""

    state: int
    rewards: list[float]
    observations: list[int]


def has_chance(game: AnyGame) -> bool:
    return game.outcomes(0, 0).chances.size > 1


def play(game: AnyGame, played: Round) -> tuple[Indices, Floats]:
    """The next states, (…), and the rewards, (player, …)."""
    next_states, chances, rewards = game.outcomes(played.state, played.cell)
    if chances.shape[-1] == 1:
        return next_states[..., 0], rewards[..., 0]
    chosen = picked(thresholds(chances), played.draw)[..., None]
    next_states = np.take_along_axis(next_states, chosen, axis=-1)
    return next_states[..., 0], np.take_along_axis(rewards, chosen[None], axis=-1)[..., 0]


def alternatives(game: AnyGame, player: int, played: Round) -> Feedback:
    """What each of a player's actions would have led to, with the same others and luck: (…, action)."""
    state, draw = np.expand_dims(played.state, -1), np.expand_dims(played.draw, -1)
    next_states, rewards = play(game, Round(state, game.alternative_cells(player, played.cell), draw))
    return _feedback(game, rewards[player], game.observe(player, next_states))


def no_feedback(game: AnyGame, shape: tuple[int, ...]) -> Feedback:
    """What stands for full feedback at a reset."""
    return _feedback(game, np.zeros(shape), np.zeros(shape, np.intp))


class Referee:
    """Plays one round at a time. It keeps the outcomes that it meets as lists, which are quicker to read."""

    def __init__(self, game: AnyGame) -> None:
        self._game = game
        self._known: dict[tuple[int, int], tuple[list[float], list[Result]]] = {}

    def play(self, state: int, cell: int, draw: float) -> Result:
        limits, results = self._known.get((state, cell)) or self._look_up(state, cell)
        return results[bisect_right(limits, draw)]

    def alternatives(self, player: int, state: int, cell: int, draw: float) -> Feedback:
        cells = self._game.alternative_cells(player, cell).tolist()
        results = [self.play(state, other, draw) for other in cells]
        rewards = np.array([result.rewards[player] for result in results])
        return _feedback(self._game, rewards, np.array([result.observations[player] for result in results]))

    def _look_up(self, state: int, cell: int) -> tuple[list[float], list[Result]]:
        next_states, chances, rewards = self._game.outcomes(state, cell)
        seen = np.transpose([self._game.observe(player, next_states) for player in range(len(rewards))])
        results = list(map(Result, next_states.tolist(), rewards.T.tolist(), seen.tolist()))
        if len(self._known) * len(results) > MOST_RESULTS_KEPT:
            self._known.clear()
        known = self._known[state, cell] = thresholds(chances).tolist(), results
        return known


def _feedback(game: AnyGame, rewards: Floats, observations: Indices) -> Feedback:
    if game.has_states:
        return {"action_rewards": rewards, "action_observations": observations}
    return {"action_rewards": rewards}
