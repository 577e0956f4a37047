"""The joint actions that cannot be bettered for one player without harm to another."""

import numpy as np
from numpy.typing import NDArray

from faq_analysis.equilibria.exact import merge_ties
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in

# Up to this many pairs, comparing them all is quicker than splitting them further.
MOST_PAIRS = 20_000


def pareto_optimal(game: GameLike) -> NDArray[np.bool_]:
    """For each joint action, whether no other pays every player as much and some player more.

    >>> pareto_optimal("prisoners_dilemma").tolist()
    [[True, True], [True, False]]
    """
    game = load_stateless_game(game)
    payoffs = np.array([merge_ties(table).ravel() for table in game.payoffs])
    order = np.lexsort(-payoffs[::-1])
    ranked = payoffs[:, order]
    is_new = np.append(True, (ranked[:, 1:] != ranked[:, :-1]).any(axis=0))
    # Whatever betters a cell is ranked before it. So the rank can stand in for the first player's payoff.
    cells = ranked[:, is_new]
    cells[0] = -np.arange(cells.shape[1])
    optimal = np.empty(len(order), bool)
    optimal[order] = _unbettered(cells)[np.cumsum(is_new) - 1]
    return optimal.reshape(game.shape)


def _unbettered(cells: Floats) -> NDArray[np.bool_]:
    """`cells` is (player, cell), by falling rank. Only the upper half can better the lower."""
    players, count = cells.shape
    if players == 1:
        return np.arange(count) == 0
    if players == 2:
        return np.append(True, cells[1, 1:] > np.maximum.accumulate(cells[1])[:-1])
    if count**2 <= MOST_PAIRS:
        return _covers(cells, cells).sum(axis=0) == 1
    upper, lower = np.array_split(cells, 2, axis=1)
    best_upper, best_lower = _unbettered(upper), _unbettered(lower)
    best_lower[best_lower] = ~_is_covered(upper[1:, best_upper], lower[1:, best_lower])
    return np.append(best_upper, best_lower)


def _covers(rivals: Floats, cells: Floats) -> NDArray[np.bool_]:
    """(rival, cell): whether the rival pays every player at least as much."""
    return np.all(rivals[:, :, None] >= cells[:, None], axis=0)


def _is_covered(rivals: Floats, cells: Floats) -> NDArray[np.bool_]:
    """For each cell, whether some rival pays every player at least as much."""
    check_in()
    if rivals.shape[1] * cells.shape[1] <= MOST_PAIRS:
        return np.asarray(_covers(rivals, cells).any(axis=0))
    if len(cells) == 1:
        return cells[0] <= rivals.max()
    values = np.unique(np.append(rivals[0], cells[0]))
    if len(values) == 1:
        return _is_covered(rivals[1:], cells[1:])
    middle = values[len(values) // 2]
    high_rivals, high = rivals[0] >= middle, cells[0] >= middle
    covered = np.empty(len(high), bool)
    covered[high] = _is_covered(rivals[:, high_rivals], cells[:, high])
    covered[~high] = _is_covered(rivals[1:, high_rivals], cells[1:, ~high])
    left = ~high & ~covered
    covered[left] = _is_covered(rivals[:, ~high_rivals], cells[:, left])
    return covered
