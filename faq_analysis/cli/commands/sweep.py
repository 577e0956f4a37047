"""`faq sweep`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_note, print_table, print_written, progress_bar, status

SOME_CELLS_FAILED = 1


def sweep(
    plan: Annotated[Path, Argument(metavar="PLAN.toml", help="Each list in it is an axis of the grid.")],
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Of a Dask scheduler. [default: this machine's cores]")
    ] = None,
    value: Annotated[
        str | None, Option(help="The column that the heat map shows. [default: rmse, or profit_gain]")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a grid of experiments.

    It writes fit.csv and heat_map.png. Finished cells are saved as it goes, and a rerun skips them.
    """
    with status("Reading the plan"):
        from faq_analysis.sweeps.plans import cells_of
        from faq_analysis.sweeps.sweep_outputs import SweepOutputs
        from faq_analysis.sweeps.tables import run_cells

        cells = cells_of(plan)
        outputs = SweepOutputs(plan, cells, value, out, overwrite)
    store = outputs.store
    saved, wanted = store.keys(), {cell.key for cell in cells}
    print_note(f"{len(wanted):,} cells, of which {len(wanted & saved):,} are saved already.")
    if others := saved - wanted:
        print_note(
            f"The table will leave out {len(others):,} cells of an earlier plan. They stay in {store.folder}."
        )
    with progress_bar("Sweeping") as progress:
        table, failures = run_cells(cells, store, scheduler, progress)
    written = outputs.write(table)
    if len(failures) < len(cells):
        if not outputs.has_heat_map(table):
            print_note(
                f"No cell has a value of {outputs.value}, so there is no heat map. --value names another."
            )
        print_table(outputs.printed(table))
    print_written(written)
    for failure in failures:
        print_note(f"Failed: {failure}")
    if failures:
        raise Exit(SOME_CELLS_FAILED)
