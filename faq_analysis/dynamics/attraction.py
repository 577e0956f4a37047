"""Basins of attraction: from where a flow reaches each of its stable rest points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import qmc

from faq_analysis.equations.flow import logit_rates
from faq_analysis.listing import counted, player_headings, policy_cells, report
from faq_analysis.numerics.integration import integrate
from faq_analysis.rest_points.payoffs import Payoffs
from faq_analysis.rest_points.points import RestPoint, RestPoints
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import number_in, whole_number
from faq_env.support.layout import join

UNSETTLED = -1
MOST_COORDINATES = 20_000_000
COORDINATES_AT_ONCE = 2**15
TOLERANCE = 1e-8
LOOKS_PER_PASS = 8
# A path has arrived when it is this close to an attractor, and 100 times closer than to any other point.
ARRIVED = 1e-3
# A path that comes this close to a saddle lies on a border, and rounding would choose its side.
ON_BORDER = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Basins:
    """`shares[k]` of the starts reach `attractors[k]`, and the share `unsettled` reaches none by `time`.

    `labels` has each start's k, or −1, and `starts[p]` its policies. In a 2×2 game their leading axes are
    the grid's: (player 0's probability of its first action, player 1's).
    """

    flow: Flow
    attractors: tuple[RestPoint, ...]
    shares: Floats
    unsettled: float
    starts: PerPlayer
    labels: NDArray[np.intp]
    time: float
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        rows = [[*player_headings(self.starts), "share"]]
        each = zip(self.attractors, self.shares, strict=True)
        rows += [[*policy_cells(point.policies, point.actions), f"{share:.4f}"] for point, share in each]
        title = f"{counted(len(self.attractors), 'basin')}, from {counted(self.labels.size, 'start')}"
        unsettled = [f"A share of {self.unsettled:.4f} reaches no stable rest point."] * bool(self.unsettled)
        return report(title, rows, [*unsettled, *self.notes])


def basins(
    flow: Flow,
    resolution: int = 100,
    *,
    time: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Basins:
    """Follow the flow from `resolution`² starts, each until it reaches a stable rest point or `time` is up.

    In a 2×2 game the starts are the midpoints of a grid's cells. In others they are spread evenly over
    the policies. `time` defaults to 100 time constants of the slowest attractor.

    >>> from faq_analysis import ReplicatorEntropy
    >>> basins(ReplicatorEntropy("stag_hunt", temperature=0.1), resolution=20).shares  # hare, stag
    array([0.875, 0.125])
    """
    if not isinstance(flow, Flow):
        raise TypeError(f"flow must be a flow such as ReplicatorEntropy, not {flow!r}")
    resolution, payoffs = whole_number("resolution", resolution, least=1), Payoffs(flow)
    if resolution > (most := int((MOST_COORDINATES / flow.layout.size) ** 0.5)):
        raise ValueError(f"resolution must be at most {most:,} in {flow.game!r}, not {resolution:,}")
    time = None if time is None else number_in("time", time, "(0, inf)")
    points, starts = flow.rest_points(), _starts(flow, resolution)
    attractors = tuple(point for point in points if point.stability == "stable")
    rates = payoffs.decay if payoffs.decay.any() else payoffs.gain * np.maximum(payoffs.spread, 1e-300)
    slowest = min((-point.eigenvalues.real.max(initial=-np.inf) for point in attractors), default=np.inf)
    limit = time or 100 / float(np.clip(slowest, rates.min() / 100, rates.min()))

    logits = np.log(starts).reshape(-1, flow.layout.size)
    labels = np.full(len(logits), UNSETTLED)
    if (
        time is None
        and flow.game.shape == (2, 2)
        and len(points) == len(attractors) == 1
        and payoffs.decay.any()
    ):
        labels[:] = 0  # This flow shrinks areas, so it has no cycle, and there is nowhere else to go.
    elif attractors:
        targets, batch = Targets(payoffs, points), max(COORDINATES_AT_ONCE // flow.layout.size, 1)
        for first in range(0, len(logits), batch):
            own = slice(first, first + batch)
            labels[own] = _settle(flow, targets, logits[own], min(4 / rates.max(), limit), limit)
            if progress:
                progress(min(own.stop / len(logits), 1))
    unsettled, *shares = np.bincount(labels + 1, minlength=len(attractors) + 1) / len(labels)
    # An attractor that the search missed would show as unsettled starts.
    notes = points.notes if unsettled else ()
    grid = labels.reshape(starts.shape[:-1])
    return Basins(
        flow, attractors, np.array(shares), float(unsettled), flow.layout.split(starts), grid, limit, notes
    )


class Targets:
    """The rest points at which a path may stop.

    Nearness is in log x, which tells apart points that crowd a boundary, except at the replicator's
    attractors, which lie on one.
    """

    def __init__(self, payoffs: Payoffs, points: RestPoints) -> None:
        self._payoffs = payoffs
        logs = np.array([join(point.log_policies) for point in points])
        stable = np.array([point.stability == "stable" for point in points])
        self._measure: Callable[[Floats], Floats] = np.arcsinh if payoffs.decay.any() else np.exp
        places = self._measure(logs)
        self._attractors = KDTree(places[stable])
        self._radii = np.minimum(np.ravel(KDTree(places).query(places[stable], k=[2])[0]) / 100, ARRIVED)
        self._saddles = KDTree(np.arcsinh(logs[~stable & np.isfinite(logs).all(axis=1)]))

    def reached(self, paths: Floats) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """For logits (start, time, action): each start's label, and whether that is final."""
        logs = self._payoffs.log_policies(paths)
        distance, nearest = self._attractors.query(self._measure(logs[:, -1]))
        arrived = distance <= self._radii[nearest]
        on_border = np.min(self._saddles.query(np.arcsinh(logs))[0], axis=1) <= ON_BORDER
        return np.where(arrived & ~on_border, nearest, UNSETTLED), arrived | on_border


def _starts(flow: Flow, resolution: int) -> Floats:
    if flow.game.shape == (2, 2):
        middles = (np.arange(resolution) + 0.5) / resolution
        first, second = np.meshgrid(middles, middles, indexing="ij")
        return np.stack([first, 1 - first, second, 1 - second], axis=-1)
    # Exponential weights make a policy that is uniform on its simplex.
    even = qmc.Halton(flow.layout.size, seed=0).random(resolution**2)
    return flow.layout.softmax(np.log(-np.log(even)))


def _settle(flow: Flow, targets: Targets, logits: Floats, span: float, limit: float) -> Sequence[int]:
    labels, moving, elapsed = np.full(len(logits), UNSETTLED), np.arange(len(logits)), 0.0
    while moving.size and elapsed < limit:
        times = np.linspace(0, min(span, limit - elapsed), LOOKS_PER_PASS + 1)[1:]
        paths = integrate(logit_rates, flow.equation_arguments(), logits, times, TOLERANCE)
        labels[moving], final = targets.reached(paths)
        logits, moving = paths[~final, -1], moving[~final]
        elapsed += span
        span = elapsed
    return labels.tolist()
