"""The rest points of the mean field."""

from dataclasses import replace
from typing import Any

import numpy as np

from faq_agents import Rule
from faq_analysis.equations.rewards import ExpectedRewards, Play
from faq_analysis.rest_points.finding import flow_rest_points
from faq_analysis.rest_points.mean_fields.any_rule import search_slots
from faq_analysis.rest_points.mean_fields.roots import KINK
from faq_analysis.rest_points.mean_fields.with_states import search_mean_field
from faq_analysis.rest_points.points import RestPoints
from faq_analysis.rest_points.stability.spectrum import SLOWEST, Spectrum, spectrum_of
from faq_analysis.theory.flows import ReplicatorEntropy
from faq_analysis.theory.implied import implied_flow
from faq_analysis.theory.mean_field import MeanField
from faq_analysis.theory.states.mean_field import StateField
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join

# Probabilities that differ by less than this share are tied.
TIE = 1e-9
UNFELT = 1e-13


def mean_field_rest_points(model: MeanField) -> RestPoints:
    """By the surest method that the rules allow."""
    model.check_constant()
    if isinstance(model.vector_field, StateField):
        return search_mean_field(model.vector_field)
    is_q_learner = [isinstance(rule, Rule) for rule in model.rules]
    if all(is_q_learner):
        return _q_family_rest_points(model)
    flow = None if any(is_q_learner) else implied_flow(model.game, model.rules)
    # Outside the Q family, a rule's flow is its mean field.
    return search_slots(model) if flow is None else flow_rest_points(flow)


def _q_family_rest_points(model: MeanField) -> RestPoints:
    """At rest Q_i = u_i + γ max Q, so the policies are the flow's. Their stability is not."""
    flow = flow_at_rest_with(model)
    found, rewards = flow_rest_points(flow), flow.vector_field.rewards
    points, has_kink = [], False
    for point in found:
        play = rewards.at(join(point.log_policies))
        q_values = []
        for rule, policy, earned, table, best, rates in zip(
            model.rules,
            point.policies,
            model.layout.split(play.rewards),
            flow.game.payoffs,
            model.layout.split(_best_actions(rewards, play)),
            _update_rates(model, point.policies),
            strict=True,
        ):
            takes_max = rule.bootstrap == "max"
            value = earned.max() if takes_max else policy @ earned
            q_values.append(earned + (table.mean() + rule.gamma * value) / (1 - rule.gamma))
            # Where all of a player's actions learn equally fast, max Q moves them together.
            is_felt = takes_max and rule.gamma > 0 and np.ptp(rates) > 1e-6 * rates.max()
            has_kink |= bool(is_felt and best.sum() > 1)
        spectrum = mean_field_spectrum(model, rewards, play)
        points.append(
            replace(
                point,
                eigenvalues=spectrum.eigenvalues,
                stability=spectrum.stability,
                q_values=tuple(q_values),
            )
        )
    return replace(found, items=tuple(points), notes=found.notes + (KINK,) * has_kink)


def flow_at_rest_with(model: MeanField) -> ReplicatorEntropy:
    """The flow whose rest points have the same policies."""
    model.check_constant()
    temperatures: list[Any] = [rule.temperature for rule in model.rules]
    return ReplicatorEntropy(model.game, temperatures, leniency=[rule.leniency for rule in model.rules])


def mean_field_spectrum(model: MeanField, rewards: ExpectedRewards, play: Play) -> Spectrum:
    """The Σn eigenvalues of the Q-values, per step. Tied actions share the slope of max Q equally."""
    layout, best = rewards.layout, _best_actions(rewards, play)
    gamma = layout.per_action([rule.gamma for rule in model.rules])
    temperatures = layout.per_action([rule.temperature for rule in model.rules])
    expects = layout.per_action([rule.bootstrap == "expected" for rule in model.rules])
    slope_of_mean = play.policies * (1 + rewards.advantages(play) / temperatures)
    slope_of_value = rewards.same_player * np.where(
        expects, slope_of_mean, best / (best @ rewards.same_player)
    )
    errors = play.slopes / temperatures + gamma[:, None] * slope_of_value
    # No other action feels one that is all but never played. Exact zeros let LAPACK split its eigenvalue
    # off, however many times smaller than the others it is.
    errors[:, abs(errors).max(axis=0) < UNFELT] = 0
    rates = join(_update_rates(model, layout.split(np.maximum(play.policies, SLOWEST))))
    return spectrum_of(rates[:, None] * (errors - np.eye(len(rates))), rates * (1 - gamma))


def _update_rates(model: MeanField, policies: PerPlayer) -> PerPlayer:
    seats: Any = model.vector_field.seats
    return tuple(seat.update_rates(policy) for seat, policy in zip(seats, policies, strict=True))


def _best_actions(rewards: ExpectedRewards, play: Play) -> Floats:
    """1 for each player's likeliest actions, which have its largest Q-value, and 0 for the others."""
    top = (rewards.same_player * play.policies).max(axis=1)
    return (play.policies >= top * (1 - TIE)).astype(np.float64)
