"""`faq analyse`."""

from typing import Annotated

from typer import Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_written, progress_bar, status

BETWEEN_HELP = "The diagram's temperatures. [default: around the critical ones]"


def analyse(
    game_name: options.GameName,
    temperature: Annotated[float, Option(help="Boltzmann temperature.")] = 0.1,
    leniency: Annotated[int, Option(help="Rewards of which a player keeps the largest.")] = 1,
    between: Annotated[tuple[float, float] | None, Option(metavar="LOW HIGH", help=BETWEEN_HELP)] = None,
    resolution: Annotated[int, Option(help="The basins come from the square of this many starts.")] = 100,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Map a game's learning dynamics.

    It prints the flow's rest points, the Nash equilibria, the basins, the critical temperatures and the
    Pareto optima. It writes flow.png, bifurcation.png and, for a 2×2 game, basins.png.
    """
    with status("Loading"):
        from faq_analysis.dynamics.portrait import portray
        from faq_analysis.experiments.folders import ResultsFolder, folder_name
        from faq_analysis.experiments.settings import describe_game
        from faq_analysis.measures.outcomes.payoffs import describe_optima
        from faq_analysis.plots.flow_plot import plot_portrait
        from faq_analysis.theory.flows import ReplicatorEntropy
        from faq_env.formats.loading import load_stateless_game

    flow = ReplicatorEntropy(load_stateless_game(game_name), temperature, leniency=leniency)
    settings = {
        "game": describe_game(flow.game),
        "temperature": temperature,
        "leniency": leniency,
        "between": between,
        "resolution": resolution,
    }
    files = ["flow.png", "bifurcation.png", *["basins.png"] * (flow.game.shape == (2, 2))]
    folder = ResultsFolder(out, folder_name(flow.game, "analyse"), settings, files, overwrite)
    with progress_bar("Analysing") as progress:
        portrait = portray(flow, between, resolution, progress)
    with status("Drawing"):
        written = folder.write(*plot_portrait(portrait))
    print(portrait, describe_optima(flow.game), sep="\n\n")
    print_written(written)
