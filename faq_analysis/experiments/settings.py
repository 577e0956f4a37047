"""An experiment's settings as plain values, which tell it apart from every other."""

import hashlib
from pathlib import Path
from typing import Any

from faq_env.games.game import Game


def describe_game(game: Game) -> dict[str, Any]:
    """The digest tells apart games that share a name."""
    digest = hashlib.sha256(game.payoffs.tobytes()).hexdigest()
    return {"name": game.name, "shape": game.shape, "payoffs_sha256": digest}


def digest_file(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
