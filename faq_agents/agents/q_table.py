"""What an agent of the Q family knows, and how it learns.

It is all in lists, because NumPy's cost per call is several times the arithmetic of one step.
"""

from typing import Any

import numpy as np

from faq_agents.rules.base import Slots
from faq_agents.rules.exploration import boltzmann_weight, greedy_weight
from faq_agents.rules.q_family import LEAST_PROBABILITY, Rule, q_change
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

    def follow(self, rule: Rule, step: int) -> None:
        """Learn by `rule`, with its schedules read at `step`."""
        self._rule, self._step_size, self._gamma = rule, rule.step_size, rule.gamma
        self._learns_one_at_once = rule.leniency == 1 and not rule.updates_all_actions
        given = (rule.temperature, rule.epsilon, *rule.step_arguments)
        now: list[Any] = [float(each(step)) if isinstance(each, Schedule) else each for each in given]
        temperature, self._epsilon, *arguments = now
        self._coldness, self._step_arguments = 1 / (temperature or 1), [0.0, *arguments]
        self._weighed_state = -1

    def slots(self) -> Slots:
        """Copies, (state, action)."""
        q_values = np.array(self._q)
        counts, rewards = np.zeros((2, *q_values.shape))
        for place, (count, (reward, _)) in self._collected.items():
            counts[place], rewards[place] = count, reward
        return {"q_values": q_values, "collected": counts, "largest": rewards}

    def load(self, slots: Slots, terminated: bool = False) -> None:
        """Take up some or all slots. `terminated` says if the rewards collected each ended an episode."""
        self._q: list[list[float]] = slots["q_values"].tolist()
        self._weighed_state = -1
        if "collected" in slots:
            counts, rewards = slots["collected"], slots["largest"]
            self._collected = {
                (state, index): (
                    int(counts[state, index]),
                    (float(rewards[state, index]), None if terminated else state),
                )
                for state, index in np.argwhere(counts).tolist()
            }

    def weigh(self, state: int) -> None:
        """Find the state's unnormalised policy, which `act` and the `update` after it share."""
        values, weights, total = self._q[state], self.weights, 0.0
        best = values[0]
        for value in values:
            if value > best:
                best = value
        ties = 0 if self._epsilon is None else values.count(best)
        for index in self._indices:
            value = values[index]
            if ties:
                weight = greedy_weight(value == best, ties, len(values), self._epsilon)
            else:
                weight = 1.0 if value == best else boltzmann_weight(value, best, self._coldness)
            weights[index] = weight
            total += weight
        self.total, self._best, self._weighed_state = total, best, state

    def learn(self, state: int, index: int, reward: float, next_state: int | None, rewards: Any) -> None:
        if state != self._weighed_state:
            self.weigh(state)
        best_next = self._best if next_state == state else self._best_value(next_state)
        if self._learns_one_at_once:
            self._move(state, index, reward, best_next)
        elif self._rule.updates_all_actions:
            for other, other_reward in enumerate(rewards.tolist()):
                self._move(state, other, other_reward, best_next)
        else:
            self._collect(state, index, (reward, next_state))
        self._weighed_state = -1

    def _move(self, state: int, index: int, reward: float, best_next: float) -> None:
        arguments = self._step_arguments
        arguments[0] = self.weights[index] / self.total or LEAST_PROBABILITY
        values = self._q[state]
        values[index] += q_change(values[index], self._step_size(*arguments), reward, self._gamma, best_next)

    def _collect(self, state: int, index: int, outcome: Outcome) -> None:
        def worth(outcome: Outcome) -> tuple[float, float]:
            return outcome[0] + self._gamma * self._best_value(outcome[1]), outcome[0]

        count, earlier = self._collected.pop((state, index), (0, outcome))
        reward, next_state = max(earlier, outcome, key=worth)
        if count + 1 < self._rule.leniency:
            self._collected[state, index] = count + 1, (reward, next_state)
        else:
            self._move(state, index, reward, self._best_value(next_state))

    def _best_value(self, state: int | None) -> float:
        return 0.0 if state is None else max(self._q[state])
