"""Flows in general, the replicator equation with and without entropy, and flows of a user's own."""

import copy
import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.rules.schedules import Parameter, Schedule, checked_parameter, knots_of, value_at
from faq_agents.runs.starts import Starts, policy_table, start_policies
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.theory.states.flow import StateFlowField
from faq_analysis.theory.states.layout import joined, layout_of
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_analysis.theory.vector_fields.given import GivenField
from faq_analysis.theory.vector_fields.replicator import ReplicatorField
from faq_env.formats.loading import GameLike, load_game, load_stateless_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import checked_policy, finite_array, number_in, one_of, per_player, whole_number
from faq_env.support.layout import Layout, join

# One value for all players, or one each.
Values = Parameter | Sequence[Parameter]
ANY_NUMBER = "(-inf, inf)"


@dataclass(frozen=True, init=False)
class Flow:
    """A differential equation over policies. Make your own with `from_velocity`, or override `velocity`.

    In it, u_i is action i's expected reward or, with `leniency` κ, the expected largest of κ rewards. Each
    parameter takes one value for all players or one each, and reads back as a tuple. Any but `leniency`
    may be a `Schedule`, whose steps are then the flow's times.
    """

    game: Game
    rate: tuple[Parameter, ...]
    leniency: tuple[int, ...]

    _intervals: ClassVar[Mapping[str, str]] = {"rate": "(0, inf)"}

    def __init__(self, game: GameLike, rate: Values | None = None, leniency: int | Sequence[int] = 1) -> None:
        if type(self)._make_field is Flow._make_field and not self.has_own_velocity:
            raise TypeError(
                "a Flow needs a velocity: use Flow.from_velocity, or a flow such as ReplicatorEntropy"
            )
        vars(self).update(game=self._load(game), _has_rate=rate is not None)
        self._set(rate=1.0 if rate is None else rate, leniency=leniency)

    _load = staticmethod(load_stateless_game)

    @staticmethod
    def from_velocity(
        game: GameLike, velocity: Callable[..., ArrayLike], rate: Values | None = None, **parameters: Values
    ) -> "Flow":
        """ẋ = rate · velocity(x, u, **parameters), for each player's policy x and expected rewards u.

        >>> flow = Flow.from_velocity("stag_hunt", lambda x, u: x * (u - x @ u))
        >>> flow.velocity([0.5, 0.5])[0]
        array([-0.25,  0.25])
        """
        return VelocityFlow(game, velocity, rate, **parameters)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.game)

    @property
    def knots(self) -> list[float]:
        """The times at which a schedule changes course. There are none if the flow never changes."""
        return knots_of(value for values in self.parameters().values() for value in values)

    def parameters(self) -> dict[str, tuple[Any, ...]]:
        """Each parameter's values, one per player, by name. A subclass's public numbers count too."""
        players, attributes = self.game.players, {**vars(type(self)), **vars(self)}
        public = {name: value for name, value in attributes.items() if name[0] != "_" and not callable(value)}
        each = {name: value if type(value) is tuple else (value,) * players for name, value in public.items()}
        return {
            name: values
            for name, values in each.items()
            if len(values) == players and all(map(_is_parameter, values))
        }

    def interval_of(self, name: str) -> str:
        """The values that a parameter may take, as in mathematics."""
        return self._intervals.get(name, ANY_NUMBER)

    def with_parameters(self, **changes: Any) -> Self:
        """The same flow with other values of some parameters."""
        for name in changes:
            one_of("parameter", name, self.parameters())
        changed = copy.copy(self)
        for stale in ["_field", *["_rewards"] * ("leniency" in changes)]:
            vars(changed).pop(stale, None)
        vars(changed)["_has_rate"] = self.has_rate or "rate" in changes
        changed._set(**changes)
        return changed

    def with_rate(self, rate: Values) -> Self:
        """The same flow at another rate."""
        return self.with_parameters(rate=rate)

    @property
    def has_rate(self) -> bool:
        """Whether a rate was given. If not it is 1, and beside a recording the flow takes that one's."""
        return vars(self)["_has_rate"]

    def at(self, time: float) -> Self:
        """The flow that keeps, for ever, the parameters that this one has at `time`."""
        scheduled = {name: values for name, values in self.parameters().items() if knots_of(values)}
        return self.with_parameters(
            **{name: [value_at(value, time) for value in values] for name, values in scheduled.items()}
        )

    def check_constant(self) -> None:
        if self.knots:
            raise ValueError(
                "this needs a flow that never changes, not one with a Schedule: use flow.at(time)"
            )

    @property
    def is_symmetric(self) -> bool:
        """Whether the game and the parameters treat all players alike."""
        tables = self.game.payoffs
        if any(len(set(values)) > 1 for values in [self.game.shape, *self.parameters().values()]):
            return False
        views = [table.swapaxes(0, player) for player, table in enumerate(tables)]
        views += [tables[0].swapaxes(1, other) for other in range(2, len(tables))]
        if not all(np.array_equal(view, tables[0]) for view in views):
            return False
        if not self.has_own_velocity:
            return True
        policies = np.random.default_rng(0).dirichlet(np.ones(self.game.shape[0]), 8)
        velocities = np.array(self.velocity([policies] * len(tables)))
        return bool(np.ptp(velocities, axis=0).max() <= 1e-9 * abs(velocities).max())

    def velocity(self, policies: Sequence[ArrayLike], time: float = 0.0) -> PerPlayer:
        """ẋ for each player. The action is the last axis, and the leading axes broadcast."""
        if not np.iterable(policies) or len(policies) != self.game.players:
            raise ValueError(
                f"policies needs an entry for each of {self.game.players} players, not {policies!r}"
            )
        shapes = self.game.policy_shapes
        each = [_checked_policies(f"policies[{p}]", policies[p], shape) for p, shape in enumerate(shapes)]
        leading = np.broadcast_shapes(*(policy.shape[: -len(shapes[0])] for policy in each))
        tables = [
            np.broadcast_to(policy, leading + shape) for policy, shape in zip(each, shapes, strict=True)
        ]
        joint = joined(self.game, tables)
        return self.layout.split(self._field.velocity(joint, time))

    def trajectory(self, starts: Starts, times: ArrayLike, start_time: float = 0.0) -> PerPlayer:
        """Each player's policies, (start, time, action), from `starts` at `start_time`."""
        times = checked_times(times, start_time)
        field = self.vector_field
        initial = field.to_coordinates(joined(self.game, start_policies(self.game, starts)))
        return self.layout.split(field.follow(initial, times, float(start_time), read=field.to_policies))

    def rest_points(self, *, symmetric: bool = False) -> Any:
        """The `RestPoints`: where the flow stands still, each point with its eigenvalues and stability.

        With `symmetric`, they are those at which all play alike, with their stability in one population.
        """
        from faq_analysis.rest_points.finding import flow_rest_points

        return flow_rest_points(self, symmetric)

    @property
    def has_own_velocity(self) -> bool:
        """Whether `velocity` is overridden, so that no closed form of the parent's holds."""
        return getattr(self.velocity, "__func__", None) is not Flow.velocity

    @property
    def vector_field(self) -> PolicyField:
        """The flow as every analysis reads it."""
        if not self.has_own_velocity:
            return self._field
        takes_time = len(inspect.signature(self.velocity).parameters) > 1

        def joint_velocity(policies: Floats, time: float) -> Floats:
            each = self.layout.split(policies)
            velocities = self.velocity(each, time) if takes_time else self.velocity(each)
            shapes, expected = [np.shape(one) for one in velocities], [policy.shape for policy in each]
            if shapes != expected:
                raise ValueError(
                    f"velocity must return arrays shaped like the policies, {expected}, not {shapes}"
                )
            return join(velocities)

        return GivenField(self._rewards, joint_velocity, self.knots)

    def _make_field(self) -> PolicyField:
        raise TypeError("Flow itself has no velocity to build on: subclass a flow such as Replicator")

    @cached_property
    def _field(self) -> PolicyField:
        return self._make_field()

    @cached_property
    def _rewards(self) -> ExpectedRewards:
        return ExpectedRewards(self.game, self.leniency)

    def _set(self, **parameters: Any) -> None:
        for name, given in parameters.items():
            values = tuple(self._checked(name, value) for value in per_player(name, given, self.game.players))
            # A subclass's plain number stays one.
            is_shared = _is_parameter(getattr(self, name, None))
            if is_shared and len(set(values)) > 1:
                raise ValueError(f"{name} is one number for all the players of this flow, not {given!r}")
            vars(self)[name] = values[0] if is_shared else values

    def _checked(self, name: str, value: Any) -> Any:
        if name == "leniency":
            return whole_number(name, value, least=1)
        return checked_parameter(name, value, self.interval_of(name))


