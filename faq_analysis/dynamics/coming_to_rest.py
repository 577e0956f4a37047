"""Whether one path comes to rest, found without a list of the rest points."""

import numpy as np

from faq_analysis.dynamics.attraction import Field
from faq_analysis.rest_points.finding import goes_to_one_point
from faq_env.support.arrays import Floats

TOLERANCE = 1e-6
# A path gets this many of the flow's longest times, or of its shortest if that is more.
LONGEST_TIMES, SHORTEST_TIMES = 128, 5000
PASSES = 4
# Within a pass. They are uneven, so that no cycle is met at the same point each time.
LOOKS = np.linspace(0, 1, 9)[1:] ** (np.pi / 3)
# Rises between two looks. The first ends the watch early; the second is allowed when time is up.
AT_REST, CREEPING = 1e-5, 1e-3


def comes_to_rest(field: Field, start: Floats) -> bool:
    """Whether the path from the joint policies `start` ends with no action still gaining.

    In logits, gains are relative. So a path that waits at a corner while a rare action recovers is moving.
    """
    if goes_to_one_point(field):
        return True
    limit = max(LONGEST_TIMES * field.longest_time, SHORTEST_TIMES * field.shortest_time * field.is_smooth)
    # The first two passes are equally long, and each later one doubles the time.
    spans = np.diff(limit / 2.0 ** np.arange(PASSES)[::-1], prepend=0)
    coordinates = field.to_coordinates(start)
    for span in spans:
        path = field.follow_alone(coordinates, span * LOOKS, TOLERANCE)
        shares = field.log_policies(path) if field.in_logits else field.to_policies(path)
        coordinates, rise = path[-1], np.diff(shares, axis=0).max()
        if rise < AT_REST:
            return True
    return bool(rise < CREEPING)
