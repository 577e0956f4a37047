"""The flow in logits, ż = rate · (u / τ − z), where it cannot leave the simplex.

`logit_rates` takes `gain` (rate / τ) and `decay` (rate) per action, `by_length`, and the game's `Tables`.
"""

from typing import Any

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors import lanes, vector_math
from faq_agents.jit.vectors.lanes import LIBRARY_FUNCTIONS, OPTIONS, filled, inline, multiply_add, rows, where
from faq_analysis.equations import lane_play
from faq_analysis.equations.lane_play import action_rewards, scratch_rows, softmax
from faq_analysis.numerics.compiled import binding
from faq_analysis.numerics.compiled.binding import WIDTH, OnLanes
from faq_env.support.arrays import Floats, Indices

# The logit of an action that is never played. A solver cannot hold −∞.
ABSENT = -1e100

_sqrt = LIBRARY_FUNCTIONS["sqrt"]


def to_logits(policies: Floats) -> Floats:
    return np.log(policies, out=np.full_like(policies, ABSENT), where=policies > 0)


def exact_logs(logits: Floats) -> Floats:
    """With −∞ in place of ABSENT, as users get them."""
    return np.where(logits > ABSENT / 2, logits, -np.inf)


@inline
def _per_length(offsets: Indices, policies: Any, rates: Any) -> None:
    """Time counts towards the length, so a path at rest still moves on in time."""
    rates[offsets[-1]] = squared_speed = filled(rates, 1.0)
    for player in range(len(offsets) - 1):
        mean = filled(rates, 0.0)
        for action in range(offsets[player], offsets[player + 1]):
            mean = multiply_add(policies[action], rates[action], mean)
        for action in range(offsets[player], offsets[player + 1]):
            velocity = policies[action] * (rates[action] - mean)
            squared_speed = multiply_add(velocity * velocity, 0.5, squared_speed)
    speed = _sqrt(squared_speed)
    for coordinate in range(offsets[-1] + 1):
        rates[coordinate] = rates[coordinate] / speed


@cached(lanes, vector_math, lane_play, binding, **OPTIONS)
def _logit_rates(
    out: Floats, states: Floats, scratch: Floats, gain: Floats, decay: Floats, by_length: bool, *tables: Any
) -> None:
    """ż or, `by_length`, the change per unit of the path's length. The time then follows the logits."""
    offsets, work = tables[0], rows(scratch, WIDTH)
    for first in range(0, len(states), (len(gain) + by_length) * WIDTH):
        logits, rates = rows(states[first:], WIDTH), rows(out[first:], WIDTH)
        for player in range(len(offsets) - 1):
            softmax(logits, work, offsets[player], offsets[player + 1])
        action_rewards(tables, work, rates)
        for action in range(len(gain)):
            rate = multiply_add(gain[action], rates[action], filled(work, -decay[action]) * logits[action])
            rates[action] = where(logits[action] > filled(work, ABSENT / 2), rate, 0.0)
        if by_length:
            _per_length(offsets, work, rates)


def _count_rows(gain: Floats, decay: Floats, by_length: bool, *tables: Any) -> tuple[int, int]:
    return len(gain) + by_length, scratch_rows(*tables)


logit_rates = OnLanes(_logit_rates, _count_rows)
