"""Distances between joint policies."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from faq_analysis.theory.states.layout import StateLayout
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout

MOST_PAIRS_AT_ONCE = 2**20


def squared_distance(first: Sequence[Floats], second: Sequence[Floats], has_states: bool = False) -> Floats:
    """The mean, over players and any observations, of the squared total variation distance.

    Leading axes broadcast.
    """
    each = (np.einsum("...a->...", abs(one - other)) / 2 for one, other in zip(first, second, strict=True))
    squares = ((distance**2).mean(axis=-1) if has_states else distance**2 for distance in each)
    return np.asarray(sum(squares)) / len(first)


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
    ends = layout.split(points), layout.split(np.array(candidates))
    return np.sqrt(squared_distance(*ends, isinstance(layout, StateLayout)).min(axis=0))


def _nearest(layout: Layout, points: Floats, curve: Floats) -> Indices:
    squares = np.zeros((len(points), len(curve)))
    for pair in zip(layout.split(points), layout.split(curve), strict=True):
        ones, others = (tables.reshape(len(tables), -1, tables.shape[-1]).swapaxes(0, 1) for tables in pair)
        for one, other in zip(ones, others, strict=True):
            squares += cdist(one, other, "cityblock") ** 2 / len(ones)
    return np.argmin(squares, axis=1)
