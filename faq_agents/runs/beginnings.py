"""Each run's own first state: its slots, its generator and the state of its game."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faq_agents.rules.base import LearningRule, Slots
from faq_agents.runs.levels import RANDOM, between_bounds
from faq_agents.runs.seeds import as_uniform, random_words
from faq_agents.runs.starts import Starts, initial_slots
from faq_env.games.any_game import AnyGame
from faq_env.support import defaults

# Each has a random stream of its own. The players' Q-values have the next ones.
GENERATOR, GAME_STATE, FIRST_Q_VALUES = 0, 1, 2


class Beginnings:
    """Runs are numbered start by start. What each gets depends only on the seed and on its place."""

    def __init__(
        self,
        game: AnyGame,
        rules: Sequence[LearningRule],
        starts: Starts,
        q_level: float | str,
        q_init: Sequence[ArrayLike | None] | None,
        runs: int,
        seed: int,
    ) -> None:
        self._game, self._rules, self._runs, self._seed = game, rules, runs, seed
        self._is_random = isinstance(q_level, str) and q_level == RANDOM
        if self._is_random and (starts is not None or q_init is not None):
            raise ValueError('q_level="random" draws the Q-values, so it cannot go with starts or q_init')
        self._slots = initial_slots(
            game, rules, starts, defaults.Q_LEVEL if self._is_random else q_level, q_init
        )
        self.starts = len(self._slots[0][rules[0].slots[0]])

    def slots(self, wanted: range) -> tuple[Slots, ...]:
        start_of_run = np.array(wanted) // self._runs
        each = tuple({name: values[start_of_run] for name, values in slots.items()} for slots in self._slots)
        for player, slots in enumerate(each):
            if self._is_random and "q_values" in slots:
                shape = slots["q_values"].shape
                shares = as_uniform(self._words(wanted, math.prod(shape[1:]), FIRST_Q_VALUES + player))
                slots["q_values"] = between_bounds(
                    shares.reshape(shape), self._game, player, self._rules[player]
                )
        return each

    def generators(self, wanted: range, words: int) -> NDArray[np.uint64]:
        return self._words(wanted, words, GENERATOR)

    def game_states(self, wanted: range) -> NDArray[np.int64] | None:
        if not self._game.has_states:
            return None
        return np.asarray(
            self._game.first_states(as_uniform(self._words(wanted, 1, GAME_STATE))[:, 0]), np.int64
        )

    def _words(self, wanted: range, count: int, purpose: int) -> NDArray[Any]:
        return random_words(self._seed, self._runs, wanted, count, purpose)
