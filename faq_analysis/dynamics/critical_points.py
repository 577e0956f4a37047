"""Where, along a curve of rest points, eigenvalues cross the imaginary axis, and what happens there."""

from itertools import pairwise
from typing import Literal

import numpy as np

from faq_analysis.dynamics.parameter_ranges import ParameterRange, Sample
from faq_analysis.equations.flow import ABSENT
from faq_analysis.numerics.continuation import logits_of
from faq_env.support.arrays import Floats

Kind = Literal["fold", "pitchfork", "transcritical", "hopf", "kink"]

PRECISION = 1e-8
# The step of a finite difference, and the size below which what it measures is zero.
SMALL = 1e-3


def refine(varied: ParameterRange, first: Sample, last: Sample) -> list[tuple[Sample, Sample]]:
    """Each change in the number of growing directions between two samples, as a narrow bracket."""
    if first.growing == last.growing:
        return []
    chord = last.point - first.point
    if np.linalg.norm(chord) > PRECISION:
        point = varied.continuation.correct(first.point + chord / 2, chord)
        # Right beside a branch point, the correction can slip on to the other branch.
        if point is not None and np.linalg.norm(point - first.point - chord / 2) < np.linalg.norm(chord) / 4:
            halves = pairwise([first, varied.sample(point), last])
            return [bracket for half in halves for bracket in refine(varied, *half)]
    return [(first, last)]


def kind_of(varied: ParameterRange, bracket: tuple[Sample, Sample]) -> Kind:
    after = max(bracket, key=lambda sample: sample.growing)
    eigenvalues = after.spectrum.eigenvalues
    crossing = eigenvalues[after.growing - 1]
    if abs(crossing.imag) * SMALL > crossing.real and abs(crossing.imag) > SMALL**2 * abs(eigenvalues).max():
        return "hopf"
    logits, place = logits_of(after.point), after.point[-1]
    linear = varied.linearise(logits, place)
    left, sizes, right = np.linalg.svd(linear.jacobian)
    flat = sizes <= max(sizes[-1], SMALL / 100)
    if sizes[-1] > SMALL or not varied.moves_points:
        if abs(crossing.imag) * SMALL > crossing.real:
            return "hopf"
        # On a face, an action that was not played begins to invade, as another branch passes through.
        return "transcritical" if varied.moves_points and logits.min() < ABSENT / 2 else "kink"

    def is_felt(change: Floats) -> bool:
        """Whether no small move of the rest point can make up for this change in the errors."""
        return bool(abs(change @ left[:, flat]).max() > SMALL / 10)

    if is_felt(linear.drift):
        return "fold"
    move = SMALL * np.sqrt(np.arange(1, flat.sum() + 1)) @ right[flat]
    ahead, behind = (varied.linearise(logits + side * move, place).errors for side in (1, -1))
    curvature = ahead + behind - 2 * linear.errors
    return "transcritical" if is_felt(curvature / SMALL**2) else "pitchfork"
