"""What `simulate` keeps of its runs. Threads hand in batches of runs, which are numbered start by start."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from faq_agents.recordings.checkpoint import GENERATOR_WORDS, Checkpoint, Plan, count_shape
from faq_agents.recordings.recording import Recording, Spread, Stops, Traces, as_traces
from faq_agents.rules.base import LearningRule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.batch import Batch, Piece
from faq_agents.simulator.seats import WIDTHS, Seats, record_rows
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.machine import check_ram

# Several batches per thread even out the threads' loads; large ones spread the cost of Python calls.
BATCHES_PER_THREAD = 2
MOST_RUNS_PER_BATCH = 1024
MOST_NUMBERS_PER_BATCH = 2**20
LEAST_BATCHES_PER_SUMMARY = 16
NUMBERS_PER_JOB = 64  # The RAM of a batch that is waiting for a thread.


@dataclass
class Collector(ABC):
    """`cells` is the number of cells in which play is counted, and 0 if it is not."""

    game: AnyGame
    rules: tuple[LearningRule, ...]
    starts: int
    runs: int
    steps: Steps
    last_step: int
    cells: int
    until_stable: int | None
    seed: int

    def __post_init__(self) -> None:
        self.rows, self.record_size = record_rows(list(map(math.prod, self.game.policy_shapes)), self.rules)
        self._most_runs = min(max(MOST_NUMBERS_PER_BATCH // self.record_size, 1), MOST_RUNS_PER_BATCH)
        self._allocate()

    @abstractmethod
    def _allocate(self) -> None: ...

    @abstractmethod
    def runs_per_thread(self, threads: int) -> float: ...

    @abstractmethod
    def batches(self, threads: int, seats: Seats) -> list[slice]: ...

    @abstractmethod
    def add(self, runs: slice, piece: Piece) -> None: ...

    @abstractmethod
    def finish(self, runs: slice, batch: Batch) -> None: ...

    @abstractmethod
    def recording(self) -> Recording: ...

    def _split(
        self, per_player: list[dict[str, Floats]], leading: tuple[int, ...]
    ) -> tuple[PerPlayer, Traces]:
        """The policies and the traces, in their shapes."""
        seats = zip(per_player, self.game.policy_shapes, strict=True)
        traces = as_traces(
            [
                {name: values.reshape(*leading, *shape) for name, values in each.items()}
                for each, shape in seats
            ]
        )
        return traces.pop("policies"), traces


class EveryRun(Collector):
    def _allocate(self) -> None:
        runs, records = self.starts * self.runs, len(self.steps)
        seats = list(zip(self.rules, self.game.policy_shapes, strict=True))
        state = (
            sum(len(rule.slots) * math.prod(shape) for rule, shape in seats) + GENERATOR_WORDS + self.cells
        )
        # The state is held twice: by the kernel, and in the checkpoint.
        check_ram(
            runs * (records * (self.record_size + self.cells) + 2 * state),
            f"{records:,} records of {runs:,} runs",
            "keep fewer records, or only the runs' mean and spread with keep_runs=False (--no-keep-runs)",
        )
        self._values = [
            {name: np.empty((runs, records, math.prod(shape))) for name in rows}
            for rows, (_, shape) in zip(self.rows, seats, strict=True)
        ]
        self._counts = np.empty((runs, records, self.cells), np.int64)
        self._checkpoint = Checkpoint(
            self.last_step,
            tuple({name: np.zeros((runs, *shape)) for name in rule.slots} for rule, shape in seats),
            np.empty((runs, GENERATOR_WORDS), np.uint64),
            np.empty((runs, self.cells), np.int64),
            np.zeros(runs, np.int64) if self.game.has_states else None,
            np.zeros(runs, np.int64) if self.until_stable else None,
        )
        if self.until_stable:
            # The last step is always recorded, so the checkpoint needs no copy of a trace that may be large.
            for slots, values in zip(self._checkpoint.slots, self._values, strict=True):
                slots |= {
                    name: values[name][:, -1].reshape(slots[name].shape) for name in slots.keys() & values
                }
        self._plan: Plan | None = None

    def runs_per_thread(self, threads: int) -> float:
        return self.starts * self.runs / threads

    def batches(self, threads: int, seats: Seats) -> list[slice]:
        runs, width = self.starts * self.runs, seats.width
        count = threads * BATCHES_PER_THREAD if threads > 1 else 1
        blocks = min(math.ceil(runs / (width * count)), max(self._most_runs // width, 1))
        size = min(width * blocks, math.ceil(runs / threads))
        return [slice(first, min(first + size, runs)) for first in range(0, runs, size)]

    def add(self, runs: slice, piece: Piece) -> None:
        for values, places in zip(self._values, self.rows, strict=True):
            for name, rows in places.items():
                values[name][runs][piece.runs, piece.records] = piece.values[..., rows]
        self._counts[runs][piece.runs, piece.records] = piece.counts

    def repeat_last_records(self, earlier: Recording) -> None:
        """For those runs of a continued recording that have stopped already."""
        stopped, traces = earlier.converged, {"policies": earlier.policies, **earlier.traces}
        if stopped.any():
            for player, values in enumerate(self._values):
                for name, array in values.items():
                    array[stopped.ravel()] = traces[name][player][stopped, -1].reshape(-1, 1, array.shape[-1])
            if earlier.play_counts is not None:
                self._counts[stopped.ravel()] = earlier.play_counts[stopped, -1].reshape(-1, 1, self.cells)

    def stop_early(self, step: int) -> None:
        """Make `step` the last, and record it in place of the next record that was planned."""
        if step < self.last_step:
            self._plan = Plan(self.last_step, self.steps)
            self.steps = np.union1d(self.steps[self.steps < step], [step])[: len(self.steps)]
            self.last_step = step

    def finish(self, runs: slice, batch: Batch) -> None:
        batch.save_into(self._checkpoint.of_runs(runs))

    def recording(self) -> Recording:
        made, leading = slice(len(self.steps)), (self.starts, self.runs, len(self.steps))
        values = [{name: array[:, made] for name, array in each.items()} for each in self._values]
        counts = self._counts[:, made].reshape(*leading, *count_shape(self.game)) if self.cells else None
        checkpoint, stops = replace(self._checkpoint, step=self.last_step), None
        if self.until_stable and checkpoint.changed_at is not None:
            stable_at = checkpoint.changed_at.reshape(leading[:2]) + self.until_stable
            stops = Stops(
                self.until_stable, np.minimum(stable_at, self.last_step), stable_at <= self.last_step
            )
        policies, traces = self._split(values, leading)
        return Recording(
            self.game,
            self.steps,
            policies,
            traces,
            self.rules,
            self.seed,
            counts,
            checkpoint,
            None,
            stops,
            self._plan,
        )


class MeanAndSpread(Collector):
    """Batches depend on the number of runs alone and are merged in order, so threads change no bit."""

    def _allocate(self) -> None:
        for name, given in (("count_play", self.cells), ("until_stable", self.until_stable)):
            if given:
                raise ValueError(f"{name} follows each run, so it cannot go with keep_runs=False")
        blocks = math.ceil(self.runs / (WIDTHS[-1] * LEAST_BATCHES_PER_SUMMARY))
        self._size = min(blocks * WIDTHS[-1], max(self._most_runs, WIDTHS[-1]))
        shape = (self.starts, math.ceil(self.runs / self._size), len(self.steps), self.record_size)
        check_ram(
            3 * math.prod(shape) + NUMBERS_PER_JOB * shape[0] * shape[1],
            f"{len(self.steps):,} records",
            "keep fewer records, starts or runs",
        )
        # Each batch's mean, and its sum of squared deviations.
        self._means, self._squares = np.empty((2, *shape))

    def runs_per_thread(self, threads: int) -> float:
        return min(self._size, self.runs)

    def batches(self, threads: int, seats: Seats) -> list[slice]:
        return [
            slice(offset + first, offset + min(first + self._size, self.runs))
            for offset in range(0, self.starts * self.runs, self.runs)
            for first in range(0, self.runs, self._size)
        ]

    def add(self, runs: slice, piece: Piece) -> None:
        start, first = divmod(runs.start, self.runs)
        place = start, first // self._size, piece.records
        self._means[place] = piece.values.mean(axis=0)
        deviations = piece.values - self._means[place]
        self._squares[place] = np.einsum("rta,rta->ta", deviations, deviations)

    def finish(self, runs: slice, batch: Batch) -> None:
        """No checkpoint is kept, as it would grow with the number of runs."""

    def recording(self) -> Recording:
        sizes = np.minimum(self.runs - np.arange(0, self.runs, self._size), self._size)[:, None, None]
        mean = (self._means * sizes).sum(axis=1, keepdims=True) / self.runs
        squares = self._squares.sum(axis=1) + ((self._means - mean) ** 2 * sizes).sum(axis=1)
        spread = Spread(self.runs, *self._split_rows(np.sqrt(squares / self.runs)))
        return Recording(self.game, self.steps, *self._split_rows(mean), self.rules, self.seed, spread=spread)

    def _split_rows(self, values: Floats) -> tuple[PerPlayer, Traces]:
        per_player = [{name: values[..., rows] for name, rows in each.items()} for each in self.rows]
        return self._split(per_player, values.shape[:-1])
