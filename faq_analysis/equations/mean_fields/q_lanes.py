"""The mean field of `q_values`, on the vector lanes, where all players are of the Q family."""

from typing import Any

from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.vectors import lanes, vector_math
from faq_agents.jit.vectors.lanes import OPTIONS, filled, inline, multiply_add, row_address, rows
from faq_agents.rules import q_family
from faq_analysis.equations import lane_play
from faq_analysis.equations.lane_play import action_rewards, scratch_rows, softmax
from faq_analysis.equations.mean_fields import q_values
from faq_analysis.equations.mean_fields.q_values import (
    BATCH,
    EQUAL_RATE,
    EXPECTS,
    GAMMA,
    HEATING,
    LENIENCY,
    SAMPLES,
    TEMPERATURE,
    UNIT,
)
from faq_analysis.numerics.compiled import binding
from faq_analysis.numerics.compiled.binding import WIDTH, OnLanes
from faq_env.support.arrays import Floats, Indices

_q_change, _update_frequency = inline(q_family.q_change), inline(q_values.update_frequency)


@inline
def _weigh_by_visits(sizes: Floats, policies: Floats, parameters: Floats, first: int, end: int) -> None:
    """Turn the step sizes in some rows into learning rates per step."""
    for place in range(first * WIDTH, end * WIDTH):
        chance = policies[place] if parameters[SAMPLES] else 1.0
        rate = sizes[place] * _update_frequency(chance, parameters[BATCH]) * (1 / parameters[LENIENCY])
        sizes[place] = parameters[EQUAL_RATE] if parameters[EQUAL_RATE] > 0 else rate


def fill_blocks(
    out: Floats,
    states: Floats,
    scratch: Floats,
    parameters: Floats,
    step_size: Indices,
    arguments: Floats,
    *tables: Any,
) -> None:
    offsets = tables[0]
    length = offsets[-1] * WIDTH
    sizes, values, work = (
        rows(scratch, WIDTH),
        rows(scratch[length:], WIDTH),
        rows(scratch[2 * length :], WIDTH),
    )
    zero = filled(work, 0.0)
    for block in range(0, len(states), length):
        coordinates, rates = rows(states[block:], WIDTH), rows(out[block:], WIDTH)
        for player in range(len(parameters)):
            first, end = offsets[player], offsets[player + 1]
            for action in range(first, end):
                work[action] = coordinates[action] if action > first else zero
            value = softmax(work, work, first, end)
            if parameters[player, EXPECTS]:
                value = zero
                for action in range(first + 1, end):
                    value = multiply_add(work[action], coordinates[action], value)
            values[player] = value
            for action in range(first, end):
                sizes[action] = work[action]
            call_address(
                step_size[player], arguments[player], row_address(sizes, first), (end - first) * WIDTH
            )
            _weigh_by_visits(scratch, scratch[2 * length :], parameters[player], first, end)
        action_rewards(tables, work, rates)

        for player in range(len(parameters)):
            first, row = offsets[player], parameters[player]
            gamma, temperature = filled(work, row[GAMMA]), filled(work, row[TEMPERATURE])
            # Values count from Q_0, lest it drown their differences.
            level = filled(work, (row[GAMMA] - 1) * row[UNIT]) * coordinates[first]
            value = temperature * values[player]
            first_rate = _q_change(zero, sizes[first], rates[first] + level, gamma, value)
            rates[first] = first_rate / filled(work, row[UNIT])
            for action in range(first + 1, offsets[player + 1]):
                logit = coordinates[action]
                rate = _q_change(temperature * logit, sizes[action], rates[action] + level, gamma, value)
                rates[action] = multiply_add(-row[HEATING], logit, (rate - first_rate) / temperature)


def _count_rows(parameters: Floats, step_size: Indices, arguments: Floats, *tables: Any) -> tuple[int, int]:
    size = int(tables[0][-1])
    return size, 2 * size + scratch_rows(*tables)


_compiled = cached(lanes, vector_math, lane_play, q_values, q_family, addresses, binding, **OPTIONS)
q_rates = OnLanes(_compiled(fill_blocks), _count_rows)
