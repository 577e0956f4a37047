"""Reporting how much of a long task is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# It is called with the share of the work done. An exception that it raises stops the work.
Progress = Callable[[float], object]

_watcher: ContextVar[Callable[[], object] | None] = ContextVar("watcher", default=None)


def part_of(progress: Progress | None, index: int, parts: int) -> Progress | None:
    """Progress for one of several equal parts of a task."""
    return None if progress is None else lambda share: progress((index + share) / parts)


def rising(progress: Progress | None) -> Progress:
    """Progress that never falls, as a solver's does when it takes a step back."""
    highest = 0.0

    def report(share: float) -> None:
        nonlocal highest
        highest = min(max(highest, float(share)), 1.0)
        if progress:
            progress(highest)

    return report


@contextmanager
def watched_by(watcher: Callable[[], object]) -> Iterator[None]:
    """Within the block, long work on this thread calls `watcher` often, and stops if it raises.

    Ctrl-C reaches only the main thread, so this is how work on another is stopped.
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def check_in() -> None:
    """Long loops call this at least a few times a second."""
    if (watcher := _watcher.get()) is not None:
        watcher()
