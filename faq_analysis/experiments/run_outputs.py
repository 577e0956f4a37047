"""The files that `faq run` makes of one experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from faq_agents import FictitiousPlay, LearningRule, Recording
from faq_analysis.experiments.experiment import PLAY_MEASURES, Continuation, Experiment
from faq_analysis.experiments.folders import (
    SECONDS_TO_COPY,
    ResultsFolder,
    folder_name,
    is_our_file,
    settings_in,
)
from faq_analysis.experiments.settings import digest_file
from faq_analysis.experiments.stopping import stopping_report, stopping_table
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import fit
from faq_analysis.measures.limits.best_actions import why_no_limit_play
from faq_analysis.measures.outcomes.tally import Outcomes, outcomes
from faq_analysis.plots.basin_map import plot_basins
from faq_analysis.plots.canvas.style import figure_of
from faq_analysis.plots.canvas.views import has_space_view
from faq_analysis.plots.recorded.earnings import plot_regret, plot_rewards
from faq_analysis.plots.recorded.overlays import overlay
from faq_analysis.plots.recorded.time_series import plot_time_series
from faq_analysis.plots.responses import plot_impulse_response
from faq_analysis.theory.implied import is_greedy, why_no_fit, why_no_flow, why_no_mean_field
from faq_analysis.theory.states.chain import why_too_large
from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game
from faq_env.support.checks import number_in

RECORDING_FILE = "recording.npz"
FIT_FILE = "fit.csv"
TIME_SERIES_FILE = "time_series.png"
STOPPING_FILE = "limit_play.csv"
NEEDS_NO_STATES = "the game has states"
RUNS_STOP = "runs that stop once they are stable do not follow the theory to the last record"
FEWEST_STARTS_OF_A_MAP = 9
WINDOWS_PER_PATH = 10


@dataclass(frozen=True)
class FigureChoices:
    """What to draw besides the plain overlay."""

    mean_field: bool
    time_averaged: bool
    time_series: bool
    window: float | None

    def as_options(self) -> list[str]:
        """The words that make these choices on the command line."""
        flags = [f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value is True]
        return flags if self.window is None else [*flags, "--window", f"{self.window:.16g}"]

    def check(self, experiment: Experiment | Continuation) -> None:
        """Find out before the long work, not after it, that a figure cannot be drawn."""
        if self.time_averaged and not experiment.count_play:
            raise ValueError("--time-averaged needs a recording that was made with --count-play")
        if self.window is not None:
            number_in("--window", self.window, "[1, inf]")
            if not experiment.count_play:
                raise ValueError("--window needs a recording that was made with --count-play")
        if self.mean_field and (self.time_averaged or self.window):
            raise ValueError("--mean-field predicts policies, not --time-averaged play or that of a --window")
        if self.mean_field and (cause := why_no_mean_field(experiment.rules, experiment.game)):
            raise ValueError(f"--mean-field predicts nothing here: {cause}")

    def draw_overlay(self, recording: Recording) -> Any:
        window, is_counted = self.window, recording.play_counts is not None
        if (
            is_counted
            and not recording.stops
            and not (window or self.time_averaged)
            and is_read_as_play(recording.game, recording.rules or ())
        ):
            window = max(int(recording.steps[-1]) // WINDOWS_PER_PATH, 1)
        return overlay(
            recording,
            mean_field=self.mean_field,
            time_averaged=self.time_averaged,
            window=window,
            ends=not recording.spread,
        )


class Output(NamedTuple):
    """A file, what makes it from the recording, whether it is wanted, and why it cannot be had if it is."""

    name: str
    make: Callable[[Recording], Any]
    is_wanted: bool = True
    obstacle: str | None = None


class RunOutputs:
    """Made before the experiment is run, so that a folder or figure that will not do is found in time."""

    def __init__(
        self,
        experiment: Experiment | Continuation,
        choices: FigureChoices,
        out: Path | None,
        overwrite: bool,
        typed_starts: list[str] | None = None,
    ) -> None:
        choices.check(experiment)
        self._finishes = isinstance(experiment, Continuation) and experiment.finishes
        if isinstance(experiment, Continuation) and self._finishes and is_our_file(experiment.file):
            out = out or experiment.file.parent
        in_place = _goes_on_in(out, experiment)
        if out is not None and in_place and is_our_file(out / TIME_SERIES_FILE, SECONDS_TO_COPY):
            choices = replace(choices, time_series=True)
        settings = _as_options(experiment.describe(), typed_starts)
        if out is not None and in_place and self._finishes:
            settings = settings_in(out) or settings  # It is still the experiment that was interrupted.

        outputs = _outputs(experiment, choices)
        self._makers = {each.name: each.make for each in outputs if each.is_wanted and not each.obstacle}
        self.notes = _notes(outputs)
        if (
            FIT_FILE in self._makers
            and not experiment.game.has_states
            and (cause := why_no_flow(experiment.rules))
        ):
            self.notes.append(f"{FIT_FILE} compares with the mean field alone: {cause}.")
        # Going on in place leaves nothing stale, so it has no business with any other file.
        self._files = list(self._makers) if in_place else [each.name for each in outputs]
        self._folder = ResultsFolder(
            out,
            folder_name(experiment.game, "run"),
            settings,
            self._files,
            overwrite,
            expected=self._makers,
            supersedes=lambda found: _goes_on_in(out, experiment),
        )

    def write(self, recording: Recording) -> tuple[list[pd.DataFrame | Outcomes], list[Path]]:
        """What there is to print, and the paths of all that was written."""
        made = {name: make(recording) for name, make in self._makers.items()}
        written = self._folder.write(*(_as_file(name, made.get(name)) for name in self._files))
        if STOPPING_FILE in made:
            made[STOPPING_FILE] = stopping_report(made[STOPPING_FILE])
        printed = [result for result in made.values() if isinstance(result, pd.DataFrame)]
        return [*printed, *(result for result in made.values() if isinstance(result, Outcomes))], written

    def rescue(self, recording: Recording) -> Path:
        """Save the recording alone. An interrupted one replaces only the one that it was to finish."""
        return self._folder.rescue(RECORDING_FILE, recording, recording.plan is None or self._finishes)


def _outputs(experiment: Experiment | Continuation, choices: FigureChoices) -> list[Output]:
    game, rules, stops = experiment.game, experiment.rules, bool(experiment.until_stable)
    states, found = NEEDS_NO_STATES if game.has_states else None, cache(outcomes)
    too_large = why_too_large(game) if game.has_states else None

    def draw_basins(recording: Recording) -> Any:
        return plot_basins(found(recording)) if recording.starts >= FEWEST_STARTS_OF_A_MAP else None

    return [
        Output(RECORDING_FILE, lambda recording: recording),
        Output("overlay.png", choices.draw_overlay),
        Output(
            FIT_FILE,
            lambda recording: fit(recording).reset_index(),
            obstacle=why_no_fit(rules, game) or (RUNS_STOP if stops else None),
        ),
        Output(TIME_SERIES_FILE, partial(plot_time_series, window=choices.window), choices.time_series),
        # With states, the limit play is what tells where runs that stop have ended.
        Output("outcomes.csv", found, experiment.keep_runs and not (states and stops), too_large),
        Output("basins.png", draw_basins, game.shape == (2, 2) and experiment.keep_runs and not states),
        Output("play.csv", play_table, experiment.count_play),
        Output("rewards.png", partial(plot_rewards, window=choices.window), experiment.count_play),
        Output("regret.png", plot_regret, experiment.count_play, states),
        Output(STOPPING_FILE, stopping_table, stops),
        Output(
            "impulse_response.png",
            plot_impulse_response,
            stops and game.has_states,
            why_no_limit_play(game, rules),
        ),
    ]


def _notes(outputs: Sequence[Output]) -> list[str]:
    """A sentence for each cause that keeps wanted files from being made."""
    missing: dict[str, list[str]] = {}
    for output in outputs:
        if output.is_wanted and output.obstacle:
            missing.setdefault(output.obstacle, []).append(output.name)
    return [f"There is no {' or '.join(names)}: {cause}." for cause, names in missing.items()]


def is_read_as_play(game: AnyGame, rules: Sequence[LearningRule]) -> bool:
    """Whether some policy jumps from corner to corner of the figure, so that only its play shows a path."""
    jumps = (
        is_greedy(rule) or (isinstance(rule, FictitiousPlay) and rule.temperature is None) for rule in rules
    )
    return isinstance(game, Game) and has_space_view(game) and any(jumps)


def play_table(recording: Recording) -> pd.DataFrame:
    """Each player's mean reward and regret at the last record, averaged over the runs of each start."""
    measures = final_play(recording)
    rows = [
        (start, player, *measures[:, player, start])
        for start in range(recording.starts)
        for player in range(recording.game.players)
    ]
    return pd.DataFrame(rows, columns=["start", "player", *PLAY_MEASURES])


def _as_file(name: str, made: Any) -> Any:
    if isinstance(made, Outcomes):
        return made.to_frame()
    if name == STOPPING_FILE and made is not None:
        return made.reset_index()
    return figure_of(made) if made is not None and name.endswith(".png") else made


def _goes_on_in(folder: Path | None, experiment: Experiment | Continuation) -> bool:
    """Whether the folder holds, at this moment, the recording that the experiment makes longer."""
    if folder is None or not isinstance(experiment, Continuation):
        return False
    file = folder / RECORDING_FILE
    return file.is_file() and digest_file(file) == experiment.digest


def _as_options(description: Mapping[str, Any], typed_starts: list[str] | None) -> dict[str, Any]:
    """settings.json gives the starts as they were typed, under the name of their option."""
    return dict(
        ("start", typed_starts) if name == "starts" else (name, value) for name, value in description.items()
    )
