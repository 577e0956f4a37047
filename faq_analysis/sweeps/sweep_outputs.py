"""The files that `faq sweep` makes of a plan."""

import hashlib
import os
from pathlib import Path

import pandas as pd

from faq_analysis.experiments.folders import ResultsFolder
from faq_analysis.sweeps.cells import SweepCell
from faq_analysis.sweeps.jobs import JobStore, digest_of
from faq_env.support.checks import one_of

# The heat map shows the first of these that the table has.
USUAL_VALUES = ("rmse", "profit_gain", "reward_0", "converged")


class SweepOutputs:
    """Made before the cells are run, so that a folder or a column that will not do is found in time."""

    def __init__(
        self, plan: Path, cells: list[SweepCell], value: str | None, out: Path | None, overwrite: bool
    ) -> None:
        columns = dict.fromkeys(name for cell in cells for name in cell.columns)
        usual = next(name for name in USUAL_VALUES if name in columns)
        self.value = one_of("--value", usual if value is None else value, columns)
        place = hashlib.sha256(os.fsencode(os.path.relpath(plan))).hexdigest()[:8]
        out = out or Path("results", f"sweep-{plan.stem}-{place}")
        settings = {
            "command": "sweep",
            "cells_sha256": digest_of([cell.key for cell in cells]),
            "value": self.value,
        }
        self._folder = ResultsFolder(
            out,
            "",
            settings,
            ("fit.csv", "heat_map.png"),
            overwrite,
            # Plans may share a folder: every cell is kept, so a table that is replaced comes back at no cost.
            supersedes=lambda found: found.get("command") == "sweep",
        )
        self.store = JobStore(out)

    def has_heat_map(self, table: pd.DataFrame) -> bool:
        return bool(table[self.value].notna().any())

    def printed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Of the means that come with a standard error, only the heat map's keeps it."""
        errors = [f"{name}_error" for name in table.columns if name != self.value]
        return table.drop(columns=["error", *errors], errors="ignore")

    def write(self, table: pd.DataFrame) -> list[Path]:
        # matplotlib is slow to load, and the cells need not wait for it.
        from faq_analysis.plots.canvas.style import figure_of
        from faq_analysis.plots.heat_map import plot_sweep

        figure = figure_of(plot_sweep(table, self.value)) if self.has_heat_map(table) else None
        return self._folder.write(table, figure)
