"""Argument checks for all three packages. An error gives the name, the value and what is allowed."""

import difflib
import numbers
import operator
import reprlib
from collections.abc import Collection
from typing import Any, cast

import numpy as np

from faq_env.support.arrays import Floats

# Wide enough for probabilities that were computed in float32.
SUM_TOLERANCE = 1e-6
ROUNDING = 1e-14


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """`value` as an int. A whole float passes, since people write steps=1e6."""
    message = f"{name} must be a whole number of at least {least}, not {reprlib.repr(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    if value % 1 != 0 or value < least:
        raise ValueError(message)
    return int(cast(int, value))


def number_in(name: str, value: Any, interval: str = "(-inf, inf)") -> float:
    """`value` as a float inside an interval that is written as in mathematics, such as "(0, 1]"."""
    message = f"{name} must be a number in {interval}, not {reprlib.repr(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    number = float(value)
    low, high = map(float, interval[1:-1].split(","))
    above = number >= low if interval[0] == "[" else number > low
    below = number <= high if interval[-1] == "]" else number < high
    if not (above and below):
        raise ValueError(message)
    return number


def true_or_false(name: str, value: Any) -> bool:
    """`value` as a bool. Nothing else passes, since "false" and a misplaced argument would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def finite_array(name: str, value: Any) -> Floats:
    """A float64 copy of a rectangular table of finite numbers."""
    try:
        raw = np.asarray(value)
    except ValueError:
        raise ValueError(
            f"{name} is ragged: its rows must all have the same length, not {reprlib.repr(value)}"
        ) from None
    if raw.dtype.kind not in "biuf" and not all(isinstance(entry, numbers.Real) for entry in raw.flat):
        raise TypeError(f"{name} must hold real numbers only, not {reprlib.repr(value)}")
    try:
        array = raw.astype(np.float64, order="C")
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64") from None
    finite = np.isfinite(array)
    if not finite.all():
        place = [int(index) for index in np.unravel_index(finite.argmin(), array.shape)]
        raise ValueError(f"{name} must be finite, but {name}{place or ''} is {array[tuple(place)]}")
    return array


def both_actions(name: str, first: Any) -> tuple[float, float]:
    """A policy over two actions, from the probability of the first."""
    first = number_in(name, first, "[0, 1]")
    return first, 1 - first


def checked_policy(name: str, value: Any, actions: int) -> Floats:
    """Probability vectors along the last axis. With two actions, a number is the first's probability."""
    policy = finite_array(name, value)
    if policy.ndim == 0 and actions == 2:
        return np.array(both_actions(name, policy.item()))
    if policy.shape[-1:] != (actions,):
        raise ValueError(f"{name} must hold {actions} probabilities, not {reprlib.repr(policy.tolist())}")
    if (policy < 0).any():
        raise ValueError(f"{name} must not be negative, but holds {policy.min():g}")
    total = policy.sum(axis=-1, keepdims=True)
    wrong = total[abs(total - 1) > SUM_TOLERANCE]
    if wrong.size:
        raise ValueError(f"{name} must sum to 1, but sums to {wrong[0]:.9g}")
    return policy / total


def distributions(name: str, chances: Floats) -> Floats:
    """Probability vectors along the last axis. Those that only rounding keeps from 1 keep their bits."""
    if (chances < 0).any():
        place = np.argwhere(chances < 0)[0].tolist()
        raise ValueError(f"{name} must not be negative, but {name}{place} is {chances[*place]:g}")
    total = chances.sum(axis=-1, keepdims=True)
    if (wrong := abs(total - 1) > SUM_TOLERANCE).any():
        place = np.argwhere(wrong)[0, :-1].tolist()
        raise ValueError(
            f"{name} must sum to 1 over the last axis, but {name}{place or ''} sums to {total[*place, 0]:.9g}"
        )
    return np.where(abs(total - 1) > ROUNDING, chances / total, chances)


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    """`value` if it is allowed; otherwise the error suggests the nearest."""
    if isinstance(value, str) and value in allowed:
        return value
    nearest = difflib.get_close_matches(str(value).lower(), list(allowed), n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"unknown {name} {value!r}.{hint} Choose from: {', '.join(allowed)}")


def discrete_index(name: str, value: Any, count: int, first: int = 0) -> int:
    """The position of `value` among the `count` integers that begin at `first`."""
    try:
        index = operator.index(value) - first
    except TypeError:
        index = -1
    if not 0 <= index < count:
        raise ValueError(f"{name} must be an integer from {first} to {first + count - 1}, not {value!r}")
    return index


def per_player(name: str, value: Any, players: int) -> tuple[Any, ...]:
    """One entry per player, from one value for all or a sequence with one each."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return (value,) * players
    if len(value) != players:
        raise ValueError(f"{name} takes one value, or one for each of {players} players, not {len(value)}")
    return tuple(value)
