"""What every game has, with or without states."""

import math
import numbers
from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from faq_env.games.values import Value
from faq_env.support.arrays import Floats, Indices, PerPlayer, frozen, thresholds
from faq_env.support.checks import discrete_index, distributions, finite_array

# The label of an observation that tells a player nothing.
ALWAYS = "always"
MOST_STATES_BY_LABEL = 100_000
BENCHMARKS = ("nash_values", "nash_profits", "monopoly_values", "monopoly_profits")


class Outcomes(NamedTuple):
    """The k things that can follow a joint action: (…, k), (…, k) and (player, …, k)."""

    next_states: Indices
    chances: Floats
    rewards: Floats


class Benchmarks(Value):
    """A market's two yardsticks: each firm's action value and profit, in competition and in collusion."""

    def __init__(
        self,
        nash_values: ArrayLike,
        nash_profits: ArrayLike,
        monopoly_values: ArrayLike,
        monopoly_profits: ArrayLike,
    ) -> None:
        table = frozen(
            finite_array("benchmarks", [nash_values, nash_profits, monopoly_values, monopoly_profits])
        )
        self.nash_values, self.nash_profits, self.monopoly_values, self.monopoly_profits = table
        self._freeze()

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in BENCHMARKS}

    def __repr__(self) -> str:
        entries = (f"{name}={values.round(6).tolist()}" for name, values in self.arguments().items())
        return f"Benchmarks({', '.join(entries)})"


class AnyGame(Value):
    """A `Game`, a `RepeatedGame` or a `StochasticGame`.

    States and observations are numbered from 0. So are joint actions, as cells: player 0's action changes
    slowest. `actions` holds each player's labels, and `action_values` any numbers that they stand for.
    """

    name: str
    actions: tuple[tuple[str, ...], ...]
    action_values: PerPlayer | None = None
    benchmarks: Benchmarks | None = None
    # Whether policies have an observation axis, as they do even in a StochasticGame of one state.
    has_states = True
    # None stands for the uniform distribution.
    _initial: Floats | None = None

    @property
    def players(self) -> int:
        """The number of players."""
        return len(self.actions)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return tuple(map(len, self.actions))

    @property
    def cells(self) -> int:
        """The number of joint actions."""
        return math.prod(self.shape)

    @cached_property
    def strides(self) -> tuple[int, ...]:
        """For each player, the distance between the cells of two of its consecutive actions."""
        return tuple(math.prod(self.shape[player + 1 :]) for player in range(self.players))

    @property
    def policy_shapes(self) -> tuple[tuple[int, ...], ...]:
        """The shape of each player's policy: (observation, action), or (action,) without states."""
        if not self.has_states:
            return tuple((count,) for count in self.shape)
        return tuple(zip(self.observation_counts, self.shape, strict=True))

    @property
    def policy_size(self) -> int:
        """The number of probabilities in all the players' policies."""
        return sum(map(math.prod, self.policy_shapes))

    @property
    def initial(self) -> Floats:
        """The chance that play begins in each state."""
        # A view of one number, since a repeated game can have millions of states.
        return np.broadcast_to(1 / self.states, self.states) if self._initial is None else self._initial

    @property
    @abstractmethod
    def states(self) -> int:
        """The number of states."""

    @property
    @abstractmethod
    def observation_counts(self) -> tuple[int, ...]:
        """Each player's number of observations."""

    @property
    @abstractmethod
    def reward_bounds(self) -> Floats:
        """The lowest and the highest reward that can occur: (player, 2)."""

    @abstractmethod
    def state_label(self, state: int) -> str:
        """What a state is called."""

    @abstractmethod
    def observation_labels(self, player: int) -> tuple[str, ...]:
        """What each of a player's observations is called."""

    @abstractmethod
    def observe(self, player: int, states: ArrayLike) -> Indices:
        """What a player sees in each of these states."""

    @abstractmethod
    def outcomes(self, states: ArrayLike, cells: ArrayLike) -> Outcomes:
        """What can follow these joint actions in these states. The two arrays are broadcast together."""

    def alternative_cells(self, player: int, cells: ArrayLike) -> Indices:
        """These joint actions, with each of a player's actions in place of its own: (…, action)."""
        count, stride, given = self.shape[player], self.strides[player], np.asarray(cells)[..., None]
        return given + stride * (np.arange(count) - given // stride % count)

    def first_states(self, draws: ArrayLike) -> Indices:
        """The states in which play begins, for uniform numbers from [0, 1)."""
        if self._initial is None:
            return np.multiply(draws, self.states).astype(np.intp)
        return self._initial_thresholds.searchsorted(np.asarray(draws), side="right")

    @cached_property
    def _initial_thresholds(self) -> Floats:
        return thresholds(self.initial)

    def __hash__(self) -> int:
        return hash((self.name, self.actions))


class NeedsNoStatesError(ValueError, AttributeError):
    """A game with states was asked for a payoff table. As an AttributeError, it makes `hasattr` false."""

    def __str__(self) -> str:
        return f"this needs a game without states, which has one payoff table, not {self.args[0]!r}"


class GameWithStates(AnyGame):
    """A game that no single payoff table describes."""

    @property
    def payoffs(self) -> NoReturn:
        raise NeedsNoStatesError(self)

    def _checked_initial(self, initial: Any) -> Floats | None:
        """A distribution, from one or from a state's number or label, or None if it is uniform."""
        if initial is None:
            return None
        if isinstance(initial, str):
            initial = self._state_called(initial)
        if isinstance(initial, numbers.Integral):
            initial = np.arange(self.states) == discrete_index("the initial state", initial, self.states)
        chances = finite_array("initial", initial)
        if chances.shape != (self.states,):
            raise ValueError(
                f"initial must be a state, or a probability for each of {self.states:,} states, "
                f"not an array of the shape {chances.shape}"
            )
        chances = distributions("initial", chances)
        return None if (chances == 1 / self.states).all() else frozen(chances)

    def _state_called(self, label: str) -> int:
        if self.states > MOST_STATES_BY_LABEL:
            raise ValueError(f"with {self._states_text()}, initial must be a state's number, not {label!r}")
        for state in range(self.states):
            if self.state_label(state) == label:
                return state
        examples = ", ".join(repr(self.state_label(state)) for state in range(min(self.states, 4)))
        raise ValueError(f"unknown initial state {label!r}. The first labels are {examples}")

    def _states_text(self) -> str:
        return "1 state" if self.states == 1 else f"{self.states:,} states"
