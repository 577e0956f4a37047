"""The eigenvalues at a rest point, and what they say of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from faq_analysis.rest_points.payoffs import Payoffs, Play
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

if TYPE_CHECKING:
    from faq_analysis.theory.mean_field import MeanField

Stability = Literal["stable", "unstable", "neutral"]
Eigenvalues = NDArray[np.complex128]

# A real part below this share of its rate is zero. Rounding moves a double eigenvalue by 1e-8.
ZERO = 1e-7
# Logits that differ by less than this share of their size are tied.
TIE = 1e-9
UNFELT = 1e-13
SLOWEST = 1e-250


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Eigenvalues, the largest real part first."""

    eigenvalues: Eigenvalues
    stability: Stability


def flow_spectrum(payoffs: Payoffs, play: Play) -> Spectrum:
    """The Σ(n − 1) eigenvalues on the simplex."""
    jacobian = payoffs.gain[:, None] * play.slopes - np.diag(payoffs.decay)
    if payoffs.decay.any():
        rates = payoffs.decay
    else:
        # An action that is not played invades at the rate of its advantage.
        advantage = play.rewards - (play.policies * play.rewards) @ payoffs.same_player
        jacobian += np.diag(np.where(play.policies == 0, payoffs.gain * advantage, 0))
        rates = payoffs.gain * np.where(payoffs.spread > 0, payoffs.spread, 1) / 10
    # Measure each logit from that of the player's likeliest action.
    likeliest = (payoffs.same_player * play.policies).argmax(axis=1)
    free = likeliest != np.arange(len(likeliest))
    return _spectrum((jacobian - jacobian[likeliest])[free][:, free], rates[free])


def mean_field_spectrum(field: "MeanField", payoffs: Payoffs, play: Play) -> Spectrum:
    """The Σn eigenvalues of the Q-values, per step. Tied actions share the slope of max Q equally."""
    gamma = payoffs.layout.per_action([rule.gamma for rule in field.rules])
    best = best_actions(payoffs, play)
    slope_of_max = payoffs.same_player * best / (best @ payoffs.same_player)
    errors = play.slopes * (payoffs.gain / payoffs.decay) + gamma[:, None] * slope_of_max
    # No other action feels one that is all but never played. Exact zeros let LAPACK split its eigenvalue
    # off, however many times smaller than the others it is.
    errors[:, abs(errors).max(axis=0) < UNFELT] = 0
    # The floor keeps the sign of a rate that would underflow.
    rates = join(field.update_rates(payoffs.layout.split(np.maximum(play.policies, SLOWEST))))
    return _spectrum(rates[:, None] * (errors - np.eye(len(rates))), rates * (1 - gamma))


def best_actions(payoffs: Payoffs, play: Play) -> Floats:
    """1 for each player's likeliest actions, which have its largest Q-value, and 0 for the others."""
    top = (payoffs.same_player * play.policies).max(axis=1)
    return (play.policies >= top * (1 - TIE)).astype(np.float64)


def _spectrum(jacobian: Floats, rates: Floats) -> Spectrum:
    """`rates` has each row's own speed: the slowest eigenvalue is judged by the slowest, and so on up."""
    # With the fast rows first, the QR algorithm keeps the small eigenvalues' relative accuracy.
    order = np.argsort(-rates, kind="stable")
    eigenvalues = np.linalg.eigvals(jacobian[order][:, order]).astype(np.complex128)
    eigenvalues = eigenvalues[np.argsort(-abs(eigenvalues))]
    zero = ZERO * rates[order] + 1e-14 * abs(eigenvalues)
    stability: Stability = "neutral"
    if (eigenvalues.real > zero).any():
        stability = "unstable"
    elif (eigenvalues.real < -zero).all():
        stability = "stable"
    return Spectrum(np.sort(eigenvalues)[::-1], stability)
