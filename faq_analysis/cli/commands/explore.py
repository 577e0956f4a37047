"""`faq explore`."""

import warnings
import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_note


def explore(
    game_name: Annotated[str | None, Argument(metavar="[GAME]", help=options.GAME_HELP)] = None,
    port: Annotated[int, Option(metavar="N", help="[default: any free one]", show_default=False)] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
) -> None:
    """Open a page on which to play with games and learners.

    It is served to this computer only, until Ctrl-C. Its Save button writes under results/.
    """
    from faq_analysis.explorer import launch
    from faq_analysis.rest_points.points import IncompleteWarning

    # The page itself says what a search has missed.
    warnings.simplefilter("ignore", IncompleteWarning)
    try:
        explorer = launch.explore(game_name, port, in_frame=False)
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from None
    with suppress(KeyboardInterrupt):
        print(explorer.url, flush=True)
        print_note("The explorer is at that address. Press Ctrl-C to stop it.")
        if not no_browser:
            webbrowser.open(explorer.url)
        explorer.wait()
    explorer.stop()
