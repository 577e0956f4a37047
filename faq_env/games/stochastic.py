"""A game whose state changes by chance."""

import reprlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_env.games.any_game import ALWAYS, GameWithStates, Outcomes
from faq_env.games.game import Labels, check_size, checked_labels, checked_name, payoff_table
from faq_env.support.arrays import Floats, Indices, frozen
from faq_env.support.checks import distributions, finite_array
from faq_env.support.text import printable

MAX_OBSERVATIONS = 1_000_000
MOST_STATES_IN_A_LABEL = 3


class StochasticGame(GameWithStates):
    """A game in which the joint action decides the rewards and the chances of the next state.

    `transitions[s, a0, a1, …, s′]` is the chance of going from s to s′. `rewards[p, s, a0, a1, …]` is player
    p's reward, and may have a last axis for s′ too. `observations[p][s]` is what player p sees, by default s.
    `initial` is a state or a distribution over them, by default uniform.

    The attribute `rewards` always has the axis for s′, of length 1 if they do not depend on it.

    >>> stay_or_switch = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    >>> StochasticGame([[[0, 0], [1, 1]]], stay_or_switch, name="rooms", state_labels=["cold", "warm"])
    <StochasticGame 'rooms', 2, 2 states>
    """

    def __init__(
        self,
        rewards: ArrayLike,
        transitions: ArrayLike,
        observations: ArrayLike | None = None,
        initial: ArrayLike | None = None,
        name: str = "game",
        actions: Labels | None = None,
        state_labels: Sequence[str] | None = None,
    ) -> None:
        self.transitions = _checked_transitions(transitions)
        self.rewards = _checked_rewards(rewards, self.transitions.shape)
        self.name = checked_name(name)
        self.actions = checked_labels(actions, self.transitions.shape[1:-1])
        self.state_labels = _checked_state_labels(state_labels, self.states)
        self.observations = _checked_observations(observations, self.players, self.states)
        self._initial = self._checked_initial(initial)
        self._freeze()

    def arguments(self) -> dict[str, Any]:
        return {
            "rewards": self.rewards,
            "transitions": self.transitions,
            "observations": self.observations,
            "initial": self._initial,
            "name": self.name,
            "actions": self.actions,
            "state_labels": self.state_labels,
        }

    @property
    def states(self) -> int:
        return len(self.transitions)

    @cached_property
    def observation_counts(self) -> tuple[int, ...]:
        return tuple((self.observations.max(axis=1) + 1).tolist())

    @property
    def reward_bounds(self) -> Floats:
        possible = self._rewards_by_next_state()[:, self.transitions > 0]
        return np.stack([possible.min(axis=1), possible.max(axis=1)], axis=1)

    def state_label(self, state: int) -> str:
        return self.state_labels[state]

    def observation_labels(self, player: int) -> tuple[str, ...]:
        seen_in: list[list[str]] = [[] for _ in range(self.observation_counts[player])]
        for observation, label in zip(self.observations[player], self.state_labels, strict=True):
            seen_in[observation].append(label)
        if len(seen_in) == 1 and self.states > 1:
            return (ALWAYS,)
        return tuple(
            " or ".join(labels)
            if 1 <= len(labels) <= MOST_STATES_IN_A_LABEL
            else f"observation {observation}"
            for observation, labels in enumerate(seen_in)
        )

    def observe(self, player: int, states: ArrayLike) -> Indices:
        return self.observations[player][np.asarray(states, np.intp)]

    def outcomes(self, states: ArrayLike, cells: ArrayLike) -> Outcomes:
        place: tuple[Any, ...] = (
            np.asarray(states, np.intp),
            *np.unravel_index(np.asarray(cells, np.intp), self.shape),
        )
        chances = self.transitions[place]
        rewards = np.broadcast_to(self.rewards[:, *place], (self.players, *chances.shape))
        return Outcomes(np.broadcast_to(np.arange(self.states), chances.shape), chances, rewards)

    def _rewards_by_next_state(self) -> Floats:
        return np.broadcast_to(self.rewards, (self.players, *self.transitions.shape))

    def __repr__(self) -> str:
        return f"<StochasticGame {self.name!r}, {'×'.join(map(str, self.shape))}, {self._states_text()}>"

    def __str__(self) -> str:
        means = (self.rewards * self.transitions).sum(axis=-1)
        parts = [f"{printable(self.name)}: {self._states_text()}"]
        for state, label in enumerate(self.state_labels):
            parts.append(payoff_table(f"mean rewards in {label}", self.actions, means[:, state]))
            title = f"chances of going from {label} to {', '.join(self.state_labels)}"
            parts.append(payoff_table(title, self.actions, np.moveaxis(self.transitions[state], -1, 0)))
        return "\n\n".join(parts)


def _checked_transitions(transitions: ArrayLike) -> Floats:
    table = finite_array("transitions", transitions)
    if table.ndim < 3 or len(table) != table.shape[-1] or not len(table):
        raise ValueError(
            "transitions must have the shape (states, actions of player 0, actions of player 1, …, states), "
            f"not {table.shape}"
        )
    check_size(table.shape[1:-1])
    return frozen(distributions("transitions", table))


def _checked_rewards(rewards: ArrayLike, transitions_shape: tuple[int, ...]) -> Floats:
    table = finite_array("rewards", rewards)
    *leading, states = transitions_shape
    shape = (len(leading) - 1, *leading)
    if table.shape not in (shape, (*shape, 1), (*shape, states)):
        raise ValueError(
            f"with transitions of the shape {transitions_shape}, rewards must have the shape {shape}, "
            f"that is (players, states, actions of player 0, …), or {(*shape, states)} to depend on "
            f"the next state, not {table.shape}"
        )
    table = table.reshape(*shape, -1)
    return frozen(table[..., :1] if (table == table[..., :1]).all() else table)


def _checked_observations(observations: ArrayLike | None, players: int, states: int) -> Indices:
    if observations is None:
        return frozen(np.tile(np.arange(states), (players, 1)))
    table = finite_array("observations", observations)
    if table.shape != (players, states):
        raise ValueError(
            f"observations must have the shape (players, states) = {(players, states)}, not {table.shape}"
        )
    wrong = table[(table % 1 != 0) | (table < 0) | (table >= MAX_OBSERVATIONS)]
    if wrong.size:
        raise ValueError(
            f"observations must be integers from 0 to {MAX_OBSERVATIONS - 1:,}, not {wrong[0]:g}"
        )
    return frozen(table.astype(np.intp))


def _checked_state_labels(labels: Sequence[str] | None, states: int) -> tuple[str, ...]:
    if labels is None:
        return tuple(f"state {state}" for state in range(states))
    message = f"state_labels must list a label for each of {states} states, not {reprlib.repr(labels)}"
    if isinstance(labels, str) or not np.iterable(labels):
        raise TypeError(message)
    if len(texts := tuple(map(str, labels))) != states:
        raise ValueError(message)
    return texts
