"""Policies and the actions' rewards, for one start on each vector lane. Arguments are `Rows`."""

from typing import Any

import numpy as np

from faq_agents.jit.vectors.lanes import filled, inline, multiply_add, where
from faq_agents.jit.vectors.vector_math import exp
from faq_env.support.arrays import Indices

# Below this the weight of an action is 0, and no product with it is slowed by underflow.
LEAST_POWER = -700.0


def scratch_rows(offsets: Indices, rewards: Any, *_: Any) -> int:
    """Of `work` in `action_rewards`."""
    return int(offsets[-1]) + (rewards.shape[1] if len(rewards) != 2 else 0)


@inline
def weight_of(power: Any) -> Any:
    return where(power > LEAST_POWER, exp(power), 0.0)


@inline
def softmax(logits: Any, policies: Any, first: int, end: int) -> Any:
    """Fill the rows from `first` up to `end`, which may be in place, and return the largest logit."""
    top, total = logits[first], filled(logits, 0.0)
    for action in range(first + 1, end):
        top = where(logits[action] > top, logits[action], top)
    for action in range(first, end):
        policies[action] = weight_of(logits[action] - top)
        total = total + policies[action]
    factor = filled(logits, 1.0) / total
    for action in range(first, end):
        policies[action] = policies[action] * factor
    return top


@inline
def action_rewards(tables: Any, work: Any, expected: Any) -> None:
    """As `play.action_rewards`. The policies are the first rows of `work`, and scratch space follows."""
    offsets, rewards, order, leniency = tables
    zero = filled(work, 0.0)
    for player in range(len(rewards)):
        chances, others = _joint_of_others(offsets, work, player)
        action, end, row = offsets[player], offsets[player + 1], 0
        # Four sums at once do not wait for each other, and an unsigned index is not checked for its sign.
        while leniency[player] == 1 and action + 4 <= end:
            first = second = third = fourth = zero
            for joint in range(others):
                chance, place = work[chances + joint], np.uintp(row + joint)
                first = multiply_add(rewards[player, place], chance, first)
                second = multiply_add(rewards[player, place + np.uintp(others)], chance, second)
                third = multiply_add(rewards[player, place + np.uintp(2 * others)], chance, third)
                fourth = multiply_add(rewards[player, place + np.uintp(3 * others)], chance, fourth)
            expected[action], expected[action + 1] = first, second
            expected[action + 2], expected[action + 3] = third, fourth
            action, row = action + 4, row + 4 * others
        while action < end:
            mean = at_most = all_below = zero
            if leniency[player] == 1:
                for joint in range(others):
                    mean = multiply_add(rewards[player, np.uintp(row + joint)], work[chances + joint], mean)
            else:
                for rank in range(others):
                    joint = order[player, row + rank]
                    at_most = at_most + work[chances + joint]
                    all_at_most = _power(at_most, leniency[player], filled(work, 1.0))
                    mean = multiply_add(rewards[player, row + joint], all_at_most - all_below, mean)
                    all_below = all_at_most
            expected[action] = mean
            action, row = action + 1, row + others


@inline
def _power(base: Any, exponent: int, result: Any) -> Any:
    while exponent:
        if exponent & 1:
            result = result * base
        base, exponent = base * base, exponent >> 1
    return result


@inline
def _joint_of_others(offsets: Indices, work: Any, player: int) -> tuple[int, int]:
    """The row at which the chances of the others' joint actions begin, and their number."""
    if len(offsets) == 3:
        return offsets[1 - player], offsets[2 - player] - offsets[1 - player]
    chances, count = offsets[-1], 1
    work[chances] = filled(work, 1.0)
    for other in range(len(offsets) - 2, -1, -1):
        if other != player:
            actions = offsets[other + 1] - offsets[other]
            for action in range(actions - 1, -1, -1):
                for joint in range(count):
                    work[chances + action * count + joint] = (
                        work[chances + joint] * work[offsets[other] + action]
                    )
            count *= actions
    return chances, count
