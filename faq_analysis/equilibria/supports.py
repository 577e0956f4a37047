"""Supports: which actions are played at all. Each is a face of the product of simplices."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faq_env.games.game import Game

Supports = NDArray[np.bool_]


def count_supports(shape: Sequence[int]) -> int:
    return math.prod(2**actions - 1 for actions in shape)


def all_supports(shape: Sequence[int]) -> Supports:
    """(support, action of every player)."""
    each = [list(itertools.product((False, True), repeat=actions))[1:] for actions in shape]
    return np.array([sum(choice, ()) for choice in itertools.product(*each)])


def pure_equilibria(game: Game) -> Supports:
    """The joint actions from which no player gains by deviating."""
    is_best = [own == own.max(axis=player, keepdims=True) for player, own in enumerate(game.payoffs)]
    each = zip(np.nonzero(np.all(is_best, axis=0)), game.shape, strict=True)
    return np.concatenate([chosen[:, None] == np.arange(actions) for chosen, actions in each], axis=1)


def random_supports(shape: Sequence[int], count: int, generator: np.random.Generator) -> Supports:
    """In each, the players have about as many actions as one another, as they do in most equilibria."""
    sizes = np.exp(generator.uniform(0, np.log(max(shape) + 1), (count, 1)))
    each = []
    for actions in shape:
        ranks = generator.random((count, actions)).argsort(axis=1)
        each.append(ranks < np.floor(sizes) + (generator.random((count, 1)) < 0.25))
    return np.concatenate(each, axis=1)
