"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

GAME_HELP = "A name from `faq games`, or a .toml, .csv or .nfg file."
GameName = Annotated[str, Argument(metavar="GAME", help=GAME_HELP)]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to write. [default: a folder under results/]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another experiment's results in DIR.")]


def was_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def refuse_others(context: Context, allowed: set[str], option: str) -> None:
    """Raise if the user gave any but the `allowed` parameters."""
    for parameter in context.command.params:
        if parameter.name not in allowed and was_given(context, parameter.name or ""):
            name = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar
            raise ValueError(f"{name} cannot go with {option}, which settles it")
