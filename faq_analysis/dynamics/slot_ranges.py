"""The range for any rule's slots or a game with states, and the choice among all the kinds of range."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from faq_agents import Rule
from faq_analysis.dynamics.parameter_ranges import (
    FADING,
    NEARLY_ZERO,
    SEARCHED,
    TEMPERATURES,
    AnyRange,
    ParameterRange,
    Sample,
    SpeedRange,
    TemperatureRange,
    free_parameters,
)
from faq_analysis.numerics.continuation import Linearisation, logits_of
from faq_analysis.rest_points.finding import Places
from faq_analysis.rest_points.mean_fields.roots import RestEquation, is_new, many_seeds, random_seeds
from faq_analysis.rest_points.mean_fields.spectra import flow_spectrum, slot_basis, slot_spectrum
from faq_analysis.rest_points.stability.spectrum import ZERO
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.mean_field import Model
from faq_analysis.theory.mean_fields.fields import SlotField
from faq_analysis.theory.states.flow import StateFlowField
from faq_analysis.theory.vector_fields.given import GivenField
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import number_in, one_of

SEEDS = 4
STEP, TOLERANCE = 1e-6, 1e-11
INTERIOR = "Rest points at which an action has died out are left out."

Field = SlotField | StateFlowField


class SlotRange(ParameterRange):
    """The unknowns are the coordinates along the field's directions."""

    def search(self, place: float) -> Places:
        field = self.field_at(place)
        seeds = many_seeds(field, SEEDS, seed=round(1e6 * place))
        known: list[Floats] = []
        roots = []
        for point, is_isolated in RestEquation(field, self._directions).roots(seeds):
            policies = field.to_policies(point)
            if is_isolated and is_new(policies, known) and not self._has_faded(policies):
                known.append(policies)
                roots.append(self._directions @ point)
        unknowns = np.reshape(roots, (-1, len(self._directions)))
        return Places(unknowns, unknowns[:0], (SEARCHED, *[INTERIOR] * bool(self._can_fade.any())))

    def linearise(self, logits: Floats, place: float) -> Linearisation:
        (inside, step), point = self._probes(place, STEP), self._coordinates(logits)
        here, ahead = (RestEquation(self.field_at(at), self._directions) for at in (inside, inside + step))
        errors = here.errors(point)
        drift = (ahead.errors(point) - errors) / step
        return Linearisation(errors + drift * (place - inside), here.jacobian(point), drift, TOLERANCE)

    def field_at(self, place: float) -> Any:
        """With equal rates, which have the same roots and none that all but vanishes."""
        return self._fields(place, True)

    def sample(self, point: Floats) -> Sample:
        equal, coordinates = self.field_at(point[-1]), self._coordinates(logits_of(point))
        if isinstance(equal, StateFlowField):
            spectrum = flow_spectrum(equal, coordinates)
        else:
            real = self._fields(point[-1], getattr(self.model, "equal_rates", False))
            spectrum = slot_spectrum(real, RestEquation(equal, slot_basis(equal)), coordinates)
        # A centre's real parts are rounding all along its branch.
        growing = spectrum.eigenvalues.real > ZERO * abs(spectrum.eigenvalues.imag)
        return Sample(point, spectrum, int(growing.sum()))

    def policies(self, points: Floats) -> PerPlayer:
        rows = [
            self.field_at(point[-1]).to_policies(self._coordinates(logits_of(point)))
            for point in np.atleast_2d(points)
        ]
        return self._middle.layout.split(np.reshape(rows, (*points.shape[:-1], -1)))

    def _has_left(self, point: Floats, tangent: Floats) -> bool:
        return self._has_faded(self.field_at(point[-1]).to_policies(self._coordinates(logits_of(point))))

    def _has_faded(self, policies: Floats) -> bool:
        return bool((policies[self._can_fade] < np.exp(FADING)).any())

    def _coordinates(self, unknowns: Floats) -> Floats:
        return self._still + unknowns @ self._directions

    @cached_property
    def _fields(self) -> Any:
        @lru_cache(maxsize=8)
        def field_at(place: float, equal_rates: bool) -> Field:
            if isinstance(self._middle, SlotField):
                return self._middle.with_rules(self.rules_at(place), equal_rates)
            return self.model_at(place).vector_field  # type: ignore[return-value]

        return field_at

    @cached_property
    def _middle(self) -> Any:
        """Its coordinates serve the whole range, at whose ends a rule may be a special case."""
        return self.model_at(self.continuation.end / 2).vector_field

    @cached_property
    def _directions(self) -> Floats:
        return self._middle.directions

    @cached_property
    def _still(self) -> Floats:
        """The part of the coordinates that does not matter, or never changes."""
        (point,) = random_seeds(self._middle, 1, 0)
        return point - (self._directions @ point) @ self._directions

    @cached_property
    def _can_fade(self) -> Any:
        if isinstance(self.model, Flow):
            return np.zeros(self._middle.layout.size, bool)
        return self._middle.can_fade


def parameter_range(model: Model, parameter: str, between: Any, player: int | None) -> ParameterRange:
    intervals = free_parameters(model)
    if parameter == "leniency":
        raise ValueError("leniency is a whole number, so no branch leads from one value to the next")
    interval = intervals[one_of("parameter", parameter, intervals)]
    message = f"between must be two numbers, the lower first, not {between!r}"
    if not np.iterable(between) or len(list(between)) != 2:
        raise ValueError(message)
    is_given = isinstance(model, Flow) and isinstance(model.vector_field, GivenField)
    is_temperature = parameter in TEMPERATURES and not is_given
    low, high = (number_in("between", end, interval) for end in between)
    if not low < high:
        raise ValueError(message)
    if is_temperature and low == 0:
        low = high * NEARLY_ZERO
    arguments = model, parameter, (low, high), player
    if not rests_by_policy(model):
        return SlotRange(*arguments)
    if is_temperature:
        heated = TemperatureRange(*arguments)
        return heated if heated.lowest.rests_at == "logit" else AnyRange(*arguments)
    is_scaling = parameter == "rate" and isinstance(model, Flow) and not model.has_own_velocity
    return AnyRange(*arguments) if is_given and not is_scaling else SpeedRange(*arguments)


def rests_by_policy(model: Model) -> bool:
    """Whether a rest point follows from one policy for each player."""
    if model.game.has_states:
        return False
    return isinstance(model, Flow) or all(isinstance(rule, Rule) for rule in model.rules)
