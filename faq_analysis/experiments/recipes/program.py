"""The Python that runs an experiment."""

from collections import defaultdict
from typing import Any

import numpy as np

import faq_agents
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.recipes.ingredients import changed_parameters, game_source
from faq_analysis.experiments.run_outputs import is_read_as_play
from faq_analysis.theory.implied import why_no_fit, why_no_mean_field
from faq_env import Game, load_stateless_game


def as_program(experiment: Experiment, game_file: str | None = None) -> str:
    """A script that runs it, prints its fit and draws it. `game_file` is where its game came from."""
    game, rules = load_stateless_game(experiment.game), experiment.rules
    imports: defaultdict[str, set[str]] = defaultdict(set, faq_analysis={"Experiment", "overlay"})
    for kind in {*map(type, rules), *(type(each) for rule in rules for each in rule.schedules.values())}:
        is_built_in = getattr(faq_agents, kind.__name__, None) is kind
        imports["faq_agents" if is_built_in else kind.__module__].add(kind.__name__)
    if (source := game_source(game, game_file)) is None:
        imports["faq_env"].add("Game")

    calls = [_call(type(rule).__name__, changed_parameters(rule)) for rule in rules]
    arguments = [
        _game_call(game) if source is None else repr(source),
        calls[0] if len(set(calls)) == 1 else f"[{', '.join(calls)}]",
        *(f"{name}={value!r}" for name, value in experiment.changed_settings.items()),
    ]
    lines = ["experiment = Experiment(", *(f"    {argument}," for argument in arguments), ")"]
    lines.append("recording = experiment.run()")
    if not why_no_fit(rules, game):
        imports["faq_analysis"].add("fit")
        lines.append("print(fit(recording))")
    if experiment.count_play and is_read_as_play(game, rules):
        lines.append("overlay(recording, time_averaged=True)")
    else:
        lines.append(f"overlay(recording{'' if why_no_mean_field(rules, game) else ', mean_field=True'})")
    heading = [f"from {module} import {', '.join(sorted(imports[module]))}" for module in sorted(imports)]
    return "\n".join([*heading, "", *lines])


def _call(function: str, keywords: dict[str, Any]) -> str:
    return f"{function}({', '.join(f'{name}={value!r}' for name, value in keywords.items())})"


def _game_call(game: Game) -> str:
    cells = np.moveaxis(game.payoffs, 0, -1).tolist()
    return _call("Game.from_cells", {"cells": cells, "name": game.name, "actions": game.actions})
