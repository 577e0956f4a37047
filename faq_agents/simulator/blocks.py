"""Between arrays with a row per run and the kernel's blocks, which have a lane per run."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faq_agents.recordings.checkpoint import Checkpoint, Counts
from faq_agents.rules.base import checked_probabilities
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.kernel import kernel
from faq_agents.simulator.seats import Seats
from faq_agents.simulator.state import State
from faq_env.support.arrays import Floats

WIDTHS = (1, 8, 32)
CACHE_LINE = 64
# Limits on one call of the kernel: on its time, which Ctrl-C must wait out, and on its memory.
ROW_STEPS_PER_CALL = 2**20
ROW_RECORDS_PER_CALL = 2**12
SCHEDULED_STEPS_PER_CALL = 2**12


def block_width(runs_per_thread: float) -> int:
    """Wide blocks do more per second, but a narrow one finishes sooner when there are few runs."""
    return next((width for width in WIDTHS if width >= runs_per_thread), WIDTHS[-1])


class Stretch(NamedTuple):
    """What one call of the kernel did. The arrays are (run, record, row of a record or cell)."""

    steps: int
    records: slice
    values: Floats
    counts: Counts


class Batch:
    """Some runs that one thread advances together."""

    def __init__(self, seats: Seats, checkpoint: Checkpoint) -> None:
        self.seats, self.width, self.step, self.runs = (
            seats,
            seats.width,
            checkpoint.step,
            len(checkpoint.counts),
        )
        self._blocks = math.ceil(self.runs / self.width)
        players, actions = len(seats.payoffs), seats.layout.size
        self._state = State(
            q=self._rows(actions),
            collected=self._rows(actions),
            largest=self._rows(actions),
            weight=self._rows(actions),
            origin=self._rows(players),
            best=self._rows(players),
            action=self._rows(players, np.uint64),
            value=self._rows(players),
            step_size=self._rows(players),
            cell=self._rows(1, np.uint64),
            generator=self._to_blocks(checkpoint.generators),
            work=self._rows(seats.work_size),
        )
        for slots, places in zip(checkpoint.slots, seats.slot_rows, strict=True):
            for name, (array, rows) in places.items():
                getattr(self._state, array)[:, rows] = self._to_blocks(slots[name])
        self._state.origin[...] = np.nan  # Unequal to any origin, so the first round computes the weights.
        self._counts = self._to_blocks(checkpoint.counts).view(np.uint64)

    def play(self, recorded: Steps, last: int) -> Iterator[Stretch]:
        """Play up to the step `last`, in short stretches."""
        rows, cells = self._blocks * self.seats.record_size // 2, self._blocks * self._counts.shape[1]
        most_records = max(ROW_RECORDS_PER_CALL // (rows + cells), 1)
        done = 0
        while done < len(recorded) or self.step < last:
            most_steps = max(ROW_STEPS_PER_CALL // rows, 1)
            if not self.seats.steady_at(self.step):
                most_steps = min(most_steps, SCHEDULED_STEPS_PER_CALL)
            began, limit = self.step, min(self.step + most_steps, last)
            stops = recorded[done : done + most_records]
            stops = stops[stops <= limit]
            records = self._advance(stops if stops.size else np.array([limit]))
            values, counts = (self._to_runs(each[:, : len(stops)]) for each in records)
            yield Stretch(self.step - began, slice(done, done + len(stops)), values, counts)
            done += len(stops)

    def save_into(self, checkpoint: Checkpoint) -> None:
        for slots, places in zip(checkpoint.slots, self.seats.slot_rows, strict=True):
            for name, (array, rows) in places.items():
                slots[name][...] = self._to_runs(getattr(self._state, array)[:, rows])
        checkpoint.generators[...] = self._to_runs(self._state.generator)
        checkpoint.counts[...] = self._to_runs(self._counts)

    def _advance(self, stops: Steps) -> tuple[NDArray[Any], ...]:
        gaps = stops - np.append(self.step, stops[:-1])
        values = np.empty((self._blocks, len(stops), self.seats.record_size, self.width))
        counts = np.empty((self._blocks, len(stops), *self._counts.shape[1:]), np.uint64)
        tables = self.seats.between(self.step, stops[-1])
        advance = kernel(self.width, self.seats.plain and not self._counts.size, self.seats.work_size > 0)
        advance(*tables, self.seats.payoffs, self._state, self._counts, gaps, (values, counts))
        self.step = int(stops[-1])
        self._check(values.swapaxes(2, 3))
        return values, counts

    def _check(self, values: Floats) -> None:
        for rule, rows in zip(self.seats.rules, self.seats.record_rows, strict=True):
            if not isinstance(rule, Rule):
                values[..., rows["policies"]] = checked_probabilities(rule, values[..., rows["policies"]])
        if not np.isfinite(values).all():
            raise ValueError("the learners' values overflowed: check the payoffs, temperature and step size")

    def _rows(self, count: int, dtype: Any = np.float64) -> NDArray[Any]:
        """An empty array with cache lines of its own: a vector that straddles two loads slowly."""
        shape = (self._blocks, count, self.width)
        memory = np.empty(math.prod(shape) * 8 + 2 * CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, memory, offset=-memory.__array_interface__["data"][0] % CACHE_LINE)

    def _to_blocks(self, values: NDArray[Any]) -> NDArray[Any]:
        """(run, row) as (block, row, lane). Spare lanes repeat the last run."""
        run_of_lane = np.minimum(np.arange(self._blocks * self.width), self.runs - 1).reshape(-1, self.width)
        result = self._rows(values.shape[1], values.dtype)
        result[...] = values[run_of_lane].swapaxes(1, 2)
        return result

    def _to_runs(self, values: NDArray[Any]) -> NDArray[Any]:
        """(block, …, lane) as (run, …)."""
        by_run = values.transpose(0, -1, *range(1, values.ndim - 1))
        return by_run.reshape(self._blocks * self.width, *by_run.shape[2:])[: self.runs]
