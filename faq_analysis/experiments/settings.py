"""An experiment's settings as plain values, which tell it apart from every other."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faq_agents import Rule
from faq_agents.rules.fingerprints import fingerprint
from faq_agents.rules.stored import describe_rule
from faq_env.games.game import Game


def describe_game(game: Game) -> dict[str, Any]:
    """The digest tells apart games that share a name."""
    digest = hashlib.sha256(game.payoffs.tobytes()).hexdigest()
    return {"name": game.name, "shape": game.shape, "payoffs_sha256": digest}


def describe_rules(rules: Sequence[Rule]) -> list[dict[str, Any]]:
    """A user's own rule is told by its code too."""
    descriptions = [describe_rule(rule) for rule in rules]
    for rule, description in zip(rules, descriptions, strict=True):
        if "class" in description:
            description["code"] = [fingerprint(rule.step_size), rule.updates_all_actions]
    return descriptions


def digest_file(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
