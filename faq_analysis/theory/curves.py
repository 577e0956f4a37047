"""A flow's path as a curve: points evenly spaced along it, however its speed varies."""

import numpy as np

from faq_analysis.equations.flow import rates_by_length, to_logits
from faq_analysis.numerics.integration import integrate
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

SPACING = 2e-3
POINTS_PER_PASS = 500
# A cold orbit can circle thousands of times. The curve stops at this length, in sides of the unit square.
LONGEST = 100
# Time adds to the length too: 1 for the whole duration or, at rate 1, for this long at the most.
LONGEST_UNIT = 20
AT_REST = 1e-4
SCHEDULED_POINTS = 4001
TOLERANCE = 1e-8


def trace(flow: Flow, starts: Floats, duration: float, start_time: float = 0.0) -> list[Floats]:
    """For each start (a row of joined policies), its path's points over the time `duration`."""
    if flow.knots:
        # Starts would each reach a point of the schedule at another length, so sample the time evenly.
        times = np.linspace(start_time, start_time + duration, SCHEDULED_POINTS)
        return list(join(flow.trajectory(flow.layout.as_starts(starts), times, start_time)))
    slowest_decay = flow.equation_arguments()[1].min()
    unit = min(duration, LONGEST_UNIT / slowest_decay) if slowest_decay else duration
    arguments, end = flow.equation_arguments(time_unit=unit), duration / unit if unit else 1.0
    states = np.column_stack([to_logits(starts), np.zeros(len(starts))])
    pieces = [[start[None]] for start in starts]
    unfinished = np.arange(len(starts))
    lengths = np.arange(1.0, POINTS_PER_PASS + 1) * SPACING
    for _ in range(round(LONGEST / lengths[-1])):
        passed = integrate(rates_by_length, arguments, states[unfinished], lengths, TOLERANCE)
        states[unfinished] = passed[:, -1]
        for start, points in zip(unfinished, passed, strict=True):
            pieces[start].append(flow.layout.softmax(points[points[:, -1] <= end, :-1]))
        moving = np.ptp(passed[..., :-1], axis=1).max(axis=1) > AT_REST
        unfinished = unfinished[moving & (passed[:, -1, -1] < end)]
        if not unfinished.size:
            break
    return [np.concatenate(own) for own in pieces]
