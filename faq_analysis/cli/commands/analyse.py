"""`faq analyse`."""

from typing import Annotated

from typer import Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_written, progress_bar

BETWEEN_HELP = "The diagram's temperatures. [default: 1/100 to 1/2 of the payoffs' range, and --temperature]"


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

    It prints the flow's rest points, the Nash equilibria, the basins and the critical temperatures. It
    writes flow.png, bifurcation.png and, for a 2×2 game, basins.png.
    """
    import warnings

    import faq_analysis as analysis
    from faq_analysis.dynamics.free_parameter import telling_temperatures
    from faq_analysis.experiments.folders import ResultsFolder, folder_name
    from faq_analysis.experiments.settings import describe_game
    from faq_analysis.plots.canvas.style import figure_of

    flow = analysis.ReplicatorEntropy(game_name, temperature, leniency=leniency)
    game, between = flow.game, between or telling_temperatures(flow.game, temperature)
    has_map = game.shape == (2, 2)
    settings = {
        "temperature": temperature,
        "leniency": leniency,
        "between": between,
        "resolution": resolution,
    }
    files = ["flow.png", "bifurcation.png", *["basins.png"] * has_map]
    folder = ResultsFolder(
        out, folder_name(game, "analyse"), {"game": describe_game(game), **settings}, files, overwrite
    )
    # What a warning would say is printed with each result.
    with warnings.catch_warnings(action="ignore", category=analysis.IncompleteWarning):
        with progress_bar("Analysing") as progress:
            points = flow.rest_points()
            diagram = analysis.bifurcation(flow, "temperature", between)
            basins = analysis.basins(flow, resolution, progress=progress)
        equilibria = analysis.nash_equilibria(game)
        axes = [analysis.plot_flow(flow, nash=True), analysis.plot_bifurcation(diagram)]
        axes += [analysis.plot_basins(basins)] if has_map else []
    for ax in (axes[0], *axes[2:]):
        figure_of(ax).suptitle(
            f"τ = {temperature:g}" + f", leniency {leniency}" * (leniency > 1), size="medium"
        )
    written = folder.write(*map(figure_of, axes))
    print(points, equilibria, basins, diagram, sep="\n\n")
    print_written(written)
