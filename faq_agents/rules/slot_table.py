"""One player's slots, which the rule's own methods read and update as plain Python."""

from typing import Any

import numpy as np

from faq_agents.rules.base import (
    NEXT,
    Hindsight,
    LearningRule,
    Slots,
    argument_names,
    new_slots,
    policy_of,
    with_schedules_read,
)


class SlotTable:
    """After `weigh`, an action's probability is its entry of `weights` over `total`."""

    total = 1.0

    def __init__(self, actions: int) -> None:
        self.weights: list[float] = []
        self._actions, self._weighed_state = actions, -1
        self._slots: Slots = {}

    def follow(self, rule: LearningRule, step: int) -> None:
        """Learn by `rule`, with its schedules read at `step`."""
        rule.check_has_code()
        self._rule = with_schedules_read(rule, lambda schedule: float(schedule(step)))
        self._wanted, self._weighed_state = argument_names(rule.update), -1

    def slots(self) -> Slots:
        """Copies, (state, action)."""
        return {name: values.copy() for name, values in self._slots.items()}

    def load(self, slots: Slots) -> None:
        """Take up some or all slots."""
        self._slots |= {name: np.array(values) for name, values in slots.items()}
        self._weighed_state = -1

    def weigh(self, state: int) -> None:
        if state != self._weighed_state:
            self.weights = policy_of(self._rule, {name: table[state] for name, table in self._slots.items()})
            self._weighed_state = state

    def learn(
        self, state: int, index: int, reward: float, next_state: int | None, hindsight: Hindsight
    ) -> None:
        given: dict[str, Any] = {}
        for name in self._wanted:
            if name in self._slots:
                given[name] = self._slots[name][state].copy()
            elif name == "played":
                given[name] = np.zeros(self._actions)
                given[name][index] = 1
            elif name == "policy":
                self.weigh(state)
                given[name] = np.array(self.weights)
            elif name.startswith(NEXT):
                table = self._slots[name.removeprefix(NEXT)]
                given[name] = np.zeros(self._actions) if next_state is None else table[next_state].copy()
            else:
                given[name] = {"action": index, "reward": reward, "rewards": hindsight and hindsight[0]}[name]
        for name, values in new_slots(self._rule, "update", self._rule.update(**given)).items():
            self._slots[name][state] = values
        self._weighed_state = -1
