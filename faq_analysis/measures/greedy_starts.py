"""Starts for ε-greedy learners, whose policy shows no more of their Q-values than which is the largest.

Their start x stands for the Q-values level + range · (x − mean x), with the range of the player's payoffs.
"""

from collections.abc import Sequence

import numpy as np

from faq_agents import LearningRule, Recording, Rule
from faq_agents.runs.starts import Starts, initial_slots, start_policies
from faq_analysis.theory.implied import is_greedy
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, PerPlayer


def q_values_from(
    game: AnyGame, rules: Sequence[LearningRule], starts: Starts, q_level: float | str
) -> list[Floats | None]:
    """The `q_init` that stands for these starts, where some rules are ε-greedy."""
    policies = start_policies(game, starts)
    plain = [
        np.full_like(policy, 1 / policy.shape[-1]) if is_greedy(rule) else policy
        for rule, policy in zip(rules, policies, strict=True)
    ]
    for player, (rule, policy) in enumerate(zip(rules, policies, strict=True)):
        if rule.learns and not isinstance(rule, Rule) and np.ptp(policy):
            raise ValueError(
                f"beside an ε-greedy player, starts are given as Q-values, which cannot set the policy of "
                f"{type(rule).__name__}: leave the start of player {player} uniform"
            )
    slots = initial_slots(game, rules, list(zip(*plain, strict=True)), q_level, None)
    return [
        each["q_values"] + _range(bounds) * (policy - even) if "q_values" in each else None
        for each, bounds, policy, even in zip(slots, game.reward_bounds, policies, plain, strict=True)
    ]


def start_places(recording: Recording) -> PerPlayer:
    """The first record's policies, (start, run, action), or what an ε-greedy player's Q-values stand for."""
    places = [policy[:, :, 0] for policy in recording.policies]
    for player, rule in enumerate(recording.rules or ()):
        if is_greedy(rule) and recording.q_values:
            values, actions = recording.q_values[player][:, :, 0], recording.game.shape[player]
            leads = (values - values.mean(axis=-1, keepdims=True)) / _range(recording.game.payoffs[player])
            # Q-values that were given outright may lie further apart than any start's.
            places[player] = 1 / actions + leads / max(-leads.min() * actions, 1)
    return tuple(places)


def _range(payoffs: Floats) -> float:
    return float(np.ptp(payoffs)) or 1.0
