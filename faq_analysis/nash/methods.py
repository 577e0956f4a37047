"""Ways to reach mixed equilibria. Each goes on try by try, so that its caller decides how long."""

import math
from collections.abc import Iterator

import numpy as np

from faq_analysis.equilibria.exact import integer_table
from faq_analysis.equilibria.guesses import minimax, tamed, trace
from faq_analysis.equilibria.indifference import (
    equilibrium_from,
    equilibrium_near,
    faced_by_each,
    supports_of,
)
from faq_analysis.equilibria.supports import all_supports, count_supports, random_supports
from faq_analysis.equilibria.tableau import FixedPointTableau, FloatTableau, Tableau
from faq_analysis.nash.logit_branch import cooled_policies
from faq_analysis.nash.subgames import Subgame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout, join
from faq_env.support.progress import check_in

# The work of one try, in operations on one float, and the checked equilibrium that it found, if any.
Tries = Iterator[tuple[float, PerPlayer | None]]

# The work of a few calls to NumPy, however small their arrays.
OVERHEAD = 30_000
# How far outliers may lie in each try at a linear programme, in typical differences between payoffs.
LINEAR_OUTLIERS = (1e4, 1e8)
MOST_PATHS = 100
# In pivots.
SHORT_PATH, SETUP_PIVOTS = 50, 10
MOST_SUPPORTS = 4_000
MOST_RANDOM_ACTIONS = 40
STARTS_PER_SUPPORT = 12
# The logit branch of a game with more payoffs is followed in a growing part of it.
MOST_PAYOFFS_AT_ONCE = 20_000
MOST_BRANCHES = 6


def linear_programme(payoffs: Floats) -> Tries:
    """For a constant-sum game."""
    for farthest in LINEAR_OUTLIERS:
        check_in()
        guess = minimax(payoffs[0], farthest)
        yield payoffs.size, None if guess is None else equilibrium_near(payoffs, guess)


