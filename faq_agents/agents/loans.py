"""What an agent shares with the code that plays for it in bulk: a crowd, or the loop of `train`."""

import math
from typing import Any, NamedTuple

import numpy as np

from faq_agents.rules.base import LearningRule, Slots
from faq_env.support.arrays import Floats

DRAWS_AT_ONCE = 256


class Loan(NamedTuple):
    """All that playing changes in an agent. The slots are (state, action)."""

    slots: Slots
    steps: int
    generator: np.random.Generator
    draws: list[float]


def fresh_draws(generator: np.random.Generator) -> Floats:
    """A stream's next uniform numbers, to be taken from the end."""
    return generator.random(DRAWS_AT_ONCE)[::-1]


def drawn_index(table: Any, state: int, draw: float, rule: LearningRule) -> int:
    """The action, counted from 0, that a uniform number picks from a table's policy."""
    table.weigh(state)
    mark, below, index = draw * table.total, 0.0, 0
    for weight in table.weights:
        below += weight
        if mark < below:
            return index
        index += 1  # noqa: SIM113 (enumerate is slower)
    if math.isfinite(below):  # Rounding left the probabilities' sum just under the draw.
        return int(np.flatnonzero(table.weights)[-1])
    raise overflow(rule)


def overflow(rule: LearningRule | None) -> ValueError:
    return ValueError(f"the Q-values overflowed: check the rewards and the step size of {rule}")
