"""Copies of a rule's functions in which `math`, `max`, `min`, `sum` and `float` take stand-ins too."""

import builtins
import copy
import functools
import inspect
import math
from collections.abc import Callable
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from faq_agents.tracing.stand_ins import FUNCTIONS, StandIn


def for_stand_ins(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, with the rule's other methods and the functions of its module that it calls."""
    function = getattr(method, "__func__", method)
    if not isinstance(function, FunctionType):
        return method
    module, names = function.__globals__, dict(_BUILTINS)

    def adapted(value: Any) -> Any:
        if not isinstance(value, FunctionType) or value.__globals__ is not module:
            return _MATH_BY_ID.get(id(value), value)
        twin = FunctionType(value.__code__, names, None, value.__defaults__, value.__closure__)
        twin.__kwdefaults__ = value.__kwdefaults__
        return twin

    names |= {name: adapted(value) for name, value in module.items()}
    if not isinstance(method, MethodType) or isinstance(method.__self__, type):
        return adapted(method)
    rule = copy.copy(method.__self__)
    for name, member in inspect.getmembers_static(type(rule)):
        if isinstance(member, FunctionType):
            vars(rule).setdefault(name, MethodType(adapted(member), rule))
        elif isinstance(member, staticmethod):
            vars(rule).setdefault(name, adapted(member.__func__))
    return MethodType(adapted(function), rule)


def _either(plain: Callable[..., Any], on_stand_ins: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        has_stand_in = not options and any(isinstance(argument, StandIn) for argument in arguments)
        return (on_stand_ins if has_stand_in else plain)(*arguments, **options)

    return call


def _extreme(of_two: Any, of_array: Any) -> Callable[..., Any]:
    return lambda *values: functools.reduce(of_two, values) if len(values) > 1 else of_array(*values)


def _logarithm(value: Any, base: Any = None) -> Any:
    return np.log(value) if base is None else np.log(value) / np.log(base)


class _Float(float):
    """Still a type, for `astype(float)`."""

    dtype = np.dtype(float)

    def __new__(cls, value: Any = 0.0) -> Any:
        return value.astype(float) if isinstance(value, StandIn) else float(value)


_BUILTINS = {
    "max": _either(builtins.max, _extreme(np.maximum, np.max)),
    "min": _either(builtins.min, _extreme(np.minimum, np.min)),
    "sum": _either(builtins.sum, lambda values, first=0: first + np.sum(values)),
    "float": _Float,
}
_MATH = {
    name: _either(getattr(math, name), getattr(np, name))
    for name in (*FUNCTIONS, "fabs", "log2")
    if hasattr(math, name)
} | {"log": _either(math.log, _logarithm), "pow": _either(math.pow, np.power)}
_MATH_BY_ID = {id(getattr(math, name)): function for name, function in _MATH.items()} | {
    id(math): SimpleNamespace(**vars(math) | _MATH)
}
