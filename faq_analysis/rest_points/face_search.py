"""Searching the faces of the simplex for the roots of some equation, and telling which are isolated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.equilibria.supports import Supports
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout
from faq_env.support.progress import check_in

MOST_JACOBIAN_ENTRIES = 2**18
MOST_ITERATIONS = 50
SAME_POINT = 1e-5
NUDGE = 1e-2
# A search whose step is this much smaller than its error has stalled.
STALLED = 1e-4


@dataclass(frozen=True, eq=False)
class FacePoints:
    """Policies, (point, action): the isolated rest points, and one from each face that has a continuum."""

    isolated: Floats
    continua: Floats

    @classmethod
    def of(cls, found: Sequence[tuple[Floats, bool]], layout: Layout) -> Self:
        """From points, each with whether it is alone on its face."""
        isolated = np.reshape([point for point, alone in found if alone], (-1, layout.size))
        return cls(isolated, np.reshape([point for point, alone in found if not alone], (-1, layout.size)))


def faces_around(faces: Supports, played: Supports) -> Supports:
    """Which of the faces have the smaller face `played` on their edge."""
    return np.asarray((faces >= played).all(axis=1) & (faces > played).any(axis=1))


@dataclass(frozen=True, eq=False)
class FaceSearch:
    """`equation` gives the errors, and their Jacobian, at rows of logits. Errors are at most about 1.

    A search is dropped within `edge` of its face's edge. A Jacobian from differences has some `noise`.
    """

    layout: Layout
    equation: Callable[[Floats], tuple[Floats, Floats]]
    symmetric: bool
    tolerance: float
    edge: float
    noise: float = 0.0

    def on(self, supports: Supports, starts: int, scatter: float = 1.2) -> list[tuple[Floats, bool]]:
        """The roots that some `starts` on each face reach, each with whether it is alone on its face."""
        generator = np.random.default_rng(0)
        batches = -(-supports.size * starts * self.layout.size // MOST_JACOBIAN_ENTRIES)
        found: list[tuple[Floats, bool]] = []
        for batch in np.array_split(supports, max(min(batches, len(supports)), 1)):
            played = np.repeat(batch, starts, axis=0)
            points = self.descend(np.where(played, generator.normal(0, scatter, played.shape), ABSENT))
            # After a nudge the search returns to an isolated point, but not to the same point of a continuum.
            again = self.descend(to_logits(np.nan_to_num(points)) + generator.normal(0, NUDGE, played.shape))
            moved = abs(again - points).max(axis=1)
            for face in np.arange(len(played)).reshape(-1, starts):
                left = points[face[moved[face] <= SAME_POINT]]
                drifting = points[face[(moved[face] > SAME_POINT) & (moved[face] < 5 * NUDGE)]]
                found += [(point, False) for point in drifting[:1]]
                # Near its edge, a continuum leaves a nudge too little room to show.
                while len(left) and not (len(drifting) and self._is_singular(left[0])):
                    found.append((left[0], True))
                    left = left[abs(left - left[0]).max(axis=1) > SAME_POINT]
        return found

    def descend(self, logits: Floats) -> Floats:
        """The policies that Gauss-Newton steps reach inside each start's face; NaN where they reach none."""
        points = np.full(logits.shape, np.nan)
        active = np.flatnonzero((logits > ABSENT / 2).any(axis=1))
        logits = logits[active, : self.layout.size // self._copies]
        for _ in range(MOST_ITERATIONS):
            if not active.size:
                break
            check_in()
            policies = self.layout.softmax(np.tile(logits, self._copies))
            errors, jacobian = self._linearise(logits)
            inside = ((policies > self.edge) | (np.tile(logits, self._copies) < ABSENT / 2)).all(axis=1)
            worst = abs(errors).max(axis=1)
            done = inside & (worst <= self.tolerance)
            points[active[done]] = policies[done]
            step = self._least_squares(jacobian, errors)
            longest = abs(step).max(axis=1)
            going = inside & ~done & (longest > STALLED * worst)
            active, logits = active[going], (logits - self._shortened(step, policies))[going]
        return points

    @property
    def _copies(self) -> int:
        """In one population the unknowns are one player's logits, which all copy."""
        return len(self.layout.shape) if self.symmetric else 1

    def _linearise(self, logits: Floats) -> tuple[Floats, Floats]:
        count, size = logits.shape
        errors, jacobian = self.equation(np.tile(logits, self._copies))
        return errors[:, :size], jacobian[:, :size].reshape(count, size, self._copies, size).sum(axis=2)

    def _least_squares(self, jacobian: Floats, errors: Floats) -> Floats:
        if self.noise:
            left, sizes, right = np.linalg.svd(jacobian)
            felt = np.einsum("pij,pi->pj", left, errors) / np.where(sizes > self.noise, sizes, np.inf)
            return np.einsum("pji,pj->pi", right, felt)
        transposed = jacobian.swapaxes(1, 2)
        normal = transposed @ jacobian + 1e-14 * np.eye(errors.shape[1])
        return np.asarray(np.linalg.solve(normal, transposed @ errors[..., None])[..., 0], np.float64)

    def _shortened(self, step: Floats, policies: Floats) -> Floats:
        """No log probability moves by more than a stride, which is long for an action that is very rare."""
        step = np.tile(step, self._copies)
        shifts = np.add.reduceat(policies * step, self.layout.offsets[:-1], axis=1)
        step -= shifts[:, self.layout.owners]
        strides = np.maximum(-np.log(np.maximum(policies, 1e-300)) - 12, 2)
        excess = np.maximum(abs(step) / strides, 1).max(axis=1, keepdims=True)
        return (step / excess)[:, : self.layout.size // self._copies]

    def _is_singular(self, point: Floats) -> bool:
        jacobian = self._linearise(to_logits(point[None, : len(point) // self._copies]))[1][0]
        freedom = (np.count_nonzero(point) - len(self.layout.shape)) // self._copies
        return bool(np.linalg.matrix_rank(jacobian, tol=max(self.noise, 1e-9)) < freedom)
