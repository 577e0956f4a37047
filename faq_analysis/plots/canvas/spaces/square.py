"""The unit square of a 2×2 game, and the cube of a 2×2×2: each player's probability of its first action."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from faq_agents import grid_starts
from faq_analysis.plots.canvas import text
from faq_analysis.plots.canvas.grids import Target, keep_room_for_text, make_axes
from faq_analysis.plots.canvas.observations import Part
from faq_analysis.plots.canvas.spaces.panels import Panel
from faq_analysis.plots.canvas.style import FIGURE_INCHES
from faq_analysis.theory.flows import Flow
from faq_env.games.any_game import AnyGame

ARROWS_PER_SIDE = {2: 15, 3: 4}
ARROW_LENGTH = {2: 0.057, 3: 0.16}
# Paths often run along an edge, where the frame would hide them.
MARGIN = 0.02
SHORTEST_LABEL = 11  # font sizes
SMALL_SQUARE = 2.6  # inches
HALVES = ["0", "0.5", "1"]


def square_axes(game: AnyGame, ax: Target) -> Axes:
    if game.shape != (2, 2):
        raise ValueError(f"the unit square shows 2×2 games, not {game!r}")
    (square,) = make_axes(ax, (1, 1), FIGURE_INCHES)
    square.set(xlim=(-MARGIN, 1 + MARGIN), ylim=(-MARGIN, 1 + MARGIN), aspect="equal", anchor="N")
    _label(game, square, (square.xaxis, square.yaxis), [0, 0.25, 0.5, 0.75, 1], 0.85, lines=2)
    keep_room_for_text(square)
    return square


def square_panels(game: AnyGame, ax: Target, parts: list[list[Part]]) -> list[Panel]:
    """A square for each observation. Both players have the same `parts`."""
    count, size = len(parts[0]), game.policy_size
    rows = max(rows for rows in range(1, math.isqrt(count) + 1) if count % rows == 0)
    columns = count // rows
    inches = (max(0.8 + SMALL_SQUARE * columns, FIGURE_INCHES[0]), 1.3 + SMALL_SQUARE * rows)
    squares, panels = make_axes(ax, (rows, columns), inches if count > 1 else FIGURE_INCHES), []
    for index, (square, *pair) in enumerate(zip(squares, *parts, strict=True)):
        square_axes(game, square).set_title(text.title(square, pair[0].title, lines=1))
        if count > 1:
            square.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xticklabels=HALVES, yticklabels=HALVES)
        if index % columns:
            square.set_ylabel("")
        if index < count - columns:
            square.set_xlabel("")
        projection = np.zeros((size, 2))
        projection[[part.columns[0, 0] for part in pair], [0, 1]] = 1
        panels.append(Panel(square, projection))
    return panels


def cube_axes(game: AnyGame, ax: Target) -> Axes:
    (cube,) = make_axes(ax, (1, 1), (6.0, 6.2), "3d")
    cube.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1))
    # Some matplotlib releases misjudge a cube's labels, and its layout collapses. The zoom leaves them room.
    cube.set_in_layout(False)
    if ax is None:
        cube.set_position((0.02, 0.13, 0.92, 0.81))
    cube.computed_zorder = False  # Paths stay in front of the arrows.
    cube.set_box_aspect((1, 1, 1), zoom=0.88)
    cube.view_init(elev=20, azim=-62)
    _label(game, cube, (cube.xaxis, cube.yaxis, cube.zaxis), [0, 0.5, 1], 0.6, lines=1)
    cube.set_title(cube.get_title(), y=0.94)
    return cube


def first_action_panel(game: AnyGame, ax: Axes) -> Panel:
    return Panel(ax, np.eye(2 * game.players)[:, ::2])


def draw_arrows(flow: Flow, ax: Axes) -> None:
    players = flow.game.players
    policies = np.reshape(grid_starts(flow.game, ARROWS_PER_SIDE[players]), (-1, 2 * players))
    first_action_panel(flow.game, ax).plot_arrows(flow, policies, ARROW_LENGTH[players])


def _label(
    game: AnyGame, ax: Axes, sides: tuple[Any, ...], ticks: list[float], share: float, lines: int
) -> None:
    """A side is about this `share` of the axes' room."""
    room = max(share * min(text.room_of(ax)), SHORTEST_LABEL * text.font_size("axes.labelsize"))
    for player, side in enumerate(sides):
        side.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
        side.set_label_text(text.probability_label(player, game.actions[player][0], room, lines))
    ax.set_title(text.title(ax, game.name, lines=lines))
