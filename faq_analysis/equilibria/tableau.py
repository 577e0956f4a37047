"""Walking from corner to corner of a best-reply polytope, {z ≥ 0 : table · z ≤ 1}.

`table` is one player's positive payoffs, (own action, other's action), and z is a multiple of the other's
policy. Each action of either player labels one variable: its weight in z, or its row's slack, which is zero
for a best reply. In an equilibrium, every label's variable is zero in one of the two players' polytopes.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout


@dataclass(frozen=True, eq=False)
class Tableau:
    """A corner, in integers: determinant · basic[i] + Σ entries[i, j] · nonbasic[j] = entries[i, −1]."""

    entries: NDArray[Any]
    determinant: int
    basic: tuple[int, ...]
    nonbasic: tuple[int, ...]
    slack_labels: range
    weight_labels: range

    @classmethod
    def at_origin(cls, table: NDArray[Any], player: int) -> Self:
        """The corner z = 0 of the polytope that `player`'s table gives."""
        layout = Layout(table.shape[::-1] if player else table.shape)
        slacks, weights = (range(layout.size)[layout.slices[each]] for each in (player, 1 - player))
        entries = np.column_stack([table, np.ones(len(table), table.dtype)])
        return cls(entries, 1, tuple(slacks), tuple(weights), slacks, weights)

    def leaving_row(self, column: int) -> int:
        """The row whose variable first falls to zero as the column's rises."""
        rates, values = self.entries[:, column].tolist(), self.entries[:, -1].tolist()
        first, *others = (row for row, rate in enumerate(rates) if rate > 0)
        tied = [first]
        for row in others:
            lead = values[tied[0]] * rates[row] - values[row] * rates[tied[0]]
            if lead > 0:
                tied = [row]
            elif lead == 0:
                tied.append(row)
        # Ties break as if bound k were 1 + ε^k, which leaves no degenerate corner to stall in.
        for label in self.slack_labels:
            if len(tied) == 1:
                break
            if label in self.nonbasic:
                shifts = self.entries[:, self.nonbasic.index(label)]
                ratios = [Fraction(shifts[row], rates[row]) for row in tied]
                least = min(ratios)
                tied = [row for row, ratio in zip(tied, ratios, strict=True) if ratio == least]
            else:
                tied = [row for row in tied if self.basic[row] != label]
        return tied[0]

    def pivot(self, row: int, column: int) -> Self:
        """The next corner, at which the row's and the column's variables have changed places."""
        basic, nonbasic = list(self.basic), list(self.nonbasic)
        basic[row], nonbasic[column] = nonbasic[column], basic[row]
        entries, determinant = self._eliminate(row, column)
        labels = tuple(basic), tuple(nonbasic), self.slack_labels, self.weight_labels
        return type(self)(entries, determinant, *labels)

    def positive_labels(self) -> list[int]:
        """The other's actions that are played, and the player's own that are not best replies."""
        return [label for label, value in zip(self.basic, self.entries[:, -1], strict=True) if value > 0]

    def policy(self) -> Floats:
        """The other player's policy. The origin has none."""
        values = dict(zip(self.basic, self.entries[:, -1], strict=True))
        weights = [values.get(label, 0) for label in self.weight_labels]
        total = sum(weights)
        return np.array([weight / total for weight in weights])

    def _eliminate(self, row: int, column: int) -> tuple[NDArray[Any], int]:
        old, pivot = self.entries, self.entries[row, column]
        # Every entry is a minor of the first tableau, so the division leaves no remainder.
        new = (old * pivot - np.outer(old[:, column], old[row])) // self.determinant
        new[row], new[:, column] = old[row], -old[:, column]
        new[row, column] = self.determinant
        return new, pivot
