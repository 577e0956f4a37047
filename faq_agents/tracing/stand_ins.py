"""Stand-ins for numbers and for arrays over the actions. They act like NumPy's, and note what is done."""

import math
import numbers
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from faq_agents.tracing.graph import Graph
from faq_agents.tracing.spans import TRUTH, Span, joined, lies_in, span_of

COMPARISONS = ("greater", "greater_equal", "equal", "not_equal")
FUNCTIONS = ("exp", "log", "sqrt", "absolute", "tanh", "log1p", "expm1", "sin", "cos", "floor", "ceil")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "power", "maximum", "minimum")
# These make a truth of truths.
LOGICAL = ("multiply", "maximum", "minimum", "where")
BITWISE = ("invert", "bitwise_and", "bitwise_or")
# NumPy's other functions, in terms of those above.
DERIVED: dict[str, Callable[..., Any]] = {
    "less": lambda left, right: np.greater(right, left),
    "less_equal": lambda left, right: np.greater_equal(right, left),
    "negative": lambda value: -1 * value,
    "positive": lambda value: 1 * value,
    "square": lambda value: value * value,
    "fabs": lambda value: abs(value),
    "sign": lambda value: 1.0 * (value > 0) - (value < 0),
    "log2": lambda value: np.log(value) / math.log(2),
    "logical_not": lambda value: value == 0,
    "logical_and": lambda left, right: np.where(left, right, 0) != 0,
    "logical_or": lambda left, right: np.where(left, 1, right) != 0,
    "matmul": lambda left, right: np.sum(left * right),
    "dot": lambda left, right: left @ right if np.shape(left) and np.shape(right) else left * right,
    "isclose": lambda left, right, rtol=1e-5, atol=1e-8: abs(left - right) <= atol + rtol * abs(right),
    "clip": lambda value, low, high: value.clip(low, high),
    "zeros_like": lambda like, dtype=None: np.full_like(like, 0, dtype),
    "ones_like": lambda like, dtype=None: np.full_like(like, 1, dtype),
    "count_nonzero": lambda values: (values != 0).sum(),
}
SYNONYMS = {
    "invert": "logical_not",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "amax": "max",
    "amin": "min",
}
METHODS = ("sum", "max", "min", "mean", "any", "all", "argmax", "argmin", "copy")


