"""What `simulate` keeps of its runs. Threads hand in batches of runs, which are numbered start by start."""

import math
from abc import ABC, abstractmethod

import numpy as np

from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.recording import Recording
from faq_agents.recordings.spread import Spread
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.blocks import WIDTHS, Batch, Stretch, block_width
from faq_env.games.game import Game
from faq_env.support.layout import Layout
from faq_env.support.machine import check_ram

# Several batches per thread even out the threads' loads; large ones spread the cost of Python calls.
BATCHES_PER_THREAD = 2
MOST_RUNS_PER_BATCH = 1024
LEAST_BATCHES_PER_SUMMARY = 16
NUMBERS_PER_JOB = 64  # The memory of a batch that is waiting for a thread.


class Collector(ABC):
    def __init__(self, game: Game, starts: int, runs: int, steps: Steps, last_step: int, cells: int) -> None:
        """`cells` is the number of joint actions if play is counted, and 0 if not."""
        self.game, self.starts, self.runs = game, starts, runs
        self.steps, self.last_step, self.cells = steps, last_step, cells
        self.layout = Layout(game.shape)
        self._allocate()

    @abstractmethod
    def _allocate(self) -> None: ...

    @abstractmethod
    def batches(self, threads: int) -> list[slice]: ...

    @abstractmethod
    def add(self, own: slice, stretch: Stretch) -> None: ...

    @abstractmethod
    def finish(self, own: slice, batch: Batch) -> None: ...

    @abstractmethod
    def recording(self, rules: tuple[Rule, ...]) -> Recording: ...


class EveryRun(Collector):
    def _allocate(self) -> None:
        runs, records, rows = self.starts * self.runs, len(self.steps), self.layout.size
        check_ram(
            runs * (records * (2 * rows + self.cells) + 3 * rows + 4 + self.cells),
            f"{records:,} records of {runs:,} runs",
            "keep fewer records, or only the runs' mean and spread with keep_runs=False (--no-keep-runs)",
        )
        self._policies = [np.empty((runs, records, actions)) for actions in self.game.shape]
        self._q_values = [np.empty_like(policy) for policy in self._policies]
        self._counts = np.empty((runs, records, self.cells), np.int64)
        self._checkpoint = Checkpoint(
            self.last_step,
            np.empty((runs, 3, rows)),
            np.empty((runs, 4), np.uint64),
            np.empty((runs, self.cells), np.int64),
        )

    def batches(self, threads: int) -> list[slice]:
        runs = self.starts * self.runs
        width = block_width(runs / threads)
        size = min(width * math.ceil(runs / (width * threads * BATCHES_PER_THREAD)), MOST_RUNS_PER_BATCH)
        return [slice(first, min(first + size, runs)) for first in range(0, runs, size)]

    def add(self, own: slice, stretch: Stretch) -> None:
        for policies, q_values, actions in zip(
            self._policies, self._q_values, self.layout.slices, strict=True
        ):
            policies[own, stretch.records] = stretch.policies[..., actions]
            q_values[own, stretch.records] = stretch.q_values[..., actions]
        self._counts[own, stretch.records] = stretch.counts

    def finish(self, own: slice, batch: Batch) -> None:
        batch.save_into(self._checkpoint.of_runs(own))

    def recording(self, rules: tuple[Rule, ...]) -> Recording:
        shape = (self.starts, self.runs, len(self.steps))
        policies, q_values = (
            tuple(own.reshape(*shape, own.shape[-1]) for own in each)
            for each in (self._policies, self._q_values)
        )
        counts = self._counts.reshape(*shape, *self.game.shape) if self.cells else None
        return Recording(self.game, self.steps, policies, q_values, rules, None, counts, self._checkpoint)


class MeanAndSpread(Collector):
    """Batches depend on the number of runs alone and are merged in order, so threads change no bit."""

    def _allocate(self) -> None:
        if self.cells:
            raise ValueError("count_play counts the play of each run, so it cannot go with keep_runs=False")
        blocks = math.ceil(self.runs / (WIDTHS[-1] * LEAST_BATCHES_PER_SUMMARY))
        self._size = min(blocks * WIDTHS[-1], MOST_RUNS_PER_BATCH)
        shape = (2, self.starts, math.ceil(self.runs / self._size), len(self.steps), self.layout.size)
        check_ram(
            3 * math.prod(shape) + NUMBERS_PER_JOB * shape[1] * shape[2],
            f"{len(self.steps):,} records",
            "keep fewer records, starts or runs",
        )
        # For policies and for Q-values: each batch's mean, and its sum of squared deviations.
        self._means, self._squares = np.empty((2, *shape))

    def batches(self, threads: int) -> list[slice]:
        return [
            slice(offset + first, offset + min(first + self._size, self.runs))
            for offset in range(0, self.starts * self.runs, self.runs)
            for first in range(0, self.runs, self._size)
        ]

    def add(self, own: slice, stretch: Stretch) -> None:
        start, first = divmod(own.start, self.runs)
        for kind, values in enumerate((stretch.policies, stretch.q_values)):
            place = kind, start, first // self._size, stretch.records
            self._means[place] = values.mean(axis=0)
            deviations = values - self._means[place]
            self._squares[place] = np.einsum("rta,rta->ta", deviations, deviations)

    def finish(self, own: slice, batch: Batch) -> None:
        """No checkpoint is kept, as it would grow with the number of runs."""

    def recording(self, rules: tuple[Rule, ...]) -> Recording:
        sizes = np.minimum(self.runs - np.arange(0, self.runs, self._size), self._size)[:, None, None]
        mean = (self._means * sizes).sum(axis=2, keepdims=True) / self.runs
        squares = self._squares.sum(axis=2) + ((self._means - mean) ** 2 * sizes).sum(axis=2)
        policies, q_values = map(self.layout.split, mean)
        policy_std, q_std = map(self.layout.split, np.sqrt(squares / self.runs))
        return Recording(
            self.game, self.steps, policies, q_values, rules, spread=Spread(self.runs, policy_std, q_std)
        )
