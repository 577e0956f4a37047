"""What fixed policies earn, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faq_agents.runs.starts import start_policies
from faq_analysis.equations.mean_fields.chains import q_values_of
from faq_analysis.theory.states.chain import Chain
from faq_analysis.theory.states.layout import joined
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.strategies import strategy
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import number_in, per_player

# Gains below this share of the largest possible value are rounding.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`visits` has each state's long-run share of the rounds, and `rewards` each player's mean per round.

    `q_values[p]`, shaped like a policy, is the discounted value of an action and then the policy. `regret[p]`
    is what a best response would gain: (1 − γ) times the discounted gain, from the game's initial states.
    """

    visits: Floats
    rewards: Floats
    q_values: PerPlayer
    regret: Floats


def evaluate(game: GameLike, policies: Sequence[Any], gamma: float | Sequence[float] = 0.9) -> Evaluation:
    """The exact worth of `policies`, which are given like one start, or by a name such as "tit_for_tat".

    States that look alike to a player count in its Q-values by their visits, as they do for a learner. The
    best response sees the state, so the regret of a player that does not is an upper bound.

    >>> from faq_env import repeated
    >>> evaluate(repeated("prisoners_dilemma"), ["tit_for_tat", "always_defect"]).rewards
    array([1., 1.])
    """
    game = load_game(game)
    gammas = [number_in("gamma", each, "[0, 1)") for each in per_player("gamma", gamma, game.players)]
    if isinstance(policies, str) or not np.iterable(policies) or len(policies) != game.players:
        raise ValueError(f"policies needs an entry for each of {game.players} players, not {policies!r}")
    chain = Chain(game)
    start = [strategy(game, each, p) if isinstance(each, str) else each for p, each in enumerate(policies)]
    joint = joined(game, start_policies(game, [start]))[0]
    visits, tables = chain.visits(joint), chain.tables

    # Each player's probability of its part of each cell: (player, state, cell).
    firsts = tables.offsets[:-1, None] + tables.observations * tables.shape[:, None]
    parts = joint[firsts[:, :, None] + tables.actions[:, None]]
    q_values = [q_values_of(joint, visits, gammas[p], p, *tables) for p in range(game.players)]
    return Evaluation(
        visits,
        (tables.rewards * parts.prod(axis=0)).sum(axis=-1) @ visits,
        chain.layout.split(np.concatenate(q_values)),
        np.array([_regret(chain, parts, player, gammas[player]) for player in range(game.players)]),
    )


def _regret(chain: Chain, parts: Floats, player: int, gamma: float) -> float:
    """By policy iteration, from the player's own policy."""
    tables, states = chain.tables, np.arange(chain.game.states)
    others, actions = np.delete(parts, player, axis=0).prod(axis=0), tables.actions[player]
    is_part = np.eye(chain.game.shape[player])[actions]
    rewards = tables.rewards[player]

    def values_of(cells: Floats) -> Floats:
        matrix = np.zeros((len(states), len(states)))
        np.add.at(matrix, (states[:, None, None], tables.next_states), cells[..., None] * tables.chances)
        return np.linalg.solve(np.eye(len(states)) - gamma * matrix, (cells * rewards).sum(axis=1))

    values = first = values_of(others * parts[player])
    rounding = ROUNDING * abs(rewards).max() / (1 - gamma)
    while True:
        worth = (
            others * (rewards + gamma * (tables.chances * values[tables.next_states]).sum(axis=-1)) @ is_part
        )
        better = values_of(others * (actions == worth.argmax(axis=1)[:, None]))
        if (better - values).max() <= rounding:
            return max((1 - gamma) * float(chain.game.initial @ (values - first)), 0.0)
        values = better
