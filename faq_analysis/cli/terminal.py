"""Results go to standard output, and progress to standard error."""

import codecs
import io
import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from faq_env.support.text import printable

if TYPE_CHECKING:
    import pandas as pd


# A log cannot redraw a bar, so it gets a line now and then.
SECONDS_TO_FIRST_LINE = 0.5
SECONDS_BETWEEN_LINES = 30
ASCII_SPINNER = "line"
ASCII_SIGNS = {
    "−": "-",
    "–": "-",
    "×": "x",
    "·": "*",
    "±": "+-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "…": "...",
    "→": "->",
}


def spell_out_what_cannot_be_encoded() -> None:
    """Where the output's encoding lacks a character, as cp1252 lacks τ, write "tau" and do not fail."""
    codecs.register_error("faq_spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="faq_spell_out")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character = error.object[error.start]
    greek = re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(character, ""))
    return greek[1].lower() if greek else ASCII_SIGNS.get(character, ascii(character)[1:-1]), error.start + 1


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """A function that takes the share of the work done. The bar appears at its first call."""
    columns = (SpinnerColumn(ASCII_SPINNER), *Progress.get_default_columns(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task(description, total=1.0)
    next_line = time.monotonic() + SECONDS_TO_FIRST_LINE

    def show(share: float) -> None:
        nonlocal next_line
        bar.start()
        bar.update(task, completed=share)
        if not bar.console.is_interactive and time.monotonic() >= next_line:
            print_note(f"{description}: {share:.0%}")
            next_line = time.monotonic() + SECONDS_BETWEEN_LINES

    try:
        yield show
    finally:
        if bar.live.is_started:
            with suppress(IndexError):  # Ctrl-C came while rich was starting the bar.
                bar.stop()


def status(description: str) -> AbstractContextManager[object]:
    """A spinner on a terminal, for work whose length is not known."""
    return Console(stderr=True).status(description, spinner=ASCII_SPINNER)


def print_table(table: "pd.DataFrame") -> None:
    """The measures, which follow the column `start` if there is one, get four decimals."""
    from faq_analysis.experiments.folders import map_text

    settings = table.columns[: list(table).index("start") if "start" in table else 0]
    shown = map_text(table, printable)
    formats = {name: "{:.10g}".format for name in settings if table[name].dtype == float}
    print(shown.to_string(index=False, formatters=formats, float_format="{:.4f}".format, na_rep="-"))


def print_note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_written(paths: Iterable[Path]) -> None:
    for path in paths:
        print_note(f"Wrote {path}")
