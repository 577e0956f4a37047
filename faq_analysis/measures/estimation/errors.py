"""How well a recording fixes a flow's parameters.

A path's misses add up over time, so they say little about errors. But let the flow hop from each record to
the next, and its misses are independent. The hops give a second estimate, whose error is known. The error of
the first is made of that one, the gap between the two, and what is known to bias both.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faq_analysis.measures.estimation.motion import Track, paces, ratio, velocities
from faq_analysis.measures.estimation.unknowns import Unknowns
from faq_analysis.theory.flows import Flow, ReplicatorEntropy
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout, join

# A hop tells nothing certain if the flow turns by more radians than this, or settles by more e-folds.
WIDEST_HOP = 1.5
MOST_HOPS, HOPS_AT_ONCE = 2000, 128
# The misses have to outnumber the parameters so many times, or their size is itself a guess.
HOPS_PER_PARAMETER = 2
SECTIONS = 8
NUDGE = 1e-3
# Of a logit, after a hop.
SOLVER_PRECISION = 1e-7
TINY = 1e-300


@dataclass(frozen=True)
class Hops:
    """Pairs of successive records. `before` and `after` are (hop, action of every player)."""

    layout: Layout
    starts: Indices
    records: Indices
    durations: Floats
    before: Floats
    after: Floats

    @classmethod
    def of(cls, flow: Flow, track: Track) -> Self:
        """Those that are short enough to show how the flow moves, the shortest first."""
        durations, pace = np.diff(track.elapsed), paces(flow, track.layout, track.mean)
        short = np.maximum(pace[:, :-1], pace[:, 1:]) * durations <= WIDEST_HOP
        moved = (np.diff(track.mean, axis=1) != 0).any(axis=(0, 2)).cumsum()
        # Records that repeat the last one to the end are at rest, or rounded, or of runs that were stopped.
        live = np.append(0, moved[:-1]) < moved[-1]
        starts, records = np.nonzero(short & live & track.together[:, 1:])
        kept = np.argsort(durations[records], kind="stable")[:: len(records) // MOST_HOPS + 1]
        starts, records = starts[kept], records[kept]
        before, after = track.mean[starts, records], track.mean[starts, records + 1]
        return cls(track.layout, starts, records, durations[records], before, after)

    def landings(self, flow: Flow) -> Floats:
        """Where the flow takes each hop."""
        landed = np.empty_like(self.before)
        for first in range(0, len(landed), HOPS_AT_ONCE):
            batch = slice(first, first + HOPS_AT_ONCE)
            times, place = np.unique(self.durations[batch], return_inverse=True)
            paths = join(flow.trajectory(self.layout.as_starts(self.before[batch]), times))
            landed[batch] = paths[np.arange(len(place)), place]
        return landed


def relative_errors(unknowns: Unknowns, logs: Floats, track: Track, floors: Floats) -> tuple[Floats, Floats]:
    """Each player's standard error of the log of its temperature, and of its rate.

    An action counts only while its probability is above its entry in `floors`.
    """
    if unknowns.temperatures is None:
        return np.zeros(len(unknowns.rates)), _errors(unknowns, logs, track, floors, unknowns.rates)
    both = _errors(unknowns, logs, track, floors, np.vstack([unknowns.temperatures, unknowns.rates]))
    temperature_error, rate_error = np.split(both, 2)
    return temperature_error, rate_error


def _errors(unknowns: Unknowns, logs: Floats, track: Track, floors: Floats, wanted: Floats) -> Floats:
    """The standard errors of `wanted @ logs`, infinite where the data cannot tell."""
    flow = unknowns.flow(logs)
    track = _thinned(flow, track)
    hops = Hops.of(flow, track)
    landed = hops.landings(flow)
    rarest = np.minimum(hops.before, landed)
    lowest = np.minimum(rarest, hops.after) - 2 * track.std[hops.starts, hops.records + 1] * (floors > 0)
    # The noise in a logit grows with time, and with the rarity of its action.
    weights = np.where(lowest > np.maximum(floors, TINY), rarest, 0) / hops.durations[:, None]
    telling = np.any([(w > 0).sum(axis=1) > 1 for w in hops.layout.split(weights)], axis=0)
    if telling.sum() < HOPS_PER_PARAMETER * len(logs):
        return np.full(len(wanted), np.inf)

    def weighted(logits: Floats) -> Floats:
        # A term common to all of a player's actions changes no policy.
        each = zip(hops.layout.split(logits), hops.layout.split(weights), strict=True)
        centred = [z - ratio((z * w).sum(axis=1), w.sum(axis=1))[:, None] for z, w in each]
        return join(centred) * np.sqrt(weights)

    def slope(nudge: Floats) -> Floats:
        up, down = (_log(hops.landings(unknowns.flow(logs + change))) for change in (nudge, -nudge))
        return weighted(up - down) / (2 * NUDGE)

    slopes = np.stack([slope(nudge) for nudge in NUDGE * np.eye(len(logs))], axis=-1)
    misses = weighted(_log(hops.after) - _log(landed))
    information = np.einsum("hai,haj->hij", slopes, slopes)
    # A parameter with no effect gets a huge error, and leaves the others theirs.
    ridge = np.eye(len(logs)) * (1e-14 * information.sum(axis=0).trace() + TINY**0.5)
    inverse = np.linalg.inv(information.sum(axis=0) + ridge)
    influence = np.einsum("ij,haj->iha", inverse, slopes)

    gap = np.einsum("iha,ha->i", influence, misses)
    pulls = np.einsum("hai,ha->hi", slopes, misses - slopes @ gap)
    groupings = np.arange(len(misses)), _sections(hops, landed)
    scatter = np.max([_jackknife(information, pulls, ridge, groups, wanted) for groups in groupings], axis=0)
    biases = [np.einsum("iha,ha->i", influence, weighted(bias)) for bias in _biases(flow, track, hops)]
    precision = SOLVER_PRECISION**2 * weights.sum() * np.einsum("wi,ij,wj->w", wanted, inverse, wanted)
    return np.sqrt(scatter + precision + sum((wanted @ shift) ** 2 for shift in [gap, *biases]))


def _thinned(flow: Flow, track: Track) -> Track:
    """Fewer and longer hops where there are too many. That loses far less than leaving some out."""
    widest = paces(flow, track.layout, track.mean).max() * np.diff(track.steps).max()
    stride = min(track.together.sum() / MOST_HOPS + 1, WIDEST_HOP / 2 / max(widest, TINY))
    return track.only(slice(None, None, max(int(stride), 1)))


def _log(policies: Floats) -> Floats:
    return np.log(np.maximum(policies, TINY))


def _sections(hops: Hops, landed: Floats) -> Indices:
    """Stretches of time with equal movement. Misses due to a wrong model or to rounding come in such runs."""
    moves = np.bincount(hops.records, abs(landed - hops.before).sum(axis=1))
    shares = ratio(moves.cumsum() - moves / 2, moves.sum())
    return np.minimum(shares * SECTIONS, SECTIONS - 1).astype(np.intp)[hops.records]


def _jackknife(information: Floats, pulls: Floats, ridge: Floats, groups: Indices, wanted: Floats) -> Floats:
    """The variances, from how far the estimate moves when each group of hops is left out."""
    group_information = np.zeros((groups.max() + 1, *ridge.shape))
    group_pulls = np.zeros((groups.max() + 1, len(ridge)))
    np.add.at(group_information, groups, information)
    np.add.at(group_pulls, groups, pulls)
    rest = information.sum(axis=0) - group_information + ridge
    shifts = np.linalg.solve(rest, group_pulls[..., None])[..., 0]
    return ((shifts @ wanted.T) ** 2).sum(axis=0)


def _biases(flow: Flow, track: Track, hops: Hops) -> list[Floats]:
    """By how much a hop's logits miss even if the learners follow this flow."""
    # Learners move in whole steps, as Euler's method does.
    first, last = (ratio(velocities(flow, hops.layout, x), x) for x in (hops.before, hops.after))
    # The flow moves the mean of the logits, which lies below the logit of the mean by about this much.
    excess = np.log1p(ratio(track.std, track.mean) ** 2) / 2
    before, after = excess[hops.starts, hops.records], excess[hops.starts, hops.records + 1]
    fading = hops.durations[:, None] * _forgetting(flow, hops.layout)
    return [(last - first) / 2, after - before * np.exp(-fading)]


def _forgetting(flow: Flow, layout: Layout) -> Floats:
    """The share of each logit that exploration removes in a step."""
    return layout.per_action(np.array(flow.rate).tolist()) * isinstance(flow, ReplicatorEntropy)
