"""The files that `faq run` makes of one experiment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from faq_agents import FictitiousPlay, LearningRule, Recording
from faq_analysis.experiments.experiment import PLAY_MEASURES, Continuation, Experiment
from faq_analysis.experiments.folders import SECONDS_TO_COPY, ResultsFolder, folder_name, is_our_file
from faq_analysis.experiments.settings import digest_file
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import fit
from faq_analysis.measures.greedy_starts import is_greedy
from faq_analysis.measures.outcomes.tally import Outcomes, outcomes
from faq_analysis.plots.basin_map import plot_basins
from faq_analysis.plots.canvas.style import figure_of
from faq_analysis.plots.canvas.views import has_space_view
from faq_analysis.plots.recorded.earnings import plot_regret, plot_rewards
from faq_analysis.plots.recorded.overlays import overlay
from faq_analysis.plots.recorded.time_series import plot_time_series
from faq_analysis.theory.implied import why_no_fit, why_no_mean_field
from faq_env.games.game import Game
from faq_env.support.checks import number_in

RECORDING_FILE = "recording.npz"
TIME_SERIES_FILE = "time_series.png"
FEWEST_STARTS_OF_A_MAP = 9
WINDOWS_PER_PATH = 10


@dataclass(frozen=True)
class FigureChoices:
    """What to draw besides the plain overlay."""

    mean_field: bool
    time_averaged: bool
    time_series: bool
    window: float | None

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
        in_place = _goes_on_in(out, experiment)
        if out is not None and in_place and is_our_file(out / TIME_SERIES_FILE, SECONDS_TO_COPY):
            choices = replace(choices, time_series=True)

        found = cache(outcomes)
        has_map = experiment.game.shape == (2, 2) and experiment.keep_runs

        def draw_basins(recording: Recording) -> Any:
            return plot_basins(found(recording)) if recording.starts >= FEWEST_STARTS_OF_A_MAP else None

        # Each file, whether it is wanted, and what makes it from the recording.
        files = [
            (RECORDING_FILE, True, lambda recording: recording),
            ("overlay.png", True, choices.draw_overlay),
            (
                "fit.csv",
                not why_no_fit(experiment.rules, experiment.game),
                lambda recording: fit(recording).reset_index(),
            ),
            (TIME_SERIES_FILE, choices.time_series, partial(plot_time_series, window=choices.window)),
            ("outcomes.csv", experiment.keep_runs, found),
            ("basins.png", has_map, draw_basins),
            ("play.csv", experiment.count_play, play_table),
            ("rewards.png", experiment.count_play, partial(plot_rewards, window=choices.window)),
            ("regret.png", experiment.count_play, plot_regret),
        ]
        self._makers: dict[str, Any] = {name: make for name, wanted, make in files if wanted}
        # Going on in place leaves nothing stale, so it has no business with any other file.
        self._files = list(self._makers) if in_place else [name for name, _, _ in files]
        self._folder = ResultsFolder(
            out,
            folder_name(experiment.game, "run"),
            _as_options(experiment.describe(), typed_starts),
            self._files,
            overwrite,
            expected=self._makers,
            supersedes=lambda found: _goes_on_in(out, experiment),
        )

    def write(self, recording: Recording) -> tuple[list[pd.DataFrame | Outcomes], list[Path]]:
        """What there is to print, and the paths of all that was written."""
        made = {name: make(recording) for name, make in self._makers.items()}
        written = self._folder.write(*(_as_file(name, made.get(name)) for name in self._files))
        printed = [result for result in made.values() if isinstance(result, pd.DataFrame)]
        return [*printed, *(result for result in made.values() if isinstance(result, Outcomes))], written

    def rescue(self, recording: Recording) -> Path:
        """Save the recording alone, when `write` has failed."""
        return self._folder.rescue(RECORDING_FILE, recording)


def is_read_as_play(game: Game, rules: Sequence[LearningRule]) -> bool:
    """Whether some policy jumps from corner to corner of the figure, so that only its play shows a path."""
    jumps = (
        is_greedy(rule) or (isinstance(rule, FictitiousPlay) and rule.temperature is None) for rule in rules
    )
    return has_space_view(game) and any(jumps)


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