def _is_parameter(value: object) -> bool:
    return isinstance(value, numbers.Real | Schedule) and not isinstance(value, bool)


def _checked_policies(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Floats:
    if len(shape) == 2 and np.shape(given)[-2:] != shape:
        return policy_table(name, given, shape)
    return checked_policy(name, given, shape[-1])


def checked_times(times: ArrayLike, start_time: float) -> Floats:
    times = finite_array("times", times)
    if times.ndim != 1 or (times < number_in("start_time", start_time)).any():
        raise ValueError(f"times must be a list of times from {start_time:g} up, not {times}")
    return times


class Replicator(Flow):
    """ẋ_i = rate · x_i · (u_i − x·u): selection without exploration."""

    def _make_field(self) -> PolicyField:
        return ReplicatorField(self._rewards, rate=self.rate)


@dataclass(frozen=True, init=False)
class ReplicatorEntropy(Flow):
    """ẋ_i = rate · x_i · ((u_i − x·u) / τ − log x_i + Σ_k x_k log x_k).

    >>> flow = ReplicatorEntropy("matching_pennies", temperature=0.1)
    >>> flow.trajectory([(0.8, 0.2)], times=[0.2])[0].round(4)  # player 0: (start, time, action)
    array([[[0.2212, 0.7788]]])

    In a game with states, u is each observation's exact Q^x, discounted by `gamma`. Without states, `gamma`
    adds the same to every action's value, and changes nothing.
    """

    temperature: tuple[Parameter, ...]

    _intervals: ClassVar = {**Flow._intervals, "temperature": "(0, inf)", "gamma": "[0, 1)"}

    def __new__(cls, game: GameLike | None = None, *args: Any, **kwargs: Any) -> Self:
        has_states = cls is ReplicatorEntropy and game is not None and load_game(game).has_states
        kind: Any = ReplicatorWithStates if has_states else cls
        return super().__new__(kind)

    def __init__(
        self,
        game: GameLike,
        temperature: Values = 0.1,
        rate: Values | None = None,
        leniency: int | Sequence[int] = 1,
        gamma: Values = 0.9,
    ) -> None:
        super().__init__(game, rate, leniency)
        self._set(temperature=temperature)
        if self.game.has_states:
            self._set(gamma=gamma)
            self._field.arguments_at(0.0)  # What it cannot take shows at once.
        else:
            for value in per_player("gamma", gamma, self.game.players):
                self._checked("gamma", value)

    def _make_field(self) -> PolicyField:
        return ReplicatorField(self._rewards, rate=self.rate, temperature=self.temperature)


@dataclass(frozen=True, init=False)
class ReplicatorWithStates(ReplicatorEntropy):
    """What `ReplicatorEntropy` is in a game with states. Policies have an observation axis."""

    gamma: tuple[Parameter, ...]

    _load = staticmethod(load_game)  # type: ignore[assignment]

    def _make_field(self) -> Any:
        if max(self.leniency) > 1:
            raise ValueError(f"with states, leniency must be 1, not {self.leniency}")
        return StateFlowField(self.game, self.rate, self.temperature, self.gamma)


class VelocityFlow(Flow):
    """What `Flow.from_velocity` returns."""

    # Two functions cannot be compared.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self,
        game: GameLike,
        velocity: Callable[..., ArrayLike],
        rate: Values | None = None,
        leniency: Any = 1,
        **parameters: Values,
    ) -> None:
        super().__init__(game, rate, leniency)
        if not callable(velocity):
            raise TypeError(f"velocity must be a function of a policy and its rewards, not {velocity!r}")
        for name in parameters:
            if hasattr(self, name) or name.startswith("_"):
                raise ValueError(f"a parameter cannot be called {name!r}, which a flow uses for itself")
        self._function, self._keywords = velocity, list(parameters)
        self._set(**parameters)
        self._field.arguments_at(0.0)  # This tries the function, so that a mistake in it shows at once.

    def __repr__(self) -> str:
        name = getattr(self._function, "__name__", "velocity")
        parameters = ", ".join(f"{key}={values}" for key, values in self.parameters().items())
        return f"Flow.from_velocity({self.game!r}, {name}, {parameters})"

    def _make_field(self) -> PolicyField:
        return GivenField(self._rewards, self._joint_velocity, self.knots)

    def _joint_velocity(self, policies: Floats, time: float) -> Floats:
        rewards = self._rewards.of(policies) + self._rewards.mean_payoffs
        velocities = np.empty(policies.shape)
        for player, actions in enumerate(self.layout.slices):
            keywords = {name: value_at(getattr(self, name)[player], time) for name in self._keywords}
            pairs = zip(policies[:, actions].copy(), rewards[:, actions], strict=True)
            rows = [self._function(x, u, **keywords) for x, u in pairs]
            if np.shape(rows[0]) != (count := self.game.shape[player],):
                raise ValueError(f"velocity must return {count} numbers, one per action, not {rows[0]!r}")
            velocities[:, actions] = np.array(rows) * value_at(self.rate[player], time)
        return velocities
