"""What many copies of an agent of the Q family know, and how they learn: `QTable` on arrays."""

import numba
import numpy as np

from faq_agents.agents.crowds.tables import Lesson, Tables, Turn
from faq_agents.jit.step_sizes import step_size_addresses, step_sizes_at
from faq_agents.rules.base import Slots
from faq_agents.rules.exploration import boltzmann_weight, greedy_weight
from faq_agents.rules.q_family import BATCH_SLOTS, ENDED, LENIENT_SLOTS, Rule, q_change
from faq_agents.rules.schedules import value_at
from faq_env.support.arrays import Floats, Indices

boltzmann_weights = numba.vectorize(boltzmann_weight)


class QTables(Tables):
    _rule: Rule

    def __init__(self, rule: Rule, copies: int, states: int, actions: int) -> None:
        (self._address,) = step_size_addresses([rule]).tolist()
        super().__init__(rule, copies, states, actions, rule.step_arguments)
        self._q = self._slots["q_values"]
        self._batched_rounds = np.zeros(copies, np.int64)

    def load(self, copy: int, slots: Slots) -> None:
        super().load(copy, slots)
        if self._rule.batch > 1:
            self._batched_rounds[copy] = self._rule.rounds_in_batch(slots["visits"])

    def _weights_of(self, turn: Turn, columns: Indices) -> tuple[Floats, Floats]:
        weights = self._weights(self._q.take(columns, axis=1), turn.clocks)
        return weights, weights.sum(axis=0)

    def _learn(self, turn: Turn, lesson: Lesson) -> None:
        actions, rewards, next_states = lesson.actions, lesson.rewards, lesson.next_states
        if lesson.action_rewards is not None:
            actions = np.arange(self._actions)[:, None]
            rewards, next_states = lesson.action_rewards, lesson.action_states
        if self._rule.leniency > 1:
            self._collect(turn, actions, rewards, next_states)
        elif self._rule.batch > 1:
            self._add_to_batch(turn, actions, rewards, self._values(turn, next_states))
        else:
            self._move(turn, actions, rewards, self._values(turn, next_states))

    def _move(self, turn: Turn, actions: Indices, rewards: Floats, next_values: Floats | float) -> None:
        weights, totals = self.weigh(turn)
        probabilities = weights.take(actions * len(totals) + np.arange(len(totals))) / totals
        cells, step_sizes = self._cells(turn, actions), self._step_sizes(probabilities, turn.clocks)
        values = self._q.take(cells)
        self._q.ravel()[cells] = values + q_change(values, step_sizes, rewards, self._rule.gamma, next_values)

    def _collect(self, turn: Turn, actions: Indices, rewards: Floats, next_states: Indices) -> None:
        cells, slots = self._cells(turn, actions), [self._slots[name].ravel() for name in LENIENT_SLOTS]
        counts, largest, following = slots[0][cells], slots[1][cells], slots[2][cells].astype(np.intp)
        worth = rewards + self._rule.gamma * self._values(turn, next_states)
        earlier = largest + self._rule.gamma * self._values(turn, following)
        better = (counts == 0) | (worth > earlier) | ((worth == earlier) & (rewards > largest))
        largest, following = np.where(better, rewards, largest), np.where(better, next_states, following)
        full = counts + 1 >= self._rule.leniency
        for slot, values in zip(slots, (counts + 1, largest, following), strict=True):
            slot[cells] = np.where(full, 0, values)
        due = turn.only(full)
        self._move(due, actions[full], largest[full], self._values(due, following[full]))

    def _add_to_batch(self, turn: Turn, actions: Indices, rewards: Floats, next_values: Floats) -> None:
        cells = self._cells(turn, actions)
        visits, errors = (self._slots[name] for name in BATCH_SLOTS)
        visits.ravel()[cells] += 1
        errors.ravel()[cells] += q_change(self._q.take(cells), 1.0, rewards, self._rule.gamma, next_values)
        self._batched_rounds[turn.copies] += 1
        due = turn.only(self._batched_rounds[turn.copies] >= self._rule.batch)
        self._batched_rounds[due.copies] = 0
        by_copy = visits.reshape(self._actions, -1, self._states)
        actions, places, states = np.nonzero(by_copy[:, due.copies])
        visited = Turn(due.copies[places], states, due.clocks[places])
        cells = self._cells(visited, actions)
        # A reward that lies the mean error above the value, with nothing to follow.
        self._move(visited, actions, self._q.take(cells) + errors.take(cells) / visits.take(cells), 0.0)
        visits.ravel()[cells] = errors.ravel()[cells] = 0

    def _values(self, turn: Turn, states: Indices) -> Floats:
        """What updates look ahead to."""
        values = self._q.take(self._columns(turn, states), axis=1)
        if self._rule.bootstrap == "max":
            ahead = values.max(axis=0)
        else:
            weights = self._weights(values, turn.clocks)
            ahead = (weights * values).sum(axis=0) / weights.sum(axis=0)
        ahead[states == ENDED] = 0
        return ahead

    def _weights(self, values: Floats, clocks: Indices) -> Floats:
        best = values.max(axis=0)
        is_best = values == best
        if self._rule.epsilon is not None:
            epsilon = value_at(self._rule.epsilon, clocks)
            return np.asarray(greedy_weight(is_best, is_best.sum(axis=0), self._actions, epsilon))
        return boltzmann_weights(values, best, 1 / value_at(self._rule.temperature, clocks))

    def _step_sizes(self, probabilities: Floats, clocks: Indices) -> Floats:
        sizes = np.empty_like(probabilities)
        for alike, arguments in self._arguments_by_clock(clocks):
            sizes[..., alike] = step_sizes_at(self._address, arguments, probabilities[..., alike])
        return sizes

    def _cells(self, turn: Turn, actions: Indices) -> Indices:
        """Places in a flattened slot."""
        return actions * self._q.shape[1] + self._columns(turn)
