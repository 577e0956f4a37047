"""The experiments of `faq reproduce`, by name. A new one needs a module, and an entry here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from faq_analysis.experiments.folders import Result
from faq_analysis.experiments.reproductions import collusion, memory, paper
from faq_analysis.experiments.simulation_settings import SimulationSettings
from faq_analysis.measures.limits.cycles import limit_play
from faq_env import AnyGame, load_game
from faq_env.support.progress import Progress

# The table to print, and a result for each file.
Findings = tuple[pd.DataFrame, list[Result]]


@dataclass(frozen=True)
class Reproduction:
    """`game` is the one whose starts the user may give, and `settings` hold where the user gives none.

    `describe` tells its results from any others, and `folder` begins the name of the place where they go.
    """

    game: AnyGame
    folder: str
    files: tuple[str, ...]
    describe: Callable[[SimulationSettings], Mapping[str, Any]]
    run: Callable[[SimulationSettings, Progress], Findings]
    settings: Mapping[str, Any] = field(default_factory=dict)


def _run_paper(settings: SimulationSettings, progress: Progress) -> Findings:
    from faq_analysis.experiments.reproductions.paper_figure import paper_figure

    panels = paper.reproduce(settings, progress)
    table = paper.tabulate(panels)
    return table, [paper_figure(panels), table]


def _run_memory(settings: SimulationSettings, progress: Progress) -> Findings:
    from faq_analysis.experiments.reproductions.memory_figure import memory_figure

    panels = memory.reproduce(settings, progress)
    table = memory.tabulate(panels)
    return table, [memory_figure(panels), table]


def _run_collusion(settings: SimulationSettings, progress: Progress) -> Findings:
    recording = collusion.experiment(settings).run(progress=progress)
    # Only now, so that matplotlib adds nothing to the peak of RAM while the tables are learnt.
    from faq_analysis.plots.canvas.style import figure_of
    from faq_analysis.plots.responses import plot_impulse_response

    runs = limit_play(recording)
    table = collusion.compare(runs)
    return table, [figure_of(plot_impulse_response(recording)), table, runs.reset_index()]


REPRODUCTIONS = {
    "paper": Reproduction(
        game=load_game(paper.GAMES[0]),
        folder="reproduce",
        files=("figure.png", "fit.csv"),
        describe=paper.describe,
        run=_run_paper,
    ),
    "memory": Reproduction(
        game=memory.GAME,
        folder="reproduce-memory",
        files=("figure.png", "fit.csv"),
        describe=lambda settings: {"experiment": "memory", **paper.describe(settings)},
        run=_run_memory,
        settings=memory.SETTINGS,
    ),
    "collusion": Reproduction(
        game=collusion.GAME,
        folder="reproduce-collusion",
        files=("figure.png", "table.csv", "limit_play.csv"),
        describe=lambda settings: collusion.experiment(settings).describe(),
        run=_run_collusion,
        settings=collusion.SETTINGS,
    ),
}
