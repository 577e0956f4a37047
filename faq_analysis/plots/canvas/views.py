"""The right view of a game's policies. All views draw the same things, each in its own space."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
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

from faq_analysis.plots.canvas import square, style, text, triangles
from faq_analysis.plots.canvas.grids import Target, has_room_outside, legend_inside, make_axes
from faq_analysis.plots.canvas.panels import Panel
from faq_analysis.theory.flows import Flow
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

MOST_TRIANGLES = 3
# A player with more actions is drawn by its leading ones.
MOST_ACTIONS, LEADING_ACTIONS = 12, 6
# Shares of a panel's width. The actions' names take theirs from the panel, and so from under its title.
ACTION_NAME_SHARE, TITLE_SHARE = 0.3, 0.8
SHARES = ("probability", "share of play")
# Records count as logarithmic when half of them lie in this first share of the run.
CROWDED = 0.1

Times = NDArray[Any]
# Moves the markers of a cloud to a step and its joint policies.
Mover = Callable[[float, Floats], None]


class View(ABC):
    """Policies are joint: every player's actions side by side along the last axis.

    A `look` holds matplotlib's line properties. Its colour is a hint: against time, colours name actions.
    """

    axes: list[Axes]
    shows_time = False

    @abstractmethod
    def path(self, times: Times, policies: Floats, **look: Any) -> None: ...

    @abstractmethod
    def paths(self, times: Times, policies: Floats, **look: Any) -> None: ...

    @abstractmethod
    def cloud(self, **look: Any) -> Mover: ...


class SpaceView(View):
    """The square, the cube or the triangles."""

    def __init__(self, game: Game, ax: Target, player: int | None) -> None:
        self.game, self.in_triangles = game, game.shape[0] == 3
        if self.in_triangles:
            self.panels: list[Panel] = triangles.triangle_panels(game, ax, player)
        else:
            make = square.square_axes if game.players == 2 else square.cube_axes
            self.panels = [square.first_action_panel(game, make(game, ax))]
        self.axes = [panel.ax for panel in self.panels]

    def path(self, times: Times, policies: Floats, **look: Any) -> None:
        self.mark(policies, **look)

    def paths(self, times: Times, policies: Floats, **look: Any) -> None:
        for panel in self.panels:
            panel.plot_many(policies, **look)

    def mark(self, policies: Floats, **look: Any) -> None:
        for panel in self.panels:
            panel.plot(policies, **look)

    def cloud(self, **look: Any) -> Mover:
        markers = [panel.plot(np.empty((0, len(panel.projection))), **look) for panel in self.panels]

        def move(time: float, policies: Floats) -> None:
            for panel, dots in zip(self.panels, markers, strict=True):
                panel.move(dots, policies)

        return move

    def arrows(self, flow: Flow, starts: Floats | None = None) -> bool:
        """Draw the flow's arrows if they are true of the paths from `starts`, and say whether they are."""
        if flow.knots:
            return False
        if not self.in_triangles:
            square.draw_arrows(flow, self.axes[0])
            return True
        alike = starts is None or np.allclose(np.diff(Layout(self.game.shape).split(starts), axis=0), 0)
        if alike and flow.is_symmetric:
            triangles.draw_symmetric_arrows(flow, self.panels)
            return True
        return False


