"""Rest points against a parameter."""

from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from faq_analysis.dynamics.bifurcations import Bifurcation
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import add_legend, make_axes
from faq_env.support.checks import discrete_index

LINES: dict[str, dict[str, Any]] = {
    "stable": {"color": style.colour(0), "linewidth": 2.2, "zorder": 3},
    "unstable": {"color": style.colour(1), "linewidth": 1.6, "linestyle": (0, (4, 2))},
    "neutral": {"color": "0.4", "linewidth": 1.6, "linestyle": ":"},
}
MARKERS = {"fold": "o", "pitchfork": "D", "transcritical": "s", "hopf": "^", "kink": "X"}
CRITICAL: dict[str, Any] = {"color": "black", "markerfacecolor": "white", "linestyle": "", "zorder": 4}
PARAMETERS = {"temperature": "temperature τ", "gamma": "discount γ"}
# A range with a larger ratio is drawn on a logarithmic axis.
WIDEST_LINEAR = 50


def plot_bifurcation(
    diagram: Bifurcation, ax: Axes | None = None, *, player: int = 0, action: int = 0
) -> Axes:
    """Draw one action's probability on every branch, by stability, and mark the critical points."""
    if not isinstance(diagram, Bifurcation):
        raise TypeError(f"diagram must be what bifurcation() returns, not {diagram!r}")
    game, (low, high) = diagram.game, diagram.between
    player = discrete_index("player", player, game.players)
    action = discrete_index("action", action, game.shape[player])
    own_figure = ax is None
    ax = cast(Axes, make_axes(ax, (1, 1), (6.4, 5.2))[0])
    entries: dict[str, Line2D] = {}
    for branch in sorted(diagram.branches, key=lambda branch: branch.stability):
        line = LINES[branch.stability]
        ax.plot(branch.values, branch.policies[player][:, action], gid=branch.stability, **line)
        entries[branch.stability] = Line2D([], [], **line)
    for point in diagram.critical_points:
        mark = {"marker": MARKERS[point.kind], **CRITICAL}
        ax.plot(point.value, point.policies[player][action], gid=point.kind, **mark)
        name = "Hopf" if point.kind == "hopf" else point.kind
        values = {f"{other.value:.4g}" for other in diagram.critical_points if other.kind == point.kind}
        entries[f"{name} at {values.pop()}" if len(values) == 1 else name] = Line2D([], [], **mark)
    owner = "" if diagram.player is None else f"player {diagram.player}: "
    ax.set(
        xscale="log" if diagram.parameter != "gamma" and high > WIDEST_LINEAR * low > 0 else "linear",
        xlim=(low, high),
        ylim=(-0.02, 1.02),
        xlabel=owner + PARAMETERS.get(diagram.parameter, diagram.parameter),
        ylabel=text.probability_label(player, game.actions[player][action], 0.85 * text.room_of(ax)[1]),
        title=text.title(ax, game.name),
    )
    for label, entry in entries.items():
        entry.set_label(label)
    add_legend([ax], list(entries.values()), own_figure)
    return ax
