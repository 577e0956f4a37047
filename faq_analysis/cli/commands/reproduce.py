"""`faq reproduce`."""

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_table, print_written, progress_bar


def reproduce(
    steps: options.Steps = 500_000,
    runs: options.Runs = 16,
    seed: options.Seed = 0,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run the paper's experiment, into figure.png and fit.csv.

    Three games, Q-learning and FAQ, and three levels of initial Q-values. Each row of the table is the
    average over eight starts.
    """
    from faq_analysis.experiments import paper
    from faq_analysis.experiments.folders import ResultsFolder
    from faq_analysis.experiments.paper_figure import paper_figure
    from faq_env.support.checks import whole_number

    settings = {"steps": whole_number("steps", steps), "runs": runs, "seed": seed}
    folder = ResultsFolder(out, "reproduce", settings, ("figure.png", "fit.csv"), overwrite)
    with progress_bar("Learning") as progress:
        cells = paper.reproduce(**settings, progress=progress)
    table = paper.tabulate(cells)
    written = folder.write(paper_figure(cells), table)
    print_table(table)
    print_written(written)
