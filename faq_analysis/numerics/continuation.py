"""Following a root as a parameter changes, through folds and branch points: pseudo-arclength continuation.

A point is asinh of each unknown, and then the parameter. The unknowns are log probabilities, and this makes
one of 1e-300 as easy to follow as one of 0.5.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faq_env.support.arrays import Floats
from faq_env.support.progress import check_in

LONGEST_STEP = 0.1
SHORTEST_STEP = 1e-9
# Branches that pass closer than this are taken to cross.
CROSSING_STEP = 1e-4
LEAST_COSINE = 0.99
SAME_POINT = 1e-6
MOST_STEPS = 5_000
MOST_CORRECTIONS = 12


@dataclass(frozen=True, eq=False)
class Curve:
    """Points in order along a curve of roots. An unfinished one stops short of the range's end."""

    points: Floats
    finished: bool


def to_point(logits: Floats, parameter: float) -> Floats:
    return np.append(np.arcsinh(logits), parameter)


def logits_of(points: Floats) -> Floats:
    return np.sinh(points[..., :-1])


@dataclass(frozen=True, eq=False)
class Linearisation:
    """An equation's errors, and their slopes in the unknowns and in the parameter (`drift`)."""

    errors: Floats
    jacobian: Floats
    drift: Floats
    tolerance: float


@dataclass(frozen=True, eq=False)
class Continuation:
    """`equation` takes the unknowns and the parameter, which runs from 0 to `end`.

    `has_left(point, tangent)` may finish a curve early, where it runs out of the equation's domain.
    """

    equation: Callable[[Floats, float], Linearisation]
    end: float
    least_steps: int = 1
    has_left: Callable[[Floats, Floats], bool] = lambda point, tangent: False

    def correct(self, guess: Floats, normal: Floats) -> Floats | None:
        """The root near `guess` in the plane across `normal`, if Newton's method finds one."""
        point = guess
        for _ in range(MOST_CORRECTIONS):
            check_in()
            errors, matrix, tolerance = self._linearise(point, normal)
            if abs(errors).max() <= tolerance:
                return point
            point = point - _solve(matrix, np.append(errors, 0.0))
            if not abs(point - guess).max() < LONGEST_STEP:
                break
        return None

    def follow(self, start: Floats, direction: float) -> Curve:
        """From a regular root, with the parameter rising (+1) or falling (−1), to an end or back to it."""
        along_parameter = np.eye(len(start))[-1]
        tangent, orientation = self._tangent(start, direction * along_parameter)
        points, step = [start], LONGEST_STEP / 8
        if start[-1] == (self.end if direction > 0 else 0):
            return Curve(np.array(points), True)
        while len(points) < MOST_STEPS and step > SHORTEST_STEP:
            last = points[-1]
            if self.has_left(last, tangent):
                return Curve(np.array(points), True)
            step /= max(1, step * abs(tangent[-1]) * self.least_steps / self.end)
            guess = last + step * tangent
            point = self.correct(guess, tangent)
            if point is None or np.linalg.norm(point - guess) > step / 10:
                step /= 2
                continue
            next_tangent, next_orientation = self._tangent(point, tangent)
            # The orientation flips at a branch point, but also on a jump to a branch that passes close by.
            may_have_jumped = next_orientation != orientation and step > CROSSING_STEP
            if may_have_jumped or next_tangent @ tangent < LEAST_COSINE:
                step /= 2
                continue
            if not 0 < point[-1] < self.end:
                edge = np.clip(point[-1], 0, self.end)
                guess = last + (point - last) * (edge - last[-1]) / (point[-1] - last[-1] or 1)
                landed = self.correct(guess, along_parameter)
                if landed is not None and np.linalg.norm(landed - guess) <= step / 10:
                    return Curve(np.array([*points, np.append(landed[:-1], edge)]), True)
                step /= 2
                continue
            if len(points) > 2 and self.passes_through(np.array([last, point]), start):
                return Curve(np.array([*points, start]), True)
            points.append(point)
            tangent, orientation, step = next_tangent, next_orientation, min(1.5 * step, LONGEST_STEP)
        return Curve(np.array(points), False)

    def curve_through(self, start: Floats) -> Curve:
        rising = self.follow(start, 1)
        if len(rising.points) > 1 and np.array_equal(rising.points[-1], start):
            return rising
        falling = self.follow(start, -1)
        points = np.concatenate([falling.points[:0:-1], rising.points])
        return Curve(points, rising.finished and falling.finished)

    def passes_through(self, points: Floats, root: Floats) -> bool:
        """Whether `root` lies on the curve through `points`."""
        chords = np.diff(points, axis=0)
        squares = (chords**2).sum(axis=1)
        shares = (((root - points[:-1]) * chords).sum(axis=1) / np.maximum(squares, 1e-300)).clip(0, 1)
        feet = points[:-1] + shares[:, None] * chords
        for near in np.flatnonzero(((feet - root) ** 2).sum(axis=1) <= squares / 100 + SAME_POINT**2):
            point = self.correct(feet[near], chords[near])
            if point is not None and abs(point - root).max() < SAME_POINT:
                return True
        return False

    def _linearise(self, point: Floats, last_row: Floats) -> tuple[Floats, Floats, float]:
        linear = self.equation(logits_of(point), point[-1])
        matrix = np.empty((len(point), len(point)))
        matrix[:-1, :-1] = linear.jacobian * np.cosh(point[:-1])
        matrix[:-1, -1] = linear.drift
        matrix[-1] = last_row
        return linear.errors, matrix, linear.tolerance

    def _tangent(self, point: Floats, previous: Floats) -> tuple[Floats, float]:
        """The unit tangent that goes on from `previous`, and the curve's orientation."""
        matrix = self._linearise(point, previous)[1]
        tangent = _solve(matrix, np.eye(len(point))[-1])
        return tangent / np.linalg.norm(tangent), np.linalg.slogdet(matrix).sign


def _solve(matrix: Floats, right: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.solve(matrix, right), np.float64)
    except np.linalg.LinAlgError:  # Exactly on a branch point.
        return np.asarray(np.linalg.lstsq(matrix, right)[0], np.float64)
