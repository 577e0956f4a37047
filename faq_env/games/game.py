"""A game in normal form."""

import itertools
import math
import reprlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from faq_env.games.any_game import ALWAYS, AnyGame, Benchmarks, Outcomes
from faq_env.support.arrays import Floats, Indices, PerPlayer, frozen
from faq_env.support.checks import finite_array
from faq_env.support.text import aligned, printable

Labels = Sequence[Sequence[str]]

MAX_PLAYERS = 24
MAX_ACTIONS = 10_000
MAX_PAYOFFS = 50_000_000


class Game(AnyGame):
    """An immutable game for any number of players, each with its own number of actions.

    `payoffs[p, a0, a1, …]` is player p's payoff when player 0 plays a0, player 1 plays a1, and so on.
    `actions` holds each player's labels. A 2×2 table has the shape (2, 2, 2) whether the player axis
    comes first or last, so prefer `from_matrices` or `from_cells`, which name the layout.
    `action_values` holds, for each player, the numbers that its actions stand for, such as prices.

    >>> print(Game.from_cells([[(3, 3), (0, 5)], [(5, 0), (1, 1)]], name="dilemma", actions=[["C", "D"]] * 2))
    dilemma
        C      D
    C   3, 3   0, 5
    D   5, 0   1, 1
    """

    has_states = False

    def __init__(
        self,
        payoffs: ArrayLike,
        name: str = "game",
        actions: Labels | None = None,
        action_values: Sequence[ArrayLike] | None = None,
        benchmarks: Benchmarks | None = None,
    ) -> None:
        table = finite_array("payoffs", payoffs)
        if table.ndim < 2 or len(table) != table.ndim - 1:
            raise ValueError(
                "payoffs must have the shape (players, actions of player 0, actions of player 1, …), "
                f"not {table.shape}. See Game.from_matrices and Game.from_cells for other layouts"
            )
        check_size(table.shape[1:])
        self.payoffs = frozen(table)
        self.name = checked_name(name)
        self.actions = checked_labels(actions, table.shape[1:])
        self.action_values = _checked_values(action_values, self.shape)
        self.benchmarks = _checked_benchmarks(benchmarks, self.players)
        self._freeze()

    @classmethod
    def from_matrices(cls, *matrices: ArrayLike, name: str = "game", actions: Labels | None = None) -> Self:
        """A game from one table per player, every one indexed [row action, column action, …].

        QuantEcon's `payoff_arrays` are indexed otherwise: pass its game to `load_game`.
        """
        tables = [finite_array(f"matrices[{player}]", matrix) for player, matrix in enumerate(matrices)]
        shapes = [table.shape for table in tables]
        if len(set(shapes)) != 1 or len(shapes[0]) != len(shapes):
            raise ValueError(
                "a game needs one table per player, all of the same shape and with one axis per player, "
                f"not tables of shapes {shapes}. Every table has player 0's action first. "
                "QuantEcon's do not, so pass its game to load_game"
            )
        return cls(tables, name, actions)

    @classmethod
    def from_cells(cls, cells: ArrayLike, name: str = "game", actions: Labels | None = None) -> Self:
        """A game as textbooks print it: `cells[a0][a1]…` lists every player's payoff."""
        table = finite_array("cells", cells)
        if table.ndim < 2 or table.shape[-1] != table.ndim - 1:
            raise ValueError(
                "cells must have one axis per player and, in each cell, one payoff per player, "
                f"not the shape {table.shape}"
            )
        return cls(np.moveaxis(table, -1, 0), name, actions)

    def arguments(self) -> dict[str, Any]:
        return {
            "payoffs": self.payoffs,
            "name": self.name,
            "actions": self.actions,
            "action_values": self.action_values,
            "benchmarks": self.benchmarks,
        }

    @property
    def states(self) -> int:
        return 1

    @property
    def observation_counts(self) -> tuple[int, ...]:
        return (1,) * self.players

    @property
    def reward_bounds(self) -> Floats:
        payoffs = self.payoffs.reshape(self.players, -1)
        return np.stack([payoffs.min(axis=1), payoffs.max(axis=1)], axis=1)

    def state_label(self, state: int) -> str:
        return ALWAYS

    def observation_labels(self, player: int) -> tuple[str, ...]:
        return (ALWAYS,)

    def observe(self, player: int, states: ArrayLike) -> Indices:
        return np.zeros_like(states, np.intp)

    def outcomes(self, states: ArrayLike, cells: ArrayLike) -> Outcomes:
        cells = np.broadcast_arrays(np.asarray(states), np.asarray(cells, np.intp))[1][..., None]
        rewards = self.payoffs.reshape(self.players, -1)[:, cells]
        return Outcomes(np.zeros(cells.shape, np.intp), np.ones(cells.shape), rewards)

    def __repr__(self) -> str:
        return f"<Game {self.name!r}, {'×'.join(map(str, self.shape))}>"

    def __str__(self) -> str:
        return payoff_table(self.name, self.actions, self.payoffs)


