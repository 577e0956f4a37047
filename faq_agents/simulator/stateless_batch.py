"""Between arrays with a row per run and the stateless kernel's blocks, which have a lane per run."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.runs.steps import Steps
from faq_agents.simulator.batch import Batch, Piece, check_finite
from faq_agents.simulator.kernels.stateless import stateless_kernel
from faq_agents.simulator.seats import Seats


class StatelessBatch(Batch):
    def __init__(self, seats: Seats, checkpoint: Checkpoint) -> None:
        super().__init__(seats, checkpoint)
        self._blocks = math.ceil(self.runs / seats.width)
        self._state = self._empty_state(self._blocks)
        for slots, places in zip(checkpoint.slots, seats.slot_rows, strict=True):
            for name, (array, rows) in places.items():
                getattr(self._state, array)[:, rows] = self._to_blocks(slots[name].reshape(self.runs, -1))
        self._state.generator[...] = self._to_blocks(checkpoint.generators)
        self._state.origin[...] = np.nan  # Unequal to any origin, so the first round computes the weights.
        self._counts = self._rows(self._blocks, self._cells, np.uint64)
        self._counts[...] = self._to_blocks(checkpoint.counts)

    def save_into(self, checkpoint: Checkpoint) -> None:
        for slots, places in zip(checkpoint.slots, self.seats.slot_rows, strict=True):
            for name, (array, rows) in places.items():
                slots[name][...] = self._to_runs(getattr(self._state, array)[:, rows]).reshape(
                    slots[name].shape
                )
                check_finite(slots[name])
        checkpoint.generators[...] = self._to_runs(self._state.generator)
        checkpoint.counts[...] = self._to_runs(self._counts)

    def _advance(self, stops: Steps, end: int) -> list[Piece]:
        seats, gaps = self.seats, np.diff(stops if stops.size else [end], prepend=self.step)
        values = np.empty((self._blocks, len(gaps), seats.record_size, seats.width))
        counts = np.empty((self._blocks, len(gaps), self._cells, seats.width), np.uint64)
        advance = stateless_kernel(seats.width, seats.plain and not self._cells, seats.work_size > 0)
        parameters = self._seat_table, *seats.between(self.step, end)
        advance(*parameters, seats.world.rewards, self._state, self._counts, gaps, (values, counts))
        records = slice(self._recorded, self._recorded + len(stops))
        if not stops.size:
            self._check(self._to_runs(values))
            return []
        return [Piece(slice(None), records, self._to_runs(values), self._to_runs(counts))]

    def _to_blocks(self, values: NDArray[Any]) -> NDArray[Any]:
        """(run, row) as (block, row, lane). Spare lanes repeat the last run."""
        width = self.seats.width
        run_of_lane = np.minimum(np.arange(self._blocks * width), self.runs - 1).reshape(-1, width)
        return values[run_of_lane].swapaxes(1, 2)

    def _to_runs(self, values: NDArray[Any]) -> NDArray[Any]:
        """(block, …, lane) as (run, …)."""
        by_run = values.transpose(0, -1, *range(1, values.ndim - 1))
        return by_run.reshape(self._blocks * self.seats.width, *by_run.shape[2:])[: self.runs]
