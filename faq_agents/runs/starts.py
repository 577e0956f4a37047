"""Where learning begins: start policies, and the Q-values that give them."""

import reprlib
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.rules.base import Rules, rule_per_player
from faq_agents.rules.schedules import value_at
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import both_actions, checked_policy, finite_array, number_in, one_of

Starts = Sequence[Any] | Floats | None

# Where each level lies between a player's lowest and highest payoff.
Q_LEVELS = {"pessimistic": 0.0, "neutral": 0.5, "optimistic": 1.0}


def start_policies(game: Game, starts: Starts) -> PerPlayer:
    """Each player's policies, (start, action). None is one uniform start."""
    if starts is None:
        return tuple(np.full((1, actions), 1 / actions) for actions in game.shape)
    if not _length(starts) or any(_length(start) != game.players for start in starts):
        raise ValueError(
            f"starts must be a list of starts, each with an entry for each of {game.players} players, "
            f"such as [(0.2, 0.8)] in a 2×2 game, not {reprlib.repr(starts)}"
        )
    return tuple(
        _player_starts(f"the start of player {player}", [start[player] for start in starts], actions)
        for player, actions in enumerate(game.shape)
    )


def initial_q_values(
    game: GameLike,
    rules: Rules,
    starts: Starts = None,
    q_level: float | str = "neutral",
    q_init: Sequence[ArrayLike] | None = None,
    step: int = 0,
) -> PerPlayer:
    """Each player's Q-values, (start, action): Q_i = level + τ · (log x_i − mean log x).

    `q_level` is a number, or names the player's lowest ("pessimistic"), middle ("neutral") or highest
    ("optimistic") payoff, divided by 1 − γ. `q_init` gives the Q-values themselves instead. A
    scheduled τ is read at `step`.

    >>> from faq_agents import FAQ
    >>> initial_q_values("prisoners_dilemma", FAQ(gamma=0.5), q_level="optimistic")[0]
    array([[10., 10.]])
    """
    game = load_game(game)
    if q_init is not None:
        if starts is not None or q_level != "neutral":
            raise ValueError("q_init takes the place of starts and q_level: give one or the other")
        return _given_q_values(game, q_init)
    each = zip(rule_per_player(rules, game.players), game.payoffs, start_policies(game, starts), strict=True)
    q_values = []
    for player, (rule, payoffs, policies) in enumerate(each):
        if not policies.all():
            raise ValueError(
                f"the start of player {player} is {policies[policies.min(axis=1).argmin()].tolist()}, but a "
                "learner cannot start pure or with a zero: every probability must be above 0, such as 0.001"
            )
        logits = np.log(policies)
        if rule.epsilon is not None and np.ptp(logits, axis=1).any():
            raise ValueError(
                f"player {player} is ε-greedy, so it cannot start from a chosen policy: leave its start "
                "uniform, which makes its Q-values all equal at q_level, or give q_init"
            )
        temperature = value_at(rule.temperature or 0.0, step)
        level = _level(q_level, payoffs, rule.gamma)
        q_values.append(level + temperature * (logits - logits.mean(axis=1, keepdims=True)))
    return tuple(q_values)


def _length(value: Any) -> int:
    is_list = np.iterable(value) and isinstance(value, Sized) and not isinstance(value, str | dict | set)
    return len(value) if is_list else 0


def _player_starts(name: str, entries: list[Any], actions: int) -> Floats:
    if actions == 2:
        entries = [entry if np.iterable(entry) else both_actions(name, entry) for entry in entries]
    for entry in entries:
        if _length(entry) != actions or np.iterable(entry[0]):
            raise ValueError(f"{name} must hold {actions} probabilities, not {reprlib.repr(entry)}")
    return checked_policy(name, entries, actions)


def _level(q_level: float | str, payoffs: Floats, gamma: float) -> float:
    if not isinstance(q_level, str):
        return number_in("q_level", q_level)
    share = Q_LEVELS[one_of("q_level", q_level, Q_LEVELS)]
    return ((1 - share) * payoffs.min() + share * payoffs.max()) / (1 - gamma)


def _given_q_values(game: Game, q_init: Sequence[ArrayLike]) -> PerPlayer:
    if _length(q_init) != game.players:
        raise ValueError(
            f"q_init needs an entry for each of {game.players} players, not {reprlib.repr(q_init)}"
        )
    tables = [finite_array(f"q_init[{player}]", values) for player, values in enumerate(q_init)]
    starts = max(len(np.atleast_2d(table)) for table in tables) or 1
    for player, (table, actions) in enumerate(zip(tables, game.shape, strict=True)):
        if table.shape not in ((actions,), (1, actions), (starts, actions)):
            raise ValueError(
                f"q_init[{player}] must have the shape {(actions,)} or {(starts, actions)}, not {table.shape}"
            )
    return tuple(np.broadcast_to(table, (starts, table.shape[-1])).copy() for table in tables)
