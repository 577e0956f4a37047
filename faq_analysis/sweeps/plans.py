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
from faq_env import AnyGame, load_game
from faq_env.formats.documents import known_keys, parse_toml
from faq_env.support.files import PathLike, reading_text

Plan = Mapping[str, Any] | PathLike

# Their lists give the starts within every cell, and are no axes.
TABLES = {name for name, field in SETTINGS.items() if field.metadata["is_table"]}
PLAYER_TABLE = re.compile(r"player_(0|[1-9]\d*)")
DECAY_KEYS = ("start", "rate", "floor")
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
    """Each setting's values. Those inside a table are named as in "player_1.alpha" and "epsilon.rate"."""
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
    axes: dict[str, list[Any]] = {}
    for key, value in given.items():
        if key not in SETTINGS and _is_decay(value):
            axes |= {f"{key}.{name}": _listed(part) for name, part in _decay_arguments(value).items()}
        else:
            axes[key] = _axis(key.rpartition(".")[2], value, of_tuples)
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
    return [_as_tuples(entry) for entry in values]


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if np.iterable(value) and not isinstance(value, str) else value


def _cell(point: dict[str, Any], measures: tuple[UserMeasure, ...]) -> SweepCell:
    label, game = point["game"]
    seats = [_rule(_with_decays_joined(point), player) for player in range(game.players)]
    settings = {name: value for name, value in point.items() if name in SETTINGS}
    experiment = Experiment(game, [rule for rule, _ in seats], **settings)
    used = {"game", *settings}.union(*(keys for _, keys in seats))
    shown = point | {"game": label} | {name: getattr(experiment, name) for name in settings}
    labels = {
        key: _label(key, value) if key in used or _decay_of(key) in used else None
        for key, value in shown.items()
        if key not in TABLES
    }
    return SweepCell(labels, experiment, measures)


def _is_decay(value: Any) -> bool:
    return isinstance(value, Mapping) and any(str(key).lower() in DECAY_KEYS for key in value)


def _decay_arguments(value: Mapping[str, Any]) -> dict[str, Any]:
    arguments = known_keys(value, DECAY_KEYS)
    if not arguments.keys() >= {"start", "rate"}:
        raise ValueError(f"a decay needs a start and a rate, as in {{start = 1, rate = 4e-6}}, not {value!r}")
    return arguments


def _decay_of(key: str) -> str | None:
    """The parameter of whose decay this axis is a part, if it is."""
    parameter, _, part = key.rpartition(".")
    return parameter if parameter and part in DECAY_KEYS and not PLAYER_TABLE.fullmatch(parameter) else None


def _with_decays_joined(point: dict[str, Any]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for key, value in point.items():
        if parameter := _decay_of(key):
            joined.setdefault(parameter, {})[key.rpartition(".")[2]] = value
        else:
            joined[key] = value
    return joined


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


def _labelled_game(game: Any, folder: Path) -> tuple[str, AnyGame]:
    if not isinstance(game, str | os.PathLike):
        loaded = load_game(game)
        return loaded.name, loaded
    return os.fspath(game), load_game(folder / game if Path(game).suffix else os.fspath(game).lower())


def _parameter(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    if _is_decay(value):
        return Schedule.decay(**_decay_arguments(value))
    return Schedule(**known_keys(value, [field.name for field in dataclasses.fields(Schedule)]))


def _label(key: str, value: Any) -> Any:
    if key.endswith("learner"):
        return value.lower() if isinstance(value, str) else value.__name__
    if _is_decay(value):
        arguments = _decay_arguments(value)
        return ":".join(["decay", *(f"{arguments[name]:.12g}" for name in DECAY_KEYS if name in arguments)])
    if isinstance(value := _parameter(value), Schedule):
        points = "/".join(
            f"{step:.12g}:{level:.12g}" for step, level in zip(value.steps, value.values, strict=True)
        )
        return f"{points} {value.interpolation}"
    if isinstance(value, tuple) and value and isinstance(value[0], tuple):
        return "/".join(_label(key, row) for row in value)
    if isinstance(value, tuple):
        return ":".join(f"{entry:.12g}" for entry in value)
    return value.item() if isinstance(value, np.generic) else value


def _rule_class(learner: Any) -> type[LearningRule]:
    return rule_class_of(learner.lower() if isinstance(learner, str) else learner)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
