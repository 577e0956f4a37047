"""Compiled code that is kept on disk and is never stale."""

import _thread
import functools
import hashlib
import inspect
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import numba

# Long enough for the callback that dropped the interrupt to return.
SECONDS_TO_WAIT = 0.02


class Compiled:
    """A function that is compiled at its first call, or read from the disk cache."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._options = function, options
        self.dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        def call_anew(cache: bool) -> tuple[Any, Exception | None]:
            self.dispatcher = numba.njit(self._function, cache=cache, **self._options)
            return self._call(arguments)

        outcome = None
        if self.dispatcher is not None:
            # Arguments of new types read another file of the cache, which may be damaged.
            with suppress(Exception):
                outcome = self._call(arguments)
        result, error = outcome or through_cache(self._function, call_anew)
        if error is not None:
            raise error
        return result

    def _call(self, arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
        """The result, or the function's own error, after which it must not run again."""
        try:
            return self.dispatcher(*arguments), None
        except Exception as error:
            # Numba's compiler leaves its modules' frames in a traceback, and compiled code does not.
            frames = traceback.walk_tb(error.__traceback__)
            if any(frame.f_globals.get("__name__", "").startswith("numba.") for frame, _ in frames):
                raise
            return None, error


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


@keeping_ctrl_c()
def through_cache(function: Any, compile_it: Callable[[bool], Any]) -> Any:
    """`compile_it(True)`, which uses the disk cache. A damaged one is emptied, a useless one left out."""
    # Unpickling a damaged file can raise anything. An error in the code comes again at the end.
    with suppress(Exception):
        return compile_it(True)
    with suppress(Exception):
        numba.njit(
            function, cache=True
        ).recompile()  # With nothing compiled yet, this only empties the cache.
        return compile_it(True)
    return compile_it(False)


def cached(*modules: ModuleType, variant: object = "", **options: Any) -> Callable[[Any], Any]:
    """Numba's njit with its disk cache, for a function that Python calls and that uses code in `modules`.

    Numba watches only the function's own file, so the cached name carries a digest of the others.
    """

    def compile_function(function: Any) -> Compiled:
        function.__qualname__ = f"{function.__name__}{variant}_{source_digest(*modules)}"
        return Compiled(function, {"error_model": "numpy", "nogil": True, **options})

    return compile_function


def source_digest(*modules: ModuleType) -> str:
    """Call it on import. A file may change later, while the code that is loaded does not."""
    return hashlib.sha256("".join(map(_first_source, modules)).encode()).hexdigest()[:12]


def check_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise ValueError(
            "NUMBA_DISABLE_JIT is set, but simulate and MeanField exist only as compiled code: unset it. "
            "To step through a rule in a debugger, use Agent or train, which run it as Python"
        )


_first_source = functools.cache(inspect.getsource)
