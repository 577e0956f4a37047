"""Recorded policies over the flow."""

from typing import Any, Literal

import numpy as np
from matplotlib.lines import Line2D

from faq_agents import Recording
from faq_agents.runs.steps import Steps
from faq_analysis.measures.fitting import predict_from
from faq_analysis.measures.outcomes.parting import parted_runs
from faq_analysis.measures.outcomes.tally import outcomes
from faq_analysis.measures.recorded_flow import flow_for
from faq_analysis.numerics.refinement import refined_steps
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.base_view import View
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, as_drawn
from faq_analysis.plots.canvas.marks import mark_where_mean_field_differs
from faq_analysis.plots.canvas.observations import Observations, has_many_observations
from faq_analysis.plots.canvas.views import SpaceView, view_of
from faq_analysis.plots.flow_plot import draw_backdrop, flow_paths
from faq_analysis.plots.recorded.runs import draw_measured_arrows, draw_runs, mark_ends, play_paths
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow
from faq_analysis.theory.mean_field import Prediction
from faq_analysis.theory.states.layout import joined

SMOOTH_POINTS = 1000


def overlay(
    recording: Recording,
    flow: Flow | None = None,
    ax: Target = None,
    *,
    mean_field: bool = False,
    time_averaged: bool = False,
    window: float | None = None,
    ends: bool = False,
    backdrop: bool = True,
    rest_points: bool = True,
    nash: bool = False,
    pareto: bool = False,
    player: int | None = None,
    observations: Observations = None,
    color: str | None = None,
    label: str | None = None,
    legend: bool | Literal["figure"] = True,
) -> Drawn:
    """Draw the flow's arrows, each run faint, the mean of the runs, and the flow's path from the same start.

    Where a start's runs part, each outcome gets a mean of its own. `flow` defaults to the one that the
    recording's rules imply. Where they imply none, the recorded paths are drawn alone. With states, each
    observation has a panel, or those in `observations`, and the model with equal rates is the default.

    `mean_field` adds the mean field's path, and its stability where that differs. `ends` marks the outcomes.
    `time_averaged` draws the play so far in place of the policies, and so none of their predicted paths.
    `window` does so for the play of that many last steps and, with no flow, over arrows measured from it.
    `backdrop=False` leaves out the arrows and marks, to add paths to an earlier plot, where `color` and
    `label` tell them apart. `player` keeps only that player's triangle. With `legend="figure"`, all the
    overlays of a figure share one legend below it.

    It returns the Axes, or an array of them if there are several.
    """
    flow, game = flow_for(recording, flow), recording.game
    paths = joined(game, recording.policies)
    starts, times = paths[:, :, 0].mean(axis=1), smooth_steps(recording.steps)
    shows_play = time_averaged or window is not None
    if shows_play:
        paths = play_paths(recording, window)
    prediction = smooth_prediction(recording) if mean_field else None
    if mean_field and (prediction is None or shows_play):
        raise ValueError(
            "mean_field needs a recording of rules that have one, and no time_averaged or window"
        )

    view = view_of(
        game,
        ax,
        recording.steps,
        lambda: paths,
        shows_play=shows_play,
        player=player,
        observations=observations,
    )
    entries = draw_runs(view, recording, paths, parted_runs(recording), color)
    if label is not None:
        name = text.legend_label(label, text.room_of(view.axes[-1])[0])
        entries = [Line2D([], [], color=entries[-1].get_color(), label=name, **style.MEAN)]
    if flow is not None and not shows_play:
        if view.shows_time:
            times = refined_steps(times, lambda steps: np.array(flow_paths(view, flow, starts, steps)))
        for path in flow_paths(view, flow, starts, times):
            view.path(times, path, gid="flow", **style.FLOW_PATH)
        entries.append(Line2D([], [], label="the flow's path", **style.FLOW_PATH))
    elif game.has_states and not shows_play and not has_many_observations(game):
        entries += _draw_equal_rates(view, recording)
    if prediction is not None:
        for path in joined(game, prediction.policies):
            view.path(prediction.steps, path, gid="mean field", **style.MEAN_FIELD)
        entries.append(Line2D([], [], label="the mean field's path", **style.MEAN_FIELD))
    if backdrop:
        # With states, shares of play are not in the space of policies, where the rest points are.
        marked = None if game.has_states and shows_play else flow
        entries += draw_backdrop(view, marked, starts, rest_points, nash, pareto)[1]
        if window is not None and flow is None and not game.has_states and isinstance(view, SpaceView):
            entries += draw_measured_arrows(view, recording.steps, paths)
        if (
            rest_points
            and prediction is not None
            and isinstance(view, SpaceView)
            and not prediction.field.knots
        ):
            entries += mark_where_mean_field_differs(view, prediction.field, flow)
    if ends and isinstance(view, SpaceView):
        entries += mark_ends(view, outcomes(recording), shows_play)
    if legend:
        add_legend(view.axes, entries, own_figure=ax is None, shared=legend == "figure")
    return as_drawn(view.axes)


