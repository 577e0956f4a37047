"""Our own TOML game files. docs/game-files.md gives the format."""

import json
import re
import reprlib
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from faq_env.formats.documents import MAX_NESTING, TOO_DEEP, known_keys, parse_toml
from faq_env.formats.numbers import parse_number
from faq_env.formats.single_table import KINDS, game_of_kind
from faq_env.games.game import Game, check_size
from faq_env.support.arrays import Floats
from faq_env.support.text import exact_number, printable

LAYOUTS = ("matrices", "cells", *KINDS)
KEYS = ("name", "actions", *LAYOUTS)
# Texts and comments are matched only to be left as they are.
SLIP = re.compile(r"""("(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|#.*)|[()]|[+-]?(?<![\d.])\d++ ?/ ?\d++""")
LONGEST_LINE_SHOWN = 200


def parse(text: str, name: str) -> Game:
    """The game in a file's text, called `name` unless the file names it.

    >>> parse("cells = [[[1, 2]], [[3, 4]]]", "tiny").payoffs.tolist()
    [[[1.0], [3.0]], [[2.0], [4.0]]]
    """
    fields = known_keys(_document(text), KEYS)
    layouts = [key for key in LAYOUTS if key in fields]
    if len(layouts) != 1:
        raise ValueError(f"expected one of {', '.join(LAYOUTS)}, found {' and '.join(layouts) or 'none'}")
    (layout,) = layouts
    table, name, actions = fields[layout], fields.get("name", name), fields.get("actions")
    lengths = _first_lengths(layout, table)
    if layout in KINDS:
        shape = lengths[:2]
    elif len(lengths) == 2 and lengths[layout == "cells"] > 1:
        raise ValueError(
            f"expected every player's payoffs in {layout}, found one table of numbers. If they are the row "
            f"player's, name the game's kind ({', '.join(KINDS)}), as in: "
            f"zero_sum = {_shortened(repr(table))}"
        )
    else:
        shape = lengths[1:] if layout == "matrices" else lengths[:-1]
    if actions is not None:
        shape = _label_counts(actions)
    check_size(shape)

    axes = [(count, f"one for each action of player {player}") for player, count in enumerate(shape)]
    if layout in KINDS:
        return game_of_kind(layout, _payoffs(layout, table, axes), name, actions)
    per_player = (len(shape), "one for each player")
    if layout == "matrices":
        return Game(_payoffs(layout, table, [per_player, *axes]), name, actions)
    return Game.from_cells(_payoffs(layout, table, [*axes, per_player]), name, actions)


def lines(game: Game) -> Iterator[str]:
    """The layout `cells`, with a line for each action of the first player."""
    yield f"name = {_text(game.name)}"
    yield f"actions = {_text(game.actions)}"
    yield "cells = ["
    for row in game.payoffs.transpose(*range(1, game.players + 1), 0):
        yield f"    {_numbers(row)},"
    yield "]"


def _document(text: str) -> dict[str, Any]:
    """The file's keys. If it has tuples or bare fractions, the error shows the line as TOML wants it."""

    def mend(slip: re.Match[str]) -> str:
        return slip[1] or {"(": "[", ")": "]"}.get(slip[0], f'"{slip[0]}"')

    try:
        return parse_toml(text)
    except tomllib.TOMLDecodeError as error:
        for number, line in enumerate(text.splitlines(), start=1):
            if (mended := SLIP.sub(mend, line)) != line:
                raise ValueError(
                    f"line {number}: TOML has square brackets for pairs, and quotes around fractions. "
                    f"Write: {_shortened(mended.strip())}"
                ) from error
        raise


def _shortened(line: str) -> str:
    return printable(line if len(line) <= LONGEST_LINE_SHOWN else f"{line[:LONGEST_LINE_SHOWN]} …")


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
        isinstance(labels, list) and all(type(label) in (str, int) for label in labels) for labels in actions
    ):
        raise ValueError(
            'expected a list of labels for each player in actions, as in [["a", "b"], ["c", "d"]], '
            f"found {reprlib.repr(actions)}"
        )
    return [len(labels) for labels in actions]


def _payoffs(place: str, entries: Any, axes: Sequence[tuple[int, str]]) -> Any:
    """The entries as numbers. An error names the first place that has the wrong length, or no number."""
    if not axes:
        payoff = parse_number(entries) if isinstance(entries, str) else entries
        if type(payoff) not in (int, float):
            raise ValueError(
                f'expected a number, or a fraction such as "2/3", in {place}, found {reprlib.repr(entries)}'
            )
        return payoff
    (count, meaning), *inner = axes
    if not isinstance(entries, list) or len(entries) != count:
        found = len(entries) if isinstance(entries, list) else f"the value {reprlib.repr(entries)}"
        raise ValueError(
            f"expected {count} {'lists' if inner else 'payoffs'} in {place} ({meaning}), found {found}"
        )
    return [_payoffs(f"{place}[{index}]", entry, inner) for index, entry in enumerate(entries)]


def _text(value: Any) -> str:
    # JSON's strings and lists are TOML's too, except that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _numbers(table: Floats) -> str:
    if table.ndim == 0:
        return exact_number(float(table))
    return f"[{', '.join(map(_numbers, table))}]"
