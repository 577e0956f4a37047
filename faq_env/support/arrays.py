"""The kinds of array that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# An array for each player, whose last axis is its actions.
PerPlayer = tuple[Floats, ...]


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy. An array over bytes can never be made writeable again."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def thresholds(chances: Floats) -> Floats:
    """A uniform draw from [0, 1) stands for the index that is the number of these it reaches."""
    cumulative = chances.cumsum(axis=-1)
    return cumulative[..., :-1] / cumulative[..., -1:]


def picked(limits: Floats, draws: Floats) -> Indices:
    """The index that each draw stands for, given its own row of `thresholds`."""
    return (limits <= np.expand_dims(draws, -1)).sum(axis=-1)
