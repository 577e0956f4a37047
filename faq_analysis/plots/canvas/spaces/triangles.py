"""A triangle for each player with three actions."""

from collections.abc import Sequence
from typing import Any

import mpltern  # noqa: F401  # It registers the "ternary" projection.
import numpy as np
from matplotlib.transforms import ScaledTranslation

from faq_agents import grid_starts
from faq_analysis.plots.canvas import text
from faq_analysis.plots.canvas.grids import Target, keep_room_for_text, make_axes
from faq_analysis.plots.canvas.spaces.panels import Panel
from faq_analysis.theory.flows import Flow
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index
from faq_env.support.layout import Layout

ARROWS_PER_SIDE = 14
TITLE_PAD = 2.4  # font sizes, to clear the label of the top corner
# In font sizes: a triangle with a shorter side has room for only one number along it.
SHORTEST_WITH_QUARTERS = 14


def triangle_panels(game: AnyGame, ax: Target, only: int | None) -> list[Panel]:
    players = range(game.players) if only is None else [discrete_index("player", only, game.players)]
    axes = make_axes(ax, (1, len(players)), (5.0 * len(players), 5.3), "ternary")
    layout, panels = Layout(game.shape), []
    for player, triangle in zip(players, axes, strict=True):
        corners = triangle.transProjection.transform(np.eye(3))
        _label(triangle, corners, game.actions[player])
        pad = TITLE_PAD * text.font_size("axes.labelsize")
        triangle.set_title(text.title(triangle, game.name, f": player {player}"), pad=pad)
        keep_room_for_text(triangle)
        projection = np.zeros((layout.size, 2))
        projection[layout.slices[player]] = corners
        panels.append(Panel(triangle, projection))
    return panels


def _label(triangle: Any, corners: Floats, actions: Sequence[str]) -> None:
    """The lower labels run inwards under the base, so they can never reach a neighbour's."""
    length, tick_size = min(text.room_of(triangle)), text.font_size("xtick.labelsize")
    ticks = [0.25, 0.5, 0.75] if length > SHORTEST_WITH_QUARTERS * tick_size else [0.5]
    under_ticks = -(8 + 1.3 * tick_size)
    places = [
        (triangle.taxis, "center", "bottom", 5, length, 1),
        (triangle.laxis, "left", "top", under_ticks, 0.42 * length, 2),
        (triangle.raxis, "right", "top", under_ticks, 0.42 * length, 2),
    ]
    for (side, across, down, rise, room, lines), corner, action in zip(places, corners, actions, strict=True):
        side.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
        side.set_label_text(text.label(action, room, lines=lines), ha=across, va=down, rotation=0)
        shift = ScaledTranslation(0, rise / 72, triangle.get_figure(root=True).dpi_scale_trans)
        side.set_label_coords(*corner, transform=triangle.transData + shift)
    triangle.tick_params(labelrotation="horizontal")


def draw_symmetric_arrows(flow: Flow, panels: list[Panel]) -> None:
    policies = np.reshape(grid_starts(flow.game, ARROWS_PER_SIDE, symmetric=True), (-1, flow.layout.size))
    for panel in panels:
        panel.plot_arrows(flow, policies, 0.9 / ARROWS_PER_SIDE)
