"""Policies against time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, ScalarFormatter
from numpy.typing import NDArray

from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.base_view import Mover, Times, View
from faq_analysis.plots.canvas.grids import has_room_outside, legend_inside
from faq_analysis.plots.canvas.observations import (
    Part,
)
from faq_analysis.plots.canvas.spaces import square
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, Indices

# A player with more actions is drawn by its leading ones.
MOST_ACTIONS, LEADING_ACTIONS = 12, 6
# Shares of a panel's width. The actions' names take theirs from the panel, and so from under its title.
ACTION_NAME_SHARE, TITLE_SHARE = 0.3, 0.8
SHARES = ("probability", "share of play")
# Of a panel for one observation, beside others.
NARROW_INCHES = 2.1
# Records count as logarithmic when half of them lie in this first share of the run.
CROWDED = 0.1


@dataclass
class Strip:
    """A panel against time, and what it shows of a player.

    Each of the `actions` gets a line. Given their `values`, the one line is the mean value instead.
    """

    ax: Axes
    player: int
    part: Part
    actions: Indices
    values: Floats | None

    @property
    def colours(self) -> list[Any]:
        return style.colours(len(self.actions)) if self.values is None else [style.colour(self.player)]

    def lines(self, policies: Floats) -> Floats:
        """From (…, joint policy) to (line, …)."""
        lines = policies[..., self.part.columns[:, self.actions]].mean(axis=-2)
        return np.moveaxis(lines if self.values is None else lines @ self.values[:, None], -1, 0)


class TimeView(View):
    """A row of panels for each player, with a line for each action or, of many, for the leading ones."""

    shows_time = True

    def __init__(
        self,
        game: AnyGame,
        axes: NDArray[Any],
        times: Times,
        quantities: Sequence[str | None],
        parts: list[list[Part]],
    ) -> None:
        """`axes` is (player, part). A player whose quantity is None gets no panel."""
        self.game, self.axes, self.subject = game, list(axes.flat), parts[0][0].title or game.name
        self._rows = []
        for player, (row, each, quantity) in enumerate(zip(axes, parts, quantities, strict=True)):
            if quantity is not None:
                actions, values = np.arange(game.shape[player]), _values_to_average(game, player, quantity)
                strips = [
                    Strip(ax, player, part, actions, values) for ax, part in zip(row, each, strict=False)
                ]
                _label_row(strips, times, quantity if values is None else f"mean {text.value_name(game)}")
                self._rows.append(strips)
        self._width = axes.shape[1]
        self._strips = [strip for row in self._rows for strip in row]
        for ax in set(self.axes) - {strip.ax for strip in self._strips}:
            ax.set_axis_off()
        for column in axes.T:
            for ax in [ax for ax in column if ax.axison][-1:]:
                ax.set_xlabel("step")

    @property
    def shows_means(self) -> bool:
        """Whether some panel shows a mean over observations or actions, whose spread is not known."""
        return any(len(strip.part.columns) > 1 or strip.values is not None for strip in self._strips)

    def focus(self, policies: Floats) -> None:
        """Before drawing: these paths, (…, time, action), say which actions of a large game lead."""
        paths = policies.reshape(-1, *policies.shape[-2:])
        # Mostly by where they end, but an action that led for a long while counts too.
        weights = paths[:, -1].mean(axis=0) + paths.mean(axis=(0, 1))
        for row in self._rows:
            weight = np.sum([weights[strip.part.columns].mean(axis=0) for strip in row], axis=0)
            if len(weight) > MOST_ACTIONS and row[0].values is None:
                for strip in row:
                    strip.actions = np.argsort(-weight, kind="stable")[:LEADING_ACTIONS]

    def name_actions(self) -> None:
        for *others, last in self._rows:
            labels, shown = self.game.actions[last.player], last.actions
            if last.values is not None:
                continue
            heading = f"top {len(shown)} of {len(labels):,}" if len(shown) < len(labels) else None
            legend = _name_colours(
                last.ax, [labels[action] for action in shown], heading, min(self._width, 2)
            )
            # In a short row, it has the empty panels to itself.
            legend.set_in_layout(len(others) + 1 == self._width)

    def path(self, times: Times, policies: Floats, **look: Any) -> None:
        for ax, values, colour in self._lines(policies):
            # Theory is black elsewhere. Here it is a dark shade of its action's colour.
            shade = np.multiply(to_rgb(colour), 0.55 if look.get("color") == "black" else 1)
            shaded: dict[str, Any] = look | {"color": shade}
            ax.plot(times, values, **shaded)

    def paths(self, times: Times, policies: Floats, **look: Any) -> None:
        for ax, values, colour in self._lines(policies):
            points = np.stack(np.broadcast_arrays(times, values), axis=-1)
            ax.add_collection(LineCollection(list(points), **look | {"color": colour}))

    def band(self, times: Times, middle: Floats, reach: Floats, **look: Any) -> None:
        """It ends where `reach` turns NaN."""
        for ax, (low, high), colour in self._lines(np.array([middle - reach, middle + reach])):
            ax.fill_between(times, low, high, facecolor=to_rgba(colour, style.BAND_OPACITY), **look)

    def cloud(self, **look: Any) -> Mover:
        markers = [
            strip.ax.plot([], [], **look | {"color": colour})[0]
            for strip in self._strips
            for colour in strip.colours
        ]

        def move(time: float, policies: Floats) -> None:
            for dots, (_, values, _) in zip(markers, self._lines(policies), strict=True):
                dots.set_data(np.full(len(values), time), values)

        return move

    def _lines(self, policies: Floats) -> list[tuple[Axes, Floats, Any]]:
        return [
            (strip.ax, line, colour)
            for strip in self._strips
            for line, colour in zip(strip.lines(policies), strip.colours, strict=True)
        ]


def _values_to_average(game: AnyGame, player: int, quantity: str) -> Floats | None:
    """With states, many prices are in use at once, and no few of them lead."""
    if game.has_states and game.action_values and quantity in SHARES and game.shape[player] > MOST_ACTIONS:
        return np.array(game.action_values[player])
    return None


def _label_row(row: list[Strip], times: Times, quantity: str) -> None:
    first = row[0].ax
    heading = f"player {row[0].player}: {quantity}"
    first.set_ylabel(heading if text.fits(heading, text.room_of(first)[1]) else heading.replace(": ", ":\n"))
    if quantity in SHARES and len(row[0].actions) <= MOST_ACTIONS:
        first.set_ylim(-square.MARGIN, 1 + square.MARGIN)
    for strip in row:
        set_time_axis(strip.ax, times)
        if strip.part.title is not None:
            strip.ax.set_title(text.title(strip.ax, strip.part.title, lines=1))
        if strip.ax is not first:
            strip.ax.sharey(first)
            strip.ax.tick_params(labelleft=False)


def _name_colours(ax: Axes, actions: Sequence[str], heading: str | None, panels: int) -> Legend:
    """The names get their share of the width of this many `panels`."""
    lines = [Line2D([], [], color=colour, **style.MEAN) for colour in style.colours(len(actions))]
    width, height = np.multiply(text.room_of(ax), (panels, 1))
    names = [text.legend_label(action, ACTION_NAME_SHARE * width) for action in actions]

    def make(**options: Any) -> Legend:
        # Added as an artist, so that a legend of the marks can follow it.
        legend = Legend(ax, lines, names, title=heading, handlelength=1.2, columnspacing=1, **options)
        ax.add_artist(legend).set_clip_on(False)
        return legend

    if has_room_outside(ax):
        beside = partial(make, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        return text.fitted_legend(beside, (1, 2), (width / 2, height))
    return legend_inside(ax, partial(make, loc="upper right"), len(actions))


def set_time_axis(ax: Axes, times: Times) -> None:
    """Linear or, for records that crowd towards the beginning, logarithmic with room for step 0."""
    if len(times) > 4 and np.median(times) < CROWDED * times[-1]:
        ax.set_xscale("symlog", linthresh=times[times > 0][0], linscale=0.3)
    else:
        ax.xaxis.set_major_formatter(EngFormatter(sep="") if times[-1] >= 1000 else ScalarFormatter())
    if times[-1] > times[0]:
        ax.set_xlim(times[0], times[-1])
