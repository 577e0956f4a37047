"""Results go to standard output, and progress to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress

from faq_env.support.text import printable

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """A function that takes the share of the work done. The bar appears at its first call."""
    bar = Progress(console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task(description, total=1.0)

    def show(share: float) -> None:
        bar.start()
        bar.update(task, completed=share)

    try:
        yield show
    finally:
        if bar.live.is_started:
            with suppress(IndexError):  # Ctrl-C came while rich was starting the bar.
                bar.stop()


def status(description: str) -> AbstractContextManager[object]:
    """A spinner on a terminal, for work whose length is not known."""
    return Console(stderr=True).status(description)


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
