"""Our own TOML game files. docs/game-files.md gives the format."""

import json
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

from faq_env.formats.documents import MAX_NESTING, TOO_DEEP, known_keys, parse_toml
from faq_env.games.game import Game, check_size
from faq_env.support.arrays import Floats
from faq_env.support.text import exact_number

KEYS = ("name", "actions", "matrices", "cells")


def parse(text: str, name: str) -> Game:
    """The game in a file's text, called `name` unless the file names it.

    >>> parse("cells = [[[1, 2]], [[3, 4]]]", "tiny").payoffs.tolist()
    [[[1.0], [3.0]], [[2.0], [4.0]]]
    """
    fields = known_keys(parse_toml(text), KEYS)
    layouts = [key for key in ("matrices", "cells") if key in fields]
    if len(layouts) != 1:
        raise ValueError(f"expected either matrices or cells, found {'both' if layouts else 'neither'}")
    (layout,) = layouts
    table, actions = fields[layout], fields.get("actions")
    lengths = _first_lengths(layout, table)
    if actions is None:
        shape = lengths[1:] if layout == "matrices" else lengths[:-1]
    else:
        shape = _label_counts(actions)
    check_size(shape)

    axes = [(count, f"one for each action of player {player}") for player, count in enumerate(shape)]
    per_player = (len(shape), "one for each player")
    _check_counts(layout, table, [per_player, *axes] if layout == "matrices" else [*axes, per_player])
    make = Game if layout == "matrices" else Game.from_cells
    return make(table, fields.get("name", name), actions)


def lines(game: Game) -> Iterator[str]:
    """The layout `cells`, with a line for each action of the first player."""
    yield f"name = {_text(game.name)}"
    yield f"actions = {_text(game.actions)}"
    yield "cells = ["
    for row in game.payoffs.transpose(*range(1, game.players + 1), 0):
        yield f"    {_numbers(row)},"
    yield "]"


def _first_lengths(layout: str, table: Any) -> list[int]:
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


def _label_counts(actions: Any) -> list[int]:
    if not isinstance(actions, list) or not all(
        isinstance(own, list) and all(type(label) in (str, int) for label in own) for own in actions
    ):
        raise ValueError(
            'expected a list of labels for each player in actions, as in [["a", "b"], ["c", "d"]], '
            f"found {reprlib.repr(actions)}"
        )
    return [len(own) for own in actions]


def _check_counts(place: str, entries: Any, axes: Sequence[tuple[int, str]]) -> None:
    """Name the first place whose length is not its axis's, or that holds something other than numbers."""
    (count, meaning), *inner = axes
    if not isinstance(entries, list) or len(entries) != count:
        found = len(entries) if isinstance(entries, list) else f"the value {reprlib.repr(entries)}"
        raise ValueError(
            f"expected {count} {'lists' if inner else 'payoffs'} in {place} ({meaning}), found {found}"
        )
    for index, entry in enumerate(entries):
        if inner:
            _check_counts(f"{place}[{index}]", entry, inner)
        elif type(entry) not in (int, float):
            raise ValueError(f"expected a number in {place}[{index}], found {reprlib.repr(entry)}")


def _text(value: Any) -> str:
    # JSON's strings and lists are TOML's too, except that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _numbers(table: Floats) -> str:
    if table.ndim == 0:
        return exact_number(float(table))
    return f"[{', '.join(map(_numbers, table))}]"