class StandIn(np.lib.mixins.NDArrayOperatorsMixin):
    """A node of `graph`, for a player with `actions` actions. Like an array, it can be changed in place."""

    def __init__(
        self, graph: Graph, actions: int, node: int, span: Span = None, is_truth: bool = False
    ) -> None:
        self.graph, self.actions, self.node = graph, actions, node
        self.span, self.is_truth = span, is_truth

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
            node = self.graph.leaf("constant", repr(float(value)))
            span = (int(value), int(value)) if isinstance(value, numbers.Integral) else None
            return self._of(node, span, isinstance(value, bool))
        if not isinstance(value, list | tuple) or len(value) != self.actions:
            raise TypeError(f"it works with {value!r}, which is no number and has not one for each action")
        entries = [self.lifted(entry) for entry in value]
        result = self._apply("spread", entries[0])
        for action, entry in enumerate(entries):
            if entry.shape:
                raise TypeError("it works with a table, where only one number for each action can be kept")
            if entry.node != entries[0].node:
                result = self._apply("where", self._index() == action, entry, result)
        span = joined([entry.span for entry in entries])
        return self._of(result.node, span, all(entry.is_truth for entry in entries))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if method != "__call__" or options:
            raise TypeError(f"it calls np.{ufunc.__name__}.{method}")
        result = self._call(ufunc.__name__, *inputs)
        if out is None or not np.shape(out[0]):  # `number += 1` makes a new number.
            return result
        if not isinstance(out[0], StandIn):
            raise TypeError("it changes an array of its own in place: begin with np.zeros_like(a_slot)")
        entry = out[0]._as_entry(result)
        out[0].node, out[0].span = entry.node, entry.span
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
        index = self._as_index(action)
        if index.shape or index.is_truth:
            raise TypeError("it picks several actions by an index: use np.where")
        picked = self._call("where", self._is(index), self, 0).sum()
        return self._of(self._unless_beyond(index, picked), self.span, self.is_truth)

    def __setitem__(self, action: Any, value: Any) -> None:
        index, value = self._as_index(action), self._as_entry(value)
        if index.shape and not index.is_truth:
            raise TypeError("it picks several actions by their numbers: use np.where")
        self.node = self._unless_beyond(index, self._call("where", self._is(index), value, self))
        self.span = joined([self.span, value.span])

    def __bool__(self) -> bool:
        if self.shape:
            raise TypeError("it asks `if` of all the actions at once: use np.where")
        return self.graph.decide(self.node)

    def __index__(self) -> int:
        if self.span is None:
            raise TypeError("it makes a whole number of a float: use np.floor")
        low, high = self.span
        return next((number for number in range(low, high) if self == number), high)

    def __float__(self) -> float:
        raise TypeError(
            "it hands a number to code outside NumPy, or stores it in an array of its own: "
            "use NumPy's functions, and begin arrays with np.zeros_like(a_slot)"
        )

    def __getattr__(self, name: str) -> Any:
        # np.asarray makes an array of single stand-ins, on which np.exp calls each one's `exp`.
        if name in FUNCTIONS:
            return lambda: self._call(name, self)
        raise AttributeError(f"it uses an array's .{name}")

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
        index = self._index()
        first = self._call("where", self == self.max(), index, self.actions).min()
        return self._of(first.node, index.span)

    def argmin(self) -> "StandIn":
        return (-self).argmax()

    def dot(self, other: Any) -> "StandIn":
        return self._call("dot", self, other)

    def clip(self, min: Any = None, max: Any = None) -> "StandIn":
        above = self if min is None else self._call("maximum", self, min)
        return above if max is None else self._call("minimum", above, max)

    def copy(self) -> Self:
        return type(self)(self.graph, self.actions, self.node, self.span, self.is_truth)

    def astype(self, kind: Any) -> "StandIn":
        letter = np.dtype(kind).kind
        if letter == "b":
            return self != 0
        if np.dtype(kind) != float and (letter != "i" or self.span is None):
            raise TypeError(f"it converts numbers to {kind!r}")
        return self._of(self.node, self.span if letter == "i" else None)

    def _call(self, name: str, *inputs: Any, **options: Any) -> Any:
        if name in BITWISE and not all(self.lifted(value).is_truth for value in inputs):
            raise TypeError("it uses &, | or ~ on numbers that are not True or False")
        if name == "invert" and not self.shape:  # Python's ~True is −2, and NumPy's is False.
            raise TypeError("it uses ~ on a single True or False: use `not`")
        name = SYNONYMS.get(name, name)
        if name in DERIVED:
            return DERIVED[name](*inputs, **options)
        if name in METHODS and len(inputs) == 1 and not options:
            return getattr(self, name)()
        if name == "shape":
            return self.shape
        if name == "full_like":
            return self._filled(*inputs[1:], **options)
        if name == "power" and isinstance(inputs[1], int) and inputs[1] == 2:
            return np.square(self)
        if name not in (*ARITHMETIC, *COMPARISONS, *FUNCTIONS, "where") or options:
            raise TypeError(f"it calls np.{name}{' with options' * bool(options)}")
        if name == "where" and len(inputs) != 3:
            raise TypeError("it calls np.where without the two values to choose from")
        operands = [self.lifted(value) for value in inputs]
        of_truths = all(operand.is_truth for operand in operands[name == "where" :])
        if of_truths and name == "add":
            if not any(operand.shape for operand in operands):  # Python's True + True is 2.
                raise TypeError("it adds a single True or False to another: multiply one by 1.0 first")
            name = "maximum"  # To NumPy, True + True is True.
        return self._apply(name, *operands, is_truth=name in COMPARISONS or (of_truths and name in LOGICAL))

    def _apply(self, operation: str, *operands: "StandIn", is_truth: bool = False) -> "StandIn":
        node = self.graph.apply(operation, *(operand.node for operand in operands))
        span = span_of(operation, [operand.span for operand in operands], self.actions)
        return self._of(node, TRUTH if is_truth else span, is_truth)

    def _of(self, node: int, span: Span = None, is_truth: bool = False) -> "StandIn":
        return StandIn(self.graph, self.actions, node, span, is_truth)

    def _filled(self, fill_value: Any, dtype: Any = None) -> "StandIn":
        like = self if dtype is None else self.lifted(np.zeros((), dtype))
        entry = like._as_entry(fill_value)
        return self._apply("spread", entry, is_truth=entry.is_truth) if self.shape else entry

    def _as_entry(self, value: Any) -> "StandIn":
        """The value as an array of this type would hold it."""
        entry = self.lifted(value)
        if self.is_truth:
            return entry != 0
        if self.span is not None and entry.span is None:
            raise TypeError(
                "it stores a float in an array of whole numbers, which rounds it: write 1.0 for 1"
            )
        return self._of(entry.node, None if self.span is None else entry.span)

    def _index(self) -> "StandIn":
        return self._of(self.graph.leaf("index", per_action=True), (0, self.actions - 1))

    def _as_index(self, action: Any) -> "StandIn":
        if isinstance(action, slice) and action != slice(None):
            raise TypeError("it takes a slice of the actions: use np.where")
        if isinstance(action, numbers.Integral) and not isinstance(action, bool):
            action = range(len(self))[int(action)]
        return self.lifted(True if isinstance(action, slice) else action)

    def _is(self, index: "StandIn") -> Any:
        """True for the actions that an index picks."""
        if index.is_truth:
            return index
        if not lies_in(index.span, 0, self.actions):
            index = self._call("where", index < 0, index + self.actions, index)
        return self._index() == index

    def _unless_beyond(self, index: "StandIn", result: "StandIn") -> int:
        """The result's node. Compiled code cannot raise an IndexError, so NaN takes its place."""
        if index.is_truth or lies_in(index.span, -self.actions, self.actions):
            return result.node
        return self._call("where", self._is(index).any(), result, math.nan).node
