"""Some runs that one thread advances together, in calls of a kernel that are short enough for Ctrl-C."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faq_agents.recordings.checkpoint import Checkpoint, Counts
from faq_agents.rules.base import checked_probabilities
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.kernels.state import State
from faq_agents.simulator.seats import Seats
from faq_env.support.arrays import Floats, Indices, aligned_zeros

# Limits on one call of a kernel: on its time, which Ctrl-C must wait out, and on its memory.
ACTION_STEPS_PER_CALL = 2**25
NUMBERS_PER_CALL = 2**18
SCHEDULED_STEPS_PER_CALL = 2**15


class Piece(NamedTuple):
    """Some records of some of a batch's runs: (run, record, number of a record or cell).

    Where they hold one record, it stands for all of `records`.
    """

    runs: slice | Indices
    records: slice
    values: Floats
    counts: Counts


class Batch(ABC):
    def __init__(self, seats: Seats, checkpoint: Checkpoint) -> None:
        self.seats, self.step, self.runs = seats, checkpoint.step, len(checkpoint.counts)
        self._cells, self._recorded = checkpoint.counts.shape[1], 0
        self._seat_table = seats.table.copy()  # The kernel writes the schedules' present values into it.

    @property
    def stopped_runs(self) -> int:
        return 0

    @property
    def stable_share(self) -> float:
        """How far the runs are, on average, through the stable rounds after which they stop."""
        return 0.0

    def play(self, wanted: Steps, last: int) -> Iterator[list[Piece]]:
        """Play up to the step `last`, and yield those of the `wanted` records that each call has made."""
        lanes = self.seats.width * math.ceil(self.runs / self.seats.width)
        most_records = max(NUMBERS_PER_CALL // (lanes * (self.seats.record_size + self._cells)), 1)
        while self.stopped_runs < self.runs:
            most_steps = max(ACTION_STEPS_PER_CALL // (max(lanes, 32) * self.seats.layout.size), 1)
            if self.seats.keeps_tables or not self.seats.steady_at(self.step):
                most_steps = min(most_steps, SCHEDULED_STEPS_PER_CALL)
            limit = min(self.step + most_steps, last)
            stops = wanted[self._recorded : self._recorded + most_records]
            stops = stops[stops <= limit]
            if not stops.size and self.step == last:
                return
            end = int(stops[-1]) if stops.size else limit
            pieces = self._advance(stops, end)
            self.step, self._recorded = end, self._recorded + len(stops)
            for piece in pieces:
                self._check(piece.values)
            yield pieces

    @abstractmethod
    def save_into(self, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def _advance(self, stops: Steps, end: int) -> list[Piece]:
        """Play to the step `end`, which is the last of `stops` if there are any."""

    def _check(self, values: Floats) -> None:
        for rule, rows, actions in zip(
            self.seats.rules, self.seats.record_rows, self.seats.layout.shape, strict=True
        ):
            if not isinstance(rule, Rule):
                policies = values[..., rows["policies"]]
                policies[...] = checked_probabilities(rule, policies.reshape(-1, actions)).reshape(
                    policies.shape
                )
        check_finite(values)

    def _rows(self, blocks: int, count: int, dtype: Any = np.float64) -> NDArray[Any]:
        """Zeros, (block, row, lane)."""
        return aligned_zeros(blocks, count, self.seats.width, dtype=dtype)

    def _empty_state(self, blocks: int) -> State:
        players, actions = len(self.seats.rules), self.seats.layout.size
        return State(
            q=self._rows(blocks, actions),
            collected=self._rows(blocks, actions),
            largest=self._rows(blocks, actions),
            weight=self._rows(blocks, actions),
            origin=self._rows(blocks, players),
            best=self._rows(blocks, players),
            action=self._rows(blocks, players, np.uint64),
            value=self._rows(blocks, players),
            step_size=self._rows(blocks, players),
            cell=self._rows(blocks, 1, np.uint64),
            generator=self._rows(blocks, 4, np.uint64),
            work=self._rows(blocks, self.seats.work_size),
        )


def check_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ValueError("the learners' values overflowed: check the payoffs, temperature and step size")
