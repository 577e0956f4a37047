"""The rest points of any rules' mean field, without states.

Where a rule lets actions die out, each face of its simplex is searched too, with those actions kept rare.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space

from faq_agents.recordings.recording import as_traces
from faq_analysis.equations.flow import exact_logs
from faq_analysis.rest_points.mean_fields.roots import (
    RestEquation,
    as_listed,
    is_new,
    many_seeds,
    random_seeds,
)
from faq_analysis.rest_points.mean_fields.spectra import slot_basis, slot_spectrum
from faq_analysis.rest_points.points import RestPoint, RestPoints
from faq_analysis.rest_points.stability.spectrum import ZERO, Spectrum, with_invaders
from faq_analysis.theory.mean_field import MeanField
from faq_analysis.theory.mean_fields.fields import SlotField
from faq_env.support.arrays import Floats

MOST_FACES = 250
SEEDS_PER_FACE, INTERIOR_SEEDS = 4, 16
# The probability that stands in for zero. A root with one below SLIDING is on its way to a smaller face.
RARE, SLIDING = 1e-10, 1e-7
LOWERINGS = 2
ROUNDING = 1e-14

Flags = NDArray[np.bool_]


def search_slots(model: MeanField) -> RestPoints:
    # Equal rates have the same roots, and no equation that all but vanishes with a probability.
    field = model.vector_field.with_rules(model.rules, equal_rates=True)
    field.check_size()
    fading = np.full(field.layout.size, -1)
    for seat, actions, first in zip(field.seats, field.layout.slices, field.parts.offsets, strict=False):
        fading[actions] = -1 if seat.fading is None else first + seat.fading

    whole = slot_basis(field)
    known: list[Floats] = []
    found: dict[bool, list[RestPoint]] = {True: [], False: []}
    for absent in _faces(field):
        basis = _keeping_still(whole, fading[absent])
        equation, has_continuum = RestEquation(field, basis), False
        for point, is_isolated in equation.roots(_seeds(field, absent, fading)):
            policies = field.to_policies(point)
            is_on_face = ((policies < SLIDING) == absent)[field.can_fade].all() and np.isfinite(
                policies
            ).all()
            if is_on_face and is_new(policies, known) and (is_isolated or not has_continuum):
                known.append(policies)
                has_continuum |= not is_isolated
                spectrum = slot_spectrum(model.vector_field, equation, point)
                spectrum = _with_absent_actions(spectrum, field, point, absent, fading)
                found[is_isolated].append(_rest_point(field, point, absent, spectrum))
    return as_listed(found[True], found[False])


def _faces(field: SlotField) -> Iterator[Flags]:
    """Which actions are absent. The whole simplex comes first."""
    shape, can_fade = field.layout.shape, [seat.fading is not None for seat in field.seats]
    if math.prod(2**count - 1 for count in itertools.compress(shape, can_fade)) <= MOST_FACES:
        choices = [
            list(itertools.product([False, True], repeat=count))[:-1] if fades else [(False,) * count]
            for count, fades in zip(shape, can_fade, strict=True)
        ]
        yield from map(np.concatenate, itertools.product(*choices))
        return
    yield np.zeros(field.layout.size, bool)
    cells = itertools.product(
        *(range(count if fades else 1) for count, fades in zip(shape, can_fade, strict=True))
    )
    for cell in itertools.islice(cells, MOST_FACES):
        each = zip(shape, cell, can_fade, strict=True)
        yield np.concatenate([(np.arange(count) != action) & fades for count, action, fades in each])


def _keeping_still(basis: Floats, coordinates: NDArray[np.intp]) -> Floats:
    """The directions that move none of these coordinates. Rows that never did stay as they are."""
    moves = basis[:, coordinates].any(axis=1)
    if not moves.any():
        return basis
    return np.vstack([basis[~moves], null_space(basis[moves][:, coordinates].T).T @ basis[moves]])


def _seeds(field: SlotField, absent: Flags, fading: NDArray[np.intp]) -> Floats:
    if not absent.any():
        return many_seeds(field, INTERIOR_SEEDS)
    seeds = random_seeds(field, SEEDS_PER_FACE, 0, scatters=[1.5])
    for seed in seeds:
        for _ in range(LOWERINGS):
            # An action's slope is 1 − x_i times that of its logit.
            logs, slopes = field.log_policies(seed)[absent], _log_slopes(field, seed)[fading[absent], absent]
            seed[fading[absent]] += (np.log(RARE) - logs) * (1 - np.exp(logs)) / slopes
    return seeds


def _with_absent_actions(
    spectrum: Spectrum, field: SlotField, point: Floats, absent: Flags, fading: NDArray[np.intp]
) -> Spectrum:
    """Each absent action adds its growth. One that shrinks with the probability is 0, with a sign."""
    rarer = point.copy()
    rarer[fading[absent]] -= 2
    growth, later = ((field.rates_at(at) @ _log_slopes(field, at))[absent] for at in (point, rarer))
    speeds = field.speeds[fading[absent]]
    creeps = abs(later) < abs(growth) / 2
    zero = speeds * np.where(creeps, ROUNDING, ZERO)
    return with_invaders(spectrum, np.where(creeps, 0, growth), np.sign(growth) * (abs(growth) > zero))


def _log_slopes(field: SlotField, point: Floats) -> Floats:
    slopes = np.zeros((field.parts.size, field.layout.size))
    for seat, part, actions in zip(field.seats, field.parts.slices, field.layout.slices, strict=True):
        slopes[part, actions] = seat.log_slopes(point[part], 0)
    return slopes


def _rest_point(field: SlotField, point: Floats, absent: Flags, spectrum: Spectrum) -> RestPoint:
    logs = exact_logs(np.where(absent, -np.inf, field.log_policies(point)))
    policies, q_values = field.layout.softmax(logs), as_traces(field.to_slots(point)).get("q_values")
    split = field.layout.split
    return RestPoint(
        split(policies), split(logs), spectrum.eigenvalues, spectrum.stability, q_values, field.game.actions
    )
