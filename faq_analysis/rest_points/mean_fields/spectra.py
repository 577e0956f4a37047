"""The eigenvalues at a root of an equation with equal rates, for learners whose rates are not equal."""

import numpy as np
from scipy.linalg import block_diag

from faq_agents.rules.schedules import value_at
from faq_analysis.rest_points.mean_fields.roots import RestEquation
from faq_analysis.rest_points.stability.spectrum import SLOWEST, Spectrum, spectrum_of
from faq_analysis.theory.mean_fields.fields import SlotField
from faq_analysis.theory.mean_fields.seats import QSeat
from faq_analysis.theory.states.flow import StateFlowField
from faq_env.support.arrays import Floats

# Below this share of its own speed, no other value feels a change in one: it is rounding.
UNFELT = 1e-9


def slot_basis(field: SlotField) -> Floats:
    """The field's directions, but with a row for each Q-value, since each has its own rate of learning."""
    blocks = [seat.q_basis if isinstance(seat, QSeat) else seat.directions for seat in field.seats]
    return np.asarray(block_diag(*blocks), np.float64)


def slot_spectrum(field: SlotField, equation: RestEquation, point: Floats) -> Spectrum:
    """`equation` is that of the same rules with equal rates, along rows of the `slot_basis`.

    A Q-value that is never updated has no eigenvalue.
    """
    basis, policies = equation.basis, field.to_policies(point)
    seats = zip(field.seats, field.layout.split(policies), field.observation_shares(policies), strict=True)
    ratios = [
        seat.update_rates(np.maximum(policy, SLOWEST**0.5), shares).ravel() / value_at(seat.rule.rate, 0)
        for seat, policy, shares in seats
        if isinstance(seat, QSeat)
    ]
    is_q_value = field.parts.per_action([isinstance(seat, QSeat) for seat in field.seats]) > 0
    speeds = equation.speeds.copy()
    speeds[basis[:, is_q_value].any(axis=1)] *= np.concatenate([[], *ratios])

    jacobian = equation.jacobian(point)
    # Exact zeros let LAPACK split off a rare action's eigenvalue, however tiny it is.
    is_other = ~np.eye(len(basis), dtype=bool)
    jacobian[is_other & (abs(jacobian * is_other).max(axis=0, initial=0) < UNFELT)] = 0
    patience = field.parts.per_action([seat.slowest_rate / (seat.speed or 1) for seat in field.seats])
    slowest, moves = speeds * (abs(basis) @ patience) / abs(basis).sum(axis=1), speeds > 0
    return spectrum_of((speeds[:, None] * jacobian)[np.ix_(moves, moves)], slowest[moves])


def flow_spectrum(field: StateFlowField, point: Floats) -> Spectrum:
    return spectrum_of(field.jacobian(point), np.full(len(field.directions), 1 / field.longest_time))
