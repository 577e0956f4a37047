"""Where learning begins: start policies, and the slots that give them."""

import reprlib
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.rules.base import (
    LearningRule,
    Rules,
    Slots,
    argument_names,
    new_slots,
    policy_of,
    rules_for_game,
    with_schedules_read,
)
from faq_agents.rules.q_family import Rule
from faq_agents.rules.schedules import value_at
from faq_agents.runs.levels import level_of
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.any_game import AnyGame
from faq_env.support import defaults
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import (
    SUM_TOLERANCE,
    both_actions,
    checked_policy,
    finite_array,
)

Starts = Sequence[Any] | Floats | None


def start_policies(game: AnyGame, starts: Starts) -> PerPlayer:
    """Each player's policies, (start, [observation,] action). None is one uniform start."""
    if starts is None:
        return tuple(np.full((1, *shape), 1 / shape[-1]) for shape in game.policy_shapes)
    if (
        isinstance(starts, np.ndarray)
        and starts.size
        and {starts.shape[1:]} == {(game.players, *shape) for shape in game.policy_shapes}
    ):
        # Checked as a whole, as going start by start would outlast the work that follows.
        each = enumerate(starts.swapaxes(0, 1))
        return tuple(
            checked_policy(f"the start of player {p}", policies, starts.shape[-1]) for p, policies in each
        )
    if not _length(starts) or any(_length(start) != game.players for start in starts):
        raise ValueError(
            f"starts must be a list of starts, each with an entry for each of {game.players} players, "
            f"such as [(0.2, 0.8)] in a 2×2 game, not {reprlib.repr(starts)}"
        )
    return tuple(
        _player_starts(f"the start of player {player}", [start[player] for start in starts], shape)
        for player, shape in enumerate(game.policy_shapes)
    )


def initial_q_values(
    game: GameLike,
    rules: Rules,
    starts: Starts = None,
    q_level: float | str = defaults.Q_LEVEL,
    q_init: Sequence[ArrayLike] | None = None,
    step: int = 0,
) -> PerPlayer:
    """Each player's Q-values, (start, action): Q_i = level + τ · (log x_i − mean log x).

    `q_level` is a number, or names the player's lowest ("pessimistic"), middle ("neutral") or highest
    ("optimistic") payoff, divided by 1 − γ. "uniform_rivals" takes each action's mean reward against
    others that play at random. `q_init` gives the Q-values themselves instead. A
    scheduled τ is read at `step`.

    >>> from faq_agents import FAQ
    >>> initial_q_values("prisoners_dilemma", FAQ(gamma=0.5), q_level="optimistic")[0]
    array([[10., 10.]])
    """
    each = initial_slots(load_game(game), rules, starts, q_level, q_init, step)
    if lacking := [player for player, slots in enumerate(each) if "q_values" not in slots]:
        raise ValueError(f"the rule of player {lacking[0]} has no Q-values: give its Agent a start= instead")
    return tuple(slots["q_values"] for slots in each)


def initial_slots(
    game: AnyGame,
    rules: Rules,
    starts: Starts,
    q_level: float | str,
    q_init: Sequence[ArrayLike | None] | None,
    step: int = 0,
) -> tuple[Slots, ...]:
    """Each player's slots, (start, [observation,] action)."""
    if q_init is not None and (starts is not None or q_level != defaults.Q_LEVEL):
        raise ValueError("q_init takes the place of starts and q_level: give one or the other")
    rules = rules_for_game(rules, game)
    each = tuple(
        first_slots(rule, policies, level_of(q_level, game, player, rule), f"player {player}", step)
        for player, (rule, policies) in enumerate(zip(rules, start_policies(game, starts), strict=True))
    )
    return each if q_init is None else _with_q_values(game, each, q_init)


def first_slots(rule: LearningRule, policies: Floats, level: Any, who: str, step: int = 0) -> Slots:
    """The slots with which `rule` plays `policies`, at a `level` of Q-values. The action is the last axis."""
    rule.check_has_code()
    if isinstance(rule, Rule):
        _check_no_zeros(policies, who)
        logits = np.log(policies)
        if rule.epsilon is not None and np.ptp(logits, axis=-1).any():
            raise ValueError(
                f"{who} is ε-greedy, so it cannot start from a chosen policy: leave its start "
                "uniform, which makes its Q-values all equal at q_level, or give q_init"
            )
        temperature = value_at(rule.temperature or 0.0, step)
        q_values = level + temperature * (logits - logits.mean(axis=-1, keepdims=True))
        return {name: np.zeros(policies.shape) for name in rule.slots} | {"q_values": q_values}

    rule = with_schedules_read(rule, lambda schedule: float(schedule(step)))
    observations = np.arange(policies.shape[1] if policies.ndim == 3 else 1)[:, None]
    observations *= "observation" in argument_names(rule.start)
    # The rule is asked once for each distinct (policy, level, observation).
    cases = np.stack(np.broadcast_arrays(policies, level, observations), axis=-2)
    distinct, place = np.unique(cases.reshape(-1, *cases.shape[-2:]), axis=0, return_inverse=True)
    rows = [_started(rule, policy, levels, int(seen[0]), who) for policy, levels, seen in distinct]
    return {
        name: np.array([row[name] for row in rows])[place.ravel()].reshape(policies.shape)
        for name in rule.slots
    }


