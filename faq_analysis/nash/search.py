"""The equilibria that bounded work finds, in a game that is too large to enumerate."""

from dataclasses import dataclass

import numpy as np

from faq_analysis.equilibria.exact import rounding
from faq_analysis.equilibria.supports import is_pure_equilibrium
from faq_analysis.nash import methods
from faq_analysis.nash.isolation import is_only_minimax, lies_on_continuum
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join

# For each method, in operations on one float: about a second's, and a few minutes'.
WORK_FOR_MORE = 1e9
WORK_FOR_ONE = 2e11
# A game full of ties can have millions of pure equilibria.
MOST_PURE = 100_000
MOST_PROBABILITIES = 20_000_000
MOST_TESTS_FOR_CONTINUUM = 20
SAME_POINT = 1e-5


class OutOfWorkError(ValueError):
    """Every game has an equilibrium, but the search reached none."""


@dataclass(frozen=True, eq=False)
class Findings:
    equilibria: list[PerPlayer]
    notes: tuple[str, ...]
    continuum: bool
    complete: bool


class Collection:
    """The distinct equilibria so far. Of a continuum, one point stands for all that play the same actions."""

    def __init__(self, payoffs: Floats) -> None:
        self._payoffs = payoffs
        self.equilibria: list[PerPlayer] = []
        self._by_support: dict[bytes, list[Floats]] = {}
        self._continua: set[bytes] = set()

    def add(self, policies: PerPlayer) -> None:
        played = join(policies) > 0
        point, support = join(policies)[played], np.packbits(played).tobytes()
        known = self._by_support.setdefault(support, [])
        if support in self._continua or any(np.allclose(point, other, SAME_POINT, 0) for other in known):
            return
        if known and lies_on_continuum(self._payoffs, policies):
            self._continua.add(support)
        else:
            known.append(point)
            self.equilibria.append(policies)

    def add_some(self, tries: methods.Tries, most_work: float) -> None:
        for work, policies in tries:
            if policies is not None:
                self.add(policies)
            if (most_work := most_work - work) < 0:
                break

    def ensure_one(self, tries: methods.Tries) -> None:
        work_left = WORK_FOR_ONE
        while not self.equilibria and work_left > 0:
            work, policies = next(tries, (work_left, None))
            work_left -= work
            if policies is not None:
                self.add(policies)

    def has_continuum(self) -> bool:
        sample = self.equilibria[:: 1 + len(self.equilibria) // MOST_TESTS_FOR_CONTINUUM]
        return bool(self._continua) or any(lies_on_continuum(self._payoffs, each) for each in sample)


def search(payoffs: Floats) -> Findings:
    """Every pure equilibrium, and some mixed ones."""
    shape, found, notes = payoffs.shape[1:], Collection(payoffs), []
    pure = np.argwhere(is_pure_equilibrium(payoffs))
    most_pure = min(MOST_PURE, MOST_PROBABILITIES // sum(shape))
    for joint in pure[:most_pure]:
        found.add(tuple(np.eye(1, count, action)[0] for count, action in zip(shape, joint, strict=True)))
    if len(pure) > most_pure:
        notes.append(f"Only the first {most_pure:,} of {len(pure):,} pure equilibria are listed.")
    if sum(actions > 1 for actions in shape) <= 1:  # One player's best actions, and all their mixtures.
        continuum, complete = len(pure) > 1, not notes
    elif _is_constant_sum(payoffs):
        found.ensure_one(methods.linear_programme(payoffs))
        _insist_on_one(payoffs, found)
        complete = is_only_minimax(payoffs, found.equilibria[0])
        continuum = len(pure) > 1 or (not complete and found.has_continuum())
        if not complete:
            notes.append("The list may be incomplete, but in a constant-sum game all equilibria pay alike.")
    else:
        if len(shape) == 2:
            found.add_some(methods.paths_in_floats(payoffs, WORK_FOR_MORE), WORK_FOR_MORE)
        found.add_some(methods.newton_on_supports(payoffs), WORK_FOR_MORE)
        _insist_on_one(payoffs, found)
        continuum, complete = found.has_continuum(), False
        notes.append("The list may be incomplete: the mixed equilibria come from a search.")
    if continuum:
        notes.append("The game is degenerate: its equilibria form a continuum.")
    return Findings(found.equilibria, tuple(notes), continuum, complete)


def _insist_on_one(payoffs: Floats, found: Collection) -> None:
    """If there is none yet, follow paths that must end in an equilibrium."""
    if len(payoffs) == 2:
        found.ensure_one(methods.paths_in_floats(payoffs, WORK_FOR_ONE))
        found.ensure_one(methods.paths_in_integers(payoffs, WORK_FOR_ONE))
    else:
        found.ensure_one(methods.logit_branches(payoffs))
    if not found.equilibria:
        raise OutOfWorkError(
            "the game has no pure equilibrium, and no mixed one was reached within the limit on work. "
            "Try it with fewer actions, or with payoffs that lie closer together"
        )


def _is_constant_sum(payoffs: Floats) -> bool:
    if len(payoffs) != 2:
        return False
    totals, slack = payoffs.sum(axis=0), rounding(payoffs).sum(axis=0)
    return bool((totals - slack).max() <= (totals + slack).min())
