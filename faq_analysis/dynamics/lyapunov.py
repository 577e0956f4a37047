"""Lyapunov exponents: how fast nearby paths part."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents.runs.starts import start_policies
from faq_analysis.equations.slopes import tangent_rates
from faq_analysis.numerics.integration import integrate
from faq_analysis.rest_points.payoffs import Payoffs
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in
from faq_env.support.layout import join

MOST_ACTIONS = 40
TOLERANCE = 1e-10
# The logarithm of the stretch between two orthonormalisations. Far more, and the weakest direction drowns.
STRETCH = 3.0


def lyapunov_exponents(flow: Flow, start: Sequence[Any], time: float = 10_000) -> Floats:
    """The Σ(n − 1) exponents of the path from `start`, largest first, with distance measured in logits.

    Displacements follow the linearised flow, and QR keeps them orthonormal (Benettin's method). The error
    of an exponent that is truly zero falls like log(time) / time.

    >>> from faq_analysis import ReplicatorEntropy
    >>> lyapunov_exponents(ReplicatorEntropy("matching_pennies"), (0.8, 0.2), time=200).round(1)
    array([-1., -1.])
    """
    if not isinstance(flow, Flow):
        raise TypeError(f"flow must be a flow such as Replicator, not {flow!r}")
    time = number_in("time", time, "(0, inf)")
    if flow.layout.size > MOST_ACTIONS:
        raise ValueError(f"flow must have at most {MOST_ACTIONS} actions in all, not {flow.layout.size:,}")
    if not np.iterable(start) or len(start) != flow.game.players:
        raise ValueError(f"start needs an entry for each of {flow.game.players} players, not {start!r}")
    policies = join(start_policies(flow.game, [start]))[0]
    if not policies.all():
        raise ValueError(f"start must give every action a probability above 0, not {start!r}")

    payoffs, arguments = Payoffs(flow), flow.equation_arguments()
    directions = payoffs.directions
    # An oblique frame: no displacement starts inside a subspace that the flow happens to preserve.
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(len(directions),) * 2)).Q
    logits, growth, elapsed = np.log(policies), np.zeros(len(directions)), 0.0
    span = 1 / max((payoffs.gain * payoffs.spread + payoffs.decay).max(), 1 / time)
    while elapsed < time:
        span = min(span, time - elapsed)
        state = np.vstack([logits, frame.T @ directions]).reshape(1, -1)
        moved = integrate(tangent_rates, arguments, state, np.array([span]), TOLERANCE).reshape(
            -1, len(logits)
        )
        next_frame, triangle = np.linalg.qr(directions @ moved[1:].T)
        stretches = np.log(np.maximum(abs(triangle.diagonal()), 1e-300))
        most = abs(stretches).max(initial=0)
        if most <= 2.5 * STRETCH:
            logits, frame = payoffs.log_policies(moved[0]), next_frame
            growth, elapsed = growth + stretches, elapsed + span
        span *= STRETCH / max(float(most), STRETCH / 2)
    return np.sort(growth / time)[::-1]
