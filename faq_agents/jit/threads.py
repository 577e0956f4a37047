"""Running jobs on threads, with progress and a prompt stop."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from faq_env.support.checks import whole_number
from faq_env.support.machine import available_cores
from faq_env.support.progress import Progress

SECONDS_BETWEEN_REPORTS = 0.05


def thread_count(threads: int | None) -> int:
    return available_cores() if threads is None else whole_number("threads", threads, least=1)


def run_jobs(jobs: Sequence[Iterator[float]], threads: int, progress: Progress | None) -> None:
    """Exhaust every job. Each yields, every few milliseconds, the share of all the work that it just did.

    The calling thread only waits and reports, so Ctrl-C reaches it at once.
    """
    waiting = list(reversed(jobs))
    shares = [0.0] * min(threads, len(jobs))
    stop = threading.Event()

    def work(worker: int) -> None:
        while not stop.is_set():
            try:
                job = waiting.pop()
            except IndexError:
                return
            for share in job:
                shares[worker] += share
                if stop.is_set():
                    return

    with ThreadPoolExecutor(len(shares)) as pool:
        try:
            running = {pool.submit(work, worker) for worker in range(len(shares))}
            while running:
                finished, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if progress is not None:
                    progress(min(sum(shares), 1.0) if running else 1.0)
        finally:
            stop.set()
