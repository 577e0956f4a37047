"""Which well-known strategies of the dilemma some policies are."""

import numpy as np

from faq_analysis.measures.outcomes.stretches import Flags
from faq_env.games.any_game import AnyGame
from faq_env.games.repeated import RepeatedGame
from faq_env.games.strategies import STRATEGIES, strategy
from faq_env.support.arrays import PerPlayer

# An action is a policy's choice if it is at least this likely.
CLEAR = 0.75


def strategy_names(
    game: AnyGame, policies: PerPlayer, is_visited: tuple[Flags, ...] | None = None
) -> dict[str, list[str]]:
    """The columns strategy_0, …, for policies (point, observation, action), if the game has strategies.

    A strategy fits if its action is the choice in each visited observation, and the other action is the
    choice in none. Several that fit are joined by "or", and none gives "".
    """
    if not game.has_states or set(game.shape) != {2}:
        return {}
    columns = {}
    for player, tables in enumerate(policies):
        memory = game.memory[player] if isinstance(game, RepeatedGame) else 0
        names = np.array([name for name, each in STRATEGIES.items() if each.memory <= memory])
        chances = np.einsum("poa,noa->pno", tables, [strategy(game, name, player) for name in names.tolist()])
        least = CLEAR if is_visited is None else np.where(is_visited[player][:, None], CLEAR, 1 - CLEAR)
        columns[f"strategy_{player}"] = [" or ".join(names[fits]) for fits in (chances >= least).all(axis=-1)]
    return columns
