"""Every root of the logit equation in a 2×2 game.

With w a player's log odds of its first action, a root is a fixed point of player 0's response to player 1's
response to w. The range of w is cut up until bounds on the slope show that no piece can hide a root.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from faq_analysis.logit.equation import LogitEquation
from faq_env.support.arrays import Floats

CUTS = np.linspace(0, 1, 17)
ROUNDING = 4 * np.finfo(np.float64).eps


class Response:
    """A player's log odds, (u_0 − u_1) / τ, as a function of the other's.

    An action's reward is its better payoff, less the gap to its worse one times P(worse)^κ. So the response
    is a constant plus two terms. Each is monotone, as is its slope in P, so a piece's ends bound both.
    Bounds are (least or most, piece).
    """

    def __init__(self, equation: LogitEquation, player: int) -> None:
        tables = equation.rewards.tables
        table = tables.rewards[player].reshape(2, 2) * equation.coldness[2 * player]
        self._leniency = tables.leniency[player]
        self._constant = table[0].max() - table[1].max()
        self._gaps = np.ptp(table, axis=1) * [-1, 1]
        self._signs = np.where(table[:, 0] < table[:, 1], 1.0, -1.0)
        self.reach = float(np.ptp(table)) + 1
        self.rounding = ROUNDING * self.reach * self._leniency

    def __call__(self, odds: Floats | float) -> Floats:
        return self._constant + self._terms(odds, self._leniency) @ self._gaps

    def bounds(self, ends: Floats) -> Floats:
        return self._constant + np.sort(self._terms(ends, self._leniency) * self._gaps, axis=0).sum(axis=-1)

    def slope_bounds(self, ends: Floats) -> Floats:
        terms = self._terms(ends, self._leniency - 1) * (self._leniency * self._gaps * self._signs)
        extremes: Floats = np.array([abs(ends).max(axis=0), np.clip(0, *ends)])
        return _product(np.sort(terms, axis=0).sum(axis=-1), expit(extremes) * expit(-extremes))

    def _terms(self, odds: Floats | float, power: int) -> Floats:
        return np.asarray(expit(np.multiply.outer(odds, self._signs)) ** power, np.float64)


def all_roots(equation: LogitEquation) -> Floats:
    """The log policies (root, action) of every root."""
    first, second = Response(equation, 0), Response(equation, 1)

    def error(odds: Floats | float) -> Floats:
        return first(second(odds)) - odds

    def rounding(ends: Floats) -> Floats:
        return first.rounding + second.rounding * abs(first.slope_bounds(second.bounds(ends))).max(axis=0)

    pieces, cuts = np.array([[-first.reach], [first.reach]]), []
    while pieces.size:
        points = np.outer(pieces[0], 1 - CUTS) + np.outer(pieces[1], CUTS)
        cuts.append(points.ravel())
        pieces = np.array([points[:, :-1].ravel(), points[:, 1:].ravel()])
        slopes = _product(first.slope_bounds(second.bounds(pieces)), second.slope_bounds(pieces)) - 1
        width = pieces[1] - pieces[0]
        change = abs(slopes).max(axis=0) * width
        may_turn = (slopes[0] <= 0) & (slopes[1] >= 0)
        may_vanish = abs(error(pieces)).sum(axis=0) <= change + 2 * rounding(pieces)
        can_split = (change > first.rounding) & (width > ROUNDING * (1 + abs(pieces[0])))
        pieces = pieces[:, may_turn & may_vanish & can_split]

    points = np.unique(np.concatenate(cuts))
    errors = error(points)
    clear = np.flatnonzero(abs(errors) > rounding(np.array([points, points])))
    crosses = np.diff(np.sign(errors[clear])) != 0
    roots = []
    for place in np.flatnonzero(crosses | (np.diff(clear) > 1)):
        low, high = clear[place : place + 2]
        if crosses[place]:
            roots.append(brentq(lambda odds: float(error(odds)), points[low], points[high], xtol=1e-16))
        elif abs(errors[low:high]).min() <= first.rounding + second.rounding:  # It touches zero: a fold.
            roots.append(points[low + abs(errors[low:high]).argmin()])
    odds = np.array(roots)
    return log_expit(np.column_stack([odds, -odds, second(odds), -second(odds)]))


def _product(left: Floats, right: Floats) -> Floats:
    corners = (left[:, None] * right).reshape(4, -1)
    return np.array([corners.min(axis=0), corners.max(axis=0)])
