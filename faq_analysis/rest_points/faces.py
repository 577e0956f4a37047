"""The replicator's rest points: on each face, where a player's actions in play all earn the same."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.equilibria.equalisers import Equalisers
from faq_analysis.equilibria.supports import Supports, all_supports, count_supports
from faq_analysis.rest_points.face_search import FacePoints, FaceSearch, faces_around
from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in

MOST_LINEAR_FACES = 20_000
MOST_CURVED_FACES = 4_000
# Rewards that differ by less than this share of the player's range of payoffs are equal.
TIE = 1e-12
STARTS_PER_FACE = 12
# A search that ends closer than this to the edge of its face was sliding to a smaller face.
EDGE = 1e-5

# Points, whether each is alone on its face, and the actions that earn there what the played ones do.
Candidates = tuple[Floats, NDArray[np.bool_], Supports]


def face_points(rewards: ExpectedRewards, symmetric: bool) -> FacePoints:
    """With `symmetric`, only the policies at which all play alike count."""
    shape = rewards.layout.shape[:1] if symmetric else rewards.layout.shape
    most = MOST_LINEAR_FACES if rewards.is_bilinear else MOST_CURVED_FACES
    if count_supports(shape) > most:
        raise ValueError(
            f"this flow's rest points are sought on each of Π(2^actions − 1) faces, at most {most:,}, "
            f"and {rewards.game!r} has more. ReplicatorEntropy has no such limit"
        )
    supports = np.tile(all_supports(shape), rewards.game.players // len(shape))
    if rewards.is_bilinear:
        points, is_alone, tied = _linear_points(rewards, supports)
    else:
        points, is_alone, tied = _curved_points(rewards, supports, symmetric)
    faces = points[~is_alone] > 0
    # The end of a continuum is alone on its own, smaller face.
    ends = [
        (~(faces & ~ties).any(axis=1) & faces_around(faces, played)).any()
        for ties, played in zip(tied[is_alone], points[is_alone] > 0, strict=True)
    ]
    return FacePoints(points[is_alone][~np.array(ends, bool)], points[~is_alone])


def _linear_points(rewards: ExpectedRewards, supports: Supports) -> Candidates:
    """With two players, each one's policy solves the linear equations that leave the other indifferent."""
    first, second = Equalisers(rewards.game.payoffs[0]), Equalisers(rewards.game.payoffs[1].T)
    rows, columns = rewards.layout.slices
    points, is_alone, tied = [], [], []
    for support in supports:
        check_in()
        column = first.on(support[rows], support[columns])
        if column and (row := second.on(support[columns], support[rows])):
            points.append(np.append(row.policy, column.policy))
            is_alone.append(row.is_unique and column.is_unique)
            tied.append(np.append(column.tied, row.tied))
    return np.array(points), np.array(is_alone), np.array(tied)


def _curved_points(rewards: ExpectedRewards, supports: Supports, symmetric: bool) -> Candidates:
    """With leniency or other than two players, search each face from several starts."""
    search = FaceSearch(rewards.layout, partial(_indifference, rewards), symmetric, TIE / 10, EDGE)
    found = search.on(supports, STARTS_PER_FACE)
    points = np.reshape([point for point, _ in found], (-1, rewards.layout.size))
    tied = abs(rewards.advantages(rewards.at(to_logits(points)))) <= 1e3 * TIE * rewards.spread
    return points, np.array([alone for _, alone in found], bool), tied | (points > 0)


def _indifference(rewards: ExpectedRewards, logits: Floats) -> tuple[Floats, Floats]:
    """Each played action's reward less the mean of its player's played ones, and the Jacobian."""
    play, played = rewards.at(logits), (logits > ABSENT / 2).astype(np.float64)
    shares = played / np.maximum(played @ rewards.same_player, 1)
    centring = np.eye(rewards.layout.size) - rewards.same_player * shares[:, None]
    centring *= (played / np.where(rewards.spread > 0, rewards.spread, np.inf))[..., None]
    return (centring @ play.rewards[..., None])[..., 0], centring @ play.slopes
