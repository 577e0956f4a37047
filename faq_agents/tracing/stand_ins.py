"""Stand-ins for numbers and for arrays over the actions. They act like NumPy's, and note what is done."""

import builtins
import functools
import math
import numbers
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, Self

import numpy as np

from faq_agents.tracing.graph import Graph

COMPARISONS = ("greater", "greater_equal", "equal", "not_equal")
FUNCTIONS = ("exp", "log", "sqrt", "absolute", "tanh", "log1p", "expm1", "sin", "cos", "floor", "ceil")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "power", "maximum", "minimum")
# NumPy's other functions, in terms of those above.
DERIVED: dict[str, Callable[..., Any]] = {
    "less": lambda left, right: np.greater(right, left),
    "less_equal": lambda left, right: np.greater_equal(right, left),
    "negative": lambda value: -1 * value,
    "positive": lambda value: 1 * value,
    "square": lambda value: value * value,
    "fabs": lambda value: abs(value),
    "sign": lambda value: 1 * (value > 0) - (value < 0),
    "log2": lambda value: np.log(value) / math.log(2),
    "logical_not": lambda value: value == 0,
    "logical_and": lambda left, right: np.where(left, right, 0) != 0,
    "logical_or": lambda left, right: np.where(left, 1, right) != 0,
    "matmul": lambda left, right: np.sum(left * right),
    "isclose": lambda left, right, rtol=1e-5, atol=1e-8: abs(left - right) <= atol + rtol * abs(right),
    "clip": lambda value, low, high: value.clip(low, high),
    "zeros_like": lambda like, dtype=float: np.full_like(like, 0),
    "ones_like": lambda like, dtype=float: np.full_like(like, 1),
    "count_nonzero": lambda values: (values != 0).sum(),
}
SYNONYMS = {
    "dot": "matmul",
    "invert": "logical_not",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "amax": "max",
    "amin": "min",
}
METHODS = ("sum", "max", "min", "mean", "any", "all", "argmax", "argmin", "copy")


