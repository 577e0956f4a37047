"""An option for each of an experiment's settings."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from faq_analysis.experiments.simulation_settings import SETTINGS

Command = Callable[..., None]

SINGULAR = {"starts": "start"}


def takes_settings(*, but: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command these options, which arrive in its `**settings`, ahead of its keyword-only ones."""

    def add_options(command: Command) -> Command:
        declared = inspect.signature(command).parameters.values()
        parameters = [
            *(parameter for parameter in declared if parameter.kind is parameter.POSITIONAL_OR_KEYWORD),
            *(_parameter(name) for name in SETTINGS if name not in but),
            *(parameter for parameter in declared if parameter.kind is parameter.KEYWORD_ONLY),
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return add_options


def parse_settings(given: Mapping[str, Any], players: int) -> dict[str, Any]:
    """The options' values as `Experiment` takes them. It checks them."""
    settings = {
        name: _number_or_text(value) if isinstance(value, str) else value for name, value in given.items()
    }
    if texts := given.get("starts"):
        settings["starts"] = [_parse_start(text, players) for text in texts]
    if texts := given.get("q_init"):
        settings["q_init"] = _parse_q_init(texts, players)
    return settings


def _parameter(name: str) -> inspect.Parameter:
    field = SETTINGS[name]
    option, summary = "--" + SINGULAR.get(name, name).replace("_", "-"), field.metadata["summary"]
    annotation: Any
    if field.metadata["is_table"]:
        annotation = Annotated[list[str] | None, Option(option, metavar="NUMBERS", help=summary)]
    elif field.type is bool:
        annotation = Annotated[
            bool, Option(f"{option}/--no-{option[2:]}" if field.default else option, help=summary)
        ]
    else:
        # As text, since a count may be written 1e6, and a level as a number or a name.
        metavar = "INTEGER" if field.type in (int, int | None) else "VALUE"
        annotation = Annotated[str | None, Option(option, metavar=metavar, help=summary)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )


def _number_or_text(text: str) -> float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _parse_groups(option: str, text: str) -> list[list[float]]:
    try:
        return [[float(number) for number in group.split(",")] for group in text.split(":")]
    except ValueError:
        raise ValueError(f"{option} takes numbers, as in 0.5,0.5:0.2,0.8, not {text!r}") from None


def _parse_start(text: str, players: int) -> list[float] | list[list[float]]:
    groups = _parse_groups("--start", text)
    if len(groups) == 1 and len(groups[0]) == players:
        return groups[0]
    if len(groups) != players:
        raise ValueError(
            f"--start needs an entry for each of {players} players, as in 0.2,0.8 or 0.5,0.5:0.2,0.3,0.5, "
            f"not {text!r}"
        )
    return groups


def _parse_q_init(texts: list[str], players: int) -> list[Any]:
    """Each text is a start, and the result has the players first. A player without Q-values is left empty."""
    starts = [
        [_parse_groups("--q-init", entry)[0] if entry.strip() else None for entry in text.split(":")]
        for text in texts
    ]
    for text, start in zip(texts, starts, strict=True):
        if len(start) != players:
            raise ValueError(
                f"--q-init needs an entry for each of {players} players, as in 1,0:0,1, not {text!r}"
            )
    if len(starts) == 1:
        return starts[0]
    return [entries if any(entries) else None for entries in zip(*starts, strict=True)]
