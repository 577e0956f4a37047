"""Where runs stand at their last step, so that they can go on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faq_agents.rules.base import LearningRule, Slots

Counts = NDArray[np.int64]

GENERATOR_WORDS = 4


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Each array has a row per run, start by start.

    `slots[p][name]` is (run, action). `generators` is (run, 4), or has no columns after `train`, whose
    streams follow from the seed. `counts` is (run, joint action), or has no columns unless play is counted.
    """

    step: int
    slots: tuple[Slots, ...]
    generators: NDArray[np.uint64]
    counts: Counts

    def check(
        self,
        rules: Sequence[LearningRule] | None,
        runs: int,
        shapes: Sequence[tuple[int, ...]],
        cells: int,
        last_record: int,
    ) -> None:
        """Compiled code trusts these shapes. `shapes` has that of each player's policy."""
        found = [{name: values.shape for name, values in slots.items()} for slots in self.slots]
        names = [rule.slots for rule in rules] if rules else found
        expected = [dict.fromkeys(each, (runs, *shape)) for each, shape in zip(names, shapes, strict=True)]
        if (
            found != expected
            or self.generators.shape not in ((runs, GENERATOR_WORDS), (runs, 0))
            or self.counts.shape != (runs, cells)
            or self.step < last_record
        ):
            raise ValueError(f"the checkpoint, at step {self.step} with slots {found}, is not of these runs")

    def of_runs(self, runs: slice) -> "Checkpoint":
        slots = tuple({name: values[runs] for name, values in each.items()} for each in self.slots)
        return Checkpoint(self.step, slots, self.generators[runs], self.counts[runs])
