"""Mean rewards and regret against time."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from faq_agents import Recording
from faq_agents.recordings.recording import checked_recording
from faq_analysis.measures.actual_play import mean_rewards, regret, usual_window
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Target, make_axes
from faq_analysis.plots.canvas.time_view import set_time_axis
from faq_env.support.arrays import PerPlayer

Recordings = Recording | Mapping[str, Recording]

PLAYER_LINES = ("-", "--", ":", "-.")
LEGEND_SHARE = 0.85  # of the axes' width and height


def plot_rewards(
    recordings: Recordings, ax: Target = None, *, window: float | None = None, legend: bool = True
) -> Axes:
    """Each player's mean reward, for a recording with `count_play` or a dict of them by name.

    It is over a moving `window` of steps: by default a fiftieth of the run, and with `math.inf` all so far.
    A line is the mean over starts and runs, and its band holds the middle half of them.
    """
    named = _by_name(recordings)
    window = min(map(usual_window, named.values())) if window is None else window
    return _plot(named, mean_rewards, "mean reward", window, ax, legend)


def plot_regret(
    recordings: Recordings, ax: Target = None, *, window: float = math.inf, legend: bool = True
) -> Axes:
    """Each player's regret per round, drawn as `plot_rewards` draws its reward, but by default so far."""
    return _plot(_by_name(recordings), regret, "regret per round", window, ax, legend)


def _by_name(recordings: Recordings) -> Mapping[str, Recording]:
    named = recordings if isinstance(recordings, Mapping) else {"": recordings}
    if not named:
        raise ValueError("recordings must hold at least one recording")
    return {name: checked_recording("recording", recording) for name, recording in named.items()}


def _plot(
    named: Mapping[str, Recording],
    measure: Callable[[Recording, float], PerPlayer],
    quantity: str,
    window: float,
    target: Target,
    legend: bool,
) -> Axes:
    measured = [measure(recording, window) for recording in named.values()]
    (ax,) = make_axes(target, (1, 1), (6.4, 4.2))
    width, height = text.room_of(ax)
    room, lines = (LEGEND_SHARE * width, LEGEND_SHARE * height), []
    for index, ((name, recording), each) in enumerate(zip(named.items(), measured, strict=True)):
        for player, values in enumerate(each):
            runs = values.reshape(-1, len(recording.steps))
            colour = style.colour(index if len(named) > 1 else player)
            ax.fill_between(
                recording.steps, *np.quantile(runs, [0.25, 0.75], axis=0), color=colour, alpha=0.12, lw=0
            )
            label = text.legend_label(str(name), room[0], f"{{}}, player {player}").removeprefix(", ")
            dashes = PLAYER_LINES[player % len(PLAYER_LINES)]
            lines += ax.plot(recording.steps, runs.mean(axis=0), dashes, color=colour, label=label)
    longest = max(named.values(), key=lambda recording: recording.steps[-1])
    set_time_axis(ax, longest.steps)
    span = " so far" if window >= longest.steps[-1] else f",\nlast {window:,.0f} steps"
    ax.set(xlabel="step", ylabel=quantity + span, title=text.title(ax, longest.game.name))
    if legend:
        # Named outright, or a label that begins with an underscore would be left out.
        make = partial(ax.legend, lines, [str(line.get_label()) for line in lines], frameon=False)
        text.fitted_legend(make, (1, 2, 3), room, scale=0.83)
    return ax
