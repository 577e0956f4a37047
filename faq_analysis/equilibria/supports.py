"""Supports: which actions are played at all. Each is a face of the product of simplices."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faq_env.games.game import Game
from faq_env.support.arrays import Floats, Indices
from faq_env.support.progress import check_in

Supports = NDArray[np.bool_]


def count_supports(shape: Sequence[int]) -> int:
    return math.prod(2**actions - 1 for actions in shape)


def all_supports(shape: Sequence[int]) -> Supports:
    """(support, action of every player)."""
    each = [list(itertools.product((False, True), repeat=actions))[1:] for actions in shape]
    return np.array([sum(choice, ()) for choice in itertools.product(*each)])


def pure_equilibria(game: Game) -> Supports:
    """The joint actions from which no player gains by deviating."""
    each = zip(np.nonzero(is_pure_equilibrium(game.payoffs)), game.shape, strict=True)
    return np.concatenate([chosen[:, None] == np.arange(actions) for chosen, actions in each], axis=1)


def is_pure_equilibrium(payoffs: Floats) -> NDArray[np.bool_]:
    """The same, as an answer for each joint action."""
    is_best = [table == table.max(axis=player, keepdims=True) for player, table in enumerate(payoffs)]
    return np.all(is_best, axis=0)


def undominated_actions(payoffs: Floats) -> list[Indices]:
    """The actions left when those that another always beats are removed, again and again."""
    kept = [np.arange(actions) for actions in payoffs.shape[1:]]
    shrinking = True
    while shrinking:
        shrinking = False
        for player, table in enumerate(payoffs):
            rows = np.moveaxis(table[np.ix_(*kept)], player, 0).reshape(len(kept[player]), -1)
            beaten = np.zeros(len(rows), bool)
            for action in np.flatnonzero((rows < rows.max(axis=0)).all(axis=1)):
                check_in()
                beaten[action] = (rows > rows[action]).all(axis=1).any()
            kept[player] = kept[player][~beaten]
            shrinking |= bool(beaten.any())
    return kept


def random_supports(shape: Sequence[int], count: int, generator: np.random.Generator) -> Supports:
    """In each, the players have about as many actions as one another, as they do in most equilibria."""
    sizes = np.exp(generator.uniform(0, np.log(max(shape) + 1), (count, 1)))
    each = []
    for actions in shape:
        ranks = generator.random((count, actions)).argsort(axis=1)
        each.append(ranks < np.floor(sizes) + (generator.random((count, 1)) < 0.25))
    return np.concatenate(each, axis=1)
