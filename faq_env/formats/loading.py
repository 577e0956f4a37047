"""From whatever names a game to the `Game`, and from a game to a file."""

import os
import reprlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from numpy.typing import ArrayLike

from faq_env.formats import nfg, sheet, toml
from faq_env.games.any_game import AnyGame, NeedsNoStatesError
from faq_env.games.catalogue import CATALOGUE
from faq_env.games.conversion import from_nashpy, from_open_spiel, from_quantecon
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.support.checks import one_of
from faq_env.support.files import MAX_TEXT_BYTES, PathLike, atomic_write, reading_text

GameLike = AnyGame | PathLike

WRITTEN_FORMATS = {".nfg": nfg, ".toml": toml}
FORMATS = {**WRITTEN_FORMATS, ".csv": sheet, ".tsv": sheet}
WAYS_IN = (
    "Save a spreadsheet as CSV, and export a Gambit tree as .nfg. Read anything else in Python, "
    "and pass each player's table to Game.from_matrices"
)


def load_game(game: GameLike) -> AnyGame:
    """The game with this catalogue name, or in this .nfg, .toml or .csv file.

    A game of ours is returned as it is, and a game of Nashpy, OpenSpiel or QuantEcon is converted.

    >>> load_game("stag_hunt").actions[0]
    ('stag', 'hare')
    """
    if isinstance(game, AnyGame):
        return game
    if isinstance(game, str) and not Path(game).suffix:
        return CATALOGUE[one_of("game", game, CATALOGUE)]
    if isinstance(game, str | os.PathLike):
        file_format = _format_of(game, FORMATS, WAYS_IN)
        with reading_text(game, "a game") as text:
            return file_format.parse(text, Path(game).stem)
    if hasattr(game, "payoff_matrices"):
        return from_nashpy(game)
    if hasattr(game, "num_distinct_actions"):
        return from_open_spiel(game)
    if hasattr(game, "payoff_arrays"):
        return from_quantecon(game)
    raise TypeError(
        f"game must be a Game, a catalogue name or a file's path, not {reprlib.repr(game)}. "
        "Game.from_matrices and Game.from_cells make one from payoffs"
    )


def load_stateless_game(game: GameLike) -> Game:
    """As `load_game`, for whatever has no meaning in a game with states."""
    loaded = load_game(game)
    if not isinstance(loaded, Game):
        raise NeedsNoStatesError(loaded)
    return loaded


def repeated(
    game: GameLike, memory: int | Sequence[int] = 1, initial: ArrayLike | None = None
) -> RepeatedGame:
    """The game played again and again by players who see the last `memory` rounds: one number, or one each.

    `initial` is what they remember at first: a state's number or label, or a distribution (else uniform).

    >>> repeated("prisoners_dilemma").observation_labels(0)
    ('CC', 'CD', 'DC', 'DD')
    """
    return RepeatedGame(load_stateless_game(game), memory, initial)


def save_game(game: GameLike, path: PathLike) -> None:
    """Write a .nfg or .toml file, atomically, from which `load_game` gives the same game, bit for bit.

    Gambit's .nfg has room for the name, the labels and the payoffs only.
    """
    game = load_game(game)
    file_format = _format_of(path, WRITTEN_FORMATS, "Only these keep any game exactly")
    if game.has_states and file_format is nfg:
        raise ValueError(f"a .nfg file holds a game without states, not {game!r}: save it as .toml")
    with atomic_write(path) as file:
        for line in file_format.lines(game):
            file.write(f"{line}\n".encode())
            if file.tell() > MAX_TEXT_BYTES:
                raise ValueError(
                    f"{game!r} needs more than the {MAX_TEXT_BYTES:,} bytes that a game file may have. "
                    "numpy.save keeps its arrays at any size"
                )


def _format_of(path: PathLike, formats: dict[str, ModuleType], advice: str) -> ModuleType:
    if (suffix := Path(path).suffix.lower()) not in formats:
        raise ValueError(
            f"a game file's name must end in {' or '.join(formats)}, not {os.fspath(path)!r}. {advice}"
        )
    return formats[suffix]
