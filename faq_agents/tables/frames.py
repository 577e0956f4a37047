"""A recording's policies as a tidy table, and back."""

import itertools
import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from faq_agents.recordings.recording import Recording
from faq_agents.runs.steps import MAX_STEPS
from faq_agents.tables import cells
from faq_agents.tables.columns import ROLES, Columns, long_table, unclear
from faq_env.formats.loading import GameLike, load_game
from faq_env.support.arrays import Floats
from faq_env.support.checks import SUM_TOLERANCE
from faq_env.support.layout import Layout, join

KEYS = ["start", "run", "step", "observation", "action"]
# 0.5 may be 0.504 rounded, but we do not take it for 0.54.
FEWEST_DECIMALS = 2
MOST_ROUNDING = 0.05
FLOAT16_ROUNDING = 2**-9


def to_frame(recording: Recording) -> pd.DataFrame:
    """A row for each start, run, step, player, any observation, and action. All are numbered from 0."""
    game, leading = recording.game, recording.policies[0].shape[:3]
    policies = join([policy.reshape(*leading, -1) for policy in recording.policies])
    layout = Layout([math.prod(shape) for shape in game.policy_shapes])
    start, run, record, slot = np.indices(policies.shape).reshape(4, -1)
    player = layout.owners[slot]
    observation, action = np.divmod(slot - layout.offsets[player], np.array(game.shape)[player])
    columns = (start, run, recording.steps[record], player, observation, action, policies.ravel())
    frame = pd.DataFrame(dict(zip(ROLES, columns, strict=True)))
    return frame if game.has_states else frame.drop(columns="observation")


def from_frame(
    frame: pd.DataFrame,
    game: GameLike,
    *,
    columns: Columns | None = None,
    players: Sequence[Any] | None = None,
) -> Recording:
    """The recording in a table of policies. `read_policies` explains the options."""
    game, columns, players = load_game(game), columns or {}, players or ()
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {reprlib.repr(frame)}")
    if not isinstance(columns, Mapping):
        raise TypeError(f"columns must map roles to names, as in {{'step': 'iter'}}, not {columns!r}")
    if isinstance(players, str) or len(players) not in (0, game.players):
        raise ValueError(f"players must list {game.players} names, in the game's order, not {players!r}")
    table = long_table(frame, game, columns, players)
    if table.empty:
        raise ValueError("the table has no rows")
    for role in table.columns:
        cells.refuse(table[role], table[role].isna(), "given")
    table = table.assign(
        start=cells.sortable(table["start"]),
        run=cells.sortable(table["run"]),
        step=cells.numbers(table["step"], MAX_STEPS, whole=True).astype(np.int64),
        player=cells.players(table["player"], game.players, players),
        probability=cells.numbers(table["probability"], 1 + SUM_TOLERANCE),
    )
    axes = [np.unique(table[key]).tolist() for key in KEYS[:3]]
    policies = []
    for player, labels in enumerate(game.actions):
        rows = table[table["player"] == player]
        rows = rows.assign(action=cells.actions(rows["action"], labels, player))
        seen = game.observation_labels(player) if game.has_states else ()
        rows["observation"] = cells.actions(rows["observation"], seen, player) if seen else 0
        for step in rows["step"][rows.duplicated(KEYS)].head(1):
            raise unclear(frame, f"player {player} has two policies at step {step}, as if of two runs", "run")
        given = rows.set_index(KEYS)["probability"]
        policy = _policies(given, [*axes, list(range(len(seen) or 1))], labels, player)
        policies.append(policy if seen else policy[..., 0, :])
    return Recording(game, np.array(axes[-1]), tuple(policies))


def _policies(given: pd.Series, axes: list[list[Any]], labels: Sequence[str], player: int) -> Floats:
    """One player's probabilities as (start, run, record, observation, action)."""

    def describe(place: Sequence[Any]) -> str:
        named = zip(KEYS, place, axes, strict=False)
        where = ", ".join(f"{key} {name}" for key, name, axis in named if len(axis) > 1 or key == "step")
        action = f"action {place[-1]} ({labels[place[-1]]!r}) of " if len(place) == len(KEYS) else ""
        return f"{action}player {player} at {where}"

    absent = sorted(set(range(len(labels))) - set(given.index.unique("action")))
    # If the others always sum to 1, the log is more likely of a smaller game.
    left_over = 1 - given.groupby(KEYS[:-1]).sum().to_numpy()
    implied = absent if len(absent) == 1 and (len(labels) == 2 or (left_over > 0.011).any()) else []
    grid = [*axes, [action for action in range(len(labels)) if action not in implied]]
    shape = [len(axis) for axis in grid]
    if len(given) < np.prod(shape, dtype=float):
        present = set(given.index)
        gap = next(place for place in itertools.product(*grid) if place not in present)
        raise ValueError(f"no row gives the probability of {describe(gap)}. Every run needs the same steps")
    policies = given.sort_index().to_numpy().reshape(shape)
    for action in implied:
        policies = np.insert(policies, action, left_over.clip(min=0).reshape(shape[:-1]), axis=-1)
    total = policies.sum(axis=-1)
    if len(wrong := np.argwhere(abs(total - 1) > _rounding(policies))):
        where = describe([axis[index] for axis, index in zip(axes, wrong[0], strict=True)])
        raise ValueError(f"the probabilities of {where} must sum to 1, but sum to {total[*wrong[0]]:.9g}")
    # A sum that is off only in its last bits is left alone, so that to_frame and back changes nothing.
    return policies / np.where(abs(total - 1) < 1e-12, 1.0, total)[..., None]


def _rounding(policies: Floats) -> Floats:
    """How far from 1 each sum may be, by the digits that its terms show."""
    rounding = np.zeros(policies.shape)
    for decimals in range(6, FEWEST_DECIMALS - 1, -1):
        rounding[np.isclose(policies.round(decimals), policies, rtol=1e-7, atol=0)] = 0.5 * 10.0**-decimals
    return np.minimum(rounding.sum(axis=-1), MOST_ROUNDING) + FLOAT16_ROUNDING
