"""Every branch of rest points over a range of one parameter."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faq_analysis.dynamics.critical_points import Kind, kind_of, refine
from faq_analysis.dynamics.parameter_ranges import (
    TEMPERATURES,
    ParameterRange,
    Sample,
    free_parameters,
)
from faq_analysis.dynamics.slot_ranges import parameter_range, rests_by_policy
from faq_analysis.listing import counted, player_headings, policy_cells, report
from faq_analysis.numerics.continuation import Curve, logits_of, to_point
from faq_analysis.rest_points.points import IncompleteWarning
from faq_analysis.rest_points.stability.nearby_paths import FROM_PATHS, stability_from_paths
from faq_analysis.rest_points.stability.spectrum import Eigenvalues, Stability
from faq_analysis.theory.mean_field import Model
from faq_env.formats.loading import load_stateless_game
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import one_of, whole_number
from faq_env.support.layout import join
from faq_env.support.progress import Progress, part_of, rising

# Critical points this close, in the continuation's coordinates, are one.
SAME_VALUE = 2e-7
SAME_PLACE = 1e-3
# A default range reaches this many times below the lowest critical value, and above the highest.
BELOW, ABOVE = 10, 2.5
# With more joint actions, some rewards all but tie by chance, and make folds without end.
SMALL_GAME = 9


@dataclass(frozen=True, eq=False)
class Branch:
    """Rest points of one stability, at rising `values`. `policies[p]` is (value, action)."""

    values: Floats
    policies: PerPlayer
    eigenvalues: Eigenvalues
    stability: Stability

    def __repr__(self) -> str:
        return f"<Branch from {self.values[0]:.6g} to {self.values[-1]:.6g}, {self.stability}>"


@dataclass(frozen=True, eq=False)
class CriticalPoint:
    """A "fold", "pitchfork" or "transcritical" point, a "hopf" (oscillation sets in) or a "kink" of max Q."""

    value: float
    kind: Kind
    policies: PerPlayer


@dataclass(frozen=True, eq=False, repr=False)
class Bifurcation:
    """`critical_values` is sorted and has each value once, though several `critical_points` may share it."""

    model: Model
    parameter: str
    player: int | None
    between: tuple[float, float]
    branches: tuple[Branch, ...]
    critical_points: tuple[CriticalPoint, ...]
    critical_values: tuple[float, ...]
    notes: tuple[str, ...]

    @property
    def game(self) -> AnyGame:
        return self.model.game

    def __repr__(self) -> str:
        points = self.critical_points
        rows = [[self.parameter, "kind", *player_headings(point.policies)] for point in points[:1]]
        rows += [
            [f"{point.value:.7g}", point.kind, *policy_cells(point.policies, self.game.actions)]
            for point in points
        ]
        branches = counted(len(self.branches), "branch", "branches")
        counts = f"{branches} and {counted(len(points), 'critical point')}"
        low, high = self.between
        return report(f"{counts} for {self.parameter} from {low:g} to {high:g}", rows, self.notes)


def bifurcation(
    model: Model,
    parameter: str,
    between: Sequence[float] | None = None,
    *,
    player: int | None = None,
    searches: int = 25,
    progress: Progress | None = None,
) -> Bifurcation:
    """Follow the rest points as a parameter runs over `between`: a flow's, or a mean field's rules'.

    Every player takes the value, unless `player` names one. The rest points are sought at `searches` values
    and between the critical ones, and each new one is followed both ways. For a temperature or an entropy,
    `between` defaults to a range around the critical values.

    >>> from faq_analysis import ReplicatorEntropy
    >>> diagram = bifurcation(ReplicatorEntropy("stag_hunt"), "temperature", between=(0.05, 2.0))
    >>> [(point.kind, round(point.value, 6)) for point in diagram.critical_points]
    [('fold', 0.27863)]
    """
    searches = whole_number("searches", searches, least=2)
    searched = _all_temperatures(model, parameter) if between is None else between
    varied, progress = parameter_range(model, parameter, searched, player), rising(progress)
    survey = Survey(varied)
    places = np.linspace(0, varied.continuation.end, searches if varied.moves_points else 1)
    survey.search(places.tolist(), lambda share: progress(0.9 * share))
    while varied.moves_points and survey.search(survey.gaps(), None):
        pass

    critical = sorted(survey.critical, key=lambda each: each[0][-1])
    is_new = np.diff([point[-1] for point, _ in critical], prepend=-np.inf) > SAME_VALUE
    points = [
        CriticalPoint(varied.value_of(point[-1]), kind, varied.policies(point)) for point, kind in critical
    ]
    values = tuple(point.value for point, new in zip(points, is_new, strict=True) if new)
    low, high = varied.low, varied.high
    if between is None and values:
        low, high = max(low, values[0] / BELOW), min(high, values[-1] * ABOVE)
    branches = survey.branches(low, high)
    if between is not None and min(between) < low:
        survey.notes.add(f"The branches begin at {low:g}, as they have no logits at 0.")
        low = 0.0
    if survey.lacks_branches:
        note = "The diagram is incomplete: some rest points could not be found or followed."
        warnings.warn(f"Bifurcations of {model.game!r}. {note}", IncompleteWarning, stacklevel=3)
        survey.notes = {note}
    progress(1.0)
    notes = tuple(sorted(survey.notes))
    return Bifurcation(model, parameter, player, (low, high), branches, tuple(points), values, notes)


def _all_temperatures(model: Model, parameter: str) -> tuple[float, float]:
    """From nearly rational play, even where a few payoffs dwarf the rest, to nearly random play."""
    if one_of("parameter", parameter, free_parameters(model)) not in TEMPERATURES or not rests_by_policy(
        model
    ):
        raise ValueError(f"{parameter} has no default range: give between=(low, high)")
    tables = load_stateless_game(model.game).payoffs
    spread = float(max(np.ptp(table) for table in tables)) or 1.0
    gaps = np.concatenate([abs(table - np.median(table)).ravel() for table in tables])
    gap = float(np.median(gaps[gaps > 0])) if gaps.any() else spread
    if tables[0].size <= SMALL_GAME:
        # A narrow lead of one reply over another makes a fold at a temperature below it.
        leads = join([np.diff(np.sort(table, p), axis=p).ravel() for p, table in enumerate(tables)])
        gap = float(leads[leads > 0].min(initial=gap))
    return max(min(spread / 100, gap / 25), spread * 1e-8), spread * max(len(tables) - 1, 1)


class Survey:
    """The curves of rest points found so far, cut into pieces at their critical points and turns."""

    def __init__(self, varied: ParameterRange) -> None:
        self._varied = varied
        self._curves: list[Curve] = []
        self._searched: list[float] = []
        self._pieces: list[list[Sample]] = []
        self.critical: list[tuple[Floats, Kind]] = []
        self.notes: set[str] = set()
        self.lacks_branches = False

    def search(self, places: Sequence[float], progress: Progress | None) -> bool:
        """Follow each rest point at these places that lies on no known curve. Say whether there was one."""
        continuation, known = self._varied.continuation, len(self._curves)
        for index, place in enumerate(places):
            report = rising(part_of(progress, index, len(places)))
            report(0.0)
            self._searched.append(place)
            found = self._varied.search(place)
            self.notes.update(found.notes)
            self.notes.update(["A continuum of rest points is left out."] * bool(len(found.continua)))
            self.lacks_branches |= found.missing
            for count, logits in enumerate(found.isolated, 1):
                point = to_point(logits, place)
                if not self._varied.moves_points:
                    points = np.tile(point, (continuation.least_steps + 1, 1))
                    points[:, -1] = np.linspace(0, continuation.end, len(points))
                    self._add(Curve(points, finished=True))
                elif not any(continuation.passes_through(curve.points, point) for curve in self._curves):
                    self._add(continuation.curve_through(point))
                report(count / len(found.isolated))
        self.lacks_branches |= not self._curves and not self.notes
        return len(self._curves) > known and not self.lacks_branches

    def gaps(self) -> list[float]:
        """A place between each two neighbouring critical values that have had no search between them."""
        cuts = pairwise(sorted(point[-1] for point, _ in self.critical))
        return [
            (low + high) / 2
            for low, high in cuts
            if high - low > 10 * SAME_VALUE and not any(low < place < high for place in self._searched)
        ]

    def branches(self, low: float, high: float) -> tuple[Branch, ...]:
        """The pieces, as far as they lie between these values."""
        ends = self._varied.place_of(low), self._varied.place_of(high)
        cropped = (self._cropped(piece, *ends) for piece in self._pieces)
        return tuple(self._branch(samples) for samples in cropped if len(samples) > 1)

    def _add(self, curve: Curve) -> None:
        varied = self._varied
        self._curves.append(curve)
        self.lacks_branches |= not curve.finished
        samples = [varied.sample(point) for point in curve.points]
        pieces = [samples[:1]]
        for first, last in pairwise(samples):
            for bracket in refine(varied, first, last):
                middle = varied.sample((bracket[0].point + bracket[1].point) / 2)
                if not any(_coincide(middle.point, point) for point, _ in self.critical):
                    self.critical.append((middle.point, kind_of(varied, bracket)))
                pieces[-1].append(middle)
                pieces.append([middle])
            pieces[-1].append(last)
        shortest = min(SAME_VALUE / 10, varied.continuation.end / 10)
        for piece in pieces:
            # A pitchfork's prongs are one curve, which turns back with no change of stability.
            rises = np.diff([sample.point[-1] for sample in piece]) > 0
            turns = [0, *(np.flatnonzero(rises[1:] != rises[:-1]) + 1), len(piece) - 1]
            for begin, end in pairwise(turns):
                if abs(piece[end].point[-1] - piece[begin].point[-1]) > shortest:
                    self._pieces.append(sorted(piece[begin : end + 1], key=lambda sample: sample.point[-1]))

    def _cropped(self, piece: list[Sample], low: float, high: float) -> list[Sample]:
        samples = [sample for sample in piece if low <= sample.point[-1] <= high]
        for first, last in pairwise(sample.point for sample in piece):
            for edge in (edge for edge in (low, high) if first[-1] < edge < last[-1]):
                guess = first + (last - first) * (edge - first[-1]) / (last[-1] - first[-1])
                point = self._varied.continuation.correct(guess, np.eye(len(guess))[-1])
                samples += [] if point is None else [self._varied.sample(point)]
        return sorted(samples, key=lambda sample: sample.point[-1])

    def _branch(self, samples: list[Sample]) -> Branch:
        varied, middle = self._varied, samples[len(samples) // 2]
        votes = Counter(sample.spectrum.stability for sample in samples)
        # A branch is neutral where it ends in a critical point.
        stability = max(votes, key=lambda each: (each != "neutral", votes[each]))
        if 2 * sum(sample.spectrum.is_decisive for sample in samples) < len(samples):
            nearest = [
                min(piece, key=lambda each: abs(each.point[-1] - middle.point[-1])) for piece in self._pieces
            ]
            point, *others = varied.lowest.layout.softmax(
                logits_of(np.array([each.point for each in [middle, *nearest]]))
            )
            stability = stability_from_paths(
                varied.field_at(middle.point[-1]), point, middle.spectrum, np.array(others)
            )
            self.notes.add(FROM_PATHS)
        # An action that a projection holds at zero has no eigenvalue, so their number can change.
        count = min(len(sample.spectrum.eigenvalues) for sample in samples)
        return Branch(
            np.array([varied.value_of(sample.point[-1]) for sample in samples]),
            varied.policies(np.array([sample.point for sample in samples])),
            np.array([sample.spectrum.eigenvalues[:count] for sample in samples]),
            stability,
        )


def _coincide(point: Floats, other: Floats) -> bool:
    return bool(abs(point[-1] - other[-1]) < SAME_VALUE and abs(point - other).max() < SAME_PLACE)
