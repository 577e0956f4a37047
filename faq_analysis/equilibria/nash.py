"""The Nash equilibria of two-player games."""

from dataclasses import dataclass

import numpy as np

from faq_analysis.equilibria.corners import MOST_ACTIONS, extreme_equilibria
from faq_analysis.listing import Listing, counted, in_order, numbers_cell, policy_cells, report
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """`payoffs` has what each player expects, and `regret` the most that one could gain by deviating."""

    policies: PerPlayer
    payoffs: tuple[float, ...]
    regret: float

    def __repr__(self) -> str:
        return f"<Equilibrium {' '.join(policy_cells(self.policies))}>"


@dataclass(frozen=True, eq=False, repr=False)
class Equilibria(Listing[Equilibrium]):
    """Every equilibrium or, where they form a `continuum`, the corners of each convex set of them."""

    continuum: bool

    def __repr__(self) -> str:
        rows = [["player 0", "player 1", "payoffs"]]
        rows += [[*policy_cells(each.policies), numbers_cell(each.payoffs)] for each in self]
        return report(counted(len(self), "Nash equilibrium", "Nash equilibria"), rows, self.notes)


def can_enumerate(game: Game) -> bool:
    """Whether `nash_equilibria` takes the game. Its cost is exponential in the number of actions."""
    return game.players == 2 and sum(game.shape) <= MOST_ACTIONS


def nash_equilibria(game: GameLike) -> Equilibria:
    """All the Nash equilibria of a two-player game, by vertex enumeration.

    >>> nash_equilibria("stag_hunt")
    3 Nash equilibria
      player 0       player 1       payoffs
      (0, 1)         (0, 1)         (3, 3)
      (0.75, 0.25)   (0.75, 0.25)   (3, 3)
      (1, 0)         (1, 0)         (4, 4)
    """
    game = load_game(game)
    if not can_enumerate(game):
        raise ValueError(
            f"game must have two players and at most {MOST_ACTIONS} actions in all, as the cost of finding "
            f"every Nash equilibrium is exponential, not {game!r}"
        )
    found, continuum = extreme_equilibria(game.payoffs)
    note = "The game is degenerate: its equilibria form a continuum, and these are the corners."
    each = (_equilibrium(game, found[place]) for place in in_order(np.array(list(map(join, found)))))
    return Equilibria(tuple(each), (note,) * continuum, continuum)


def _losses(table: Floats, policies: Floats) -> Floats:
    """(the other's policy, own action): how much less the action earns than the best reply."""
    rewards = policies @ table.T
    return rewards.max(axis=1, keepdims=True) - rewards


def _equilibrium(game: Game, policies: PerPlayer) -> Equilibrium:
    (first, second), (row, column) = game.payoffs, policies
    regret = max(_losses(first, column[None])[0] @ row, _losses(second.T, row[None])[0] @ column)
    payoffs = game.payoffs @ column @ row
    payoffs[abs(payoffs) < 1e-14 * (abs(game.payoffs) @ column @ row)] = 0  # Rounding, as in a fair game.
    return Equilibrium(policies, tuple(payoffs.tolist()), float(regret))
