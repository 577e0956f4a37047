"""Work in the background, of which only the newest counts."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from faq_env.support.progress import watched_by

Action = Callable[[], object]
# What the library raises for input that it cannot take. Anything else is a fault, and is logged too.
REFUSALS = (ValueError, TypeError, ArithmeticError, OSError, MemoryError)


class Cancelled(BaseException):
    """No `except Exception` in the work can swallow it."""


class Task:
    """One piece of work, as that work sees it."""

    def __init__(self, post: Callable[[Action], object]) -> None:
        self._post, self.began = post, time.monotonic()
        self.is_cancelled = self.is_finished = False
        self.activity, self.share = "Waiting", 0.0

    def begin(self, activity: str) -> None:
        self.check()
        self.activity, self.share = activity, 0.0

    def progress(self, share: float) -> None:
        self.check()
        self.share = share

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def show(self, action: Action) -> None:
        """Run `action` on the page's thread. Cancelling happens there too, so nothing stale slips through."""
        self.check()
        self._post(lambda: self.is_cancelled or action())


class Worker:
    """A thread for one task at a time. `post` has the page's thread run an action."""

    def __init__(self, post: Callable[[Action], object], on_failure: Callable[[str], object]) -> None:
        self._post, self._on_failure = post, on_failure
        self._newest: Task | None = None
        self._waiting: queue.SimpleQueue[Action | None] = queue.SimpleQueue()
        # A daemon, since compiling cannot be interrupted and must not hold up the end of the program.
        self._thread = threading.Thread(target=self._serve, daemon=True)

    @property
    def busy_with(self) -> Task | None:
        task = self._newest
        return None if task is None or task.is_cancelled or task.is_finished else task

    def submit(self, work: Callable[[Task], object]) -> None:
        """Do this in place of whatever came before."""
        self.cancel()
        self._newest = Task(self._post)
        self._waiting.put(partial(self._perform, work, self._newest))
        if self._thread.ident is None:
            self._thread.start()

    def cancel(self) -> None:
        if self._newest is not None:
            self._newest.is_cancelled = True

    def close(self) -> None:
        self.cancel()
        self._waiting.put(None)

    def _serve(self) -> None:
        while (job := self._waiting.get()) is not None:
            with suppress(Cancelled):
                job()

    def _perform(self, work: Callable[[Task], object], task: Task) -> None:
        try:
            task.check()
            with watched_by(task.check):
                work(task)
        except Exception as error:
            if not isinstance(error, REFUSALS):
                logging.getLogger(__name__).exception("The explorer failed")
            task.show(partial(self._on_failure, str(error) or type(error).__name__))
        finally:
            task.is_finished = True
