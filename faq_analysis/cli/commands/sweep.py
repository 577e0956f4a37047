"""`faq sweep`."""

import hashlib
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_note, print_table, print_written, progress_bar

SOME_CELLS_FAILED = 1


def sweep(
    plan: Annotated[Path, Argument(metavar="PLAN.toml", help="Each list in it is an axis of the grid.")],
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Of a Dask scheduler. [default: this machine's cores]")
    ] = None,
    value: Annotated[str, Option(help="The column that the heat map shows.")] = "rmse",
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a grid of experiments.

    It writes fit.csv and heat_map.png. Finished cells are saved as it goes, and a rerun skips them.
    """
    from faq_analysis.experiments.folders import ResultsFolder
    from faq_analysis.plots.canvas.style import figure_of
    from faq_analysis.plots.heat_map import plot_sweep
    from faq_analysis.sweeps.cells import CellStore, measures_of
    from faq_analysis.sweeps.plans import cells_of
    from faq_analysis.sweeps.running import CELLS_FOLDER, run_cells
    from faq_env.support.checks import one_of

    cells = cells_of(plan)
    one_of("--value", value, dict.fromkeys(name for cell in cells for name in measures_of(cell)))
    # Plans may share a folder: every cell is kept, so a table that is replaced comes back at no cost.
    out = out or Path(
        "results", f"sweep-{plan.stem}-{hashlib.sha256(os.fsencode(os.path.relpath(plan))).hexdigest()[:8]}"
    )
    folder = ResultsFolder(out, "", {"command": "sweep"}, ("fit.csv", "heat_map.png"), overwrite)
    store = CellStore(out / CELLS_FOLDER)
    saved, wanted = store.keys(), {cell.key for cell in cells}
    print_note(f"{len(wanted):,} cells, of which {len(wanted & saved):,} are saved already.")
    if others := saved - wanted:
        print_note(
            f"The table will leave out {len(others):,} cells of an earlier plan. They stay in {store.folder}."
        )
    with progress_bar("Sweeping") as progress:
        table, failures = run_cells(cells, store, scheduler, progress)
    if len(failures) < len(cells):
        has_values = value in table and table[value].notna().any()
        if not has_values:
            print_note(
                f"No cell has a value of {value}, so there is no heat map. --value names another column."
            )
        written = folder.write(table, figure_of(plot_sweep(table, value)) if has_values else None)
        print_table(table.drop(columns="error", errors="ignore"))
        print_written(written)
    for failure in failures:
        print_note(f"Failed: {failure}")
    if failures:
        raise Exit(SOME_CELLS_FAILED)
