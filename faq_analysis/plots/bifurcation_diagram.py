"""Rest points, and their eigenvalues, against a parameter."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from faq_analysis.dynamics.bifurcations import Bifurcation
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import add_legend, make_axes
from faq_analysis.theory.mean_field import MeanField
from faq_env.support.arrays import Floats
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
TALLEST_LINEAR = 8
MOST_EIGENVALUES = 6
LESSER: dict[str, Any] = {"linewidth": 0.8, "alpha": 0.6}


def plot_bifurcation(
    diagram: Bifurcation, ax: Axes | None = None, *, player: int = 0, action: int = 0, observation: int = 0
) -> Axes:
    """Draw one action's probability on every branch, by stability, and mark the critical points.

    With states, it is the probability in that `observation`.
    """
    game = _checked(diagram).game
    player = discrete_index("player", player, game.players)
    action = discrete_index("action", action, game.shape[player])
    observation = discrete_index("observation", observation, game.observation_counts[player])
    place = (..., observation, action) if game.has_states else (..., action)
    curves = [branch.policies[player][place] for branch in diagram.branches]
    ax = _plot(
        diagram, ax, curves, [float(point.policies[player][place]) for point in diagram.critical_points]
    )
    name = game.actions[player][action]
    if game.has_states:
        name += f" | {game.observation_labels(player)[observation]}"
    room = 0.85 * text.room_of(ax)[1]
    ax.set(ylim=(-0.02, 1.02), ylabel=text.probability_label(player, name, room))
    return ax


def plot_eigenvalues(diagram: Bifurcation, ax: Axes | None = None) -> Axes:
    """Draw the real parts of every branch's leading eigenvalues. It is stable where all are below zero."""
    real_parts = [-np.sort(-branch.eigenvalues.real, axis=1) for branch in _checked(diagram).branches]
    ax = _plot(diagram, ax, [parts[:, 0] for parts in real_parts], [0.0] * len(diagram.critical_points))
    for branch, parts in zip(diagram.branches, real_parts, strict=True):
        for lesser in parts.T[1:MOST_EIGENVALUES]:
            ax.plot(branch.values, lesser, gid="lesser", **LINES[branch.stability] | LESSER)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylabel("eigenvalues' real parts, the largest bold")
    # Cold rest points have eigenvalues that would dwarf the crossing of zero.
    sizes = abs(np.concatenate([[0.0], *(parts[:, :MOST_EIGENVALUES].ravel() for parts in real_parts)]))
    usual = np.nanmedian(sizes)
    if np.nanmax(sizes) > TALLEST_LINEAR * usual > 0:
        ax.set_yscale("symlog", linthresh=10 ** np.round(np.log10(usual)))
    return ax


def _checked(diagram: Bifurcation) -> Bifurcation:
    if not isinstance(diagram, Bifurcation):
        raise TypeError(f"diagram must be what bifurcation() returns, not {diagram!r}")
    return diagram


def _plot(diagram: Bifurcation, target: Axes | None, curves: list[Floats], heights: list[float]) -> Axes:
    """A curve for each branch, and a mark at a height for each critical point."""
    ax, (low, high) = cast(Axes, make_axes(target, (1, 1), (6.4, 5.2))[0]), diagram.between
    model = "the mean field" if isinstance(diagram.model, MeanField) else "the flow"
    entries: dict[str, Line2D] = {}
    for branch, curve in sorted(
        zip(diagram.branches, curves, strict=True), key=lambda pair: pair[0].stability
    ):
        line = LINES[branch.stability]
        ax.plot(branch.values, curve, gid=branch.stability, **line)
        entries[f"{branch.stability} in {model}"] = Line2D([], [], **line)
    for point, height in zip(diagram.critical_points, heights, strict=True):
        mark = {"marker": MARKERS[point.kind], **CRITICAL}
        ax.plot(point.value, height, gid=point.kind, **mark)
        name = "Hopf" if point.kind == "hopf" else point.kind
        values = {f"{other.value:.4g}" for other in diagram.critical_points if other.kind == point.kind}
        entries[f"{name} at {values.pop()}" if len(values) == 1 else name] = Line2D([], [], **mark)
    owner = "" if diagram.player is None else f"player {diagram.player}: "
    ax.set(
        xscale="log" if diagram.parameter != "gamma" and high > WIDEST_LINEAR * low > 0 else "linear",
        xlim=(low, high),
        xlabel=owner + PARAMETERS.get(diagram.parameter, diagram.parameter),
        title=text.title(ax, diagram.game.name),
    )
    for label, entry in entries.items():
        entry.set_label(label)
    add_legend([ax], list(entries.values()), own_figure=target is None)
    return ax
