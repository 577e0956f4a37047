"""Dormand and Prince's method of order 8, in which every start takes steps of its own.

With a `width` of WIDTH each lane holds a start, and takes the next when that is done. With a width of 1,
one start's coordinates run across the lanes. Either way, coordinate c of a lane is at c · width + lane.
"""

import math
from typing import Any

import numpy as np
from scipy.integrate import DOP853

from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.vectors import lanes
from faq_agents.jit.vectors.lanes import OPTIONS, filled, inline, multiply_add, row_address, rows
from faq_analysis.numerics.compiled import binding
from faq_analysis.numerics.compiled.binding import WIDTH
from faq_env.support.arrays import Floats

# Stage 12 is the slope at the step's end. Three more are needed only for points within the step.
END, STAGES = 12, 16
# The parts of `work` that follow the stages: the state, the step's end, and where stage 11 was taken.
STATE, ENDING, BESIDE_ENDING, PARTS = range(STAGES, STAGES + 4)
# The rows of `sheet`, which has a column per lane. The first five are squared norms.
ERROR_5, ERROR_3, MOTION, GAP, SLOPE_GAP, STEP, SHARE, WEIGHTS = range(8)
SHEET_ROWS = WEIGHTS + STAGES

IDLE = -1
LANE = np.dtype(
    [(name, np.intp) for name in ("start", "stop", "steps", "stiff_steps", "still_steps")]
    + [(name, np.float64) for name in ("time", "step_end", "next_step", "most_growth", "eigenvalue")]
)

FIRST_MOTION, SAFETY, LEAST_GROWTH, MOST_GROWTH = 0.05, 0.8, 0.2, 6.0
# Of step × eigenvalue. The method is stable up to about 6, and at 4 it still damps as the equation does.
STIFF, DAMPING = 3.0, 4.0
# In tolerances: a path that moves less in a step is closing in on a rest point.
NEARLY_STILL = 1e4
# Relative changes: what rounding can cause, and what a step at rest stays under.
ROUNDING, AT_REST = 1e-14, 1e-13
# After so many stiff or still steps, with so many to go, an implicit solver is quicker in spite of Python.
STIFF_STEPS, STILL_STEPS, STEPS_TO_GO = 1000, 100, 20_000


def _tableau() -> tuple[Floats, Floats]:
    """Each stage's weights of those before it, and the nested polynomials that weigh them within a step."""
    method: Any = DOP853
    stages, unit = np.zeros((STAGES, STAGES)), np.eye(STAGES)
    stages[:END, :END], stages[END, :END], stages[END + 1 :] = method.A, method.B, method.A_EXTRA
    whole = stages[END]
    return stages, np.vstack([method.D[::-1], 2 * whole - unit[0] - unit[END], unit[0] - whole, whole])


STAGE_WEIGHTS, WITHIN_STEP = _tableau()
ERROR_WEIGHTS = np.array([DOP853.E5, DOP853.E3])


@inline
def _measure(work: Any, height: int, sheet: Any) -> None:
    """Fill the sheet's norms, in which a coordinate counts relative to 1 + its size."""
    zero, step = filled(work, 0.0), sheet[STEP]
    for norm in range(STEP):
        sheet[norm] = zero
    for row in range(height):
        fifth = third = zero
        for stage in range(END):
            slope = work[stage * height + row]
            fifth = multiply_add(ERROR_WEIGHTS[0, stage], slope, fifth)
            third = multiply_add(ERROR_WEIGHTS[1, stage], slope, third)
        state, last_slope = work[STATE * height + row], work[END * height + row]
        slope_gap = last_slope - work[(END - 1) * height + row]
        gap = work[ENDING * height + row] - work[BESIDE_ENDING * height + row]
        weight = filled(work, 1.0) / multiply_add(state, state, 1.0)
        changes = step * fifth, step * third, step * last_slope, gap, step * slope_gap
        for norm in range(STEP):
            sheet[norm] = multiply_add(changes[norm] * weight, changes[norm], sheet[norm])


