"""Distances between joint policies."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout

MOST_PAIRS_AT_ONCE = 2**20


def squared_distance(first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
    """The mean, over players, of their squared total variation distance. Leading axes broadcast."""
    each = (np.einsum("...a->...", abs(one - other)) / 2 for one, other in zip(first, second, strict=True))
    return np.asarray(sum(distance**2 for distance in each)) / len(first)


def distance_to_curve(layout: Layout, points: Floats, curve: Floats) -> Floats:
    """From each point to the line through the curve's points. Both are (point, action of every player)."""
    chunks = -(-len(points) * len(curve) // MOST_PAIRS_AT_ONCE)
    nearest = np.concatenate([_nearest(layout, chunk, curve) for chunk in np.array_split(points, chunks)])
    candidates = [curve[nearest]]
    for neighbour in (np.maximum(nearest - 1, 0), np.minimum(nearest + 1, len(curve) - 1)):
        segment = curve[neighbour] - curve[nearest]
        along = ((points - curve[nearest]) * segment).sum(axis=1) / np.maximum(
            (segment**2).sum(axis=1), 1e-300
        )
        candidates.append(curve[nearest] + along.clip(0, 1)[:, None] * segment)
    return np.sqrt(squared_distance(layout.split(points), layout.split(np.array(candidates))).min(axis=0))


def _nearest(layout: Layout, points: Floats, curve: Floats) -> Indices:
    squares = sum(cdist(points[:, actions], curve[:, actions], "cityblock") ** 2 for actions in layout.slices)
    return np.argmin(squares, axis=1)
