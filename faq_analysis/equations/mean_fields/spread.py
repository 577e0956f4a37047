"""The equation of the runs' spread around the mean field. `theory.linear_noise` says what it means.

A start's numbers are `packed` in rows: the state, its bias, the covariance C, and C's error.
"""

import math
from typing import Any

import numba
import numpy as np

from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.vectors import lanes, vector_math
from faq_agents.jit.vectors.lanes import NO_WRAPPERS, inline
from faq_agents.rules import q_family
from faq_analysis.equations import lane_play
from faq_analysis.equations.mean_fields import q_lanes, q_values
from faq_analysis.equations.mean_fields.q_values import GAMMA, SAMPLES, TEMPERATURE, UNIT, read_policy
from faq_analysis.numerics.compiled import binding
from faq_analysis.numerics.compiled.binding import WIDTH
from faq_env.support.arrays import Floats, Indices

# For the Jacobian's central differences. The coordinates are logits, which bend on a scale of 1.
NUDGE = 1e-4

_allocating = numba.njit(error_model="numpy", **NO_WRAPPERS)
_q_change, _q_rates = inline(q_family.q_change), inline(q_lanes.fill_blocks)


@_allocating
def _fill_probes(points: Floats, packed: Floats, reach: float) -> None:
    """The state, then nudges from it along each coordinate, then points `reach` deviations out; both ways.

    Those lie along rows R with Rᵀ R = C, which change continuously with C and do not depend on units.
    """
    size = packed.shape[1]
    deviations, correlation = np.empty(size), np.empty((size, size))
    for i in range(size):
        deviations[i] = math.sqrt(max(packed[2 + i, i], 1e-200))
    for i in range(size):
        for j in range(size):
            share = packed[2 + i, j] / (deviations[i] * deviations[j])
            correlation[i, j] = share if abs(share) < 1 else 1.0 if share > 0 else -1.0
    values, vectors = np.linalg.eigh(correlation)
    for k in range(size):
        values[k] = math.sqrt(max(values[k], 0.0))
    for i in range(size):
        points[0, i] = packed[0, i]
        for j in range(size):
            root = 0.0
            for k in range(size):
                root += vectors[i, k] * values[k] * vectors[j, k]
            near, far = NUDGE * (i == j), reach * root * deviations[j]
            points[1 + i, j], points[1 + size + i, j] = packed[0, j] + near, packed[0, j] - near
            points[1 + 2 * size + i, j], points[1 + 3 * size + i, j] = packed[0, j] + far, packed[0, j] - far


@_allocating
def _fill_rates(
    rates: Floats, packed: Floats, points: Floats, drift: Floats, noise: Floats, reach: float, limits: Floats
) -> None:
    """From the `drift` at the probes' `points`, and the covariance of one step's changes."""
    size = packed.shape[1]
    out, back, error = 1 + 2 * size, 1 + 3 * size, 2 + size
    slopes, axes, missed = np.empty((size, size)), np.empty((size, size)), np.empty((size, size))
    # A start whose variance is past its limit waits for the end of the stretch, or it could overflow.
    goes_on = True
    for i in range(size):
        goes_on &= packed[2 + i, i] <= limits[i]
        for j in range(size):
            slopes[i, j] = (drift[1 + i, j] - drift[1 + size + i, j]) / (2 * NUDGE)
            axes[i, j] = (points[out + i, j] - points[back + i, j]) / (2 * reach)
    # What the Jacobian misses across the cloud of runs: its even part shifts it, its odd part scales it.
    for j in range(size):
        rates[0, j], rates[1, j] = drift[0, j], 0.0
        for i in range(size):
            shifting = (drift[out + i, j] + drift[back + i, j] - 2 * drift[0, j]) / (2 * reach * reach)
            rates[1, j] += packed[1, i] * slopes[i, j] + shifting
            missed[i, j] = (drift[out + i, j] - drift[back + i, j]) / (2 * reach)
            for k in range(size):
                missed[i, j] -= axes[i, k] * slopes[k, j]
    for i in range(size):
        for j in range(i + 1):
            of_covariance, of_error = noise[i, j], 0.0
            for k in range(size):
                of_covariance += packed[2 + i, k] * slopes[k, j] + packed[2 + j, k] * slopes[k, i]
                of_error += packed[error + i, k] * slopes[k, j] + packed[error + j, k] * slopes[k, i]
                of_error += axes[k, i] * missed[k, j] + axes[k, j] * missed[k, i]
            rates[2 + i, j] = rates[2 + j, i] = of_covariance
            rates[error + i, j] = rates[error + j, i] = of_error
    for row in range(0 if goes_on else len(rates)):
        for j in range(size):
            rates[row, j] = 0.0


