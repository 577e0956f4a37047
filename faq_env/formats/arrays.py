"""Any game as a header for JSON and some named arrays, for recordings and digests."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame, Benchmarks
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.checks import one_of
from faq_env.support.layout import Layout, join

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

KINDS = ("table", "repeated", "stochastic")


def game_to_arrays(game: AnyGame) -> tuple[Header, Arrays]:
    """The header names the game's `kind`. An array that would only hold a default is left out."""
    header: Header = {"kind": "table", "name": game.name, "actions": list(map(list, game.actions))}
    if isinstance(game, Game):
        return header, _table_arrays(game)
    if isinstance(game, RepeatedGame):
        header |= {"kind": "repeated", "name": game.stage.name, "memory": list(game.memory)}
        arrays = _table_arrays(game.stage)
    elif isinstance(game, StochasticGame):
        header |= {"kind": "stochastic", "state_labels": list(game.state_labels)}
        arrays = {"state_rewards": game.rewards, "transitions": game.transitions}
        arrays["state_observations"] = game.observations
    else:
        raise TypeError(f"only a Game, a RepeatedGame or a StochasticGame can be saved, not {game!r}")
    if (initial := game.arguments()["initial"]) is not None:
        arrays["initial_states"] = initial
    return header, arrays


def game_from_arrays(header: Mapping[str, Any], arrays: MutableMapping[str, NDArray[Any]]) -> AnyGame:
    """The game that `game_to_arrays` took apart. Its arrays are taken out of `arrays`, and no others."""
    kind = one_of("kind of game", header["kind"], KINDS)
    if kind == "table":
        return _table(header, arrays)
    initial = arrays.pop("initial_states", None)
    if kind == "repeated":
        return RepeatedGame(_table(header, arrays), header["memory"], initial)
    return StochasticGame(
        arrays.pop("state_rewards"),
        arrays.pop("transitions"),
        arrays.pop("state_observations"),
        initial,
        header["name"],
        header["actions"],
        header["state_labels"],
    )


def _table_arrays(game: Game) -> Arrays:
    arrays = {"payoffs": game.payoffs}
    if game.action_values is not None:
        arrays["action_values"] = join(game.action_values)
    if game.benchmarks is not None:
        arrays["benchmarks"] = np.stack(list(game.benchmarks.arguments().values()))
    return arrays


def _table(header: Mapping[str, Any], arrays: MutableMapping[str, NDArray[Any]]) -> Game:
    payoffs = arrays.pop("payoffs")
    values, benchmarks = arrays.pop("action_values", None), arrays.pop("benchmarks", None)
    return Game(
        payoffs,
        header["name"],
        header["actions"],
        None if values is None else Layout(payoffs.shape[1:]).split(values),
        None if benchmarks is None else Benchmarks(*benchmarks),
    )
