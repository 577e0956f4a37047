"""A few values of a user's rule. Unlike a digest of its code, they are the same in any version of Python."""

from contextlib import suppress

import numpy as np

from faq_agents.rules.base import LearningRule
from faq_agents.rules.q_family import Rule
from faq_agents.rules.schedules import value_at
from faq_agents.rules.slot_table import SlotTable
from faq_agents.runs.starts import first_slots

PROBABILITIES = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
# Rounds with two actions: the one played, and what each would have earned.
ROUNDS = ((0, 0.9, 0.2), (1, 0.1, 0.7), (1, 0.8, 0.3), (0, -0.6, 0.5), (0, 3.0, -2.0), (1, 0.0, 5.0))


def sampled_step_sizes(rule: Rule) -> list[float]:
    """Rounded, like the next, to digits on which all machines agree."""
    arguments = [value_at(argument, 0) for argument in rule.step_arguments]
    return [float(f"{rule.step_size(probability, *arguments):.9g}") for probability in PROBABILITIES]


def sampled_policies(rule: LearningRule) -> list[float]:
    """The first action's probability after each of some fixed rounds, as far as the rule can play them."""
    samples = []
    with suppress(Exception), np.errstate(all="ignore"):  # A recording must be saved whatever its rule does.
        table = SlotTable(2)
        table.follow(rule, 0)
        table.load(first_slots(rule, np.full((1, 2), 0.5), 0.0, "a sample"))
        for action, *rewards in ROUNDS:
            table.learn(0, action, rewards[action], 0, (np.array(rewards), [0, 0]))
            table.weigh(0)
            samples.append(round(table.weights[0], 11))
    return samples
