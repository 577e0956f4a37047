"""What the cells of a log mean: numbers, players and actions."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from faq_agents.tables.columns import plain
from faq_env.support.arrays import Floats, Indices
from faq_env.support.text import printable

ORDINAL = r"^(?:(?:player|agent|action|p|a)[ .-]?)?([0-9]+)(?:\.0*)?$"
# One thousand in one country is one in another.
THOUSANDS_OR_DECIMALS = r"[1-9]\d{0,2}[.,]\d{3}"
SEATS = {"row": "0", "col": "1", "column": "1"}


def refuse(column: pd.Series, wrong: Any, rule: str) -> None:
    for row, value in column[np.asarray(wrong)].head(1).items():
        found = "empty" if pd.isna(value) else reprlib.repr(value)
        raise ValueError(
            f"{column.index.name or 'row'} {row}: the {column.name} must be {rule}, but is {found}"
        )


def numbers(column: pd.Series, most: float, whole: bool = False) -> Floats:
    values = column
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype(str)
        if whole:
            refuse(column, text.str.fullmatch(THOUSANDS_OR_DECIMALS), "free of thousands separators")
        text = text.str.replace(",", ".")
        # to_numeric finds the numbers, but would not give the nearest float.
        values = text.where(pd.to_numeric(text, errors="coerce").notna(), "nan")
    floats = values.to_numpy(float)
    good = (floats >= 0) & (floats <= most) & (not whole or floats == np.floor(floats))
    refuse(column, ~good, f"a {'whole ' * whole}number from 0 to {int(most):,}")
    return floats


def sortable(column: pd.Series) -> pd.Series:
    """Numbers if all are numbers, so that 2 comes before 10, and else text."""
    values = pd.to_numeric(column, errors="coerce")
    return values if values.notna().all() else column.astype(str)


def players(column: pd.Series, count: int, order: Sequence[Any]) -> Indices:
    """Each row's player, from a column of names, or of numbers from 0 or from 1."""
    codes, values = pd.factorize(column)
    spellings = [SEATS.get(plain(value), plain(value)) for value in values]
    names, seats = list(dict.fromkeys(spellings)), _ordinals(spellings)
    if order:
        seats = _places(values, order)
    elif not np.isnan(seats).all():
        seats = seats if 0 in seats else seats - 1
    # Logs list players in the game's order or in the alphabet's, so only their agreement settles it.
    elif len(names) == count and names == sorted(names):
        seats = _places(values, names)
    found = [str(value)[:40] for value in values[: count + 1]]
    option = f"players={found} (--players {printable(','.join(found))})"
    refuse(
        column,
        ~np.isin(seats, range(count))[codes],
        f"one of {count} players in a known order, as with {option}",
    )
    return seats[codes].astype(np.intp)


def actions(column: pd.Series, labels: Sequence[str], player: int) -> Indices:
    """Each row's action, from a column of labels, of all their initials, or of numbers from 0 or from 1."""
    codes, values = pd.factorize(column)
    valid, complete = range(len(labels)), len(values) == len(labels)
    by_label, from_zero = _places(values, labels), _ordinals([plain(value) for value in values])
    readings = [from_zero, from_zero - 1, *[_places(values, [label[:1] for label in labels])] * complete]
    if (by_label >= 0).all():
        readings = [pd.to_numeric(list(map(str, values)), errors="coerce"), by_label]
    fitting = [reading for reading in readings if np.isin(reading, valid).all()]
    names = reprlib.repr(list(labels))
    option = f"columns={{{labels[0]!r}: NAME}} (--column {labels[0]}=NAME)"
    if fitting and (fitting[0] != fitting[-1]).any() and not (complete and column.dtype.kind in "iuf"):
        found = reprlib.repr(values.tolist())
        raise ValueError(
            f"the {column.name}s of player {player} are ambiguous: match {found} to {names} with {option}"
        )
    best = max([*readings, by_label], key=lambda reading: np.isin(reading, valid)[codes].sum())
    rule = f"one of player {player}'s, all as numbers or all as {names}, or be named with {option}"
    refuse(column, ~np.isin(best, valid)[codes], rule)
    return best[codes].astype(np.intp)


def _ordinals(names: list[str]) -> Any:
    return pd.Series(names, dtype=str).str.extract(ORDINAL)[0].to_numpy(float)


def _places(values: pd.Index, names: Sequence[Any]) -> Indices:
    """Each value's place among `names`, or −1 unless it is there exactly once."""
    spell = plain if len(set(map(plain, names))) == len(names) else str
    places = pd.Series(range(len(names)), [spell(name) for name in names])
    places = places[~places.index.duplicated(keep=False)]
    return places.reindex([spell(value) for value in values], fill_value=-1).to_numpy().astype(np.intp)
