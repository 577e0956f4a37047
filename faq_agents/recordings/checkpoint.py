"""Where runs stand at their last step, so that they can go on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats

Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Each array has a row per run, start by start.

    `memory` is (run, kind, action of every player). Its three kinds are the Q-values and, for leniency,
    how many rewards have been collected and the largest of them. `generators` is (run, 4), or has no
    columns after `train`, whose streams follow from the seed. `counts` is (run, joint action), or has no
    columns unless play is counted.
    """

    step: int
    memory: Floats
    generators: NDArray[np.uint64]
    counts: Counts

    def check(self, runs: int, actions: int, cells: int, last_record: int) -> None:
        """Compiled code trusts these shapes."""
        shapes = self.memory.shape, self.generators.shape, self.counts.shape
        allowed = [((runs, 3, actions), (runs, words), (runs, cells)) for words in (4, 0)]
        if shapes not in allowed or self.step < last_record:
            raise ValueError(
                f"the checkpoint, at step {self.step} with shapes {shapes}, is not of these runs"
            )

    def of_runs(self, runs: slice) -> "Checkpoint":
        return Checkpoint(self.step, self.memory[runs], self.generators[runs], self.counts[runs])
