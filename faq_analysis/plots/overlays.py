"""Recorded policies over the flow."""

import numpy as np
from matplotlib.lines import Line2D

from faq_agents import Recording
from faq_agents.runs.steps import Steps
from faq_analysis.measures.actual_play import time_averaged_play
from faq_analysis.measures.fitting import predict_from
from faq_analysis.measures.recorded_flow import flow_for
from faq_analysis.numerics.refinement import refined_steps
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, as_drawn
from faq_analysis.plots.canvas.marks import mark_where_mean_field_differs
from faq_analysis.plots.canvas.views import SpaceView, View, view_of
from faq_analysis.plots.flow_plot import draw_backdrop, flow_paths
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.mean_field import Prediction
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

SMOOTH_POINTS = 1000


def overlay(
    recording: Recording,
    flow: Flow | None = None,
    ax: Target = None,
    *,
    mean_field: bool = False,
    time_averaged: bool = False,
    backdrop: bool = True,
    rest_points: bool = True,
    nash: bool = False,
    player: int | None = None,
    color: str | None = None,
    label: str | None = None,
    legend: bool = True,
) -> Drawn:
    """Draw the flow's arrows, each run faint, the mean of the runs, and the flow's path from the same start.

    `flow` defaults to the one that the recording's rules imply. Where they imply none, the recorded
    paths are drawn alone. `mean_field` adds the mean field's path, and its stability where that differs.
    `time_averaged` draws the play so far in place of the policies, and so none of their predicted paths.
    `backdrop=False` leaves out the arrows and marks, to add paths to an earlier plot, where `color` and
    `label` tell them apart. `player` keeps only that player's triangle.

    It returns the Axes, or an array of them if there are several.
    """
    flow = flow_for(recording, flow)
    paths = join(recording.policies)
    starts, times = paths[:, :, 0].mean(axis=1), smooth_steps(recording.steps)
    if time_averaged:
        # Before the first round, the policy stands in for play.
        paths = np.where(recording.steps[:, None] > 0, join(time_averaged_play(recording)), paths)
    prediction = smooth_prediction(recording) if mean_field else None
    if mean_field and (prediction is None or time_averaged):
        raise ValueError("mean_field needs Boltzmann learners' rules and Q-values, and no time_averaged")

    view = view_of(
        recording.game, ax, recording.steps, "share of play" if time_averaged else "probability", player
    )
    entries = draw_runs(view, recording, paths, color)
    if label is not None:
        name = text.legend_label(label, text.room_of(view.axes[-1])[0])
        entries = [Line2D([], [], color=entries[-1].get_color(), label=name, **style.MEAN)]
    if flow is not None and not time_averaged:
        if view.shows_time:
            times = refined_steps(times, lambda steps: np.array(flow_paths(view, flow, starts, steps)))
        for path in flow_paths(view, flow, starts, times):
            view.path(times, path, gid="flow", **style.FLOW_PATH)
        entries.append(Line2D([], [], label="the flow's path", **style.FLOW_PATH))
    if prediction is not None:
        for path in join(prediction.policies):
            view.path(prediction.steps, path, gid="mean field", **style.MEAN_FIELD)
        entries.append(Line2D([], [], label="the mean field's path", **style.MEAN_FIELD))
    if backdrop:
        entries += draw_backdrop(view, flow, starts, rest_points, nash)[1]
        if (
            rest_points
            and prediction is not None
            and isinstance(view, SpaceView)
            and not prediction.field.knots
        ):
            entries += mark_where_mean_field_differs(view, prediction.field, flow)
    if legend:
        add_legend(view.axes, entries, own_figure=ax is None)
    return as_drawn(view.axes)


def draw_runs(view: View, recording: Recording, paths: Floats, colour: str | None = None) -> list[Line2D]:
    """Draw `paths`, (start, run, record, action), faint and their means bold. It returns a legend."""
    steps = recording.steps
    for start, runs in enumerate(paths):
        shade, mean = colour or style.colour(start), runs.mean(axis=0)
        if len(runs) > 1:
            view.paths(
                steps, runs, color=shade, alpha=style.run_opacity(len(runs)), linewidth=style.RUN_WIDTH
            )
        view.path(steps, mean, color=shade, gid="mean", **style.MEAN)
        if isinstance(view, SpaceView):
            view.mark(mean[0], color=shade, gid="start", **style.START)

    shade = "0.35" if view.shows_time else colour or style.colour(0)
    entries = [] if view.shows_time else [Line2D([], [], color=shade, label="start", **style.START)]
    if paths.shape[1] > 1:
        entries.append(Line2D([], [], color=shade, linewidth=style.RUN_WIDTH, alpha=0.45, label="each run"))
    label = f"mean of {recording.runs:,} runs" if recording.runs > 1 else "run"
    return [*entries, Line2D([], [], color=shade, label=label, **style.MEAN)]


def smooth_prediction(recording: Recording) -> Prediction | None:
    """The recording's mean field, if it has one, at steps that crowd wherever it moves fast."""
    if (first := predict_from(recording, recording.steps)) is None:
        return None
    return first.at(
        refined_steps(smooth_steps(recording.steps), lambda steps: join(first.at(steps).policies))
    )


def smooth_steps(steps: Steps) -> Steps:
    """The recorded steps with more between them, for a curve that is smooth however they are spaced."""
    places = np.linspace(0, len(steps) - 1, SMOOTH_POINTS)
    return np.union1d(steps, np.interp(places, np.arange(len(steps)), steps).round().astype(np.int64))
