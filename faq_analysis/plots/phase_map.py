"""A phase diagram's table as a map."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize, TwoSlopeNorm
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from faq_analysis.plots.canvas.grids import Target, make_axes
from faq_analysis.plots.canvas.style import figure_of, literal
from faq_env.support.arrays import Floats

LABELS = {
    "settled": "share of paths that settle",
    "rest_points": "rest points",
    "lyapunov": "largest Lyapunov exponent",
}
INCHES = (6.2, 4.8)
MOST_COUNTS = 10
MISSING = "0.8"
# Over fewer decades than this, a logarithmic axis is also marked at 2 and 5.
FEW_DECADES = 3


def plot_phase_diagram(
    table: pd.DataFrame,
    ax: Target = None,
    *,
    x_label: str = "x",
    y_label: str = "y",
    label: str | None = None,
) -> Axes:
    """A rectangle for each cell of `phase_diagram`'s table, coloured by its value, or grey if it has none.

    An axis whose values grow by equal factors is logarithmic. `label` names the colours.
    """
    if not isinstance(table, pd.DataFrame) or not {"x", "y", "value"} <= set(table.columns):
        raise TypeError("table must be phase_diagram's, with the columns x, y and value")
    grid = table.pivot(index="y", columns="x", values="value")
    values, measure = np.ma.masked_invalid(grid.to_numpy(float)), table.attrs.get("measure")
    if not values.count():
        raise ValueError("no cell has a finite value to draw")
    (axes,) = make_axes(ax, (1, 1), INCHES)
    edges = [
        _set_up(axes, name, places.to_numpy(float), words)
        for name, places, words in (("x", grid.columns, x_label), ("y", grid.index, y_label))
    ]
    colours, norm, counts = _colouring(values.compressed(), measure)
    mesh = axes.pcolormesh(
        *edges, values, cmap=colours.with_extremes(bad=MISSING), norm=norm, rasterized=True
    )
    name = LABELS.get(str(measure), "value") if label is None else literal(label)
    bar = figure_of(axes).colorbar(mesh, ax=axes, label=name)
    if counts is not None:
        middles = (norm.boundaries[1:] + norm.boundaries[:-1]) / 2
        bar.set_ticks(middles.tolist(), labels=[f"{count:g}" for count in counts])
        bar.minorticks_off()
    return axes


def _set_up(axes: Axes, name: str, places: Floats, words: str) -> Floats:
    """Label and scale one axis, and return the edges of its cells."""
    axis = getattr(axes, f"{name}axis")
    axis.set_label_text(literal(words))
    if len(places) == 1:
        axis.set_ticks(places)
        return places[0] + np.array([-0.5, 0.5]) * (abs(places[0]) or 1)
    if not (len(places) > 2 and places[0] > 0 and _unevenness(np.log(places)) < _unevenness(places)):
        return _edges(places)
    axes.set(**{f"{name}scale": "log"})
    if (decades := np.log10(places[-1] / places[0])) < FEW_DECADES:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades > 0.5 else "all"))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    return np.exp(_edges(np.log(places)))


def _unevenness(places: Floats) -> float:
    return float(np.diff(places).std() / np.diff(places).mean())


def _edges(places: Floats) -> Floats:
    middles = (places[1:] + places[:-1]) / 2
    return np.concatenate([[2 * places[0] - middles[0]], middles, [2 * places[-1] - middles[-1]]])


def _colouring(values: Floats, measure: str | None) -> tuple[Any, Any, Floats | None]:
    """A colour map, its norm and, if the values are a few counts, those counts."""
    viridis, counts = matplotlib.colormaps["viridis"], np.unique(values)
    if measure == "settled":
        return viridis, Normalize(0, 1), None
    if measure == "lyapunov" and counts[0] < 0 < counts[-1]:
        return matplotlib.colormaps["RdBu_r"], TwoSlopeNorm(0), None
    if len(counts) <= MOST_COUNTS and (counts == counts.round()).all():
        edges = np.append(counts, counts[-1] + 1) - 0.5
        shades = ListedColormap(viridis(np.linspace(0.2, 0.9, len(counts))))
        return shades, BoundaryNorm(edges, len(counts)), counts
    return viridis, Normalize(), None
