"""The covariance, per step, of all players' changes. docs/theory.md derives it.

All players see the same joint action, so their noise is shared. The largest of κ rewards is written as
the best reward, less one gap for each reward level that all κ stay at or under.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from faq_agents import LearningRule, Rule
from faq_agents.rules.q_family import q_change
from faq_analysis.equations.mean_fields.overlap import fill_overlap_weights
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

MOST_ENTRIES = 20_000_000
MOST_LEVELS = 2000


def cost_of_noise(game: Game, rules: Sequence[LearningRule]) -> float:
    """Roughly the multiplications in one covariance; infinite if the game is too large for it."""
    seats = zip(rules, game.shape, strict=True)
    rows = sum(actions * (1 if isinstance(rule, Rule) else len(rule.slots)) for rule, actions in seats)
    cells = math.prod(game.shape)
    lenient_levels = sum(cells for rule in rules if isinstance(rule, Rule) and rule.leniency > 1)
    if rows * cells > MOST_ENTRIES or lenient_levels > MOST_LEVELS:
        return math.inf
    return (rows + lenient_levels) ** 2 * (rows + cells)


class UpdateNoise:
    """Rows are the Q-values of the players of the Q family, and cells are the joint actions."""

    def __init__(self, game: Game, rules: Sequence[LearningRule]) -> None:
        if math.isinf(cost_of_noise(game, rules)):
            raise ValueError(
                f"{game!r} is too large to predict the spread: actions × joint actions may be at most "
                f"{MOST_ENTRIES:,}, and lenient players × joint actions at most {MOST_LEVELS:,}"
            )
        learners = {player: rule for player, rule in enumerate(rules) if isinstance(rule, Rule)}
        everyone, self._layout = Layout(game.shape), Layout([game.shape[player] for player in learners])
        self._is_row = np.isin(everyone.owners, list(learners))
        self._gamma = np.array([rule.gamma for rule in learners.values()])
        self._expects = np.array([rule.bootstrap == "expected" for rule in learners.values()])
        joint = np.indices(game.shape).reshape(game.players, -1)
        self._actions_of_cell = joint + everyone.offsets[:-1, None]
        rewards, updated, leniency = [], [], []
        for player, rule in learners.items():
            for action in range(game.shape[player]):
                of_action = game.payoffs[player].take([action], axis=player)
                rewards.append(np.broadcast_to(of_action, game.shape).ravel())
                updated.append((joint[player] == action) | rule.updates_all_actions)
                leniency.append(rule.leniency)
        self._rewards = np.reshape(rewards, (-1, game.cells))
        self._updated = np.array(updated, bool).reshape(-1, game.cells)
        self._leniency = np.array(leniency, np.intp)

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
        self._gaps = np.zeros((len(leniency), len(levels)))
        self._gaps[self._row_of_level, np.arange(len(levels))] = [gap for _, _, gap in levels]

    def chances(self, policies: Floats) -> Floats:
        """Of each cell, from everyone's policies."""
        return policies[self._actions_of_cell].prod(axis=0)

    def covariance(
        self, policies: Floats, step_sizes: Floats, q_values: Floats, others: Floats | None = None
    ) -> Floats:
        """Of the rows, and then of any `others`: what each cell adds to other players' coordinates."""
        chances = self.chances(policies)
        leniency, lenient = self._leniency[self._row_of_level], self._leniency > 1
        at_most = self._under @ chances
        surprises = self._under - at_most[:, None]

        # What one round's joint action is expected to add to each Q-value, in the end.
        changes = self._changes(policies, step_sizes, q_values)
        gaps = step_sizes[:, None] * self._gaps
        if lenient.any():
            per_batch = changes.max(axis=1) - gaps @ at_most**leniency
            eventual = (per_batch / self._leniency)[:, None] - (gaps * at_most ** (leniency - 1)) @ surprises
            changes[lenient] = eventual[lenient]
        changes *= self._updated
        if others is not None:
            changes = np.vstack([changes, np.where(chances > 0, others, 0)])
        changes -= (changes @ chances)[:, None]
        covariance = (changes * chances) @ changes.T
        if len(at_most):
            rows = slice(len(gaps))
            covariance[rows, rows] += gaps @ self._from_shared_rounds(chances, at_most, surprises) @ gaps.T
        return covariance

    def exceeds(self, limits: Floats, policies: Floats, step_sizes: Floats, q_values: Floats) -> Any:
        """For each cell, whether its reward would move some Q-value by more than its limit."""
        changes = self._changes(policies, step_sizes, q_values)
        return ((abs(changes) > limits[:, None]) & self._updated).any(axis=0)

    def _changes(self, policies: Floats, step_sizes: Floats, q_values: Floats) -> Floats:
        """What an update with each cell's reward would add to each row."""
        if not q_values.size:
            return self._rewards.copy()
        firsts, owners = self._layout.offsets[:-1], self._layout.owners
        expected = np.add.reduceat(policies[self._is_row] * q_values, firsts)
        values = np.where(self._expects, expected, np.maximum.reduceat(q_values, firsts))
        change: Callable[..., Any] = q_change  # Written for numbers, it serves arrays too.
        return change(
            q_values[:, None],
            step_sizes[:, None],
            self._rewards,
            self._gamma[owners, None],
            values[owners, None],
        )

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
