"""`simulate` beside the same learners in JAX."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.peers import jax_memory, jax_stateless
from benchmarks.peers.jax_rules import RothErev
from benchmarks.timing import best_times, heading, row, some_game
from faq_agents import (
    EWA,
    FAQ,
    AllActions,
    Cross,
    FictitiousPlay,
    Hedge,
    PolicyGradient,
    QLearning,
    RegretMatching,
    RepeatedUpdate,
    WoLFPHC,
    simulate,
)
from faq_env import repeated

CASES = [
    # name, action counts or "memory", rules, runs, steps
    ("2×2", (2, 2), [FAQ()] * 2, 1024, 50_000),
    ("2×3", (2, 3), [FAQ()] * 2, 1024, 30_000),
    ("10×10", (10, 10), [FAQ()] * 2, 1024, 10_000),
    ("Three players", (2,) * 3, [FAQ()] * 3, 1024, 20_000),
    ("Five players", (2,) * 5, [FAQ()] * 5, 1024, 15_000),
    ("2×2, FAQ against Q-learning", (2, 2), [FAQ(), QLearning()], 1024, 30_000),
    ("2×2", (2, 2), [FAQ()] * 2, 1000, 30_000),
    ("2×2", (2, 2), [FAQ()] * 2, 150, 150_000),
    ("2×2, Q-learning", (2, 2), [QLearning()] * 2, 1024, 30_000),
    ("2×2, `RepeatedUpdate`", (2, 2), [RepeatedUpdate()] * 2, 1024, 20_000),
    ("2×2, `AllActions`", (2, 2), [AllActions()] * 2, 1024, 20_000),
    ("2×2, lenient FAQ", (2, 2), [FAQ(leniency=5)] * 2, 1024, 20_000),
    ("2×2, ε-greedy", (2, 2), [QLearning(alpha=1e-3, epsilon=0.1)] * 2, 1024, 20_000),
    ("2×2", (2, 2), [FAQ()] * 2, 8, 500_000),
    ("2×2", (2, 2), [FAQ()] * 2, 1, 1_000_000),
    *(
        (f"2×2, `{type(rule).__name__}`", (2, 2), [rule] * 2, 1024, 20_000)
        for rule in (
            Cross(reward_range=(0, 1)),
            PolicyGradient(),
            Hedge(),
            EWA(),
            RegretMatching(),
            FictitiousPlay(),
            WoLFPHC(),
        )
    ),
    ("2×2, a user's own rule", (2, 2), [RothErev()] * 2, 1024, 20_000),
    ("10×10, `EWA`", (10, 10), [EWA()] * 2, 1024, 4_000),
    ("The dilemma with memory 1", "memory", [FAQ(temperature=1)] * 2, 1024, 10_000),
    ("The same, ε-greedy", "memory", [QLearning(alpha=1e-3, epsilon=0.1)] * 2, 1024, 10_000),
]


def check_same_learners(ours: Callable, theirs: Callable) -> None:
    """A ratio means something only if both sides end at the same values, within sampling error."""
    recording = ours()
    for player, (rule, peer) in enumerate(zip(recording.rules, theirs(), strict=True)):
        last = recording.traces[rule.slots[0]][player][0, :, -1]
        error = np.sqrt((last.var(axis=0) + peer.var(axis=0)) / len(last))
        if (abs(last.mean(axis=0) - peer.mean(axis=0)) > 5 * error + 1e-9).any():
            raise SystemExit("the baseline does not learn what simulate learns")


def main() -> None:
    heading("Game, with FAQ unless named", "Runs", "`simulate`, million rounds/s", "JAX", "Ratio")
    for name, shape, rules, runs, steps in CASES:
        game = repeated("prisoners_dilemma") if shape == "memory" else some_game(*shape)
        ours = partial(simulate, game, rules, q_level=0.0, steps=steps, runs=runs, seed=0)
        peers = list((jax_memory if game.has_states else jax_stateless).variants(game, rules, runs, steps))
        fastest = peers[np.argmin(best_times(peers, repeats=1))]
        if runs > 100:
            check_same_learners(ours, fastest)
        our_rate, peer_rate = (runs * steps / seconds / 1e6 for seconds in best_times([ours, fastest]))
        row(name, f"{runs:,}", f"{our_rate:.0f}", f"{peer_rate:.0f}", f"{our_rate / peer_rate:.1f}×")