@cached()
def fill_probes(points: Floats, packed: Floats, reach: float) -> None:
    """For each start."""
    for start in range(len(packed)):
        _fill_probes(points[start], packed[start], reach)


@cached()
def fill_rates(
    rates: Floats, packed: Floats, points: Floats, drift: Floats, noise: Floats, reach: float, limits: Floats
) -> None:
    """For each start."""
    for start in range(len(packed)):
        _fill_rates(rates[start], packed[start], points[start], drift[start], noise[start], reach, limits)


@_allocating
def _q_noise(
    point: Floats,
    payoffs: Floats,
    parameters: Floats,
    step_size: Indices,
    arguments: Floats,
    offsets: Indices,
) -> Floats:
    """The covariance of one step's changes, in its lower triangle. `payoffs` is (player, joint action)."""
    size = len(point)
    policies, sizes, values, changes = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for player in range(len(parameters)):
        first, end = offsets[player], offsets[player + 1]
        values[player] = read_policy(point[first:], parameters[player], policies[first:end])
        for action in range(first, end):
            sizes[action] = policies[action]
        call_address(step_size[player], arguments[player], sizes[first:].ctypes.data, end - first)
    noise, mean, total = np.zeros((size, size)), np.zeros(size), 0.0
    for cell in range(payoffs.shape[1]):
        chance, stride = 1.0, payoffs.shape[1]
        for player in range(len(parameters)):
            first, count, row = offsets[player], offsets[player + 1] - offsets[player], parameters[player]
            stride //= count
            played, level, first_change = (
                cell // stride % count,
                (row[GAMMA] - 1) * row[UNIT] * point[first],
                0.0,
            )
            chance *= policies[first + played]
            for action in range(count):
                place, change = first + action, 0.0
                if action == played or not row[SAMPLES]:
                    reward = payoffs[player, cell + (action - played) * stride] + level
                    value = row[TEMPERATURE] * point[place] if action else 0.0
                    change = _q_change(value, sizes[place], reward, row[GAMMA], values[player])
                changes[place] = (change - first_change) / row[TEMPERATURE if action else UNIT]
                first_change = first_change if action else change
        if chance > 0:
            # A running mean, as the changes can be far larger than their spread.
            total += chance
            for i in range(size):
                changes[i] -= mean[i]
                mean[i] += changes[i] * chance / total
                for j in range(i + 1):
                    noise[i, j] += chance * (1 - chance / total) * changes[i] * changes[j]
    return noise


@cached(lanes, vector_math, lane_play, q_lanes, q_values, q_family, addresses, binding)
def q_spread_rates(
    result: Floats,
    states: Floats,
    step: float,
    units: Floats,
    reach: float,
    limits: Floats,
    payoffs: Floats,
    scratch_rows: int,
    parameters: Floats,
    step_size: Indices,
    arguments: Floats,
    *tables: Any,
) -> None:
    """The whole equation for one start, in `units`, if all are of the Q family and none is lenient."""
    size, probes = units.shape[1], 1 + 4 * units.shape[1]
    packed, rates = np.empty(units.shape), np.empty(units.shape)
    for row in range(len(units)):
        for j in range(size):
            packed[row, j] = states[row * size + j] * units[row, j]
    points, drift = np.empty((probes, size)), np.empty((probes, size))
    _fill_probes(points, packed, reach)
    block, moved, scratch = np.empty(size * WIDTH), np.empty(size * WIDTH), np.empty(scratch_rows * WIDTH)
    for first in range(0, probes, WIDTH):
        for place in range(len(block)):
            block[place] = points[min(first + place % WIDTH, probes - 1), place // WIDTH]
        _q_rates(moved, block, scratch, parameters, step_size, arguments, *tables)
        for place in range(len(block)):
            drift[min(first + place % WIDTH, probes - 1), place // WIDTH] = moved[place]
    noise = _q_noise(points[0], payoffs, parameters, step_size, arguments, tables[0])
    _fill_rates(rates, packed, points, drift, noise, reach, limits)
    for row in range(len(units)):
        for j in range(size):
            result[row * size + j] = rates[row, j] / units[row, j]