def paths_in_floats(payoffs: Floats, most_work: float) -> Tries:
    """One long path from the uniform prior and many short ones from pure priors, by turns and ever more.

    The first does best where equilibria play many actions, and the others where they play few.
    """
    tables, generator = [tamed(payoffs[0]), tamed(payoffs[1].T)], np.random.default_rng(0)
    size = sum(payoffs.shape[1:])
    pivot_work, ends, is_true = OVERHEAD + size**2 / 3, [], []

    def follow(priors: list[Floats], most_pivots: float) -> tuple[float, PerPlayer | None]:
        pivots, end = trace(FloatTableau, tables, priors, 1, most_pivots)
        work = (SETUP_PIVOTS + pivots) * pivot_work
        if end is None:
            return work, None
        ends.append((join(end) > 0).tobytes())
        if ends[-1] in ends[:-1]:
            return work, None
        found = equilibrium_near(payoffs, end)
        is_true.append(found is not None)
        return work + _newton_work(end), found

    longest = min(most_work / pivot_work, _longest_path(size))
    length, short, has_arrived = 4 * size, SHORT_PATH + size // 2, False
    while len(ends) < MOST_PATHS and length < 4 * longest:
        if not has_arrived:
            before = len(ends)
            yield follow([np.full(len(table), 1 / len(table)) for table in tables], min(length, longest))
            has_arrived = len(ends) > before
        for _ in range(length // (2 * short)):
            yield follow([generator.permutation(np.eye(1, len(table))[0]) for table in tables], short)
        if is_true and not any(is_true):  # Floats cannot resolve this game.
            return
        length *= 4


def paths_in_integers(payoffs: Floats, most_work: float) -> Tries:
    """For games that floats cannot resolve. The last path is exact: no rounding can lead it astray."""
    tables, (rows, columns) = [integer_table(payoffs[0]), integer_table(payoffs[1].T)], payoffs.shape[1:]
    priors, size = [np.full(rows, columns, object), np.full(columns, rows, object)], rows + columns
    pivot_work = OVERHEAD + 300 * size**2
    longest = min(most_work / pivot_work, _longest_path(size))
    pivots, end = trace(FixedPointTableau, tables, priors, rows * columns, longest)
    yield pivots * pivot_work, None if end is None else equilibrium_near(payoffs, end)

    words = max(table.max().bit_length() for table in tables) * min(rows, columns) / 64
    pivot_work = OVERHEAD + size**2 * (100 + words**2)
    pivots, end = trace(Tableau, tables, priors, rows * columns, most_work / pivot_work)
    yield pivots * pivot_work, end


def newton_on_supports(payoffs: Floats) -> Tries:
    """From random policies on every support or, if those are too many, on random ones."""
    layout, generator = Layout(payoffs.shape[1:]), np.random.default_rng(0)
    # With two players the equations are linear, and one start is as good as many.
    for support in _supports(layout, STARTS_PER_SUPPORT if len(payoffs) > 2 else 1, generator):
        check_in()
        weights = layout.split(support * generator.gamma(1.0, size=layout.size))
        start = tuple(weight / weight.sum() for weight in weights)
        if _plays_beaten_action(payoffs, start):
            yield len(payoffs) * (OVERHEAD + _cells(start) * layout.size), None
        else:
            yield _newton_work(start), equilibrium_from(payoffs, start)


def logit_branches(payoffs: Floats) -> Tries:
    """Solve a part of the game, and add the better replies to it until there are none."""
    is_small = payoffs.size <= MOST_PAYOFFS_AT_ONCE
    kept = [np.arange(actions if is_small else 1) for actions in payoffs.shape[1:]]
    while True:
        part = Subgame(payoffs, kept)
        guesses = (
            guess for branch in range(MOST_BRANCHES) for guess in cooled_policies(part.payoffs, branch)
        )
        solution = next(filter(None, (equilibrium_near(part.payoffs, guess) for guess in guesses)), None)
        if solution is None:
            return
        policies = part.in_whole_game(solution)
        yield 1e4 * (OVERHEAD + part.payoffs.size), equilibrium_from(payoffs, policies)
        replies = [
            ((table - table[policy.argmax()]) @ chances).argmax()
            for policy, table, chances in faced_by_each(payoffs, policies)
        ]
        if all(reply in actions for reply, actions in zip(replies, kept, strict=True)):
            return
        kept = [np.union1d(actions, reply) for reply, actions in zip(replies, kept, strict=True)]


def _longest_path(actions: int) -> int:
    """Rounding can send a path round in circles. In a small game, that would take up all the work allowed."""
    return 100 * actions + actions**3


def _supports(layout: Layout, repeats: int, generator: np.random.Generator) -> Floats:
    """(try, action), with 1 for an action that is played. Where all are listed, small ones come first."""
    if count_supports(layout.shape) <= MOST_SUPPORTS:
        supports = all_supports(layout.shape)
        supports = np.tile(supports[supports.sum(axis=1).argsort(kind="stable")], (repeats, 1))
    else:
        supports = random_supports(layout.shape, min(MOST_SUPPORTS, 10**7 // layout.size), generator)
        supports = supports[supports.sum(axis=1) <= MOST_RANDOM_ACTIONS]
    freedoms = np.add.reduceat(supports, layout.offsets[:-1], axis=1, dtype=int) - 1
    # Unless payoffs tie, the others' mixtures can leave a player indifferent between only so many actions.
    is_possible = (2 * freedoms.max(axis=1) <= freedoms.sum(axis=1)) & freedoms.any(axis=1)
    return supports[is_possible].astype(np.float64)


def _plays_beaten_action(payoffs: Floats, policies: PerPlayer) -> bool:
    return any(
        (table > table[policy > 0][:, None]).all(axis=2).any()
        for policy, table, _ in faced_by_each(payoffs, policies)
    )


def _cells(policies: PerPlayer) -> int:
    return math.prod(map(len, supports_of(policies)))


def _newton_work(policies: PerPlayer) -> float:
    unknowns = sum(map(len, supports_of(policies)))
    return 4 * len(policies) ** 2 * (OVERHEAD + _cells(policies)) + unknowns**3
