"""The Nash equilibria of two-player games."""

from dataclasses import dataclass

import numpy as np
from nashpy.polytope import build_halfspaces, non_trivial_vertices

from faq_analysis.listing import Listing, counted, in_order, policy_cells, report
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout

MOST_ACTIONS = 24
# A probability, or a share of a player's range of payoffs, that is only rounding.
ZERO = 1e-11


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
        rows += [policy_cells((*each.policies, np.array(each.payoffs))) for each in self]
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
    first, second = _scaled(game.payoffs[0]), _scaled(game.payoffs[1].T)
    rows, columns = _corners(second), _corners(first)
    # Nashpy would pair the corners by rebuilding one polytope for each corner of the other.
    row_losses, column_losses = _losses(first, columns), _losses(second, rows)
    pairs = np.array(
        [
            (row, column)
            for row, policy in enumerate(rows)
            for column in np.flatnonzero(row_losses @ policy + columns @ column_losses[row] <= ZERO)
        ]
    )
    policies = np.hstack([rows[pairs[:, 0]], columns[pairs[:, 1]]])
    # Between two equilibria that share one player's policy, every mixture is an equilibrium too.
    continuum = any(len(set(own)) < len(own) for own in pairs.T)
    note = "The game is degenerate: its equilibria form a continuum, and these are the corners."
    each = (_equilibrium(game, Layout(game.shape).split(own)) for own in policies[in_order(policies)])
    return Equilibria(tuple(each), (note,) * continuum, continuum)


def _scaled(table: Floats) -> Floats:
    """(own action, other's action), from 1 to 2 and with the same best replies."""
    table = table - table.min(axis=0)
    return 1 + table / (table.max() or 1)


def _corners(table: Floats) -> Floats:
    """The policies at the corners of the regions in which the owner of `table` has the same best replies."""
    if table.shape[1] == 1:
        return np.ones((1, 1))
    corners = np.array([vertex for vertex, _ in non_trivial_vertices(build_halfspaces(table))])
    corners[corners < ZERO] = 0
    corners /= corners.sum(axis=1, keepdims=True)
    # A corner is known by the constraints that bind at it.
    binding = np.hstack([corners == 0, _losses(table, corners) <= ZERO])
    return corners[np.unique(binding, axis=0, return_index=True)[1]]


def _losses(table: Floats, policies: Floats) -> Floats:
    """(the other's policy, own action): how much less the action earns than the best reply."""
    rewards = policies @ table.T
    return rewards.max(axis=1, keepdims=True) - rewards


def _equilibrium(game: Game, policies: PerPlayer) -> Equilibrium:
    (first, second), (row, column) = game.payoffs, policies
    regret = max(_losses(first, column[None])[0] @ row, _losses(second.T, row[None])[0] @ column)
    payoffs = game.payoffs @ column @ row
    payoffs[abs(payoffs) < 1e-14 * abs(game.payoffs).max(axis=(1, 2))] = 0  # Rounding, as in a fair game.
    return Equilibrium(policies, tuple(payoffs.tolist()), float(regret))
