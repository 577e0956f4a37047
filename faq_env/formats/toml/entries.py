"""The nested lists of a TOML game file, with errors that name the place."""

import reprlib
from collections.abc import Sequence
from typing import Any

from faq_env.formats.documents import MAX_NESTING, TOO_DEEP
from faq_env.formats.numbers import parse_number

# A list's length, and what its entries stand for.
Axis = tuple[int, str]


def action_axes(shape: Sequence[int]) -> list[Axis]:
    return [(count, f"one for each action of player {player}") for player, count in enumerate(shape)]


def player_axis(shape: Sequence[int]) -> Axis:
    return len(shape), "one for each player"


def first_lengths(layout: str, table: Any) -> list[int]:
    """The length of the table, of its first entry, of that one's first entry, and so on."""
    lengths, entry = [], table
    while isinstance(entry, list):
        lengths.append(len(entry))
        entry = entry[0] if entry else None
    if len(lengths) > MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if len(lengths) < 2:
        raise ValueError(f"expected lists within a list in {layout}, found {reprlib.repr(table)}")
    return lengths


def label_counts(actions: Any) -> list[int]:
    if not isinstance(actions, list) or not all(
        isinstance(labels, list) and all(type(label) in (str, int) for label in labels) for labels in actions
    ):
        raise ValueError(
            'expected a list of labels for each player in actions, as in [["a", "b"], ["c", "d"]], '
            f"found {reprlib.repr(actions)}"
        )
    return [len(labels) for labels in actions]


def numbers_in(place: str, entries: Any, axes: Sequence[Axis], kind: str = "payoffs") -> Any:
    """The entries as numbers. An error names the first place that has the wrong length, or no number."""
    if not axes:
        number = parse_number(entries) if isinstance(entries, str) else entries
        if type(number) not in (int, float):
            raise ValueError(
                f'expected a number, or a fraction such as "2/3", in {place}, found {reprlib.repr(entries)}'
            )
        return number
    (count, meaning), *inner = axes
    if not isinstance(entries, list) or len(entries) != count:
        found = len(entries) if isinstance(entries, list) else f"the value {reprlib.repr(entries)}"
        raise ValueError(
            f"expected {count} {'lists' if inner else kind} in {place} ({meaning}), found {found}"
        )
    return [numbers_in(f"{place}[{index}]", entry, inner, kind) for index, entry in enumerate(entries)]
