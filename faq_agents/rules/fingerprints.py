"""Telling versions of a user's step size apart."""

import hashlib
import inspect
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(function: Callable[..., Any]) -> str:
    """A digest of the function's code, and of the globals and closure cells that it reads."""
    return hashlib.sha256(repr(_contents(function, (), set())).encode()).hexdigest()


def _contents(value: Any, names: tuple[str, ...], seen: set[int]) -> Any:
    """`names` are those that the calling code uses, and so all that it can read from a module."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, tuple | list):
        return [_contents(own, names, seen) for own in value]
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _contents(value.co_consts, names, seen)
    if callable(value):
        value = inspect.unwrap(value)
    if not isinstance(value, FunctionType | ModuleType):
        return getattr(value, "__qualname__", None) or repr(value)
    if id(value) in seen:
        return value.__name__
    seen.add(id(value))
    if isinstance(value, ModuleType):
        return [_contents(vars(value).get(name), names, seen) for name in names]
    names = _names(value.__code__)
    read = [*(cell.cell_contents for cell in value.__closure__ or ()), *map(value.__globals__.get, names)]
    return _contents([value.__code__, value.__defaults__, read], names, seen)


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (name for own in code.co_consts if isinstance(own, CodeType) for name in _names(own))
    return (*code.co_names, *inner)