@inline
def _weigh_within_step(sheet: Any) -> None:
    share = sheet[SHARE]
    for stage in range(STAGES):
        weight = filled(sheet, 0.0)
        for power in range(len(WITHIN_STEP)):
            factor = filled(sheet, 1.0) - share if power % 2 else share
            weight = multiply_add(WITHIN_STEP[power, stage], factor, weight * factor)
        sheet[WEIGHTS + stage] = weight


@inline
def _judge(lane: Any, norms: Floats, tolerance: float, end: float) -> None:
    """Set where the lane's step ends, which is where it began if it failed, and choose the next."""
    fifth, step, motion = norms[ERROR_5], norms[STEP], math.sqrt(norms[MOTION])
    error = fifth / math.sqrt(fifth + 0.01 * norms[ERROR_3] + 1e-300) / tolerance
    growth = SAFETY / math.sqrt(math.sqrt(math.sqrt(error)))
    lane.steps += 1
    if not (error <= 1 and norms[SLOPE_GAP] < math.inf):  # NaN fails too.
        lane.step_end, lane.most_growth = lane.time, 1.0
        lane.next_step = step * (growth if LEAST_GROWTH < growth < 1 else LEAST_GROWTH)
        return
    is_closing_in = motion < NEARLY_STILL * tolerance
    if norms[GAP] > ROUNDING**2:
        # Two slopes at the step's end, at points close together, tell the size of the largest eigenvalue.
        lane.eigenvalue = math.sqrt(norms[SLOPE_GAP] / norms[GAP]) / step
    elif not is_closing_in:
        lane.eigenvalue = 0.0
    stiffness = lane.eigenvalue * step
    if is_closing_in and growth * stiffness > DAMPING:
        # At the edge of stability a path would quiver for ever, and never be seen to rest.
        growth = DAMPING / stiffness
    if stiffness > STIFF:
        lane.stiff_steps += 1
    elif lane.stiff_steps > 0:
        lane.stiff_steps -= 1
    if motion < AT_REST:
        lane.still_steps += 1
    elif motion > tolerance:
        lane.still_steps = 0
    lane.step_end = end if step >= end - lane.time else lane.time + step
    lane.next_step = step * (growth if growth < lane.most_growth else lane.most_growth)
    lane.most_growth = MOST_GROWTH
    if motion < AT_REST and motion * (end - lane.time) < tolerance * step:
        lane.next_step = math.inf


@cached(lanes, addresses, binding, **OPTIONS)
def advance(
    rates: int,
    record: Floats,
    trial: Floats,
    parts: Floats,
    columns: Floats,
    books: Any,
    begun: int,
    states: Floats,
    reached: Floats,
    stops: Floats,
    paths: Floats,
    tolerance: float,
    most_steps: int,
) -> int:
    """Take some steps, and return how many starts have been begun. `books` has a LANE for each lane in use.

    `rates` and `record` are bound to `trial`. Each start's `paths` are filled up to the time that it
    `reached`. That is 0 if it needs an implicit solver, and short of the last stop if it is too still to
    tell rest from a drift. `states` then has it there.
    """
    work, point, sheet = rows(parts, WIDTH), rows(trial, WIDTH), rows(columns, WIDTH)
    width, size, height, end = len(books), states.shape[1], len(trial) // WIDTH, stops[-1]
    for _ in range(most_steps):
        is_busy, first_stage = False, 1
        for index in range(width):
            lane = books[index]
            if lane.start == IDLE and begun < len(states):
                lane.start = begun
                lane.stop = lane.steps = lane.stiff_steps = lane.still_steps = 0
                lane.time, lane.eigenvalue, lane.most_growth = 0.0, 0.0, MOST_GROWTH
                for coordinate in range(size):
                    parts[STATE, coordinate * width + index] = states[begun, coordinate]
                begun, first_stage = begun + 1, 0
            is_busy |= lane.start != IDLE
        if not is_busy:
            break

        for stage in range(first_stage, STAGES):
            if stage == 1:
                for index in range(width):
                    _choose_step(books[index], parts, index, width, size, columns, end)
                _spread(columns[STEP], width)
            for row in range(height):
                slope = filled(work, 0.0)
                for earlier in range(stage):
                    slope = multiply_add(STAGE_WEIGHTS[stage, earlier], work[earlier * height + row], slope)
                point[row] = multiply_add(sheet[STEP], slope, work[STATE * height + row])
                if END - 1 <= stage <= END:
                    work[(ENDING + END - stage) * height + row] = point[row]
            call_address(rates, record, row_address(work, stage * height), size * width)
            if stage == END:
                _measure(work, height, sheet)
                for index in range(width, WIDTH):
                    for norm in range(STEP):
                        columns[norm, 0] += columns[norm, index]
                passes_stop = False
                for index in range(width):
                    if books[index].start != IDLE:
                        _judge(books[index], columns[:, index], tolerance, end)
                        passes_stop |= stops[books[index].stop] < books[index].step_end
                if not passes_stop:
                    break

        _record_stops(work, point, trial, sheet, columns, books, stops, paths)
        for index in range(width):
            if books[index].start != IDLE:
                _move_on(books[index], parts, index, width, states, reached, stops, paths)
    return begun


