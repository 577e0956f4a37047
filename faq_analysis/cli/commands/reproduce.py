"""`faq reproduce`."""

from typing import Any

from faq_analysis.cli import options
from faq_analysis.cli.setting_options import parse_settings, takes_settings
from faq_analysis.cli.terminal import print_table, print_written, progress_bar
from faq_analysis.experiments.simulation_settings import SimulationSettings


# The initial Q-values are what the experiment varies.
@takes_settings(but=("q_level", "q_init", "memory", "until_stable"))
def reproduce(*, out: options.Out = None, overwrite: options.Overwrite = False, **given: Any) -> None:
    """Run the paper's experiment, into figure.png and fit.csv.

    Three games, Q-learning and FAQ, and three levels of initial Q-values. Each row of the table is the
    average over the starts: eight, unless you give others.
    """
    from faq_analysis.experiments import paper
    from faq_analysis.experiments.folders import ResultsFolder
    from faq_analysis.experiments.paper_figure import paper_figure
    from faq_env import load_game

    settings = SimulationSettings(**parse_settings(given, load_game(paper.GAMES[0])))
    folder = ResultsFolder(out, "reproduce", paper.describe(settings), ("figure.png", "fit.csv"), overwrite)
    with progress_bar("Learning") as progress:
        panels = paper.reproduce(settings, progress)
    table = paper.tabulate(panels)
    written = folder.write(paper_figure(panels), table)
    print_table(table)
    print_written(written)
