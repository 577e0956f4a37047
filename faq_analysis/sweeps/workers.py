"""Getting jobs done, on this machine's cores or on a Dask cluster."""

import queue
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from faq_analysis.sweeps.jobs import Columns, Job, JobStore, library_version
from faq_analysis.sweeps.user_code import pickled_with_code, users_modules
from faq_env.support.machine import available_cores
from faq_env.support.progress import Progress, watched_by

SECONDS_BETWEEN_REPORTS = 0.1
SECONDS_TO_STOP = 0.5
SECONDS_TO_CONNECT = 10
SECONDS_BETWEEN_HEAD_COUNTS = 2
# Submitting a large sweep at once would keep the progress and Ctrl-C waiting, and finished jobs unsaved.
SUBMITTED_AT_A_TIME = 50


@dataclass
class JobResults:
    """By each job's key, either its result or the cause of its failure."""

    columns: dict[str, Columns] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def complete_jobs(
    jobs: Iterable[Job], store: JobStore | None, scheduler: str | None, progress: Progress | None
) -> JobResults:
    """Run the jobs that `store` lacks, and save each as it ends. One that fails loses no other.

    This thread only waits, saves and calls `progress`, so Ctrl-C reaches it at once.
    """
    distinct = {job.key: job for job in jobs}
    results = JobResults(
        {key: saved for key, job in distinct.items() if store and (saved := store.load(job))}
    )
    waiting = deque(job for key, job in distinct.items() if key not in results.columns)
    if not waiting:
        return results
    report = progress or (lambda share: None)
    report(len(results.columns) / len(distinct))
    running: dict[Future[Columns], Job] = {}
    ended: queue.SimpleQueue[Future[Columns]] = queue.SimpleQueue()
    with closing(_Threads(len(waiting)) if scheduler is None else _Cluster(scheduler)) as workers:
        while waiting or running:
            for _ in range(min(len(waiting), SUBMITTED_AT_A_TIME)):
                future = workers.submit(job := waiting.popleft())
                running[future] = job
                future.add_done_callback(ended.put)
            with suppress(queue.Empty):
                future = ended.get(block=not waiting, timeout=SECONDS_BETWEEN_REPORTS)
                _keep(running.pop(future), future, results, store)
            report((len(results.columns) + len(results.errors) + workers.under_way()) / len(distinct))
    return results


def _keep(job: Job, future: Future[Columns], results: JobResults, store: JobStore | None) -> None:
    try:
        results.columns[job.key] = future.result()
    except Exception as error:
        results.errors[job.key] = str(error) or type(error).__name__
    else:
        if store:
            store.save(job, results.columns[job.key])


class _Threads:
    """Threads share compiled code and open no port, and the simulator runs without the GIL.

    Unlike a ThreadPoolExecutor's they are daemons, so code that never checks in cannot hold up the exit.
    """

    def __init__(self, jobs: int) -> None:
        self._shares = [0.0] * min(jobs, available_cores())
        self._waiting: queue.SimpleQueue[tuple[Job, Future[Columns]] | None] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, args=[index], daemon=True)
            for index in range(len(self._shares))
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, job: Job) -> Future[Columns]:
        future: Future[Columns] = Future()
        self._waiting.put((job, future))
        return future

    def under_way(self) -> float:
        """How many jobs the work on the unfinished ones adds up to."""
        return sum(self._shares)

    def close(self) -> None:
        self._stopped.set()
        for _ in self._threads:
            self._waiting.put(None)
        deadline = time.monotonic() + SECONDS_TO_STOP
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _stop_if_asked(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def _work(self, index: int) -> None:
        def progress(share: float) -> None:
            self._stop_if_asked()
            self._shares[index] = share

        while (task := self._waiting.get()) and not self._stopped.is_set():
            job, future = task
            try:
                with watched_by(self._stop_if_asked):
                    columns = job.run(available_cores() // len(self._threads), progress)
            except BaseException as error:
                self._shares[index] = 0.0
                future.set_exception(error)
            else:
                self._shares[index] = 0.0
                future.set_result(columns)


class _Cluster:
    """The workers of a Dask scheduler."""

    def __init__(self, scheduler: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError('a scheduler needs Dask: in the clone, run pip install ".[dask]"') from None
        self._address, self._modules = scheduler, users_modules()
        self._client = Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        self._executor = self._client.get_executor(pure=False)
        self._next_head_count, self._had_workers = 0.0, True

    def submit(self, job: Job) -> Future[Columns]:
        pickled = pickled_with_code(job, self._modules.union(job.modules))
        return self._executor.submit(_run_on_worker, pickled, library_version())

    def under_way(self) -> float:
        """Workers tell nothing until a job ends. A warning says when there are none."""
        if time.monotonic() >= self._next_head_count:
            self._next_head_count = time.monotonic() + SECONDS_BETWEEN_HEAD_COUNTS
            has_workers = bool(self._client.nthreads())
            if self._had_workers and not has_workers:
                warnings.warn(
                    f"the scheduler at {self._address} has no workers. Waiting for one", stacklevel=2
                )
            self._had_workers = has_workers
        return 0.0

    def close(self) -> None:
        self._client.close()


def _run_on_worker(pickled: bytes, version: str) -> Columns:
    import cloudpickle
    from distributed import get_worker

    if version != library_version():
        raise ValueError(f"a worker has faq-learning {library_version()}, and the sweep is of {version}")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: Any) -> None:
        # Dask marks the task of a client that has left, but cannot stop its thread.
        if task.state == "cancelled":
            raise CancelledError

    with watched_by(stop_if_cancelled):
        return cloudpickle.loads(pickled).run(1, stop_if_cancelled)
