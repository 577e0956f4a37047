"""ε-greedy, Boltzmann and lenient learners in four games: their time-averaged play, and their rewards."""

from pathlib import Path

import matplotlib.pyplot as plt

from faq_agents import FAQ, QLearning, Schedule, log_records, simulate
from faq_analysis import ReplicatorEntropy, overlay, plot_flow, plot_rewards
from faq_analysis.plots.canvas.style import COLOURS

GAMES = ["prisoners_dilemma", "stag_hunt", "chicken", "matching_pennies"]
RULES = {
    "ε-greedy": QLearning(alpha=0.01, gamma=0, epsilon=Schedule([0, 10_000], [1, 0.05])),
    "Boltzmann": QLearning(alpha=0.01, gamma=0, temperature=0.2),
    "lenient": FAQ(alpha=0.1, beta=0.05, gamma=0, temperature=0.2, leniency=5),
}
SETTINGS = {"steps": 50_000, "records": log_records(500, 60) * 100, "q_init": [[2.1, 2], [2, 2.2]], "seed": 0}

figure, axes = plt.subplots(2, len(GAMES), figsize=(17, 8), layout="constrained")
for game, (top, bottom) in zip(GAMES, axes.T, strict=True):
    recordings = {name: simulate(game, rule, count_play=True, **SETTINGS) for name, rule in RULES.items()}
    plot_flow(ReplicatorEntropy(game, temperature=0.2), top, legend=False)
    for recording, colour in zip(recordings.values(), COLOURS, strict=False):
        overlay(recording, ax=top, time_averaged=True, backdrop=False, color=colour, legend=False)
    plot_rewards(recordings, bottom, legend=False)
figure.legend(handles=list(bottom.lines), loc="outside lower center", ncols=6, frameon=False)

Path("results").mkdir(exist_ok=True)
figure.savefig("results/compare_learners.png", dpi=100)
