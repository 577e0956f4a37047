"""Rest points in a game with states: of the mean field, and of the flow over policies."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from faq_agents import Rule
from faq_agents.recordings.recording import as_traces
from faq_analysis.equations.flow import exact_logs
from faq_analysis.rest_points.mean_fields.roots import (
    KINK,
    RestEquation,
    as_listed,
    is_new,
    many_seeds,
)
from faq_analysis.rest_points.mean_fields.spectra import flow_spectrum, slot_basis, slot_spectrum
from faq_analysis.rest_points.points import RestPoint, RestPoints
from faq_analysis.rest_points.stability.spectrum import Spectrum
from faq_analysis.theory.states.flow import StateFlowField
from faq_analysis.theory.states.layout import joined
from faq_analysis.theory.states.mean_field import StateField
from faq_env.support.arrays import Floats

# Larger problems get fewer seeds.
FEWEST_SEEDS, MOST_SEEDS, SEEDED_COORDINATES = 4, 48, 1600
TIE = 1e-7
UNVISITED = "Some observations never recur. Their Q-values stay as they are, and have no eigenvalues."


def search_flow(field: StateFlowField) -> RestPoints:
    field.check_size()
    return _search(field, RestEquation(field, field.directions), partial(flow_spectrum, field))


def search_mean_field(field: StateField) -> RestPoints:
    """Every Q-value rests at its target however often it is updated, so equal rates have the same roots."""
    field.check_size()
    equal = field.with_rules(field.rules, equal_rates=True)
    equation = RestEquation(equal, slot_basis(equal))
    points = _search(equal, equation, partial(slot_spectrum, field, equation))
    notes = {note for point in points for note in _caveats(field, point)}
    return replace(points, notes=(*sorted(notes), *points.notes))


def _caveats(field: StateField, point: RestPoint) -> Iterator[str]:
    if len(point.eigenvalues) < len(field.directions):
        yield UNVISITED
    all_shares = field.observation_shares(joined(field.game, point.policies))
    for rule, policy, shares in zip(field.rules, point.policies, all_shares, strict=True):
        ties = (policy >= policy.max(axis=1, keepdims=True) * (1 - TIE)).sum(axis=1) > 1
        if isinstance(rule, Rule) and rule.bootstrap == "max" and rule.gamma > 0 and ties[shares > 0].any():
            yield KINK


def _search(
    field: StateField | StateFlowField, equation: RestEquation, spectrum_at: Callable[[Floats], Spectrum]
) -> RestPoints:
    layout, game = field.layout, field.game
    count = int(np.clip(SEEDED_COORDINATES // layout.size, FEWEST_SEEDS, MOST_SEEDS))
    seeds = many_seeds(field, count)
    known: list[Floats] = []
    found: dict[bool, list[RestPoint]] = {True: [], False: []}
    for point, is_isolated in equation.roots(seeds):
        logs = field.log_policies(point)
        if is_new(np.exp(logs), known) and (is_isolated or not found[False]):
            known.append(np.exp(logs))
            q_values = as_traces(field.to_slots(point))["q_values"] if isinstance(field, StateField) else None
            policies, spectrum = layout.split(np.exp(logs)), spectrum_at(point)
            exact = layout.split(exact_logs(logs))
            found[is_isolated].append(
                RestPoint(policies, exact, spectrum.eigenvalues, spectrum.stability, q_values, game.actions)
            )
    return as_listed(found[True], found[False])
