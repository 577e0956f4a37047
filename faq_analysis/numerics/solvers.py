"""SciPy's solvers, for one batch of starts."""

import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.integrate import ODEintWarning, odeint, solve_ivp

from faq_env.support.arrays import Floats
from faq_env.support.progress import Progress, check_in, part_of

# Past this size LSODA gets only the Jacobian's diagonal, which costs it steps but no accuracy.
LARGEST_FULL_JACOBIAN = 600
# A job that takes more calls than this is long, and worth watching for the time when it comes to rest.
USUAL_CALLS = 20_000
# In tolerances: how little a path at rest bends, and how closely it is then followed.
AT_REST, CLOSE_ENOUGH = 1000, 100
# A share of a stretch that no oscillation's period is likely to divide.
GOLDEN = (math.sqrt(5) - 1) / 2
NUDGE = 1e-5
# In units of the time that the usual calls covered: a few seconds' work.
WORRYING_STRETCH = 128
SLOW = (
    "a path is still cycling after {share:.1%} of its time, so solving it will take long. "
    "The work grows with rate × steps, and as the temperature falls"
)
CALLS_PER_CHECK_IN = 64
SECONDS_PER_CHECK_IN = 0.05
FAILED = "the solver failed; is the temperature tiny beside the payoffs?"

# Neither LSODA nor the filter for its warnings may be used by two threads at once.
_ONE_AT_A_TIME = threading.RLock()

Derivative = Callable[[Floats, float], Floats]


class _LongJobError(Exception):
    """Its argument is the time that the solver had reached."""


def solve(
    rates: Callable[..., None],
    arguments: tuple[Any, ...],
    initial: Floats,
    stops: Floats,
    tolerance: float,
    progress: Progress | None = None,
) -> Floats:
    """The states (stop, start, coordinate) at the rising `stops`, of which the first is 0."""

    def derivative_within(most_calls: float, size: int, progress: Progress | None) -> Derivative:
        out, calls = np.empty(size), 0

        def derivative(states: Floats, time: float) -> Floats:
            nonlocal calls
            calls += 1
            if calls % CALLS_PER_CHECK_IN == 0:
                check_in()
                if progress:
                    progress(min(time / stops[-1], 1.0))
                if calls > most_calls and time > 0:
                    raise _LongJobError(time)
            rates(out, states, time, *arguments)
            return out

        return derivative

    try:
        derivative = derivative_within(USUAL_CALLS + 4 * len(stops), initial.size, progress)
        return _lsoda(derivative, initial, stops, tolerance)
    except _LongJobError as long_job:
        (reached,) = long_job.args
    paths = []
    for index, start in enumerate(initial):
        derivative = derivative_within(math.inf, len(start), part_of(progress, index, len(initial)))
        paths.append(_in_stretches(derivative, start, stops, reached, tolerance))
    return np.stack(paths, axis=1)


def solve_from_rest(
    rates: Callable[..., None],
    arguments: tuple[Any, ...],
    state: Floats,
    begin: float,
    stops: Floats,
    tolerance: float,
) -> Floats:
    """(stop, coordinate) for one start that hardly moves, where LSODA could not tell that it is stiff."""

    def derivative(state: Floats, time: float) -> Floats:
        check_in()
        rates(out := np.empty(len(state)), state, time, *arguments)
        return out

    return _radau(derivative, state, begin, stops, tolerance)


def _in_stretches(
    derivative: Derivative, state: Floats, stops: Floats, end: float, tolerance: float
) -> Floats:
    """One start, in stretches that double in length, until it comes to rest.

    At the centre of a tight spiral LSODA keeps taking short steps for ever. Radau's are stable at any length.
    """
    states, begin = np.tile(state, (len(stops), 1)), 0.0
    slow_from = end * WORRYING_STRETCH if stops[-1] > end * WORRYING_STRETCH * 4 else math.inf
    while begin < stops[-1]:
        if begin >= slow_from:
            warnings.warn(SLOW.format(share=begin / stops[-1]), stacklevel=1)
            slow_from = math.inf
        end = min(end, stops[-1])
        inside = (begin < stops) & (stops <= end)
        times, place = np.unique(
            [begin, begin + GOLDEN * (end - begin), end, *stops[inside]], return_inverse=True
        )
        solved = _lsoda(derivative, state[None], times, tolerance)[place, 0]
        states[inside], (first, middle, state), begin, end = solved[3:], solved[:3], end, 2 * end
        bend = abs(first + GOLDEN * (state - first) - middle) / (1 + abs(state))
        if begin < stops[-1] and bend.max() < AT_REST * tolerance and len(state) <= LARGEST_FULL_JACOBIAN:
            states[stops > begin] = _radau(
                derivative, state, begin, stops[stops > begin], CLOSE_ENOUGH * tolerance
            )
            break
    return states


@contextmanager
def _our_turn() -> Iterator[None]:
    check_in()
    while not _ONE_AT_A_TIME.acquire(timeout=SECONDS_PER_CHECK_IN):
        check_in()
    try:
        yield
    finally:
        _ONE_AT_A_TIME.release()


def _lsoda(derivative: Derivative, initial: Floats, stops: Floats, tolerance: float) -> Floats:
    # Starts do not interact, so the Jacobian is banded.
    band = initial.shape[1] - 1 if len(initial) > 1 else None
    if initial.shape[1] > LARGEST_FULL_JACOBIAN:
        band = 0
    options: dict[str, Any] = {"ml": band, "mu": band, "rtol": tolerance, "atol": tolerance, "mxstep": 2**30}
    with _our_turn(), warnings.catch_warnings(action="error", category=ODEintWarning):
        try:
            solution = odeint(derivative, initial.ravel(), stops, **options)
        except ODEintWarning as failure:
            raise ValueError(f"{FAILED} {failure}") from None
    return solution.reshape(len(stops), *initial.shape)


def _radau(derivative: Derivative, state: Floats, begin: float, stops: Floats, tolerance: float) -> Floats:
    def rates(time: float, state: Floats) -> Floats:
        return derivative(np.ascontiguousarray(state), time).copy()

    def jacobian(time: float, state: Floats) -> Floats:
        # SciPy's own nudges shrink with the state, and drown in rounding where a logit is zero.
        nudges = np.eye(len(state)) * NUDGE
        changes = [rates(time, state + nudge) - rates(time, state - nudge) for nudge in nudges]
        return np.transpose(changes) / (2 * NUDGE)

    solution = solve_ivp(
        rates, (begin, stops[-1]), state, "Radau", stops, rtol=tolerance, atol=tolerance, jac=jacobian
    )
    if not solution.success:
        raise ValueError(f"{FAILED} {solution.message}")
    return solution.y.T
