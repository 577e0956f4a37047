"""A game with a single state is a plain game, and has whatever a plain game has."""

import numpy as np

from faq_env.games.any_game import AnyGame, NeedsNoStatesError
from faq_env.games.game import Game


def as_plain(game: AnyGame) -> Game:
    """The game as one payoff table. It refuses one with several states."""
    if isinstance(game, Game):
        return game
    if game.states > 1:
        raise NeedsNoStatesError(game)
    rewards = game.outcomes(0, np.arange(game.cells)).rewards
    return Game(rewards.reshape(game.players, *game.shape), game.name, game.actions)
