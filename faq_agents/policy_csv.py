"""Logged policies, as programs and spreadsheets save them. docs/policy-csv.md gives the format."""

import csv
import io
import itertools
from collections.abc import Iterator

import pandas as pd

from faq_agents.recordings.frames import COLUMNS, column_names, from_frame
from faq_agents.recordings.recording import Recording
from faq_env.formats.loading import GameLike, load_game
from faq_env.support.files import PathLike, reading_text

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 100
# One thousand in one country is one in another.
THOUSANDS_OR_DECIMALS = r"[1-9]\d{0,2}[.,]\d{3}"


def read_policies(path: PathLike, game: GameLike) -> Recording:
    """The recording in a CSV file with the columns of `Recording.to_frame`."""
    game = load_game(game)
    with reading_text(path, "a table of policies") as text:
        return from_frame(_with_decimal_points(_table(text)), game)


def _table(text: str) -> pd.DataFrame:
    """The cells as text, by line number."""
    file = io.StringIO(text, newline=None)
    header_line, separator, header = _find_header(file)
    # pandas and R write their row numbers into a first column without a name.
    named = [place for place, name in enumerate(header) if name]
    names = column_names(header[place] for place in named)
    allowed = {0, *named}
    rows = {}
    for line, cells in _rows(file, separator, header_line):
        if stray := [cell for place, cell in enumerate(cells) if cell and place not in allowed]:
            hint = ". Decimal commas need semicolons between the columns" if separator == "," else ""
            raise ValueError(f"line {line}: the value {stray[0][:40]!r} is in no named column{hint}")
        # Files that were joined end to end repeat their header.
        if [cell.lower() for cell in cells] != header:
            rows[line] = [cells[place] or None if place < len(cells) else None for place in named]
            if None in rows[line]:
                break  # from_frame refuses this row, so the rest need no memory.
    index = pd.Index(list(rows), name="line")
    return pd.DataFrame(list(rows.values()), index, names, dtype=object)


def _find_header(file: io.StringIO) -> tuple[int, str, list[str]]:
    """The number, the separator and the names of the first line that names three of our columns."""
    for line, text in enumerate(itertools.islice(file, LINES_ABOVE_HEADER + 1), start=1):
        for separator in SEPARATORS:
            names = [name.strip().strip('"').strip().lower() for name in text.split(separator)]
            if len(set(names) & set(COLUMNS)) >= 3:
                return line, separator, names
    raise ValueError(
        "no header names the columns step, player, action and probability, "
        "with commas, semicolons or tabs between them"
    )


def _rows(file: io.StringIO, separator: str, lines_read: int) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not empty."""
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield lines_read + reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {lines_read + reader.line_num}: {error}") from None


def _with_decimal_points(table: pd.DataFrame) -> pd.DataFrame:
    steps, probabilities = table["step"].astype("string"), table["probability"].astype("string")
    if len(unclear := steps[steps.str.fullmatch(THOUSANDS_OR_DECIMALS, na=False)]):
        raise ValueError(
            f"line {unclear.index[0]}: the step {unclear.iloc[0]!r} is ambiguous. "
            "Write steps without thousands separators or decimals"
        )
    return table.assign(step=steps.str.replace(",", "."), probability=probabilities.str.replace(",", "."))
