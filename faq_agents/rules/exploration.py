"""From values to a policy.

The Q family calls the two weights: on floats in an agent, and on the lanes of many runs in the simulator. An
action's probability is its weight, over the sum of all. Other rules call the functions on arrays.
"""

import math

import numpy as np

from faq_env.support.arrays import Floats


def boltzmann_weight(value: float, origin: float, coldness: float) -> float:
    """exp(Q / τ), measured from an `origin` near the best value so that it cannot overflow."""
    return math.exp((value - origin) * coldness)


def greedy_weight(is_best: float, ties: float, actions: int, epsilon: float) -> float:
    """ε is shared among all actions, and the rest among the `ties` best. `is_best` is 1 or 0."""
    return epsilon / actions + is_best * ((1 - epsilon) / ties)


def softmax(logits: Floats) -> Floats:
    """Probabilities in proportion to exp(logits).

    >>> softmax(np.log([1.0, 3.0]))
    array([0.25, 0.75])
    """
    return in_proportion(np.exp(logits - logits.max()))


def best_response(values: Floats) -> Floats:
    """All the probability, shared evenly among the actions with the largest value."""
    return in_proportion(values == values.max())


def in_proportion(weights: Floats) -> Floats:
    return weights * (1 / weights.sum())
