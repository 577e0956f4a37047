"""The spread of runs around the mean field, by the linear noise approximation.

The covariance C of the runs obeys dC/dstep = J C + C Jᵀ + B along the mean path. J is the mean field's
Jacobian, and B is the covariance of one step's changes.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from faq_agents.runs.steps import Steps
from faq_analysis.equations.mean_field import STARTS_PER_BATCH, q_rates
from faq_analysis.numerics.integration import integrate_in_pieces
from faq_analysis.theory.update_noise import UpdateNoise
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join
from faq_env.support.machine import check_ram

if TYPE_CHECKING:
    from faq_analysis.theory.mean_field import MeanField

TOLERANCE = 1e-7
# For the Jacobian's central differences. The coordinates are logits, which bend on a scale of 1.
NUDGE = 1e-4


def predict_spread(
    field: "MeanField", initial: Floats, begin: int, steps: Steps
) -> tuple[PerPlayer, PerPlayer]:
    """The standard deviations of the policies and of the Q-values, from the states `initial` at `begin`."""
    size, times = field.layout.size, steps.astype(np.float64)
    noise = UpdateNoise(field.game, field.rules)
    check_ram(5 * len(initial) * len(steps) * size**2, "the covariances", "predict fewer records or starts")
    # In units of the step size, C is of the size that the solver's tolerance expects.
    uniform_sizes = field.step_sizes([1 / actions for actions in field.game.shape], begin)
    unit = field.layout.per_action([float(own) ** 0.5 or 1.0 for own in uniform_sizes])
    units = np.outer(unit, unit)
    nudges = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]) * NUDGE

    def rates(out: Floats, flat: Floats, _: float, step: float, arguments: tuple[Any, ...]) -> None:
        packed, result = flat.reshape(-1, 1 + size, size), out.reshape(-1, 1 + size, size)
        nudged = packed[:, :1] + nudges
        drift = np.empty_like(nudged)
        q_rates(drift.ravel(), nudged.ravel(), step, *arguments)
        transposed_jacobian = (drift[:, 1 : 1 + size] - drift[:, 1 + size :]) / (2 * NUDGE)
        spreading = packed[:, 1:] * units @ transposed_jacobian
        added = _added_noise(field, noise, packed[:, 0], step)
        result[:, 0], result[:, 1:] = drift[:, 0], (spreading + spreading.swapaxes(1, 2) + added) / units

    start = np.hstack([initial, np.zeros((len(initial), size * size))])
    solved = integrate_in_pieces(
        rates,
        lambda step: (step, field.arguments_at(step)),
        field.knots,
        start,
        begin,
        times,
        TOLERANCE,
        STARTS_PER_BATCH,
    ).reshape(len(initial), len(steps), 1 + size, size)
    return _deviations(field, solved[:, :, 0], solved[:, :, 1:] * units, times)


def _added_noise(field: "MeanField", noise: UpdateNoise, states: Floats, step: float) -> Floats:
    """B for each start, in the equation's coordinates."""
    policies, q_values = field.from_states(states, step)
    sizes = join(field.step_sizes(policies, step))
    shortfalls = join(
        [
            q - rule.gamma * q.max(axis=-1, keepdims=True)
            for rule, q in zip(field.rules, q_values, strict=True)
        ]
    )
    in_q = np.array(list(map(noise.covariance, join(policies), sizes, shortfalls)))
    change = field.to_states(field.layout.split(np.eye(field.layout.size)), step)
    return change.T @ in_q @ change


def _deviations(
    field: "MeanField", states: Floats, covariance: Floats, times: Floats
) -> tuple[PerPlayer, PerPlayer]:
    basis = np.broadcast_to(np.eye(field.layout.size), covariance.shape[1:])
    policies = field.from_states(states, times[:, None])[0]
    # How each coordinate moves each policy and each Q-value: (…, coordinate, action).
    logit_moves = field.layout.split(field.logits(basis[0]))
    policy_moves = [
        policy[..., None, :] * (moves - (policy @ moves.T)[..., None])
        for policy, moves in zip(policies, logit_moves, strict=True)
    ]
    q_moves = field.from_states(basis, times[:, None, None])[1]

    def deviation(moves: Floats) -> Floats:
        return np.sqrt((moves * (covariance @ moves)).sum(axis=-2).clip(min=0))

    return tuple(map(deviation, policy_moves)), tuple(map(deviation, q_moves))
