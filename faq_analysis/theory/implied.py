"""Which theory, if any, some rules imply."""

import warnings

import numpy as np

from faq_agents import Recording
from faq_analysis.theory.flows import Flow, ReplicatorEntropy


def flow_for(recording: Recording, flow: Flow | None) -> Flow | None:
    """`flow` if given; else the flow that the recording's rules imply, if any, with time in steps."""
    if not isinstance(recording, Recording):
        raise TypeError(f"recording must be a Recording, not {recording!r}")
    if flow is not None:
        if not isinstance(flow, Flow):
            raise TypeError(f"flow must be a flow such as ReplicatorEntropy, or None, not {flow!r}")
        if flow.game.shape != recording.game.shape:
            raise ValueError(f"the flow is of {flow.game!r}, but the recording is of {recording.game!r}")
        if not np.array_equal(flow.game.payoffs, recording.game.payoffs):
            warnings.warn(f"the flow's {flow.game!r} has other payoffs than {recording.game!r}", stacklevel=3)
        return flow
    rules = recording.rules or ()
    temperatures = [rule.temperature for rule in rules if rule.temperature is not None]
    if len(temperatures) < recording.game.players:
        return None
    rates, leniency = [rule.rate for rule in rules], [rule.leniency for rule in rules]
    return ReplicatorEntropy(recording.game, temperatures, rates, leniency)
