"""The flow over policies in a game with states, ż = rate · (Q^x / τ − z) (Barfuss, Donges & Kurths 2019)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax

from faq_agents.rules.schedules import knots_of, relative_slope_at, value_at
from faq_analysis.equations.flow import to_logits
from faq_analysis.equations.mean_fields.with_states import logit_rates_with_states
from faq_analysis.theory.states.chain import Chain
from faq_analysis.theory.states.layout import StateLayout, joined
from faq_analysis.theory.vector_fields.base import PerPlayerParameter, VectorField, simplex_directions
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats


class StateFlowField(VectorField):
    """Its coordinates are the logits of every observation's policy."""

    layout: StateLayout
    rates = staticmethod(logit_rates_with_states)
    in_logits, averages_responses = True, False

    def __init__(
        self,
        game: AnyGame,
        rate: PerPlayerParameter,
        temperature: PerPlayerParameter,
        gamma: PerPlayerParameter,
    ) -> None:
        self.game, self.layout, self._chain = game, StateLayout(game.policy_shapes), Chain(game)
        self._rate, self._temperature, self._gamma = rate, temperature, gamma
        self.knots = knots_of([*rate, *temperature, *gamma])
        self._hides_states = any(map(self._chain.hides_states_from, range(game.players)))
        self._places = np.full(game.states, -1)
        if self._hides_states:
            self._places = self._chain.places(np.ones(self.layout.size, bool))

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        rate, temperature, gamma = (
            np.array([value_at(value, time) for value in values], np.float64)
            for values in (self._rate, self._temperature, self._gamma)
        )
        decay = rate + [relative_slope_at(value, time) for value in self._temperature]
        return rate / temperature, decay, gamma, self.layout.rows.offsets, self._places, *self._chain.tables

    def to_coordinates(self, policies: Floats) -> Floats:
        if self._hides_states and not policies.all():
            raise ValueError(
                "with hidden states, every probability must be above 0, such as 0.001: "
                "a zero can close play off from some states"
            )
        return to_logits(policies)

    def to_policies(self, coordinates: Floats) -> Floats:
        return self.layout.softmax(coordinates)

    def log_policies(self, coordinates: Floats) -> Floats:
        return joined(self.game, [log_softmax(table, axis=-1) for table in self.layout.split(coordinates)])

    def velocity(self, policies: Floats, time: float = 0.0) -> Floats:
        """ẋ."""
        rates, rows = self.rates_at(self.to_coordinates(policies), time), self.layout.rows
        means = np.add.reduceat(policies * rates, rows.offsets[:-1], axis=-1)
        return policies * (rates - means[..., rows.owners])

    @cached_property
    def directions(self) -> Floats:
        return simplex_directions(self.layout.rows)

    @cached_property
    def speeds(self) -> Floats:
        gain, decay = self.arguments_at(0.0)[:2]
        return self.layout.per_action(gain * np.ptp(self.game.reward_bounds, axis=1) + abs(decay))

    @property
    def longest_time(self) -> float:
        return float(1 / min(value_at(rate, 0) for rate in self._rate))
