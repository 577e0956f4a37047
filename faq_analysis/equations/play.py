"""From logits to policies, and from policies to what each action is worth."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.vectors.lanes import inline
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout


class Tables(NamedTuple):
    """A game as the equations read it."""

    offsets: Indices
    rewards: Floats  # per player, (own action, joint action of the others), flattened
    order: Indices  # for lenient players: each action's joint actions, from the worst reward to the best
    leniency: Indices


def make_tables(payoffs: Floats, leniency: Sequence[int]) -> Tables:
    shape = payoffs.shape[1:]
    rewards = np.array([np.moveaxis(table, player, 0).ravel() for player, table in enumerate(payoffs)])
    order = np.empty((len(shape), 0), np.intp)
    if max(leniency) > 1:
        each = zip(rewards, shape, strict=True)
        order = np.array([table.reshape(actions, -1).argsort().ravel() for table, actions in each])
    return Tables(Layout(shape).offsets, rewards, order, np.array(leniency, np.intp))


@inline
def softmax(offsets: Indices, logits: Floats, policies: Floats) -> None:
    for player in range(len(offsets) - 1):
        first, end = offsets[player], offsets[player + 1]
        top, total = logits[first], 0.0
        for action in range(first + 1, end):
            top = max(top, logits[action])
        for action in range(first, end):
            policies[action] = 1.0 if logits[action] == top else math.exp(logits[action] - top)
            total += policies[action]
        for action in range(first, end):
            policies[action] /= total


@inline
def action_rewards(tables: Any, policies: Floats, chances: Floats, expected: Floats) -> None:
    """u_i: each action's expected reward or, with leniency κ, the expected largest of κ rewards.

    `chances` is scratch space, as long as a player's payoff table.
    """
    offsets, rewards, order, leniency = tables
    for player in range(len(rewards)):
        others = joint_of_others(offsets, policies, player, chances)
        for action in range(offsets[player + 1] - offsets[player]):
            row, mean = action * others, 0.0
            if leniency[player] == 1:
                for joint in range(others):
                    mean += chances[joint] * rewards[player, row + joint]
            else:
                # The largest of κ is at most r with probability P(reward ≤ r)^κ. Ties need no care.
                at_most = all_below = 0.0
                for joint in order[player, row : row + others]:
                    at_most += chances[joint]
                    all_at_most = at_most ** leniency[player]
                    mean += (all_at_most - all_below) * rewards[player, row + joint]
                    all_below = all_at_most
            expected[offsets[player] + action] = mean


@inline
def joint_of_others(offsets: Indices, policies: Floats, player: int, chances: Floats) -> int:
    """Fill `chances` with the probability of each joint action of the others, and return their number."""
    chances[0], count = 1.0, 1
    for other in range(len(offsets) - 2, -1, -1):
        if other != player:
            actions = offsets[other + 1] - offsets[other]
            for action in range(actions - 1, -1, -1):
                for joint in range(count):
                    chances[action * count + joint] = chances[joint] * policies[offsets[other] + action]
            count *= actions
    return count