class StandIn(np.lib.mixins.NDArrayOperatorsMixin):
    """A node of `graph`, for a player with `actions` actions. Like an array, it can be changed in place."""

    def __init__(self, graph: Graph, actions: int, node: int, is_truth: bool = False) -> None:
        self.graph, self.actions, self.node, self.is_truth = graph, actions, node, is_truth

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.actions,) if self.graph.nodes[self.node].per_action else ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def lifted(self, value: Any) -> "StandIn":
        """A number, or a list with one for each action, as a stand-in."""
        if isinstance(value, StandIn):
            return value
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, numbers.Real):
            # As text, 0.0 differs from −0.0 and NaN equals itself.
            return self._of(self.graph.leaf("constant", repr(float(value))), isinstance(value, bool))
        if not isinstance(value, list | tuple) or len(value) != self.actions:
            raise TypeError(f"it works with {value!r}, which is no number and has not one for each action")
        entries = [self.lifted(entry) for entry in value]
        result = self._apply("spread", entries[0], is_truth=entries[0].is_truth)
        for action, entry in enumerate(entries):
            if entry.shape:
                raise TypeError("it works with a table, where only one number for each action can be kept")
            if entry.node != entries[0].node:
                result[action] = entry
        return result

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if method != "__call__" or options:
            raise TypeError(f"it calls np.{ufunc.__name__}.{method}")
        result = self._call(ufunc.__name__, *inputs)
        if out is None or not np.shape(out[0]):  # `number += 1` makes a new number.
            return result
        if not isinstance(out[0], StandIn):
            raise TypeError("it changes an array of its own in place: begin with np.zeros_like(a_slot)")
        out[0].node = result.node
        return out[0]

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        return self._call(function.__name__, *inputs, **options)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a number has no len()")
        return self.actions

    def __iter__(self) -> Iterator["StandIn"]:
        return (self[action] for action in range(len(self)))

    def __getitem__(self, action: Any) -> "StandIn":
        if self.lifted(action).shape:
            raise TypeError("it picks several actions by an index: use np.where")
        return self._call("where", self._is(action), self, 0).sum()

    def __setitem__(self, action: Any, value: Any) -> None:
        self.node = self._call("where", self._is(action), value, self).node

    def __bool__(self) -> bool:
        if self.shape:
            raise TypeError("it asks `if` of all the actions at once: use np.where")
        return self.graph.decide(self.node)

    def __index__(self) -> int:
        for action in range(self.actions):
            if self == action:
                return action
        return self.actions - 1

    def __float__(self) -> float:
        raise TypeError(
            "it hands a number to code outside NumPy, or stores it in an array of its own: "
            "use NumPy's functions, and begin arrays with np.zeros_like(a_slot)"
        )

    def sum(self) -> "StandIn":
        return self._apply("sum", self) if self.shape else 1 * self

    def max(self) -> "StandIn":
        return self._apply("max", self) if self.shape else self

    def min(self) -> "StandIn":
        return self._apply("min", self) if self.shape else self

    def mean(self) -> "StandIn":
        return self.sum() / self.size

    def any(self) -> "StandIn":
        return (self != 0).sum() > 0

    def all(self) -> "StandIn":
        return (self == 0).sum() == 0

    def argmax(self) -> "StandIn":
        return self._call("where", self == self.max(), self._index(), self.actions).min()

    def argmin(self) -> "StandIn":
        return (-self).argmax()

    def dot(self, other: Any) -> "StandIn":
        return self @ other

    def clip(self, min: Any = None, max: Any = None) -> "StandIn":
        above = self if min is None else self._call("maximum", self, min)
        return above if max is None else self._call("minimum", above, max)

    def copy(self) -> Self:
        return type(self)(self.graph, self.actions, self.node, self.is_truth)

    def astype(self, kind: Any) -> "StandIn":
        if np.dtype(kind).kind != "f" and not self.is_truth:
            raise TypeError(f"it converts numbers to {kind!r}")
        return self._of(self.node, np.dtype(kind).kind == "b")

    def _call(self, name: str, *inputs: Any, **options: Any) -> Any:
        name = SYNONYMS.get(name, name)
        if name in DERIVED:
            return DERIVED[name](*inputs, **options)
        if name in METHODS and len(inputs) == 1 and not options:
            return getattr(self, name)()
        if name == "shape":
            return self.shape
        if name == "full_like":
            return self._apply("spread", inputs[1]) if self.shape else self.lifted(inputs[1])
        if name == "power" and isinstance(inputs[1], int) and inputs[1] == 2:
            return np.square(self)
        if name not in (*ARITHMETIC, *COMPARISONS, *FUNCTIONS, "where") or options:
            raise TypeError(f"it calls np.{name}{' with options' * bool(options)}")
        operands = [self.lifted(value) for value in inputs]
        of_truths = all(operand.is_truth for operand in operands[name == "where" :])
        if of_truths and name == "add":
            name = "maximum"  # To NumPy, True + True is True.
        return self._apply(name, *operands, is_truth=name in COMPARISONS or (of_truths and name != "divide"))

    def _apply(self, operation: str, *operands: Any, is_truth: bool = False) -> "StandIn":
        nodes = (self.lifted(operand).node for operand in operands)
        return self._of(self.graph.apply(operation, *nodes), is_truth and operation not in FUNCTIONS)

    def _of(self, node: int, is_truth: bool = False) -> "StandIn":
        return StandIn(self.graph, self.actions, node, is_truth)

    def _index(self) -> "StandIn":
        return self._of(self.graph.leaf("index", per_action=True))

    def _is(self, action: Any) -> Any:
        """True for the actions that an index picks."""
        if isinstance(action, numbers.Integral):
            action = range(len(self))[int(action)]
        chosen = self.lifted(action)
        return chosen if chosen.is_truth else self._index() == chosen


def for_stand_ins(method: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the method in which `math`, `max`, `min`, `sum` and `float` take stand-ins too."""
    function = getattr(method, "__func__", method)
    if not isinstance(function, FunctionType):
        return method
    names = _BUILTINS | function.__globals__
    names |= {name: _MATH_BY_ID[id(value)] for name, value in names.items() if id(value) in _MATH_BY_ID}
    adapted = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    return MethodType(adapted, method.__self__) if isinstance(method, MethodType) else adapted


def _either(plain: Callable[..., Any], on_stand_ins: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        has_stand_in = not options and any(isinstance(argument, StandIn) for argument in arguments)
        return (on_stand_ins if has_stand_in else plain)(*arguments, **options)

    return call


def _extreme(of_two: Any, of_array: Any) -> Callable[..., Any]:
    return lambda *values: functools.reduce(of_two, values) if len(values) > 1 else of_array(*values)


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
    for name in (*FUNCTIONS, "fabs", "pow", "log2")
    if hasattr(math, name)
}
_MATH_BY_ID = {id(getattr(math, name)): function for name, function in _MATH.items()} | {
    id(math): SimpleNamespace(**vars(math) | _MATH)
}
