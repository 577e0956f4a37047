"""The flow in logits, ż = rate · (u / τ − z), where it cannot leave the simplex.

Both right-hand sides take `gain` (rate / τ) and `decay` (rate) per action, and then the game's `Tables`.
"""

import math
from typing import Any

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.lanes import inline
from faq_analysis.equations import play
from faq_analysis.equations.play import action_rewards, softmax
from faq_env.support.arrays import Floats

# The logit of an action that is never played. A solver cannot hold −∞.
ABSENT = -1e100


def to_logits(policies: Floats) -> Floats:
    return np.log(policies, out=np.full_like(policies, ABSENT), where=policies > 0)


@inline
def _one_start(
    logits: Floats, gain: Floats, decay: Floats, tables: Any, policies: Floats, chances: Floats, rates: Floats
) -> None:
    softmax(tables[0], logits, policies)
    action_rewards(tables, policies, chances, rates)
    for action in range(len(gain)):
        present = logits[action] > ABSENT / 2
        rates[action] = gain[action] * rates[action] - decay[action] * logits[action] if present else 0.0


@cached(play)
def logit_rates(
    rates: Floats, logits: Floats, time: float, gain: Floats, decay: Floats, *tables: Any
) -> None:
    """ż for every start."""
    _all_starts(logits, gain, decay, tables, np.empty(len(gain)), np.empty(tables[1].shape[1]), rates)


@inline
def _all_starts(
    logits: Floats, gain: Floats, decay: Floats, tables: Any, policies: Floats, chances: Floats, rates: Floats
) -> None:
    for first in range(0, len(logits), len(gain)):
        _one_start(logits[first:], gain, decay, tables, policies, chances, rates[first:])


@cached(play)
def rates_by_length(
    rates: Floats, states: Floats, length: float, gain: Floats, decay: Floats, *tables: Any
) -> None:
    """The same flow per unit of its path's length. Each start's logits are followed by its time.

    Time counts towards the length, so a path at rest still moves on in time.
    """
    size, offsets = len(gain), tables[0]
    policies, chances = np.empty(size), np.empty(tables[1].shape[1])
    for first in range(0, len(states), size + 1):
        moving = rates[first : first + size + 1]
        _one_start(states[first : first + size], gain, decay, tables, policies, chances, moving)
        moving[size] = squared_speed = 1.0
        for player in range(len(offsets) - 1):
            mean = 0.0
            for action in range(offsets[player], offsets[player + 1]):
                mean += policies[action] * moving[action]
            for action in range(offsets[player], offsets[player + 1]):
                squared_speed += (policies[action] * (moving[action] - mean)) ** 2 / 2
        for coordinate in range(size + 1):
            moving[coordinate] /= math.sqrt(squared_speed)
