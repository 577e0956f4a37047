"""Any compiled right-hand side as an address, so that one cached solver serves them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from faq_agents.jit.bound_calls import BoundCall
from faq_agents.jit.caching import Compiled
from faq_env.support.arrays import Floats, aligned_zeros

WIDTH = 8


@dataclass(frozen=True)
class OnLanes:
    """A right-hand side that works on blocks of WIDTH starts, each laid out as (coordinate, lane).

    `of_blocks(out, states, scratch, *arguments)` is compiled. `count_rows(*arguments)` gives the number of
    a start's coordinates, and the rows of scratch space that it needs.
    """

    of_blocks: Compiled
    count_rows: Callable[..., tuple[int, int]]

    def __call__(self, out: Floats, states: Floats, time: float, *arguments: Any) -> None:
        """As any other right-hand side: for the states of some starts, end to end."""
        size, scratch_rows = self.count_rows(*arguments)
        padded = np.zeros(len(states) + -len(states) % (size * WIDTH))
        padded[: len(states)] = states
        blocks = padded.reshape(-1, WIDTH, size).swapaxes(1, 2).flatten()
        self.of_blocks(padded, blocks, np.empty(scratch_rows * WIDTH), *arguments)
        out[:] = padded.reshape(-1, size, WIDTH).swapaxes(1, 2).ravel()[: len(states)]


class BoundRates(BoundCall):
    """`call_address(address, record, out, len(states))` fills `out` with the rates at `states`.

    They must not depend on the time. Each thread needs its own.
    """

    def __init__(self, rates: Compiled | OnLanes, states: Floats, arguments: tuple[Any, ...]) -> None:
        if isinstance(rates, OnLanes):
            scratch = aligned_zeros(rates.count_rows(*arguments)[1] * WIDTH)
            super().__init__(rates.of_blocks, states, scratch, *arguments)
        else:
            super().__init__(rates, states, 0.0, *arguments)
