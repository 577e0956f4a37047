"""An option for each of an experiment's settings."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Annotated, Any

from typer import Context, Option

from faq_analysis.cli.options import was_given
from faq_analysis.experiments.simulation_settings import SETTINGS
from faq_env.games.any_game import AnyGame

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


def typed_settings(context: Context, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's settings that the user gave."""
    return {name: value for name, value in settings.items() if was_given(context, name)}


def parse_memory(text: str | None) -> Any:
    """One number, or one each with commas between or, as a sweep's table writes them, colons."""
    if text is None:
        return None
    each = [_number_or_text(entry) for entry in text.replace(":", ",").split(",")]
    return each if len(each) > 1 else each[0]


def parse_settings(given: Mapping[str, Any], game: AnyGame | None = None) -> dict[str, Any]:
    """The options' values as `Experiment` takes them. It checks them. Starts and Q-values need the `game`."""
    settings = {
        name: _number_or_text(value) if isinstance(value, str) else value for name, value in given.items()
    }
    if "memory" in given:
        settings["memory"] = parse_memory(given["memory"])
    if game is not None and (texts := given.get("starts")):
        settings["starts"] = [_parse_start(text, game) for text in texts]
    if game is not None and (texts := given.get("q_init")):
        settings["q_init"] = _parse_q_init(texts, game)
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


def _parse_entry(option: str, entry: str, text: str, game: AnyGame) -> list[Any]:
    """One player's part of `text`: a number per action, or a row of them for each observation."""
    try:
        rows = [[float(number) for number in row.split(",")] for row in entry.split("/")]
    except ValueError:
        raise ValueError(f"{option} takes numbers, as in 0.5,0.5:0.2,0.8, not {text!r}") from None
    if len(rows) > 1 and not game.has_states:
        raise ValueError(f"{option} takes a / only between observations, and {game!r} has none: {text!r}")
    return rows if len(rows) > 1 else rows[0]


def _parse_start(text: str, game: AnyGame) -> list[Any]:
    entries = [_parse_entry("--start", entry, text, game) for entry in text.split(":")]
    if len(entries) == 1 and "/" not in text and len(entries[0]) == game.players:
        return entries[0]
    if len(entries) != game.players:
        raise ValueError(
            f"--start needs an entry for each of {game.players} players, as in 0.2,0.8 or "
            f"0.5,0.5:0.2,0.3,0.5, not {text!r}"
        )
    return entries


def _parse_q_init(texts: list[str], game: AnyGame) -> list[Any]:
    """Each text is a start, and the result has the players first. A player without Q-values is left empty."""
    starts = [
        [_parse_entry("--q-init", entry, text, game) if entry.strip() else None for entry in text.split(":")]
        for text in texts
    ]
    for text, start in zip(texts, starts, strict=True):
        if len(start) != game.players:
            raise ValueError(
                f"--q-init needs an entry for each of {game.players} players, as in 1,0:0,1, not {text!r}"
            )
    if len(starts) == 1:
        return starts[0]
    for start in starts if game.has_states else ():
        # A list of the starts' single rows would be read as one start, with a row for each observation.
        for player, entry in enumerate(start):
            if entry and not isinstance(entry[0], list):
                start[player] = [entry] * game.observation_counts[player]
    return [entries if any(entries) else None for entries in zip(*starts, strict=True)]
