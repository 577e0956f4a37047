"""The baseline of Calvano, Calzolari, Denicolò & Pastorello (2020), and their Table I."""

import math

import pandas as pd

from faq_agents import QLearning, Schedule
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.simulation_settings import SimulationSettings
from faq_analysis.measures.limits.cycles import limit_summary
from faq_env import repeated

GAME = repeated("logit_bertrand", memory=1)
RULE = QLearning(alpha=0.15, gamma=0.95, epsilon=Schedule.decay(1.0, rate=4e-6))
SETTINGS = {"q_level": "uniform_rivals", "steps": 10**9, "until_stable": 100_000, "runs": 1000, "records": 1}
DEVIATION = "profit_gain_std"
# By measure and length of the cycle. They too made 1,000 runs.
PUBLISHED = {
    ("share", "1"): 0.643,
    ("share", "2"): 0.238,
    ("share", "longer"): 0.119,
    ("profit_gain", "2"): 0.846,
    ("profit_gain", "longer"): 0.793,
    ("profit_gain", "all"): 0.849,
    (DEVIATION, "all"): 0.112,
    ("equilibrium_on_path", "2"): 0.294,
    ("equilibrium_on_path", "longer"): 0.025,
    ("equilibrium_on_path", "all"): 0.505,
}


def experiment(settings: SimulationSettings) -> Experiment:
    return Experiment(GAME, RULE, **settings.settings)


def compare(table: pd.DataFrame) -> pd.DataFrame:
    """From `limit_play`'s table, a row per published figure: theirs, ours, and our standard error.

    The last row is the share of our runs that converged. The others count in every row too.
    """
    summary, gains = limit_summary(table), table["profit_gain"]
    summary.loc["all", DEVIATION] = deviation = gains.std()
    # The variance's error, carried through the square root.
    squares = (gains - gains.mean()) ** 2
    summary.loc["all", f"{DEVIATION}_error"] = squares.sem() / (2 * deviation or math.nan)
    rows = [
        (measure, cycle, theirs, summary.loc[cycle, measure], summary.loc[cycle, f"{measure}_error"])
        for (measure, cycle), theirs in (PUBLISHED | {("converged", "all"): math.nan}).items()
    ]
    return pd.DataFrame(rows, columns=["measure", "cycle", "theirs", "ours", "standard_error"])
