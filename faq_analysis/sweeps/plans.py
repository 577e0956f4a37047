"""From a sweep's plan to its cells. docs/sweeps.md gives the format."""

import dataclasses
import itertools
import math
import numbers
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from faq_agents import LearningRule, Schedule
from faq_agents.rules.registry import rule_class_of
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.learners import parameters_of, rule_from, shared_with, types_of
from faq_analysis.experiments.simulation_settings import DEFAULT_LEARNER, SETTINGS
from faq_analysis.sweeps.cells import SweepCell, UserMeasure
from faq_env import Game, load_stateless_game
from faq_env.formats.documents import known_keys, parse_toml
from faq_env.support.files import PathLike, reading_text

Plan = Mapping[str, Any] | PathLike

# Their lists give the starts within every cell, and are no axes.
TABLES = {name for name, field in SETTINGS.items() if field.metadata["is_table"]}
PLAYER_TABLE = re.compile(r"player_(0|[1-9]\d*)")
MOST_CELLS = 100_000


def cells_of(plan: Plan, measures: tuple[UserMeasure, ...] = ()) -> list[SweepCell]:
    """The cells of a plan, given as a dict or as a TOML file's path, in the order of its grid."""
    if isinstance(plan, Mapping):
        return _cells(plan, Path(), measures)
    with reading_text(plan, "a sweep plan") as text:
        return _cells(parse_toml(text), Path(plan).parent, measures)


def _cells(plan: Mapping[str, Any], folder: Path, measures: tuple[UserMeasure, ...]) -> list[SweepCell]:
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
    cells = (
        _cell(dict(zip(axes, point, strict=True)), measures) for point in itertools.product(*axes.values())
    )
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
    learners = [
        learner for key, value in settings if str(key).lower() == "learner" for learner in _listed(value)
    ]
    classes = [_rule_class(learner) for learner in (DEFAULT_LEARNER, *learners)]
    parameters = [(rule_class, name) for rule_class in classes for name in parameters_of(rule_class)]
    of_rules = ["learner", *dict.fromkeys(name for _, name in parameters)]
    of_tuples = {name for rule_class, name in parameters if tuple in types_of(rule_class, name)}

    given = known_keys(plan, ["game", *of_rules, *SETTINGS, *(tables or ["player_1"])])
    if "game" not in given:
        raise ValueError('a plan needs a game, as in game = ["prisoners_dilemma"]')
    for name in tables:
        given |= {f"{name}.{key}": value for key, value in known_keys(given.pop(name), of_rules).items()}
    axes = {key: _axis(key.rpartition(".")[2], value, of_tuples) for key, value in given.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise ValueError(f"{empty[0]} is an empty list, which leaves no cell")
    return {"game": axes["game"], "learner": [DEFAULT_LEARNER]} | axes


def _axis(name: str, value: Any, of_tuples: Collection[str]) -> list[Any]:
    if name in TABLES:
        return [value]
    values = _listed(value)
    if name not in of_tuples:
        return values
    # [0, 5] is one pair, and [[0, 5], [0, 10]] an axis of two.
    if values and all(isinstance(entry, numbers.Real) for entry in values):
        values = [value]
    return [tuple(entry) if np.iterable(entry) else entry for entry in values]


def _cell(point: dict[str, Any], measures: tuple[UserMeasure, ...]) -> SweepCell:
    label, game = point["game"]
    seats = [_rule(point, player) for player in range(game.players)]
    settings = {name: value for name, value in point.items() if name in SETTINGS}
    experiment = Experiment(game, [rule for rule, _ in seats], **settings)
    used = {"game", *settings}.union(*(keys for _, keys in seats))
    shown = point | {"game": label} | {name: getattr(experiment, name) for name in settings}
    labels = {
        key: _label(key, value) if key in used else None for key, value in shown.items() if key not in TABLES
    }
    return SweepCell(labels, experiment, measures)


def _rule(point: dict[str, Any], player: int) -> tuple[LearningRule, list[str]]:
    """The player's rule, and the plan's keys that it was made from."""
    prefix = f"player_{player}."
    learner_key = f"{prefix}learner" if f"{prefix}learner" in point else "learner"
    rule_class = _rule_class(point[learner_key])
    individual = {
        name: _parameter(point[prefix + name]) for name in parameters_of(rule_class) if prefix + name in point
    }
    shared = {name: _parameter(point[name]) for name in shared_with(rule_class, point, individual)}
    return rule_from(rule_class, shared, individual), [
        learner_key,
        *shared,
        *(prefix + name for name in individual),
    ]


def _labelled_game(game: Any, folder: Path) -> tuple[str, Game]:
    if not isinstance(game, str | os.PathLike):
        loaded = load_stateless_game(game)
        return loaded.name, loaded
    return os.fspath(game), load_stateless_game(
        folder / game if Path(game).suffix else os.fspath(game).lower()
    )


def _parameter(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return Schedule(**known_keys(value, [field.name for field in dataclasses.fields(Schedule)]))


def _label(key: str, value: Any) -> Any:
    if key.endswith("learner"):
        return value.lower() if isinstance(value, str) else value.__name__
    if isinstance(value := _parameter(value), Schedule):
        points = "/".join(
            f"{step:.12g}:{level:.12g}" for step, level in zip(value.steps, value.values, strict=True)
        )
        return f"{points} {value.interpolation}"
    if isinstance(value, tuple):
        return ":".join(f"{entry:.12g}" for entry in value)
    return value.item() if isinstance(value, np.generic) else value


def _rule_class(learner: Any) -> type[LearningRule]:
    return rule_class_of(learner.lower() if isinstance(learner, str) else learner)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
