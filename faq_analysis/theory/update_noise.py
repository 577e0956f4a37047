"""The covariance, per step, of all players' changes in Q. docs/theory.md derives it.

All players see the same joint action, so their noise is shared. The largest of κ rewards is written as
the best reward, less one gap for each reward level that all κ stay at or under.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from faq_agents import Rule
from faq_agents.rules.q_family import q_change
from faq_analysis.equations.overlap import fill_overlap_weights
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

MOST_ENTRIES = 20_000_000
MOST_LEVELS = 2000


def cost_of_noise(game: Game, rules: Sequence[Rule]) -> float:
    """Roughly the multiplications in one covariance; infinite if the game is too large for it."""
    rows, cells = sum(game.shape), math.prod(game.shape)
    lenient_levels = sum(cells for rule in rules if rule.leniency > 1)
    if rows * cells > MOST_ENTRIES or lenient_levels > MOST_LEVELS:
        return math.inf
    return (rows + lenient_levels) ** 2 * (rows + cells)


class UpdateNoise:
    """Rows are every player's actions, and cells are the joint actions."""

    def __init__(self, game: Game, rules: Sequence[Rule]) -> None:
        if math.isinf(cost_of_noise(game, rules)):
            raise ValueError(
                f"{game!r} is too large to predict the spread: actions × joint actions may be at most "
                f"{MOST_ENTRIES:,}, and lenient players × joint actions at most {MOST_LEVELS:,}"
            )
        self._layout = Layout(game.shape)
        self._gamma = self._layout.per_action([rule.gamma for rule in rules])[:, None]
        joint = np.indices(game.shape).reshape(game.players, -1)
        self._rows_of_cell = joint + self._layout.offsets[:-1, None]
        rewards, updated, leniency = [], [], []
        for player, rule in enumerate(rules):
            for action in range(game.shape[player]):
                of_action = game.payoffs[player].take([action], axis=player)
                rewards.append(np.broadcast_to(of_action, game.shape).ravel())
                updated.append((joint[player] == action) | rule.updates_all_actions)
                leniency.append(rule.leniency)
        self._rewards, self._updated, self._leniency = (
            np.array(rewards),
            np.array(updated),
            np.array(leniency),
        )

        levels = [
            (row, level, gap)
            for row in np.flatnonzero(self._leniency > 1)
            for values in [np.unique(self._rewards[row])]
            for level, gap in zip(values[:-1], np.diff(values), strict=True)
        ]
        self._row_of_level = np.array([row for row, _, _ in levels], np.intp)
        self._under = (
            self._rewards[self._row_of_level] <= np.array([level for _, level, _ in levels])[:, None]
        )
        self._gaps = np.zeros((self._layout.size, len(levels)))
        self._gaps[self._row_of_level, np.arange(len(levels))] = [gap for _, _, gap in levels]

    def covariance(self, policies: Floats, step_sizes: Floats, q_values: Floats) -> Floats:
        """Each argument has an entry per row."""
        chances = policies[self._rows_of_cell].prod(axis=0)
        leniency, lenient = self._leniency[self._row_of_level], self._leniency > 1
        at_most = self._under @ chances
        surprises = self._under - at_most[:, None]

        # What one round's joint action is expected to add to each Q-value, in the end.
        changes = self._changes(step_sizes, q_values)
        gaps = step_sizes[:, None] * self._gaps
        if lenient.any():
            per_batch = changes.max(axis=1) - gaps @ at_most**leniency
            eventual = (per_batch / self._leniency)[:, None] - (gaps * at_most ** (leniency - 1)) @ surprises
            changes[lenient] = eventual[lenient]
        changes *= self._updated
        changes -= (changes @ chances)[:, None]
        covariance = (changes * chances) @ changes.T
        if len(at_most):
            covariance += gaps @ self._from_shared_rounds(chances, at_most, surprises) @ gaps.T
        return covariance

    def chance_of_exceeding(
        self, limits: Floats, policies: Floats, step_sizes: Floats, q_values: Floats
    ) -> float:
        """The chance that a round's reward would move some Q-value by more than its limit."""
        exceeds = (abs(self._changes(step_sizes, q_values)) > limits[:, None]) & self._updated
        return policies[self._rows_of_cell].prod(axis=0) @ exceeds.any(axis=0)

    def _changes(self, step_sizes: Floats, q_values: Floats) -> Floats:
        """What an update with each cell's reward would add to each row."""
        best = np.maximum.reduceat(q_values, self._layout.offsets[:-1])[self._layout.owners]
        change: Callable[..., Any] = q_change  # Written for numbers, it serves arrays too.
        return change(q_values[:, None], step_sizes[:, None], self._rewards, self._gamma, best[:, None])

    def _from_shared_rounds(self, chances: Floats, at_most: Floats, surprises: Floats) -> Floats:
        """For each two levels, the covariance that is added because their batches share several rounds."""
        played = self._updated[self._row_of_level].astype(np.float64)
        under, news = played * self._under, played * surprises
        both, alone = (under * chances) @ under.T, (under * chances) @ (1 - played).T
        either = (played @ chances)[:, None] + ((1 - played) * chances) @ played.T
        leniency = self._leniency[self._row_of_level]
        weights = np.empty_like(both)
        fill_overlap_weights(weights, both, alone, either, at_most, leniency, self._row_of_level)
        apart = at_most ** (leniency - 1)
        return (news * chances) @ news.T * (weights - np.outer(apart, apart))
