"""The right view of a game's policies. All views draw the same things, each in its own space."""

from collections.abc import Callable
from typing import Any

import numpy as np

from faq_analysis.plots.canvas import text
from faq_analysis.plots.canvas.base_view import Mover, Times, View
from faq_analysis.plots.canvas.grids import Target, make_axes
from faq_analysis.plots.canvas.observations import (
    MOST_SQUARES,
    Observations,
    Part,
    has_squares,
    parts_of,
    whole_policies,
)
from faq_analysis.plots.canvas.spaces import square, triangles
from faq_analysis.plots.canvas.spaces.panels import Panel
from faq_analysis.plots.canvas.time_view import MOST_ACTIONS, NARROW_INCHES, SHARES, TITLE_SHARE, TimeView
from faq_analysis.theory.flows import Flow
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

MOST_TRIANGLES = 3


class SpaceView(View):
    """The square, the cube or the triangles. Given `parts`, it is a square for each observation."""

    def __init__(
        self, game: AnyGame, ax: Target, player: int | None, parts: list[list[Part]] | None = None
    ) -> None:
        self.game, self.in_triangles = game, game.shape[0] == 3
        self.subject = (parts and parts[0][0].title) or game.name
        if parts:
            self.panels: list[Panel] = square.square_panels(game, ax, parts)
        elif self.in_triangles:
            self.panels = triangles.triangle_panels(game, ax, player)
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
        # With states, the motion in one observation depends on the policies in all the others.
        if flow.knots or self.game.has_states:
            return False
        if not self.in_triangles:
            square.draw_arrows(flow, self.axes[0])
            return True
        alike = starts is None or np.allclose(np.diff(Layout(self.game.shape).split(starts), axis=0), 0)
        if alike and flow.is_symmetric:
            triangles.draw_symmetric_arrows(flow, self.panels)
            return True
        return False


def has_space_view(game: AnyGame) -> bool:
    """Whether one policy for each player, with no observations, can be drawn as a point."""
    return game.shape in ((2, 2), (2, 2, 2)) or (set(game.shape) == {3} and game.players <= MOST_TRIANGLES)


def view_of(
    game: AnyGame,
    ax: Target,
    times: Times,
    paths: Callable[[], Floats],
    *,
    shows_play: bool = False,
    player: int | None = None,
    observations: Observations = None,
) -> View:
    """The square for 2×2, the cube for 2×2×2, triangles for three actions, and otherwise time series.

    With states it is a square for each observation, or time series. Shares of play have no observations.
    `paths` is called only in a large game, for the paths (…, time, action) that pick its leading actions.
    """
    by_observation = game.has_states and not shows_play
    if observations is not None and not by_observation:
        raise ValueError(
            "observations pick among policies, so they need states, and no time_averaged or window"
        )
    if player is not None and (by_observation or set(game.shape) != {3}):
        raise ValueError(
            f"player picks a triangle, so every player needs three actions and no states, unlike in {game!r}"
        )
    view: View
    if by_observation and has_squares(game, observations):
        view = SpaceView(game, ax, None, parts_of(game, observations, MOST_SQUARES))
    elif not by_observation and (player is not None or has_space_view(game)):
        view = SpaceView(game, ax, player)
    else:
        parts = parts_of(game, observations) if by_observation else whole_policies(game)
        shape = (game.players, max(map(len, parts)))
        inches = (max(7.5, 1.8 + NARROW_INCHES * shape[1]), 1.2 + (2.0 + 0.3 * by_observation) * game.players)
        axes = np.reshape(make_axes(ax, shape, inches), shape)
        view = TimeView(game, axes, times, [SHARES[shows_play]] * game.players, parts)
        if max(game.shape) > MOST_ACTIONS:
            view.focus(paths())
        view.axes[0].set_title(
            text.title(view.axes[0], view.subject, lines=2 - by_observation, share=TITLE_SHARE)
        )
        view.name_actions()
    if by_observation and ax is None:
        text.title_figure(view.axes[0], game.name)
    return view
