"""Policies and Q-values against time, with the band that theory predicts."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from faq_agents import Recording
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, make_axes
from faq_analysis.plots.canvas.views import TITLE_SHARE, TimeView
from faq_analysis.plots.overlays import draw_runs, smooth_prediction
from faq_analysis.theory.mean_field import Prediction
from faq_analysis.theory.update_noise import cost_of_noise
from faq_env.support.layout import join

DEVIATIONS = 2
# That of a game of about 40 × 40 actions, whose band takes seconds.
MOST_COST_OF_BAND = 1.2e7


def plot_time_series(
    recording: Recording, prediction: Prediction | bool = True, ax: Target = None, *, legend: bool = True
) -> Drawn:
    """A row per player: its policy and, if recorded, its Q-values. It returns Axes, (player, quantity).

    Over the runs lie the mean field's path and a band of two predicted standard deviations, which ends
    where its approximation fails. A very large game gets no band. `prediction` defaults to that of the
    recording's own rules, if they have one; False draws none.
    """
    game, has_band = recording.game, True
    predicted = prediction if isinstance(prediction, Prediction) else None
    if prediction is True:
        predicted = smooth_prediction(recording)
        # The band grows from nothing, which is untrue of runs that had parted by the first record.
        has_band = recording.steps[0] == 0
    shown = recording.steps
    if predicted is not None:
        if predicted.field.game.shape != game.shape:
            raise ValueError(f"the prediction is not of a game with the shape of {game!r}")
        has_band = has_band and _has_band(predicted)
        shown = np.union1d(shown, predicted.steps[[0, -1]])

    quantities = {"probability": ("policies", "std"), "Q-value": ("q_values", "q_std")}
    if recording.q_values is None:
        del quantities["Q-value"]
    shape = (game.players, len(quantities))
    axes = np.reshape(make_axes(ax, shape, (1.5 + 4.5 * shape[1], 1.2 + 2.3 * shape[0])), shape)
    for column, (quantity, (values, deviations)) in zip(axes.T, quantities.items(), strict=True):
        view = TimeView(game, list(column), shown, quantity)
        paths = join(getattr(recording, values))
        entries: list[Artist] = [*draw_runs(view, recording, paths)]
        if recording.spread:
            for mean, spread in zip(paths[:, 0], join(getattr(recording.spread, values)), strict=True):
                view.band(recording.steps, mean, DEVIATIONS * spread, linewidth=0)
            entries.append(
                Patch(color="0.35", alpha=style.BAND_OPACITY, label=f"the runs' ±{DEVIATIONS} std")
            )
        if predicted is not None:
            means = join(getattr(predicted, values))
            reaches = DEVIATIONS * join(getattr(predicted, deviations)) if has_band else None
            for start, mean in enumerate(means):
                view.path(predicted.steps, mean, gid="mean field", **style.MEAN_FIELD)
                if reaches is not None:
                    view.band(predicted.steps, mean, reaches[start], gid="band", **style.BAND_EDGE)
            entries.append(Line2D([], [], label="mean field", **style.MEAN_FIELD))
            if has_band:
                label = f"predicted ±{DEVIATIONS} std"
                entries.append(Patch(facecolor=("0.35", style.BAND_OPACITY), label=label, **style.BAND_EDGE))
    view.name_actions()
    axes[0, 0].set_title(text.title(axes[0, 0], game.name, share=TITLE_SHARE), loc="left")
    if legend:
        add_legend(list(axes.flat), entries, own_figure=ax is None)
    return axes


def _has_band(prediction: Prediction) -> bool:
    """Whether the spread is quick to find, and holds past the first record of some start."""
    if cost_of_noise(prediction.field.game, prediction.field.rules) > MOST_COST_OF_BAND:
        return False
    return bool((prediction.std[0] > 0).any() or np.isfinite(prediction.std[0]).all())
