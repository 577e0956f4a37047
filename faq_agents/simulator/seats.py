"""A game and its players' rules, as the tables that the kernel reads."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_agents.jit.step_sizes import step_arguments_at, step_size_addresses
from faq_agents.rules.base import rule_knots
from faq_agents.rules.q_family import Rule
from faq_agents.rules.schedules import Schedule, value_at
from faq_agents.simulator.kernel import SEAT
from faq_env.games.game import Game
from faq_env.support.arrays import Floats


class Seats:
    def __init__(self, game: Game, rules: tuple[Rule, ...]) -> None:
        self.payoffs = game.payoffs.reshape(game.players, -1)
        self._rules = rules
        self._steady_from = max(rule_knots(rules), default=-math.inf)
        self._fixed = fixed = np.zeros(game.players, SEAT)
        fixed["end"] = np.cumsum(game.shape)
        fixed["first"] = fixed["end"] - game.shape
        fixed["stride"] = [math.prod(game.shape[player + 1 :]) for player in range(game.players)]
        fixed["step_size"] = step_size_addresses(rules)
        for name in ("gamma", "leniency", "updates_all_actions"):
            fixed[name] = [getattr(rule, name) for rule in rules]
        fixed["greedy"] = [rule.epsilon is not None for rule in rules]
        cooling = [isinstance(rule.temperature, Schedule) for rule in rules]
        fixed["keeps_weights"] = ~(fixed["greedy"] | fixed["updates_all_actions"] | cooling)
        self._steady = self._tables(np.array([max(self._steady_from, 0)]))
        self.plain = bool(fixed["keeps_weights"].all() and fixed["leniency"].max() == 1 and self.steady_at(0))

    def steady_at(self, step: int) -> bool:
        """Whether every schedule has reached its last value."""
        return step >= self._steady_from

    def between(self, first: int, last: int) -> tuple[NDArray[Any], Floats]:
        """The seats and step-size arguments at each step from `first` to `last`; once, if steady."""
        return self._steady if self.steady_at(first) else self._tables(np.arange(first, last + 1.0))

    def _tables(self, steps: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
        seats = np.repeat(self._fixed[None], len(steps), axis=0)
        for seat, rule in zip(seats.T, self._rules, strict=True):
            if rule.epsilon is not None:
                seat["epsilon"] = value_at(rule.epsilon, steps)
            else:
                temperature = value_at(rule.temperature, steps)
                spacing = np.ldexp(32.0, np.frexp(temperature)[1])
                seat["coldness"], seat["spacing"], seat["per_spacing"] = 1 / temperature, spacing, 1 / spacing
        return seats, step_arguments_at(self._rules, steps)
