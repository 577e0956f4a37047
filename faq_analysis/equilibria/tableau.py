"""Walking from corner to corner of a polyhedron, {z ≥ 0 : matrix · z ≤ bounds}."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dger

from faq_env.support.arrays import Floats

UNEVENNESS = 1e-10
# Of the largest in its column. A smaller entry is what rounding has left of a zero.
LEAST_PIVOT = 1e-10
BITS = 448


@dataclass(frozen=True, eq=False)
class Tableau:
    """A corner, in integers: determinant · basic[i] + Σ entries[i, j] · nonbasic[j] = entries[i, −1]."""

    entries: NDArray[Any]
    determinant: int
    basic: tuple[int, ...]
    nonbasic: tuple[int, ...]
    slack_labels: range

    @classmethod
    def of(cls, matrix: NDArray[Any], bounds: NDArray[Any], slacks: range, weights: range) -> Self:
        """The tableau at z = 0, with these labels for the rows' slacks and for the weights in z."""
        return cls(np.column_stack([matrix, bounds]), 1, tuple(slacks), tuple(weights), slacks)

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
        # Ties break as if bound k were larger by ε^k, which leaves no degenerate corner to stall in.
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
        return type(self)(entries, determinant, tuple(basic), tuple(nonbasic), self.slack_labels)

    def positive_labels(self) -> list[int]:
        """The variables that are not zero."""
        return [label for label, value in zip(self.basic, self.entries[:, -1], strict=True) if value > 0]

    def shares(self, labels: range) -> Floats:
        """These variables' values, scaled to a sum of 1."""
        values = dict(zip(self.basic, self.entries[:, -1], strict=True))
        weights = [values.get(label, 0) for label in labels]
        total = sum(weights)
        return np.array([weight / total for weight in weights])

    def _eliminate(self, row: int, column: int) -> tuple[NDArray[Any], int]:
        old, pivot = self.entries, self.entries[row, column]
        # Every entry is a minor of the first tableau, so the division leaves no remainder.
        new = (old * pivot - np.outer(old[:, column], old[row])) // self.determinant
        new[row], new[:, column] = old[row], -old[:, column]
        new[row, column] = self.determinant
        return (new, pivot) if pivot > 0 else (-new, -pivot)


class FloatTableau(Tableau):
    """The same in floats, with a determinant of 1. Its corners are only guesses.

    For speed, a pivot overwrites the entries of the tableau that it leaves.
    """

    @classmethod
    def of(cls, matrix: NDArray[Any], bounds: NDArray[Any], slacks: range, weights: range) -> Self:
        return super().of(matrix, bounds + UNEVENNESS * _falling_shares(len(bounds)), slacks, weights)

    def leaving_row(self, column: int) -> int:
        rates, values = self.entries[:, column], self.entries[:, -1]
        rows = np.flatnonzero(rates >= min(LEAST_PIVOT * abs(rates).max(), rates.max()))
        return int(rows[(values[rows] / rates[rows]).argmin()])

    def _eliminate(self, row: int, column: int) -> tuple[NDArray[Any], int]:
        pivot = self.entries[row, column]
        rates, pivot_row = self.entries[:, column].copy(), self.entries[row] / pivot
        new = dger(-1.0, pivot_row, rates, a=self.entries.T, overwrite_a=True).T
        new[row], new[:, column] = pivot_row, rates / -pivot
        new[row, column] = 1 / pivot
        return new, 1


class FixedPointTableau(Tableau):
    """Integers that keep a fixed number of bits after the point: enough for any mix of scales, yet not slow.

    Its corners too are only guesses.
    """

    @classmethod
    def of(cls, matrix: NDArray[Any], bounds: NDArray[Any], slacks: range, weights: range) -> Self:
        unevenness = (_falling_shares(len(bounds)) * 2**53).astype(np.int64).astype(object)
        exact = super().of(matrix << BITS, (bounds << BITS) + (unevenness << BITS // 2), slacks, weights)
        return replace(exact, determinant=1 << BITS)

    def _eliminate(self, row: int, column: int) -> tuple[NDArray[Any], int]:
        old, pivot = self.entries, self.entries[row, column]
        pivot_row = (old[row] << BITS) // pivot
        new = old - (np.outer(old[:, column], pivot_row) >> BITS)
        new[row], new[:, column] = pivot_row, (old[:, column] << BITS) // -pivot
        new[row, column] = (self.determinant << BITS) // pivot
        return new, self.determinant


def _falling_shares(count: int) -> Floats:
    """Uneven bounds break the ties of a degenerate game. They fall row by row, as the powers of ε do."""
    return np.sort(np.random.default_rng(0).random(count))[::-1]


def bits(labels: Iterable[int]) -> int:
    """A set of labels as one number."""
    return sum(1 << label for label in labels)
