"""Steps or times at which to sample a path so that the straight lines between them look like the path."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats

Steps = TypeVar("Steps", NDArray[np.int64], Floats)

LONGEST_CHORD = 0.005
MOST_ROUNDS = 8
MOST_STEPS, MOST_NUMBERS = 50_000, 4_000_000


def refined_steps(steps: Steps, paths_at: Callable[[Steps], Floats]) -> Steps:
    """`steps`, with more wherever a path moves far between two of them. Whole numbers stay whole.

    `paths_at(steps)` gives probabilities, (path, step, action).
    """
    is_whole = steps.dtype.kind == "i"
    for _ in range(MOST_ROUNDS):
        paths = paths_at(steps)
        chords = abs(np.diff(paths, axis=1)).max(axis=(0, 2))
        # Aiming at half the longest chord saves rounds, as a path's speed varies within one.
        wanted = np.where(chords > LONGEST_CHORD, 2 * chords // LONGEST_CHORD, 0)
        wanted = np.minimum(wanted, np.diff(steps) - 1) if is_whole else wanted
        room = min(MOST_STEPS, MOST_NUMBERS // paths[:, 0].size) - len(steps)
        counts = (wanted * min(room / max(wanted.sum(), 1), 1)).astype(np.int64).clip(min=0)
        if not counts.any():
            break
        places = np.append(0, np.cumsum(counts + 1))
        finer = np.interp(np.arange(places[-1] + 1), places, steps)
        steps = np.unique(finer.round() if is_whole else finer).astype(steps.dtype)
    return steps
