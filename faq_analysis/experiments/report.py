"""The tables and figures of one experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from faq_agents import Recording, Rule
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import fit
from faq_analysis.plots.canvas.style import figure_of
from faq_analysis.plots.earnings import plot_regret, plot_rewards
from faq_analysis.plots.overlays import overlay
from faq_analysis.plots.time_series import plot_time_series
from faq_analysis.theory.implied import why_no_flow, why_no_mean_field

RECORDING_FILE = "recording.npz"
FILES = (RECORDING_FILE, "overlay.png", "fit.csv", "time_series.png", "play.csv", "rewards.png", "regret.png")


@dataclass(frozen=True)
class View:
    """What to draw besides the plain overlay."""

    mean_field: bool
    time_averaged: bool
    time_series: bool

    def check(self, rules: Sequence[Rule], count_play: bool) -> None:
        """Find out before the long work, not after it, that a figure cannot be drawn."""
        if self.time_averaged and not count_play:
            raise ValueError("--time-averaged needs a recording that was made with --count-play")
        if self.mean_field and (self.time_averaged or why_no_mean_field(rules)):
            raise ValueError(
                "--mean-field predicts Boltzmann policies, not --epsilon or --time-averaged play"
            )


def results_of(recording: Recording, view: View) -> dict[str, Any]:
    """Those of FILES that apply."""
    drawn = overlay(recording, mean_field=view.mean_field, time_averaged=view.time_averaged)
    results: dict[str, Any] = {RECORDING_FILE: recording, "overlay.png": figure_of(drawn)}
    if not why_no_flow(recording.rules):
        results["fit.csv"] = fit(recording).reset_index()
    if view.time_series:
        results["time_series.png"] = figure_of(plot_time_series(recording))
    if recording.play_counts is not None:
        results["play.csv"] = play_table(recording)
        results["rewards.png"] = figure_of(plot_rewards(recording))
        results["regret.png"] = figure_of(plot_regret(recording))
    return results


def play_table(recording: Recording) -> pd.DataFrame:
    """Each player's mean reward and regret at the last record, averaged over the runs of each start."""
    measures = final_play(recording)
    rows = [
        (start, player, *measures[:, player, start])
        for start in range(recording.starts)
        for player in range(recording.game.players)
    ]
    return pd.DataFrame(rows, columns=["start", "player", "mean_reward", "regret"])
