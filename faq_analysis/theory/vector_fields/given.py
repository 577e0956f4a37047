"""The field of a velocity that a user wrote, about which nothing is known."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from faq_analysis.equations.flow import ABSENT
from faq_analysis.equations.learners import keep_on_simplex
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.listing import policy_cells
from faq_analysis.numerics.integration import MOST_STARTS
from faq_analysis.theory.vector_fields.base import PolicyField, positive
from faq_analysis.theory.vector_fields.learners import BOUNDARY_TOLERANCE, FIRMNESS, RIGID
from faq_env.support.arrays import Floats

# A user's function gets this in place of 0, so that it may take logarithms.
TINY = 1e-300
# At a probability of TINY, a velocity below this vanishes with the probability.
VANISHING = 1e-250
LOWEST_LOG = -400
SAMPLES = 24
# Velocities that sum to less than this share of their player's speed sum to zero.
ROUNDING = 1e-6


class GivenField(PolicyField):
    """`function(policies, time)` gives ẋ for rows of joint policies.

    If paths neither reach nor leave the boundary, they are followed in logits, which keeps a rare action's
    probability exact. Otherwise a velocity that points out of the simplex is projected on to it.
    """

    def __init__(
        self, rewards: ExpectedRewards, function: Callable[[Floats, float], Floats], knots: list[float]
    ) -> None:
        super().__init__(rewards)
        self._function, self.knots = function, knots

    @cached_property
    def in_logits(self) -> bool:  # type: ignore[override]
        # Whether a face holds a path may depend on where everyone else is, so try corners and mixtures.
        generator, shape = np.random.default_rng(0), (4 * SAMPLES, self.layout.size)
        weights = generator.exponential(size=shape) ** generator.choice([1, 8], (shape[0], 1))
        is_top = weights == np.maximum.reduceat(weights, self.layout.offsets[:-1], 1)[:, self.layout.owners]
        weights *= is_top | (generator.random(shape) < 0.5)
        velocities = self._called(weights / self.totals(weights), 0.0)
        return bool((abs(velocities[weights == 0]) < VANISHING).all())

    @property
    def is_smooth(self) -> bool:  # type: ignore[override]
        return self.in_logits

    @property
    def loosest_tolerance(self) -> float:  # type: ignore[override]
        return PolicyField.loosest_tolerance if self.in_logits else BOUNDARY_TOLERANCE

    @property
    def starts_per_batch(self) -> int:
        # A call to Python costs more than a batch loses by sharing its steps.
        return MOST_STARTS if self.in_logits else 8

    @cached_property
    def speeds(self) -> Floats:
        policies = self.layout.softmax(np.random.default_rng(0).normal(size=(SAMPLES, self.layout.size)))
        velocities = self._called(policies, 0.0)
        speeds, totals = self.totals(abs(velocities)).max(axis=0), self.totals(velocities)
        if (wrong := np.argwhere(abs(totals) > ROUNDING * speeds)).size:
            sample, action = wrong[0]
            raise ValueError(
                "a player's velocities must sum to 0, as its probabilities keep their sum, but player "
                f"{self.layout.owners[action]}'s sum to {totals[sample, action]:.3g} at "
                f"{self._shown(policies[sample])}"
            )
        return positive(2 * speeds)

    @cached_property
    def longest_time(self) -> float:
        """Weak exploration is far slower than selection. It shows in how fast the flow shrinks volumes."""
        logits = np.random.default_rng(0).normal(size=(4, self.layout.size))
        traces = [
            np.trace(self.jacobian(point)) for point in self.to_coordinates(self.layout.softmax(logits))
        ]
        shrinking, slowest = max(map(abs, traces)) / max(len(self.directions), 1), self.speeds.min()
        return float(1 / (shrinking if ROUNDING * slowest < shrinking < slowest else slowest))

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return time, FIRMNESS * self.speeds

    def rates(self, out: Floats, states: Floats, elapsed: float, time: float, firmness: Floats) -> None:
        coordinates = states.reshape(-1, self.layout.size)
        # Under a schedule, the arguments are made anew for each time.
        time = time if self._is_scheduled(time) else time + elapsed
        if self.in_logits:
            out[:] = self._growth(self.log_policies(coordinates), time).ravel()
        else:
            out[:] = self._called(self.to_policies(coordinates), time).ravel()
            keep_on_simplex(out, states, firmness, self.layout.offsets)

    def velocity(self, policies: Floats, time: float = 0.0) -> Floats:
        rows = policies.reshape(-1, self.layout.size)
        velocities = self._called(rows, time)
        velocities[(rows == 0) & (abs(velocities) < VANISHING)] = 0
        # Projection would round away a rare action's velocity, so it is kept for where it is needed.
        leaving = ((rows == 0) & (velocities < 0)).any(axis=1)
        if leaving.any():
            kept, rigid = velocities[leaving], np.full(self.layout.size, RIGID)
            keep_on_simplex(kept.ravel(), rows[leaving].ravel(), rigid, self.layout.offsets)
            velocities[leaving] = kept
        return velocities.reshape(policies.shape)

    def _growth(self, logs: Floats, time: float) -> Floats:
        """ẋ_i / x_i. Where x_i is too small to hand over, it goes on in a straight line in log x_i."""
        present, policies = logs > ABSENT / 2, np.exp(np.maximum(logs, LOWEST_LOG))
        growth = self._called(policies, time) / policies
        below = np.where(present, np.minimum(logs - LOWEST_LOG, 0), 0)
        if (rows := below.any(axis=1)).any():
            raised = np.where(below[rows] < 0, np.exp(LOWEST_LOG / 2), policies[rows])
            slopes = (self._called(raised, time) / raised - growth[rows]) / (-LOWEST_LOG / 2)
            growth[rows] += slopes * below[rows]
        return growth * present

    def _is_scheduled(self, time: float) -> bool:
        return bool(self.knots) and self.knots[0] <= time < self.knots[-1]

    def _called(self, policies: Floats, time: float) -> Floats:
        if not len(policies):
            return np.empty(policies.shape)
        velocities = np.ascontiguousarray(self._function(np.maximum(policies, TINY), time), np.float64)
        if not np.isfinite(velocities).all():
            row = np.isfinite(velocities).all(axis=1).argmin()
            raise ValueError(
                f"the velocity must be finite, but is {self._shown(velocities[row])} "
                f"at {self._shown(policies[row])}"
            )
        return velocities

    def _shown(self, values: Floats) -> str:
        return " ".join(policy_cells(self.layout.split(values)))
