"""A flow's game as the searches read it: rewards, and their slopes, at many logits at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import block_diag, helmert

from faq_analysis.equations.play import Tables
from faq_analysis.equations.slopes import rewards_and_slopes
from faq_env.support.arrays import Floats

if TYPE_CHECKING:
    from faq_analysis.theory.flows import Flow

MOST_ACTIONS = 400
MOST_PAYOFFS = 1_000_000


@dataclass(frozen=True, eq=False)
class Play:
    """x_i, u_i and slopes[i, j] = ∂u_i/∂z_j, after any leading axes."""

    policies: Floats
    rewards: Floats
    slopes: Floats


class Payoffs:
    """The parts of a flow, ż = gain · u − decay · z. Each player's rewards are less its mean payoff."""

    def __init__(self, flow: "Flow") -> None:
        self.game, self.layout = flow.game, flow.layout
        if self.layout.size > MOST_ACTIONS or self.game.payoffs.size > MOST_PAYOFFS:
            raise ValueError(
                f"a game to analyse has at most {MOST_ACTIONS} actions in all and {MOST_PAYOFFS:,} payoffs, "
                f"but {self.game!r} has {self.layout.size:,} and {self.game.payoffs.size:,}"
            )
        self.gain, self.decay, *tables = flow.equation_arguments()
        self.tables = Tables(*tables)
        self.players = np.repeat(np.arange(self.game.players), self.game.shape)

    @cached_property
    def spread(self) -> Floats:
        """For each action, its player's highest payoff less its lowest."""
        return np.ptp(self.tables.rewards, axis=1)[self.players]

    @cached_property
    def same_player(self) -> Floats:
        """The matrix that sums over each player's actions."""
        return (self.players[:, None] == self.players).astype(np.float64)

    @cached_property
    def centring(self) -> Floats:
        """The matrix that subtracts the mean over each player's actions."""
        return np.eye(self.layout.size) - self.same_player / self.same_player.sum(axis=1)

    @cached_property
    def directions(self) -> Floats:
        """Orthonormal rows that span the Σ(n − 1) changes of logits which change a policy."""
        return np.asarray(block_diag(*map(helmert, self.layout.shape)), np.float64)

    @property
    def is_bilinear(self) -> bool:
        """Whether each player's rewards are linear in the one other's policy."""
        return self.game.players == 2 and self.tables.leniency.max() == 1

    def at(self, logits: Floats) -> Play:
        size = self.layout.size
        rows = np.ascontiguousarray(logits).reshape(-1, size)
        policies, rewards, slopes = np.empty(rows.shape), np.empty(rows.shape), np.empty((*rows.shape, size))
        rewards_and_slopes(policies, rewards, slopes, rows, *self.tables)
        shape = logits.shape
        return Play(policies.reshape(shape), rewards.reshape(shape), slopes.reshape(*shape, size))

    def log_policies(self, logits: Floats) -> Floats:
        """log x, which stays exact where x underflows."""
        totals = np.logaddexp.reduceat(logits, self.tables.offsets[:-1], axis=-1)
        return logits - totals[..., self.players]
