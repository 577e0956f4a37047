"""Whether a player could gain by leaving its cycle, while the others keep their strategies."""

import numpy as np

from faq_analysis.measures.limits.best_actions import BestPlay, Flags
from faq_env.support.arrays import Floats, Indices

# As a share of the largest possible value. A smaller gain could be rounding.
SMALLEST_GAIN = 1e-13
NEGLIGIBLE_WEIGHT = 1e-17


def stands_on_path(play: BestPlay, player: int, gamma: float) -> tuple[Flags, Flags]:
    """For each run: whether no single deviation pays in its cycle, and whether no other strategy does.

    The second comes from policy iteration, which ends for a run once its cycle has gained or nothing can.
    """
    rewards, states = play.rewards(player), np.arange(play.game.states)
    tolerance = SMALLEST_GAIN * abs(rewards).max() / (1 - gamma)
    runs, cells = np.arange(len(play.cells)), play.cells
    learnt = values = _values(play, cells, rewards, gamma)
    beaten, equilibrium = np.zeros(len(runs), bool), None
    while runs.size:
        options = play.game.alternative_cells(player, cells)
        reached = play.following(states[:, None], options)
        worth = rewards[options] + gamma * values[np.arange(len(runs))[:, None, None], reached]
        best = worth.max(axis=-1)
        beaten[runs] = ((best > learnt[runs] + tolerance) & play.on_cycle[runs]).any(axis=1)
        if equilibrium is None:
            equilibrium = ~beaten
        improves = best > values + tolerance
        chosen = np.take_along_axis(options, worth.argmax(axis=-1, keepdims=True), axis=-1)[..., 0]
        undecided = improves.any(axis=1) & ~beaten[runs]
        runs, cells = runs[undecided], np.where(improves, chosen, cells)[undecided]
        values = _values(play, cells, rewards, gamma)
    assert equilibrium is not None
    return equilibrium, ~beaten


def _values(play: BestPlay, cells: Indices, rewards: Floats, gamma: float) -> Floats:
    """The discounted rewards from each (run, state) on. Each pass doubles the rounds that are summed."""
    runs, states = np.arange(len(cells))[:, None], np.arange(play.game.states)
    ahead = (runs * states.size + play.following(states, cells)).ravel()
    values, rounds = rewards[cells].ravel(), 1
    while (weight := gamma**rounds) > NEGLIGIBLE_WEIGHT:
        values, ahead, rounds = values + weight * values[ahead], ahead[ahead], 2 * rounds
    return values.reshape(cells.shape)
