"""Lyapunov exponents: how fast nearby paths part."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents.runs.starts import start_policies
from faq_analysis.rest_points.finding import goes_to_one_point
from faq_analysis.theory.mean_field import Model, checked_model
from faq_analysis.theory.vector_fields.base import VectorField
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, whole_number
from faq_env.support.layout import join
from faq_env.support.progress import Progress, part_of, rising

# Of the displacements together.
MOST_COORDINATES = 1600
# The logarithm of the stretch between two orthonormalisations. Far more, and the weakest direction drowns.
STRETCH = 3.0
# By default a path is followed for this many of the flow's shortest times, or of its longest if that is more.
SHORTEST_TIMES, LONGEST_TIMES = 20_000, 1000
# First it gets this many of the longest to come to rest, to within AT_REST.
SETTLING_TIMES, AT_REST = 100, 1e-6
# A displacement that shrinks past measure within this share of the shortest time has vanished altogether.
SUDDEN = 0.05


def lyapunov_exponents(
    flow: Model,
    start: Sequence[Any],
    time: float | None = None,
    *,
    count: int | None = None,
    q_level: float | str | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The Σ(n − 1) exponents of the path from `start`, or the `count` largest. The largest comes first.

    Displacements follow the linearised flow, and QR keeps them orthonormal (Benettin's method). The error
    of an exponent that is truly zero falls like log(time) / time. By default `time` suits the flow's own
    speed, and a path that comes to rest gets its rest point's exponents, which are exact. A `MeanField` has
    an exponent for each Q-value, or other slot that matters, and its path begins at `q_level`.

    >>> from faq_analysis import ReplicatorEntropy
    >>> lyapunov_exponents(ReplicatorEntropy("matching_pennies"), (0.8, 0.2)).round(6)
    array([-1., -1.])
    """
    flow = checked_model(flow, q_level)
    flow.check_constant()
    time = None if time is None else number_in("time", time, "(0, inf)")
    field = flow.vector_field
    field.check_size()
    count = _checked_count(flow, count)
    if not np.iterable(start) or len(start) != flow.game.players:
        raise ValueError(f"start needs an entry for each of {flow.game.players} players, not {start!r}")
    policies = join([policy.ravel() for policy in start_policies(flow.game, [start])])
    if field.in_logits and not policies.all():
        raise ValueError(f"start must give every action a probability above 0, not {start!r}")

    progress, coordinates = rising(progress), field.to_coordinates(policies)
    progress(0.0)
    exponents = None
    if time is None and goes_to_one_point(field):
        exponents = flow.rest_points()[0].eigenvalues.real
    elif time is None:
        # Each kink costs the solver many steps.
        time = max(SHORTEST_TIMES * field.shortest_time * field.is_smooth, LONGEST_TIMES * field.longest_time)
        coordinates, exponents = _settle(field, coordinates, part_of(progress, 0, 100))
    if exponents is None and time is not None:
        exponents = _follow_displacements(field, coordinates, count, time, progress)
    progress(1.0)
    return np.sort(np.asarray(exponents))[::-1][:count]


def _checked_count(flow: Model, count: int | None) -> int:
    freedom, most = len(flow.vector_field.directions), MOST_COORDINATES // len(flow.vector_field.speeds)
    count = freedom if count is None else whole_number("count", count, least=1)
    if count > min(freedom, most):
        raise ValueError(
            f"count must be at most {min(freedom, most)} in {flow.game!r}, not {count}: "
            "count=1 gives the largest exponent alone"
        )
    return count


def _settle(
    field: VectorField, coordinates: Floats, progress: Progress | None
) -> tuple[Floats, Floats | None]:
    """Where the path is once it has forgotten its start and, if it rests there, its exponents."""
    # No period is likely to divide both gaps.
    times = SETTLING_TIMES * field.longest_time * np.array([0.7, 0.9 - np.pi / 100, 1])
    path = field.follow_alone(coordinates, times, AT_REST / 10_000, progress)
    moved = np.ptp(path @ field.directions.T, axis=0) / (1 + abs(path[-1] @ field.directions.T))
    if field.is_smooth and (moved < AT_REST).all():
        return path[-1], np.linalg.eigvals(field.jacobian(path[-1])).real.astype(np.float64)
    return path[-1], None


def _follow_displacements(
    field: VectorField, coordinates: Floats, count: int, time: float, progress: Progress
) -> Floats:
    directions = field.directions
    # An oblique frame: no displacement starts inside a subspace that the flow happens to preserve.
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(len(directions), count))).Q
    growth, elapsed, span = np.zeros(count), 0.0, field.shortest_time
    while elapsed < time and growth.size:
        span = min(span, time - elapsed)
        moved, displacements = field.carry(coordinates, frame.T @ directions, span)
        next_frame, triangle = np.linalg.qr(directions @ displacements.T)
        stretches = np.log(np.maximum(abs(triangle.diagonal()), 1e-300))
        is_sudden = not field.is_smooth and span < SUDDEN * field.shortest_time
        lasting = stretches > (-STRETCH if is_sudden else -np.inf)
        most = abs(stretches[lasting]).max(initial=0)
        if most <= (2.5 if field.is_smooth else 1.5) * STRETCH or is_sudden:
            coordinates, frame = moved, next_frame[:, lasting]
            growth, elapsed = (growth + stretches)[lasting], elapsed + span
        span *= STRETCH / np.clip(most, STRETCH / 2, 10 * STRETCH)
        progress(elapsed / time)
    return np.append(growth / time, [-np.inf] * (count - len(growth)))
