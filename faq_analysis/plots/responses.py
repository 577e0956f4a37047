"""How learnt strategies answer a deviation, period by period."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from faq_agents import Recording
from faq_analysis.measures.limits.impulses import impulse_response
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Target, add_legend, make_axes

MARKERS = "os^Dv"
MOST_MARKED_PERIODS = 40


def plot_impulse_response(
    recording: Recording,
    player: int = 0,
    action: int | str | None = None,
    periods: int = 15,
    ax: Target = None,
    *,
    legend: bool = True,
) -> Axes:
    """Draw `impulse_response`. A line is the mean over all runs, and its band holds the middle half of them.

    A market's Nash and monopoly values are drawn across, in each firm's colour if they differ.
    """
    response, game = impulse_response(recording, player, action, periods), recording.game
    runs, times = response.reshape(-1, *response.shape[2:]), np.arange(response.shape[2])
    (axes,) = make_axes(ax, (1, 1), (6.4, 4.6))
    colours, entries = style.colours(game.players), []
    for seat, (values, colour) in enumerate(zip(np.moveaxis(runs, -1, 0), colours, strict=True)):
        axes.fill_between(times, *np.quantile(values, [0.25, 0.75], axis=0), color=colour, alpha=0.12, lw=0)
        entries += axes.plot(
            times,
            values.mean(axis=0),
            color=colour,
            linestyle="-" if seat == player else "--",
            marker=MARKERS[seat % len(MARKERS)] if periods <= MOST_MARKED_PERIODS else "",
            markersize=4,
            label=f"player {seat}" + (", who deviates" if seat == player else ""),
        )
    if game.benchmarks and game.action_values:
        entries.append(_draw_benchmark(axes, game.benchmarks.nash_values, colours, "Nash", ":"))
        entries.append(_draw_benchmark(axes, game.benchmarks.monopoly_values, colours, "monopoly", "-."))
    if not game.action_values:
        axes.set_ylim(np.multiply([-0.05, 1.05], max(*game.shape, 2) - 1).tolist())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        xlabel="period", ylabel=_quantity(axes, game), title=text.title(axes, game.name, _count(recording))
    )
    if legend:
        add_legend([axes], entries, own_figure=ax is None)
    return axes


def _draw_benchmark(ax: Axes, values: Any, colours: list[Any], name: str, dashes: str) -> Any:
    draw = partial(ax.axhline, linestyle=dashes, linewidth=1, zorder=1)
    if np.allclose(values, values[0], atol=0):
        return draw(values[0], color="0.35", label=name)
    for value, colour in zip(values, colours, strict=True):
        draw(value, color=colour)
    return ax.plot([], [], dashes, linewidth=1, color="0.35", label=name)[0]


def _quantity(ax: Axes, game: Any) -> str:
    if game.action_values:
        return text.value_name(game)
    if set(game.shape) == {2} and len(set(game.actions)) == 1:
        return text.label(game.actions[0][1], text.room_of(ax)[1], "share of {}")
    return "action's number"


def _count(recording: Recording) -> str:
    runs = recording.converged.size
    words = ": 1 run" if runs == 1 else f": {runs:,} runs"
    unconverged = runs - recording.converged.sum() if recording.stops else 0
    return f"{words}, {unconverged:,} unconverged" if unconverged else words
