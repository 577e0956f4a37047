"""Every extreme equilibrium of a two-player game, in exact arithmetic.

A player's positive payoffs, (own action, other's action), give the polytope {z ≥ 0 : table · z ≤ 1}, in which
z is a multiple of the other's policy. Each action of either player labels one variable: its weight in z, or
its row's slack, which is zero for a best reply.
"""

from collections.abc import Iterator

import numpy as np

from faq_analysis.equilibria.exact import integer_table
from faq_analysis.equilibria.tableau import Tableau, bits
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout
from faq_env.support.progress import check_in

# Of both players together. A polytope then has fewer than 30,000 corners.
MOST_ACTIONS = 24


def extreme_equilibria(payoffs: Floats) -> tuple[list[PerPlayer], bool]:
    """The pairs of corners that are equilibria, and whether a continuum lies between some of them."""
    layout = Layout(payoffs.shape[1:])
    first, second = (range(layout.size)[place] for place in layout.slices)
    rows, columns = _corners(payoffs[1].T, second, first), _corners(payoffs[0], first, second)
    column_labels = np.array(list(columns))
    pairs = []
    for row in rows:
        check_in()
        # No action may be both played and worse than a best reply.
        pairs += [(row, column) for column in column_labels[column_labels & row == 0].tolist()]
    # Between two equilibria that share one player's policy, every mixture is an equilibrium too.
    continuum = any(len(set(corners)) < len(pairs) for corners in zip(*pairs, strict=True))
    return [(rows[row], columns[column]) for row, column in pairs], continuum


def _corners(table: Floats, row_labels: range, column_labels: range) -> dict[int, Floats]:
    """The policy at each corner but the origin, by the bits of the labels that are positive there."""
    origin = Tableau.of(integer_table(table), np.ones(len(table), object), row_labels, column_labels)
    return {bits(corner.positive_labels()): corner.shares(column_labels) for corner in _walk(origin)}


def _walk(origin: Tableau) -> Iterator[Tableau]:
    """Every other tableau that pivots lead to, once."""
    waiting, seen, walked_edges = [origin], {bits(origin.nonbasic)}, set()
    while waiting:
        check_in()
        tableau = waiting.pop()
        zeros = bits(tableau.nonbasic)
        for column, entering in enumerate(tableau.nonbasic):
            edge = zeros ^ (1 << entering)
            if edge in walked_edges:
                continue
            walked_edges.add(edge)
            row = tableau.leaving_row(column)
            if (end := edge | (1 << tableau.basic[row])) not in seen:
                seen.add(end)
                waiting.append(tableau.pivot(row, column))
                yield waiting[-1]
