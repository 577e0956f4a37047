"""A round as a picture."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from faq_env.envs.rounds import Round, alternatives, play
from faq_env.games.any_game import AnyGame
from faq_env.support.text import shortened

# In pixels. Video encoders want multiples of 16.
WIDTH, ROW, MARGIN, GAP, LETTER = 640, 64, 96, 8, 10
DOTS_PER_INCH = 64
MOST_ACTIONS_SHOWN = 5
PLAYED, NOT_PLAYED = "#0072b2", "#e8e8e8"


def draw_round(game: AnyGame, rounds: int, last: Round) -> NDArray[np.uint8]:
    """A row per player, with what each of its actions would have earned, and the one it played in colour."""
    played = [int(action) for action in np.unravel_index(last.cell, game.shape)]
    height = ROW * (game.players + 1)
    figure = Figure((WIDTH / DOTS_PER_INCH, height / DOTS_PER_INCH), DOTS_PER_INCH, facecolor="white")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    ax.set_axis_off()

    def write(x: float, row: int, text: str, colour: str = "black") -> None:
        ax.text(x, (row + 0.5) * ROW, text, color=colour, size=14, ha="center", va="center", parse_math=False)

    write(WIDTH / 2, 0, _title(game, rounds, last))
    for player, labels in enumerate(game.actions):
        row = player + 1
        write(MARGIN / 2, row, f"player_{player}")
        rewards = alternatives(game, player, last)["action_rewards"]
        shown = min(len(labels), MOST_ACTIONS_SHOWN)
        first = min(max(played[player] - shown // 2, 0), len(labels) - shown)
        width = (WIDTH - MARGIN) / shown - GAP
        for action in range(first, first + shown):
            left = MARGIN + (action - first) * (width + GAP)
            lit = rounds > 0 and action == played[player]
            corner = (left, row * ROW + GAP / 2)
            ax.add_patch(Rectangle(corner, width, ROW - GAP, facecolor=PLAYED if lit else NOT_PLAYED))
            text = _shortened(labels[action], width) + (f"\n{rewards[action]:g}" if rounds else "")
            write(left + width / 2, row, text, "white" if lit else "black")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def _title(game: AnyGame, rounds: int, last: Round) -> str:
    title = _shortened(game.name, WIDTH - 2 * MARGIN) + (f", round {rounds}" if rounds else "")
    if not game.has_states:
        return title
    states = [last.state, int(play(game, last)[0])] if rounds else [last.state]
    return f"{title}\n" + " → ".join(
        _shortened(game.state_label(state), WIDTH / 2 - 4 * GAP) for state in states
    )


def _shortened(label: str, width: float) -> str:
    return shortened(label, int(width / LETTER))
