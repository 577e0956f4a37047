"""Games from other libraries, known by their attributes, so that we import none of them."""

import reprlib
from typing import Any

import numpy as np

from faq_env.games.game import Game


def from_nashpy(game: Any, name: str = "game") -> Game:
    """A `nashpy.Game` as ours. The way back is `nashpy.Game(*game.payoffs)`."""
    if not hasattr(game, "payoff_matrices"):
        raise TypeError(f"game must be a nashpy.Game, not {reprlib.repr(game)}")
    return Game.from_matrices(*game.payoff_matrices, name=name)


def from_quantecon(game: Any, name: str = "game") -> Game:
    """A QuantEcon `NormalFormGame` as ours.

    Its `payoff_arrays` each begin with the player's own action, so they do not suit `Game.from_matrices`.
    The way back is `NormalFormGame(np.moveaxis(game.payoffs, 0, -1))`.
    """
    if not hasattr(game, "payoff_arrays"):
        raise TypeError(f"game must be a QuantEcon NormalFormGame, not {reprlib.repr(game)}")
    tables = []
    for player, table in enumerate(game.payoff_arrays):
        # Player p's axes are those of players p, p + 1, …, and then 0, 1, …
        tables.append(np.transpose(table, np.roll(range(table.ndim), player)))
    return Game.from_matrices(*tables, name=name)


def from_open_spiel(game: Any) -> Game:
    """An OpenSpiel matrix or tensor game as ours, with its name and labels.

    The way back is `pyspiel.create_tensor_game(list(game.payoffs))`.
    """
    if not hasattr(game, "player_utilities"):
        raise TypeError(
            f"game must be an OpenSpiel matrix or tensor game, not {reprlib.repr(game)}. "
            "pyspiel.extensive_to_tensor_game converts a small game of another kind"
        )

    def label(player: int, action: int) -> str:
        if hasattr(game, "action_name"):
            return game.action_name(player, action)
        return (game.row_action_name, game.col_action_name)[player](action)

    tables = [game.player_utilities(player) for player in range(game.num_players())]
    labels = [
        [label(player, action) for action in range(count)] for player, count in enumerate(tables[0].shape)
    ]
    return Game.from_matrices(*tables, name=game.get_type().short_name, actions=labels)
