"""Titles, labels and legends that fit the room they have. Lengths are in points."""

import functools
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.textpath import text_to_path

from faq_analysis.plots.canvas.style import figure_of, literal
from faq_env.games.any_game import AnyGame
from faq_env.support.text import printable

# On a screen, letters are rounded to whole pixels and come out a little wider.
SLACK = 1.08
MOST_CHARACTERS = 400
# A legend that is too large even in one column tries these shares of its font size.
SHRINKING = (1.0, 0.85, 0.7, 0.6, 0.5)
# What the actions of the catalogue's markets are, by the end of the game's name.
VALUE_NAMES = {"bertrand": "price", "cournot": "quantity", "auction": "bid"}


def room_of(ax: Axes) -> tuple[float, float]:
    """The width and height of the place that the axes were given."""
    width, height = place_of(ax).size * _points_per_pixel(ax)
    return width, height


def place_of(ax: Axes) -> Any:
    """That place in pixels. Axes of a fixed shape fill only a part of it."""
    locator: Any = ax.get_axes_locator()
    parent: Any = ax.figure
    place = locator(ax, None) if locator else ax.get_position(original=True)
    return place.transformed(parent.transSubfigure)


def font_size(setting: str) -> float:
    """That of one of matplotlib's settings, such as "axes.titlesize"."""
    settings: Any = matplotlib.rcParams
    return FontProperties(size=settings[setting]).get_size_in_points()


def fits(words: str, room: float) -> bool:
    """Whether they do, on one line, as an axis's label."""
    return _width(words) * font_size("axes.labelsize") * SLACK <= room


def title(ax: Axes, name: str, after: str = "", lines: int = 2, share: float = 1.0) -> str:
    """A user's `name`, wrapped to a `share` of the axes' width and cut short if need be, and then `after`."""
    name = name.strip()[:MOST_CHARACTERS]

    def keeping(count: int) -> str:
        return (name if count == len(name) else name[:count].rstrip() + "…") + after

    return _fitted(keeping, len(name), share * room_of(ax)[0], font_size("axes.titlesize"), lines)


def title_figure(ax: Axes, name: str) -> None:
    """A user's `name` over the whole figure, whose panels have titles of their own."""
    figure = figure_of(ax)
    figure.suptitle(label(name, 0.9 * 72 * figure.get_figwidth(), setting="figure.titlesize"))


def label(name: str, room: float, form: str = "{}", lines: int = 1, setting: str = "axes.labelsize") -> str:
    """`form` around a user's `name`. A long one loses its middle, since names often differ at the end."""
    name = " ".join(name.split())

    def keeping(count: int) -> str:
        ends = name[: (count + 1) // 2], name[len(name) - count // 2 :]
        return form.format(name if count == len(name) else "…".join(ends))

    return _fitted(keeping, min(len(name), MOST_CHARACTERS), room, font_size(setting), lines)


def probability_label(player: int, action: str, room: float, lines: int = 2) -> str:
    return label(action, room, f"player {player}: P({{}})", lines)


def value_name(game: AnyGame) -> str:
    return VALUE_NAMES.get(game.name.rpartition("_")[2], "action's value")


def legend_label(name: str, room: float, form: str = "{}") -> str:
    return label(name, room, form, setting="legend.fontsize")


def fitted_legend(
    make: Callable[..., Legend], columns: Sequence[int], room: tuple[float, float], scale: float = 1.0
) -> Legend:
    """The first `make(ncols=…, fontsize=…, …)` that fits in `room`, trying `columns` before smaller text."""
    tries = [(count, share) for share in SHRINKING for count in columns]
    for count, share in tries:
        legend = make(ncols=count, fontsize=scale * share * font_size("legend.fontsize"), markerscale=share)
        # Measuring at the place that matplotlib thinks best would search all the data.
        box = legend.get_children()[0].get_window_extent()
        size = np.array([box.width, box.height]) * _points_per_pixel(legend)
        if (size <= room).all() or (count, share) == tries[-1]:
            break
        legend.remove()
    return legend


def _points_per_pixel(artist: Artist) -> float:
    figure = artist.get_figure(root=True)
    assert figure is not None
    return 72 / figure.dpi


def _fitted(keeping: Callable[[int], str], most: int, room: float, size: float, lines: int) -> str:
    """The text that keeps the most characters and still fits in this many lines."""

    def wrapped(count: int) -> list[str]:
        return _wrapped(keeping(count), room / (size * SLACK))

    if len(wrapped(most)) > lines:
        too_many = bisect_left(range(most), True, key=lambda count: len(wrapped(count)) > lines)
        most = max(too_many - 1, min(most, 2))
    return "\n".join(map(literal, wrapped(most)))


def _wrapped(text: str, room: float) -> list[str]:
    """Lines no wider than `room` font sizes. They break after a word or a _, and within a long word."""
    lines = []
    for paragraph in filter(str.strip, text.splitlines()):
        line = ""
        for word in re.findall(r" ?[^ _]+_*| ?_+", printable(" ".join(paragraph.split()))):
            for piece in [word] if _width(word) <= room else word:
                if line and _width(line + piece) > room:
                    lines.append(line)
                    line = ""
                line = (line + piece).lstrip()
        lines.append(line)
    return lines


def _width(text: str) -> float:
    font = FontProperties(size=100)
    return sum(_character_width(character, font) for character in text) / 100


@functools.lru_cache(maxsize=4096)
def _character_width(character: str, font: FontProperties) -> float:
    # Between two letters, so that the space around it counts.
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"H{character}H", "HH")
    )
    return between - without
