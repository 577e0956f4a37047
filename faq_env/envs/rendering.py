"""The last round, in each render mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import logger
from numpy.typing import NDArray

from faq_env.games.game import Game
from faq_env.support.checks import one_of
from faq_env.support.text import printable

Frame = str | NDArray[np.uint8] | None

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 4}


def checked_render_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render_round(game: Game, mode: str | None, rounds: int, cell: int) -> Frame:
    """Round number `rounds`, whose joint action has the place `cell` in a flattened payoff table."""
    if mode is None:
        logger.warn("render() does nothing unless the environment is made with a render_mode")
        return None
    played = [int(action) for action in np.unravel_index(cell, game.shape)]
    if mode == "rgb_array":
        from faq_env.envs.drawing import draw_round

        return draw_round(game, rounds, played)
    text = _describe_round(game, rounds, played) if rounds else str(game)
    if mode == "ansi":
        return text
    print(text)
    return None


def _describe_round(game: Game, rounds: int, played: Sequence[int]) -> str:
    moves = (
        f"player_{player} plays {printable(game.actions[player][action])} "
        f"and gets {game.payoffs[player, *played]:g}"
        for player, action in enumerate(played)
    )
    return f"round {rounds}: {'; '.join(moves)}"
