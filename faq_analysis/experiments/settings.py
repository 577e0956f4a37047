"""An experiment's settings as plain values, which tell it apart from every other."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from faq_analysis.experiments.simulation_settings import UNLISTED_IF_NONE
from faq_env.formats.arrays import game_to_arrays
from faq_env.games.any_game import AnyGame
from faq_env.support import defaults


def describe_game(game: AnyGame) -> dict[str, Any]:
    """The digests tell apart games that share a name."""
    header, arrays = game_to_arrays(game)
    memory = {"memory": header["memory"]} if "memory" in header else {}
    digests = {
        f"{name}_sha256": hashlib.sha256(array.tobytes()).hexdigest() for name, array in arrays.items()
    }
    return {"name": game.name, "shape": game.shape, **memory, **digests}


def describe_settings(settings: Mapping[str, Any], game: AnyGame) -> dict[str, Any]:
    """Without states, leaving out `records` is the same as giving their default."""
    listed = {
        name: value for name, value in settings.items() if value is not None or name not in UNLISTED_IF_NONE
    }
    if listed["records"] is None and not game.has_states:
        listed["records"] = defaults.RECORDS
    return listed


def digest_file(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
