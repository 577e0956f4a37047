"""The 18 panels of the paper's experiment."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from faq_analysis.experiments.reproductions.paper import GAMES, PaperPanel
from faq_analysis.plots.recorded.overlays import overlay

HALF = 0.445  # of the figure's width, for each learner
HEADINGS = {"q_learning": "Q-learning", "faq": "Frequency Adjusted Q-learning (FAQ)"}
GAME_TITLES = dict(zip(GAMES, ("Prisoner's dilemma", "Battle of the sexes", "Matching pennies"), strict=True))


def paper_figure(panels: Sequence[PaperPanel]) -> Figure:
    """A row per game. Q-learning is on the left and FAQ on the right, each with a column per level."""
    figure = Figure(figsize=(16.5, 9.9))
    for (learner, heading), left in zip(HEADINGS.items(), (0.062, 0.547), strict=True):
        grid = figure.add_gridspec(
            3, 3, left=left, right=left + HALF, bottom=0.09, top=0.92, wspace=0.07, hspace=0.3
        )
        figure.text(left + HALF / 2, 0.965, heading, ha="center", fontsize=17, fontweight="bold")
        for index, panel in enumerate(panel for panel in panels if panel.learner == learner):
            ax = overlay(
                panel.recording, ax=figure.add_subplot(grid[index]), rest_points=False, legend=index == 0
            )
            if (key := ax.get_legend()) is not None:
                entries = key.legend_handles
                key.remove()
            ax.set_title("")
            ax.set_title(panel.q_level, loc="left")
            ax.set_title(f"rmse {panel.measures['rmse']:.4f}", loc="right", fontweight="bold")
            if index % 3:
                ax.set(ylabel="", yticklabels=[])
            elif learner == panels[0].learner:
                title = GAME_TITLES[panel.game]
                ax.text(
                    -0.37,
                    0.5,
                    title,
                    transform=ax.transAxes,
                    rotation=90,
                    va="center",
                    size=14,
                    weight="bold",
                )
    figure.legend(handles=entries, loc="lower center", ncols=len(entries), frameon=False, fontsize=13)
    return figure
