"""The unit square, coloured by where each start ends."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from faq_analysis.dynamics.attraction import Basins
from faq_analysis.plots.canvas import style
from faq_analysis.plots.canvas.grids import add_legend
from faq_analysis.plots.canvas.square import draw_arrows, square_axes
from faq_analysis.theory.flows import Flow

OPACITY = 0.3
UNSETTLED_GREY = "0.3"


def plot_basins(basins: Basins, ax: Axes | None = None) -> Axes:
    """Colour each start of a 2×2 game like its attractor, under the flow's arrows. Grey reaches none."""
    if not isinstance(basins, Basins):
        raise TypeError(f"basins must be what basins() returns, not {basins!r}")
    if basins.flow.game.shape != (2, 2):
        raise ValueError(f"only a 2×2 game has a map of its basins, not {basins.flow.game!r}")
    own_figure, ax = ax is None, square_axes(basins.flow.game, ax)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    # The label −1 picks the last colour.
    colours = [*map(style.colour, range(len(basins.attractors))), UNSETTLED_GREY]
    tints = np.array([to_rgba(colour, OPACITY) for colour in colours])
    ax.imshow(tints[basins.labels.T], origin="lower", extent=(0, 1, 0, 1), interpolation="nearest")
    ax.set(**limits)
    if isinstance(basins.flow, Flow):  # A mean field has no arrows over policies.
        draw_arrows(basins.flow, ax)
        ax.collections[-1].set_color("0.45")  # The usual grey is lost on a tint.
    entries = []
    for point, share, colour in zip(basins.attractors, basins.shares, colours, strict=False):
        x, y = (policy[0] for policy in point.policies)
        ax.plot(x, y, "o", color=colour, markeredgecolor="black", markersize=9, clip_on=False, zorder=5)
        entries.append(Patch(color=colour, alpha=OPACITY, label=f"to ({x:.2f}, {y:.2f}): {share:.1%}"))
    if basins.unsettled:
        entries.append(Patch(color=UNSETTLED_GREY, alpha=OPACITY, label=f"unsettled: {basins.unsettled:.1%}"))
    add_legend([ax], entries, own_figure)
    return ax
