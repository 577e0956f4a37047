"""What an agent shares with the crowd that steps it among other copies."""

from typing import NamedTuple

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


def overflow(rule: LearningRule | None) -> ValueError:
    return ValueError(f"the Q-values overflowed: check the rewards and the step size of {rule}")
