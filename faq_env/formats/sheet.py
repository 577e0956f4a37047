"""A two-player payoff table, as a spreadsheet saves it in CSV. docs/game-files.md gives the format."""

import csv
import io
import re
import reprlib
from collections.abc import Callable
from typing import Any

from faq_env.formats.numbers import parse_number
from faq_env.formats.single_table import KINDS, game_of_kind
from faq_env.games.game import Game, check_size, default_labels

# Each row's cells, by its line number.
Rows = dict[int, list[str]]

SEPARATORS = "\t;|,"
# 1,000 is a thousand in one country and one in another.
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
POINT_BEFORE_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)")
UNMARKED = (
    "a table of single numbers does not say what the column player gets. Write zero-sum, symmetric or "
    'shared on a line above it, or give both payoffs in each cell, as in "3, 0"'
)


def parse(text: str, name: str) -> Game:
    """The game in a file's text.

    >>> parse("zero-sum,left,right\\nup,1,-2", "tiny").payoffs.tolist()
    [[[1.0, -2.0]], [[-1.0, 2.0]]]
    """
    captions, rows = _split_captions(_rows(text))
    corner = next(iter(rows.values()))[0]
    kinds = {_kind(cell) for cell in (*captions, corner)} - {""}
    if len(kinds) > 1:
        raise ValueError(f"expected one kind of game, found {' and '.join(sorted(kinds))}")
    has_pairs = not kinds and any(_pair(cell) for row in rows.values() for cell in row)
    rows, labels = _split_labels(rows, has_pairs)
    if has_pairs:
        return Game.from_cells(_payoffs(rows, _pair, 'two payoffs, as in "3, 0"'), name, labels)
    if kinds and all(_pair(cell) for row in rows.values() for cell in row):
        raise ValueError("each cell may be two payoffs. Remove the kind of game, or write decimal points")
    table = _payoffs(rows, _number, "a payoff such as 3, -0.5 or 1/3")
    if not kinds:
        raise ValueError(UNMARKED)
    return game_of_kind(kinds.pop(), table, name, labels)


def _rows(text: str) -> Rows:
    """The rows that are not empty, each up to its last cell that is not."""
    unquoted = re.sub(r'"[^"]*"', "", text).splitlines()
    separator = max(SEPARATORS, key=lambda mark: sum(mark in line for line in unquoted))
    if separator == ";" and (unclear := POINT_BEFORE_THOUSANDS.search(text)):
        raise ValueError(f"with semicolons, {unclear[0]} may be thousands. Drop its point, or add a final 0")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = {}
    try:
        for row in reader:
            while row and not row[-1].strip():
                row.pop()
            if row:
                rows[reader.line_num] = [cell.strip() for cell in row]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
    return rows


def _split_captions(rows: Rows) -> tuple[list[str], Rows]:
    """The lone texts above the table, such as a title or the column player's name, and the table."""
    captions, table = [], dict(rows)
    is_wide = any(len(row) > 2 for row in rows.values())
    for line, row in rows.items():
        if any(row[:-1]) or _number(row[-1]) is not None or _pair(row[-1]) or (row[1:] and not is_wide):
            break
        captions.append(table.pop(line)[-1])
    if not table:
        raise ValueError("expected a table of payoffs, found none")
    width = max(map(len, table.values()))
    check_size((max(len(table) - 1, 1), max(width - 1, 1)))
    table = {line: row + [""] * (width - len(row)) for line, row in table.items()}
    # The margin on the left is empty, or holds the row player's name.
    filled = [sum(map(bool, column)) for column in zip(*table.values(), strict=True)]
    margin = next((place for place, count in enumerate(filled) if count > (len(table) > 2)), 0)
    return captions, {line: row[margin:] for line, row in table.items()}


def _split_labels(rows: Rows, has_pairs: bool) -> tuple[Rows, list[list[str]]]:
    """The payoffs' cells, and each player's labels."""
    top, left = next(iter(rows.values())), [row[0] for row in rows.values()]
    if has_pairs:
        has_top, has_left = (not any(map(_pair, edge)) for edge in (top, left))
    elif not top[0] or _kind(top[0]):
        has_top = has_left = True
    else:
        has_top, has_left = (all(_number(cell) is None for cell in edge) for edge in (top, left))
    body = {line: row[has_left:] for line, row in list(rows.items())[has_top:]}
    given = [left[has_top:], top[has_left:]]
    check_size(shape := [len(labels) for labels in given])
    if (has_left and not all(given[0])) or (has_top and not all(given[1])):
        raise ValueError(
            f"expected a label for each row and column, found {reprlib.repr(given)}. "
            'Both payoffs go into one cell, in quotes if they hold a comma: "3, 0"'
        )
    if {labels[-1].lower() for labels in given} & {"total", "sum"}:
        raise ValueError("expected only actions, found a row or column of totals. Remove it")
    choices = zip(given, (has_left, has_top), default_labels(shape), strict=True)
    return body, [labels if present else list(default) for labels, present, default in choices]


def _payoffs(rows: Rows, read: Callable[[str], Any], expected: str) -> list[list[Any]]:
    table = []
    for line, row in rows.items():
        table.append(payoffs := [read(cell) for cell in row])
        if None in payoffs:
            raise ValueError(
                f"line {line}: expected {expected}, found {reprlib.repr(row[payoffs.index(None)])}"
            )
    return table


def _kind(cell: str) -> str:
    kind = re.sub(r"[ -]", "_", cell.lower().strip("# ").removesuffix(" game"))
    return kind if kind in KINDS else ""


def _number(cell: str) -> float | None:
    return None if THOUSANDS_OR_DECIMALS.fullmatch(cell) else parse_number(cell.replace(",", "."))


def _pair(cell: str) -> list[float | None] | None:
    """Both payoffs in a cell. A comma is a decimal comma only if something else stands between them."""
    inner = cell.strip("()[] ")
    for between in (r"\s*;\s*", r"\s*,\s+|\s+,", r"\s+", r",(?!0\d)"):
        if len(parts := re.split(between, inner)) == 2:
            payoffs = [_number(part) for part in parts]
            return None if None in payoffs else payoffs
    return None
