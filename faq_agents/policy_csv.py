"""Logged policies, as programs and spreadsheets save them. docs/policy-csv.md gives the format."""

import io
import itertools
from collections.abc import Sequence
from typing import Any

import pandas as pd

from faq_agents.recordings.recording import Recording
from faq_agents.tables.columns import KNOWN_NAMES, Columns, plain
from faq_agents.tables.frames import from_frame
from faq_env.formats.loading import GameLike, load_game
from faq_env.support.files import PathLike, reading_text
from faq_env.support.machine import check_ram

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 100


def read_policies(
    path: PathLike, game: GameLike, *, columns: Columns | None = None, players: Sequence[Any] | None = None
) -> Recording:
    """The recording in a CSV file of policies.

    `columns` gives the file's name for a role or an action, as in {"step": "time", "player_0/stag": "x"}.
    `players` lists the file's names for the players, in the game's order.
    """
    game = load_game(game)
    with reading_text(path, "a table of policies") as text:
        return from_frame(_table(text), game, columns=columns, players=players)


def _table(text: str) -> pd.DataFrame:
    """The cells as text, by line number."""
    lines = io.StringIO(text, newline=None).readlines() or ["\n"]

    def likeness_to_header(choice: tuple[int, str]) -> tuple[int, int]:
        names = set(map(plain, lines[choice[0]].split(choice[1]))) - {""}
        return len(names & KNOWN_NAMES) * (len(names) > 2), len(names)

    choices = itertools.product(range(min(len(lines), LINES_ABOVE_HEADER + 1)), SEPARATORS)
    above, separator = max(choices, key=likeness_to_header)
    width = 1 + max(line.count(separator) for line in lines)
    check_ram(4 * width * len(lines), f"{len(lines):,} lines of {width:,} cells", "log fewer")
    file = io.StringIO("".join(lines[above:]))
    as_typed: dict[str, Any] = {"dtype": str, "na_filter": False, "skip_blank_lines": False}
    cells = pd.read_csv(file, sep=separator, names=range(width), skipinitialspace=True, **as_typed)
    cells = (
        cells.apply(lambda column: column.str.strip()).set_axis(cells.index + above + 1).rename_axis("line")
    )
    header = cells.iloc[0]
    # Files that were joined end to end repeat their header.
    rows = cells[(cells != header).any(axis=1) & (cells != "").any(axis=1)]
    # pandas and R write their row numbers into a first column without a name.
    stray = rows.loc[:, (header == "") & (header.index > 0)].ne("").any(axis=1)
    if stray.any():
        raise ValueError(
            f"line {stray.idxmax()}: a value is in no named column. Decimal commas need semicolons"
        )
    return rows.mask(rows == "").set_axis(header, axis="columns").loc[:, (header != "").to_numpy()]
