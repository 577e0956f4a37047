"""The Q family's mean field, dQ_i/dstep = x_i · s(x_i) · (u_i + γ max Q − Q_i) / κ.

A player's coordinates are Q_0 / unit and then each (Q_i − Q_0) / τ. Policies depend on differences that are
small beside the Q-values, and this gives the differences their own error control.
"""

import math

from faq_agents.jit.addresses import call_address
from faq_agents.jit.vectors.lanes import inline
from faq_agents.rules import q_family
from faq_env.support.arrays import Floats

# A player's row of `parameters`. HEATING is τ̇ / τ. SAMPLES says whether only the action played is updated,
# and EXPECTS whether x·Q stands in for max Q. An EQUAL_RATE above 0 replaces frequency × step size.
GAMMA, TEMPERATURE, UNIT, HEATING, SAMPLES, EXPECTS, LENIENCY, BATCH, EQUAL_RATE = range(9)
PARAMETERS = 9

_q_change = inline(q_family.q_change)


def update_frequency(chance: float, batch: float) -> float:
    """Updates per step of a value that a round visits with this chance: at most one in each batch."""
    if batch == 1:
        return chance
    return -math.expm1(batch * math.log1p(-chance)) / batch if chance < 1 else 1 / batch


_update_frequency = inline(update_frequency)


@inline
def read_policy(coordinates: Floats, parameters: Floats, policy: Floats) -> float:
    """Fill one observation's `policy`, and return its max Q or x·Q, counted from its Q_0."""
    top = total = weighted = 0.0
    for action in range(1, len(policy)):
        top = max(top, coordinates[action])
    for action in range(len(policy)):
        logit = coordinates[action] if action else 0.0
        policy[action] = 1.0 if logit == top else math.exp(logit - top)
        total += policy[action]
        weighted += policy[action] * logit
    for action in range(len(policy)):
        policy[action] /= total
    return parameters[TEMPERATURE] * (weighted / total if parameters[EXPECTS] else top)


@inline
def fill_q_rates(
    result: Floats,
    coordinates: Floats,
    parameters: Floats,
    step_size: int,
    arguments: Floats,
    share: float,
    policy: Floats,
    rewards: Floats,
    next_values: Floats,
    sizes: Floats,
) -> None:
    """The rates for one observation, which has this `share` of the rounds. `sizes` is scratch space.

    Values, the `next_values` among them, count from this observation's Q_0, lest it drown the differences.
    """
    for action in range(len(policy)):
        sizes[action] = policy[action]
    call_address(step_size, arguments, sizes.ctypes.data, len(policy))
    gamma, temperature = parameters[GAMMA], parameters[TEMPERATURE]
    level, first_rate = (gamma - 1) * parameters[UNIT] * coordinates[0], 0.0
    for action in range(len(policy)):
        chance = share * policy[action] if parameters[SAMPLES] else share
        size = sizes[action] * _update_frequency(chance, parameters[BATCH]) / parameters[LENIENCY]
        if parameters[EQUAL_RATE] > 0:
            size = parameters[EQUAL_RATE]
        logit = coordinates[action] if action else 0.0
        rate = _q_change(temperature * logit, size, rewards[action] + level, gamma, next_values[action])
        if action:
            result[action] = (rate - first_rate) / temperature - parameters[HEATING] * logit
        else:
            result[0], first_rate = rate / parameters[UNIT], rate
