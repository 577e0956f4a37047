"""`faq run`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from faq_analysis.cli import options
from faq_analysis.cli.terminal import print_note, print_table, print_written, progress_bar, status

# With --resume, the recording settles everything else.
OPTIONS_OF_RESUME = {
    *("resume", "learner", "steps", "records", "log_records", "threads", "out", "overwrite"),
    *("mean_field", "time_averaged", "time_series"),
}


def run(
    context: Context,
    game_name: Annotated[str | None, Argument(metavar="GAME", help=options.GAME_HELP)] = None,
    learner: Annotated[
        str | None,
        Option(help="faq (the default), q_learning, repeated_update, all_actions or MODULE:CLASS."),
    ] = None,
    alpha: Annotated[str | None, Option(help="Step size. [default: 1e-3 for faq, else 1e-6]")] = None,
    beta: Annotated[str | None, Option(help="FAQ's least probability. [default: 1e-3]")] = None,
    gamma: Annotated[str | None, Option(help="Discount. [default: 0.9]")] = None,
    temperature: Annotated[str | None, Option(help="Boltzmann temperature. [default: 0.1]")] = None,
    epsilon: Annotated[str | None, Option(help="Explore ε-greedily, in place of a temperature.")] = None,
    leniency: Annotated[str | None, Option(help="Rewards collected for each update. [default: 1]")] = None,
    parameter: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A field of your own rule.")
    ] = None,
    interpolation: Annotated[str, Option(help="Of schedules: linear or geometric.")] = "linear",
    start: Annotated[list[str] | None, Option(metavar="POLICIES", help=options.START_HELP)] = None,
    grid_starts: Annotated[
        int | None, Option(help="Add a grid of starts, with this many along an edge.")
    ] = None,
    random_starts: Annotated[int | None, Option(help="Add this many random starts.")] = None,
    q_level: Annotated[str, Option(help="pessimistic, neutral, optimistic or a number.")] = "neutral",
    q_init: Annotated[
        str | None, Option(help="Q-values in place of starts and a level, as in 1,0:0,1.")
    ] = None,
    steps: options.Steps = 500_000,
    runs: options.Runs = 16,
    records: Annotated[int, Option(help="How many steps to keep.")] = 101,
    log_records: Annotated[bool, Option("--log-records", help="Space the records logarithmically.")] = False,
    keep_runs: Annotated[bool, Option(help="Keep each run, or only their mean and spread.")] = True,
    count_play: Annotated[
        bool, Option("--count-play", help="Add play.csv, rewards.png and regret.png.")
    ] = False,
    time_averaged: Annotated[bool, Option("--time-averaged", help="Overlay the play so far.")] = False,
    mean_field: Annotated[bool, Option("--mean-field", help="Overlay the mean field's path too.")] = False,
    time_series: Annotated[bool, Option("--time-series", help="Add time_series.png.")] = False,
    resume: Annotated[
        Path | None, Option(metavar="FILE", help="Go on from a recording, for --steps more.")
    ] = None,
    seed: options.Seed = 0,
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run one experiment.

    It writes recording.npz, overlay.png and fit.csv. A learner's option takes one value for all players,
    or one each with commas between. --alpha, --temperature and --epsilon also take a schedule, as in
    0:1/5000:0.1, which is 1 at step 0 and 0.1 from step 5000.
    """
    from functools import partial

    import faq_agents
    from faq_agents.runs.start_sets import gather_starts
    from faq_analysis.cli.learners import parse_rules, revive_rules
    from faq_analysis.experiments import report
    from faq_analysis.experiments.folders import SETTINGS_FILE, ResultsFolder, folder_name
    from faq_analysis.experiments.settings import describe_game, describe_rules, digest_file
    from faq_env import load_game
    from faq_env.support.checks import whole_number

    steps = whole_number("steps", steps)
    settings: dict[str, Any]
    if resume is not None:
        options.refuse_others(context, OPTIONS_OF_RESUME, "--resume")
        earlier = faq_agents.Recording.load(resume)
        after = earlier.last_checkpoint(made_by="simulate").step
        game, rules = earlier.game, tuple(revive_rules(earlier.rules or (), learner))
        count_play, settings = earlier.play_counts is not None, {"resume_sha256": digest_file(resume)}
        play = partial(faq_agents.resume, earlier, rules=rules)
        # The longer recording holds all of the one that it replaces.
        if (
            out
            and (out / SETTINGS_FILE).exists()
            and (out / report.RECORDING_FILE).resolve() == resume.resolve()
        ):
            overwrite, time_series = True, time_series or (out / "time_series.png").exists()
    elif game_name is None:
        raise ValueError("Missing argument 'GAME'.")
    else:
        game, after, count_play = load_game(game_name), 0, count_play or time_averaged
        shared = {"alpha": alpha, "beta": beta, "gamma": gamma, "leniency": leniency}
        exploration = {"temperature": temperature, "epsilon": epsilon}
        rules = parse_rules(
            game.players, learner or "faq", shared | exploration, parameter or [], interpolation
        )
        listed = [options.parse_start(text, game.players) for text in start] if start else None
        starts = gather_starts(game, listed, grid_starts, random_starts, seed)
        settings = {
            "q_level": options.parse_level(q_level),
            "q_init": None if q_init is None else options.parse_groups("--q-init", q_init),
            "runs": runs,
            "seed": seed,
            "count_play": count_play,
            "keep_runs": keep_runs,
        }
        play = partial(faq_agents.simulate, game, rules, starts, **settings)
        settings |= {"start": start, "grid_starts": grid_starts, "random_starts": random_starts}

    view = report.View(mean_field, time_averaged, time_series)
    view.check(rules, count_play)
    settings |= {"steps": steps, "records": records, "log_records": log_records}
    settings = {"game": describe_game(game), "rules": describe_rules(rules), **settings}
    folder = ResultsFolder(out, folder_name(game, "run"), settings, report.FILES, overwrite)
    with progress_bar("Learning") as progress:
        kept = after + faq_agents.log_records(steps, records) if log_records else records
        recording = play(steps=steps, records=kept, threads=threads, progress=progress)

    try:
        with status("Fitting and drawing"):
            results = report.results_of(recording, view)
            written = folder.write(*map(results.get, report.FILES))
    except BaseException:
        with suppress(OSError):
            print_written([folder.rescue(report.RECORDING_FILE, recording)])
        raise
    if "fit.csv" not in results:
        print_note("ε-greedy learners have no flow, so there is no fit.csv.")
    for name in ("fit.csv", "play.csv"):
        if name in results:
            print_table(results[name])
    print_written(written)
