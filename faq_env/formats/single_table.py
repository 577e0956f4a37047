"""Two-player games that one table of numbers gives, once it is marked with its kind."""

import numpy as np
from numpy.typing import ArrayLike

from faq_env.games.game import Game, Labels
from faq_env.support.checks import finite_array

KINDS = ("zero_sum", "symmetric", "shared")


def game_of_kind(kind: str, row_payoffs: ArrayLike, name: str, actions: Labels | None) -> Game:
    row = finite_array(kind, row_payoffs)
    if kind == "symmetric" and row.shape != row.T.shape:
        raise ValueError(f"expected a square table in a symmetric game, found the shape {row.shape}")
    column = {"zero_sum": 0.0 - row, "symmetric": np.transpose(row), "shared": row}[kind]
    return Game.from_matrices(row, column, name=name, actions=actions)
