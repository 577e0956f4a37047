"""A game in normal form."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from faq_env.support.arrays import Floats
from faq_env.support.checks import finite_array
from faq_env.support.text import aligned, printable

Labels = Sequence[Sequence[str]]

MAX_PLAYERS = 24
MAX_ACTIONS = 10_000
MAX_PAYOFFS = 50_000_000


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Game:
    """An immutable game for any number of players, each with its own number of actions.

    `payoffs[p, a0, a1, …]` is player p's payoff when player 0 plays a0, player 1 plays a1, and so on.
    `actions` holds each player's labels. A 2×2 table has the shape (2, 2, 2) whether the player axis
    comes first or last, so prefer `from_matrices` or `from_cells`, which name the layout.

    >>> print(Game.from_cells([[(3, 3), (0, 5)], [(5, 0), (1, 1)]], name="dilemma", actions=[["C", "D"]] * 2))
    dilemma
        C      D
    C   3, 3   0, 5
    D   5, 0   1, 1
    """

    payoffs: Floats
    name: str
    actions: tuple[tuple[str, ...], ...]

    def __init__(self, payoffs: ArrayLike, name: str = "game", actions: Labels | None = None) -> None:
        table = finite_array("payoffs", payoffs)
        if table.ndim < 2 or len(table) != table.ndim - 1:
            raise ValueError(
                "payoffs must have the shape (players, actions of player 0, actions of player 1, …), "
                f"not {table.shape}. See Game.from_matrices and Game.from_cells for other layouts"
            )
        check_size(table.shape[1:])
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {name!r}")
        # An array over bytes can never be made writeable again.
        object.__setattr__(self, "payoffs", np.frombuffer(table.tobytes()).reshape(table.shape))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "actions", _checked_labels(actions, table.shape[1:]))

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

    @property
    def players(self) -> int:
        """The number of players."""
        return len(self.payoffs)

    @property
    def shape(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return self.payoffs.shape[1:]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Game):
            return NotImplemented
        same_labels = (self.name, self.actions) == (other.name, other.actions)
        return same_labels and np.array_equal(self.payoffs, other.payoffs)

    def __hash__(self) -> int:
        return hash((self.name, self.actions))

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through the constructor, which makes them read-only too.
        return type(self), (self.payoffs, self.name, self.actions)

    def __repr__(self) -> str:
        return f"<Game {self.name!r}, {'×'.join(map(str, self.shape))}>"

    def __str__(self) -> str:
        return payoff_table(self)


def action_rewards(game: Game, player: int, joint: Sequence[Any]) -> Floats:
    """What each of a player's actions earns against the others' in `joint`: (action,), or (…, action).

    `joint` has an action, or an array of actions, for every player.
    """
    order = [*range(player), *range(player + 1, game.players), player]
    return game.payoffs[player].transpose(order)[*joint[:player], *joint[player + 1 :]].copy()


def payoff_table(game: Game) -> str:
    """A column for each action of the last player, and a row for each choice of the others."""
    *row_labels, column_labels = ([printable(label) for label in labels] for labels in game.actions)
    cells = game.payoffs.reshape(game.players, -1, len(column_labels)).transpose(1, 2, 0)
    rows = [["", *column_labels]]
    for labels, row in zip(itertools.product(*row_labels), cells, strict=True):
        rows.append([", ".join(labels), *(", ".join(f"{payoff:g}" for payoff in cell) for cell in row)])
    return f"{printable(game.name)}\n{aligned(rows)}"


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


def _checked_labels(actions: Labels | None, shape: tuple[int, ...]) -> tuple[tuple[str, ...], ...]:
    if actions is None:
        return default_labels(shape)
    message = f"actions must hold a list of labels per player, of lengths {list(shape)}, not {actions!r}"
    if not np.iterable(actions) or any(isinstance(entry, str) or not np.iterable(entry) for entry in actions):
        raise TypeError(message)
    labels = tuple(tuple(map(str, entry)) for entry in actions)
    if tuple(map(len, labels)) != shape:
        raise ValueError(message)
    return labels
