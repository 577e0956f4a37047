"""Basins of attraction: from where a flow reaches each of its stable rest points."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import qmc

from faq_analysis.listing import counted, player_headings, policy_cells, report
from faq_analysis.rest_points.finding import goes_to_one_point
from faq_analysis.rest_points.points import RestPoint, RestPoints
from faq_analysis.rest_points.stability.nearby_paths import CLEARANCE, RADIUS
from faq_analysis.theory.mean_field import Model, checked_model
from faq_analysis.theory.mean_fields.fields import SlotField
from faq_analysis.theory.states.flow import StateFlowField
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_env.support.arrays import Floats, Indices, PerPlayer
from faq_env.support.checks import number_in, whole_number
from faq_env.support.progress import Progress, part_of, rising

UNSETTLED = -1
MOST_COORDINATES = 20_000_000
COORDINATES_AT_ONCE = 2**15
TOLERANCE = 1e-8
LOOKS_PER_PASS = 8
# A path has arrived when it is this close to an attractor, and 100 times closer than to any other point.
ARRIVED = 1e-3
# A path that comes this close to a saddle lies on a border, and rounding would choose its side.
ON_BORDER = 1e-6
# Paths approach an attractor whose eigenvalue is below this share of the flow's speed only as 1 / time.
CREEPING = 1e-3

Field = PolicyField | SlotField | StateFlowField


@dataclass(frozen=True, eq=False, repr=False)
class Basins:
    """`shares[k]` of the starts reach `attractors[k]`, and the share `unsettled` reaches none by `time`.

    `labels` has each start's k, or −1, and `starts[p]` its policies. In a 2×2 game their leading axes are
    the grid's: (player 0's probability of its first action, player 1's).
    """

    flow: Model
    attractors: tuple[RestPoint, ...]
    shares: Floats
    unsettled: float
    starts: PerPlayer
    labels: NDArray[np.intp]
    time: float
    notes: tuple[str, ...]
    rest_points: RestPoints

    def __repr__(self) -> str:
        rows = [[*player_headings(self.starts), "share"]]
        each = zip(self.attractors, self.shares, strict=True)
        rows += [[*policy_cells(point.policies, point.actions), f"{share:.4f}"] for point, share in each]
        title = f"{counted(len(self.attractors), 'basin')}, from {counted(self.labels.size, 'start')}"
        unsettled = [f"A share of {self.unsettled:.4f} reaches no stable rest point."] * bool(self.unsettled)
        return report(title, rows, [*unsettled, *self.notes])


def basins(
    flow: Model,
    resolution: int = 100,
    *,
    time: float | None = None,
    q_level: float | str | None = None,
    progress: Progress | None = None,
) -> Basins:
    """Follow the flow from `resolution`² starts, each until it reaches a stable rest point or `time` is up.

    In a 2×2 game the starts are the midpoints of a grid's cells. In others they are spread evenly over
    the policies. `time` defaults to 100 time constants of the slowest attractor. A `MeanField`'s paths
    also depend on `q_level`, as in `simulate`.

    >>> from faq_analysis import ReplicatorEntropy
    >>> basins(ReplicatorEntropy("stag_hunt", temperature=0.1), resolution=20).shares  # hare, stag
    array([0.875, 0.125])
    """
    flow = checked_model(flow, q_level)
    resolution = check_resolution(flow, resolution)
    time = None if time is None else number_in("time", time, "(0, inf)")
    progress, field = rising(progress), flow.vector_field
    progress(0.0)
    points, starts = flow.rest_points(), _starts(flow, resolution)
    attractors = tuple(point for point in points if point.stability == "stable")
    slowest = min((_approach(point) for point in attractors), default=np.inf)
    limit = time or 100 * field.longest_time / float(np.clip(slowest * field.longest_time, 0.01, 1))

    coordinates = field.to_coordinates(starts.reshape(-1, flow.layout.size))
    labels = np.full(len(coordinates), UNSETTLED)
    # In a 2×2 game such a flow shrinks areas, so it has no cycle.
    is_planar = field.averages_responses and flow.game.policy_shapes == ((2,), (2,))
    if time is None and len(points) == len(attractors) == 1 and (is_planar or goes_to_one_point(field)):
        labels[:] = 0
    elif attractors:
        targets = Targets(field, points)
        batches = np.array_split(
            np.arange(len(labels)), min(-(-coordinates.size // COORDINATES_AT_ONCE), len(labels))
        )
        for index, rows in enumerate(batches):
            part = rising(part_of(progress, index, len(batches)))
            labels[rows] = _settle(field, targets, coordinates[rows], limit, part)
    progress(1.0)
    unsettled, *shares = np.bincount(labels + 1, minlength=len(attractors) + 1) / len(labels)
    # An attractor that the search missed would show as unsettled starts.
    notes = points.notes if unsettled else ()
    policies, grid = flow.layout.split(starts), labels.reshape(starts.shape[:-1])
    return Basins(flow, attractors, np.array(shares), float(unsettled), policies, grid, limit, notes, points)


def check_resolution(flow: Model, resolution: int) -> int:
    resolution = whole_number("resolution", resolution, least=1)
    if resolution > (most := int((MOST_COORDINATES / flow.layout.size) ** 0.5)):
        raise ValueError(f"resolution must be at most {most:,} in {flow.game!r}, not {resolution:,}")
    return resolution


class Targets:
    """The rest points at which a path may stop.

    Nearness is in probabilities or, where logits relax to those of a response, in log x, which tells apart
    points that crowd a boundary.
    """

    def __init__(self, field: Field, points: RestPoints) -> None:
        self._field = field
        logs = np.array([np.concatenate(point.log_policies, axis=None) for point in points])
        stable = np.array([point.stability == "stable" for point in points])
        self._measure = np.arcsinh if field.averages_responses and field.in_logits else np.exp
        places = self._measure(logs)
        self._attractors = KDTree(places[stable])
        gaps = np.ravel(KDTree(places).query(places[stable], k=[2])[0])
        creeping = np.array([_approach(point) * field.longest_time < CREEPING for point in points])[stable]
        self._radii = np.where(
            creeping, np.minimum(gaps / CLEARANCE, RADIUS), np.minimum(gaps / 100, ARRIVED)
        )
        self._saddles = KDTree(np.arcsinh(logs[~stable & np.isfinite(logs).all(axis=1)]))

    def reached(self, paths: Floats) -> tuple[Indices, NDArray[np.bool_]]:
        """For coordinates (start, time, coordinate): each start's label, and whether that is final."""
        logs = self._field.log_policies(paths)
        distance, nearest = self._attractors.query(self._measure(logs[:, -1]))
        arrived = distance <= self._radii[nearest]
        if isinstance(self._field, SlotField):
            # Slots that still move can carry a path through an attractor's policy, so it must stay there.
            gaps = np.linalg.norm(self._measure(logs) - self._attractors.data[nearest, None], axis=-1)
            arrived &= (gaps[:, LOOKS_PER_PASS // 2 :] <= self._radii[nearest, None]).all(axis=1)
        on_border = np.min(self._saddles.query(np.arcsinh(logs))[0], axis=1) <= ON_BORDER
        return np.where(arrived & ~on_border, nearest, UNSETTLED), arrived | on_border


def _approach(point: RestPoint) -> float:
    """The rate at which the slowest direction closes in."""
    return float(-point.eigenvalues.real.max(initial=-np.inf))


def _starts(flow: Model, resolution: int) -> Floats:
    if flow.game.policy_shapes == ((2,), (2,)):
        middles = (np.arange(resolution) + 0.5) / resolution
        first, second = np.meshgrid(middles, middles, indexing="ij")
        return np.stack([first, 1 - first, second, 1 - second], axis=-1)
    # Exponential weights make a policy that is uniform on its simplex.
    even = qmc.Halton(flow.layout.size, seed=0).random(resolution**2)
    return flow.layout.softmax(np.log(-np.log(even)))


def _settle(field: Field, targets: Targets, coordinates: Floats, limit: float, progress: Progress) -> Indices:
    """Follow the paths that still move in passes, each as long as all those before it."""
    labels, moving = np.full(len(coordinates), UNSETTLED), np.arange(len(coordinates))
    first = min(4 * field.longest_time, limit)
    ends = np.minimum(first * 2.0 ** np.arange(math.ceil(math.log2(limit / first)) + 1), limit)
    for index, span in enumerate(np.diff(ends, prepend=0)):
        left = len(moving) / len(labels)
        part = part_of(lambda share, left=left: progress(1 - left * (1 - share)), index, len(ends))  # type: ignore[misc]
        times = np.linspace(0, span, LOOKS_PER_PASS + 1)[1:]
        paths = field.follow(coordinates, times, tolerance=TOLERANCE, progress=part)
        labels[moving], final = targets.reached(paths)
        coordinates, moving = paths[~final, -1], moving[~final]
        if not moving.size:
            break
    return labels
