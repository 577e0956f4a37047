"""Telling versions of a user's code apart."""

import hashlib
import inspect
import io
import pickle
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

OUR_PACKAGES = {"faq_env", "faq_agents", "faq_analysis"}
INSTALLED = {"site-packages", "dist-packages"}


def code_digest(name: str, code: Any) -> str:
    """Of callables' code and of all that it reads, as far as that is a user's own and not a library's."""
    file = io.BytesIO()
    try:
        _CodePickler(file).dump(code)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise TypeError(
            f"cannot tell when {name} changes, as it reads what cannot be saved: {error}"
        ) from None
    return hashlib.sha256(file.getvalue()).hexdigest()


def is_ours_or_pythons(module: str) -> bool:
    package = module.partition(".")[0]
    return package in OUR_PACKAGES or package in sys.stdlib_module_names


def is_users(module: str | None) -> bool:
    if module in (None, "__main__") or module not in sys.modules:
        return True
    if is_ours_or_pythons(module):
        return False
    file = getattr(sys.modules[module], "__file__", None)
    return isinstance(file, str) and file.endswith(".py") and INSTALLED.isdisjoint(Path(file).parts)


class _CodePickler(pickle.Pickler):
    """Writes functions and classes as their contents. Its output is only hashed, and never loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._seen: dict[int, int] = {}
        self._alive: list[Any] = []

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:
            # Pickle writes a string that it has met as a reference, and which are one object differs by run.
            return int.from_bytes(b"s" + value.encode(errors="surrogatepass"))
        if type(value) in (set, frozenset):
            return ["set", *sorted(value, key=repr)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, list(value.co_consts)]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, ModuleType):
            return [value.__name__]
        is_function, is_class = isinstance(value, FunctionType), isinstance(value, type)
        if not (is_function or is_class):
            # A decorator such as functools.cache or numba.njit gives an object that is pickled by its name.
            return [value.__wrapped__] if callable(value) and hasattr(value, "__wrapped__") else None
        if is_class and not is_users(value.__module__):
            return [value.__module__, value.__qualname__]
        if id(value) in self._seen:
            return ["seen", self._seen[id(value)]]
        self._seen[id(value)] = len(self._seen)
        self._alive.append(value)
        return _function_contents(value) if is_function else _class_contents(value)


def _function_contents(function: FunctionType) -> list[Any]:
    code = function.__code__
    if not is_users(function.__module__):
        return [function.__module__, function.__qualname__, code]
    names = _names_in(code)
    read = [cell.cell_contents for cell in function.__closure__ or ()]
    read += [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for value in read:  # It grows as it goes, since a module may hold another.
        if isinstance(value, ModuleType) and is_users(value.__name__) and value not in modules:
            modules.add(value)
            read += [vars(value)[name] for name in names if name in vars(value)]
    return [code, function.__defaults__, function.__kwdefaults__, read]


def _class_contents(users_class: type) -> list[Any]:
    members = [
        [name, member]
        for name, member in vars(users_class).items()
        if name == "__call__" or not (name.startswith(("__", "_abc_")) or inspect.ismemberdescriptor(member))
    ]
    return [users_class.__qualname__, list(users_class.__bases__), members]


def _names_in(code: CodeType) -> list[str]:
    inner = (
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names_in(constant)
    )
    return [*code.co_names, *inner]
