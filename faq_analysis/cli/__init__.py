"""The `faq` command. It only parses, calls and prints.

Commands import the library when they run, so that `faq --help` is quick.
"""

import importlib
import pkgutil
import sys
import warnings

import typer

from faq_analysis.cli import commands
from faq_analysis.cli.arguments import CarefulCommand
from faq_analysis.cli.terminal import print_note, spell_out_what_cannot_be_encoded

MISTAKE = 2

app = typer.Typer(
    help="Study how reinforcement learners behave in matrix games.",
    add_completion=False,
    rich_markup_mode=None,
)
for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    app.command(cls=CarefulCommand)(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line on standard error."""
    arguments = sys.argv[1:] if arguments is None else arguments
    spell_out_what_cannot_be_encoded()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say(str(message))
            return (
                typer.main.get_command(app).main(arguments or ["--help"], "faq", standalone_mode=False) or 0
            )
    except (typer.TyperException, TypeError, ValueError, OSError, MemoryError) as error:
        _say(error.format_message() if hasattr(error, "format_message") else str(error))
        return MISTAKE


def _say(message: str) -> None:
    print_note(f"faq: {' '.join(message.split())}")
