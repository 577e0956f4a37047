"""The flow that best explains a recording, whoever made it."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from faq_agents import Recording
from faq_analysis.equations.flow import logit_rates
from faq_analysis.measures.distances import squared_distance
from faq_analysis.measures.fitting import flow_path
from faq_analysis.theory.flows import Replicator, ReplicatorEntropy
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join

LEAST_RECORDS = 4
# A parameter whose standard error is more than this share of it counts as unknown.
LARGEST_ERROR = 0.2
# Smaller changes in a policy or a logit are rounding.
NOISE_FLOOR = 1e-9
# The search's limits on rate × duration, and on the same for rate / τ × the range of the payoffs.
SLOWEST, FASTEST = 1e-7, 1e4
SPEEDS_TO_TRY = (0.3, 3.0, 30.0)


class EstimatedFlow(ReplicatorEntropy):
    """The result of `estimate_flow`: a flow, with how well it fits and how well the data fix it.

    - rmse: the distance from the recording that is left, as in `fit`, over all starts.
    - unexplained: that rmse as a share of the recording's own movement. 0 is a perfect fit, and 1 is no
      better than standing still.
    - temperature_error, rate_error: each player's standard error, as a share of the estimate.
    - doubts: a sentence for each parameter that the data cannot tell. It is empty if there is none.
    """

    rmse: float
    unexplained: float
    temperature_error: tuple[float, ...]
    rate_error: tuple[float, ...]
    doubts: tuple[str, ...]


def estimate_flow(recording: Recording, leniency: int | Sequence[int] | None = None) -> EstimatedFlow:
    """Each player's temperature, and its rate per step, that bring the flow closest to the mean of the runs.

    It warns if the data cannot tell a parameter. `leniency` is not estimated: it defaults to that of the
    recording's rules, or to 1.

    >>> from faq_agents import FAQ, simulate
    >>> flow = estimate_flow(simulate("matching_pennies", FAQ(temperature=0.2), [(0.8, 0.2)], seed=0))
    >>> round(flow.temperature[0], 2), flow.unexplained < 0.01
    (0.2, True)
    """
    game, mean = recording.game, recording.mean
    if len(recording.steps) < LEAST_RECORDS:
        raise ValueError(
            f"the data cannot tell a flow from {len(recording.steps)} records: it takes {LEAST_RECORDS}"
        )
    movement = np.sqrt(squared_distance(mean, [policy[:, :1] for policy in mean]).mean())
    if movement < NOISE_FLOOR:
        raise ValueError("the data cannot tell a flow, as the policies never move: start them elsewhere")
    if leniency is None:
        leniency = [rule.leniency for rule in recording.rules] if recording.rules else 1
    # The search is over each player's log (gain, decay), with the duration and its payoffs' range as units.
    duration = float(np.ptp(recording.steps))
    ranges = np.array([np.ptp(payoffs) or 1.0 for payoffs in game.payoffs])

    def flow_of(logs: Floats) -> EstimatedFlow:
        gain, decay = np.exp(logs.reshape(-1, 2)).T
        return EstimatedFlow(game, (ranges * decay / gain).tolist(), (decay / duration).tolist(), leniency)

    def misses(logs: Floats) -> Floats:
        return (join(flow_path(recording, flow_of(logs))) - join(mean)).ravel()

    times = (recording.steps - recording.steps[0]) / duration
    rewards = _expected_rewards(Replicator(game, leniency=leniency), mean)
    regressions = [_regress(times, x, u / scale) for x, u, scale in zip(mean, rewards, ranges, strict=True)]
    guesses = [np.concatenate([coefficients for coefficients, _ in regressions])]
    guesses += [np.tile([speed, speed / 10], game.players) for speed in SPEEDS_TO_TRY]
    guess = min(
        (np.log(np.clip(abs(own), 1e-3, FASTEST / 2)) for own in guesses),
        key=lambda logs: (misses(logs) ** 2).sum(),
    )
    bounds = np.log(SLOWEST), np.log(FASTEST)
    best = least_squares(misses, guess, bounds=bounds, ftol=1e-7, xtol=1e-6, gtol=None, max_nfev=100).x

    flow = flow_of(best)
    flow.rmse = float(np.sqrt(squared_distance(mean, flow_path(recording, flow)).mean()))
    flow.unexplained = float(flow.rmse / movement)
    each = zip(np.exp(best.reshape(-1, 2)), regressions, strict=True)
    errors = [_relative_errors(estimate, covariance) for estimate, (_, covariance) in each]
    flow.temperature_error, flow.rate_error = zip(*errors, strict=True)
    flow.doubts = tuple(
        f"the data cannot tell the {name} of player {player}"
        for player, own in enumerate(errors)
        for name, error in zip(("temperature", "rate"), own, strict=True)
        if not error <= LARGEST_ERROR
    )
    if flow.doubts:
        advice = "Record more often, for longer or from more starts; or no such flow may fit"
        warnings.warn(f"{'; '.join(flow.doubts)}. {advice}", stacklevel=2)
    return flow


def _expected_rewards(selection: Replicator, policies: PerPlayer) -> PerPlayer:
    """The plain replicator moves each logit by u_i."""
    logits = np.log(np.maximum(join(policies), 1e-300))
    rewards = np.empty(logits.shape)
    logit_rates(rewards.ravel(), logits.ravel(), 0.0, *selection.equation_arguments())
    return selection.layout.split(rewards)


def _regress(times: Floats, policy: Floats, rewards: Floats) -> tuple[Floats, Floats]:
    """One player's (gain, decay) and their covariance, from Δz = gain · ∫u − decay · ∫z between records.

    A path's misses add up over time, but these increments' misses are independent, which gives honest errors.
    """
    logits = np.log(np.maximum(policy, 1e-300))
    integrals = CubicSpline(times, np.stack([rewards, -logits], axis=-1), axis=1).antiderivative()(times)
    terms = np.diff(np.concatenate([integrals, logits[..., None]], axis=-1), axis=1)
    # A rare action's logit is noisy, and a term common to all actions changes no policy.
    weights = np.minimum(policy[:, 1:], policy[:, :-1])[..., None] + 1e-300
    terms -= (terms * weights).sum(axis=2, keepdims=True) / weights.sum(axis=2, keepdims=True)
    terms = (terms * np.sqrt(weights / np.diff(times)[:, None, None])).reshape(-1, *terms.shape[2:])
    causes, changes = terms[..., :2], terms[..., 2]
    information = np.einsum("nai,naj->ij", causes, causes)
    if np.linalg.eigvalsh(information)[0] < NOISE_FLOOR**2 + 1e-14 * information.trace():
        return np.ones(2), np.full((2, 2), np.nan)
    inverse = np.linalg.inv(information)
    coefficients = inverse @ np.einsum("nai,na->i", causes, changes)
    pulls = np.einsum("nai,na->ni", causes, changes - causes @ coefficients) @ inverse
    return coefficients, pulls.T @ pulls * len(pulls) / (len(pulls) - 2)


def _relative_errors(estimate: Floats, covariance: Floats) -> tuple[float, float]:
    """Of the temperature, which is decay / gain, and of the rate, which is decay."""
    gradients = np.array([[-1.0, 1.0], [0.0, 1.0]]) / estimate
    errors = np.sqrt(abs(np.einsum("pi,ij,pj->p", gradients, covariance, gradients)))
    temperature, rate = np.nan_to_num(errors, nan=np.inf).tolist()
    return temperature, rate
