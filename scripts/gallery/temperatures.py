"""The number of rest points over both players' temperatures, after Kianercy & Galstyan (2012)."""

from pathlib import Path

import numpy as np

from faq_analysis import ReplicatorEntropy, bifurcation, phase_diagram, plot_phase_diagram

GAME, COLDEST, HOTTEST = "stag_hunt", 0.01, 0.9


def make_flow(first, second, random):
    return ReplicatorEntropy(GAME, temperature=(first, second))


temperatures = np.linspace(COLDEST, HOTTEST, 80)
table = phase_diagram(make_flow, temperatures, temperatures, "rest_points")
ax = plot_phase_diagram(table, x_label="player 0's temperature", y_label="player 1's temperature")

# The boundary is a curve of folds, which continuation finds far more finely than the grid does.
folds = [
    (first, second)
    for first in np.linspace(COLDEST**0.5, HOTTEST**0.5, 24) ** 2
    for second in bifurcation(
        make_flow(first, first, None), "temperature", (COLDEST, HOTTEST), player=1, searches=3
    ).critical_values
]
mirrored = [(second, first) for first, second in folds]  # The game is symmetric.
ax.plot(*np.transpose(sorted(folds + mirrored)), color="black", linewidth=4)
ax.set(title="Stag hunt", xlim=(COLDEST, HOTTEST), ylim=(COLDEST, HOTTEST))
Path("results").mkdir(exist_ok=True)
ax.figure.savefig("results/temperatures.png", dpi=120)
