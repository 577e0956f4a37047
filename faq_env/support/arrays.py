"""The kinds of array that the library passes around."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# An array for each player, whose last axis is its actions.
PerPlayer = tuple[Floats, ...]
CACHE_LINE = 64  # bytes


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy. An array over bytes can never be made writeable again."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def aligned_zeros(*shape: int, dtype: Any = np.float64) -> NDArray[Any]:
    """Numbers of 8 bytes on cache lines of their own, as a vector across two loads slowly."""
    space = np.zeros(math.prod(shape) * 8 + 2 * CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, space, offset=-space.__array_interface__["data"][0] % CACHE_LINE)


def thresholds(chances: Floats) -> Floats:
    """A uniform draw from [0, 1) stands for the index that is the number of these it reaches."""
    cumulative = chances.cumsum(axis=-1)
    return cumulative[..., :-1] / cumulative[..., -1:]


def picked(limits: Floats, draws: Floats) -> Indices:
    """The index that each draw stands for, given its own row of `thresholds`."""
    return (limits <= np.expand_dims(draws, -1)).sum(axis=-1)
