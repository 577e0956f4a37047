"""Where learning settles in large random games, after Galla & Farmer (2013)."""

from pathlib import Path

import numpy as np

from faq_analysis import ReplicatorEntropy, phase_diagram, plot_phase_diagram
from faq_env import random_game


def make_flow(temperature, correlation, random):
    return ReplicatorEntropy(random_game((50, 50), random, correlation=correlation), temperature)


temperatures, correlations = np.geomspace(0.004, 0.04, 11), np.linspace(-1, 0.6, 17)
table = phase_diagram(make_flow, temperatures, correlations, "settled", samples=16)
ax = plot_phase_diagram(table, x_label="temperature", y_label="correlation of the players' payoffs")
ax.set_title("Random 50×50 games")
Path("results").mkdir(exist_ok=True)
ax.figure.savefig("results/random_games.png", dpi=120)
