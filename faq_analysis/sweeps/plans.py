"""From a sweep's plan to its cells. docs/sweeps.md gives the format."""

import dataclasses
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from faq_agents import Rule, Schedule
from faq_agents.rules.registry import rule_class_of
from faq_agents.runs.start_sets import gather_starts
from faq_agents.runs.starts import Q_LEVELS
from faq_analysis.sweeps.cells import Cell
from faq_env import Game, load_game
from faq_env.formats.documents import known_keys, parse_toml
from faq_env.support.checks import number_in, one_of, true_or_false, whole_number
from faq_env.support.files import PathLike, reading_text

Plan = Mapping[str, Any] | PathLike

DEFAULTS = {
    "q_level": "neutral",
    "steps": 500_000,
    "runs": 16,
    "records": 101,
    "seed": 0,
    "count_play": False,
}
START_KEYS = ("starts", "grid_starts", "random_starts")
EXPLORATION = {"temperature", "epsilon"}
PLAYER_TABLE = re.compile(r"player_(0|[1-9]\d*)")
MOST_CELLS = 100_000


def cells_of(plan: Plan) -> list[Cell]:
    """The cells of a plan, given as a dict or as a TOML file's path, in the order of its grid."""
    if isinstance(plan, Mapping):
        return _cells(plan, Path())
    with reading_text(plan, "a sweep plan") as text:
        return _cells(parse_toml(text), Path(plan).parent)


def _cells(plan: Mapping[str, Any], folder: Path) -> list[Cell]:
    axes = _axes(plan)
    if (count := math.prod(map(len, axes.values()))) > MOST_CELLS:
        raise ValueError(f"a sweep has at most {MOST_CELLS:,} cells, not {count:,}")
    games = [_labelled_game(game, folder) for game in axes["game"]]
    # Games that share a name would be one in the table.
    shared = {label for label, count in Counter(label for label, _ in games).items() if count > 1}
    axes["game"] = [
        (f"{label} #{n}" if label in shared else label, game) for n, (label, game) in enumerate(games)
    ]
    for label, game in axes["game"]:
        if absent := [
            key for key in axes if (seat := PLAYER_TABLE.match(key)) and int(seat[1]) >= game.players
        ]:
            raise ValueError(f"{absent[0]} is of no player in {label!r}, which has {game.players}")
    cells = (_cell(dict(zip(axes, point, strict=True))) for point in itertools.product(*axes.values()))
    # A learner ignores an axis that it has no parameter for, so some points of the grid are one cell.
    return list({(repr(cell.labels), cell.key): cell for cell in cells}.values())


def _axes(plan: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each setting's values. A player's own are named as in "player_1.alpha"."""
    tables = {
        str(key).lower(): value for key, value in plan.items() if PLAYER_TABLE.fullmatch(str(key).lower())
    }
    for name, table in tables.items():
        if not isinstance(table, Mapping):
            raise ValueError(f"{name} must be a table, such as [{name}] in TOML, not {table!r}")
    settings = (item for table in (plan, *tables.values()) for item in table.items())
    classes = [
        _rule_class(own) for key, value in settings if str(key).lower() == "learner" for own in _listed(value)
    ]
    of_rules = [
        "learner",
        *dict.fromkeys(name for own in (_rule_class("faq"), *classes) for name in _fields(own)),
    ]

    given = known_keys(plan, ["game", *of_rules, *START_KEYS, *DEFAULTS, *(tables or ["player_1"])])
    if "game" not in given:
        raise ValueError('a plan needs a game, as in game = ["prisoners_dilemma"]')
    if "starts" in given:
        given["starts"] = starts = _listed(given["starts"])
        if not starts or any(isinstance(start, str) or not np.iterable(start) for start in starts):
            raise ValueError(f"starts must be a list of starts, as in [[0.2, 0.8]], not {starts!r}")
    for name in tables:
        given |= {f"{name}.{key}": value for key, value in known_keys(given.pop(name), of_rules).items()}
    axes = {key: [value] if key == "starts" else _listed(value) for key, value in given.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise ValueError(f"{empty[0]} is an empty list, which leaves no cell")
    return {"game": axes["game"], "learner": ["faq"]} | axes


def _cell(point: dict[str, Any]) -> Cell:
    label, game = point["game"]
    seats = [_rule(point, player) for player in range(game.players)]
    used = {"game", *START_KEYS, *DEFAULTS}.union(*(keys for _, keys in seats))
    arguments = {name: _checked(name, point.get(name, default)) for name, default in DEFAULTS.items()}
    listed, grid, random = map(point.get, START_KEYS)
    arguments["starts"] = gather_starts(game, listed, grid, random, arguments["seed"])
    shown = point | {"game": label} | {name: arguments[name] for name in DEFAULTS if name in point}
    labels = {
        key: _label(key, value) if key in used else None for key, value in shown.items() if key != "starts"
    }
    return Cell(labels, game, tuple(rule for rule, _ in seats), arguments)


def _rule(point: dict[str, Any], player: int) -> tuple[Rule, list[str]]:
    """The player's rule, and the plan's keys that it was made from."""
    prefix = f"player_{player}."
    own = {key.removeprefix(prefix): key for key in point if key.startswith(prefix)}
    shared = {key: key for key in point if not (key in EXPLORATION and own.keys() & EXPLORATION)}
    keys = shared | own
    rule_class = _rule_class(point[keys["learner"]])
    taken = {name: keys[name] for name in _fields(rule_class) if name in keys}
    if rule_class.updates_all_actions and "leniency" not in own:
        taken.pop("leniency", None)
    rule = rule_class(**{name: _parameter(point[key]) for name, key in taken.items()})
    return rule, [keys["learner"], *taken.values()]


def _checked(name: str, value: Any) -> Any:
    if name == "count_play":
        return true_or_false(name, value)
    if name == "q_level":
        return one_of(name, value.lower(), Q_LEVELS) if isinstance(value, str) else number_in(name, value)
    return whole_number(name, value, least=int(name in ("runs", "records")))


def _labelled_game(game: Any, folder: Path) -> tuple[str, Game]:
    if not isinstance(game, str | os.PathLike):
        loaded = load_game(game)
        return loaded.name, loaded
    return os.fspath(game), load_game(folder / game if Path(game).suffix else os.fspath(game).lower())


def _parameter(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return Schedule(**known_keys(value, _fields(Schedule)))


def _label(key: str, value: Any) -> Any:
    if key.endswith("learner"):
        return value.lower() if isinstance(value, str) else value.__name__
    if isinstance(value := _parameter(value), Schedule):
        points = "/".join(
            f"{step:.12g}:{own:.12g}" for step, own in zip(value.steps, value.values, strict=True)
        )
        return f"{points} {value.interpolation}"
    return value.item() if isinstance(value, np.generic) else value


def _rule_class(learner: Any) -> type[Rule]:
    return rule_class_of(learner.lower() if isinstance(learner, str) else learner)


def _fields(dataclass: type) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass)]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
