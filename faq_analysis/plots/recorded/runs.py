"""Recorded runs on any view: each run, their means, their ends, and the arrows that they measure."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from scipy.spatial.distance import cdist

from faq_agents import Recording, grid_starts
from faq_analysis.measures.actual_play import time_averaged_play
from faq_analysis.measures.greedy_starts import start_places
from faq_analysis.measures.outcomes.tally import Outcomes
from faq_analysis.plots.canvas import style
from faq_analysis.plots.canvas.base_view import View
from faq_analysis.plots.canvas.views import SpaceView
from faq_analysis.theory.states.layout import joined
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, Indices, PerPlayer
from faq_env.support.layout import join

# With more starts, bold lines in many colours would hide each other.
MOST_BOLD_STARTS = 12
# By the number of coordinates on a panel.
ARROWS_PER_SIDE = {2: 12, 3: 4}
CELLS_PER_ARROW = 3
# An arrow needs a move within this many of the grid's spacings.
REACH = 1.0
MOST_LABELLED_ENDS = 6
END_SIZE = 9


def play_paths(recording: Recording, window: float | None) -> Floats:
    """The shares of play. The start fills a window until rounds do, and the policy stands in for no count."""
    game, play = recording.game, join(time_averaged_play(recording, window))
    policies = join(_in_first_round(game, recording.policies) if game.has_states else recording.policies)
    play = np.where(np.isnan(play), policies, play)
    if window is None or window > recording.steps[-1] or recording.steps[0] > 0:
        return play
    starts = policies[:, :, 0] if game.has_states else join(start_places(recording))
    filled = np.minimum(recording.steps / window, 1)[:, None]
    return filled * play + (1 - filled) * starts[:, :, None]


def _in_first_round(game: AnyGame, policies: PerPlayer) -> PerPlayer:
    """Each action's chance, over the states in which play may begin."""
    states = np.arange(game.states)
    return tuple(
        np.bincount(game.observe(player, states), game.initial) @ tables
        for player, tables in enumerate(policies)
    )


def draw_runs(
    view: View, recording: Recording, paths: Floats, groups: list[list[Indices]], colour: str | None = None
) -> list[Line2D]:
    """Draw `paths`, (start, run, record, action), faint, and the mean of each start's `groups` of runs bold.

    It returns a legend.
    """
    steps, (starts, kept) = recording.steps, paths.shape[:2]
    is_crowded = starts > MOST_BOLD_STARTS
    bold: dict[str, Any] = style.MEAN | ({"linewidth": 1.1} if is_crowded else {})
    opacity = style.run_opacity(kept * (starts if is_crowded else 1))
    for start, (runs, parts) in enumerate(zip(paths, groups, strict=True)):
        shade = colour or style.colour(start)
        if kept > 1:
            view.paths(steps, runs, color=shade, alpha=opacity, linewidth=style.RUN_WIDTH)
        for members in parts:
            view.path(steps, runs[members].mean(axis=0), color=shade, gid="mean", **bold)
        if isinstance(view, SpaceView):
            dot = style.START | ({"markersize": 3.5, "markeredgewidth": 0.5} if is_crowded else {})
            view.mark(runs[:, 0].mean(axis=0), color=shade, gid="start", **dot)

    shade = "0.35" if view.shows_time else colour or style.colour(0)
    entries = [] if view.shows_time else [Line2D([], [], color=shade, label="start", **style.START)]
    if kept > 1:
        entries.append(Line2D([], [], color=shade, linewidth=style.RUN_WIDTH, alpha=0.45, label="each run"))
    label = f"mean of {recording.runs:,} runs" if recording.runs > 1 else "run"
    if any(len(parts[0]) < kept for parts in groups):
        label = "mean per outcome"
    return [*entries, Line2D([], [], color=shade, label=label, **bold)]


def draw_measured_arrows(view: SpaceView, steps: Indices, paths: Floats) -> list[Line2D]:
    """On a grid, the mean velocity of the moves nearby, wherever there are some. It returns a legend."""
    size, has_arrows = paths.shape[-1], False
    # At the middle of a move: from its beginning, noise alone would seem to pull towards the mean.
    middles = ((paths[..., 1:, :] + paths[..., :-1, :]) / 2).reshape(-1, size)
    velocities = (np.diff(paths, axis=-2) / np.diff(steps)[:, None]).reshape(-1, size)
    for panel in view.panels if len(middles) else ():
        side = ARROWS_PER_SIDE[panel.projection.shape[1]]
        grid = np.reshape(grid_starts(view.game, side, symmetric=view.in_triangles), (-1, size))
        places, moves = _means_by_cell(middles @ panel.projection, velocities, CELLS_PER_ARROW * side)
        gaps = cdist(grid @ panel.projection, places) * side
        weights = np.exp(-((2 * gaps) ** 2) / 2)[known := gaps.min(axis=1) < REACH]
        if known.any():
            panel.plot_velocities(
                grid[known], weights @ moves / weights.sum(axis=1, keepdims=True), 0.85 / side
            )
            has_arrows = True
    return [Line2D([], [], color=style.ARROW_GREY, marker=">", label="mean motion of the runs")] * has_arrows


def _means_by_cell(points: Floats, values: Floats, side: int) -> tuple[Floats, Floats]:
    """Each visited cell then counts once, so that a long rest does not drown the moves beside it."""
    indices = np.round(points * side).astype(np.intp) + side
    cells = np.ravel_multi_index(tuple(indices.T), (2 * side + 1,) * points.shape[1])
    counts = np.bincount(cells)
    places, means = (
        np.transpose([np.bincount(cells, column)[counts > 0] / counts[counts > 0] for column in each.T])
        for each in (points, values)
    )
    return places, means


def mark_ends(view: SpaceView, found: Outcomes, shows_play: bool) -> list[Line2D]:
    """A cross at each outcome, and its share of the runs beside it. It returns a legend."""
    look: dict[str, Any] = {
        "marker": "X",
        "markersize": END_SIZE,
        "color": "#D55E00",
        "markeredgecolor": "white",
        "linestyle": "",
    }
    flat: Callable[[Sequence[Floats]], Floats]
    ends, flat = found.policies, partial(joined, view.game)
    if view.game.has_states and shows_play:
        ends, flat = tuple(tables.sum(axis=1) for tables in found.play), join
    places, middle = flat(ends), flat([np.full(each.shape[1:], 1 / each.shape[-1]) for each in ends])
    # Where an outcome's play never comes, its runs need not agree, and their mean is no one's policy.
    visits = np.ones_like(places)
    if view.game.has_states and not shows_play:
        visits = flat([np.broadcast_to(each.sum(axis=-1, keepdims=True), each.shape) for each in found.play])
    for panel in view.panels:
        shown = np.flatnonzero((visits @ abs(panel.projection)).any(axis=1))
        if shown.size:
            panel.plot(places[shown], gid="outcome", zorder=7, clip_on=False, **look)
        for end in shown[shown < MOST_LABELLED_ENDS]:
            panel.write(places[end], middle, style.percent(found.table.share[end]))
    if found.unsettled:
        view.panels[0].write_below_top(f"{style.percent(found.unsettled)} unsettled")
    return [Line2D([], [], label="outcome and its share", **look)] * bool(len(found))
