"""From a user's seed to independent random streams."""

import numpy as np
from numpy.typing import NDArray

from faq_env.support.checks import whole_number

Seed = int | np.random.Generator | np.random.SeedSequence | None


def whole_seed(seed: Seed) -> int:
    """The seed as an integer that a recording can keep. None gives fresh entropy."""
    if seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence):
        return int.from_bytes(np.random.default_rng(seed).bytes(16))
    return whole_number("seed", seed)


def generator_states(seed: int, runs: int, wanted: range) -> NDArray[np.uint64]:
    """Four random words for each of the `wanted` runs, which depend only on the seed and the run's place.

    Runs are numbered start by start, with `runs` from each start.
    """
    key = np.random.SeedSequence(seed).generate_state(2, np.uint64)
    words = []
    for start in range(wanted.start // runs, -(-wanted.stop // runs)):
        first, end = max(wanted.start - start * runs, 0), min(wanted.stop - start * runs, runs)
        # Philox turns each value of its counter, here (run, start), into four words.
        words.append(np.random.Philox(key=key, counter=[first, start, 0, 0]).random_raw(4 * (end - first)))
    return np.concatenate(words).reshape(-1, 4)
