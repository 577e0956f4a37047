"""A flow's path as a curve: points evenly spaced along it, however its speed varies."""

import numpy as np

from faq_analysis.equations.flow import logit_rates, to_logits
from faq_analysis.numerics.integration import integrate
from faq_analysis.numerics.refinement import refined_steps
from faq_analysis.theory.mean_field import Model
from faq_analysis.theory.states.layout import joined
from faq_analysis.theory.vector_fields.base import VectorField
from faq_analysis.theory.vector_fields.replicator import ReplicatorField
from faq_env.support.arrays import Floats

SPACING = 2e-3
POINTS_PER_PASS = 500
# A cold orbit can circle thousands of times. The curve stops at this length, in sides of the unit square.
LONGEST = 100
# Time adds to the length too: 1 for the whole duration or for this many of the flow's times, if fewer.
LONGEST_UNIT = 20
AT_REST = 1e-4
FIRST_TIMES = 1001
TOLERANCE = 1e-8


def trace(flow: Model, starts: Floats, duration: float, start_time: float = 0.0) -> list[Floats]:
    """For each start (a row of joined policies), its path's points over the time `duration`."""
    field = flow.vector_field
    if field.knots:
        # Starts would each reach a point of the schedule at another length, so they share their times.
        return list(sample_in_time(flow, starts, duration, start_time)[1])
    if isinstance(field, ReplicatorField):
        return _by_length(field, starts, duration)
    return [_by_time(field, start, start_time, start_time + duration) for start in starts]


def sample_in_time(
    flow: Model, starts: Floats, duration: float, start_time: float = 0.0
) -> tuple[Floats, Floats]:
    """Times, close together wherever a path is fast, and the policies (start, time, action) at them."""
    end = start_time + duration
    latest: dict[int, Floats] = {}

    def paths_at(times: Floats) -> Floats:
        if len(times) not in latest:
            latest.clear()
            latest[len(times)] = joined(
                flow.game, flow.trajectory(flow.layout.as_starts(starts), times, start_time)
            )
        return latest[len(times)]

    # Without its knots, a short pulse could lie wholly between two times.
    knots = [knot for knot in flow.knots if start_time < knot < end]
    first: Floats = np.union1d(np.linspace(start_time, end, FIRST_TIMES), knots)
    times = refined_steps(first, paths_at)
    return times, paths_at(times)


def _by_length(field: ReplicatorField, starts: Floats, duration: float) -> list[Floats]:
    """Solve the equation with the length as its time."""
    unit = min(duration, LONGEST_UNIT * field.longest_time) if field.explores else duration
    gain, decay = field.gain_and_decay()
    arguments, end = (
        (gain * unit, decay * unit, True, *field.rewards.tables),
        duration / unit if unit else 1.0,
    )
    states = np.column_stack([to_logits(starts), np.zeros(len(starts))])
    pieces = [[start[None]] for start in starts]
    unfinished = np.arange(len(starts))
    lengths = np.arange(1.0, POINTS_PER_PASS + 1) * SPACING
    for _ in range(round(LONGEST / lengths[-1])):
        passed = integrate(logit_rates, arguments, states[unfinished], lengths, TOLERANCE)
        states[unfinished] = passed[:, -1]
        for start, points in zip(unfinished, passed, strict=True):
            pieces[start].append(field.to_policies(points[points[:, -1] <= end, :-1]))
        moving = np.ptp(passed[..., :-1], axis=1).max(axis=1) > AT_REST
        unfinished = unfinished[moving & (passed[:, -1, -1] < end)]
        if not unfinished.size:
            break
    return [np.concatenate(curve) for curve in pieces]


def _by_time(field: VectorField, start: Floats, time: float, end: float) -> Floats:
    """Solve the equation in passes whose records are close enough, and keep one record per SPACING."""
    coordinates, pieces = field.to_coordinates(start), [start[None]]
    span, length = field.shortest_time, 0.0
    while time < end and length < LONGEST:
        times = np.linspace(time, min(time + span, end), POINTS_PER_PASS + 1)
        passed = field.follow(coordinates[None], times, time, TOLERANCE)[0]
        policies = field.to_policies(passed)
        chords = np.linalg.norm(np.diff(policies, axis=0), axis=1) / np.sqrt(2)
        if chords.max() <= SPACING:
            lengths = length + np.cumsum(chords)
            kept = np.diff(lengths // SPACING, append=np.inf) > 0
            pieces.append(policies[1:][kept])
            coordinates, time, length = passed[-1], times[-1], lengths[-1]
        span = np.ptp(times) * 0.7 * SPACING / max(chords.max(), SPACING / 4)
    return np.concatenate(pieces)
