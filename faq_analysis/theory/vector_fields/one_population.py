"""A symmetric flow in which all players play alike."""

from typing import Any

import numpy as np
from scipy.linalg import helmert

from faq_analysis.theory.vector_fields.base import PolicyField, VectorField
from faq_env.support.arrays import Floats


class OnePopulation(VectorField):
    """Its coordinates are player 0's alone, so that rounding cannot break the symmetry."""

    def __init__(self, field: PolicyField) -> None:
        self._field, self._actions, self._players = field, field.layout.shape[0], len(field.layout.shape)
        self.layout, self.knots, self.rates = field.layout, field.knots, self._rates
        self.is_smooth, self.loosest_tolerance = field.is_smooth, field.loosest_tolerance

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        return self._field.arguments_at(time)

    def to_coordinates(self, policies: Floats) -> Floats:
        return self._field.to_coordinates(policies)[..., : self._actions]

    def to_policies(self, coordinates: Floats) -> Floats:
        return self._field.to_policies(np.tile(coordinates, self._players))

    @property
    def directions(self) -> Floats:
        return helmert(self._actions)

    @property
    def speeds(self) -> Floats:
        return self._field.speeds[: self._actions]

    def _rates(self, out: Floats, states: Floats, time: float, *arguments: Any) -> None:
        joint = np.tile(states.reshape(-1, self._actions), self._players)
        rates = np.empty(joint.shape)
        self._field.rates(rates.ravel(), joint.ravel(), time, *arguments)
        out[:] = rates[:, : self._actions].ravel()
