"""A flow or a mean field with one parameter left free, and the equation that its rest points then obey."""

import numbers
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from faq_agents import LearningRule
from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.logit.equation import LogitEquation
from faq_analysis.logit.search import find_roots
from faq_analysis.numerics.continuation import Continuation, Linearisation, logits_of
from faq_analysis.rest_points import any_velocity
from faq_analysis.rest_points.finding import Places, find_places
from faq_analysis.rest_points.mean_field import flow_at_rest_with, mean_field_spectrum
from faq_analysis.rest_points.stability.closed_forms import spectrum_at
from faq_analysis.rest_points.stability.spectrum import Spectrum
from faq_analysis.theory.flows import ANY_NUMBER, Flow
from faq_analysis.theory.mean_field import MeanField, Model
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import discrete_index

# A rule checks its other parameters itself.
RULE_INTERVALS = {"temperature": "(0, inf)", "gamma": "[0, 1)"}
TEMPERATURES = ("temperature", "entropy")
LEAST_STEPS = 80
# Logits have no limit as the entropy falls to 0, so branches begin at this share of the range.
NEARLY_ZERO = 1e-3
# A branch has many chances to be found, so each search can be lighter than a lone one.
LOGIT_EFFORT, VELOCITY_EFFORT = 0.1, 0.25
# The log probability below which a curve whose parameter has stalled has left its face; and any curve has.
FADING, GONE = -14, -400
STALLED = 1e-5
# Shares of the flow's speed below which a real part is not trusted.
ROUNDING, ROUGH = 1e-9, 1e-4
SEARCHED = "The diagram may be incomplete: its branches come from a search for rest points."


@dataclass(frozen=True, eq=False)
class Sample:
    """A point of a curve of rest points. `growing` counts its eigenvalues with a positive real part."""

    point: Floats
    spectrum: Spectrum
    growing: int


class ParameterRange(ABC):
    """A `place` in it is log(value / low) or, in a range that reaches down to 0, the share of the range."""

    moves_points = True

    def __init__(
        self, model: Model, parameter: str, between: tuple[float, float], player: int | None
    ) -> None:
        self.model, self.parameter, (self.low, self.high) = model, parameter, between
        players = model.game.players
        self._varied = range(players) if player is None else [discrete_index("player", player, players)]
        self._is_logarithmic = self.low > 0 and parameter != "gamma"
        self.continuation = Continuation(
            self.linearise, self.place_of(self.high), LEAST_STEPS, self._has_left
        )
        self.lowest = self.field_at(0.0)
        self.lowest.check_size()

    @abstractmethod
    def search(self, place: float) -> Places:
        """The rest points from which a curve can be followed."""

    @abstractmethod
    def linearise(self, logits: Floats, place: float) -> Linearisation:
        """The equation that rest points obey."""

    def place_of(self, value: float) -> float:
        if self._is_logarithmic:
            return float(np.log(value) - np.log(self.low))
        return (value - self.low) / (self.high - self.low)

    def value_of(self, place: float) -> float:
        if place >= self.continuation.end:
            return self.high
        value = (
            self.low * np.exp(place) if self._is_logarithmic else self.low + place * (self.high - self.low)
        )
        return float(np.clip(value, self.low, self.high))

    def field_at(self, place: float) -> PolicyField:
        """The vector field of the flow, or of the one that rests where the mean field does."""
        model = self.model_at(place)
        return (model if isinstance(model, Flow) else flow_at_rest_with(model)).vector_field

    def sample(self, point: Floats) -> Sample:
        model, logits, rewards = self.model_at(point[-1]), logits_of(point), self.lowest.rewards
        if isinstance(model, Flow):
            field = model.vector_field
            spectrum, slowest = spectrum_at(field, logits), field.speeds.min()
        else:
            spectrum, slowest = mean_field_spectrum(model, rewards, rewards.at(logits)), 0.0
        # A centre's real parts are rounding all along its branch, and at a kink they are rough.
        share = 0 if self.lowest.rests_at == "logit" else ROUNDING
        if not (spectrum.is_decisive or self.lowest.is_smooth):
            share = ROUGH
        noise = share * max(abs(spectrum.eigenvalues).max(initial=0), slowest)
        return Sample(point, spectrum, int((spectrum.eigenvalues.real > noise).sum()))

    def policies(self, points: Floats) -> PerPlayer:
        layout = self.lowest.layout
        return layout.split(layout.softmax(logits_of(points)))

    def _probes(self, place: float, step: float) -> tuple[float, float]:
        """The nearest place within the range, and a step from it that stays within.

        Beyond the range the parameter may have no meaning, so the equation goes on in a straight line.
        """
        inside = min(max(place, 0), self.continuation.end)
        return inside, step if inside < self.continuation.end / 2 else -step

    def _has_left(self, point: Floats, tangent: Floats) -> bool:
        return False

    def model_at(self, place: float) -> Model:
        value, model = self.value_of(place), self.model
        if isinstance(model, Flow):
            each = enumerate(model.parameters()[self.parameter])
            return model.with_parameters(
                **{self.parameter: [value if p in self._varied else old for p, old in each]}
            )
        return MeanField(model.game, self.rules_at(place), model.equal_rates)

    def rules_at(self, place: float) -> list[LearningRule]:
        """A mean field's. One that lacks the parameter stays as it is."""
        change: dict[str, Any] = {self.parameter: self.value_of(place)}
        return [
            replace(rule, **change) if p in self._varied and self.parameter in _numbers_of(rule) else rule
            for p, rule in enumerate(getattr(self.model, "rules", ()))
        ]


