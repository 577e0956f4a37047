"""The eigenvalues at a rest point, and what they say of it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout

Stability = Literal["stable", "unstable", "neutral"]
Eigenvalues = NDArray[np.complex128]

# A real part below this share of its rate is zero. Rounding moves a double eigenvalue by 1e-8.
ZERO = 1e-7
# A floor for probabilities, which keeps the sign of a rate that would underflow.
SLOWEST = 1e-250
# Where rows' speeds differ by more than this factor, rounding in the fast ones can drown the slow ones.
WIDEST_RANGE = 1e8
MOST_REFINEMENTS = 30


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Eigenvalues, the largest real part first. Unless it `is_decisive`, nearby paths may tell otherwise."""

    eigenvalues: Eigenvalues
    stability: Stability
    is_decisive: bool = True


def spectrum_of(jacobian: Floats, rates: Floats, copies: int = 1) -> Spectrum:
    """`rates` has each row's own speed: the slowest eigenvalue is judged by the slowest, and so on up.

    With several `copies`, that many players make up one population, and all move alike.
    """
    size = len(rates) // copies
    jacobian, rates = jacobian[:size].reshape(size, copies, size).sum(axis=1), rates[:size]
    order = np.argsort(-rates, kind="stable")
    eigenvalues = _graded_eigenvalues(jacobian[order][:, order], rates[order])
    eigenvalues = eigenvalues[np.argsort(-abs(eigenvalues))]
    zero = ZERO * rates[order] + 1e-14 * abs(eigenvalues)
    stability: Stability = "neutral"
    if (eigenvalues.real > zero).any():
        stability = "unstable"
    elif (eigenvalues.real < -zero).all():
        stability = "stable"
    return Spectrum(np.sort(eigenvalues)[::-1], stability)


def with_invaders(on_face: Spectrum, eigenvalues: Floats, signs: Floats) -> Spectrum:
    """`signs` says whether each action that is not played would grow, shrink or do neither."""
    stability = on_face.stability
    if (signs > 0).any():
        stability = "unstable"
    elif stability == "stable" and (signs == 0).any():
        stability = "neutral"
    return Spectrum(np.sort(np.concatenate([on_face.eigenvalues, eigenvalues]))[::-1], stability)


def _graded_eigenvalues(jacobian: Floats, rates: Floats) -> Eigenvalues:
    """The eigenvalues of a matrix whose rows have the falling sizes `rates`, each to its own precision.

    Across the widest gap in size, the fast coordinates follow the slow ones: fast = following · slow.
    """
    if len(rates) > 1 and rates[0] > WIDEST_RANGE * rates[-1] > 0:
        cut = int(np.diff(np.log(rates)).argmin()) + 1
        (fast, on_fast), (on_slow, slow) = (np.hsplit(rows, [cut]) for rows in np.vsplit(jacobian, [cut]))
        sizes = rates[:cut, None]
        following: NDArray[np.floating] = np.zeros(on_fast.shape)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            for _ in range(MOST_REFINEMENTS):
                previous, reduced = following, slow + on_slow @ following
                following = np.linalg.solve(fast / sizes, (following @ reduced - on_fast) / sizes)
                if abs(following - previous).max() <= 1e-13 * abs(previous).max():
                    parts = (fast - following @ on_slow, rates[:cut]), (reduced, rates[cut:])
                    return np.concatenate([_graded_eigenvalues(*part) for part in parts])
    return np.linalg.eigvals(jacobian).astype(np.complex128)


def free_actions(layout: Layout, policies: Floats) -> tuple[Indices, Indices]:
    """All but each player's likeliest action, and for each of them that likeliest one."""
    likeliest = np.array([actions.start + policies[actions].argmax() for actions in layout.slices])
    free = np.setdiff1d(np.arange(layout.size), likeliest)
    return free, likeliest[layout.owners[free]]
