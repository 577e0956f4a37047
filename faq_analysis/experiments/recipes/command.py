"""The `faq run` line of an experiment."""

import hashlib
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents import LearningRule, Schedule
from faq_agents.rules.registry import LEARNER_NAMES
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.recipes.ingredients import changed_parameters, game_source
from faq_analysis.experiments.simulation_settings import SETTINGS
from faq_env import load_stateless_game
from faq_env.formats import toml
from faq_env.support.text import exact_number


def as_command(experiment: Experiment, game_file: str | None = None) -> str:
    """Text for a POSIX shell. A game that is not in the catalogue or in `game_file` is first written out.

    >>> from faq_agents import FAQ, Hedge
    >>> as_command(Experiment("stag_hunt", [FAQ(gamma=0.5), Hedge()], starts=[(0.2, 0.8)]))
    'faq run stag_hunt --learner faq,hedge --gamma 0.5, --start 0.2,0.8'
    """
    game = load_stateless_game(experiment.game)
    source, preamble = game_source(game, game_file), ""
    if source is None:
        text = "\n".join(toml.lines(game))
        # Named after its contents, so that it replaces no other game.
        source = f"game-{hashlib.sha256(text.encode()).hexdigest()[:8]}.toml"
        preamble = f"cat > {source} <<'END'\n{text}\nEND\n"
    source = f"./{source}" if source.startswith("-") else source
    options = [*_rule_options(experiment.rules), *_setting_options(experiment)]
    return preamble + shlex.join(["faq", "run", source, *options])


def _rule_options(rules: Sequence[LearningRule]) -> list[str]:
    learners = [
        LEARNER_NAMES.get(kind, f"{kind.__module__}:{kind.__qualname__}") for kind in map(type, rules)
    ]
    words, changes = ["--learner", _for_players(learners)], list(map(changed_parameters, rules))
    for name in dict.fromkeys(name for each in changes for name in each):
        text = _for_players([_parameter_text(each[name]) if name in each else "" for each in changes])
        words += ["--parameter", f"{name}={text}"] if name in SETTINGS else [_option(name), text]
    interpolations = {schedule.interpolation for rule in rules for schedule in rule.schedules.values()}
    if len(interpolations) > 1:
        raise ValueError("a command has one --interpolation, so it cannot mix linear and geometric schedules")
    return words + ["--interpolation", "geometric"] * ("geometric" in interpolations)


def _setting_options(experiment: Experiment) -> list[str]:
    words = []
    for name, value in experiment.changed_settings.items():
        if name == "starts":
            words += [word for start in value for word in ("--start", _start_text(start))]
        elif name == "q_init":
            tables = [np.atleast_2d(() if table is None else table) for table in value]
            starts = max(map(len, tables))
            each = zip(*(np.broadcast_to(table, (starts, table.shape[1])) for table in tables), strict=True)
            words += [word for start in each for word in ("--q-init", _groups_text(start))]
        elif isinstance(value, bool):
            words.append(_option(name if value else f"no_{name}"))
        else:
            words += [_option(name), _parameter_text(value)]
    return words


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _for_players(texts: list[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else ",".join(texts)


def _parameter_text(value: Any) -> str:
    if isinstance(value, Schedule):
        return "/".join(map(_parameter_text, zip(value.steps, value.values, strict=True)))
    if isinstance(value, tuple):
        return ":".join(map(_parameter_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return exact_number(value) if isinstance(value, float) else str(value)


def _start_text(start: Sequence[Any]) -> str:
    if not any(map(np.iterable, start)):
        return _groups_text([start])
    return _groups_text([entry if np.iterable(entry) else (entry, 1 - entry) for entry in start])


def _groups_text(groups: Sequence[Any]) -> str:
    return ":".join(",".join(exact_number(float(number)) for number in group) for group in groups)
