"""Names for the kinds of array that the library passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# An array for each player, whose last axis is its actions.
PerPlayer = tuple[Floats, ...]
