"""Starting the explorer, with or without its extra."""

import importlib.util
import os
from typing import Any

from faq_analysis.explorer.entries import FIRST_GAME
from faq_env import CATALOGUE, load_stateless_game
from faq_env.formats.loading import GameLike
from faq_env.support.checks import discrete_index

PORTS = 2**16
HOW_TO_INSTALL = (
    'the explorer needs its extra: run `pip install ".[explorer]"` in a clone of faq-learning, '
    'or `pip install "faq-learning[explorer]"` where it is installed'
)


def explore(game: GameLike | None = None, port: int = 0, *, in_frame: bool = True) -> Any:
    """Serve the explorer on this computer, in the background. A notebook shows what it returns as the page.

    The result has the page's `url`, and `stop()`. Port 0 is any free one. `in_frame` lets another page, such
    as a notebook, hold the explorer, whose address then has a secret in it.
    """
    port = discrete_index("port", port, PORTS)
    loaded = load_stateless_game(FIRST_GAME if game is None else game)
    if importlib.util.find_spec("bokeh") is None:
        raise ModuleNotFoundError(HOW_TO_INSTALL, name="bokeh")
    from faq_analysis.explorer.page.server import Explorer

    is_file = isinstance(game, str | os.PathLike) and game not in CATALOGUE
    return Explorer(loaded, str(game) if is_file else None, port, in_frame)
