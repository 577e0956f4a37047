"""Solving one differential equation from many starts at once."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from faq_agents.jit.caching import Compiled
from faq_analysis.numerics.compiled.batches import Reading, solve_compiled
from faq_analysis.numerics.compiled.binding import OnLanes
from faq_analysis.numerics.solvers import solve
from faq_env.support.arrays import Floats
from faq_env.support.progress import Progress, part_of

# A batch for SciPy is large enough to spread the cost of a call, and small enough to stay in the CPU's cache.
MOST_STARTS = 128
MOST_JACOBIAN_ENTRIES = 2**16


def integrate(
    rates: Callable[..., None],
    arguments: tuple[Any, ...],
    initial: Floats,
    times: Floats,
    tolerance: float,
    most_starts: int = MOST_STARTS,
    progress: Progress | None = None,
    read: Reading | None = None,
) -> Floats:
    """The states (start, time, coordinate) at `times`, in any order, from `initial` at time 0.

    `rates(out, states, time, *arguments)` takes the states of some starts, end to end. If it is
    compiled, it must ignore the time, and each start is solved by itself. A Python function is solved by
    LSODA, `most_starts` at a time. `read` turns states into as many other numbers, which are returned.
    """
    if isinstance(rates, Compiled | OnLanes) and len(initial) and times.any():
        if (np.diff(times) > 0).all():
            return solve_compiled(rates, arguments, initial, times, tolerance, progress, read)
        stops, place = np.unique(times, return_inverse=True)
        return solve_compiled(rates, arguments, initial, stops, tolerance, progress, read)[:, place]
    states = _in_batches(rates, arguments, initial, times, tolerance, most_starts, progress)
    return read(states) if read else states


def _in_batches(
    rates: Callable[..., None],
    arguments: tuple[Any, ...],
    initial: Floats,
    times: Floats,
    tolerance: float,
    most_starts: int,
    progress: Progress | None,
) -> Floats:
    starts, size = initial.shape
    stops, place = np.unique(np.append(times, 0.0), return_inverse=True)
    if len(stops) == 1:
        return np.repeat(initial[:, None], len(times), axis=1)
    states = np.empty((starts, len(times), size))
    batch = max(min(most_starts, MOST_JACOBIAN_ENTRIES // size**2), 1)
    firsts = range(0, starts, batch)
    for index, first in enumerate(firsts):
        rows, part = slice(first, first + batch), part_of(progress, index, len(firsts))
        solved = solve(rates, arguments, initial[rows], stops, tolerance, part)
        states[rows] = solved[place[:-1]].swapaxes(0, 1)
        if part:
            part(1.0)
    return states


def integrate_in_pieces(
    rates: Callable[..., None],
    arguments_at: Callable[[float], tuple[Any, ...]],
    knots: Sequence[float],
    initial: Floats,
    begin: float,
    times: Floats,
    tolerance: float,
    most_starts: int = MOST_STARTS,
) -> Floats:
    """Like `integrate`, from the time `begin`, for arguments that follow schedules with these `knots`.

    The solver restarts at each knot, so it cannot step over a short pulse.
    """
    end = times.max(initial=begin)
    states = np.empty((len(initial), len(times), initial.shape[1]))
    for first, last in pairwise([begin, *(knot for knot in knots if begin < knot < end), end]):
        changing = bool(knots) and knots[0] <= first < knots[-1]
        arguments = (rates, arguments_at, first, last) if changing else arguments_at(first)
        inside = (first <= times) & (times <= last)
        stops = np.append(times[inside], last) - first
        solved = integrate(
            _following if changing else rates, arguments, initial, stops, tolerance, most_starts
        )
        states[:, inside], initial = solved[:, :-1], solved[:, -1]
    return states


def _following(
    out: Floats, states: Floats, elapsed: float, rates: Any, arguments_at: Any, first: float, last: float
) -> None:
    # The solver looks a little past the end, where it must not meet the next piece's slope.
    rates(out, states, elapsed, *arguments_at(min(first + elapsed, np.nextafter(last, first))))
