"""Running a sweep's cells, on this machine's cores or on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from faq_analysis.measures.fitting import FIT_COLUMNS
from faq_analysis.sweeps.cells import Cell, CellStore, Columns, library_version, run_cell
from faq_analysis.sweeps.plans import Plan, cells_of
from faq_env.support.files import PathLike
from faq_env.support.machine import available_cores
from faq_env.support.progress import Progress

CELLS_FOLDER = "cells"
SECONDS_TO_CONNECT = 10

Submit = Callable[[Cell], Future[Columns]]


def sweep(
    plan: Plan, out: PathLike | None = None, scheduler: str | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """Run a grid of experiments, and return a row for each cell and start.

    `plan` is a dict or a TOML file's path. With `out`, each finished cell is saved in that folder, and a
    rerun skips it. `scheduler` is the address of a Dask scheduler. A cell that fails loses no other: it
    gets a warning, and one row with its cause in the column `error`.

    >>> plan = {"game": "stag_hunt", "learner": ["q_learning", "faq"], "beta": [0.01, 0.1], "steps": 100}
    >>> sweep(plan)[["learner", "beta", "start"]]
          learner  beta  start
    0  q_learning   NaN      0
    1         faq  0.01      0
    2         faq  0.10      0
    """
    cells = cells_of(plan)
    table, failures = run_cells(
        cells, None if out is None else CellStore(Path(out, CELLS_FOLDER)), scheduler, progress
    )
    if failures:
        warnings.warn(f"{len(failures)} of {len(cells)} cells failed, first {failures[0]}", stacklevel=2)
    return table


def run_cells(
    cells: list[Cell], store: CellStore | None, scheduler: str | None, progress: Progress | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and a line for each cell that failed."""
    distinct = {cell.key: cell for cell in cells}
    results = {key: columns for key in distinct if store and (columns := store.load(key))}
    errors: dict[str, str] = {}
    if waiting := [cell for key, cell in distinct.items() if key not in results]:
        with _on_threads(len(waiting)) if scheduler is None else _on_dask(scheduler) as submit:
            if progress is not None:
                progress(len(results) / len(distinct))
            futures = {submit(cell): cell for cell in waiting}
            for future in as_completed(futures):
                cell = futures[future]
                try:
                    results[cell.key] = future.result()
                except Exception as error:
                    errors[cell.key] = str(error) or type(error).__name__
                else:
                    if store:
                        store.save(cell, results[cell.key])
                if progress is not None:
                    progress((len(results) + len(errors)) / len(distinct))

    rows: list[dict[str, Any]] = []
    failures = []
    for cell in cells:
        if cell.key in errors:
            rows.append(cell.labels | dict.fromkeys(("start", *FIT_COLUMNS)) | {"error": errors[cell.key]})
            place = ", ".join(f"{key}={value}" for key, value in cell.labels.items() if value is not None)
            failures.append(f"{place}: {errors[cell.key]}")
            continue
        columns = results[cell.key]
        for start, values in enumerate(zip(*columns.values(), strict=True)):
            rows.append(cell.labels | {"start": start} | dict(zip(columns, values, strict=True)))
    return pd.DataFrame(rows).astype(
        dict.fromkeys(FIT_COLUMNS, float) | ({"start": "Int64"} if errors else {})
    ), failures


@contextmanager
def _on_threads(cells: int) -> Iterator[Submit]:
    """Threads share compiled code and open no port, and the simulator runs without the GIL."""
    stopped = threading.Event()
    workers = min(cells, available_cores())

    def stop_if_asked(share: float) -> None:
        if stopped.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(workers)
    try:
        yield lambda cell: pool.submit(
            run_cell, cell, library_version(), available_cores() // workers, stop_if_asked
        )
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_dask(scheduler: str) -> Iterator[Submit]:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: in the clone, run pip install ".[dask]"') from None
    with Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False) as client:
        executor = client.get_executor(pure=False)
        yield lambda cell: executor.submit(run_cell, cell, library_version())
