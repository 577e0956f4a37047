"""The look that all figures share."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from faq_env.support.text import printable

# Okabe & Ito's palette, which is safe for colour blindness, without its pale yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
ARROW_GREY = "0.72"

MEAN: dict[str, Any] = {"linewidth": 2.6, "solid_capstyle": "round", "zorder": 3}
FLOW_PATH: dict[str, Any] = {"color": "black", "linewidth": 0.9, "linestyle": (0, (3, 2)), "zorder": 4}
START: dict[str, Any] = {
    "marker": "o",
    "markersize": 6,
    "markeredgecolor": "black",
    "linestyle": "",
    "zorder": 5,
}
MEAN_FIELD: dict[str, Any] = {"color": "black", "linewidth": 1.4, "linestyle": (0, (1, 1.3)), "zorder": 4}
BAND_EDGE: dict[str, Any] = {"edgecolor": "0.25", "linewidth": 0.5, "zorder": 2.5}
BAND_OPACITY = 0.15
RUN_WIDTH = 0.7
FIGURE_INCHES = (5.6, 6.0)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def colours(count: int) -> list[Any]:
    """`count` different colours."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [tuple(shade) for shade in matplotlib.colormaps["viridis"](np.linspace(0, 0.95, count))]


def run_opacity(runs: int) -> float:
    """Fainter as the runs grow in number, down to what eight bits of colour still show."""
    return min(0.45, max(1.2 / runs**0.5, 0.02))


def percent(share: float) -> str:
    """In whole percent, but never 0% of some or 100% of not all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def literal(text: str) -> str:
    """A user's text, safe from matplotlib's reading of $…$ as mathematics."""
    return printable(text).replace("$", r"\$")


def figure_of(drawn: Any) -> Figure:
    """The figure of whatever a plot returned."""
    return np.ravel(drawn)[0].get_figure(root=True)
