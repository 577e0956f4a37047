"""The flow that best explains a recording, whoever made it."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from faq_agents import FAQ, Recording
from faq_agents.recordings.recording import checked_recording
from faq_analysis.measures.distances import squared_distance
from faq_analysis.measures.estimation.errors import relative_errors
from faq_analysis.measures.estimation.motion import LEAST_RECORDS, Track
from faq_analysis.measures.estimation.results import Estimate, EstimatedFlow
from faq_analysis.measures.estimation.search import closest
from faq_analysis.measures.estimation.unknowns import (
    each_rate,
    each_rate_and_temperature,
    flow_at_temperature,
    one_rate,
)
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow
from faq_env.formats.loading import load_stateless_game
from faq_env.support.arrays import Floats

# A parameter whose standard error is more than this share of it counts as unknown.
LARGEST_ERROR = 0.2
# A flow that leaves more than this share of the movement unexplained is not what the learners follow.
LARGEST_MISFIT = 0.25
# Smaller changes in a policy are rounding.
NOISE_FLOOR = 1e-9
MEASURED_TURNS = 500


def estimate_flow(
    recording: Recording,
    leniency: int | Sequence[int] | None = None,
    *,
    temperature: float | Sequence[float] | None = None,
    same_rate: bool = False,
) -> EstimatedFlow:
    """Each player's temperature, and its rate per step, that bring the flow closest to the mean of the runs.

    With `temperature` only the rates are estimated, or with `same_rate` one for all players. Temperature 0
    is the plain replicator. `leniency` is not estimated: it defaults to that of the recording's rules, or
    to 1. Any doubts about the result are also raised as a warning.

    >>> from faq_agents import simulate
    >>> flow = estimate_flow(simulate("matching_pennies", FAQ(temperature=0.2), [(0.8, 0.2)], seed=0))
    >>> round(flow.temperature[0], 2), flow.unexplained < 0.01
    (0.2, True)
    """
    estimate = make_estimate(recording, leniency, temperature, same_rate)
    if estimate.doubts:
        advice = "Record more often, for longer or from more starts; or no such flow may fit"
        warnings.warn(f"{'; '.join(estimate.doubts)}. {advice}", stacklevel=2)
    return EstimatedFlow.of(estimate)


def make_estimate(
    recording: Recording,
    leniency: int | Sequence[int] | None,
    temperature: float | Sequence[float] | None,
    same_rate: bool,
) -> Estimate:
    """`estimate_flow`, for a caller that reports the doubts itself."""
    _check_data(recording, LEAST_RECORDS if temperature is None else 2)
    game, track = load_stateless_game(recording.game), Track.of(recording)
    if leniency is None:
        leniency = recorded_leniency(recording)
    if temperature is not None:
        template = flow_at_temperature(game, temperature, leniency)
        unknowns = one_rate(template) if same_rate else each_rate(template, track)
    elif same_rate:
        raise ValueError("same_rate needs a temperature")
    else:
        unknowns = each_rate_and_temperature(game, leniency, track)

    logs = closest(unknowns, track)
    flow = unknowns.flow(logs)
    temperature_error, rate_error = relative_errors(unknowns, logs, track, _floors(recording, track))
    rmse, unexplained, misfit = _distances(flow, Track.of(recording, whole=True))
    errors = {"temperature": temperature_error} if temperature is None else {}
    doubts = (*_unknown_parameters(errors | {"rate": rate_error}), *_wrong_model(recording, misfit))
    return Estimate(
        flow, rmse, unexplained, tuple(temperature_error.tolist()), tuple(rate_error.tolist()), doubts
    )


def at_best_rate(recording: Recording, flow: Flow) -> Flow:
    """Any flow, at the one rate for all players that brings it closest to the mean of the runs."""
    if len(recording.steps) == 1:
        return flow
    unknowns = one_rate(flow)
    return unknowns.flow(closest(unknowns, Track.of(recording)))


def recorded_leniency(recording: Recording) -> Sequence[int]:
    return [getattr(rule, "leniency", 1) for rule in recording.rules or [None] * recording.game.players]


def _check_data(recording: Recording, least_records: int) -> None:
    checked_recording("recording", recording)
    if (records := len(recording.steps)) < least_records:
        raise ValueError(f"the data cannot tell a flow from {records} records: it takes {least_records}")
    if max(np.ptp(policy, axis=1).max() for policy in recording.mean) < NOISE_FLOOR:
        raise ValueError("the data cannot tell a flow, as the policies never move: start them elsewhere")


def _floors(recording: Recording, track: Track) -> Floats:
    """The probability of each action below which its player is known to leave the flow."""
    rules = recording.rules or [None] * recording.game.players
    return track.layout.per_action([rule.beta if isinstance(rule, FAQ) else 0.0 for rule in rules])


def _distances(flow: Flow, track: Track) -> tuple[float, float, float]:
    """The rmse, its share of the movement, and that share over the records before the runs part."""
    track = track.within_reach(flow, MEASURED_TURNS)
    mean = track.layout.split(track.mean)
    misses = squared_distance(mean, track.layout.split(track.path(flow)))
    moves = squared_distance(mean, [policy[:, :1] for policy in mean]) + NOISE_FLOOR**4
    squares = (
        misses.mean(),
        misses.sum() / moves.sum(),
        misses[track.together].sum() / moves[track.together].sum(),
    )
    rmse, unexplained, misfit = np.sqrt(squares).tolist()
    return rmse, unexplained, misfit


def _unknown_parameters(errors: dict[str, Floats]) -> Iterator[str]:
    """A player's parameters are estimated together, so a doubt about one is a doubt about both."""
    for player, largest in enumerate(np.max(list(errors.values()), axis=0)):
        if not largest <= LARGEST_ERROR:
            yield from (f"the data cannot tell the {name} of player {player}" for name in errors)


def _wrong_model(recording: Recording, misfit: float) -> Iterator[str]:
    if misfit > LARGEST_MISFIT:
        yield f"the data cannot tell a flow, as the best leaves {misfit:.0%} of the movement unexplained"
    implied = implied_flow(recording.game, recording.rules)
    if implied is not None and implied.knots:
        yield "the data cannot tell one temperature and rate, as the rules follow a schedule"
