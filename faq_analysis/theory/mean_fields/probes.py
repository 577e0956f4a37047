"""What a rule is like, found by running its plain Python on rounds that are made up at random."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faq_agents.rules.base import NEXT, LearningRule, argument_names, new_slots, with_schedules_read
from faq_agents.runs.starts import first_slots
from faq_env.support.arrays import Floats

RUNS, SHORT_RUN = 6, 4
# A rule whose steps shrink as it gains experience is judged in the last third of this many rounds.
LONG_RUN = 240
# A change that halving the distance this often does not shrink below the share LASTING is a jump.
HALVINGS, LASTING = 20, 0.01
ROUNDING = 1e-12

# An action, and what each action would have earned.
Round = tuple[int, Floats]


class Probe:
    """`samples` holds slots that the rule can have, (sample, slot, action), and `rounds` a round for each."""

    def __init__(self, rule: LearningRule, actions: int, bounds: Floats) -> None:
        self._rule = with_schedules_read(rule, lambda schedule: float(schedule(0)))
        self._actions, self._bounds, self._random = actions, bounds, np.random.default_rng(0)
        self.learns = rule.learns
        runs = [list(self._run(SHORT_RUN)) for _ in range(RUNS)]
        self.samples = np.array([slots for run in runs for slots in (run[0], run[-1])])
        self.rounds = [self._round() for _ in self.samples]

    def policy(self, slots: Floats) -> Floats:
        given = dict(zip(self._rule.slots, slots.copy(), strict=True))
        return self._per_action(self._call("policy", given))

    def updated(self, slots: Floats, played: Round) -> Floats:
        action, rewards = played
        given: dict[str, Any] = {"action": action, "played": np.eye(1, self._actions, action)[0]}
        given |= {"reward": rewards[action], "rewards": rewards.copy(), "policy": self.policy(slots)}
        for name, values in zip(self._rule.slots, slots, strict=True):
            given |= {name: values.copy(), NEXT + name: values.copy()}
        returned = new_slots(self._rule, "update", self._call("update", given))
        return np.array([self._per_action(values) for values in returned.values()])

    def largest_early_step(self) -> float:
        """The most that one of the first few rounds moves a probability."""
        return max(self._largest_step(list(self._run(SHORT_RUN))) for _ in range(RUNS))

    def largest_late_step(self) -> float:
        """The most that one round moves a probability, once the rule has some experience."""
        return self._largest_step(list(self._run(LONG_RUN))[-LONG_RUN // 3 :])

    def _largest_step(self, run: list[Floats]) -> float:
        policies = [self.policy(slots) for slots in run]
        # Made-up rounds can lead a rule to slots that have no policy, which says nothing of its steps.
        is_valid = np.min(policies, axis=1) >= 0
        return abs(np.diff(policies, axis=0))[is_valid[1:] & is_valid[:-1]].max(initial=0)

    def jumping_method(self) -> str | None:
        """Which of "policy" and "update" is discontinuous in the slots, if one is seen to be."""
        ends = zip(self.samples, np.roll(self.samples, 1, axis=0), self.rounds, strict=True)
        for first, last, played in ends:
            if (row := self._jumping_row(first, last, played)) is not None:
                return "update" if row else "policy"
        return None

    def _jumping_row(self, first: Floats, last: Floats, played: Round) -> int | None:
        """Row 0 is the policy, and the others are the slots' changes."""

        def responses(slots: Floats) -> Floats:
            return np.vstack([self.policy(slots), self.updated(slots, played) - slots])

        at_first, at_last = responses(first), responses(last)
        noise = ROUNDING * np.append(1, np.maximum(abs(first), abs(last)).max(axis=1))
        units = abs(at_last - at_first).max(axis=1) + noise / LASTING + 1e-300

        def gaps(one: Floats, other: Floats) -> Floats:
            return abs(one - other).max(axis=1) / units

        for _ in range(HALVINGS):
            middle = (first + last) / 2
            at_middle = responses(middle)
            if gaps(at_first, at_middle).max() > gaps(at_middle, at_last).max():
                last, at_last = middle, at_middle
            else:
                first, at_first = middle, at_middle
            if not (lasting := gaps(at_first, at_last) > LASTING).any():
                return None
        return int(lasting.argmax())

    def _run(self, rounds: int) -> Iterator[Floats]:
        start, level = self._random.dirichlet(np.full(self._actions, 8.0), 1), float(self._bounds.mean())
        try:
            first = first_slots(self._rule, start, level, "a probe")
        except ValueError:  # It has a first policy of its own.
            first = first_slots(self._rule, np.full_like(start, 1 / self._actions), level, "a probe")
        slots = np.concatenate(list(first.values()))
        for _ in range(rounds):
            yield slots
            slots = self.updated(slots, self._round())

    def _round(self) -> Round:
        low, high = self._bounds
        return int(self._random.integers(self._actions)), self._random.uniform(low, high, self._actions)

    def _call(self, name: str, offered: dict[str, Any]) -> Any:
        method = getattr(self._rule, name)
        with np.errstate(all="ignore"):
            return method(**{each: offered[each] for each in argument_names(method)})

    def _per_action(self, values: Any) -> Floats:
        return np.zeros(self._actions) + values
