"""The rest points of the flows and of the mean field."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from faq_analysis.equations.flow import to_logits
from faq_analysis.listing import Listing, counted, in_order, player_headings, policy_cells, report
from faq_analysis.rest_points.faces import face_points
from faq_analysis.rest_points.logit_equation import LogitEquation
from faq_analysis.rest_points.payoffs import Payoffs
from faq_analysis.rest_points.search import Roots, find_roots
from faq_analysis.rest_points.stability import (
    Eigenvalues,
    Stability,
    best_actions,
    flow_spectrum,
    mean_field_spectrum,
)
from faq_env.games.game import Labels
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join

if TYPE_CHECKING:
    from faq_analysis.theory.flows import Flow
    from faq_analysis.theory.mean_field import MeanField


class IncompleteWarning(UserWarning):
    """A search is known to have missed something."""


@dataclass(frozen=True, eq=False)
class RestPoint:
    """A joint policy that stands still. `eigenvalues` has the largest real part first.

    `log_policies` stays exact where a probability underflows. Only the mean field's have `q_values`.
    """

    policies: PerPlayer
    log_policies: PerPlayer
    eigenvalues: Eigenvalues
    stability: Stability
    q_values: PerPlayer | None = None
    actions: Labels | None = None

    def __repr__(self) -> str:
        return f"<RestPoint {' '.join(policy_cells(self.policies, self.actions))}, {self.stability}>"


@dataclass(frozen=True, eq=False, repr=False)
class RestPoints(Listing[RestPoint]):
    """The isolated rest points. `complete` is True only when it is certain that there are no others.

    `continua` has one point from each face of the simplex on which rest points form a continuum.
    """

    complete: bool
    continua: tuple[RestPoint, ...] = ()

    @property
    def continuum(self) -> bool:
        """Whether there are also rest points that are not isolated."""
        return bool(self.continua)

    def __repr__(self) -> str:
        rows = [[*player_headings(point.policies), "stability", "leading eigenvalue"] for point in self[:1]]
        rows += [
            [*policy_cells(point.policies, point.actions), point.stability, _leading(point)] for point in self
        ]
        kind = "isolated rest point" if self.continuum else "rest point"
        return report(counted(len(self), kind), rows, self.notes)


def flow_rest_points(flow: "Flow") -> RestPoints:
    payoffs = Payoffs(flow)
    return _logit_rest_points(payoffs) if payoffs.decay.any() else _replicator_rest_points(payoffs)


def mean_field_rest_points(field: "MeanField") -> RestPoints:
    """At rest Q_i = u_i + γ max Q, so the policies are the flow's. Their stability is not."""
    payoffs = Payoffs(flow_at_rest_with(field))
    found = _logit_rest_points(payoffs)
    points, has_kink = [], False
    for point in found:
        play = payoffs.at(join(point.log_policies))
        spectrum = mean_field_spectrum(field, payoffs, play)
        q_values = []
        for rule, rewards, table, best, rates in zip(
            field.rules,
            field.layout.split(play.rewards),
            field.game.payoffs,
            field.layout.split(best_actions(payoffs, play)),
            field.update_rates(point.policies),
            strict=True,
        ):
            q_values.append(rewards + (table.mean() + rule.gamma * rewards.max()) / (1 - rule.gamma))
            # Where all of a player's actions learn equally fast, max Q moves them together.
            has_kink |= bool(rule.gamma > 0 and best.sum() > 1 and np.ptp(rates) > 1e-6 * rates.max())
        points.append(replace(point, **vars(spectrum), q_values=tuple(q_values)))
    kink = "Some actions tie for max Q, which has no slope there: the eigenvalues use the mean of its slopes."
    return replace(found, items=tuple(points), notes=found.notes + (kink,) * bool(has_kink))


def flow_at_rest_with(field: "MeanField") -> "Flow":
    """The flow whose rest points have the same policies."""
    from faq_analysis.theory.flows import ReplicatorEntropy

    field.check_constant()
    temperatures: list[Any] = [rule.temperature for rule in field.rules]
    return ReplicatorEntropy(field.game, temperatures, leniency=[rule.leniency for rule in field.rules])


def search_notes(roots: Roots) -> tuple[str, ...]:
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


def _logit_rest_points(payoffs: Payoffs) -> RestPoints:
    roots = find_roots(LogitEquation.of(payoffs))
    notes = search_notes(roots)
    if roots.missing:
        warnings.warn(f"Rest points of {payoffs.game!r}. {notes[0]}", IncompleteWarning, stacklevel=4)
    return RestPoints(_points(payoffs, roots.logits), notes, roots.complete)


def _replicator_rest_points(payoffs: Payoffs) -> RestPoints:
    found = face_points(payoffs)
    notes = []
    if len(found.continua):
        faces = counted(len(found.continua), "face")
        notes.append(f"There is also a continuum of rest points, on {faces} of the simplex.")
    exact = payoffs.is_bilinear or sum(actions > 1 for actions in payoffs.layout.shape) < 2
    if not exact:
        notes.append("The list may be incomplete: points at which several players mix come from a search.")
    isolated, continua = (_points(payoffs, to_logits(own)) for own in (found.isolated, found.continua))
    return RestPoints(isolated, tuple(notes), exact, continua)


def _points(payoffs: Payoffs, logits: Floats) -> tuple[RestPoint, ...]:
    points, split = [], payoffs.layout.split
    for own in logits[in_order(np.exp(logits))]:
        play = payoffs.at(own)
        logs = np.where((play.policies > 0) | (payoffs.decay > 0), own, -np.inf)
        spectrum = vars(flow_spectrum(payoffs, play))
        points.append(RestPoint(split(play.policies), split(logs), **spectrum, actions=payoffs.game.actions))
    return tuple(points)


def _leading(point: RestPoint) -> str:
    if not len(point.eigenvalues):
        return "-"
    leading = point.eigenvalues[0]
    real, imaginary = (part * (abs(part) > 1e-7 * abs(leading)) + 0 for part in (leading.real, leading.imag))
    return f"{real:.4g}" + (f" ± {abs(imaginary):.4g}i" if imaginary else "")
