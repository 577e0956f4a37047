"""Compiled code that is kept on disk and is never stale."""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache


class _ReadOnly:
    """Makes one of Numba's places for a cache acceptable if it merely exists."""

    def ensure_cache_path(self: Any) -> None:
        os.listdir(self.get_cache_path())


class _ForgivingCache(FunctionCache):
    """Numba's own cache passes over a folder that it cannot write to, and fails on a full disk."""

    class _impl_class(CompileResultCacheImpl):
        _writable = CompileResultCacheImpl._locator_classes
        _locator_classes = _writable + [type(each.__name__, (_ReadOnly, each), {}) for each in _writable]

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


def cached(*modules: ModuleType, variant: object = "", **options: Any) -> Callable[[Any], Any]:
    """Numba's njit with its disk cache, for a function that calls compiled code in `modules`.

    Numba watches only the function's own file, so the cached name carries a digest of the others.
    """

    def compile_function(function: Any) -> Any:
        function.__qualname__ = f"{function.__name__}{variant}_{source_digest(*modules)}"
        compiled = numba.njit(function, **{"error_model": "numpy", "nogil": True, **options})
        with suppress(RuntimeError):  # There is no folder for the cache at all.
            compiled._cache = _ForgivingCache(function)
        return compiled

    return compile_function


def source_digest(*modules: ModuleType) -> str:
    """Call it on import. A file may change later, while the code that is loaded does not."""
    return hashlib.sha256("".join(map(_first_source, modules)).encode()).hexdigest()[:12]


_first_source = functools.cache(inspect.getsource)