class TemperatureRange(ParameterRange):
    """The rest points are the roots of the logit equation."""

    def search(self, place: float) -> Places:
        roots = find_roots(self._equation.heated(place * self._heating), LOGIT_EFFORT)
        regular = roots.logits[np.flatnonzero(roots.indices)]
        # At other places, curves from elsewhere supply the partner of any point that was found.
        missing = roots.missing and place == self.continuation.end
        return Places(regular, regular[:0], (SEARCHED,) * (not roots.complete), missing)

    def linearise(self, logits: Floats, place: float) -> Linearisation:
        return self._equation.while_heating(self._heating, logits, place)

    @cached_property
    def _equation(self) -> LogitEquation:
        return LogitEquation.of(self.lowest.rewards, self.lowest.temperatures)

    @cached_property
    def _heating(self) -> Floats:
        return np.isin(self.lowest.layout.owners, self._varied).astype(np.float64)


class SpeedRange(ParameterRange):
    """A parameter such as the rate or γ, which moves no rest point but can change its stability."""

    moves_points = False

    def search(self, place: float) -> Places:
        found = find_places(self.lowest)
        return replace(found, notes=(SEARCHED,) * (not found.complete))

    def linearise(self, logits: Floats, place: float) -> Linearisation:
        return Linearisation(np.zeros(len(logits)), np.eye(len(logits)), np.zeros(len(logits)), 0.0)


class AnyRange(ParameterRange):
    """The rest points are where the velocity vanishes. A curve keeps to one face of the simplex."""

    def search(self, place: float) -> Places:
        found = any_velocity.search_rest_points(self.field_at(place), effort=VELOCITY_EFFORT)
        regular = [
            np.linalg.svd(self.linearise(logits, place).jacobian, compute_uv=False)[-1] > 1e-5
            for logits in to_logits(found.isolated)
        ]
        return Places(to_logits(found.isolated[regular]), to_logits(found.continua), (SEARCHED,))

    def linearise(self, logits: Floats, place: float) -> Linearisation:
        field, speeds, played = self.field_at(place), self.lowest.speeds, logits > ABSENT / 2
        (errors,), (jacobian,) = any_velocity.linearised_growth(field, logits[None], speeds)
        inside, step = self._probes(place, any_velocity.STEP)
        drift = (any_velocity.growth(self.field_at(inside + step), logits, speeds) - errors) / step
        errors += played * drift * (place - inside)
        # A player's growth always sums to 0, which leaves room for the equation Σ x_i = 1.
        weights = np.exp(logits)
        errors += played * (1 - field.totals(weights))
        jacobian -= field.rewards.same_player * weights
        jacobian[~played] = np.eye(len(logits))[~played]
        return Linearisation(errors, jacobian, drift * played, any_velocity.TOLERANCE)

    def _has_left(self, point: Floats, tangent: Floats) -> bool:
        logits = logits_of(point)
        played = logits > ABSENT / 2
        is_fading = (logits < FADING) & played & (tangent[:-1] < -0.5)
        if is_fading.any() and (abs(tangent[-1]) < STALLED or logits[played].min() < GONE):
            return True
        if played.all():
            return False
        ahead = self.field_at(point[-1] + 10 * STALLED * tangent[-1])
        inflow = any_velocity.growth(ahead, logits, self.lowest.speeds)[~played]
        return bool(abs(inflow).max() > any_velocity.TOLERANCE)


def free_parameters(model: Model) -> dict[str, str]:
    """The parameters that can be varied, each with its interval."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be a flow such as ReplicatorEntropy, or a MeanField, not {model!r}")
    model.check_constant()
    if isinstance(model, Flow):
        return {name: model.interval_of(name) for name in model.parameters() if name != "leniency"}
    names = [name for rule in model.rules for name in _numbers_of(rule)]
    return {name: RULE_INTERVALS.get(name, ANY_NUMBER) for name in names}


def _numbers_of(rule: LearningRule) -> list[str]:
    """The fields that can vary continuously."""
    names = [field.name for field in fields(rule) if field.type not in (int, "int", bool, "bool")]
    return [name for name in names if isinstance(getattr(rule, name), numbers.Real)]
