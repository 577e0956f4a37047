"""The experiment of Kaisers & Tuyls (2010). docs/results.md says which settings are theirs."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from faq_agents import FAQ, QLearning, Recording, Rule
from faq_agents.runs.levels import Q_LEVELS
from faq_agents.runs.seeds import whole_seed
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.simulation_settings import SimulationSettings
from faq_env.formats.loading import GameLike
from faq_env.support.progress import Progress, part_of

GAMES = ("prisoners_dilemma", "battle_of_the_sexes", "matching_pennies")
RULES = {
    "q_learning": QLearning(alpha=1e-6, gamma=0.9, temperature=0.1),
    "faq": FAQ(alpha=1e-3, beta=1e-3, gamma=0.9, temperature=0.1),
}
STARTS = [start for start in itertools.product((0.2, 0.5, 0.8), repeat=2) if start != (0.5, 0.5)]


@dataclass(frozen=True)
class PaperPanel:
    """One panel of the experiment. `measures` are those of `Experiment.measure`, averaged over the starts."""

    game: str
    learner: str
    q_level: str
    recording: Recording
    measures: "pd.Series[float]"


def reproduce(settings: SimulationSettings, progress: Progress | None = None) -> list[PaperPanel]:
    """Three games × two learners × three levels of initial Q-values, by default from eight starts."""
    return run_panels(GAMES, RULES, STARTS, settings, progress)


def run_panels(
    games: Sequence[GameLike],
    rules: Mapping[str, Rule],
    starts: Sequence[Any],
    settings: SimulationSettings,
    progress: Progress | None,
) -> list[PaperPanel]:
    """A panel for each game, learner and level. `starts` serve unless the settings give some."""
    grid = list(itertools.product(games, rules, Q_LEVELS))
    streams = np.random.SeedSequence(settings.seed).spawn(len(grid))
    shared = settings.settings
    if not (settings.starts or settings.grid_starts or settings.random_starts):
        shared["starts"] = starts
    panels = []
    for index, ((game, learner, q_level), stream) in enumerate(zip(grid, streams, strict=True)):
        experiment = Experiment(
            game, rules[learner], **shared | {"q_level": q_level, "seed": whole_seed(stream)}
        )
        recording = experiment.run(progress=part_of(progress, index, len(grid)))
        measures = pd.DataFrame(experiment.measure(recording)).mean()
        panels.append(PaperPanel(experiment.game.name, learner, q_level, recording, measures))
    return panels


def describe(settings: SimulationSettings) -> dict[str, Any]:
    """The size and seed of the experiment, and any other setting in which it departs from the paper's."""
    return {"steps": settings.steps, "runs": settings.runs, "seed": settings.seed} | settings.changed_settings


def tabulate(panels: Sequence[PaperPanel]) -> pd.DataFrame:
    """A row per panel: game, learner, q_level, and then its measures."""
    return pd.DataFrame(
        [
            {"game": panel.game, "learner": panel.learner, "q_level": panel.q_level, **panel.measures}
            for panel in panels
        ]
    )
