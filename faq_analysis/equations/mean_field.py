"""The mean field, dQ_i/dstep = x_i · s(x_i) · (u_i + γ max Q − Q_i) / κ.

A player's coordinates are Q_0 and then each (Q_i − Q_0) / τ. Policies depend on differences that are
small beside the Q-values, and this gives the differences their own error control.
"""

from typing import Any

import numpy as np

from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.lanes import inline
from faq_agents.rules import q_family
from faq_analysis.equations import play
from faq_analysis.equations.play import action_rewards, softmax
from faq_env.support.arrays import Floats, Indices

# Each start meets the kink in max Q at its own time, and there slows its whole batch.
STARTS_PER_BATCH = 8

_q_change = inline(q_family.q_change)


@cached(play, q_family, addresses)
def q_rates(
    result: Floats,
    states: Floats,
    step: float,
    gamma: Floats,
    temperature: Floats,
    heating: Floats,
    samples: Any,
    step_size: Indices,
    step_arguments: Floats,
    *tables: Any,
) -> None:
    """The rates of every start's coordinates. Parameters are per player; the game's `Tables` follow.

    `heating` is τ̇ / τ, and `samples` says whether only the action played is updated.
    """
    offsets, leniency = tables[0], tables[3]
    size = offsets[-1]
    scratch, chances = np.empty((4, size)), np.empty(tables[1].shape[1])
    logits, policies, rewards, sizes = scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(states), size):
        for action in range(size):
            logits[action] = states[start + action]
        for first in offsets[:-1]:
            logits[first] = 0.0
        softmax(offsets, logits, policies)
        action_rewards(tables, policies, chances, rewards)
        for player in range(len(gamma)):
            first, end = offsets[player], offsets[player + 1]
            top = 0.0
            for action in range(first, end):
                top, sizes[action] = max(top, logits[action]), policies[action]
            call_address(step_size[player], step_arguments[player], sizes[first:].ctypes.data, end - first)
            # Values count from Q_0, lest a large one drown the differences. `level` makes up for it.
            level = (gamma[player] - 1) * states[start + first]
            best_value = temperature[player] * top
            for action in range(first, end):
                value, reward = temperature[player] * logits[action], rewards[action] + level
                frequency = policies[action] / leniency[player] if samples[player] else 1.0
                rate = frequency * _q_change(value, sizes[action], reward, gamma[player], best_value)
                if action > first:
                    rate = (rate - result[start + first]) / temperature[player]
                    rate -= heating[player] * logits[action]
                result[start + action] = rate
