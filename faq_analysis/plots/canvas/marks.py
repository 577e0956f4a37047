"""Rest points and Nash equilibria, as marks on a view."""

import warnings
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from faq_analysis.equilibria.nash import nash_equilibria
from faq_analysis.plots.canvas.views import SpaceView
from faq_analysis.theory.flows import Flow
from faq_env.games.game import Game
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
NASH: dict[str, Any] = {
    "marker": "*",
    "markersize": 16,
    "color": "#F0E442",
    "markeredgewidth": 0.6,
    "zorder": 5.5,
}


def mark_rest_points(view: SpaceView, flow: Flow) -> list[Line2D]:
    """Draw them, and return the legend's entries."""
    try:
        points, entries = flow.rest_points(), []
    except ValueError as refusal:
        warnings.warn(f"the rest points are not marked: {refusal}", stacklevel=4)
        return []
    for stability, look in REST_POINTS.items():
        if own := [join(point.policies) for point in points if point.stability == stability]:
            view.mark(np.array(own), gid=stability, **MARK | look)
            entries.append(Line2D([], [], label=f"{stability} rest point", **MARK | look))
    return entries


def mark_equilibria(view: SpaceView, game: Game) -> list[Line2D]:
    view.mark(np.array([join(each.policies) for each in nash_equilibria(game)]), gid="nash", **MARK | NASH)
    return [Line2D([], [], label="Nash equilibrium", **MARK | NASH)]
