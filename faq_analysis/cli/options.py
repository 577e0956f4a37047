"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

GAME_HELP = "A name from `faq games`, or a .toml, .csv or .nfg file."
GameName = Annotated[str, Argument(metavar="GAME", help=GAME_HELP)]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to write. [default: a folder under results/]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another experiment's results in DIR.")]


def refuse_others(context: Context, allowed: set[str], option: str) -> None:
    """Raise if the user gave any but the `allowed` parameters."""
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name not in allowed and source is not None and source.name != "DEFAULT":
            name = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar
            raise ValueError(f"{name} cannot go with {option}, which settles it")
