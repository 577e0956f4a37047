"""When the linear noise approximation has failed. docs/theory.md gives the reasons for the limits.

Spreads, biases and steps are in log-probabilities, in which the softmax bends on a scale of 1.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats

# If this share of the runs goes elsewhere, it adds up to 0.01 to a probability's standard deviation.
NEGLIGIBLE_SHARE = 1e-4
# In standard deviations: a smaller share than that lies further out.
REACH = 4
WIDEST_SPREAD = 0.5
HOPELESS_SPREAD = 100
# Runs that pass k standard deviations from a saddle get a bias of 1 / 2k of their spread. The limit is
# that of k = 6, as the tails are heavier than a Gaussian's there.
PARTING_BIAS = 1 / 12
# A bias b comes with a variance of about 2b², which matters where a cycle turns and the spread is thin.
TURNING_BIAS = 0.7
LARGEST_VARIANCE_ERROR = 0.6
# A bias or an error below this moves no probability by more than 0.001.
UNSEEN = 0.004
LARGEST_STEP, LARGEST_LENIENT_STEP = 0.5, 0.04
# An action counts as never played if it is not expected once in the steps so far, or in this many.
FEWEST_STEPS = 1000
CHECKS_PER_DECADE = 24


def checkpoints(begin: int, end: int, knots: Sequence[float]) -> Floats:
    """Steps at which to look, whatever is recorded. They crowd at the start, where all changes fastest."""
    if end == begin:
        return np.array([float(begin)])
    decades = np.log10(end - begin)
    delays = np.logspace(0, decades, 1 + round(CHECKS_PER_DECADE * decades))
    turns = [knot for knot in knots if begin < knot < end]
    evenly = np.linspace(begin, end, 2 * CHECKS_PER_DECADE)
    return np.unique(np.concatenate([begin + delays, turns, evenly]).round())


def largest_step(leniency: int) -> float:
    """The most that one update may move a logit.

    Batches of rewards fill like clockwork, so a lenient player's first updates are a staircase, not noise.
    """
    return max(LARGEST_STEP / leniency, LARGEST_LENIENT_STEP)


def bends_too_much(
    policies: Floats, spread: Floats, bias: Floats, variance_error: Floats, elapsed: Floats
) -> NDArray[np.bool_]:
    """Whether, (start, time), the runs are too far apart for the softmax or the drift to count as linear.

    All but `elapsed` are (start, time, action). An action that no run plays is not judged.
    """
    rarest = 1 / np.maximum(elapsed, FEWEST_STEPS)[:, None]
    in_play = policies > rarest * np.exp(-REACH * spread)
    widest = (spread * in_play).max(axis=-1, keepdims=True)
    failed = (
        (spread > WIDEST_SPREAD)
        | (abs(bias) > np.minimum(PARTING_BIAS * widest, TURNING_BIAS * spread) + UNSEEN)
        | (abs(variance_error) > LARGEST_VARIANCE_ERROR * spread**2 + UNSEEN**2)
    )
    return (failed & in_play).any(axis=-1)
