"""The flow that goes beside a recording."""

import warnings

import numpy as np

from faq_agents import Recording
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow


def flow_for(recording: Recording, flow: Flow | None) -> Flow | None:
    """`flow` if given; else the flow that the recording's rules imply, if any, with time in steps."""
    if not isinstance(recording, Recording):
        raise TypeError(f"recording must be a Recording, not {recording!r}")
    if flow is None:
        return implied_flow(recording.game, recording.rules)
    if not isinstance(flow, Flow):
        raise TypeError(f"flow must be a flow such as ReplicatorEntropy, or None, not {flow!r}")
    if flow.game.shape != recording.game.shape:
        raise ValueError(f"the flow is of {flow.game!r}, but the recording is of {recording.game!r}")
    if not np.array_equal(flow.game.payoffs, recording.game.payoffs):
        warnings.warn(f"the flow's {flow.game!r} has other payoffs than {recording.game!r}", stacklevel=3)
    return flow
