"""The Nash equilibria of any game: which method answers, and what it returns."""

from dataclasses import dataclass

import numpy as np

from faq_analysis.equilibria.corners import MOST_ACTIONS, extreme_equilibria
from faq_analysis.equilibria.exact import merge_ties
from faq_analysis.equilibria.indifference import faced_by_each
from faq_analysis.equilibria.supports import undominated_actions
from faq_analysis.listing import (
    Listing,
    counted,
    in_order,
    numbers_cell,
    player_headings,
    policy_cells,
    report,
)
from faq_analysis.nash.search import Findings, search
from faq_analysis.nash.subgames import Subgame
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.games.game import Game, Labels
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join
from faq_env.support.progress import check_in

# In a larger game, looking for dominated actions can take longer than the search.
MOST_PAYOFFS_TO_REDUCE = 100_000
MOST_PRINTED = 100
CORNERS = "The game is degenerate: its equilibria form a continuum, and these are the corners."


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """`payoffs` has what each player expects, and `regret` the most that one could gain by deviating."""

    policies: PerPlayer
    payoffs: tuple[float, ...]
    regret: float
    actions: Labels | None = None

    def __repr__(self) -> str:
        return f"<Equilibrium {' | '.join(policy_cells(self.policies, self.actions))}>"


@dataclass(frozen=True, eq=False, repr=False)
class Equilibria(Listing[Equilibrium]):
    """Nash equilibria. `complete` is True only when it is certain that there are no others.

    Where they form a `continuum`, a complete list has the corners of each convex set of them.
    """

    continuum: bool
    complete: bool

    def __repr__(self) -> str:
        rows = [[*player_headings(each.policies), "payoffs"] for each in self[:1]]
        for each in self[:MOST_PRINTED]:
            rows.append([*policy_cells(each.policies, each.actions), numbers_cell(each.payoffs)])
        unprinted = [f"  and {len(self) - MOST_PRINTED:,} more"] if len(self) > MOST_PRINTED else []
        title = counted(len(self), "Nash equilibrium", "Nash equilibria")
        return report(title if self else "No Nash equilibrium was found", rows, [*unprinted, *self.notes])


def nash_equilibria(game: GameLike) -> Equilibria:
    """The Nash equilibria of any game.

    For two players with at most 24 actions between them, these are all. Otherwise they are every pure one
    and the mixed ones that a search finds, and at least one.

    >>> nash_equilibria("stag_hunt")
    3 Nash equilibria
      player 0       player 1       payoffs
      (0, 1)         (0, 1)         (3, 3)
      (0.75, 0.25)   (0.75, 0.25)   (3, 3)
      (1, 0)         (1, 0)         (4, 4)
    """
    game = load_stateless_game(game)
    payoffs = np.array([merge_ties(table) for table in game.payoffs])
    if payoffs.size <= MOST_PAYOFFS_TO_REDUCE:
        subgame = Subgame(payoffs, undominated_actions(payoffs))
    else:
        subgame = Subgame(payoffs, [np.arange(actions) for actions in game.shape])
    findings = _solve(subgame.payoffs)
    found = [subgame.in_whole_game(policies) for policies in findings.equilibria]
    order = in_order(np.array([join(policies) for policies in found]))
    equilibria = tuple(_evaluate(game, found[place]) for place in order)
    return Equilibria(equilibria, findings.notes, findings.continuum, findings.complete)


def _solve(payoffs: Floats) -> Findings:
    shape = payoffs.shape[1:]
    if len(shape) == 2 and sum(shape) <= MOST_ACTIONS:
        corners, continuum = extreme_equilibria(payoffs)
        return Findings(corners, (CORNERS,) * continuum, continuum, complete=True)
    return search(payoffs)


def _evaluate(game: Game, policies: PerPlayer) -> Equilibrium:
    check_in()
    payoffs, regrets = [], []
    for policy, table, chances in faced_by_each(game.payoffs, policies):
        payoff = float(policy @ table @ chances)
        is_rounding = abs(payoff) < 1e-14 * (policy @ abs(table) @ chances)  # As in a fair game.
        payoffs.append(0.0 if is_rounding else payoff)
        gains = (table - table[policy.argmax()]) @ chances
        regrets.append(float(policy @ (gains.max() - gains)))
    return Equilibrium(policies, tuple(payoffs), max(regrets), game.actions)
