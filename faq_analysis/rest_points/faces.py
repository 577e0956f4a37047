"""The replicator's rest points: on each face, where a player's actions in play all earn the same."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.equilibria.equalisers import Equalisers
from faq_analysis.equilibria.supports import Supports, all_supports, count_supports
from faq_analysis.rest_points.payoffs import Payoffs
from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in

MOST_LINEAR_FACES = 20_000
MOST_CURVED_FACES = 4_000
# Rewards that differ by less than this share of the player's range of payoffs are equal.
TIE = 1e-12
STARTS_PER_FACE = 12
FACES_AT_ONCE = 128
MOST_ITERATIONS = 50
# A search that ends closer than this to the edge of its face was sliding to a smaller face.
EDGE = 1e-5
SAME_POINT = 1e-5
NUDGE = 1e-2

# Points, whether each is alone on its face, and the actions that earn there what the played ones do.
Candidates = tuple[Floats, NDArray[np.bool_], Supports]


@dataclass(frozen=True, eq=False)
class FacePoints:
    """Policies, (point, action): the isolated rest points, and one from each face that has a continuum."""

    isolated: Floats
    continua: Floats


def face_points(payoffs: Payoffs) -> FacePoints:
    shape = payoffs.layout.shape
    most = MOST_LINEAR_FACES if payoffs.is_bilinear else MOST_CURVED_FACES
    if count_supports(shape) > most:
        raise ValueError(
            f"the replicator's rest points are sought on each of Π(2^actions − 1) faces, at most {most:,}, "
            f"and {payoffs.game!r} has more. ReplicatorEntropy has no such limit"
        )
    supports = all_supports(shape)
    solve = _linear_points if payoffs.is_bilinear else _curved_points
    points, is_alone, tied = solve(payoffs, supports)
    faces = points[~is_alone] > 0
    # The end of a continuum is alone on its own, smaller face.
    ends = [
        (~(faces & ~ties).any(axis=1) & (faces >= played).all(axis=1) & (faces > played).any(axis=1)).any()
        for ties, played in zip(tied[is_alone], points[is_alone] > 0, strict=True)
    ]
    return FacePoints(points[is_alone][~np.array(ends, bool)], points[~is_alone])


def _linear_points(payoffs: Payoffs, supports: Supports) -> Candidates:
    """With two players, each one's policy solves the linear equations that leave the other indifferent."""
    first, second = Equalisers(payoffs.game.payoffs[0]), Equalisers(payoffs.game.payoffs[1].T)
    rows, columns = payoffs.layout.slices
    points, is_alone, tied = [], [], []
    for support in supports:
        check_in()
        column = first.on(support[rows], support[columns])
        if column and (row := second.on(support[columns], support[rows])):
            points.append(np.append(row.policy, column.policy))
            is_alone.append(row.is_unique and column.is_unique)
            tied.append(np.append(column.tied, row.tied))
    return np.array(points), np.array(is_alone), np.array(tied)


def _curved_points(payoffs: Payoffs, supports: Supports) -> Candidates:
    batches = np.array_split(supports, -(-len(supports) // FACES_AT_ONCE))
    found = [point for batch in batches for point in _solve_curved(payoffs, batch)]
    points, is_alone = map(np.array, zip(*found, strict=True))
    rewards = payoffs.at(to_logits(points)).rewards
    gaps = abs(rewards - (points * rewards) @ payoffs.same_player)
    return points, is_alone, (gaps <= 1e3 * TIE * payoffs.spread) | (points > 0)


def _solve_curved(payoffs: Payoffs, supports: Supports) -> list[tuple[Floats, bool]]:
    """With leniency or other than two players, search each face from several starts."""
    generator = np.random.default_rng(0)
    played = np.repeat(supports, STARTS_PER_FACE, axis=0)
    points = _descend(payoffs, np.where(played, generator.normal(0, 1.2, played.shape), ABSENT))
    # After a nudge the search returns to an isolated point, but not to the same point of a continuum.
    again = _descend(payoffs, to_logits(np.nan_to_num(points)) + generator.normal(0, NUDGE, played.shape))
    moved = abs(again - points).max(axis=1)
    found: list[tuple[Floats, bool]] = []
    for face in np.arange(len(played)).reshape(len(supports), -1):
        left = points[face[moved[face] <= SAME_POINT]]
        drifting = points[face[(moved[face] > SAME_POINT) & (moved[face] < 5 * NUDGE)]]
        found += [(point, False) for point in drifting[:1]]
        # Near its edge, a continuum leaves a nudge too little room to show.
        while len(left) and not (len(drifting) and _is_singular(payoffs, left[0])):
            found.append((left[0], True))
            left = left[abs(left - left[0]).max(axis=1) > SAME_POINT]
    return found


def _indifference(payoffs: Payoffs, logits: Floats) -> tuple[Floats, Floats, Floats]:
    """Policies; each played action's reward less the mean of its player's played ones; and the Jacobian."""
    play, played = payoffs.at(logits), (logits > ABSENT / 2).astype(np.float64)
    shares = played / np.maximum(played @ payoffs.same_player, 1)
    centring = np.eye(payoffs.layout.size) - payoffs.same_player * shares[:, None]
    centring *= (played / np.where(payoffs.spread > 0, payoffs.spread, np.inf))[..., None]
    return play.policies, (centring @ play.rewards[..., None])[..., 0], centring @ play.slopes


def _is_singular(payoffs: Payoffs, point: Floats) -> bool:
    rank = np.linalg.matrix_rank(_indifference(payoffs, to_logits(point[None]))[2][0], tol=1e-9)
    return bool(rank < np.count_nonzero(point) - payoffs.game.players)


def _descend(payoffs: Payoffs, logits: Floats) -> Floats:
    """The policies that Gauss-Newton steps reach inside each start's face; NaN where they reach none."""
    points = np.full(logits.shape, np.nan)
    active = np.flatnonzero((logits > ABSENT / 2).any(axis=1))
    logits = logits[active]
    for _ in range(MOST_ITERATIONS):
        check_in()
        policies, errors, jacobian = _indifference(payoffs, logits)
        inside = ((policies > EDGE) | (logits < ABSENT / 2)).all(axis=1)
        done = inside & (abs(errors).max(axis=1, initial=0) <= TIE / 10)
        points[active[done]] = policies[done]
        transposed = jacobian.swapaxes(1, 2)
        normal = transposed @ jacobian + 1e-14 * np.eye(payoffs.layout.size)
        step = np.linalg.solve(normal, transposed @ errors[..., None])[..., 0]
        longest = abs(step).max(axis=1, initial=0)
        going = inside & ~done & (longest > TIE / 100)
        if not going.any():
            break
        active, logits = active[going], (logits - step / np.maximum(longest / 2, 1)[:, None])[going]
    return points
