"""A flow's rest points, by the surest method that its kind allows."""

import copy
import warnings
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from faq_analysis.equations.flow import exact_logs, to_logits
from faq_analysis.listing import counted, in_order
from faq_analysis.logit.equation import LogitEquation
from faq_analysis.logit.search import Roots, Tally, find_roots, symmetric_roots
from faq_analysis.nash.equilibria import nash_equilibria
from faq_analysis.rest_points.any_velocity import search_rest_points
from faq_analysis.rest_points.face_search import FacePoints
from faq_analysis.rest_points.faces import face_points
from faq_analysis.rest_points.mean_fields.roots import SEARCHED
from faq_analysis.rest_points.mean_fields.with_states import search_flow
from faq_analysis.rest_points.nash import equilibrium_points
from faq_analysis.rest_points.points import IncompleteWarning, RestPoint, RestPoints
from faq_analysis.rest_points.stability.closed_forms import spectrum_at
from faq_analysis.rest_points.stability.nearby_paths import FROM_PATHS, stability_from_paths
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.states.flow import StateFlowField
from faq_analysis.theory.vector_fields.base import PolicyField, VectorField
from faq_analysis.theory.vector_fields.given import GivenField
from faq_env.support.arrays import Floats
from faq_env.support.checks import true_or_false

# Log probabilities that differ by less than this share are the same.
ALIKE = 1e-6

# Basins and figures ask for the same rest points again. Each answer is kept with whether some are missing.
_FOUND: WeakKeyDictionary[PolicyField, dict[bool, tuple[RestPoints, bool]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Places:
    """Where rest points are, as log policies (point, action). `missing` says that some surely are not."""

    isolated: Floats
    continua: Floats
    notes: tuple[str, ...]
    missing: bool = False

    @property
    def complete(self) -> bool:
        return not self.notes


def flow_rest_points(flow: Flow, symmetric: bool = False) -> RestPoints:
    flow.check_constant()
    if isinstance(flow.vector_field, StateFlowField) and not true_or_false("symmetric", symmetric):
        return search_flow(flow.vector_field)
    if true_or_false("symmetric", symmetric) and not flow.is_symmetric:
        raise ValueError(
            f"symmetric=True needs a symmetric game, and the same parameters for all players, not {flow!r}"
        )
    field = flow.vector_field
    # A user's function may read variables that have changed since.
    found = {} if isinstance(field, GivenField) else _FOUND.setdefault(field, {})
    if symmetric not in found:
        places = find_places(field, symmetric)
        found[symmetric] = _with_stability(field, places, symmetric), places.missing
    points, missing = found[symmetric]
    if missing:
        warnings.warn(f"Rest points of {flow.game!r}. {points.notes[0]}", IncompleteWarning, stacklevel=4)
    return copy.deepcopy(points)


def _with_stability(field: PolicyField, places: Places, symmetric: bool) -> RestPoints:
    everywhere, split = np.exp(np.vstack([places.isolated, places.continua])), field.layout.split
    points: dict[bool, list[RestPoint]] = {True: [], False: []}
    used_paths, actions = False, field.rewards.game.actions
    for is_isolated, rows in (True, places.isolated), (False, places.continua):
        for logs in rows[in_order(np.exp(rows))]:
            policies, spectrum = field.layout.softmax(logs), spectrum_at(field, logs, symmetric)
            stability = spectrum.stability
            if is_isolated and not spectrum.is_decisive:
                stability = stability_from_paths(field, policies, spectrum, everywhere, symmetric)
                used_paths = True
            exact = exact_logs(logs)
            points[is_isolated].append(
                RestPoint(split(policies), split(exact), spectrum.eigenvalues, stability, actions=actions)
            )
    notes = list(places.notes)
    if points[False]:
        faces = counted(len(points[False]), "face")
        notes.insert(0, f"There is also a continuum of rest points, on {faces} of the simplex.")
    notes += [FROM_PATHS] * used_paths
    return RestPoints(tuple(points[True]), tuple(notes), places.complete, tuple(points[False]))


def find_places(field: PolicyField, symmetric: bool = False) -> Places:
    rewards, shape = field.rewards, field.layout.shape
    rewards.check_size()
    if field.rests_at == "logit":
        return _logit_places(LogitEquation.of(rewards, field.temperatures), symmetric)
    if field.rests_at == "indifference":
        is_exact = rewards.is_bilinear or sum(actions > 1 for actions in shape) < 2
        note = "The list may be incomplete: points at which several players mix come from a search."
        return _places(face_points(rewards, symmetric), (note,) * (not is_exact))
    if field.rests_at == "nash" and rewards.tables.leniency.max() == 1:
        equilibria = nash_equilibria(rewards.game)
        notes = () if equilibria.complete else equilibria.notes
        if not equilibria.continuum or (equilibria.complete and len(shape) == 2 and not symmetric):
            places = _places(equilibrium_points(equilibria), notes)
            return replace(places, isolated=_alike(places.isolated, len(shape))) if symmetric else places
    note = "The list may be incomplete: it comes from a search on the faces of the simplex."
    return _places(search_rest_points(field, symmetric), (note,))


def goes_to_one_point(field: VectorField) -> bool:
    """Whether a theorem says that every path from the interior ends at the only rest point."""
    if not (isinstance(field, PolicyField) and field.averages_responses):
        return False
    return LogitEquation.of(field.rewards, field.temperatures).has_one_root()


def _places(found: FacePoints, notes: tuple[str, ...]) -> Places:
    return Places(to_logits(found.isolated), to_logits(found.continua), notes)


def _logit_places(equation: LogitEquation, symmetric: bool) -> Places:
    roots = find_roots(equation)
    none = roots.logits[:0]
    if not symmetric:
        return Places(roots.logits, none, _search_notes(roots), roots.missing)
    players = equation.rewards.game.players
    if roots.complete:
        return Places(_alike(roots.logits, players), none, ())
    tally = Tally(equation)
    tally.add(_alike(np.vstack([roots.logits, symmetric_roots(equation)]), players))
    return Places(np.reshape(tally.roots, (-1, none.shape[1])), none, (SEARCHED,))


def _alike(logs: Floats, players: int) -> Floats:
    """The rows in which all play alike, made exactly so."""
    copied = np.tile(logs[:, : logs.shape[1] // players], players)
    return copied[np.isclose(logs, copied, rtol=ALIKE, atol=ALIKE).all(axis=1)]


def _search_notes(roots: Roots) -> tuple[str, ...]:
    """What a search for the logit equation's roots leaves open."""
    if roots.complete:
        return ()
    if roots.missing:
        return (f"The list is incomplete: the points' indices sum to {sum(roots.indices)}, not to 1.",)
    if not roots.saturated:
        return ("The list may well be incomplete: the search was still finding rare points at its limit.",)
    if not all(roots.indices):
        return ("The list may be incomplete: a point is on a bifurcation, so the indices cannot check it.",)
    return ("The list may be incomplete: the indices sum to 1, as they must, but a pair could be missing.",)
