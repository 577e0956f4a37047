"""What the columns of a log mean. docs/policy-csv.md shows the layouts."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from faq_env.games.any_game import AnyGame

Columns = Mapping[str, Any]

# A role's own name comes before these others.
ROLES = {
    "start": (),
    "run": ("seed", "trial", "run id"),
    "step": ("steps", "episode", "round", "iteration", "iter", "epoch", "t", "timestep", "global step"),
    "player": ("agent", "player id", "agent id"),
    "observation": ("state", "obs"),
    "action": ("strategy",),
    "probability": ("prob", "p", "pi", "policy"),
}
KNOWN_NAMES = set(ROLES).union(*ROLES.values())
FILLER = r"(?:[ .-]|(?:probability|probs?|policy|pi|p|x|action|a)(?![a-z]))*?"
NUMBERED_PLAYER = r"(?:(?:player|agent|p)[ .-]?)?\d++"
NOT_A_NAME = (
    "p|pi|policy|prob|probability|player|agent|action|q|r|v|value|rewards?|returns?|payoff|loss|count"
)
NAMED_PLAYER = rf"(?!(?:{NOT_A_NAME})(?![a-z]))[^\W\d]++"


def plain(name: Any) -> str:
    return re.sub(r"[\s_/:,'\"()\[\]]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def long_table(frame: pd.DataFrame, game: AnyGame, columns: Columns, players: Sequence[Any]) -> pd.DataFrame:
    """The table with a column for each role, and so a row for each probability."""
    if {plain(name) for name in frame.index.names} & (KNOWN_NAMES - set(map(plain, frame.columns))):
        frame = frame.reset_index()
    found = {role: _find(frame, role, columns) for role in ROLES if game.has_states or role != "observation"}
    table = pd.DataFrame({role: frame[name] for role, name in found.items() if name is not None})
    table = table.assign(**{role: 0 for role in ("start", "run") if role not in table})
    for role in ("step", "observation") if game.has_states else ("step",):
        if role not in table:
            raise unclear(frame, f"no column gives the {role}", role)
    meanings = {plain(name): str(role) for role, name in columns.items() if role not in ROLES}
    if {"player", "action", "probability"} <= set(table):
        renamed = {action: meanings.get(plain(action), action) for action in table["action"].unique()}
        return table.assign(action=table["action"].map(renamed))

    keys = [found.get(role) for role in ("start", "run", "step", "player", "observation")]
    names = [meanings.get(plain(name), "") if meanings else name for name in frame.columns]
    headers = pd.Series([plain(name) for name in names])[[name not in keys for name in frame.columns]]
    for pattern in _header_patterns(game, players, "player" in table):
        slots = headers.str.extract(f"^{FILLER}{pattern}{FILLER}$").dropna()
        parts = [table.assign(**slots.loc[place], probability=frame.iloc[:, place]) for place in slots.index]
        if parts:
            return pd.concat(parts).dropna(subset="probability")
    slot = game.actions[0][0] if "player" in table else f"player_0/{game.actions[0][0]}"
    missing = next(role for role in found if role not in table)
    raise unclear(frame, f"no column gives the {missing}, or is named like {slot!r}", missing, slot)


def _find(frame: pd.DataFrame, role: str, columns: Columns) -> Any:
    if role in columns and columns[role] in (None, ""):
        return None
    taken = [plain(name) for other, name in columns.items() if other != role]
    for spellings in [[plain(columns[role])]] if role in columns else [[role], ROLES[role]]:
        names = [name for name in frame.columns if plain(name) in spellings and plain(name) not in taken]
        if len(names) > 1:
            raise unclear(frame, f"the {role} could be {names[0]!r} or {names[1]!r}", role)
        if names:
            return names[0]
    if role in columns:
        raise unclear(frame, f"no column is called {columns[role]!r}", role)
    return None


def _header_patterns(game: AnyGame, players: Sequence[Any], has_player_column: bool) -> list[str]:
    """The ways in which headers may name an action, and its player, from the surest to the least sure."""
    labels = dict.fromkeys(plain(label) for labels in game.actions for label in labels)
    label = "|".join(map(re.escape, labels))
    initial = "|".join(re.escape(label[:1]) for label in labels)
    actions = [rf"(?P<action>{label}|\d++(?:\.0)?)", f"(?P<action>{initial})"]
    if has_player_column:
        return actions
    seats = ["|".join(re.escape(plain(name)) for name in players)] if players else []
    seats = [f"(?P<player>{names})" for names in (*seats, NUMBERED_PLAYER, NAMED_PLAYER)]
    action_first = f"(?P<action>{label}){FILLER}{seats[0]}"
    surest, *others = (seat + FILLER + action for action in actions for seat in seats)
    return [surest, action_first, *others]


def unclear(frame: pd.DataFrame, cause: str, *roles: str) -> ValueError:
    options = [f"columns={{{role!r}: NAME}} (--column {role}=NAME)" for role in roles]
    found = ", ".join(repr(str(name)[:40]) for name in frame.columns[:30])
    return ValueError(f"{cause}. The columns are {found}. Name one with {' or '.join(options)}")
