"""What a recipe has to say: all in which an experiment departs from the defaults."""

from typing import Any

from faq_agents import LearningRule
from faq_analysis.experiments.learners import default_parameters
from faq_env import CATALOGUE, Game


def changed_parameters(rule: LearningRule) -> dict[str, Any]:
    defaults = default_parameters(type(rule))
    values = {name: getattr(rule, name) for name in defaults}
    return {name: value for name, value in values.items() if value is not None and value != defaults[name]}


def game_source(game: Game, game_file: str | None) -> str | None:
    """What `load_game` takes to give this game, if anything does."""
    return game_file or (game.name if CATALOGUE.get(game.name) == game else None)
