"""How the distance to the flow falls as the step shrinks, and what FAQ's β trades for it.

Every experiment covers the same stretch of the flow's time, so a smaller rate takes more steps.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from faq_agents import FAQ, QLearning, simulate
from faq_analysis import fit
from faq_analysis.plots.canvas.style import COLOURS

OUT = Path("results")
DURATION = 0.5
RATES = np.geomspace(1e-4, 1e-7, 7)
BETAS = np.geomspace(1e-4, 1, 9)


def measure(rule):
    """The columns of `fit` in matching pennies, from pessimistic Q-values."""
    steps = round(DURATION / rule.rate)
    return fit(simulate("matching_pennies", rule, [(0.8, 0.3)], "pessimistic", steps, runs=64, seed=0)).iloc[
        0
    ]


def save(ax, name):
    ax.legend(frameon=False)
    OUT.mkdir(exist_ok=True)
    ax.figure.savefig(OUT / name, dpi=130)


_, ax = plt.subplots(figsize=(6, 4.2), layout="constrained")
learners = {
    "FAQ": lambda rate: FAQ(alpha=rate / 0.01, beta=0.01),
    "Q-learning": lambda rate: QLearning(alpha=rate),
}
orders = {}
for (name, rule_with), colour in zip(learners.items(), COLOURS, strict=False):
    distances = [measure(rule_with(rate)).run_rmse for rate in RATES]
    orders[name] = np.polyfit(np.log(RATES), np.log(distances), 1)[0]
    ax.loglog(RATES, distances, "o-", color=colour, label=f"{name}, order {orders[name]:z.2f}")
    print(f"{name}: run_rmse from {distances[0]:.4f} to {distances[-1]:.4f}, order {orders[name]:z.3f}")
ax.loglog(RATES, 2 * np.sqrt(RATES), "--", color="0.5", label="a slope of ½")
ax.set(xlabel="rate: α for Q-learning, αβ for FAQ", ylabel="run_rmse to the flow")
save(ax, "convergence.png")

_, ax = plt.subplots(figsize=(6, 4.2), layout="constrained")
rules = [FAQ(alpha=1e-3, beta=beta) for beta in BETAS]
steps, rows = [DURATION / rule.rate for rule in rules], [measure(rule) for rule in rules]
ax.loglog(steps, [row.run_rmse for row in rows], "o-", color=COLOURS[0], label="FAQ, α = 0.001")
for rule, count, row in zip(rules, steps, rows, strict=True):
    ax.annotate(f"β = {rule.beta:.2g}", (count, row.run_rmse), (5, 5), textcoords="offset points", size=8)
    print(f"β = {rule.beta:<8.2g}{count:>10,.0f} steps, run_rmse {row.run_rmse:.4f}")
ax.set(xlabel=f"steps to reach the flow's time {DURATION}", ylabel="run_rmse to the flow")
ax.margins(0.17, 0.08)
save(ax, "beta_trade.png")
