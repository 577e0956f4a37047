"""The replicator equation in logits, with closed forms for what other fields find by differences."""

from functools import cached_property
from typing import Any

import numpy as np

from faq_agents.rules.schedules import relative_slope_at
from faq_analysis.equations.bilinear import bilinear_tangent_rates, make_strips
from faq_analysis.equations.flow import logit_rates
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.equations.slopes import tangent_rates
from faq_analysis.numerics.integration import integrate
from faq_analysis.theory.vector_fields.base import PerPlayerParameter, PolicyField, positive
from faq_env.support.arrays import Floats
from faq_env.support.progress import Progress

TANGENT_TOLERANCE = 1e-8
# After this many times 1 / decay, a path has all but forgotten its start.
FORGOTTEN = 6


class ReplicatorField(PolicyField):
    """ż = gain · u − decay · z. Without a temperature, gain is the rate and decay is 0."""

    rates = staticmethod(logit_rates)

    def __init__(self, rewards: ExpectedRewards, **parameters: PerPlayerParameter) -> None:
        super().__init__(rewards, **parameters)
        self.explores = self.averages_responses = "temperature" in parameters
        self.rests_at = "logit" if self.explores else "indifference"

    def gain_and_decay(self, time: float = 0.0) -> tuple[Floats, Floats]:
        rate = self.per_action("rate", time)
        if not self.explores:
            return rate, np.zeros(len(rate))
        # The logits are Q / τ, so a temperature that changes adds −(τ̇ / τ) · z.
        heating = [relative_slope_at(temperature, time) for temperature in self._parameters["temperature"]]
        return rate / self.per_action("temperature", time), rate + self.layout.per_action(heating)

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return *self.gain_and_decay(time), False, *self.rewards.tables

    @cached_property
    def speeds(self) -> Floats:
        gain, decay = self.gain_and_decay()
        return positive(gain * self.rewards.spread + decay)

    @property
    def longest_time(self) -> float:
        return float(1 / self.per_action("rate").min()) if self.explores else super().longest_time

    @property
    def usual_duration(self) -> float:
        selection = super().usual_duration
        return min(selection, FORGOTTEN * self.longest_time) if self.explores else selection

    def jacobian(self, coordinates: Floats) -> Floats:
        gain, decay = self.gain_and_decay()
        slopes = gain[:, None] * self.rewards.at(coordinates).slopes - np.diag(decay)
        return self.directions @ slopes @ self.directions.T

    def carry(self, coordinates: Floats, displacements: Floats, span: float) -> tuple[Floats, Floats]:
        state = np.vstack([self.log_policies(coordinates), displacements]).reshape(1, -1)
        moved = integrate(*self._tangent_equation, state, np.array([span]), TANGENT_TOLERANCE)
        rows = moved.reshape(-1, len(coordinates))
        return rows[0], rows[1:]

    def follow_alone(
        self, start: Floats, times: Floats, tolerance: float, progress: Progress | None = None
    ) -> Floats:
        if not self.rewards.is_bilinear:
            return super().follow_alone(start, times, tolerance, progress)
        # One start would leave the other lanes idle, so its actions are spread over them instead.
        return integrate(*self._tangent_equation, start[None], times, tolerance, progress=progress)[0]

    @cached_property
    def _tangent_equation(self) -> tuple[Any, tuple[Any, ...]]:
        tables = self.rewards.tables
        if self.rewards.is_bilinear:
            return bilinear_tangent_rates, (*self.gain_and_decay(), tables.offsets, make_strips(tables))
        return tangent_rates, (*self.gain_and_decay(), *tables)
