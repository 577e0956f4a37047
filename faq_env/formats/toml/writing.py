"""A game as the lines of a TOML file."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.text import exact_number


def lines(game: AnyGame) -> Iterator[str]:
    if isinstance(game, RepeatedGame):
        yield from _table_lines(game.stage)
        yield f"memory = {_text(game.memory)}"
    elif isinstance(game, StochasticGame):
        yield from _stochastic_lines(game)
    elif isinstance(game, Game):
        yield from _table_lines(game)
    else:
        raise TypeError(f"only a Game, a RepeatedGame or a StochasticGame can be saved, not {game!r}")
    if (initial := game.arguments().get("initial")) is not None:
        yield f"initial = {_numbers(initial)}"


def _table_lines(game: Game) -> Iterator[str]:
    yield from _names(game)
    yield from _rows("cells", np.moveaxis(game.payoffs, 0, -1))
    if game.action_values is not None:
        yield from _rows("action_values", game.action_values)
    if game.benchmarks is not None:
        for key, values in game.benchmarks.arguments().items():
            yield f"benchmarks.{key} = {_numbers(values)}"


def _stochastic_lines(game: StochasticGame) -> Iterator[str]:
    yield from _names(game)
    yield f"states = {_text(game.state_labels)}"
    yield f"observations = {_numbers(game.observations)}"
    yield from _rows("transitions", game.transitions)
    yield from _rows("rewards", game.rewards[..., 0] if game.rewards.shape[-1] == 1 else game.rewards)


def _names(game: AnyGame) -> Iterator[str]:
    yield f"name = {_text(game.name)}"
    yield f"actions = {_text(game.actions)}"


def _rows(key: str, rows: Iterable[NDArray[Any]]) -> Iterator[str]:
    yield f"{key} = ["
    for row in rows:
        yield f"    {_numbers(row)},"
    yield "]"


def _text(value: Any) -> str:
    # JSON's strings and lists are TOML's too, except that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _numbers(table: NDArray[Any]) -> str:
    if table.ndim == 0:
        return exact_number(float(table))
    return f"[{', '.join(map(_numbers, table))}]"