@inline
def _spread(row: Floats, width: int) -> None:
    for index in range(width, WIDTH):
        row[index] = row[0]


@inline
def _choose_step(
    lane: Any, parts: Floats, index: int, width: int, size: int, columns: Floats, end: float
) -> None:
    if lane.start == IDLE:
        columns[STEP, index] = 0.0
        return
    if lane.steps == 0:
        speed = 0.0
        for coordinate in range(size):
            place = coordinate * width + index
            speed += abs(parts[0, place]) / (1 + abs(parts[STATE, place]))
        lane.next_step = FIRST_MOTION * size / speed
    columns[STEP, index] = lane.next_step if lane.next_step < end - lane.time else end - lane.time


@inline
def _record_stops(
    work: Any, point: Any, trial: Floats, sheet: Any, columns: Floats, books: Any, stops: Floats, paths: Any
) -> None:
    """Fill in the stops that the lanes' steps pass, one of each lane at a time."""
    width, height = len(books), len(trial) // WIDTH
    while True:
        passes_stop = False
        for index in range(width):
            lane = books[index]
            columns[SHARE, index] = 0.0
            if lane.start != IDLE and stops[lane.stop] < lane.step_end:
                columns[SHARE, index], passes_stop = (
                    (stops[lane.stop] - lane.time) / columns[STEP, index],
                    True,
                )
        if not passes_stop:
            return
        _spread(columns[SHARE], width)
        _weigh_within_step(sheet)
        for row in range(height):
            slope = filled(work, 0.0)
            for stage in range(STAGES):
                slope = multiply_add(sheet[WEIGHTS + stage], work[stage * height + row], slope)
            point[row] = multiply_add(sheet[STEP], slope, work[STATE * height + row])
        for index in range(width):
            lane = books[index]
            if lane.start != IDLE and stops[lane.stop] < lane.step_end:
                for coordinate in range(paths.shape[2]):
                    paths[lane.start, lane.stop, coordinate] = trial[coordinate * width + index]
                lane.stop += 1


@inline
def _move_on(
    lane: Any,
    parts: Floats,
    index: int,
    width: int,
    states: Floats,
    reached: Floats,
    stops: Floats,
    paths: Any,
) -> None:
    """Go to the step's end, and free the lane if its path is done, at rest, stiff or stuck."""
    size, end = states.shape[1], stops[-1]
    if lane.step_end > lane.time:
        lane.time = lane.step_end
        for coordinate in range(size):
            place = coordinate * width + index
            parts[STATE, place], parts[0, place] = parts[ENDING, place], parts[END, place]
    is_done = lane.time == end or lane.next_step == math.inf
    is_far = end - lane.time > STEPS_TO_GO * lane.next_step
    is_still = is_far and lane.still_steps > STILL_STEPS
    is_stiff = (is_far and lane.stiff_steps > STIFF_STEPS) or lane.time + lane.next_step == lane.time
    if is_done or is_still or is_stiff:
        for coordinate in range(size):
            states[lane.start, coordinate] = parts[STATE, coordinate * width + index]
        for stop in range(lane.stop, len(stops)):
            for coordinate in range(size):
                paths[lane.start, stop, coordinate] = states[lane.start, coordinate]
        reached[lane.start], lane.start = end if is_done else lane.time if is_still else 0.0, IDLE
