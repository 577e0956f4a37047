"""Taking every batch through the steps together, a leg at a time, so that Ctrl-C can keep what is learnt."""

import threading
import time
from collections.abc import Callable, Iterator

from faq_agents.jit.threads import run_jobs
from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.recording import Recording
from faq_agents.simulator.batch import Batch
from faq_agents.simulator.collectors import Collector, EveryRun
from faq_agents.simulator.seats import Seats
from faq_agents.simulator.stateless_batch import StatelessBatch
from faq_agents.simulator.table_batch import TableBatch
from faq_env.support.progress import Progress

ACTION_STEPS_OF_FIRST_LEG = 2**28
SECONDS_PER_LEG = 0.5
MOST_GROWTH = 8


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped `simulate` or `resume`. `resume(interrupted.recording)` finishes it to the same bits."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self.recording = recording


class Legs:
    """`begin` gives the checkpoint, at the step `first`, of a batch's runs."""

    def __init__(
        self, collector: Collector, begin: Callable[[slice], Checkpoint], first: int, threads: int
    ) -> None:
        self._collector, self._begin, self._first, self._threads = collector, begin, first, threads
        self._seats = Seats(
            collector.game,
            collector.rules,
            collector.until_stable,
            collector.runs_per_thread(threads),
        )
        self._unfinished = dict(enumerate(collector.batches(threads, self._seats)))
        self._batches: dict[int, Batch] = {}
        self._shares = [0.0] * len(self._unfinished)
        self._furthest, self._lock = first, threading.Lock()

    def play(self, progress: Progress | None) -> Recording:
        collector = self._collector
        if not isinstance(collector, EveryRun):
            # The batches of runs that are not kept could not all be held at once.
            self._play_to(collector.last_step, progress)
            return collector.recording()
        try:
            self._play_in_legs(progress)
        except KeyboardInterrupt as interrupt:
            if isinstance(interrupt.__context__, KeyboardInterrupt) or self._furthest == self._first:
                raise
            collector.stop_early(self._furthest)
            self._play_to(self._furthest, None)
            raise Interrupted(collector.recording()) from None
        return collector.recording()

    def _play_in_legs(self, progress: Progress | None) -> None:
        runs, last = self._collector.starts * self._collector.runs, self._collector.last_step
        leg = ACTION_STEPS_OF_FIRST_LEG / (max(runs, 64) * self._seats.layout.size)
        step = self._first
        while self._unfinished:
            step = last if step + 1.5 * leg > last else step + max(int(leg), 1)
            began = time.perf_counter()
            self._play_to(step, progress)
            leg *= min(SECONDS_PER_LEG / (time.perf_counter() - began), MOST_GROWTH)

    def _play_to(self, step: int, progress: Progress | None) -> None:
        def report() -> None:
            if progress is not None:
                progress(min(sum(self._shares), 1.0) if self._unfinished else 1.0)

        self._seats.begin_leg(len(self._unfinished))
        run_jobs([self._leg(index, step) for index in self._unfinished], self._threads, report)

    def _leg(self, index: int, step: int) -> Iterator[None]:
        collector, runs = self._collector, self._unfinished[index]
        if index not in self._batches:
            kind = TableBatch if self._seats.keeps_tables else StatelessBatch
            self._batches[index] = kind(self._seats, self._begin(runs))
        batch, steps = self._batches[index], max(collector.last_step - self._first, 1)
        for pieces in batch.play(collector.steps, step):
            for piece in pieces:
                collector.add(runs, piece)
            done = max((batch.step - self._first) / steps, batch.stable_share) * batch.runs
            self._shares[index] = max(done / (collector.starts * collector.runs), self._shares[index])
            with self._lock:
                self._furthest = max(self._furthest, batch.step)
            yield
        if step == collector.last_step or batch.stopped_runs == batch.runs:
            collector.finish(runs, batch)
            del self._batches[index], self._unfinished[index]
