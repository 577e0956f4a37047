"""The fields of gradient learners and of logit responses."""

from functools import cached_property
from typing import Any

import numpy as np

from faq_analysis.equations.learners import ascent_rates, response_rates, softmax_gradient_rates
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.theory.vector_fields.base import PerPlayerParameter, PolicyField, positive
from faq_analysis.theory.vector_fields.replicator import FORGOTTEN
from faq_env.support.arrays import Floats

# A solver cannot follow a velocity that jumps. So a path brakes within about 1 / FIRMNESS of the simplex's
# boundary, and a WoLF player changes speed within BLUR of the border between winning and losing.
FIRMNESS = 1e5
BLUR = 1e-6
# The firmness at which only an exact zero is held up.
RIGID = 1e308
# With a looser tolerance, a solver overlooks the moment at which a path leaves the boundary.
BOUNDARY_TOLERANCE = 1e-9


class SoftmaxGradientField(PolicyField):
    rates = staticmethod(softmax_gradient_rates)

    def __init__(self, rewards: ExpectedRewards, **parameters: PerPlayerParameter) -> None:
        super().__init__(rewards, **parameters)
        if self.temperatures.all():
            self.rests_at = "logit"
        elif not self.temperatures.any():
            self.rests_at = "indifference"

    @property
    def temperatures(self) -> Floats:
        return self.per_action("entropy")

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return self.per_action("rate", time), self.per_action("entropy", time), *self.rewards.tables

    def velocity_to_search(self, policies: Floats) -> Floats:
        """θ̇, as ẋ has the square of a rare action's probability for a factor."""
        return self.rates_at(self.to_coordinates(policies))

    @cached_property
    def speeds(self) -> Floats:
        # The factor x_i makes this flow slower than the replicator, the more so with more actions.
        actions = self.layout.per_action(self.layout.shape)
        return positive(self.per_action("rate") * (self.rewards.spread + self.temperatures) / actions)


class ResponseField(PolicyField):
    rates = staticmethod(response_rates)
    in_logits = False
    rests_at = "logit"
    averages_responses = True

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return self.per_action("rate", time), self.per_action("temperature", time), *self.rewards.tables

    @cached_property
    def speeds(self) -> Floats:
        return self.per_action("rate")

    @property
    def usual_duration(self) -> float:
        return 2 * FORGOTTEN * self.longest_time


class AscentField(PolicyField):
    """Projected gradient ascent: plain, `weighted` by the policy, or faster while `nash` would earn more."""

    rates = staticmethod(ascent_rates)
    in_logits = is_smooth = False
    loosest_tolerance = BOUNDARY_TOLERANCE

    def __init__(
        self, rewards: ExpectedRewards, nash: Floats | None, weighted: bool, **parameters: PerPlayerParameter
    ) -> None:
        super().__init__(rewards, **parameters)
        self._nash, self._weighted = np.zeros(self.layout.size) if nash is None else nash, weighted
        if nash is not None:
            self.nudge = 1000 * BLUR
        # With more actions, the weights can balance two that both beat the mean but do not tie.
        self.rests_at = None if weighted and max(self.layout.shape) > 2 else "nash"

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return FIRMNESS * self.per_action("rate", time) * self.rewards.spread, BLUR, *self._learning_at(time)

    def velocity(self, policies: Floats, time: float = 0.0) -> Floats:
        rates, rigid = np.empty(policies.shape), np.full(self.layout.size, RIGID)
        ascent_rates(rates.ravel(), policies.flatten(), 0.0, rigid, 0.0, *self._learning_at(time))
        return rates

    @cached_property
    def speeds(self) -> Floats:
        return positive(self.per_action("rate") * self.rewards.spread / (2 if self._weighted else 1))

    def _learning_at(self, time: float) -> tuple[Any, ...]:
        rate, lose_factor = self.per_action("rate", time), self.per_action("lose_factor", time)
        return rate, lose_factor, self._nash, self._weighted, *self.rewards.tables
