"""The flow that goes beside a recording."""

import warnings

import numpy as np

from faq_agents import Recording, Rule
from faq_agents.recordings.recording import checked_recording
from faq_agents.rules.schedules import Parameter
from faq_analysis.measures.estimation.estimator import at_best_rate, make_estimate, recorded_leniency
from faq_analysis.measures.estimation.results import EstimatedFlow
from faq_analysis.measures.estimation.unknowns import flow_at_temperature
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow
from faq_env.games.any_game import AnyGame


def flow_for(recording: Recording, flow: Flow | None) -> Flow | None:
    """`flow` if given; else the flow that the recording's rules imply, if any. Its time is in steps.

    A flow that was given no rate takes the rules', or else the one that fits best.
    """
    checked_recording("recording", recording)
    if flow is None:
        return implied_flow(recording.game, recording.rules)
    if not isinstance(flow, Flow):
        raise TypeError(f"flow must be a flow such as ReplicatorEntropy, or None, not {flow!r}")
    if flow.game.policy_shapes != recording.game.policy_shapes:
        raise ValueError(f"the flow is of {flow.game!r}, but the recording is of {recording.game!r}")
    if not _pay_alike(flow.game, recording.game):
        warnings.warn(f"the flow's {flow.game!r} has other payoffs than {recording.game!r}", stacklevel=3)
    if flow.has_rate:
        return flow
    if recording.game.has_states:
        return flow.with_rate(_rates_with_states(recording))
    return _at_recorded_rate(recording, flow) or at_best_rate(recording, flow)


def flow_with(recording: Recording, temperature: float | None, rate: float | None) -> Flow | None:
    """The flow that the recording's rules imply, if any, with these values in place of theirs.

    It is an `EstimatedFlow` if its rate had to be estimated.
    """
    if recording.game.has_states and (temperature, rate) != (None, None):
        raise ValueError(f"--temperature and --rate need a game without states, not {recording.game!r}")
    if temperature is None:
        flow = implied_flow(recording.game, recording.rules)
        if flow is None and rate is not None:
            raise ValueError("no recorded rules give a temperature, so --rate needs --temperature")
        return flow if flow is None or rate is None else flow.with_rate(rate)
    flow = flow_at_temperature(recording.game, temperature, recorded_leniency(recording))
    if rate is not None:
        return flow.with_rate(rate)
    return _at_recorded_rate(recording, flow) or EstimatedFlow.of(
        make_estimate(recording, None, temperature, same_rate=True)
    )


def _pay_alike(game: AnyGame, other: AnyGame) -> bool:
    """Names and labels may differ."""
    if game.states != other.states:
        return False
    everywhere = np.arange(game.states)[:, None], np.arange(game.cells)
    return all(map(np.array_equal, game.outcomes(*everywhere), other.outcomes(*everywhere)))


def _rates_with_states(recording: Recording) -> list[Parameter]:
    rates = [rule.rate for rule in recording.rules or () if isinstance(rule, Rule)]
    if len(rates) < recording.game.players:
        raise ValueError("with states, only rules of the Q family give a flow its rate: give it a rate=")
    return rates


def _at_recorded_rate(recording: Recording, flow: Flow) -> Flow | None:
    """Only a flow of the kind that the rules imply shares their unit of time."""
    implied = implied_flow(recording.game, recording.rules)
    return flow.with_rate(implied.rate) if implied is not None and type(flow) is type(implied) else None
