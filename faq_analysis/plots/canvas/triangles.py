"""A triangle for each player with three actions."""

import mpltern  # noqa: F401  # It registers the "ternary" projection.
import numpy as np

from faq_agents import grid_starts
from faq_analysis.plots.canvas.grids import Target, make_axes
from faq_analysis.plots.canvas.panels import Panel
from faq_analysis.plots.canvas.style import literal
from faq_analysis.theory.flows import Flow
from faq_env.games.game import Game
from faq_env.support.checks import discrete_index

ARROWS_PER_SIDE = 14
TITLE_PAD = 30  # points, to clear the label of the top corner


def triangle_panels(game: Game, ax: Target, only: int | None) -> list[Panel]:
    players = range(game.players) if only is None else [discrete_index("player", only, game.players)]
    axes = make_axes(ax, (1, len(players)), (5.0 * len(players), 5.3), "ternary")
    panels = []
    for player, own in zip(players, axes, strict=True):
        for side, label in zip((own.taxis, own.laxis, own.raxis), game.actions[player], strict=True):
            side.set_label_text(literal(label))
            side.set_label_rotation_mode("horizontal")
            side.set_ticks([0.25, 0.5, 0.75], ["0.25", "0.5", "0.75"])
        own.tick_params(labelrotation="horizontal")
        own.set_title(f"{literal(game.name)}: player {player}", pad=TITLE_PAD)
        projection = np.zeros((3 * game.players, 2))
        projection[3 * player : 3 * player + 3] = own.transProjection.transform(np.eye(3))
        panels.append(Panel(own, projection))
    return panels


def is_symmetric(flow: Flow) -> bool:
    """Whether players that play alike go on doing so. Only then has one triangle a flow of its own."""
    if any(len(set(values)) > 1 for values in flow.parameters().values()):
        return False
    payoffs = flow.game.payoffs
    return all(np.array_equal(own.swapaxes(0, player), payoffs[0]) for player, own in enumerate(payoffs))


def draw_symmetric_arrows(flow: Flow, panels: list[Panel]) -> None:
    policies = np.reshape(grid_starts(flow.game, ARROWS_PER_SIDE, symmetric=True), (-1, flow.layout.size))
    for panel in panels:
        panel.plot_arrows(flow, policies, 0.9 / ARROWS_PER_SIDE)
