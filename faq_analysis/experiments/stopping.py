"""What is measured of runs that stop once they are stable: their limit play, where there is one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faq_agents import LearningRule, Recording
from faq_analysis.measures.limits.best_actions import why_no_limit_play
from faq_analysis.measures.limits.cycles import (
    CONVERGENCE_COLUMNS,
    convergence,
    limit_columns,
    limit_play,
    limit_summary,
    means_and_errors,
)
from faq_env.games.any_game import AnyGame

CYCLE_HEADINGS = {"1": "cycle of 1", "2": "cycle of 2", "longer": "longer", "all": "all"}
WHOLE_MEASURES = ("rounds",)


def stopping_table(recording: Recording) -> pd.DataFrame:
    """A row per (start, run)."""
    has_none = why_no_limit_play(recording.game, recording.rules)
    return convergence(recording) if has_none else limit_play(recording)


def stopping_columns(game: AnyGame, rules: Sequence[LearningRule]) -> list[str]:
    """The names of what `stopping_measures` gives."""
    names = CONVERGENCE_COLUMNS if why_no_limit_play(game, rules) else limit_columns(game)
    return list(means_and_errors(pd.DataFrame(columns=list(names))))


def stopping_measures(recording: Recording) -> pd.DataFrame:
    """A row per start, with each mean and its standard error."""
    return pd.DataFrame([means_and_errors(runs) for _, runs in stopping_table(recording).groupby("start")])


def stopping_report(table: pd.DataFrame) -> pd.DataFrame:
    """The summary of a `stopping_table` as text, with a row per measure."""
    if "cycle_length" in table:
        summary, names = limit_summary(table), ["share", *table.columns]
    else:
        summary, names = pd.DataFrame({"runs": len(table), **means_and_errors(table)}, ["all"]), list(table)
    columns = {
        CYCLE_HEADINGS[str(cycle)]: [
            f"{row['runs']:,.0f}",
            *(with_error(row[name], row[f"{name}_error"], name in WHOLE_MEASURES) for name in names),
        ]
        for cycle, row in summary[summary["runs"] > 0].iterrows()
    }
    return pd.DataFrame({"measure": ["runs", *names], **columns})


def with_error(mean: float, error: float, is_whole: bool = False) -> str:
    """As in 0.849 ± 0.004. A single run has no error."""
    if np.isnan(mean):
        return "-"
    form = ",.0f" if is_whole else ".3f" if abs(mean) >= 1e-3 or not mean else ".1e"
    return f"{mean:{form}}" if np.isnan(error) else f"{mean:{form}} ± {error:{form}}"
