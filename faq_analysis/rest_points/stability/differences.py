"""The eigenvalues of any velocity, from finite differences."""

from dataclasses import replace

import numpy as np

from faq_analysis.rest_points.stability.spectrum import Spectrum, free_actions, spectrum_of
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_env.support.arrays import Floats

STEP = 1e-5
# Where faces hold their paths, an action invades at its growth when it is this rare.
RARE = 1e-200
# An action that is pushed down even at this probability reaches zero in a finite time.
HELD = 1e-12
# A velocity has a kink if the Jacobian misses its change over a short step by this share.
SHORT_STEP, KINKED, TRIALS = 1e-7, 1e-3, 8


def differenced_spectrum(field: PolicyField, policies: Floats, copies: int) -> Spectrum:
    """The coordinates are log(x_i / x of the likeliest) for actions in play, and x_i for the others.

    An action that a projection holds at zero has no eigenvalue. At a kink, the slopes are averaged.
    """
    free, likeliest = free_actions(field.layout, policies)
    pushed = np.diag(field.velocity(policies + HELD * np.diag(policies == 0)))
    moves = ((policies > 0) | (pushed > -1e3 * HELD * field.speeds))[free]
    free, likeliest = free[moves], likeliest[moves]
    if not free.size:
        return spectrum_of(np.empty((0, 0)), np.empty(0))
    played = policies[free] > 0

    def rates(changes: Floats) -> Floats:
        weights = np.tile(policies, (len(changes), 1))
        weights[:, free] = np.where(played, policies[free] * np.exp(changes), changes)
        weights /= field.totals(weights)
        velocities = field.velocity(weights)
        growth = velocities / np.where(policies > 0, weights, 1)
        return growth[:, free] - played * growth[:, likeliest]

    # Central differences on the face, and equally accurate one-sided ones off it.
    steps = np.where(played | (not field.in_logits), STEP, RARE)
    here, ahead = rates(np.zeros((1, len(free)))), rates(np.diag(steps))
    other = rates(np.diag(np.where(played, -steps, 2 * steps)))
    jacobian = np.where(played[:, None], ahead - other, 4 * ahead - other - 3 * here).T / (2 * steps)

    trials = np.random.default_rng(0).normal(size=(TRIALS, len(free)))
    trials = np.where(played, trials, abs(trials) * (not field.in_logits))
    misses = abs((rates(SHORT_STEP * trials) - here) / SHORT_STEP - trials @ jacobian.T)
    has_kink = (misses > KINKED * (abs(jacobian).max(axis=1) + KINKED * field.speeds[free])).any()
    spectrum = spectrum_of(jacobian, field.speeds[free], copies)
    return replace(spectrum, is_decisive=not has_kink and spectrum.stability != "neutral")
