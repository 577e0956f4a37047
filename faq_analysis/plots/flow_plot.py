"""The flow alone."""

import functools
import warnings

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from faq_agents import grid_starts, random_starts
from faq_agents.runs.starts import Starts, start_policies
from faq_analysis.dynamics.portrait import Portrait
from faq_analysis.nash.equilibria import Equilibria
from faq_analysis.plots.basin_map import plot_basins
from faq_analysis.plots.bifurcation_diagram import plot_bifurcation
from faq_analysis.plots.canvas import style
from faq_analysis.plots.canvas.base_view import Times, View
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, as_drawn
from faq_analysis.plots.canvas.marks import mark_rest_points, mark_solutions
from faq_analysis.plots.canvas.observations import Observations
from faq_analysis.plots.canvas.views import SpaceView, view_of
from faq_analysis.rest_points.points import IncompleteWarning
from faq_analysis.theory.curves import sample_in_time, trace
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.mean_field import Model, checked_model
from faq_analysis.theory.states.layout import joined
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in

SAMPLE_PATHS = STARTS_PER_SIDE = 4


def plot_flow(
    flow: Model,
    ax: Target = None,
    *,
    starts: Starts = None,
    duration: float | None = None,
    q_level: float | str | None = None,
    rest_points: bool = True,
    nash: bool | Equilibria = False,
    pareto: bool = False,
    player: int | None = None,
    observations: Observations = None,
    legend: bool = True,
) -> Drawn:
    """Draw the flow's arrows and rest points, and its paths from `starts` over the time `duration`.

    Where no arrows would be true, it draws the paths from a few sample starts instead. It returns the
    Axes, or an array of them where each player has a panel. `nash` may be equilibria already found.
    A `MeanField` has no arrows, as a policy does not settle where it goes next. Its paths begin at `q_level`.
    """
    flow = checked_model(flow, q_level)
    duration = _usual_duration(flow) if duration is None else number_in("duration", duration, "(0, inf)")
    initial = None if starts is None else joined(flow.game, start_policies(flow.game, starts))
    samples = joined(flow.game, start_policies(flow.game, _sample_starts(flow)))

    @functools.cache
    def against_time() -> tuple[Floats, Floats]:
        return sample_in_time(flow, samples if initial is None else initial, duration)

    times = np.array([0, duration], np.float64)
    view = view_of(flow.game, ax, times, lambda: against_time()[1], player=player, observations=observations)
    has_arrows, entries = draw_backdrop(view, flow, initial, rest_points, nash, pareto)
    if initial is None and not has_arrows:
        initial = samples
    if initial is not None:
        times, paths = against_time() if view.shows_time else (times, trace(flow, initial, duration))
        for index, path in enumerate(paths):
            view.path(times, path, color=style.colour(index), linewidth=1.3, gid="flow")
            if isinstance(view, SpaceView):
                view.mark(path[0], color=style.colour(index), gid="start", **style.START)
    if view.shows_time:
        for panel in view.axes:
            panel.set_xlabel(panel.get_xlabel() and "time")
    if legend:
        add_legend(view.axes, entries, own_figure=ax is None)
    return as_drawn(view.axes)


def draw_backdrop(
    view: View,
    flow: Model | None,
    starts: Floats | None,
    rest_points: bool,
    nash: bool | Equilibria,
    pareto: bool = False,
) -> tuple[bool, list[Line2D]]:
    """Draw the arrows and marks that the view can show. It returns whether there are arrows, and a legend."""
    if view.game.states > 1 and (isinstance(nash, Equilibria) or nash or pareto):
        raise ValueError(
            f"nash and pareto mark the joint actions of a game without states, not {view.game!r}"
        )
    if not isinstance(view, SpaceView):
        return False, []
    has_arrows, entries = isinstance(flow, Flow) and view.arrows(flow, starts), []
    if has_arrows and view.in_triangles and view.game.players > 1:
        entries.append(Line2D([], [], color=style.ARROW_GREY, marker=">", label="flow if all play alike"))
    if rest_points and flow is not None and not flow.knots:
        entries += mark_rest_points(view, flow)
    return has_arrows, entries + mark_solutions(view, nash, pareto)


def flow_paths(view: View, flow: Model, starts: Floats, times: Times) -> list[Floats]:
    """Each start's path: at `times` for a view that shows time, and otherwise evenly along its length."""
    if view.shows_time:
        return list(
            joined(flow.game, flow.trajectory(flow.layout.as_starts(starts), times, start_time=times[0]))
        )
    return trace(flow, starts, float(np.ptp(times)), start_time=times[0])


def _sample_starts(flow: Model) -> Starts:
    if flow.game.policy_shapes == ((2,), (2,)) and not isinstance(flow, Flow):
        return grid_starts(flow.game, STARTS_PER_SIDE)
    return random_starts(flow.game, SAMPLE_PATHS, seed=0)


def _usual_duration(flow: Model) -> float:
    """Long enough to see where the paths go."""
    last = max([0.0, *flow.knots])
    return last + (flow.at(last) if isinstance(flow, Flow) else flow).vector_field.usual_duration


def plot_portrait(portrait: Portrait) -> list[Figure]:
    """Figures of the flow, the bifurcation diagram and, in a 2×2 game, the basins."""
    flow = portrait.flow
    # The portrait's own notes say what its list of rest points lacks.
    with warnings.catch_warnings(action="ignore", category=IncompleteWarning):
        axes = [plot_flow(flow, nash=portrait.equilibria, pareto=True), plot_bifurcation(portrait.diagram)]
    axes += [plot_basins(portrait.basins)] if flow.game.shape == (2, 2) else []
    figures = [style.figure_of(ax) for ax in axes]
    title = f"τ = {flow.temperature[0]:g}" + f", leniency {flow.leniency[0]}" * (flow.leniency[0] > 1)
    for figure in figures[::2]:
        figure.suptitle(title, size="medium")
    return figures
