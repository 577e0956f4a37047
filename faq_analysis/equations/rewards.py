"""What each action is worth, and how that changes, at many policies at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faq_analysis.equations.play import make_tables
from faq_analysis.equations.slopes import rewards_and_slopes, rewards_of_policies
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

MOST_ACTIONS = 400
MOST_PAYOFFS = 1_000_000


@dataclass(frozen=True, eq=False)
class Play:
    """x_i, u_i and slopes[i, j] = ∂u_i/∂z_j, after any leading axes."""

    policies: Floats
    rewards: Floats
    slopes: Floats


class ExpectedRewards:
    """u_i, less its player's mean payoff: that changes no policy, and would cost logits their precision."""

    def __init__(self, game: Game, leniency: Sequence[int]) -> None:
        self.game, self.layout = game, Layout(game.shape)
        self.tables = make_tables(np.array([table - table.mean() for table in game.payoffs]), leniency)

    def check_size(self) -> None:
        """Refuse a game that is too large for work with Jacobians."""
        if self.layout.size > MOST_ACTIONS or self.game.payoffs.size > MOST_PAYOFFS:
            raise ValueError(
                f"a game to analyse has at most {MOST_ACTIONS} actions in all and {MOST_PAYOFFS:,} payoffs, "
                f"but {self.game!r} has {self.layout.size:,} and {self.game.payoffs.size:,}"
            )

    @cached_property
    def mean_payoffs(self) -> Floats:
        """For each action, what was taken off its rewards."""
        return self.layout.per_action([table.mean() for table in self.game.payoffs])

    @cached_property
    def spread(self) -> Floats:
        """For each action, its player's highest payoff less its lowest."""
        return np.ptp(self.tables.rewards, axis=1)[self.layout.owners]

    @cached_property
    def same_player(self) -> Floats:
        """The matrix that sums over each player's actions."""
        return (self.layout.owners[:, None] == self.layout.owners).astype(np.float64)

    @cached_property
    def centring(self) -> Floats:
        """The matrix that subtracts the mean over each player's actions."""
        return np.eye(self.layout.size) - self.same_player / self.same_player.sum(axis=1)

    @property
    def is_bilinear(self) -> bool:
        """Whether each player's rewards are linear in the one other's policy."""
        return self.game.players == 2 and self.tables.leniency.max() == 1

    def of(self, policies: Floats) -> Floats:
        if self.is_bilinear and self.layout.size <= MOST_ACTIONS:
            return policies @ self._bilinear[0].T
        rewards = np.empty(policies.shape)
        rewards_of_policies(rewards.ravel(), policies.flatten(), *self.tables)
        return rewards

    def at(self, logits: Floats) -> Play:
        if self.is_bilinear:
            return self._bilinear_at(logits)
        size = self.layout.size
        rows = np.ascontiguousarray(logits).reshape(-1, size)
        policies, rewards, slopes = np.empty(rows.shape), np.empty(rows.shape), np.empty((*rows.shape, size))
        rewards_and_slopes(policies, rewards, slopes, rows, *self.tables)
        shape = logits.shape
        return Play(policies.reshape(shape), rewards.reshape(shape), slopes.reshape(*shape, size))

    def _bilinear_at(self, logits: Floats) -> Play:
        firsts, owners, (matrix, is_other) = self.layout.offsets[:-1], self.layout.owners, self._bilinear
        weights = np.exp(logits - np.maximum.reduceat(logits, firsts, axis=-1)[..., owners])
        policies = weights / (weights @ self.same_player)
        rewards = policies @ matrix.T
        return Play(policies, rewards, (matrix - rewards[..., None] * is_other) * policies[..., None, :])

    @cached_property
    def _bilinear(self) -> tuple[Floats, Floats]:
        """The matrix that turns both policies into both players' rewards, and the mask of its entries.

        With it the commonest games need less compiled, which spares a first run some seconds.
        """
        matrix, slices = np.zeros((self.layout.size, self.layout.size)), self.layout.slices
        for player, table in enumerate(self.tables.rewards):
            matrix[slices[player], slices[1 - player]] = table.reshape(self.layout.shape[player], -1)
        return matrix, 1 - self.same_player

    def advantages(self, play: Play) -> Floats:
        """u_i − x·u."""
        return play.rewards - (play.policies * play.rewards) @ self.same_player

    def log_policies(self, logits: Floats) -> Floats:
        """log x, which stays exact where x underflows."""
        totals = np.logaddexp.reduceat(logits, self.layout.offsets[:-1], axis=-1)
        return logits - totals[..., self.layout.owners]