def action_rewards(game: Game, player: int, joint: Sequence[Any]) -> Floats:
    """What each of a player's actions earns against the others' in `joint`: (action,), or (…, action).

    `joint` has an action, or an array of actions, for every player.
    """
    order = [*range(player), *range(player + 1, game.players), player]
    return game.payoffs[player].transpose(order)[*joint[:player], *joint[player + 1 :]].copy()


def payoff_table(title: str, actions: Labels, payoffs: Floats) -> str:
    """A column for each action of the last player, and a row for each choice of the others."""
    *row_labels, column_labels = ([printable(label) for label in labels] for labels in actions)
    cells = payoffs.reshape(len(payoffs), -1, len(column_labels)).transpose(1, 2, 0)
    rows = [["", *column_labels]]
    for labels, row in zip(itertools.product(*row_labels), cells, strict=True):
        rows.append([", ".join(labels), *(", ".join(f"{payoff:g}" for payoff in cell) for cell in row)])
    return f"{printable(title)}\n{aligned(rows)}"


def check_players(players: int) -> None:
    if not 1 <= players <= MAX_PLAYERS:
        most = max(count for count in range(MAX_PLAYERS) if count * 2**count <= MAX_PAYOFFS)
        raise ValueError(
            f"a game has 1 to {MAX_PLAYERS} players, not {players}. With two actions each, "
            f"its limit of {MAX_PAYOFFS:,} payoffs allows {most}"
        )


def check_size(shape: Sequence[int]) -> None:
    """Refuse a game past the limits. It takes the action counts, so it can run before any allocation."""
    check_players(len(shape))
    for player, count in enumerate(shape):
        if not 1 <= count <= MAX_ACTIONS:
            raise ValueError(f"a player has 1 to {MAX_ACTIONS:,} actions, but player {player} has {count:,}")
    payoffs = len(shape) * math.prod(shape)
    if payoffs > MAX_PAYOFFS:
        raise ValueError(f"a game has at most {MAX_PAYOFFS:,} payoffs, not {payoffs:,}")


def default_labels(shape: Sequence[int]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(f"action {index}" for index in range(count)) for count in shape)


def checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {name!r}")
    return name


def checked_labels(actions: Labels | None, shape: tuple[int, ...]) -> tuple[tuple[str, ...], ...]:
    if actions is None:
        return default_labels(shape)
    message = f"actions must hold a list of labels per player, of lengths {list(shape)}, not {actions!r}"
    if not np.iterable(actions) or any(isinstance(entry, str) or not np.iterable(entry) for entry in actions):
        raise TypeError(message)
    labels = tuple(tuple(map(str, entry)) for entry in actions)
    if tuple(map(len, labels)) != shape:
        raise ValueError(message)
    return labels


def _checked_values(values: Sequence[ArrayLike] | None, shape: tuple[int, ...]) -> PerPlayer | None:
    if values is None:
        return None
    arrays = [finite_array("action_values", entry) for entry in values] if np.iterable(values) else []
    if [array.shape for array in arrays] != [(count,) for count in shape]:
        raise ValueError(
            f"action_values must hold a list of numbers per player, of lengths {list(shape)}, "
            f"not {reprlib.repr(values)}"
        )
    return tuple(map(frozen, arrays))


def _checked_benchmarks(benchmarks: Benchmarks | None, players: int) -> Benchmarks | None:
    if benchmarks is not None and not isinstance(benchmarks, Benchmarks):
        raise TypeError(f"benchmarks must be a Benchmarks, not {reprlib.repr(benchmarks)}")
    if benchmarks is not None and benchmarks.nash_values.shape != (players,):
        raise ValueError(f"benchmarks must have a number for each of {players} players, not {benchmarks!r}")
    return benchmarks
