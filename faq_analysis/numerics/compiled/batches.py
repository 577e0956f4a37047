"""Sharing the starts of a compiled equation among the cores."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from faq_agents.jit.caching import Compiled
from faq_agents.jit.threads import run_jobs
from faq_analysis.numerics.compiled.binding import WIDTH, BoundRates, OnLanes
from faq_analysis.numerics.compiled.runge_kutta import IDLE, LANE, PARTS, SHEET_ROWS, advance
from faq_analysis.numerics.solvers import LARGEST_FULL_JACOBIAN, SLOW, solve, solve_from_rest
from faq_env.support.arrays import Floats, aligned_zeros
from faq_env.support.machine import available_cores
from faq_env.support.progress import Progress, check_in, part_of

# In a batch, whose results should stay in the cache until they are read.
MOST_STARTS, MOST_NUMBERS = 1024, 2**17
# Between two returns to Python, steps × the numbers that a step reads: some milliseconds' work.
WORK_AT_A_TIME, MOST_STEPS_AT_A_TIME = 2_000_000, 2000
# A few seconds' work.
WORRYING_STEPS = 1_000_000

# For the same error in a path, LSODA needs a tolerance this many times as tight. It has a limit.
LSODA_MARGIN, LSODA_BEST = 100, 1e-13

Reading = Callable[[Floats], Floats]


def solve_compiled(
    rates: Compiled | OnLanes,
    arguments: tuple[Any, ...],
    initial: Floats,
    stops: Floats,
    tolerance: float,
    progress: Progress | None = None,
    read: Reading | None = None,
) -> Floats:
    """The states (start, stop, coordinate) at the rising `stops`, of which the last is above 0.

    `read` turns states into as many other numbers. A path that turns stiff is solved, alone, by SciPy.
    """
    states, reached = np.array(initial, np.float64, order="C"), np.zeros(len(initial))
    stops = np.array(stops, np.float64)
    paths = np.empty((len(states), len(stops), states.shape[1]))
    width, cores = WIDTH if isinstance(rates, OnLanes) else 1, available_cores()
    rounds = -(-max(len(states) / MOST_STARTS, paths.size / MOST_NUMBERS) // cores)
    count = min(int(rounds) * cores, -(-len(states) // width))
    shares = [0.0] * count

    def batch(index: int) -> Iterator[None]:
        rows = slice(index * len(states) // count, (index + 1) * len(states) // count)
        mine = states[rows], reached[rows], stops, paths[rows]
        for share in _follow(rates, arguments, width, *mine, tolerance):
            shares[index] = share
            yield
        if read:
            paths[rows] = read(paths[rows])

    def report() -> None:
        check_in()
        if progress:
            progress(sum(shares) / count)

    if count == 1:
        for _ in batch(0):
            report()
    else:
        # An empty batch compiles here. On another thread that would keep Ctrl-C waiting.
        next(_follow(rates, arguments, width, states[:0], reached[:0], stops, paths[:0], tolerance))
        run_jobs([batch(index) for index in range(count)], cores, report)

    unfinished = np.flatnonzero(reached < stops[-1])
    for index, start in enumerate(unfinished):
        if reached[start] and states.shape[1] <= LARGEST_FULL_JACOBIAN:
            later = stops > reached[start]
            solved = solve_from_rest(rates, arguments, states[start], reached[start], stops[later], tolerance)
        else:
            later, tighter = stops > 0, max(tolerance / LSODA_MARGIN, LSODA_BEST)
            times, part = np.append(0, stops[later]), part_of(progress, index, len(unfinished))
            solved = solve(rates, arguments, initial[start, None], times, tighter, part)[1:, 0]
        paths[start, later] = read(solved) if read else solved
    return paths


def _follow(
    rates: Compiled | OnLanes,
    arguments: tuple[Any, ...],
    width: int,
    states: Floats,
    reached: Floats,
    stops: Floats,
    paths: Floats,
    tolerance: float,
) -> Iterator[float]:
    """Solve one batch, and yield now and then the share of it that is done."""
    numbers = states.shape[1] * width
    length = numbers + -numbers % WIDTH
    space = aligned_zeros((PARTS + 1) * length + SHEET_ROWS * WIDTH)
    trial, parts = space[:length], space[length : (PARTS + 1) * length].reshape(PARTS, length)
    columns, books = space[(PARTS + 1) * length :].reshape(SHEET_ROWS, WIDTH), np.zeros(width, LANE)
    books["start"] = IDLE
    bound = BoundRates(rates, trial[:numbers], arguments)
    work = numbers + sum(getattr(argument, "size", 1) for argument in arguments)
    steps = min(max(WORK_AT_A_TIME // work, 1), MOST_STEPS_AT_A_TIME)
    solver = bound.address, bound.record, trial, parts, columns, books
    begun, has_warned = 0, False
    while True:
        begun = advance(*solver, begun, states, reached, stops, paths, tolerance, steps)
        busy = books[books["start"] != IDLE]
        if begun == len(states) and not busy.size:
            break
        shares = busy["time"] / stops[-1]
        if not has_warned and (slow := shares[(busy["steps"] > WORRYING_STEPS) & (shares < 1 / 4)]).size:
            warnings.warn(SLOW.format(share=slow.min()), stacklevel=1)
            has_warned = True
        yield (begun - len(busy) + shares.sum()) / len(states)
    yield 1.0
