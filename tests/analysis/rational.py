"""Linear equations in exact fractions."""

from fractions import Fraction

import numpy as np


def solve(matrix, right):
    """The one solution, or None."""
    rows = [[Fraction(entry) for entry in (*row, value)] for row, value in zip(matrix, right, strict=True)]
    for column in range(len(rows)):
        rows[column:] = sorted(rows[column:], key=lambda row: row[column] == 0)
        if rows[column][column] == 0:
            return None
        pivot = np.array(rows[column]) / rows[column][column]
        rows = [np.array(row) - row[column] * pivot for row in rows]
        rows[column] = pivot
    return [row[-1] for row in rows]
