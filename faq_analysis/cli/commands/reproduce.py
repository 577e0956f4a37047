"""`faq reproduce`."""

from typing import Annotated, Any

from typer import Argument, Context

from faq_analysis.cli import options
from faq_analysis.cli.setting_options import parse_settings, takes_settings, typed_settings
from faq_analysis.cli.terminal import print_table, print_written, progress_bar
from faq_analysis.experiments.simulation_settings import SimulationSettings
from faq_env.support.checks import one_of


# These are what an experiment varies, or what makes it the one that was published.
@takes_settings(but=("q_level", "q_init", "memory", "until_stable"))
def reproduce(
    context: Context,
    name: Annotated[str, Argument(metavar="EXPERIMENT", help="One of the above.")] = "paper",
    *,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    **given: Any,
) -> None:
    """Repeat a published experiment, into figure.png and a table.

    paper: Kaisers & Tuyls (2010). Three games, Q-learning and FAQ, and three levels of initial Q-values.
    Each row of the table is the average over the starts: eight, unless you give others.

    memory: the same question in the prisoner's dilemma with a round of memory. Q-learning, FAQ and a batch
    learner, over the model with equal rates. By default it makes 8 runs of 1,000,000 steps.

    collusion: Calvano, Calzolari, Denicolò & Pastorello (2020). Their Table I beside ours, and how a price
    cut is punished. By default it makes 1,000 runs, each until it is stable or for 1e9 steps.
    """
    from faq_analysis.experiments.folders import ResultsFolder
    from faq_analysis.experiments.reproductions.registry import REPRODUCTIONS

    chosen = REPRODUCTIONS[one_of("experiment", name, REPRODUCTIONS)]
    typed = parse_settings(typed_settings(context, given), chosen.game)
    settings = SimulationSettings(**{**chosen.settings, **typed})
    folder = ResultsFolder(out, chosen.folder, chosen.describe(settings), chosen.files, overwrite)
    with progress_bar("Learning") as progress:
        table, results = chosen.run(settings, progress)
    written = folder.write(*results)
    print_table(table)
    print_written(written)
