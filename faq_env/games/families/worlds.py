"""Well-known games in which chance moves."""

import numpy as np

from faq_env.games.families.tables import CLIMBING, plays_first_action
from faq_env.games.stochastic import StochasticGame
from faq_env.support.checks import number_in


def ecological_public_good(
    players: int = 2,
    benefit: float = 3.0,
    cost: float = 5.0,
    degraded_reward: float = -5.0,
    collapse: float = 0.1,
    recovery: float = 0.01,
) -> StochasticGame:
    """A public good in a world that defectors can ruin (Barfuss et al. 2020).

    While it stays prosperous, each player gets `benefit` per cooperator, and a cooperator pays `cost`. Each
    defector adds `collapse` to the chance that it degrades, and it recovers with the chance `recovery`.
    A round that begins or ends degraded pays `degraded_reward`.
    """
    cooperates = plays_first_action(players)
    players, cooperators = len(cooperates), cooperates.sum(axis=0)
    collapses = number_in("collapse", collapse, f"[0, {1 / players}]") * (players - cooperators)
    recovers = np.full(collapses.shape, number_in("recovery", recovery, "[0, 1]"))
    transitions = np.stack(
        [np.stack([1 - collapses, collapses], axis=-1), np.stack([recovers, 1 - recovers], axis=-1)]
    )
    rewards = np.full((players, *transitions.shape), number_in("degraded_reward", degraded_reward))
    rewards[:, 0, ..., 0] = number_in("benefit", benefit) * cooperators - number_in("cost", cost) * cooperates
    return StochasticGame(
        rewards,
        transitions,
        name="ecological_public_good",
        actions=[("cooperate", "defect")] * players,
        state_labels=("prosperous", "degraded"),
    )


def stochastic_climbing() -> StochasticGame:
    """The climbing game in which (b, b) pays 14 or 0, equally often (Kapetanakis & Kudenko 2002).

    The toss of the coin is the next state, which no player sees.
    """
    rewards = np.zeros((2, 2, 3, 3, 2)) + np.array(CLIMBING)[..., None]
    rewards[:, :, 1, 1] = 14, 0
    return StochasticGame(
        rewards,
        np.full(rewards.shape[1:], 0.5),
        observations=np.zeros((2, 2)),
        name="stochastic_climbing",
        actions=[("a", "b", "c")] * 2,
        state_labels=("lucky", "unlucky"),
    )
