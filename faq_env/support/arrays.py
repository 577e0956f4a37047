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
