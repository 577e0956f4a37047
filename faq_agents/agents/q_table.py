"""What an agent of the Q family knows, and how it learns.

It is all in lists, because NumPy's cost per call is several times the arithmetic of one step.
"""

import operator
from typing import Any

import numpy as np

from faq_agents.rules.base import Hindsight, Slots
from faq_agents.rules.exploration import boltzmann_weight, greedy_weight
from faq_agents.rules.q_family import BATCH_SLOTS, ENDED, LEAST_PROBABILITY, LENIENT_SLOTS, Rule, q_change
from faq_agents.rules.schedules import Schedule

# A reward and the next state, which is None after a termination.
Outcome = tuple[float, int | None]


class QTable:
    """After `weigh`, an action's probability is its entry of `weights` over `total`."""

    def __init__(self, actions: int) -> None:
        self.weights, self.total, self._weighed_state = [0.0] * actions, 0.0, -1
        self._indices = tuple(range(actions))
        # For leniency: by (state, action), how many outcomes have been collected, and the best of them.
        self._collected: dict[tuple[int, int], tuple[int, Outcome]] = {}
        # For a batch: by (state, action), the visits so far and the sum of their errors.
        self._batched: dict[tuple[int, int], tuple[int, float]] = {}
        self._batched_rounds = 0

    def follow(self, rule: Rule, step: int) -> None:
        """Learn by `rule`, with its schedules read at `step`."""
        self._rule, self._step_size, self._gamma = rule, rule.step_size, rule.gamma
        self._learns_one_at_once = rule.leniency == rule.batch == 1 and not rule.updates_all_actions
        self._looks_to_best = rule.bootstrap == "max"
        given = (rule.temperature, rule.epsilon, *rule.step_arguments)
        now: list[Any] = [float(each(step)) if isinstance(each, Schedule) else each for each in given]
        temperature, self._epsilon, *arguments = now
        self._coldness, self._step_arguments = 1 / (temperature or 1), [0.0, *arguments]
        self._weighed_state = -1

    def slots(self) -> Slots:
        """Copies, (state, action)."""
        q_values = np.array(self._q)
        names = self._rule.slots[1:]
        others = np.zeros((len(names), *q_values.shape))
        for place, (count, (reward, following)) in self._collected.items() if names == LENIENT_SLOTS else ():
            others[:, *place] = count, reward, ENDED if following is None else following
        for place, batched in self._batched.items() if names == BATCH_SLOTS else ():
            others[:, *place] = batched
        return {"q_values": q_values, **dict(zip(names, others, strict=True))}

    def load(self, slots: Slots) -> None:
        """Take up the Q-values, with or without the other slots."""
        self._q: list[list[float]] = slots["q_values"].tolist()
        self._weighed_state = -1
        if "collected" in slots:
            self._collected = {
                place: (int(count), (reward, None if following == ENDED else int(following)))
                for place, (count, reward, following) in _in_use(slots, LENIENT_SLOTS)
            }
        if "visits" in slots:
            self._batched = {
                place: (int(visits), errors) for place, (visits, errors) in _in_use(slots, BATCH_SLOTS)
            }
            self._batched_rounds = self._rule.rounds_in_batch(slots["visits"])

    def weigh(self, state: int) -> None:
        """Find the state's unnormalised policy, which `act` and the `update` after it share."""
        if state == self._weighed_state:
            return
        values, weights, total = self._q[state], self.weights, 0.0
        best = values[0]
        for value in values:
            if value > best:
                best = value
        if self._epsilon is None:
            coldness = self._coldness
            for index in self._indices:
                value = values[index]
                weights[index] = weight = 1.0 if value == best else boltzmann_weight(value, best, coldness)
                total += weight
        else:
            ties = values.count(best)
            lesser = greedy_weight(False, ties, len(values), self._epsilon)
            greatest = greedy_weight(True, ties, len(values), self._epsilon)
            for index in self._indices:
                weights[index] = weight = greatest if values[index] == best else lesser
                total += weight
        self.total, self._best, self._weighed_state = total, best, state

    def learn(
        self, state: int, index: int, reward: float, next_state: int | None, hindsight: Hindsight
    ) -> None:
        if self._learns_one_at_once and next_state == state == self._weighed_state and self._looks_to_best:
            # The usual step, after which the weights are kept if they can be.
            values, best = self._q[state], self._best
            value = values[index]
            self._move(state, index, reward, best)
            if values[index] == value:
                return
            if value < best and values[index] < best:
                self._reweigh(index, values[index])
                return
        elif self._learns_one_at_once:
            self._move(state, index, reward, self._value(next_state))
        elif self._rule.leniency > 1:
            self._collect(state, index, (reward, next_state))
        else:
            outcomes = {index: (reward, next_state)}
            if hindsight is not None:
                outcomes = dict(enumerate(zip(hindsight[0].tolist(), hindsight[1], strict=True)))
            ahead = {following: self._value(following) for _, following in outcomes.values()}
            learn = self._move if self._rule.batch == 1 else self._add_to_batch
            for action, (earned, following) in outcomes.items():
                learn(state, action, earned, ahead[following])
            if self._rule.batch > 1:
                self._count_round_of_batch()
        self._weighed_state = -1

    def _reweigh(self, index: int, value: float) -> None:
        """A value has moved, but stayed below the best, so no other weight changes."""
        if self._epsilon is None:
            self.weights[index], total = boltzmann_weight(value, self._best, self._coldness), 0.0
            for weight in self.weights:  # From Python 3.12, `sum` rounds otherwise.
                total += weight
            self.total = total

    def _move(self, state: int, index: int, reward: float, next_value: float) -> None:
        """The policy stays that of the last `weigh` while a state's values are moved one by one."""
        if state != self._weighed_state:
            self.weigh(state)
        arguments, values = self._step_arguments, self._q[state]
        arguments[0] = self.weights[index] / self.total or LEAST_PROBABILITY
        values[index] += q_change(values[index], self._step_size(*arguments), reward, self._gamma, next_value)

    def _collect(self, state: int, index: int, outcome: Outcome) -> None:
        def worth(outcome: Outcome) -> tuple[float, float]:
            return outcome[0] + self._gamma * self._value(outcome[1]), outcome[0]

        count, earlier = self._collected.pop((state, index), (0, outcome))
        reward, next_state = max(earlier, outcome, key=worth)
        if count + 1 < self._rule.leniency:
            self._collected[state, index] = count + 1, (reward, next_state)
        else:
            self._move(state, index, reward, self._value(next_state))

    def _add_to_batch(self, state: int, index: int, reward: float, next_value: float) -> None:
        visits, errors = self._batched.get((state, index), (0, 0.0))
        error = q_change(self._q[state][index], 1.0, reward, self._gamma, next_value)
        self._batched[state, index] = visits + 1, errors + error

    def _count_round_of_batch(self) -> None:
        self._batched_rounds += 1
        if self._batched_rounds >= self._rule.batch:
            self._weighed_state = -1
            for (state, index), (visits, errors) in sorted(self._batched.items()):
                # A reward that lies the mean error above the value, with nothing to follow.
                self._move(state, index, self._q[state][index] + errors / visits, 0.0)
            self._batched, self._batched_rounds = {}, 0

    def _value(self, state: int | None) -> float:
        """What an update looks ahead to."""
        if state is None:
            return 0.0
        if self._looks_to_best:
            return max(self._q[state])
        self.weigh(state)
        return sum(map(operator.mul, self.weights, self._q[state])) / self.total


def _in_use(slots: Slots, names: tuple[str, ...]) -> list[tuple[tuple[int, int], list[float]]]:
    """Each (state, action) at which the first of these slots is not zero, with all their values there."""
    return [
        ((state, index), [slots[name].item(state, index) for name in names])
        for state, index in np.argwhere(slots[names[0]]).tolist()
    ]
