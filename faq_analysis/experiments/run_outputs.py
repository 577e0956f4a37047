"""The files that `faq run` makes of one experiment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from faq_agents import Recording
from faq_analysis.experiments.experiment import PLAY_MEASURES, Continuation, Experiment
from faq_analysis.experiments.folders import SECONDS_TO_COPY, ResultsFolder, folder_name, is_our_file
from faq_analysis.experiments.settings import digest_file
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import fit
from faq_analysis.plots.canvas.style import figure_of
from faq_analysis.plots.earnings import plot_regret, plot_rewards
from faq_analysis.plots.overlays import overlay
from faq_analysis.plots.time_series import plot_time_series
from faq_analysis.theory.implied import why_no_fit, why_no_mean_field

RECORDING_FILE = "recording.npz"
TIME_SERIES_FILE = "time_series.png"


@dataclass(frozen=True)
class FigureChoices:
    """What to draw besides the plain overlay."""

    mean_field: bool
    time_averaged: bool
    time_series: bool

    def check(self, experiment: Experiment | Continuation) -> None:
        """Find out before the long work, not after it, that a figure cannot be drawn."""
        if self.time_averaged and not experiment.count_play:
            raise ValueError("--time-averaged needs a recording that was made with --count-play")
        if self.mean_field and self.time_averaged:
            raise ValueError("--mean-field predicts policies, not --time-averaged play")
        if self.mean_field and (cause := why_no_mean_field(experiment.rules, experiment.game)):
            raise ValueError(f"--mean-field predicts nothing here: {cause}")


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

        def draw_overlay(recording: Recording) -> Any:
            return overlay(recording, mean_field=choices.mean_field, time_averaged=choices.time_averaged)

        # Each file, whether it is wanted, and what makes it from the recording.
        files = [
            (RECORDING_FILE, True, lambda recording: recording),
            ("overlay.png", True, draw_overlay),
            (
                "fit.csv",
                not why_no_fit(experiment.rules, experiment.game),
                lambda recording: fit(recording).reset_index(),
            ),
            (TIME_SERIES_FILE, choices.time_series, plot_time_series),
            ("play.csv", experiment.count_play, play_table),
            ("rewards.png", experiment.count_play, plot_rewards),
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

    def write(self, recording: Recording) -> tuple[list[pd.DataFrame], list[Path]]:
        """The tables, and the paths of all that was written."""
        made = {name: make(recording) for name, make in self._makers.items()}
        results = {
            name: figure_of(result) if name.endswith(".png") else result for name, result in made.items()
        }
        written = self._folder.write(*map(results.get, self._files))
        return [result for result in results.values() if isinstance(result, pd.DataFrame)], written

    def rescue(self, recording: Recording) -> Path:
        """Save the recording alone, when `write` has failed."""
        return self._folder.rescue(RECORDING_FILE, recording)


def play_table(recording: Recording) -> pd.DataFrame:
    """Each player's mean reward and regret at the last record, averaged over the runs of each start."""
    measures = final_play(recording)
    rows = [
        (start, player, *measures[:, player, start])
        for start in range(recording.starts)
        for player in range(recording.game.players)
    ]
    return pd.DataFrame(rows, columns=["start", "player", *PLAY_MEASURES])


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
