"""The axes that a plot draws on: new ones, or the caller's."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from numpy.typing import NDArray

Target = Axes | Sequence[Axes] | NDArray[Any] | None
# One Axes or, for a view with several, an array of them. That depends on the game, so it is left open.
Drawn = Any

LEGEND_COLUMN_INCHES = 2.1
PAD = 0.08  # inches
GAP = 0.22  # between insets, as a share of their size


def make_axes(
    target: Target, shape: tuple[int, int], inches: tuple[float, float], projection: str = "rectilinear"
) -> list[Any]:
    """Axes in rows and columns, on a new figure of `inches` or on `target`.

    Given one Axes where several are needed, or one of another projection, it draws on insets.
    """
    rows, columns = shape
    if target is None:
        # Through pyplot, so that plt.show() and notebooks find the figure. It needs no screen.
        import matplotlib.pyplot as plt

        figure = plt.figure(
            figsize=(inches[0] * _font_scale(), inches[1] * _font_scale()),
            layout=ConstrainedLayoutEngine(h_pad=PAD, w_pad=PAD),
        )
        return list(figure.subplots(rows, columns, squeeze=False, subplot_kw={"projection": projection}).flat)
    given = list(np.ravel(np.array(target, dtype=object)))
    if not all(isinstance(ax, Axes) for ax in given):
        raise TypeError(f"ax must be matplotlib Axes, or a list of them, not {target!r}")
    if len(given) == rows * columns:
        return [ax if ax.name == projection else _insets(ax, (1, 1), projection)[0] for ax in given]
    if len(given) != 1:
        raise ValueError(
            f"this plot has {rows * columns} panels: ax must be as many Axes or one, not {len(given)}"
        )
    return _insets(given[0], shape, projection)


def as_drawn(axes: Sequence[Axes]) -> Drawn:
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)


def add_legend(axes: Sequence[Axes], entries: Sequence[Artist], own_figure: bool) -> None:
    """One legend for these axes, which takes in that of an earlier plot on them."""
    last, tag = axes[-1], f"legend {id(axes[-1])}"
    figure = last.get_figure(root=True)
    assert figure is not None
    for earlier in [*figure.legends, last.get_legend()]:
        if earlier is not None and earlier.get_gid() == tag:
            own_figure, entries = earlier in figure.legends, [*filter(None, earlier.legend_handles), *entries]
            earlier.remove()
    if not (named := {str(entry.get_label()): entry for entry in entries}):
        return
    handles, labels = list(named.values()), list(named)
    if own_figure:
        columns = int(figure.get_figwidth() / (LEGEND_COLUMN_INCHES * _font_scale())) or 1
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    elif figure.get_layout_engine() is None:
        # Nothing would make room for a legend outside the axes.
        legend = last.legend(handles, labels, fontsize="x-small", framealpha=0.85)
        legend.set_zorder(10)
    else:
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3.6}
        legend = last.legend(handles, labels, ncols=2, frameon=False, **below)
    legend.set_gid(tag)


def _font_scale() -> float:
    """Sizes here are for 10-point text. A slide's larger text gets a larger figure."""
    return max(matplotlib.rcParams["font.size"] / 10, 1.0)


def _insets(ax: Axes, shape: tuple[int, int], projection: str) -> list[Axes]:
    ax.set_axis_off()
    rows, columns = shape
    width, height = (1 / (count + GAP * (count - 1)) for count in (columns, rows))
    return [
        ax.inset_axes(
            (column * width * (1 + GAP), (rows - 1 - row) * height * (1 + GAP), width, height),
            projection=projection,
        )
        for row, column in np.ndindex(shape)
    ]
