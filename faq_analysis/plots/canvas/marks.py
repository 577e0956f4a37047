"""Rest points and Nash equilibria, as marks on a view."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from faq_analysis.equilibria.pareto import pareto_optimal
from faq_analysis.measures.one_state import as_plain
from faq_analysis.nash.equilibria import Equilibria, nash_equilibria
from faq_analysis.plots.canvas.views import SpaceView
from faq_analysis.rest_points.points import RestPoint
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.mean_field import MeanField
from faq_analysis.theory.states.layout import joined
from faq_env.support.layout import join

MARK: dict[str, Any] = {"linestyle": "", "markeredgecolor": "black", "zorder": 6, "clip_on": False}
REST_POINTS: dict[str, dict[str, Any]] = {
    "stable": {"marker": "D", "markersize": 6, "color": "black"},
    "unstable": {"marker": "D", "markersize": 6, "color": "white"},
    "neutral": {
        "marker": "D",
        "markersize": 6,
        "color": "black",
        "fillstyle": "left",
        "markerfacecoloralt": "white",
    },
}
# A disc behind the flow's diamond, filled in the same way.
OF_THE_MEAN_FIELD: dict[str, Any] = {"marker": "o", "markersize": 13, "zorder": 5.8}
SAME_POINT = 1e-6
NASH: dict[str, Any] = {
    "marker": "*",
    "markersize": 16,
    "color": "#F0E442",
    "markeredgewidth": 0.6,
    "zorder": 5.5,
}
# A frame around whatever else marks the same corner.
PARETO: dict[str, Any] = {
    "marker": "s",
    "markersize": 16,
    "markerfacecolor": "none",
    "markeredgecolor": "#009E73",
    "markeredgewidth": 1.6,
    "zorder": 5.4,
}


def mark_rest_points(view: SpaceView, flow: Flow | MeanField) -> list[Line2D]:
    """Draw them, and return the legend's entries."""
    return _mark(
        view, _rest_points(flow), "the flow" if isinstance(flow, Flow) else "the mean field", "{}", {}
    )


def mark_where_mean_field_differs(view: SpaceView, field: MeanField, flow: Flow | None) -> list[Line2D]:
    """The same for the mean field's, but for those that `flow` has too, with the same stability."""
    marked = [] if flow is None or flow.knots else _rest_points(flow)

    def is_marked(point: RestPoint) -> bool:
        alike = [joined(view.game, other.policies) for other in marked if other.stability == point.stability]
        return any(abs(place - joined(view.game, point.policies)).max() < SAME_POINT for place in alike)

    differing = [point for point in _rest_points(field) if not is_marked(point)]
    return _mark(view, differing, "the mean field", "mean field {}", OF_THE_MEAN_FIELD)


def _rest_points(model: Flow | MeanField) -> Sequence[RestPoint]:
    try:
        return list(model.rest_points())
    except ValueError as refusal:
        warnings.warn(f"the rest points are not marked: {refusal}", stacklevel=5)
        return []


def _mark(
    view: SpaceView, points: Sequence[RestPoint], model: str, gid: str, shape: dict[str, Any]
) -> list[Line2D]:
    entries = []
    for stability, filling in REST_POINTS.items():
        if places := [joined(view.game, point.policies) for point in points if point.stability == stability]:
            look = MARK | filling | shape
            view.mark(np.array(places), gid=gid.format(stability), **look)
            entries.append(Line2D([], [], label=f"{stability} rest point of {model}", **look))
    return entries


def mark_solutions(view: SpaceView, nash: bool | Equilibria, pareto: bool) -> list[Line2D]:
    """Draw the Nash equilibria, which may have been found already, and the Pareto-optimal joint actions."""
    entries = []
    if nash:
        found = nash if isinstance(nash, Equilibria) else nash_equilibria(as_plain(view.game))
        view.mark(np.array([join(each.policies) for each in found]), gid="nash", **MARK | NASH)
        entries.append(Line2D([], [], label="Nash equilibrium", **MARK | NASH))
    if pareto:
        optima = zip(view.game.shape, np.nonzero(pareto_optimal(as_plain(view.game))), strict=True)
        view.mark(join([np.eye(count)[actions] for count, actions in optima]), gid="pareto", **MARK | PARETO)
        label = "in a Pareto optimum" if view.in_triangles else "Pareto optimum"
        entries.append(Line2D([], [], label=label, **MARK | PARETO))
    return entries
