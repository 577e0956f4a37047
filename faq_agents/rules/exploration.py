"""The two ways from Q-values to a policy. An action's probability is its weight, over the sum of all.

The agent calls these on floats, and the simulator on the lanes of many runs.
"""

import math


def boltzmann_weight(value: float, origin: float, coldness: float) -> float:
    """exp(Q / τ), measured from an `origin` near the best value so that it cannot overflow."""
    return math.exp((value - origin) * coldness)


def greedy_weight(is_best: float, ties: float, actions: int, epsilon: float) -> float:
    """ε is shared among all actions, and the rest among the `ties` best. `is_best` is 1 or 0."""
    return epsilon / actions + is_best * ((1 - epsilon) / ties)
