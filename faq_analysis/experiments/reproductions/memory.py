"""The paper's question, for learners that remember a round: who follows the model with equal rates?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faq_agents import FAQ, QLearning, Recording
from faq_analysis.experiments.reproductions import paper
from faq_analysis.experiments.reproductions.paper import PaperPanel
from faq_analysis.experiments.simulation_settings import SimulationSettings
from faq_analysis.measures.distances import squared_distance
from faq_analysis.measures.fitting import FIT_COLUMNS, predict_from
from faq_env import repeated
from faq_env.support.arrays import Floats
from faq_env.support.progress import Progress

GAME = repeated("prisoners_dilemma", memory=1)
RULES = {
    "q_learning": QLearning(alpha=1e-5, gamma=0.9, temperature=1),
    "faq": FAQ(alpha=1e-3, beta=1e-2, gamma=0.9, temperature=1),
    "batch": QLearning(alpha=5e-3, batch=2000, gamma=0.9, temperature=1),
}
# Each player's chance of cooperating after CC, CD, DC and DD.
COOPERATION = ((0.9, 0.2, 0.8, 0.3), (0.7, 0.8, 0.3, 0.6))
START = [[(chance, 1 - chance) for chance in chances] for chances in COOPERATION]
SETTINGS = {"steps": 1_000_000, "runs": 8}
# Of the model with equal rates, as multiples of the rule's own.
SPEEDS = 2 ** np.arange(-8, 2.25, 0.25)
COLUMNS = ["learner", "q_level", "rmse", "best_speed_rmse", "mean_field_rmse", "sampling_error"]


def reproduce(settings: SimulationSettings, progress: Progress | None = None) -> list[PaperPanel]:
    """Three learners × three levels of initial Q-values."""
    if settings.records == 1:
        raise ValueError("records must be at least 2, to compare a path with the model's")
    panels = paper.run_panels([GAME], RULES, [START], settings, progress)
    for panel in panels:
        panel.measures["best_speed_rmse"] = _best_speed_rmse(panel.recording).mean()
    return panels


def tabulate(panels: Sequence[PaperPanel]) -> pd.DataFrame:
    table = paper.tabulate(panels)
    return table[[*COLUMNS, *table.columns.drop([*COLUMNS, "game", *FIT_COLUMNS])]]


def _best_speed_rmse(recording: Recording) -> Floats:
    """Each start's least rmse over the `SPEEDS`, so that merely being slow counts against no learner."""
    model = predict_from(recording, equal_rates=True)
    assert model is not None
    steps, places = np.unique(np.outer(SPEEDS, recording.steps).round().astype(np.int64), return_inverse=True)
    paths = [policy[:, places.reshape(len(SPEEDS), -1)] for policy in model.at(steps).policies]
    squares = squared_distance(paths, [mean[:, None] for mean in recording.mean], has_states=True)
    return np.sqrt(squares.mean(axis=-1)).min(axis=1)