def _started(rule: LearningRule, policy: Floats, levels: Floats, observation: int, who: str) -> Slots:
    level = levels if np.ptp(levels) else float(levels[0])
    offered = {"policy": policy.copy(), "level": level, "observation": observation}
    with np.errstate(divide="ignore", invalid="ignore"):  # The log of a zero is refused below.
        returned = rule.start(**{name: offered[name] for name in argument_names(rule.start)})
    slots = {
        name: np.broadcast_to(np.asarray(values, np.float64), policy.shape)
        for name, values in new_slots(rule, "start", returned).items()
    }
    if not np.isfinite(list(slots.values())).all():
        _check_no_zeros(policy[None], who)
        raise ValueError(f"{type(rule).__name__}.start must give finite numbers, not {slots}")
    first = np.array(policy_of(rule, slots))
    # A rule may have a first policy of its own, but it must not pass for one that the user chose.
    if rule.learns and np.ptp(policy) and abs(first - policy).max() > SUM_TOLERANCE:
        raise ValueError(
            f"{who} cannot start from {policy.tolist()}, as {rule} would then play {first.round(6).tolist()}"
        )
    return slots


def _check_no_zeros(policies: Floats, who: str) -> None:
    if not policies.all():
        raise ValueError(
            f"the start of {who} is {policies[~policies.all(axis=-1)][0].tolist()}, but a "
            "learner of this kind cannot start pure or with a zero: "
            "every probability must be above 0, such as 0.001"
        )


def _length(value: Any) -> int:
    is_list = np.iterable(value) and isinstance(value, Sized) and not isinstance(value, str | dict | set)
    return len(value) if is_list else 0


def _player_starts(name: str, entries: list[Any], shape: tuple[int, ...]) -> Floats:
    if len(shape) == 2:
        return np.array([policy_table(name, entry, shape) for entry in entries])
    (actions,) = shape
    if actions == 2:
        entries = [entry if np.iterable(entry) else both_actions(name, entry) for entry in entries]
    for entry in entries:
        if _length(entry) != actions or np.iterable(entry[0]):
            raise ValueError(f"{name} must hold {actions} probabilities, not {reprlib.repr(entry)}")
    return checked_policy(name, entries, actions)


def policy_table(name: str, entry: Any, shape: tuple[int, ...]) -> Floats:
    """(observation, action), from a policy for each observation or from one for all.

    With two actions, and other than two observations, a list can hold each one's probability of the first.
    """
    table, (observations, actions) = finite_array(name, entry), shape
    if actions == 2 != observations and table.shape == (observations,):
        table = np.stack([table, 1 - table], axis=-1)
    if table.ndim > 1 and table.shape not in (shape, (1, actions)):
        raise ValueError(f"{name} must be one policy, or have the shape {shape}, not {table.shape}")
    return np.broadcast_to(checked_policy(name, table, actions), shape)


def _with_q_values(
    game: AnyGame, each: tuple[Slots, ...], q_init: Sequence[ArrayLike | None]
) -> tuple[Slots, ...]:
    if _length(q_init) != game.players:
        raise ValueError(
            f"q_init needs an entry for each of {game.players} players, not {reprlib.repr(q_init)}"
        )
    tables = {
        player: finite_array(f"q_init[{player}]", values)
        for player, values in enumerate(q_init)
        if values is not None
    }
    each_start = (
        len(table) for player, table in tables.items() if table.ndim > len(game.policy_shapes[player])
    )
    starts = max(each_start, default=1) or 1
    for player, table in tables.items():
        shape = game.policy_shapes[player]
        if "q_values" not in each[player]:
            raise ValueError(f"the rule of player {player} has no Q-values, so q_init[{player}] must be None")
        if table.shape not in (shape[-1:], shape, (1, *shape), (starts, *shape)):
            raise ValueError(
                f"q_init[{player}] must have the shape {shape} or {(starts, *shape)}, not {table.shape}"
            )
        each[player]["q_values"] = table
    return tuple(
        {name: np.broadcast_to(values, (starts, *shape)).copy() for name, values in slots.items()}
        for slots, shape in zip(each, game.policy_shapes, strict=True)
    )
