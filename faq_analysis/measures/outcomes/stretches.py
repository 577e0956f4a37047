"""What a stretch of records says about a run's motion.

Paths are (run, record, action), with the policies of all players side by side as in a `Layout`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faq_agents.runs.steps import Steps
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout

Flags = NDArray[np.bool_]

MOST_RECORDS = 48
# Where records are sparse, the long stretch reaches further back, to have this many.
WANTED_RECORDS = 12
STANDARD_ERRORS = 4
ROUNDING = 1e-12
# A run has slowed down when its speed is under this share of its mean speed since the beginning.
SLOWED = 1 / 3
# A sine wave has 1.5, a steady drift 1.8 and Gaussian noise 3.
LEAST_KURTOSIS_OF_NOISE, LEAST_KURTOSIS_OF_CROWD = 1.9, 2.4
BLOCKS = 6
# From a run's second quarter to its last, a random walk's variance grows 7/3 times, and that of noise stays.
MOST_GROWTH_OF_NOISE = 1.5


@dataclass(frozen=True)
class Stretches:
    """The records that stand for a whole run, and for its last half, quarter and tenth."""

    whole: Indices
    half: Indices
    quarter: Indices
    tenth: Indices

    @classmethod
    def of(cls, steps: Steps) -> "Stretches":
        """Only `whole` has the first record, so at least three are needed."""

        def first_of(share: float) -> int:
            begin = steps[-1] - share * (steps[-1] - steps[0])
            return max(int(np.searchsorted(steps, begin, side="right")) - 1, 1)

        def since(first: int) -> Indices:
            return _thinned(np.arange(min(first, len(steps) - 2), len(steps)))

        half = min(first_of(1 / 2), max(len(steps) - WANTED_RECORDS, first_of(3 / 4)))
        even = np.searchsorted(steps, np.linspace(steps[0], steps[-1], 2 * WANTED_RECORDS + 1))
        whole = np.union1d(even, [len(steps) - 2])
        return cls(whole, since(half), since(first_of(1 / 4)), since(first_of(1 / 10)))


def _thinned(records: Indices) -> Indices:
    """Picked unevenly, so that no cycle can keep step with the picks."""
    if len(records) <= MOST_RECORDS:
        return records
    parts = np.array_split(records[1:-1], MOST_RECORDS - 2)
    generator = np.random.default_rng(0)
    return np.array([records[0], *(generator.choice(part) for part in parts), records[-1]])


def size_of(layout: Layout, changes: Floats) -> Floats:
    """The most probability that any one player moves in each change."""
    sizes = abs(changes)
    return np.maximum.reduce([np.einsum("...a->...", part) for part in layout.split(sizes)]) / 2


def travel_ahead(layout: Layout, paths: Floats, steps: Steps, duration: float) -> Floats:
    """How far each run's steady motion, if it has any, would take it in `duration` more steps."""
    paths, steps = _in_blocks(paths, steps)
    middle = (len(steps) - 1) // 2
    velocity = (paths[:, -1] - paths[:, middle]) / (steps[-1] - steps[middle])
    return _size_within_simplex(layout, paths[:, -1], _is_steady(paths, steps) * velocity * duration)


