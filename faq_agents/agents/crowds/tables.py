"""What many copies of an agent know. In the arrays of a round, the last axis is the copies that play."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.addresses import arguments_at
from faq_agents.rules.base import LearningRule, Slots
from faq_agents.rules.schedules import knots_of
from faq_env.support.arrays import Floats, Indices


class Turn(NamedTuple):
    """Which copies play, the state of each, and how many updates each has made."""

    copies: Indices
    states: Indices
    clocks: Indices

    def only(self, chosen: Any) -> "Turn":
        return Turn(self.copies[chosen], self.states[chosen], self.clocks[chosen])


class Lesson(NamedTuple):
    """What came of a turn. `action_rewards` and `action_states`, for each action, are (action, copy)."""

    actions: Indices
    rewards: Floats
    next_states: Indices
    action_rewards: Floats | None
    action_states: Indices


class Tables(ABC):
    """Each slot is (action, column), with a column for each state of each copy.

    `arguments` are the numbers and schedules that the rule's compiled code takes.
    """

    def __init__(
        self, rule: LearningRule, copies: int, states: int, actions: int, arguments: Sequence[Any]
    ) -> None:
        self._rule, self._states, self._actions = rule, states, actions
        self._slots = {name: np.zeros((actions, copies * states)) for name in rule.slots}
        self._arguments = arguments
        self._fixed_arguments = None if knots_of(arguments) else arguments_at([arguments], 0)[0]
        # The columns last weighed, with their weights and totals, which `act` and the next `update` share.
        self._weighed: tuple[Indices, Floats, Floats] | None = None

    def slots(self, copy: int) -> Slots:
        """One copy's, (state, action)."""
        return {name: table[:, self._columns_of(copy)].T for name, table in self._slots.items()}

    def load(self, copy: int, slots: Slots) -> None:
        for name, table in self._slots.items():
            table[:, self._columns_of(copy)] = slots[name].T
        self._weighed = None

    def weigh(self, turn: Turn) -> tuple[Floats, Floats]:
        """Unnormalised policies, (action, copy), and their totals."""
        columns = self._columns(turn)
        if self._weighed is None or not (
            self._weighed[0] is columns or np.array_equal(self._weighed[0], columns)
        ):
            self._weighed = columns, *self._weights_of(turn, columns)
        return self._weighed[1:]

    def learn(self, turn: Turn, lesson: Lesson) -> None:
        self._learn(turn, lesson)
        self._weighed = None

    @abstractmethod
    def _weights_of(self, turn: Turn, columns: Indices) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _learn(self, turn: Turn, lesson: Lesson) -> None: ...

    def _arguments_by_clock(self, clocks: Indices) -> Iterator[tuple[Any, Floats]]:
        """Groups of copies whose schedules stand alike, each with its arguments."""
        if self._fixed_arguments is not None:
            yield slice(None), self._fixed_arguments
            return
        times = np.unique(clocks)
        for clock, (arguments,) in zip(times, arguments_at([self._arguments], times), strict=True):
            yield clocks == clock, arguments

    def _columns_of(self, copy: int) -> slice:
        return slice(copy * self._states, (copy + 1) * self._states)

    def _columns(self, turn: Turn, states: Indices | None = None) -> Indices:
        """Of each playing copy's present state, or of its entry in `states`."""
        if self._states == 1 and states is None:
            return turn.copies
        return turn.copies * self._states + (turn.states if states is None else states)
