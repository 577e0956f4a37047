"""A course assignment: five games, their solutions, and where three kinds of learners end up."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.layout_engine import ConstrainedLayoutEngine

from faq_agents import FAQ, QLearning
from faq_analysis import Experiment, nash_equilibria, outcomes, overlay

GAMES = ["prisoners_dilemma", "stag_hunt", "subsidy_game", "battle_of_the_sexes", "matching_pennies"]
LEARNERS = {  # Each with a window, if its play is drawn in place of its policy.
    "ε-greedy Q-learning": (QLearning(alpha=0.002, gamma=0, epsilon=0.2), 10_000),
    "Boltzmann FAQ": (FAQ(alpha=0.01, beta=0.005, gamma=0, temperature=0.2), None),
    "Lenient FAQ, best of 5": (FAQ(alpha=0.05, beta=0.005, gamma=0, temperature=0.2, leniency=5), None),
}
SETTINGS = {"grid_starts": 4, "runs": 4, "steps": 200_000, "records": 401, "count_play": True}
MARKS = {"nash": True, "pareto": True, "ends": True}

print(*(f"{game}: {nash_equilibria(game)}" for game in GAMES), sep="\n")
figure = plt.figure(figsize=(17, 12.5), layout=ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.06))
for row, (name, (rule, window)) in zip(figure.subfigures(3), LEARNERS.items(), strict=True):
    row.suptitle(name, size="x-large", weight="bold")
    for ax, game in zip(row.subplots(1, len(GAMES)), GAMES, strict=True):
        runs = Experiment(game, rule, **SETTINGS).run()
        print(f"{name} in {game}: {outcomes(runs)}")
        overlay(runs, ax=ax, window=window, rest_points=False, legend="figure", **MARKS)
Path("results").mkdir(exist_ok=True)
figure.savefig("results/assignment.png", dpi=100)
