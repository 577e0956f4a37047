"""What joint policies pay, and whether all could do better. Each player's are (point, action)."""

import numpy as np
from numpy.typing import NDArray

from faq_agents import Recording, Rule
from faq_agents.rules.schedules import value_at
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.equilibria.pareto import pareto_optimal
from faq_analysis.listing import counted, numbers_cell, report
from faq_analysis.theory.states.evaluation import evaluate
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join
from faq_env.support.text import printable

# An action that is less likely than this share of the likeliest is only being explored.
EXPLORED = 0.25
ROUNDING = 1e-9
MOST_PRINTED = 12


def action_rewards(expected: ExpectedRewards, policies: PerPlayer) -> PerPlayer:
    """Each action's expected reward against the others' policies."""
    return expected.layout.split(expected.of(join(policies)) + expected.mean_payoffs)


def rewards_and_regret(game: Game, policies: PerPlayer) -> tuple[Floats, Floats]:
    """The expected rewards, (player, point), and the most that any player could gain by changing alone."""
    each = action_rewards(ExpectedRewards(game, [1] * game.players), policies)
    rewards = np.array([(policy * values).sum(axis=1) for policy, values in zip(policies, each, strict=True)])
    best = np.array([values.max(axis=1) for values in each])
    return rewards, np.maximum(best - rewards, 0).max(axis=0)


def values_with_states(
    recording: Recording, policies: PerPlayer, visits: Floats, rarest: float
) -> tuple[Floats, Floats]:
    """As `rewards_and_regret`, from states drawn by each point's `visits`.

    An action that is less likely than `rarest` counts as never taken: it must not decide where play ends up.
    """
    game, last = recording.game, recording.steps[-1]
    rules = recording.rules or [None] * game.players
    gammas = [value_at(rule.gamma, last) if isinstance(rule, Rule) else Rule.gamma for rule in rules]
    rewards, regret = np.empty((game.players, len(visits))), np.empty(len(visits))
    for point, initial in enumerate(visits):
        tables = [np.where(policy[point] < rarest, 0, policy[point]) for policy in policies]
        tables = [table / table.sum(axis=1, keepdims=True) for table in tables]
        value = evaluate(game.replace(initial=initial), tables, gammas)
        rewards[:, point], regret[point] = value.rewards, value.regret.max()
    return rewards, regret


def is_pareto_optimal(game: Game, policies: PerPlayer) -> NDArray[np.bool_]:
    """Whether, with exploration left out, no joint action pays every player as much and some player more."""
    kept = [
        np.where(policy >= EXPLORED * policy.max(axis=1, keepdims=True), policy, 0) for policy in policies
    ]
    rewards, _ = rewards_and_regret(game, tuple(each / each.sum(axis=1, keepdims=True) for each in kept))
    frontier = game.payoffs[:, pareto_optimal(game)] if rewards.size else rewards
    ties = ROUNDING * np.array([[np.ptp(payoffs) or np.inf] for payoffs in game.payoffs])
    gains = (frontier - point[:, None] for point in rewards.T)
    return np.array(
        [not ((gain >= -ties).all(axis=0) & (gain > ties).any(axis=0)).any() for gain in gains], bool
    )


def describe_optima(game: Game) -> str:
    """The Pareto-optimal joint actions as a table, those that pay most in all first."""
    cells = np.argwhere(pareto_optimal(game))
    rewards = game.payoffs[:, *cells.T].T
    order = np.argsort(-rewards.sum(axis=1), kind="stable")
    rows = [[*(f"player {player}" for player in range(game.players)), "rewards"]]
    for index in order[:MOST_PRINTED]:
        names = (printable(labels[action]) for labels, action in zip(game.actions, cells[index], strict=True))
        rows.append([*names, numbers_cell(rewards[index])])
    others = len(cells) - MOST_PRINTED
    notes = [f"pareto_optimal gives {others:,} more, which pay no more in all."] * (others > 0)
    return report(counted(len(cells), "Pareto optimum", "Pareto optima"), rows, notes)
