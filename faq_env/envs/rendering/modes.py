"""The last round, in each render mode."""

from typing import Any

import numpy as np
from gymnasium import logger
from numpy.typing import NDArray

from faq_env.envs.rounds import Round, play
from faq_env.games.any_game import AnyGame
from faq_env.support.checks import one_of
from faq_env.support.text import printable

Frame = str | NDArray[np.uint8] | None

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 4}


def checked_render_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render_round(game: AnyGame, mode: str | None, rounds: int, last: Round) -> Frame:
    """`last` is round number `rounds`. Before the first, only its state counts."""
    if mode is None:
        logger.warn("render() does nothing unless the environment is made with a render_mode")
        return None
    if mode == "rgb_array":
        from faq_env.envs.rendering.drawing import draw_round

        return draw_round(game, rounds, last)
    text = _describe_round(game, rounds, last) if rounds else _describe_start(game, last.state)
    if mode == "ansi":
        return text
    print(text)
    return None


def _describe_start(game: AnyGame, state: int) -> str:
    return f"{game}\nfirst state: {printable(game.state_label(state))}" if game.has_states else str(game)


def _describe_round(game: AnyGame, rounds: int, last: Round) -> str:
    next_state, rewards = play(game, last)
    moves = "; ".join(
        f"player_{player} plays {printable(game.actions[player][action])} and gets {rewards[player]:g}"
        for player, action in enumerate(np.unravel_index(last.cell, game.shape))
    )
    if not game.has_states:
        return f"round {rounds}: {moves}"
    before, after = (printable(game.state_label(int(state))) for state in (last.state, next_state))
    return f"round {rounds} ({before} → {after}): {moves}"
