"""The experiment of Kaisers & Tuyls (2010). docs/results.md says which settings are theirs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faq_agents import FAQ, QLearning, Recording, simulate
from faq_agents.runs.seeds import Seed, whole_seed
from faq_agents.runs.starts import Q_LEVELS
from faq_analysis.measures.fitting import fit
from faq_env.support.progress import Progress, part_of

GAMES = ("prisoners_dilemma", "battle_of_the_sexes", "matching_pennies")
RULES = {
    "q_learning": QLearning(alpha=1e-6, gamma=0.9, temperature=0.1),
    "faq": FAQ(alpha=1e-3, beta=1e-3, gamma=0.9, temperature=0.1),
}
STARTS = [start for start in itertools.product((0.2, 0.5, 0.8), repeat=2) if start != (0.5, 0.5)]


@dataclass(frozen=True)
class Cell:
    """One panel of the experiment. `fit` has the columns of `fit`, averaged over the starts."""

    game: str
    learner: str
    q_level: str
    recording: Recording
    fit: "pd.Series[float]"


def reproduce(
    steps: int = 500_000, runs: int = 16, seed: Seed = 0, progress: Progress | None = None
) -> list[Cell]:
    """Three games × two learners × three levels of initial Q-values, each from eight starts."""
    settings = list(itertools.product(GAMES, RULES, Q_LEVELS))
    streams = np.random.SeedSequence(whole_seed(seed)).spawn(len(settings))
    cells = []
    for index, (game, learner, q_level) in enumerate(settings):
        own_progress = part_of(progress, index, len(settings))
        recording = simulate(
            game, RULES[learner], STARTS, q_level, steps, runs, seed=streams[index], progress=own_progress
        )
        cells.append(Cell(game, learner, q_level, recording, fit(recording).mean()))
    return cells


def tabulate(cells: Sequence[Cell]) -> pd.DataFrame:
    """A row per cell: game, learner, q_level, and then the columns of `fit`."""
    return pd.DataFrame(
        [{"game": cell.game, "learner": cell.learner, "q_level": cell.q_level, **cell.fit} for cell in cells]
    )
