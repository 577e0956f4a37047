"""From a user's seed to independent random streams."""

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats
from faq_env.support.checks import whole_number

Seed = int | np.random.Generator | np.random.SeedSequence | None


def whole_seed(seed: Seed) -> int:
    """The seed as an integer that a recording can keep. None gives fresh entropy."""
    if seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence):
        return int.from_bytes(np.random.default_rng(seed).bytes(16))
    return whole_number("seed", seed)


def random_words(seed: int, runs: int, wanted: range, count: int, purpose: int) -> NDArray[np.uint64]:
    """`count` words for each of the `wanted` runs, which depend only on the seed, the run and the purpose.

    Runs are numbered start by start, with `runs` from each start.
    """
    key, groups = np.random.SeedSequence(seed).generate_state(2, np.uint64), -(-count // 4)
    words = []
    for start in range(wanted.start // runs, -(-wanted.stop // runs)):
        first, end = max(wanted.start - start * runs, 0), min(wanted.stop - start * runs, runs)
        # Philox turns each value of its counter into a group of four words.
        stream = np.random.Philox(key=key, counter=[first * groups, start, purpose, 0])
        words.append(stream.random_raw(4 * groups * (end - first)))
    return np.concatenate(words).reshape(-1, 4 * groups)[:, :count]


def as_uniform(words: NDArray[np.uint64]) -> Floats:
    """Numbers in [0, 1)."""
    return (words >> np.uint64(11)) * 2.0**-53
