"""Running jobs on threads, with progress and a prompt stop."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from faq_env.support.checks import whole_number
from faq_env.support.machine import available_cores

SECONDS_BETWEEN_REPORTS = 0.05


def thread_count(threads: int | None) -> int:
    return available_cores() if threads is None else whole_number("threads", threads, least=1)


def run_jobs(jobs: Sequence[Iterator[None]], threads: int, report: Callable[[], None]) -> None:
    """Exhaust every job. Each yields every few milliseconds, where it may be stopped.

    The calling thread only waits and calls `report`, so Ctrl-C reaches it at once.
    """
    waiting = list(reversed(jobs))
    stop = threading.Event()

    def work() -> None:
        while not stop.is_set():
            try:
                job = waiting.pop()
            except IndexError:
                return
            for _ in job:
                if stop.is_set():
                    return

    with ThreadPoolExecutor(threads) as pool:
        try:
            running = {pool.submit(work) for _ in range(min(threads, len(jobs)))}
            while running:
                finished, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                report()
        finally:
            stop.set()
