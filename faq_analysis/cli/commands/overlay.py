"""`faq overlay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_note, print_table, print_written

if TYPE_CHECKING:
    from faq_agents import Recording


def overlay(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording (.npz), or a CSV of policies.")],
    game: Annotated[str | None, Option(metavar="GAME", help=f"A CSV's game. {options.GAME_HELP}")] = None,
    temperature: Annotated[
        float | None,
        Option(help="The flow's, or 0 for the plain replicator. [default: the recorded rules', or no flow]"),
    ] = None,
    rate: Annotated[
        float | None, Option(help="The flow's time per step. [default: the recorded rules', or the best fit]")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME",
            help="The CSV's name for a role or an action, such as step=round. Repeatable.",
        ),
    ] = None,
    players: Annotated[
        str | None, Option(metavar="A,B", help="The CSV's names for the players, in the game's order.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw saved or logged policies over the flow.

    It writes overlay.png and, if there is a flow, fit.csv.
    """
    from faq_analysis.experiments.folders import ResultsFolder, folder_name
    from faq_analysis.experiments.settings import describe_game, digest_file
    from faq_analysis.measures.estimation.results import EstimatedFlow
    from faq_analysis.measures.fitting import fit
    from faq_analysis.measures.recorded_flow import flow_with
    from faq_analysis.plots.canvas.style import figure_of
    from faq_analysis.plots.recorded import overlays

    reading = _reading_options(column, players)
    recording = _read(file, game, reading)
    flow = flow_with(recording, temperature, rate)
    if isinstance(flow, EstimatedFlow):
        print_note(f"The flow fits best with --rate {flow.rate[0]:.4g} (± {100 * flow.rate_error[0]:.2g}%)")
        for doubt in flow.doubts:
            print_note(f"In doubt: {doubt}")
    settings = {
        "game": describe_game(recording.game),
        "file_sha256": digest_file(file),
        "temperature": temperature,
        "rate": rate,
        **reading,
    }
    files = ("overlay.png", "fit.csv")
    folder = ResultsFolder(out, folder_name(recording.game, "overlay"), settings, files, overwrite)
    figure = figure_of(overlays.overlay(recording, flow))
    if flow is None:
        if not recording.game.has_states:
            print_note("Drawing the paths alone. For a flow and a fit, give --temperature")
        print_written(folder.write(figure, None))
        return
    table = fit(recording, flow).reset_index()
    written = folder.write(figure, table)
    print_table(table)
    print_written(written)


def _reading_options(pairs: list[str] | None, players: str | None) -> dict[str, Any]:
    """The keywords for `read_policies` that were given."""
    reading: dict[str, Any] = {}
    for pair in pairs or ():
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not role or not equals:
            raise ValueError(f"--column takes ROLE=NAME, such as step=round, not {pair!r}")
        if reading.setdefault("columns", {}).setdefault(role, name) != name:
            raise ValueError(f"--column gives two names for {role!r}")
    if players is not None:
        reading["players"] = [name.strip() for name in players.split(",")]
    return reading


def _read(file: Path, game: str | None, reading: dict[str, Any]) -> "Recording":
    from faq_agents import Recording
    from faq_agents.policy_csv import read_policies

    if file.suffix.lower() == ".npz":
        if game is not None:
            raise ValueError("a recording holds its game, so leave out --game")
        if reading:
            raise ValueError("--column and --players are for a CSV, not for a recording")
        return Recording.load(file)
    if game is None:
        raise ValueError(f"{file} is not a .npz recording, and a CSV of policies needs --game")
    return read_policies(file, game, **reading)
