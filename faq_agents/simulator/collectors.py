"""What `simulate` keeps of its runs. Threads hand in batches of runs, which are numbered start by start."""

import math
from abc import ABC, abstractmethod

import numpy as np

from faq_agents.recordings.checkpoint import GENERATOR_WORDS, Checkpoint
from faq_agents.recordings.recording import Recording, Spread, Traces, as_traces
from faq_agents.rules.base import LearningRule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.blocks import WIDTHS, Batch, Stretch, block_width
from faq_agents.simulator.seats import record_rows
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.machine import check_ram

# Several batches per thread even out the threads' loads; large ones spread the cost of Python calls.
BATCHES_PER_THREAD = 2
MOST_RUNS_PER_BATCH = 1024
LEAST_BATCHES_PER_SUMMARY = 16
NUMBERS_PER_JOB = 64  # The memory of a batch that is waiting for a thread.


class Collector(ABC):
    def __init__(
        self,
        game: Game,
        rules: tuple[LearningRule, ...],
        starts: int,
        runs: int,
        steps: Steps,
        last_step: int,
        cells: int,
    ) -> None:
        """`cells` is the number of joint actions if play is counted, and 0 if not."""
        self.game, self.rules, self.starts, self.runs = game, rules, starts, runs
        self.steps, self.last_step, self.cells = steps, last_step, cells
        self.rows, self.record_size = record_rows(game.shape, rules)
        self._allocate()

    @abstractmethod
    def _allocate(self) -> None: ...

    @abstractmethod
    def batches(self, threads: int) -> list[slice]: ...

    @abstractmethod
    def add(self, runs: slice, stretch: Stretch) -> None: ...

    @abstractmethod
    def finish(self, runs: slice, batch: Batch) -> None: ...

    @abstractmethod
    def recording(self) -> Recording: ...


class EveryRun(Collector):
    def _allocate(self) -> None:
        runs, records = self.starts * self.runs, len(self.steps)
        seats = list(zip(self.rules, self.game.shape, strict=True))
        last_state = sum(len(rule.slots) * actions for rule, actions in seats) + GENERATOR_WORDS + self.cells
        check_ram(
            runs * (records * (self.record_size + self.cells) + last_state),
            f"{records:,} records of {runs:,} runs",
            "keep fewer records, or only the runs' mean and spread with keep_runs=False (--no-keep-runs)",
        )
        self._values = [
            {name: np.empty((runs, records, actions)) for name in rows}
            for rows, actions in zip(self.rows, self.game.shape, strict=True)
        ]
        self._counts = np.empty((runs, records, self.cells), np.int64)
        self._checkpoint = Checkpoint(
            self.last_step,
            tuple({name: np.empty((runs, actions)) for name in rule.slots} for rule, actions in seats),
            np.empty((runs, GENERATOR_WORDS), np.uint64),
            np.empty((runs, self.cells), np.int64),
        )

    def batches(self, threads: int) -> list[slice]:
        runs = self.starts * self.runs
        width = block_width(runs / threads)
        size = min(width * math.ceil(runs / (width * threads * BATCHES_PER_THREAD)), MOST_RUNS_PER_BATCH)
        return [slice(first, min(first + size, runs)) for first in range(0, runs, size)]

    def add(self, runs: slice, stretch: Stretch) -> None:
        for values, places in zip(self._values, self.rows, strict=True):
            for name, rows in places.items():
                values[name][runs, stretch.records] = stretch.values[..., rows]
        self._counts[runs, stretch.records] = stretch.counts

    def finish(self, runs: slice, batch: Batch) -> None:
        batch.save_into(self._checkpoint.of_runs(runs))

    def recording(self) -> Recording:
        shape = (self.starts, self.runs, len(self.steps))
        traces = as_traces(
            [{name: values.reshape(*shape, -1) for name, values in each.items()} for each in self._values]
        )
        counts = self._counts.reshape(*shape, *self.game.shape) if self.cells else None
        policies = traces.pop("policies")
        return Recording(self.game, self.steps, policies, traces, self.rules, None, counts, self._checkpoint)


class MeanAndSpread(Collector):
    """Batches depend on the number of runs alone and are merged in order, so threads change no bit."""

    def _allocate(self) -> None:
        if self.cells:
            raise ValueError("count_play counts the play of each run, so it cannot go with keep_runs=False")
        blocks = math.ceil(self.runs / (WIDTHS[-1] * LEAST_BATCHES_PER_SUMMARY))
        self._size = min(blocks * WIDTHS[-1], MOST_RUNS_PER_BATCH)
        shape = (self.starts, math.ceil(self.runs / self._size), len(self.steps), self.record_size)
        check_ram(
            3 * math.prod(shape) + NUMBERS_PER_JOB * shape[0] * shape[1],
            f"{len(self.steps):,} records",
            "keep fewer records, starts or runs",
        )
        # Each batch's mean, and its sum of squared deviations.
        self._means, self._squares = np.empty((2, *shape))

    def batches(self, threads: int) -> list[slice]:
        return [
            slice(offset + first, offset + min(first + self._size, self.runs))
            for offset in range(0, self.starts * self.runs, self.runs)
            for first in range(0, self.runs, self._size)
        ]

    def add(self, runs: slice, stretch: Stretch) -> None:
        start, first = divmod(runs.start, self.runs)
        place = start, first // self._size, stretch.records
        self._means[place] = stretch.values.mean(axis=0)
        deviations = stretch.values - self._means[place]
        self._squares[place] = np.einsum("rta,rta->ta", deviations, deviations)

    def finish(self, runs: slice, batch: Batch) -> None:
        """No checkpoint is kept, as it would grow with the number of runs."""

    def recording(self) -> Recording:
        sizes = np.minimum(self.runs - np.arange(0, self.runs, self._size), self._size)[:, None, None]
        mean = (self._means * sizes).sum(axis=1, keepdims=True) / self.runs
        squares = self._squares.sum(axis=1) + ((self._means - mean) ** 2 * sizes).sum(axis=1)
        spread = Spread(self.runs, *self._split(np.sqrt(squares / self.runs)))
        return Recording(self.game, self.steps, *self._split(mean), self.rules, spread=spread)

    def _split(self, values: Floats) -> tuple[PerPlayer, Traces]:
        traces = as_traces([{name: values[..., rows] for name, rows in each.items()} for each in self.rows])
        return traces.pop("policies"), traces
