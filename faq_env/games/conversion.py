"""Games from other libraries, known by their attributes, so that we import none of them."""

import reprlib
from typing import Any

from faq_env.games.game import Game


def from_nashpy(game: Any, name: str = "game") -> Game:
    """A `nashpy.Game` as ours. The way back is `nashpy.Game(*game.payoffs)`."""
    if not hasattr(game, "payoff_matrices"):
        raise TypeError(f"game must be a nashpy.Game, not {reprlib.repr(game)}")
    return Game.from_matrices(*game.payoff_matrices, name=name)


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