def plot_prediction(
    prediction: Prediction,
    ax: Target = None,
    *,
    rest_points: bool = True,
    nash: bool = False,
    pareto: bool = False,
    player: int | None = None,
    observations: Observations = None,
    legend: bool = True,
) -> Drawn:
    """Draw the mean field's paths, over the flow that its rules imply. The options are `overlay`'s."""
    if not isinstance(prediction, Prediction):
        raise TypeError(f"prediction must be what MeanField.predict returns, not {prediction!r}")
    field, smooth = prediction.field, smoothed(prediction)
    paths, flow = joined(field.game, smooth.policies), implied_flow(field.game, field.rules)
    view = view_of(field.game, ax, prediction.steps, lambda: paths, player=player, observations=observations)
    line: dict[str, Any] = style.MEAN | {"linewidth": 1.8}
    entries = [Line2D([], [], color=style.colour(0), label="the mean field's path", **line)]
    for start, path in enumerate(paths):
        view.path(smooth.steps, path, color=style.colour(start), gid="mean field", **line)
        if isinstance(view, SpaceView):
            view.mark(path[0], color=style.colour(start), gid="start", **style.START)
    entries += draw_backdrop(view, flow, paths[:, 0], rest_points, nash, pareto)[1]
    if rest_points and isinstance(view, SpaceView) and not field.knots:
        entries += mark_where_mean_field_differs(view, field, flow)
    if legend:
        add_legend(view.axes, entries, own_figure=ax is None)
    return as_drawn(view.axes)


def _draw_equal_rates(view: View, recording: Recording) -> list[Line2D]:
    if (prediction := smooth_prediction(recording, equal_rates=True)) is None:
        return []
    for path in joined(recording.game, prediction.policies):
        view.path(prediction.steps, path, gid="equal rates", **style.FLOW_PATH)
    return [Line2D([], [], label="the path with equal rates", **style.FLOW_PATH)]


def smooth_prediction(recording: Recording, equal_rates: bool = False) -> Prediction | None:
    """The recording's mean field, if it has one, at steps that crowd wherever it moves fast."""
    first = predict_from(recording, recording.steps, equal_rates)
    return None if first is None else smoothed(first)


def smoothed(prediction: Prediction) -> Prediction:
    game, steps = prediction.field.game, smooth_steps(prediction.steps)
    if has_many_observations(game):
        return prediction  # Thousands of such tables would take long, and much room.
    return prediction.at(refined_steps(steps, lambda steps: joined(game, prediction.at(steps).policies)))


def smooth_steps(steps: Steps) -> Steps:
    """The recorded steps with more between them, for a curve that is smooth however they are spaced."""
    places = np.linspace(0, len(steps) - 1, SMOOTH_POINTS)
    return np.union1d(steps, np.interp(places, np.arange(len(steps)), steps).round().astype(np.int64))
