"""The unit square, coloured by where each start ends."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from faq_analysis.dynamics.attraction import UNSETTLED, Basins
from faq_analysis.listing import counted, in_order
from faq_analysis.measures.greedy_starts import start_places
from faq_analysis.measures.outcomes.tally import Outcomes
from faq_analysis.plots.canvas import style
from faq_analysis.plots.canvas.grids import add_legend
from faq_analysis.plots.canvas.spaces.square import draw_arrows, square_axes
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, Indices, PerPlayer

OPACITY = 0.3
UNSETTLED_GREY, RARE_YELLOW = "0.3", "#F0E442"
# Scattered starts are dots, which share this area in square points, and are bolder than a grid's cells.
DOTS_AREA, LARGEST_DOT, DOT_OPACITY = 30_000, 110, 0.75


def plot_basins(basins: Basins | Outcomes, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """Colour each start of a 2×2 game like its end, under the flow's arrows. Grey reaches none.

    It takes what `basins` or `outcomes` returns. A start whose runs part gets a blend of their colours.
    """
    if isinstance(basins, Outcomes):
        game, shares = _with_map(basins.recording.game), basins.table.share.to_numpy()
        starts = start_places(basins.recording)
        flow, ends = implied_flow(game, basins.recording.rules), basins.policies
    elif isinstance(basins, Basins):
        model, starts, shares = basins.flow, basins.starts, basins.shares
        # A mean field has no arrows over policies.
        game, flow = _with_map(model.game), model if isinstance(model, Flow) else None
        ends = tuple(
            np.reshape([point.policies[player] for point in basins.attractors], (-1, actions))
            for player, actions in enumerate(game.shape)
        )
    else:
        raise TypeError(f"basins must be what basins() or outcomes() returns, not {basins!r}")

    own_figure, ax = ax is None, square_axes(game, ax)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    # Colours go by place, so that an end has the same one in the maps of runs and of theory.
    points, commonest = _on_square(ends), np.argsort(-shares, kind="stable")[: len(style.COLOURS)]
    named = commonest[in_order(points[commonest])].tolist()
    colours = [style.colour(named.index(end)) if end in named else RARE_YELLOW for end in range(len(points))]
    opacity = _paint(ax, _on_square(starts), basins.labels.ravel(), colours)
    ax.set(**limits)
    if flow is not None and not flow.knots:
        draw_arrows(flow, ax)
        ax.collections[-1].set_color("0.45")  # The usual grey is lost on a tint.

    entries = []
    for end in named:
        x, y = points[end]
        ax.plot(x, y, "o", color=colours[end], markeredgecolor="black", markersize=9, clip_on=False, zorder=5)
        entries.append(
            Patch(color=colours[end], alpha=opacity, label=f"to ({x:.2f}, {y:.2f}): {shares[end]:.1%}")
        )
    if (rare := np.delete(shares, named)).size:
        label = f"to {counted(rare.size, 'other end')}: {rare.sum():.1%}"
        entries.append(Patch(color=RARE_YELLOW, alpha=opacity, label=label))
    if basins.unsettled:
        entries.append(Patch(color=UNSETTLED_GREY, alpha=opacity, label=f"unsettled: {basins.unsettled:.1%}"))
    if legend:
        add_legend([ax], entries, own_figure)
    return ax


def _with_map(game: AnyGame) -> AnyGame:
    if game.policy_shapes != ((2,), (2,)):
        raise ValueError(f"only a 2×2 game without states has a map of its basins, not {game!r}")
    return game


def _on_square(policies: PerPlayer) -> Floats:
    return np.stack([policy[..., 0].ravel() for policy in policies], axis=1)


def _paint(ax: Axes, starts: Floats, labels: Indices, colours: list[str]) -> float:
    """Cells if the starts are the middles of an even grid, and dots otherwise. It returns their opacity."""
    (across, column), (up, row) = (np.unique(side.round(9), return_inverse=True) for side in starts.T)
    cells, first, cell, runs = np.unique(
        row * len(across) + column, return_index=True, return_inverse=True, return_counts=True
    )
    palette = np.array([to_rgba(colour) for colour in (*colours, UNSETTLED_GREY)])
    tints = palette[np.where(labels == UNSETTLED, len(colours), labels)]
    blends = np.transpose([np.bincount(cell, channel) / runs for channel in tints.T]).clip(0, 1)
    is_even = all(np.allclose(side, (np.arange(len(side)) + 0.5) / len(side)) for side in (across, up))
    if is_even and len(cells) == len(across) * len(up):
        blends[:, 3] = OPACITY
        ax.imshow(
            blends.reshape(len(up), len(across), 4),
            origin="lower",
            extent=(0, 1, 0, 1),
            interpolation="nearest",
        )
        return OPACITY
    area = min(DOTS_AREA / len(cells), LARGEST_DOT)
    ax.scatter(
        starts[first, 0],
        starts[first, 1],
        s=max(area, 1),
        c=blends,
        alpha=DOT_OPACITY,
        linewidths=0,
        gid="starts",
    )
    return DOT_OPACITY
