"""From a plan to its table."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from faq_analysis.sweeps.cells import MeasureFunction, SweepCell, UserMeasure
from faq_analysis.sweeps.jobs import JobStore
from faq_analysis.sweeps.plans import Plan, cells_of
from faq_analysis.sweeps.workers import complete_jobs
from faq_env.support.files import PathLike
from faq_env.support.progress import Progress


def sweep(
    plan: Plan,
    out: PathLike | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    *,
    measures: Mapping[str, MeasureFunction] | None = None,
) -> pd.DataFrame:
    """Run a grid of experiments, and return a row for each cell and start.

    `plan` is a dict or a TOML file's path. With `out`, each finished cell is saved in that folder, and a
    rerun skips it. `scheduler` is the address of a Dask scheduler. Each of the `measures` adds a column: it
    takes a cell's recording, and gives a number or one for each start. A cell that fails loses no other: it
    gets a warning, and one row with its cause in the column `error`.

    >>> plan = {"game": "stag_hunt", "learner": ["q_learning", "faq"], "beta": [0.01, 0.1], "steps": 100}
    >>> sweep(plan)[["learner", "beta", "start"]]
          learner  beta  start
    0  q_learning   NaN      0
    1         faq  0.01      0
    2         faq  0.10      0
    """
    if not isinstance(measures, Mapping | None):
        raise TypeError(f'measures must be a dict, as in {{"name": function}}, not {measures!r}')
    cells = cells_of(plan, tuple(UserMeasure(*item) for item in (measures or {}).items()))
    for cell in cells if measures else ():
        if taken := (measures or {}).keys() & {*cell.labels, "start", *cell.built_in_columns, "error"}:
            raise ValueError(f"the table has a column {min(taken)!r} already: give the measure another name")
    table, failures = run_cells(cells, None if out is None else JobStore(out), scheduler, progress)
    if failures:
        warnings.warn(f"{len(failures)} of {len(cells)} cells failed, first {failures[0]}", stacklevel=2)
    return table


def run_cells(
    cells: list[SweepCell], store: JobStore | None, scheduler: str | None, progress: Progress | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and a line for each cell that failed."""
    results = complete_jobs(cells, store, scheduler, progress)
    rows: list[dict[str, Any]] = []
    failures = []
    for cell in cells:
        if error := results.errors.get(cell.key):
            rows.append({**cell.labels, **dict.fromkeys(("start", *cell.columns)), "error": error})
            place = ", ".join(f"{key}={value}" for key, value in cell.labels.items() if value is not None)
            failures.append(f"{place}: {error}")
            continue
        columns = results.columns[cell.key]
        for start, values in enumerate(zip(*columns.values(), strict=True)):
            rows.append({**cell.labels, "start": start, **dict(zip(columns, values, strict=True))})
    types: dict[str, Any] = {name: float for cell in cells for name in cell.columns}
    return pd.DataFrame(rows).astype(types | ({"start": "Int64"} if failures else {})), failures
