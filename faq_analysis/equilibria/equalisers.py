"""The other player's policies against which some of a player's actions earn the same, in exact arithmetic."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np

from faq_analysis.equilibria.exact import integer_table
from faq_analysis.equilibria.supports import Supports
from faq_analysis.equilibria.tableau import Tableau, bits
from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in


@dataclass(frozen=True, eq=False)
class Equaliser:
    """The other's `policy`, whether it is the only one, and all the actions that it leaves tied."""

    policy: Floats
    is_unique: bool
    tied: Supports


class Equalisers:
    """For a small table, (own action, other's action). The work is exponential in its size."""

    def __init__(self, table: Floats) -> None:
        self._count = len(table)
        # Those that their ties fix, by the bits of the tied actions and then of the played ones.
        self._corners: dict[int, dict[int, Floats]] = defaultdict(dict)
        rows, columns = range(len(table)), range(len(table), sum(table.shape))
        origin = Tableau.of(integer_table(table), np.ones(len(table), object), rows, columns)
        for tableau in _solved_squares(origin):
            values = dict(zip(tableau.basic, tableau.entries[:, -1], strict=True))
            weights = [values.get(label, 0) for label in columns]
            if min(weights) >= 0:
                tied = bits(row for row in rows if values.get(row, 0) == 0)
                played = bits(action for action, weight in enumerate(weights) if weight)
                self._corners[tied][played] = tableau.shares(columns)
        self._tying: dict[int, list[tuple[int, int, Floats]]] = {}

    def on(self, equal: Supports, played: Supports) -> Equaliser | None:
        """A policy that plays just the `played` actions, and leaves the `equal` ones tied."""
        face = bits(np.flatnonzero(played).tolist())
        corners = [corner for corner in self._that_tie(equal) if corner[1] & ~face == 0]
        if not corners:
            return None
        ties, supports, policies = zip(*corners, strict=True)
        # Such policies are the mixtures of these corners.
        if reduce(or_, supports) != face:
            return None
        tied = (reduce(and_, ties) >> np.arange(self._count)) % 2 == 1
        return Equaliser(np.mean(policies, axis=0), len(corners) == 1, tied)

    def _that_tie(self, equal: Supports) -> list[tuple[int, int, Floats]]:
        wanted = bits(np.flatnonzero(equal).tolist())
        if wanted not in self._tying:
            self._tying[wanted] = [
                (tied, played, policy)
                for tied, corners in self._corners.items()
                if wanted & ~tied == 0
                for played, policy in corners.items()
            ]
        return self._tying[wanted]


def _solved_squares(origin: Tableau) -> list[Tableau]:
    """A tableau for each regular square of rows and columns, in which the columns give each row 1."""
    solved, seen = [origin], set()
    for tableau in solved:  # It grows, each square by a row and a column.
        check_in()
        zeros = bits(tableau.nonbasic)
        for row, column in np.argwhere(tableau.entries[:, :-1]).tolist():
            leaving, entering = tableau.basic[row], tableau.nonbasic[column]
            square = zeros ^ bits([leaving, entering])
            if leaving in origin.basic and entering in origin.nonbasic and square not in seen:
                seen.add(square)
                solved.append(tableau.pivot(row, column))
    return solved[1:]
