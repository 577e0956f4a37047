"""Where a vector field stands still along some directions, and how it moves nearby."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import root

from faq_analysis.theory.mean_fields.fields import SlotField
from faq_analysis.theory.mean_fields.seats import QSeat
from faq_analysis.theory.vector_fields.base import VectorField
from faq_env.support.arrays import Floats

SEARCHED = "The list may be incomplete: it comes from a search."
NUDGE = 1e-5
# At a root, the errors and the next step of Newton's method are below these.
SMALL_ERROR, SMALL_STEP = 1e-9, 1e-6
# A singular value below this share of the largest is zero.
SINGULAR = 1e-9
MOST_EVALUATIONS = 200
# In the field's longest times: where paths from the seeds give further seeds.
FOLLOWED = np.array([1.0, 30.0])
SAME_POLICY = 1e-6


class RestEquation:
    """The rates along the rows of `basis`, each over its speed. `coordinates` move only along those rows."""

    def __init__(self, field: VectorField, basis: Floats) -> None:
        self._field, self._basis, self._arguments = field, basis, field.arguments_at(0.0)
        self._dual = np.linalg.pinv(basis)
        self.speeds = (abs(basis) @ field.speeds) / abs(basis).sum(axis=1)

    def errors(self, points: Floats) -> Floats:
        rates = np.empty(points.shape)
        self._field.rates(rates.ravel(), points.flatten(), 0.0, *self._arguments)
        return rates @ self._dual / self.speeds

    def jacobian(self, point: Floats) -> Floats:
        nudges = NUDGE * self._basis
        return (self.errors(point + nudges) - self.errors(point - nudges)).T / (2 * NUDGE)

    def roots(self, seeds: Floats) -> Iterator[tuple[Floats, bool]]:
        """The root that each seed leads to, if any, and whether it is isolated."""
        for seed in seeds[np.isfinite(seeds).all(axis=1)]:
            if not len(self._basis):
                yield seed, True
                continue
            with np.errstate(all="ignore"):
                point = self._descend(seed)
                errors, jacobian = self.errors(point), self.jacobian(point)
            if np.isfinite(jacobian).all() and abs(errors).max() < SMALL_STEP:
                step, _, rank, _ = np.linalg.lstsq(jacobian, -errors, SINGULAR)
                point = point + step @ self._basis
                if abs(step).max() < SMALL_STEP and abs(self.errors(point)).max() < SMALL_ERROR:
                    yield point, rank == len(step) and abs(jacobian).max() > SINGULAR

    def _descend(self, seed: Floats) -> Floats:
        # The solver's first step and its tolerance are relative, so the unknowns begin at 1, not at 0.
        found = root(
            lambda moves: self.errors(seed + (moves - 1) @ self._basis),
            np.ones(len(self._basis)),
            jac=lambda moves: self.jacobian(seed + (moves - 1) @ self._basis),
            options={"xtol": 1e-12, "maxfev": MOST_EVALUATIONS},
        )
        return seed + (found.x - 1) @ self._basis


def with_later_points(field: VectorField, seeds: Floats) -> Floats:
    """Paths lead to the stable points, which Newton's method alone may miss."""
    later = field.follow(seeds, FOLLOWED * field.longest_time, tolerance=1e-7)
    return np.vstack([*later.swapaxes(0, 1)[::-1], seeds])


def slot_basis(field: SlotField) -> Floats:
    """The field's directions, but with a row for each Q-value, since each has its own rate of learning."""
    blocks = [seat.q_basis if isinstance(seat, QSeat) else seat.directions for seat in field.seats]
    return np.asarray(block_diag(*blocks), np.float64)


def is_new(policies: Floats, known: list[Floats]) -> bool:
    return all(abs(policies - other).max() > SAME_POLICY for other in known)