def travel_unslowed(layout: Layout, paths: Floats, steps: Steps) -> Floats:
    """How far each run can go in a direction that it has kept all along, without slowing down."""
    paths, steps = _in_blocks(paths, steps)
    late = min(3 * len(steps) // 4, len(steps) - 2)
    overall, lately = ((paths[:, -1] - paths[:, first]) / (steps[-1] - steps[first]) for first in (0, late))
    goes_on = _is_steady(paths, steps) & (lately * np.sign(overall) > SLOWED * abs(overall))
    return _size_within_simplex(layout, paths[:, -1], goes_on * np.sign(overall))


def speed_beyond_noise(layout: Layout, paths: Floats, steps: Steps) -> Floats:
    """The speed from the mean of a stretch's first half to that of its second, or 0 if noise explains it."""
    before, after = (part.mean() for part in np.array_split(steps, 2))
    early, late = np.array_split(paths, 2, axis=1)
    shift = size_of(layout, late.mean(axis=1) - early.mean(axis=1))
    # The median jump between records is about the noise's standard deviation, whatever the trend.
    error = 2 * np.median(size_of(layout, np.diff(paths, axis=1)), axis=1) / np.sqrt(paths.shape[1])
    return np.where(shift > STANDARD_ERRORS * error, shift / (after - before), 0)


def looks_like_noise(offsets: Floats, is_faint: bool) -> bool:
    """Whether paths, measured from their centre, crowd it as noise does. A cycle keeps its distance.

    The order of the records plays no part, so it does not matter how they are spaced along a cycle. Each
    run counts alike. Faint noise may be too slow for a run to cross the centre, so the crowd may show it too.
    """
    if offsets.shape[0] * offsets.shape[1] < WANTED_RECORDS:
        return False
    squares = offsets**2
    alike = squares / np.maximum(squares.mean(axis=(1, 2), keepdims=True), ROUNDING**2)
    return _kurtosis(alike) > LEAST_KURTOSIS_OF_NOISE or (
        is_faint and _kurtosis(squares) > LEAST_KURTOSIS_OF_CROWD
    )


def spreads_out(paths: Floats, steps: Steps) -> bool:
    """Whether the runs have moved apart, and still do. Where nothing pulls back, noise adds up."""
    shares = (steps - steps[0]) / np.ptp(steps)
    last, squares = shares >= 3 / 4, ((paths - np.median(paths, axis=0)) ** 2).sum(axis=-1)

    def has_grown_since(stretch: Flags, errors: float) -> bool:
        # Each run's own ratio, so that neither a few wide runs nor the scale decide.
        before, after = (squares[:, each].mean(axis=1) + ROUNDING**2 for each in (stretch, last))
        growth = np.log(after / before)
        error = growth.std(ddof=1) / np.sqrt(len(growth))
        return bool(growth.mean() > max(np.log(MOST_GROWTH_OF_NOISE), errors * error))

    first, second = (shares > 0) & (shares <= 1 / 4), (shares > 1 / 4) & (shares <= 1 / 2)
    if not (first.any() and second.any()):
        return False
    # Noise also grows as runs move together to where there is more of it. That is for the tests of drift.
    moves = paths[:, last].mean(axis=1) - paths[:, second].mean(axis=1)
    if (abs(moves.mean(axis=0)) > STANDARD_ERRORS * moves.std(axis=0, ddof=1) / np.sqrt(len(moves))).any():
        return False
    return has_grown_since(first, STANDARD_ERRORS) and has_grown_since(second, STANDARD_ERRORS / 2)


def _kurtosis(squares: Floats) -> float:
    return float((squares**2).mean(axis=(0, 1)).sum() / (squares.mean(axis=(0, 1)) ** 2).sum())


def _in_blocks(paths: Floats, steps: Steps) -> tuple[Floats, Steps]:
    """Means over blocks of records, where there are enough, show a drift under the noise."""
    if len(steps) < 2 * BLOCKS:
        return paths, steps
    blocks = np.array_split(np.arange(len(steps)), BLOCKS)
    means = np.stack([paths[:, block].mean(axis=1) for block in blocks], axis=1)
    return means, np.array([steps[block].mean() for block in blocks])


def _is_steady(paths: Floats, steps: Steps) -> Flags:
    """For each run and action, whether its changes agree more than those of a random walk would."""
    if len(steps) < 3:
        return np.ones_like(paths[:, 0], bool)
    spans, net = np.diff(steps).astype(np.float64), paths[:, -1] - paths[:, 0]
    surprises = np.diff(paths, axis=1) - net[:, None] * (spans / spans.sum())[:, None]
    variance = np.einsum("rka,rka,k->ra", surprises, surprises, spans.sum() / spans) / (len(spans) - 1)
    return abs(net) > STANDARD_ERRORS * np.sqrt(variance) + ROUNDING


def _size_within_simplex(layout: Layout, policies: Floats, changes: Floats) -> Floats:
    return size_of(layout, np.clip(policies + changes, 0, 1) - policies)
