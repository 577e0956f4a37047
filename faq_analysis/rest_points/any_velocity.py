"""The rest points of a flow of which only the velocity is known."""

from functools import partial

import numpy as np

from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.equilibria.supports import (
    Supports,
    all_supports,
    count_supports,
    pure_equilibria,
    random_supports,
)
from faq_analysis.rest_points.face_search import SAME_POINT, FacePoints, FaceSearch, faces_around
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_env.support.arrays import Floats

MOST_LISTED_FACES = 250
RANDOM_FACES = 60
STARTS_PER_FACE = 6
# The interior gets many more starts, and some of them lie close to its boundary.
INTERIOR_STARTS, INTERIOR_SCATTER = 48, 2.5
STEP, NOISE, TOLERANCE = 1e-7, 1e-7, 1e-11
RARE = 1e-200
# The log probability at which a search begins beside a face.
DEEP = -30
# How far from the end of a continuum it is sought.
NEAR = 1e-3


def search_rest_points(field: PolicyField, symmetric: bool = False, effort: float = 1.0) -> FacePoints:
    """`effort` is the share of the usual number of starts."""
    layout = field.layout
    shape = layout.shape[:1] if symmetric else layout.shape
    if count_supports(shape) <= MOST_LISTED_FACES:
        supports = all_supports(shape)
    else:
        pure = np.eye(shape[0], dtype=bool) if symmetric else pure_equilibria(field.rewards.game)
        supports = np.unique([*pure, *random_supports(shape, RANDOM_FACES, np.random.default_rng(0))], axis=0)
    boundary = np.tile(supports[~supports.all(axis=1)], len(layout.shape) // len(shape))
    search = FaceSearch(
        layout,
        partial(_tamed_growth, field),
        symmetric,
        TOLERANCE,
        RARE,
        NOISE,
    )
    found = search.on(boundary, max(round(effort * STARTS_PER_FACE), 2))
    repelled = [_repelled(field, point) for point, _ in found]
    # A rest point may lie just off such a face, too deep for a random start to reach.
    seeds = [
        np.where(rising, DEEP, to_logits(point))
        for (point, _), rising in zip(found, repelled, strict=True)
        if rising.any()
    ]
    found = [each for each, rising in zip(found, repelled, strict=True) if not rising.any()]
    found += search.on(np.ones((1, layout.size), bool), round(effort * INTERIOR_STARTS), INTERIOR_SCATTER)
    for point in search.descend(np.reshape(seeds, (-1, layout.size))):
        is_new = all(abs(point - known).max() > SAME_POINT for known, _ in found)
        found += [(point, True)] if is_new and not np.isnan(point).any() else []
    points = FacePoints.of(found, layout)
    ends = np.array([_ends_a_continuum(search, point, points.continua) for point in points.isolated], bool)
    return FacePoints(points.isolated[~ends], points.continua)


def growth(field: PolicyField, logits: Floats, speeds: Floats) -> Floats:
    """What vanishes at rest, over `speeds`: ẋ_i / x_i for an action in play, and ẋ_i for any other.

    ẋ itself would vanish on the way to any corner of a flow like the replicator. The mean over the actions
    in play is taken off, which leaves the same zeros and fewer false minima.
    """
    played = logits > ABSENT / 2
    policies = np.where(played, np.maximum(field.layout.softmax(logits), RARE**1.5), 0)
    rates = field.velocity_to_search(policies) / np.where(played, policies, 1) / speeds
    weights = played.astype(np.float64)
    return rates - weights * field.totals(weights * rates) / field.totals(weights)


def linearised_growth(field: PolicyField, logits: Floats, speeds: Floats) -> tuple[Floats, Floats]:
    """The growth at rows of logits, and its Jacobian."""
    points, actions = np.nonzero(logits > ABSENT / 2)
    nudged = logits[points]
    nudged[np.arange(len(points)), actions] += STEP
    values = growth(field, np.vstack([logits, nudged]), speeds)
    jacobian = np.zeros((*logits.shape, logits.shape[1]))
    jacobian[points, :, actions] = (values[len(logits) :] - values[points]) / STEP
    return values[: len(logits)], jacobian


def _tamed_growth(field: PolicyField, logits: Floats) -> tuple[Floats, Floats]:
    """A rare action's growth can be so large that a search would feel no other. Its asinh is not."""
    values, jacobian = linearised_growth(field, logits, field.speeds)
    return np.arcsinh(values), jacobian / np.hypot(1, values)[..., None]


def _repelled(field: PolicyField, point: Floats) -> Supports:
    """The zeros that a term such as −log x drives up. No path from inside ends on their face."""
    if not field.in_logits:
        return np.zeros(len(point), bool)
    policies = np.maximum(point, [[RARE], [np.sqrt(RARE)]])
    rarer, rare = field.velocity_to_search(policies) / policies
    return (rarer - rare > 1e-6 * field.speeds) & (rarer > 0)


def _ends_a_continuum(search: FaceSearch, point: Floats, continua: Floats) -> bool:
    around = continua[faces_around(continua > 0, point > 0)]
    reached = search.descend(to_logits((1 - NEAR) * point + NEAR * around))
    return bool((abs(reached - point).max(axis=1) < 10 * NEAR).any())
