"""A flow or a mean field with one parameter left free."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from faq_analysis.rest_points.continuation import Continuation, logits_of
from faq_analysis.rest_points.logit_equation import LogitEquation
from faq_analysis.rest_points.payoffs import Payoffs
from faq_analysis.rest_points.points import flow_at_rest_with
from faq_analysis.rest_points.stability import Spectrum, flow_spectrum, mean_field_spectrum
from faq_analysis.theory.flows import ReplicatorEntropy
from faq_analysis.theory.mean_field import MeanField
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index, number_in, one_of

INTERVALS = {"temperature": "(0, inf)", "gamma": "[0, 1)"}
LEAST_STEPS = 80

Model = ReplicatorEntropy | MeanField


@dataclass(frozen=True, eq=False)
class Sample:
    """A point of a curve of rest points, with its eigenvalues."""

    point: Floats
    spectrum: Spectrum

    @property
    def growing(self) -> int:
        """How many eigenvalues have a positive real part."""
        return int((self.spectrum.eigenvalues.real > 0).sum())


class Family:
    """The continuation's parameter is log(temperature / lowest), or γ − lowest."""

    def __init__(self, model: Model, parameter: str, between: Any, player: int | None) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"model must be a ReplicatorEntropy or a MeanField, not {model!r}")
        model.check_constant()
        allowed = list(INTERVALS) if isinstance(model, MeanField) else ["temperature"]
        self.model, self.parameter = model, one_of("parameter", parameter, allowed)
        message = f"between must be two numbers, the lower first, not {between!r}"
        if not np.iterable(between) or len(list(between)) != 2:
            raise ValueError(message)
        self.low, self.high = (number_in("between", end, INTERVALS[parameter]) for end in between)
        if not self.low < self.high:
            raise ValueError(message)
        players = model.game.players
        self._varied = range(players) if player is None else [discrete_index("player", player, players)]
        self.moves_points = parameter == "temperature"

        lowest = self._model_at(self.low)
        self.payoffs = Payoffs(flow_at_rest_with(lowest) if isinstance(lowest, MeanField) else lowest)
        heating = np.where(np.isin(self.payoffs.players, self._varied), float(self.moves_points), 0.0)
        end = np.log(self.high) - np.log(self.low) if self.moves_points else self.high - self.low
        self.continuation = Continuation(LogitEquation.of(self.payoffs), heating, end, LEAST_STEPS)

    def value_of(self, point: Floats) -> float:
        if point[-1] == self.continuation.end:
            return self.high
        return float(self.low * np.exp(point[-1]) if self.moves_points else self.low + point[-1])

    def sample(self, point: Floats) -> Sample:
        play = self.payoffs.at(logits_of(point))
        # Temperature enters a Jacobian only as a divisor of its player's slopes.
        play = replace(play, slopes=play.slopes * np.exp(-point[-1] * self.continuation.heating)[:, None])
        if isinstance(self.model, MeanField):
            field = self._field_at(self.model, min(self.value_of(point), self.high))
            return Sample(point, mean_field_spectrum(field, self.payoffs, play))
        return Sample(point, flow_spectrum(self.payoffs, play))

    def _model_at(self, value: float) -> Model:
        if isinstance(self.model, MeanField):
            return self._field_at(self.model, value)
        each = enumerate(self.model.temperature)
        return replace(self.model, temperature=tuple(value if p in self._varied else own for p, own in each))

    def _field_at(self, field: MeanField, value: float) -> MeanField:
        change: dict[str, Any] = {self.parameter: value}
        each = enumerate(field.rules)
        return MeanField(
            field.game, [replace(rule, **change) if p in self._varied else rule for p, rule in each]
        )


def telling_temperatures(game: Game, including: float) -> tuple[float, float]:
    """A range from nearly rational play to nearly random play."""
    spread = float(max(np.ptp(own) for own in game.payoffs)) or 1.0
    return min(spread / 100, including), max(spread / 2, including)
