"""Flows: the replicator equation, with and without entropy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.rules.schedules import Parameter, checked_parameter, knots_of, relative_slope_at, value_at
from faq_agents.runs.starts import Starts, start_policies
from faq_analysis.equations.flow import logit_rates, to_logits
from faq_analysis.equations.play import Tables, make_tables
from faq_analysis.numerics.integration import integrate_in_pieces
from faq_analysis.rest_points.points import RestPoints, flow_rest_points
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import checked_policy, finite_array, number_in, per_player, whole_number
from faq_env.support.layout import Layout, join

TOLERANCE = 1e-11


@dataclass(frozen=True, init=False)
class Flow(ABC):
    """A differential equation over policies.

    In it, u_i is action i's expected reward or, with `leniency` κ, the expected largest of κ rewards. Each
    parameter takes one value for all players or one each, and reads back as a tuple. A rate or a
    temperature may be a `Schedule`, whose steps are then the flow's times.
    """

    game: Game
    rate: tuple[Parameter, ...]
    leniency: tuple[int, ...]

    def __init__(
        self,
        game: GameLike,
        rate: Parameter | Sequence[Parameter] | None = None,
        leniency: int | Sequence[int] = 1,
    ) -> None:
        object.__setattr__(self, "game", load_game(game))
        object.__setattr__(self, "_has_rate", rate is not None)
        self._set_per_player(
            "rate", 1.0 if rate is None else rate, partial(checked_parameter, interval="(0, inf)")
        )
        self._set_per_player("leniency", leniency, partial(whole_number, least=1))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.game.shape)

    @cached_property
    def knots(self) -> list[float]:
        """The times at which a schedule changes course. There are none if the flow never changes."""
        return knots_of(own for values in self.parameters().values() for own in values)

    def at(self, time: float) -> Self:
        """The flow that keeps, for ever, the parameters that this one has at `time`."""
        each = self.parameters().items()
        frozen: dict[str, Any] = {name: [value_at(own, time) for own in values] for name, values in each}
        if not self.has_rate:
            frozen["rate"] = None
        return replace(self, **frozen)

    @property
    def has_rate(self) -> bool:
        """Whether a rate was given. If not it is 1, and beside a recording the flow takes that one's."""
        return vars(self)["_has_rate"]

    def with_rate(self, rate: Parameter | Sequence[Parameter]) -> Self:
        """The same flow at another rate."""
        return replace(self, rate=rate)  # type: ignore[arg-type]

    def check_constant(self) -> None:
        if self.knots:
            raise ValueError(
                "this needs a flow that never changes, not one with a Schedule: use flow.at(time)"
            )

    def velocity(self, policies: Sequence[ArrayLike], time: float = 0.0) -> PerPlayer:
        """ẋ for each player. The action is the last axis, and the leading axes broadcast."""
        if not np.iterable(policies) or len(policies) != self.game.players:
            raise ValueError(
                f"policies needs an entry for each of {self.game.players} players, not {policies!r}"
            )
        each = [
            checked_policy(f"policies[{p}]", policies[p], count) for p, count in enumerate(self.game.shape)
        ]
        leading = np.broadcast_shapes(*(policy.shape[:-1] for policy in each))
        x = join([np.broadcast_to(policy, (*leading, policy.shape[-1])) for policy in each])
        rates = np.empty(x.shape)
        logit_rates(rates.ravel(), to_logits(x).ravel(), 0.0, *self._arguments_at(time))
        growth = self.layout.split(x * rates)
        pairs = zip(growth, self.layout.split(x), strict=True)
        return tuple(own - policy * own.sum(axis=-1, keepdims=True) for own, policy in pairs)

    def trajectory(self, starts: Starts, times: ArrayLike, start_time: float = 0.0) -> PerPlayer:
        """Each player's policies, (start, time, action), from `starts` at `start_time`. A zero stays zero."""
        times = finite_array("times", times)
        if times.ndim != 1 or (times < number_in("start_time", start_time)).any():
            raise ValueError(f"times must be a list of times from {start_time:g} up, not {times}")
        initial = to_logits(join(start_policies(self.game, starts)))
        logits = integrate_in_pieces(
            logit_rates, self._arguments_at, self.knots, initial, start_time, times, TOLERANCE
        )
        return self.layout.split(self.layout.softmax(logits))

    def rest_points(self) -> RestPoints:
        """Where the flow stands still, each point with its eigenvalues and stability."""
        return flow_rest_points(self)

    def equation_arguments(self, time_unit: float = 1.0) -> tuple[Any, ...]:
        """What the compiled right-hand sides take after the state and the time."""
        self.check_constant()
        gain, decay = self._gain_and_decay(0.0)
        return gain * time_unit, decay * time_unit, *self._tables

    def _arguments_at(self, time: float) -> tuple[Any, ...]:
        return *self._gain_and_decay(time), *self._tables

    def parameters(self) -> dict[str, tuple[Any, ...]]:
        """Each parameter's values, one per player, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "game"}

    def _per_action(self, parameters: tuple[Parameter, ...], time: float) -> Floats:
        return self.layout.per_action([value_at(own, time) for own in parameters])

    @abstractmethod
    def _gain_and_decay(self, time: float) -> tuple[Floats, Floats]:
        """The coefficients, per action, of the flow in logits: ż = gain · u − decay · z."""

    @cached_property
    def _tables(self) -> Tables:
        # A player's mean payoff changes no policy, and would cost the logits their precision.
        return make_tables(np.array([own - own.mean() for own in self.game.payoffs]), self.leniency)

    def _set_per_player(self, name: str, value: Any, check: Callable[[str, Any], Any]) -> None:
        each = per_player(name, value, self.game.players)
        object.__setattr__(self, name, tuple(check(name, own) for own in each))


class Replicator(Flow):
    """ẋ_i = rate · x_i · (u_i − x·u): selection without exploration."""

    def _gain_and_decay(self, time: float) -> tuple[Floats, Floats]:
        return self._per_action(self.rate, time), np.zeros(self.layout.size)


@dataclass(frozen=True, init=False)
class ReplicatorEntropy(Flow):
    """ẋ_i = rate · x_i · ((u_i − x·u) / τ − log x_i + Σ_k x_k log x_k).

    >>> flow = ReplicatorEntropy("matching_pennies", temperature=0.1)
    >>> flow.trajectory([(0.8, 0.2)], times=[0.2])[0].round(4)  # player 0: (start, time, action)
    array([[[0.2212, 0.7788]]])
    """

    temperature: tuple[Parameter, ...]

    def __init__(
        self,
        game: GameLike,
        temperature: Parameter | Sequence[Parameter] = 0.1,
        rate: Parameter | Sequence[Parameter] | None = None,
        leniency: int | Sequence[int] = 1,
    ) -> None:
        super().__init__(game, rate, leniency)
        self._set_per_player("temperature", temperature, partial(checked_parameter, interval="(0, inf)"))

    def _gain_and_decay(self, time: float) -> tuple[Floats, Floats]:
        rate = self._per_action(self.rate, time)
        # The logits are Q / τ, so a temperature that changes adds −(τ̇ / τ) · z.
        heating = self.layout.per_action([relative_slope_at(own, time) for own in self.temperature])
        return rate / self._per_action(self.temperature, time), rate + heating
