"""The speed at which a flow of known temperature best explains a recording."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from faq_agents import Recording
from faq_analysis.measures.distances import squared_distance
from faq_analysis.measures.fitting import flow_path
from faq_analysis.theory.flows import ReplicatorEntropy

# The rates to try, as powers of ten of rate × duration.
EXPONENTS = np.linspace(-7, 2, 181)


def estimate_rate(recording: Recording, temperature: float | Sequence[float]) -> float:
    """The rate per step, the same for all players, that gives the least rmse. See also `estimate_flow`."""
    duration, mean = float(np.ptp(recording.steps)), recording.mean
    if not duration:
        raise ValueError("the data cannot tell a rate from one record")

    def miss(exponent: float) -> float:
        flow = ReplicatorEntropy(recording.game, temperature, 10**exponent / duration)
        return float(squared_distance(mean, flow_path(recording, flow)).mean())

    # A path that circles gives many local minima, so a search over a grid comes first.
    rough, spacing = min(EXPONENTS, key=miss), EXPONENTS[1] - EXPONENTS[0]
    best = minimize_scalar(miss, bounds=(rough - spacing, rough + spacing)).x
    return float(10 ** min(best, rough, key=miss) / duration)
