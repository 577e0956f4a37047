"""A game from the text of a TOML file."""

import inspect
import re
import reprlib
import tomllib
from typing import Any

from faq_env.formats.documents import known_keys, parse_toml
from faq_env.formats.single_table import KINDS, game_of_kind
from faq_env.formats.toml.entries import action_axes, first_lengths, label_counts, numbers_in, player_axis
from faq_env.games.any_game import BENCHMARKS, AnyGame, Benchmarks
from faq_env.games.catalogue import CATALOGUE, FAMILIES
from faq_env.games.game import Game, check_size
from faq_env.games.repeated import RepeatedGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.checks import one_of
from faq_env.support.text import shortened

Fields = dict[str, Any]

LAYOUTS = ("matrices", "cells", *KINDS)
COMMON_KEYS = ("name", "memory", "initial")
TABLE_KEYS = ("actions", *LAYOUTS, "action_values", "benchmarks")
STOCHASTIC_KEYS = ("actions", "states", "transitions", "rewards", "observations")
# Texts and comments are matched only to be left as they are.
SLIP = re.compile(r"""("(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|#.*)|[()]|[+-]?(?<![\d.])\d++ ?/ ?\d++""")
LONGEST_LINE_SHOWN = 200


def parse(text: str, name: str) -> AnyGame:
    """The game in a file's text, called `name` unless the file names it.

    >>> parse("cells = [[[1, 2]], [[3, 4]]]", "tiny").payoffs.tolist()
    [[[1.0], [3.0]], [[2.0], [4.0]]]
    """
    document = _document(text)
    fields = known_keys(document, {key.lower() for key in document})
    if "family" in fields:
        game = _of_family(fields)
    elif fields.keys() & {"transitions", "rewards", "states"}:
        game = _stochastic(known_keys(fields, (*COMMON_KEYS, *STOCHASTIC_KEYS)))
    else:
        game = _table(known_keys(fields, (*COMMON_KEYS, *TABLE_KEYS, "family", "transitions")))
    game, initial = game.replace(name=fields.get("name", name)), fields.get("initial")
    if isinstance(initial, list):
        initial = numbers_in("initial", initial, [(len(initial), "one for each state")])
    if "memory" in fields:
        if not isinstance(game, Game):
            raise ValueError(f"memory needs a game without states, not {game!r}")
        return RepeatedGame(game, fields["memory"], initial)
    if initial is None:
        return game
    if not game.has_states:
        raise ValueError("initial needs a game with states: give memory too")
    return game.replace(initial=initial)


def _of_family(fields: Fields) -> AnyGame:
    family = one_of("family", fields["family"], {**FAMILIES, **CATALOGUE})
    make = FAMILIES.get(family, lambda: CATALOGUE[family])
    parameters = inspect.signature(make).parameters
    known_keys(fields, (*parameters, "family", *COMMON_KEYS))
    if "seed" in parameters and "seed" not in fields:
        raise ValueError(f"{family} needs a seed, so that the file always gives the same game")
    return make(**{key: value for key, value in fields.items() if key in parameters})


def _stochastic(fields: Fields) -> StochasticGame:
    if missing := [key for key in ("transitions", "rewards") if key not in fields]:
        raise ValueError(f"a stochastic game needs transitions and rewards, found no {' or '.join(missing)}")
    states, *shape, _ = first_lengths("transitions", fields["transitions"])
    if "actions" in fields:
        shape = label_counts(fields["actions"])
    if not shape:
        raise ValueError("expected transitions[state][action of player 0]…[next state], found no actions")
    check_size(shape)
    axes = [(states, "one for each state"), *action_axes(shape), (states, "one for each next state")]
    reward_axes = [player_axis(shape), *axes]
    if len(first_lengths("rewards", fields["rewards"])) < len(reward_axes):
        reward_axes.pop()
    return StochasticGame(
        numbers_in("rewards", fields["rewards"], reward_axes, "rewards"),
        numbers_in("transitions", fields["transitions"], axes, "probabilities"),
        fields.get("observations"),
        actions=fields.get("actions"),
        state_labels=fields.get("states"),
    )


def _table(fields: Fields) -> Game:
    benchmarks = fields.get("benchmarks")
    if benchmarks is not None:
        if not isinstance(benchmarks, dict) or benchmarks.keys() != set(BENCHMARKS):
            raise ValueError(
                f"expected {', '.join(BENCHMARKS)} in benchmarks, found {reprlib.repr(benchmarks)}"
            )
        benchmarks = Benchmarks(**benchmarks)
    return _payoff_table(fields).replace(action_values=fields.get("action_values"), benchmarks=benchmarks)


def _payoff_table(fields: Fields) -> Game:
    layouts = [key for key in LAYOUTS if key in fields]
    if len(layouts) != 1:
        raise ValueError(f"expected one of {', '.join(LAYOUTS)}, found {' and '.join(layouts) or 'none'}")
    (layout,) = layouts
    table, actions = fields[layout], fields.get("actions")
    lengths = first_lengths(layout, table)
    if layout in KINDS:
        shape = lengths[:2]
    elif len(lengths) == 2 and lengths[layout == "cells"] > 1:
        raise ValueError(
            f"expected every player's payoffs in {layout}, found one table of numbers. If they are the row "
            f"player's, name the game's kind ({', '.join(KINDS)}), as in: "
            f"zero_sum = {shortened(repr(table), LONGEST_LINE_SHOWN)}"
        )
    else:
        shape = lengths[1:] if layout == "matrices" else lengths[:-1]
    if actions is not None:
        shape = label_counts(actions)
    check_size(shape)

    axes = action_axes(shape)
    if layout in KINDS:
        return game_of_kind(layout, numbers_in(layout, table, axes), layout, actions)
    if layout == "matrices":
        return Game(numbers_in(layout, table, [player_axis(shape), *axes]), actions=actions)
    return Game.from_cells(numbers_in(layout, table, [*axes, player_axis(shape)]), actions=actions)


def _document(text: str) -> dict[str, Any]:
    """The file's keys. If it has tuples or bare fractions, the error shows the line as TOML wants it."""

    def mend(slip: re.Match[str]) -> str:
        return slip[1] or {"(": "[", ")": "]"}.get(slip[0], f'"{slip[0]}"')

    try:
        return parse_toml(text)
    except tomllib.TOMLDecodeError as error:
        for number, line in enumerate(text.splitlines(), start=1):
            if (mended := SLIP.sub(mend, line)) != line:
                raise ValueError(
                    f"line {number}: TOML has square brackets for pairs, and quotes around fractions. "
                    f"Write: {shortened(mended.strip(), LONGEST_LINE_SHOWN)}"
                ) from error
        raise
