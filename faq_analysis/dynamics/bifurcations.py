"""Every branch of rest points over a range of one parameter."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faq_analysis.dynamics.critical_points import Kind, kind_of, refine
from faq_analysis.dynamics.free_parameter import Family, Model, Sample
from faq_analysis.listing import counted, player_headings, policy_cells, report
from faq_analysis.rest_points.continuation import Curve, logits_of, to_point
from faq_analysis.rest_points.points import IncompleteWarning
from faq_analysis.rest_points.search import find_roots
from faq_analysis.rest_points.stability import Eigenvalues, Stability
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import whole_number

# Critical points this close, in the continuation's coordinates, are one.
SAME_VALUE = 2e-7
SAME_PLACE = 1e-3
# A branch has many chances to be found, so each search can be lighter than a lone one.
EFFORT = 0.1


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

    game: Game
    parameter: str
    player: int | None
    between: tuple[float, float]
    branches: tuple[Branch, ...]
    critical_points: tuple[CriticalPoint, ...]
    critical_values: tuple[float, ...]
    notes: tuple[str, ...]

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
    model: Model, parameter: str, between: Sequence[float], *, player: int | None = None, searches: int = 25
) -> Bifurcation:
    """Follow the rest points as "temperature" or, in a mean field, "gamma" runs over `between`.

    Every player takes the value, unless `player` names one. The rest points are sought at `searches` values
    and between the critical ones, and each new one is followed both ways.

    >>> from faq_analysis import ReplicatorEntropy
    >>> diagram = bifurcation(ReplicatorEntropy("stag_hunt"), "temperature", between=(0.05, 2.0))
    >>> [(point.kind, round(point.value, 6)) for point in diagram.critical_points]
    [('fold', 0.27863)]
    """
    family = Family(model, parameter, between, player)
    places = np.linspace(0, family.continuation.end, whole_number("searches", searches, least=2))
    survey = Survey(family)
    survey.search(places if family.moves_points else places[:1])
    while family.moves_points and survey.search(survey.gaps()):
        pass

    notes = []
    if survey.lacks_branches:
        notes.append("The diagram is incomplete: some rest points could not be found or followed.")
        warnings.warn(f"Bifurcations of {model.game!r}. {notes[0]}", IncompleteWarning, stacklevel=2)
    elif not survey.certain:
        notes.append("The diagram may be incomplete: its branches come from a search for rest points.")
    critical = sorted(survey.critical, key=lambda each: each[0][-1])
    is_new = np.diff([point[-1] for point, _ in critical], prepend=-np.inf) > SAME_VALUE
    points = [
        CriticalPoint(family.value_of(point), kind, _policies(family, point)) for point, kind in critical
    ]
    values = tuple(point.value for point, new in zip(points, is_new, strict=True) if new)
    ends = (family.low, family.high)
    return Bifurcation(
        model.game, parameter, player, ends, tuple(survey.branches), tuple(points), values, tuple(notes)
    )


class Survey:
    """The curves of rest points found so far, cut into branches at their critical points."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._curves: list[Curve] = []
        self._searched: list[float] = []
        self.branches: list[Branch] = []
        self.critical: list[tuple[Floats, Kind]] = []
        self.certain, self.lacks_branches = True, False

    def search(self, places: Iterable[float]) -> bool:
        """Follow each rest point at these places that lies on no known curve. Say whether there was one."""
        continuation, known = self._family.continuation, len(self._curves)
        for place in places:
            self._searched.append(place)
            roots = find_roots(continuation.equation_at(place), EFFORT if self._family.moves_points else 1)
            self.certain &= roots.complete
            # At other places, curves from elsewhere supply the partner of any point that was found.
            self.lacks_branches |= roots.missing and (
                place == continuation.end or not self._family.moves_points
            )
            for logits, index in zip(roots.logits, roots.indices, strict=True):
                point = to_point(logits, place)
                if not self._family.moves_points:
                    points = np.tile(point, (continuation.least_steps + 1, 1))
                    points[:, -1] = np.linspace(0, continuation.end, len(points))
                    self._add(Curve(points, finished=True))
                elif index and not any(continuation.passes_through(c.points, point) for c in self._curves):
                    self._add(continuation.curve_through(point))
        self.lacks_branches |= not self._curves
        return len(self._curves) > known and not self.lacks_branches

    def gaps(self) -> list[float]:
        """A place between each two neighbouring critical values that have had no search between them."""
        cuts = pairwise(sorted(point[-1] for point, _ in self.critical))
        return [
            (low + high) / 2
            for low, high in cuts
            if high - low > 10 * SAME_VALUE and not any(low < place < high for place in self._searched)
        ]

    def _add(self, curve: Curve) -> None:
        family = self._family
        self._curves.append(curve)
        self.lacks_branches |= not curve.finished
        samples = [family.sample(point) for point in curve.points]
        pieces = [samples[:1]]
        for first, last in pairwise(samples):
            for bracket in refine(family, first, last):
                middle = family.sample((bracket[0].point + bracket[1].point) / 2)
                if not any(_coincide(middle.point, point) for point, _ in self.critical):
                    self.critical.append((middle.point, kind_of(family, bracket)))
                pieces[-1].append(middle)
                pieces.append([middle])
            pieces[-1].append(last)
        shortest = min(SAME_VALUE / 10, family.continuation.end / 10)
        for piece in pieces:
            # A pitchfork's prongs are one curve, which turns back with no change of stability.
            rises = np.diff([sample.point[-1] for sample in piece]) > 0
            turns = [0, *(np.flatnonzero(rises[1:] != rises[:-1]) + 1), len(piece) - 1]
            for begin, end in pairwise(turns):
                if abs(piece[end].point[-1] - piece[begin].point[-1]) > shortest:
                    self.branches.append(_branch(family, piece[begin : end + 1]))


def _coincide(point: Floats, other: Floats) -> bool:
    return bool(abs(point[-1] - other[-1]) < SAME_VALUE and abs(point - other).max() < SAME_PLACE)


def _policies(family: Family, points: Floats) -> PerPlayer:
    layout = family.payoffs.layout
    return layout.split(layout.softmax(logits_of(points)))


def _branch(family: Family, samples: list[Sample]) -> Branch:
    samples = sorted(samples, key=lambda sample: sample.point[-1])
    votes = Counter(sample.spectrum.stability for sample in samples)
    # A branch is neutral where it ends in a critical point.
    stability = max(votes, key=lambda each: (each != "neutral", votes[each]))
    return Branch(
        np.array([family.value_of(sample.point) for sample in samples]),
        _policies(family, np.array([sample.point for sample in samples])),
        np.array([sample.spectrum.eigenvalues for sample in samples]),
        stability,
    )
