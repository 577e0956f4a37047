"""How closely recorded learners follow a flow."""

import numpy as np
import pandas as pd

from faq_agents import FAQ, Recording, Rule
from faq_agents.runs.steps import MAX_STEPS, Steps
from faq_analysis.measures.distances import distance_to_curve, squared_distance
from faq_analysis.measures.recorded_flow import flow_for
from faq_analysis.numerics.refinement import refined_steps
from faq_analysis.theory.curves import trace
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import why_no_fit, why_no_mean_field, why_no_prediction
from faq_analysis.theory.mean_field import MeanField, Prediction, predict_from_slots
from faq_analysis.theory.states.layout import joined
from faq_env.support.arrays import Floats, PerPlayer

FIT_COLUMNS = ("rmse", "run_rmse", "path_distance", "sampling_error", "below_beta", "mean_field_rmse")
# `path_distance` forgives learners that run up to this many times as fast as the flow.
FASTEST_FORGIVEN = 10
# After this many of its slowest times, a flow has forgotten its start, and more of its path adds nothing.
SETTLED = 100
CURVE_POINTS = 500


def fit(recording: Recording, flow: Flow | None = None) -> pd.DataFrame:
    """A table with a row per start. A column that does not apply holds NaN.

    `flow` defaults to the one that the recording's rules imply. Its time is counted in steps, and its
    path begins at the first record's mean policy. With no rate it takes the rules', or else the best one.
    Where the rules have a mean field but no flow, the flow's three columns are NaN. With states, the
    mean field with equal rates stands in for the flow, unless one is given.

    - rmse: root mean square, over records, of the distance from the mean of the runs to the flow's path.
    - run_rmse: the same for each run alone, averaged.
    - path_distance: mean distance to the nearest point of the flow's path, which forgives another speed.
    - sampling_error: the rmse that noise alone would give with this many runs.
    - below_beta: share of records with some x_i < β, where FAQ promises nothing.
    - mean_field_rmse: rmse against the mean field, unless a rule's first steps are too large for it.

    >>> from faq_agents import simulate
    >>> table = fit(simulate("matching_pennies", FAQ(), starts=[(0.2, 0.8)], seed=0))
    >>> bool(table.rmse[0] < 0.005)
    True
    """
    flow = flow_for(recording, flow)
    if flow is None and (cause := why_no_fit(recording.rules, recording.game)):
        advice = "" if recording.game.has_states else ", or let estimate_flow find the best"
        raise ValueError(f"{cause}: pass a flow as flow={advice}")
    mean = recording.mean
    columns = (
        *_distances_to_flow(recording, flow, mean),
        _sampling_error(recording, mean),
        _below_beta(recording),
        _mean_field_rmse(recording, mean),
    )
    table = pd.DataFrame(
        dict(zip(FIT_COLUMNS, columns, strict=True)), pd.RangeIndex(recording.starts, name="start")
    )
    if len(recording.steps) == 1:
        # Every path begins at the first record, so a distance of 0 would say nothing.
        table[table.columns.drop("below_beta")] = np.nan
    return table


def flow_path(recording: Recording, flow: Flow, steps: Steps | None = None) -> PerPlayer:
    """The flow's policies at the recorded or given steps, from the first record's mean policy."""
    starts = list(zip(*(policy[:, :, 0].mean(axis=1) for policy in recording.policies), strict=True))
    return flow.trajectory(starts, recording.steps if steps is None else steps, start_time=recording.steps[0])


def predict_from(
    recording: Recording, records: Steps | None = None, equal_rates: bool = False
) -> Prediction | None:
    """The mean field's path from the first record's mean traces, if the recording's rules have one."""
    if recording.rules is None or why_no_mean_field(recording.rules, recording.game, equal_rates):
        return None
    slots = []
    for player, rule in enumerate(recording.rules):
        names = rule.traces if isinstance(rule, Rule) else rule.slots
        if any(name not in recording.traces or recording.traces[name][player] is None for name in names):
            return None
        slots.append({name: recording.traces[name][player][:, :, 0].mean(axis=1) for name in names})
    model = MeanField(recording.game, recording.rules, equal_rates)
    steps = recording.steps if records is None else records
    return predict_from_slots(model, slots, int(recording.steps[0]), steps)


def _distances_to_flow(
    recording: Recording, flow: Flow | None, mean: PerPlayer
) -> tuple[Floats | float, ...]:
    """The columns rmse, run_rmse and path_distance."""
    game = recording.game
    if flow is not None:
        field, path_at = flow.vector_field, lambda steps: flow_path(recording, flow, steps)
    elif game.has_states and (equal := predict_from(recording, equal_rates=True)):
        field, path_at = equal.field.vector_field, lambda steps: equal.at(steps).policies  # type: ignore[assignment]
    else:
        return (np.nan,) * 3
    path, points, first = path_at(recording.steps), joined(game, mean), int(recording.steps[0])
    duration = float(np.ptp(recording.steps))
    if not field.knots:
        duration = max(duration, min(FASTEST_FORGIVEN * duration, SETTLED * field.longest_time))
    if flow is None or game.has_states:
        steps = np.unique(np.linspace(first, min(first + duration, MAX_STEPS), CURVE_POINTS).astype(np.int64))
        curves = list(joined(game, path_at(refined_steps(steps, lambda at: joined(game, path_at(at))))))
    else:
        curves = trace(flow, points[:, 0], duration, start_time=first)
    nearest = [distance_to_curve(field.layout, *pair) for pair in zip(points, curves, strict=True)]
    # The flow's point at the same step is on its path too, even where a very long curve was cut short.
    path_distance = np.minimum(nearest, np.sqrt(squared_distance(mean, path, game.has_states))).mean(axis=1)
    run_rmse = np.nan if recording.spread else _rmse_of_runs(recording, path).mean(axis=1)
    return _rmse(recording, mean, path), run_rmse, path_distance


def _rmse(recording: Recording, policies: PerPlayer, path: PerPlayer) -> Floats:
    return np.sqrt(squared_distance(policies, path, recording.game.has_states).mean(axis=-1))


def _rmse_of_runs(recording: Recording, path: PerPlayer) -> Floats:
    return _rmse(recording, recording.policies, tuple(policy[:, None] for policy in path))


def _sampling_error(recording: Recording, mean: PerPlayer) -> Floats | float:
    if recording.runs == 1:
        return np.nan
    if recording.spread:
        # Exact with two actions. With more it is an upper bound, as the actions' covariances are not kept.
        return _rmse(recording, recording.std, tuple(map(np.zeros_like, mean))) / np.sqrt(recording.runs - 1)
    return np.sqrt((_rmse_of_runs(recording, mean) ** 2).mean(axis=1) / (recording.runs - 1))


def _below_beta(recording: Recording) -> Floats | float:
    seats = zip(recording.rules or (), recording.policies, strict=False)
    below = [
        (policy < rule.beta).reshape(*policy.shape[:3], -1).any(axis=-1)
        for rule, policy in seats
        if isinstance(rule, FAQ)
    ]
    return np.any(below, axis=0).mean(axis=(1, 2)) if below and not recording.spread else np.nan


def _mean_field_rmse(recording: Recording, mean: PerPlayer) -> Floats | float:
    prediction = None if why_no_prediction(recording.rules, recording.game) else predict_from(recording)
    return np.nan if prediction is None else _rmse(recording, mean, prediction.policies)