class TimeView(View):
    """A panel for each player, with a line for each action or, if there are many, for the leading ones."""

    shows_time = True

    def __init__(self, game: Game, axes: list[Axes], times: Times, quantities: Sequence[str | None]) -> None:
        """A player whose quantity is None gets no panel."""
        self.axes, self._layout = axes, Layout(game.shape)
        self._game = game
        self._shown = [np.arange(count) for count in game.shape]
        for player, (ax, quantity) in enumerate(zip(axes, quantities, strict=True)):
            if quantity is None:
                ax.set_axis_off()
                continue
            set_time_axis(ax, times)
            heading = f"player {player}: {quantity}"
            ax.set_ylabel(
                heading if text.fits(heading, text.room_of(ax)[1]) else heading.replace(": ", ":\n")
            )
            if quantity in SHARES and game.shape[player] <= MOST_ACTIONS:
                ax.set_ylim(-square.MARGIN, 1 + square.MARGIN)
        [ax for ax in axes if ax.axison][-1].set_xlabel("step")

    def focus(self, policies: Floats) -> None:
        """Before drawing: these paths, (…, time, action), say which actions of a large game lead."""
        paths = policies.reshape(-1, *policies.shape[-2:])
        # Mostly by where they end, but an action that led for a long while counts too.
        weights = self._layout.split(paths[:, -1].mean(axis=0) + paths.mean(axis=(0, 1)))
        for player, weight in enumerate(weights):
            if len(weight) > MOST_ACTIONS:
                self._shown[player] = np.argsort(-weight, kind="stable")[:LEADING_ACTIONS]

    def name_actions(self) -> None:
        for ax, labels, shown in zip(self.axes, self._game.actions, self._shown, strict=True):
            heading = f"top {len(shown)} of {len(labels):,}" if len(shown) < len(labels) else None
            _name_colours(ax, [labels[action] for action in shown], heading)

    def path(self, times: Times, policies: Floats, **look: Any) -> None:
        for ax, row, colour in self._lines():
            # Theory is black elsewhere. Here it is a dark shade of its action's colour.
            shade = np.multiply(to_rgb(colour), 0.55 if look.get("color") == "black" else 1)
            shaded: dict[str, Any] = look | {"color": shade}
            ax.plot(times, policies[:, row], **shaded)

    def paths(self, times: Times, policies: Floats, **look: Any) -> None:
        for ax, row, colour in self._lines():
            points = np.stack(np.broadcast_arrays(times, policies[..., row]), axis=-1)
            ax.add_collection(LineCollection(list(points), **look | {"color": colour}))

    def band(self, times: Times, middle: Floats, reach: Floats, **look: Any) -> None:
        """It ends where `reach` turns NaN."""
        for ax, row, colour in self._lines():
            low, high = middle[:, row] - reach[:, row], middle[:, row] + reach[:, row]
            ax.fill_between(times, low, high, facecolor=to_rgba(colour, style.BAND_OPACITY), **look)

    def cloud(self, **look: Any) -> Mover:
        markers = [ax.plot([], [], **look | {"color": colour})[0] for ax, _, colour in self._lines()]

        def move(time: float, policies: Floats) -> None:
            for dots, values in zip(markers, policies.T[[row for _, row, _ in self._lines()]], strict=True):
                dots.set_data(np.full(len(values), time), values)

        return move

    def _lines(self) -> list[tuple[Axes, int, Any]]:
        each = zip(self.axes, self._layout.slices, self._shown, strict=True)
        return [
            (ax, rows.start + action, colour)
            for ax, rows, shown in each
            if ax.axison
            for action, colour in zip(shown.tolist(), style.colours(len(shown)), strict=True)
        ]


def has_space_view(game: Game) -> bool:
    return game.shape in ((2, 2), (2, 2, 2)) or (set(game.shape) == {3} and game.players <= MOST_TRIANGLES)


def view_of(
    game: Game,
    ax: Target,
    times: Times,
    paths: Callable[[], Floats],
    quantity: str = "probability",
    player: int | None = None,
) -> View:
    """The square for 2×2, the cube for 2×2×2, triangles for three actions, and otherwise time series.

    `paths` is called only in a large game, for the paths (…, time, action) that pick its leading actions.
    """
    if player is not None and set(game.shape) != {3}:
        raise ValueError(f"player picks a triangle, so every player needs three actions, unlike in {game!r}")
    if player is not None or has_space_view(game):
        return SpaceView(game, ax, player)
    view = TimeView(
        game,
        make_axes(ax, (game.players, 1), (7.5, 1.2 + 2.0 * game.players)),
        times,
        [quantity] * game.players,
    )
    if max(game.shape) > MOST_ACTIONS:
        view.focus(paths())
    view.axes[0].set_title(text.title(view.axes[0], game.name, share=TITLE_SHARE))
    view.name_actions()
    return view


def _name_colours(ax: Axes, actions: Sequence[str], heading: str | None) -> None:
    lines = [Line2D([], [], color=colour, **style.MEAN) for colour in style.colours(len(actions))]
    width, height = text.room_of(ax)
    names = [text.legend_label(action, ACTION_NAME_SHARE * width) for action in actions]

    def make(**options: Any) -> Legend:
        # Added as an artist, so that a legend of the marks can follow it.
        legend = Legend(ax, lines, names, title=heading, handlelength=1.2, columnspacing=1, **options)
        ax.add_artist(legend).set_clip_on(False)
        return legend

    if has_room_outside(ax):
        beside = partial(make, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        text.fitted_legend(beside, (1, 2), (width / 2, height))
    else:
        legend_inside(ax, partial(make, loc="upper right"), len(actions))


def set_time_axis(ax: Axes, times: Times) -> None:
    """Linear or, for records that crowd towards the beginning, logarithmic with room for step 0."""
    if len(times) > 4 and np.median(times) < CROWDED * times[-1]:
        ax.set_xscale("symlog", linthresh=times[times > 0][0], linscale=0.3)
    else:
        ax.xaxis.set_major_formatter(EngFormatter(sep="") if times[-1] >= 1000 else ScalarFormatter())
    if times[-1] > times[0]:
        ax.set_xlim(times[0], times[-1])
