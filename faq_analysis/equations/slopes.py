"""How the actions' rewards answer a change in the logits: what every Jacobian is made of."""

from typing import Any

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_analysis.equations import play
from faq_analysis.equations.play import action_rewards, joint_of_others, softmax
from faq_env.support.arrays import Floats


@inline
def _weigh_outcomes(tables: Any, player: int, row: int, others: int, chances: Floats, out: Floats) -> None:
    """∂u/∂chance for each joint action of the others, up to a constant, times that chance."""
    _, rewards, order, leniency = tables
    if leniency[player] == 1:
        for joint in range(others):
            out[joint] = chances[joint] * rewards[player, row + joint]
        return
    # u = best reward − Σ P(reward ≤ r)^κ · (the gap from r to the next reward).
    at_most, weight, previous = 0.0, 0.0, 0.0
    for joint in order[player, row : row + others]:
        reward = rewards[player, row + joint]
        weight += leniency[player] * at_most ** (leniency[player] - 1) * (reward - previous)
        out[joint] = chances[joint] * weight
        at_most, previous = at_most + chances[joint], reward


@inline
def _reward_slopes(tables: Any, policies: Floats, chances: Floats, weights: Floats, slopes: Floats) -> None:
    """slopes[i, j] = ∂u_i/∂z_j. `chances` and `weights` are scratch space."""
    offsets = tables[0]
    slopes.fill(0.0)
    for player in range(len(offsets) - 1):
        others = joint_of_others(offsets, policies, player, chances)
        for action in range(offsets[player], offsets[player + 1]):
            _weigh_outcomes(tables, player, (action - offsets[player]) * others, others, chances, weights)
            count = others
            for other in range(len(offsets) - 1):
                if other == player:
                    continue
                # This player's action is the slowest axis of the weights. Read it, and sum it out.
                first, end = offsets[other], offsets[other + 1]
                count //= end - first
                total = 0.0
                for reply in range(first, end):
                    for rest in range(count):
                        weight = weights[(reply - first) * count + rest]
                        slopes[action, reply] += weight
                        if reply > first:
                            weights[rest] += weight
                    total += slopes[action, reply]
                for reply in range(first, end):
                    slopes[action, reply] -= policies[reply] * total


@cached(play)
def rewards_and_slopes(
    policies: Floats, rewards: Floats, slopes: Floats, logits: Floats, *tables: Any
) -> None:
    """x, u and ∂u/∂z for each row of logits."""
    chances, weights = np.empty(tables[1].shape[1]), np.empty(tables[1].shape[1])
    for point in range(len(logits)):
        softmax(tables[0], logits[point], policies[point])
        action_rewards(tables, policies[point], chances, rewards[point])
        _reward_slopes(tables, policies[point], chances, weights, slopes[point])


@cached(play)
def tangent_rates(
    rates: Floats, state: Floats, time: float, gain: Floats, decay: Floats, *tables: Any
) -> None:
    """The flow of one start's logits, followed by that of some small displacements from them."""
    size = len(gain)
    chances, weights = np.empty(tables[1].shape[1]), np.empty(tables[1].shape[1])
    policies, slopes = np.empty(size), np.empty((size, size))
    softmax(tables[0], state, policies)
    action_rewards(tables, policies, chances, rates)
    _reward_slopes(tables, policies, chances, weights, slopes)
    for first in range(0, len(state), size):
        for action in range(size):
            if first:
                rates[first + action] = 0.0
                for other in range(size):
                    rates[first + action] += slopes[action, other] * state[first + other]
            place = first + action
            rates[place] = gain[action] * rates[place] - decay[action] * state[place]


@cached(play)
def rewards_of_policies(rewards: Floats, policies: Floats, *tables: Any) -> None:
    """u for joint policies that lie end to end."""
    chances = np.empty(tables[1].shape[1])
    for first in range(0, len(policies), tables[0][-1]):
        action_rewards(tables, policies[first:], chances, rewards[first:])
