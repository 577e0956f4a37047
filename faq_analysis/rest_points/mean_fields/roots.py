"""Where a vector field stands still along some directions, and how it moves nearby."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy.optimize import root

from faq_analysis.listing import in_order
from faq_analysis.rest_points.points import RestPoint, RestPoints
from faq_analysis.theory.vector_fields.base import VectorField
from faq_env.support.arrays import Floats

SEARCHED = "The list may be incomplete: it comes from a search."
CONTINUUM = "There is also a continuum of rest points."
KINK = "Some actions tie for max Q, which has no slope there: the eigenvalues use the mean of its slopes."
NUDGE = 1e-5
# At a root, the errors and the next step of Newton's method are below these.
SMALL_ERROR, SMALL_STEP = 1e-9, 1e-6
# A singular value below this share of the largest is zero.
SINGULAR = 1e-9
MOST_EVALUATIONS, MOST_PAIRS = 200, 28
# In the field's longest times: where paths from the seeds give further seeds.
FOLLOWED = np.array([1.0, 30.0])
SAME_PLACE = 1e-6
# The standard deviations of the seeds' logits: from nearly uniform to nearly pure.
SCATTERS = (0.5, 2.0, 6.0)
CORNER, MOST_CORNERS = 6.0, 16


class RestEquation:
    """The rates along the rows of `basis`, each over its speed. `coordinates` move only along those rows."""

    def __init__(self, field: VectorField, basis: Floats) -> None:
        self._field, self.basis, self._arguments = field, basis, field.arguments_at(0.0)
        self._dual = np.linalg.pinv(basis)
        self.speeds = (abs(basis) @ field.speeds) / abs(basis).sum(axis=1)

    def errors(self, points: Floats) -> Floats:
        rates = np.empty(points.shape)
        self._field.rates(rates.ravel(), points.flatten(), 0.0, *self._arguments)
        return rates @ self._dual / self.speeds

    def jacobian(self, point: Floats) -> Floats:
        if not len(self.basis):
            return np.empty((0, 0))
        nudges = NUDGE * self.basis
        return (self.errors(point + nudges) - self.errors(point - nudges)).T / (2 * NUDGE)

    def roots(self, seeds: Floats) -> Iterator[tuple[Floats, bool]]:
        """The roots that the seeds lead to, some more than once, and whether each is isolated."""
        distinct: list[Floats] = []
        for point, is_isolated in self._from_each(seeds):
            yield point, is_isolated
            if is_isolated and is_new(point @ self._dual, [other @ self._dual for other in distinct]):
                distinct.append(point)
        # Saddles lie between other roots.
        pairs = islice(combinations(distinct, 2), MOST_PAIRS)
        between = [one + share * (other - one) for one, other in pairs for share in (0.1, 0.5, 0.9)]
        yield from self._from_each(np.reshape(between, (-1, seeds.shape[1])))

    def _from_each(self, seeds: Floats) -> Iterator[tuple[Floats, bool]]:
        for seed in seeds[np.isfinite(seeds).all(axis=1)]:
            if not len(self.basis):
                yield seed, True
                continue
            with np.errstate(all="ignore"):
                point = self._descend(seed)
                errors, jacobian = self.errors(point), self.jacobian(point)
            if np.isfinite(jacobian).all() and abs(errors).max() < SMALL_STEP:
                step, _, rank, _ = np.linalg.lstsq(jacobian, -errors, SINGULAR)
                point = point + step @ self.basis
                if abs(step).max() < SMALL_STEP and abs(self.errors(point)).max() < SMALL_ERROR:
                    yield point, rank == len(step) and abs(jacobian).max() > SINGULAR

    def _descend(self, seed: Floats) -> Floats:
        # The solver's first step and its tolerance are relative, so the unknowns begin at 1, not at 0.
        def moved(unknowns: Floats) -> Floats:
            return seed + (unknowns - 1) @ self.basis

        def errors(unknowns: Any) -> Any:
            return self.errors(moved(unknowns))

        def jacobian(unknowns: Any) -> Any:
            return self.jacobian(moved(unknowns))

        options: Any = {"xtol": 1e-12, "maxfev": MOST_EVALUATIONS}
        return moved(root(errors, np.ones(len(self.basis)), jac=jacobian, options=options).x)


def random_seeds(field: VectorField, count: int, seed: int, scatters: Sequence[float] = SCATTERS) -> Floats:
    """The coordinates of some policies, of which the first is uniform."""
    random, layout = np.random.default_rng(seed), field.layout
    logits = random.normal(size=(count, layout.size)) * np.resize(scatters, (count, 1))
    logits[0] = 0
    try:
        return field.to_coordinates(layout.softmax(logits))
    except ValueError:  # Some rule has a first policy of its own.
        uniform = field.to_coordinates(layout.softmax(logits[0]))
        return uniform + random.normal(0, 0.5, (count, len(field.directions))) @ field.directions


def _corner_seeds(field: Any) -> Floats:
    """For some joint actions, the coordinates at which all but always play them."""
    game = field.game
    cells = np.unravel_index(np.arange(min(game.cells, MOST_CORNERS)), game.shape)
    logits = [
        np.tile(CORNER * np.eye(shape[-1])[actions], math.prod(shape[:-1]))
        for shape, actions in zip(game.policy_shapes, cells, strict=True)
    ]
    try:
        return field.to_coordinates(field.layout.softmax(np.hstack(logits)))
    except ValueError:  # Some rule has a first policy of its own.
        return np.empty((0, len(field.speeds)))


def many_seeds(field: VectorField, count: int, seed: int = 0) -> Floats:
    """Random points and corners, and later points of their paths, which lead to the stable roots."""
    seeds = np.vstack([random_seeds(field, count, seed), _corner_seeds(field)])
    later = field.follow(seeds, FOLLOWED * field.longest_time, tolerance=1e-7)
    return np.vstack([*later.swapaxes(0, 1)[::-1], seeds])


def is_new(place: Floats, known: list[Floats]) -> bool:
    return all(abs(place - other).max(initial=0) > SAME_PLACE for other in known)


def as_listed(isolated: Sequence[RestPoint], continua: Sequence[RestPoint]) -> RestPoints:
    """What a search found, in order and with its notes."""
    places = np.array([np.concatenate(point.policies, axis=None) for point in isolated])
    ordered = tuple(isolated[index] for index in (in_order(places) if isolated else ()))
    return RestPoints(ordered, (CONTINUUM,) * bool(continua) + (SEARCHED,), False, tuple(continua))
