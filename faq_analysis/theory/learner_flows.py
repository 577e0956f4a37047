"""The flows of learners that keep no Q-values: gradient learners, and smooth fictitious play."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from faq_agents.rules.schedules import Parameter
from faq_analysis.theory.flows import Flow, Values
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_analysis.theory.vector_fields.learners import AscentField, ResponseField, SoftmaxGradientField
from faq_env.formats.loading import GameLike
from faq_env.support.arrays import Floats


@dataclass(frozen=True, init=False)
class SoftmaxGradient(Flow):
    """Policy gradient: x = softmax(θ), and θ̇_i = rate · x_i · (v_i − x·v), with v = u − entropy · log x.

    >>> SoftmaxGradient("prisoners_dilemma").trajectory([(0.8, 0.3)], times=[5])[0].round(4)
    array([[[0.2521, 0.7479]]])
    """

    entropy: tuple[Parameter, ...]

    _intervals: ClassVar = {**Flow._intervals, "entropy": "[0, inf)"}

    def __init__(
        self,
        game: GameLike,
        rate: Values | None = None,
        entropy: Values = 0.0,
        leniency: int | Sequence[int] = 1,
    ) -> None:
        super().__init__(game, rate, leniency)
        self._set(entropy=entropy)

    def _make_field(self) -> PolicyField:
        return SoftmaxGradientField(self._rewards, rate=self.rate, entropy=self.entropy)


@dataclass(frozen=True, init=False)
class GradientAscent(Flow):
    """ẋ = rate · u, projected on the simplex: paths can reach its boundary, slide along it and leave it.

    A player that earns less than its Nash policy would goes `lose_factor` times as fast (WoLF-IGA, by
    Bowling & Veloso). Of several equilibria, the one with the most actions in play gives that policy.
    """

    lose_factor: tuple[Parameter, ...]

    _intervals: ClassVar = {**Flow._intervals, "lose_factor": "[1, inf)"}

    def __init__(
        self,
        game: GameLike,
        rate: Values | None = None,
        lose_factor: Values = 1.0,
        leniency: int | Sequence[int] = 1,
    ) -> None:
        super().__init__(game, rate, leniency)
        self._set(lose_factor=lose_factor)

    def _make_field(self) -> PolicyField:
        nash = None if set(self.lose_factor) == {1} else self._nash_policies
        return AscentField(self._rewards, nash, False, rate=self.rate, lose_factor=self.lose_factor)

    @cached_property
    def _nash_policies(self) -> Floats:
        from faq_analysis.rest_points.nash import most_mixed_equilibrium

        return most_mixed_equilibrium(self.game)


class WeightedPolicy(Flow):
    """The gradient u − mean(u), each rise weighted by 1 − x_i and each fall by x_i, and projected.

    This is Abdallah & Lesser's weighted policy learner.
    """

    def _make_field(self) -> PolicyField:
        return AscentField(self._rewards, None, True, rate=self.rate, lose_factor=[1.0] * self.game.players)


@dataclass(frozen=True, init=False)
class LogitResponse(Flow):
    """ẋ = rate · (softmax(u / τ) − x): smooth fictitious play, in logarithmic time."""

    temperature: tuple[Parameter, ...]

    _intervals: ClassVar = {**Flow._intervals, "temperature": "(0, inf)"}

    def __init__(
        self,
        game: GameLike,
        temperature: Values,
        rate: Values | None = None,
        leniency: int | Sequence[int] = 1,
    ) -> None:
        super().__init__(game, rate, leniency)
        self._set(temperature=temperature)

    def _make_field(self) -> PolicyField:
        return ResponseField(self._rewards, rate=self.rate, temperature=self.temperature)
