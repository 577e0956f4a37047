"""Many starts at once, in any game."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents.runs.seeds import Seed, whole_seed
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import whole_number

MOST_STARTS = 10_000_000


def grid_starts(game: GameLike, resolution: int = 3, symmetric: bool = False) -> list[PerPlayer]:
    """Every combination of the players' points on an even grid, all off the boundary.

    With two actions, a player's points are the middles of `resolution` equal parts of [0, 1]. With more,
    `resolution` points lie along each edge of the simplex. With `symmetric`, all players start alike.

    >>> [(float(x[0]), float(y[0])) for x, y in grid_starts("stag_hunt", 2)]
    [(0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75)]
    """
    shape, resolution = load_game(game).shape, whole_number("resolution", resolution, least=1)
    if symmetric:
        if len(set(shape)) > 1:
            raise ValueError(f"symmetric starts need equal action counts, not {shape}")
        return [start * len(shape) for start in grid_starts(Game(np.zeros((1, shape[0]))), resolution)]
    count = math.prod(math.comb(resolution + actions - 2, actions - 1) for actions in shape)
    if count > MOST_STARTS:
        raise ValueError(
            f"resolution {resolution} gives over {MOST_STARTS:,} starts: lower it, or use random_starts"
        )
    return list(itertools.product(*(_simplex_grid(actions, resolution) for actions in shape)))


def random_starts(game: GameLike, count: int, seed: Seed = None) -> list[PerPlayer]:
    """`count` starts, with each player's policy drawn uniformly from its simplex."""
    shape = load_game(game).shape
    if (count := whole_number("count", count, least=1)) > MOST_STARTS:
        raise ValueError(f"count must be at most {MOST_STARTS:,}, not {count:,}")
    streams = np.random.default_rng(whole_seed(seed)).spawn(len(shape))
    draws = (
        stream.dirichlet(np.ones(actions), count) for stream, actions in zip(streams, shape, strict=True)
    )
    return list(zip(*draws, strict=True))


def gather_starts(
    game: GameLike, listed: Sequence[Any] | None, grid: int | None, random: int | None, seed: Seed
) -> list[Any] | None:
    """The `listed` starts, then a `grid` of that resolution, then that many `random` ones, where given."""
    if listed is None and grid is None and random is None:
        return None
    on_grid = [] if grid is None else grid_starts(game, grid)
    return [*(listed or ()), *on_grid, *([] if random is None else random_starts(game, random, seed))]


def _simplex_grid(actions: int, resolution: int) -> list[Floats]:
    shares = itertools.combinations_with_replacement(reversed(range(actions)), resolution - 1)
    return [
        (np.bincount(np.array(chosen, int), minlength=actions) + 1 / actions) / resolution
        for chosen in shares
    ]
