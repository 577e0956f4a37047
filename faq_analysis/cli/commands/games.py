"""`faq games`."""

from typing import Annotated

from typer import Argument

from faq_analysis.cli.options import GAME_HELP
from faq_env import CATALOGUE, load_game
from faq_env.games.catalogue import SUMMARIES
from faq_env.support.text import aligned


def games(
    game_name: Annotated[str | None, Argument(metavar="GAME", help=GAME_HELP)] = None,
) -> None:
    """List the catalogue, or print one game's tables."""
    if game_name is not None:
        print(load_game(game_name))
        return
    rows = [[name, "x".join(map(str, game.shape)), SUMMARIES[name]] for name, game in CATALOGUE.items()]
    print(aligned(rows))
