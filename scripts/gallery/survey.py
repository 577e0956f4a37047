"""Each learner's runs over its own flow in matching pennies, as in Bloembergen et al. (2015)."""

from pathlib import Path

import matplotlib.pyplot as plt

from faq_agents import EWA, FAQ, Cross, Hedge, PolicyGradient, QLearning, simulate
from faq_analysis import Replicator, overlay

GAME, STARTS, STEPS = "matching_pennies", [(0.86, 0.86), (0.62, 0.62)], 720_000
# A learner, and the flow to draw it over if not its own.
PANELS = {
    "Cross learning\nfollows the replicator flow": (Cross(alpha=2.5e-5), None),
    "Hedge\nfollows the replicator flow": (Hedge(alpha=1.25e-5), None),
    "Policy gradient\nleaves the replicator flow": (
        PolicyGradient(alpha=3.6e-5),
        Replicator(GAME, rate=1.8e-5),
    ),
    "Policy gradient\nfollows its own, with the factor x": (PolicyGradient(alpha=3.6e-5), None),
    "EWA with δ = κ = 1\nfollows the flow with entropy": (
        EWA(phi=1 - 5e-6, delta=1, kappa=1, temperature=5e4),
        None,
    ),
    "Q-learning\nleaves the flow with entropy": (QLearning(alpha=5e-6, temperature=0.25), None),
    "FAQ\nfollows it, without the factor x": (
        FAQ(alpha=5e-4, beta=0.01, temperature=0.25),
        None,
    ),
    "Policy gradient with entropy\nfollows its own": (PolicyGradient(alpha=3.6e-5, entropy=0.2), None),
}

figure, axes = plt.subplots(2, 4, figsize=(14.4, 8.4), layout="constrained")
for ax, (title, (rule, flow)) in zip(axes.flat, PANELS.items(), strict=True):
    recording = simulate(GAME, rule, STARTS, "pessimistic", STEPS, runs=8, records=401, seed=0)
    overlay(recording, flow, ax, rest_points=False, legend="figure").set_title(title)
Path("results").mkdir(exist_ok=True)
figure.savefig("results/survey.png", dpi=90)
