"""The nine panels of the experiment with memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from faq_agents import Recording
from faq_analysis.experiments.reproductions.memory import GAME
from faq_analysis.experiments.reproductions.paper import PaperPanel
from faq_analysis.plots.canvas import style
from faq_analysis.plots.canvas.spaces.square import square_axes
from faq_analysis.plots.recorded.overlays import smooth_prediction
from faq_env.support.arrays import PerPlayer

HEADINGS = {"q_learning": "Q-learning", "faq": "FAQ", "batch": "Q-learning in batches"}
HEADING: dict[str, Any] = {"size": 13, "weight": "bold", "ha": "center", "va": "center"}
RUNS: dict[str, Any] = style.MEAN | {"linewidth": 3.2}
MEAN_FIELD: dict[str, Any] = style.MEAN_FIELD | {"color": "white", "linewidth": 1.2, "zorder": 3.5}


def memory_figure(panels: Sequence[PaperPanel]) -> Figure:
    """A row per learner and a column per level. A panel holds all four observations, each in its colour."""
    figure = Figure(figsize=(10.5, 11.6))
    places = {"left": 0.115, "right": 0.985, "bottom": 0.115, "top": 0.92, "wspace": 0.08, "hspace": 0.24}
    axes = figure.subplots(3, 3, gridspec_kw=places)
    for (row, column), panel in zip(np.ndindex(3, 3), panels, strict=True):
        ax, measures = square_axes(GAME, axes[row, column]), panel.measures
        _draw_paths(ax, panel.recording)
        ax.set_title(
            f"rmse {measures['rmse']:.4f} (at best speed {measures['best_speed_rmse']:.4f})\n"
            f"to the mean field {measures['mean_field_rmse']:.4f}",
            size=10,
        )
        if row == 0:
            level = panel.recording.traces["q_values"][0][0, :, 0].mean()
            ax.text(0.5, 1.23, f"{panel.q_level}, Q ≈ {round(level)}", transform=ax.transAxes, **HEADING)
        if column == 0:
            ax.text(-0.33, 0.5, HEADINGS[panel.learner], rotation=90, transform=ax.transAxes, **HEADING)
        ax.label_outer()
    _add_legend(figure)
    return figure


def _draw_paths(ax: Axes, recording: Recording) -> None:
    def draw(policies: PerPlayer, seen: int, **look: Any) -> None:
        ax.plot(*(policy[..., seen, 0].T for policy in policies), **look)

    models = [
        (smooth_prediction(recording, True), style.FLOW_PATH),
        (smooth_prediction(recording), MEAN_FIELD),
    ]
    for seen in range(GAME.states):
        draw(recording.mean, seen, color=style.colour(seen), **RUNS)
        draw(tuple(mean[:, :1] for mean in recording.mean), seen, color=style.colour(seen), **style.START)
        for model, look in models:
            if model is not None:
                draw(model.policies, seen, **look)


def _add_legend(figure: Figure) -> None:
    runs = Line2D([], [], color="0.45", **RUNS)
    kinds = {
        "start": Line2D([], [], color="0.45", **style.START),
        "mean of the runs": runs,
        "mean field, in white": (runs, Line2D([], [], **MEAN_FIELD)),
        "model with equal rates": Line2D([], [], **style.FLOW_PATH),
    }
    entries: dict[str, Any] = {}
    # A legend fills its columns first.
    for seen, (label, kind) in enumerate(zip(GAME.observation_labels(0), kinds, strict=True)):
        entries |= {f"after {label}": Line2D([], [], color=style.colour(seen), **RUNS), kind: kinds[kind]}
    figure.legend(
        list(entries.values()), list(entries), loc="lower center", ncols=4, frameon=False, fontsize=11
    )
