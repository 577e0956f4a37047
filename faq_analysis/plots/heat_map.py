"""A sweep's table as a heat map."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from faq_analysis.plots.canvas import text
from faq_analysis.plots.canvas.grids import Target, make_axes
from faq_analysis.plots.canvas.style import figure_of
from faq_env.support.checks import one_of

MOST_LABELS = 40
MOST_NUMBERS = 200
INCHES_PER_LETTER, MOST_LETTERS = 0.085, 60


def plot_sweep(table: pd.DataFrame, value: str = "rmse", ax: Target = None) -> Axes:
    """A square for each cell, coloured by its mean `value` over the starts.

    The settings that vary are shared out, in the plan's order, between the rows and the columns.
    """
    columns = list(table.columns)
    first_measure = columns.index(one_of("column", "start", columns)) + 1
    one_of("value", value, [name for name in columns[first_measure:] if name != "error"])
    if table[value].isna().all():
        raise ValueError(f"no cell has a value of {value}: choose another column")
    varying = [name for name in columns[: first_measure - 1] if table[name].nunique() > 1]
    labels = table[varying].map(_text)

    def side(names: list[str]) -> "pd.Series[str]":
        return labels[names].agg(", ".join, axis=1) if names else pd.Series("", table.index)

    split = min(
        range(len(varying), -1, -1), key=lambda n: side(varying[:n]).nunique() + side(varying[n:]).nunique()
    )
    sides = varying[:split], varying[split:]
    down, across = (side(names) for names in sides)
    means = table[value].groupby([down, across]).mean().unstack()
    grid = means.reindex(index=down.unique(), columns=across.unique()).to_numpy(float)

    rows, width = (min(count, MOST_LABELS) for count in grid.shape)
    is_slanted = across.str.len().max() > 6
    left, below = (INCHES_PER_LETTER * min(ticks.str.len().max(), MOST_LETTERS) for ticks in (down, across))
    inches = min(2.6 + left + 0.75 * width, 24), 2.4 + 0.36 * rows + 0.6 * below * is_slanted
    (axes,) = make_axes(ax, (1, 1), inches)
    room_across, room_down = text.room_of(axes)
    known = grid[np.isfinite(grid)]
    norm = LogNorm() if known.size and 0 < known.min() < known.max() / 20 else Normalize()
    image = axes.imshow(grid, norm=norm, cmap="viridis", aspect="auto", interpolation="none")
    figure_of(axes).colorbar(image, ax=axes, label=f"mean {value}")
    for axis, names, ticks, tick_room, length in (
        (axes.yaxis, sides[0], down.unique(), 0.7 * room_across, room_down),
        (axes.xaxis, sides[1], across.unique(), 0.7 * room_down, 0.6 * room_across),
    ):
        every = math.ceil(len(ticks) / MOST_LABELS)
        axis.set_ticks(
            range(0, len(ticks), every),
            [text.label(tick, tick_room, setting="xtick.labelsize") for tick in ticks[::every]],
        )
        axis.set_label_text(text.label(", ".join(names), length, lines=3))
    if is_slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    for row, column in np.argwhere(np.isfinite(grid)) if grid.size <= MOST_NUMBERS else ():
        colour = "black" if norm(grid[row, column]) > 0.55 else "white"
        axes.text(column, row, f"{grid[row, column]:.2g}", ha="center", va="center", color=colour, size=8)
    return axes


def _text(label: object) -> str:
    if label is None or label != label:
        return "–"
    return f"{label:.10g}" if isinstance(label, float) else str(label)
