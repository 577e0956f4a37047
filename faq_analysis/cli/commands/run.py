"""`faq run`."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from faq_analysis.cli import options
from faq_analysis.cli.setting_options import parse_memory, parse_settings, takes_settings, typed_settings
from faq_analysis.cli.terminal import print_note, print_table, print_written, progress_bar, status
from faq_analysis.experiments.simulation_settings import CONTINUATION_SETTINGS, DEFAULT_LEARNER

LEARNER_HELP = f"A name from `faq learners`, or MODULE:CLASS. [default: {DEFAULT_LEARNER}]"
# With --resume, the recording settles everything else.
OPTIONS_OF_RESUME = {
    *("resume", "learner", *CONTINUATION_SETTINGS, "threads", "out", "overwrite"),
    *("mean_field", "time_averaged", "time_series", "window"),
}


@takes_settings()
def run(
    context: Context,
    game_name: Annotated[str | None, Argument(metavar="GAME", help=options.GAME_HELP)] = None,
    learner: Annotated[str | None, Option(help=LEARNER_HELP)] = None,
    parameter: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="The same as --NAME VALUE, for a learner.")
    ] = None,
    interpolation: Annotated[str, Option(help="Of schedules: linear or geometric.")] = "linear",
    *,
    time_averaged: Annotated[bool, Option("--time-averaged", help="Overlay the play so far.")] = False,
    window: Annotated[
        float | None, Option(metavar="STEPS", help="Draw the play of this many last steps.")
    ] = None,
    mean_field: Annotated[bool, Option("--mean-field", help="Overlay the mean field's path too.")] = False,
    time_series: Annotated[bool, Option("--time-series", help="Add time_series.png.")] = False,
    resume: Annotated[
        Path | None, Option(metavar="FILE", help="Go on for --steps more, or finish interrupted runs.")
    ] = None,
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Run one experiment.

    It prints where the runs ended, and writes recording.npz, overlay.png, fit.csv and outcomes.csv. With
    --until-stable it adds the cycles that play ends in. Ctrl-C saves what has been learnt.

    Each parameter of a learner is an option too, and `faq learners` lists them with their defaults. The
    default learner has --alpha (the step size), --beta (the least probability), --gamma (the discount),
    --temperature or else --epsilon (for ε-greedy play), and --leniency (the rewards collected for each
    update).

    A learner's option takes one value for all players, or one each with commas between. --alpha,
    --temperature and --epsilon also take a schedule, as in 0:1/5000:0.1, which is 1 at step 0 and 0.1 from
    step 5000, or decay:1:4e-6, which is 1 · exp(−4e-6 · step).
    """
    from faq_agents import Interrupted
    from faq_analysis.cli.rule_options import parse_learners, parse_parameters, parse_rules
    from faq_analysis.experiments.experiment import Continuation, Experiment, with_memory
    from faq_analysis.experiments.run_outputs import (
        RECORDING_FILE,
        FigureChoices,
        RunOutputs,
        is_read_as_play,
    )
    from faq_analysis.measures.outcomes.tally import Outcomes
    from faq_env import load_game

    texts = parse_parameters(parameter or ())
    experiment: Experiment | Continuation
    if resume is not None:
        if texts:
            raise ValueError(f"--{min(texts).replace('_', '-')} cannot go with --resume, which settles it")
        options.refuse_others(context, OPTIONS_OF_RESUME, "--resume")
        rule_classes = parse_learners(learner) if learner else []
        experiment = Continuation(resume, rule_classes, **parse_settings(typed_settings(context, settings)))
    elif game_name is None:
        raise ValueError("Missing argument 'GAME'." + (f" Is --{min(texts)} misspelt?" if texts else ""))
    else:
        game = with_memory(load_game(game_name), parse_memory(settings["memory"]))
        option_names = [name for option in context.command.params for name in option.opts if name[0] == "-"]
        rules = parse_rules(game.players, learner or DEFAULT_LEARNER, texts, interpolation, option_names)
        settings["count_play"] |= time_averaged or window is not None
        settings["count_play"] |= (
            settings["keep_runs"] and not settings["until_stable"] and is_read_as_play(game, rules)
        )
        experiment = Experiment(game, rules, **parse_settings(settings, game))

    choices = FigureChoices(mean_field, time_averaged, time_series, window)
    outputs = RunOutputs(experiment, choices, out, overwrite, typed_starts=settings["starts"])
    try:
        with progress_bar("Learning") as progress:
            recording = experiment.run(threads, progress)
    except Interrupted as interrupted:
        saved = outputs.rescue(interrupted.recording)
        print_written([saved])
        # A file holds no code, and no choice of figures.
        words = ["faq", "run", "--resume", str(saved), *choices.as_options()]
        if learner and ":" in learner:
            words += ["--learner", learner]
        if interrupted.recording.plan is None:  # The runs were so near their end that they have reached it.
            words += ["--steps", "0", *(["--out", str(saved.parent)] if saved.name == RECORDING_FILE else [])]
        print_note(f"Stopped at step {interrupted.recording.steps[-1]:,}. To finish: {shlex.join(words)}")
        raise
    try:
        with status("Fitting and drawing"):
            tables, written = outputs.write(recording)
    except BaseException:
        with suppress(OSError):
            print_written([outputs.rescue(recording)])
        raise
    for note in outputs.notes:
        print_note(note)
    for table in tables:
        if isinstance(table, Outcomes):
            print(table)
        else:
            print_table(table)
    print_written(written)
