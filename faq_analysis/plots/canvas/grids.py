"""The axes that a plot draws on: new ones, or the caller's."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, ScaledTranslation
from numpy.typing import NDArray

from faq_analysis.plots.canvas.text import fitted_legend, place_of, room_of

Target = Axes | Sequence[Axes] | NDArray[Any] | None
# One Axes or, for a view with several, an array of them. That depends on the game, so it is left open.
Drawn = Any

MOST_COLUMNS = 6
WIDEST = 0.96  # of a figure's width
# A legend's largest shares of its axes' width and height.
BELOW, INSIDE = (1.1, 0.4), (0.9, 0.6)
SMALL_PRINT = 0.7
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


class _LabelMargins(Artist):
    """Tells a figure's layout how much room the text around axes of a fixed shape needs.

    The layout counts the slack beside such axes as room for text, then takes that slack away, and so cuts
    the text off. This artist claims the text's margins around the axes' whole place.
    """

    def __init__(self) -> None:
        super().__init__()
        self.set_clip_on(False)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        ax: Any = self.axes
        others = [artist for artist in ax.get_default_bbox_extra_artists() if artist is not self]
        with_text = ax.get_tightbbox(renderer, bbox_extra_artists=others, for_layout_only=True)
        return Bbox(place_of(ax).get_points() + with_text.get_points() - ax.bbox.get_points())


def keep_room_for_text(ax: Axes) -> None:
    if not any(isinstance(artist, _LabelMargins) for artist in ax.artists):
        ax.add_artist(_LabelMargins())


def as_drawn(axes: Sequence[Axes]) -> Drawn:
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)


def add_legend(
    axes: Sequence[Axes], entries: Sequence[Artist], own_figure: bool, shared: bool = False
) -> None:
    """One legend for these axes, or `shared` by their figure, which takes in that of an earlier plot."""
    last, tag = axes[-1], "shared legend" if shared else f"legend {id(axes[-1])}"
    figure = last.get_figure(root=True)
    assert figure is not None
    for earlier in [*figure.legends, last.get_legend()]:
        if earlier is not None and earlier.get_gid() == tag:
            own_figure, entries = earlier in figure.legends, [*_entries_of(earlier), *entries]
            earlier.remove()
    if not (named := {str(entry.get_label()): entry for entry in entries}):
        return
    handles, labels = list(named.values()), list(named)
    columns = range(min(len(labels), MOST_COLUMNS), 0, -1)
    if own_figure or shared:
        place = "outside lower center" if figure.get_constrained_layout() else "lower center"
        make = partial(figure.legend, handles, labels, loc=place, frameon=False)
        legend = fitted_legend(make, columns, (WIDEST * 72 * figure.get_figwidth(), np.inf))
    elif has_room_outside(last):
        make = partial(last.legend, handles, labels, frameon=False, columnspacing=1, **_below(last))
        width, height = np.multiply(room_of(last), BELOW)
        legend = fitted_legend(partial(make, handlelength=1.5), columns, (width, height))
    else:
        legend = legend_inside(
            last, partial(last.legend, handles, labels, **_clear_of_text(last)), len(labels)
        )
    legend.set_gid(tag)


def has_room_outside(ax: Axes) -> bool:
    """Whether the figure's layout would make room for a legend beside these axes."""
    figure = ax.get_figure(root=True)
    return figure is not None and figure.get_layout_engine() is not None and ax.get_in_layout()


def legend_inside(ax: Axes, make: Callable[..., Legend], entries: int) -> Legend:
    """A small legend over the plot, from `make` as in `fitted_legend`."""
    width, height = np.multiply(room_of(ax), INSIDE)
    columns = range(1, min(entries, MOST_COLUMNS) + 1)
    legend = fitted_legend(partial(make, framealpha=0.85), columns, (width, height), SMALL_PRINT)
    legend.set_zorder(10)
    return legend


def _entries_of(legend: Legend) -> list[Artist]:
    """At their full size, however far the legend had shrunk them."""
    entries = list(filter(None, legend.legend_handles))
    for entry in entries:
        if isinstance(entry, Line2D):
            entry.set_markersize(entry.get_markersize() / legend.markerscale)
    return entries


def _clear_of_text(ax: Axes) -> dict[str, Any]:
    """A legend's place inside the axes."""
    if ax.name == "3d":
        return {"loc": "upper left", "bbox_to_anchor": (0, 0.85)}  # A cube's title and labels are inside too.
    has_legend_of_actions = any(isinstance(artist, Legend) for artist in ax.artists)
    return {"loc": "lower left" if has_legend_of_actions else "best"}


def _below(ax: Axes) -> dict[str, Any]:
    """A legend's place under the axes and under their labels, however tall those are."""
    figure, with_labels = ax.get_figure(root=True), ax.get_tightbbox(bbox_extra_artists=[])
    assert figure is not None
    assert with_labels is not None
    drop = ScaledTranslation(0, (with_labels.y0 - ax.bbox.y0) / figure.dpi, figure.dpi_scale_trans)
    return {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + drop}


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
