"""Keeping a Ctrl-C that arrives while Numba compiles."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Long enough for the callback that dropped the interrupt to return.
SECONDS_TO_WAIT = 0.02


@contextmanager
def keeping_ctrl_c() -> Iterator[None]:
    """Within the block, a KeyboardInterrupt that Python has to drop is raised again a moment later.

    Python drops what a callback from C raises. After LLVM's long calls, such a callback is the first Python
    code to run, so it is where a waiting Ctrl-C is raised.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous, repeats = sys.unraisablehook, []

    def repeat_interrupt(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            repeats.append(threading.Timer(SECONDS_TO_WAIT, _thread.interrupt_main))
            repeats[-1].start()
        else:
            previous(dropped)

    sys.unraisablehook = repeat_interrupt
    try:
        yield
    finally:
        sys.unraisablehook = previous
        for repeat in repeats:
            repeat.join()
