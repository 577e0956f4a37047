"""Guesses at equilibria of large two-player games: linear programming, and Lemke's paths."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from faq_analysis.equilibria.tableau import Tableau
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout
from faq_env.support.progress import check_in

# In units of a typical difference between payoffs.
FARTHEST_OUTLIER = 1e4


def tamed(table: Floats, farthest: float = FARTHEST_OUTLIER) -> Floats:
    """(own action, …) from −1 to 1, with outliers drawn in so that floats still tell the rest apart.

    Its equilibria mostly play the same actions as the true table's, so it is good for guessing.
    """
    table = table - np.quantile(table, 0.5, axis=0, method="lower")
    if not table.any():
        return table
    bound = farthest * np.quantile(abs(table[table != 0]), 0.25, method="lower")
    return table.clip(-bound, bound) / min(bound, abs(table).max())


def minimax(table: Floats, farthest: float) -> PerPlayer | None:
    """Both players' safest policies, if the first earns `table` and the second pays it."""
    rows, columns = table.shape
    table = tamed(table.ravel(), farthest).reshape(rows, columns)
    table *= math.sqrt(farthest)  # The solver drops tiny entries, and refuses huge ones.
    # The second player's policy and the value, which no row may exceed. The duals are the first's policy.
    solution = linprog(
        np.append(np.zeros(columns), 1),
        A_ub=np.column_stack([table, -np.ones(rows)]),
        b_ub=np.zeros(rows),
        A_eq=[np.append(np.ones(columns), 0)],
        b_eq=[1],
        bounds=[(0, None)] * columns + [(None, None)],
        method="highs-ipm",
    )
    if solution.x is None:
        return None
    return -solution.ineqlin.marginals, solution.x[:-1]


def trace(
    kind: type[Tableau],
    tables: list[NDArray[Any]],
    priors: list[NDArray[Any]],
    total: int,
    most_pivots: float,
) -> tuple[int, PerPlayer | None]:
    """The number of pivots on a path to an equilibrium, and that equilibrium unless it lies too far.

    This is Lemke's algorithm, started as by von Stengel, van den Elzen and Talman. Each player replies best
    to a blend of a prior and the other's policy, while the prior's weight goes from 1 to 0. In large games
    the path is far shorter than Lemke and Howson's.

    `tables` has each player's (own action, other's action). Each prior's weights add up to `total`.
    """
    layout = Layout(tables[0].shape)
    # The variables are the policies, each player's least cost, and the prior's weight.
    size = layout.size + 2
    matrix, bounds = np.zeros((size, size + 1), tables[0].dtype), np.zeros(size, tables[0].dtype)
    for player, table in enumerate(tables):
        costs, actions, least_cost = table.max() + 1 - table, layout.slices[player], layout.size + player
        # No action costs less than the least cost.
        matrix[actions, layout.slices[1 - player]] = -costs
        matrix[actions, least_cost], matrix[actions, -1] = 1, -costs @ priors[1 - player]
        # The policy makes up what the prior lacks of 1.
        matrix[least_cost, actions], matrix[least_cost, -1], bounds[least_cost] = -1, -total, -1
    prior_weight = 2 * size
    corner = kind.of(matrix, bounds, range(size), range(size, prior_weight + 1))
    corner, left, pivots = corner.pivot(size - 1, size), size - 1, 1
    while left != prior_weight:
        if pivots >= most_pivots:
            return pivots, None
        check_in()
        # One of each row's slack and its variable stays at zero. When one leaves, the other may enter.
        column = corner.nonbasic.index((left + size) % prior_weight)
        row = corner.leaving_row(column)
        corner, left, pivots = corner.pivot(row, column), corner.basic[row], pivots + 1
    return pivots, layout.split(corner.shares(range(size, size + layout.size)) * 2)
