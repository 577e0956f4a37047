"""A game with states, as the kernel steps it."""

from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.vectors.lanes import inline, nearest_integer, where
from faq_agents.jit.vectors.tables import gather
from faq_agents.jit.vectors.vector_math import as_float, as_whole, times
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import frozen


class World(NamedTuple):
    """A repeated game needs neither `thresholds` nor `observations`, and a plain one has a single state."""

    rewards: Any  # (player, place), where a place is a cell of `count_shape`
    thresholds: Any  # the cumulative chances of the next states, for each state and cell in turn
    observations: Any  # (player, state)
    states: int
    cells: int
    rewards_per_cell: int


def world_of(game: Any) -> World:
    observations: Any
    thresholds, observations, rewards_per_cell = np.empty(0), np.empty((game.players, 0)), 1
    if isinstance(game, StochasticGame):
        rewards, rewards_per_cell = game.rewards, game.rewards.shape[-1]
        if game.states > 1:
            cumulative = game.transitions.cumsum(axis=-1)
            thresholds, observations = (cumulative / cumulative[..., -1:]).ravel(), game.observations
    else:
        rewards = getattr(game, "stage", game).payoffs
    # Of one type for every game, or each would have its own compilation.
    rewards, thresholds, observations = (
        frozen(np.asarray(each, np.float64))
        for each in (rewards.reshape(game.players, -1), thresholds, observations)
    )
    return World(rewards, thresholds, observations, game.states, game.cells, rewards_per_cell)


@inline
def outcome(world: World, state: Any, cell: Any, chance: Any) -> tuple[Any, Any]:
    """The next state, and the place of the rewards. `chance` is the round's uniform number."""
    if len(world.thresholds) == 0:
        return cell if world.states == world.cells else modulo(
            times(state, world.cells) + cell, world.states
        ), cell
    place = times(state, world.cells) + cell
    following, candidates = cell - cell, world.states
    while candidates > 1:
        half = candidates // 2
        passed = chance >= gather(world.thresholds, times(place, world.states) + following + (half - 1))
        following, candidates = where(passed, following + half, following), candidates - half
    return following, place if world.rewards_per_cell == 1 else times(place, world.states) + following


@inline
def observe(world: World, player: int, observations: int, state: Any) -> Any:
    if len(world.thresholds) > 0:
        return as_whole(gather(world.observations[player], state))
    return state if observations == world.states else modulo(state, observations)


@inline
def modulo(whole: Any, divisor: int) -> Any:
    """In floats, as processors cannot divide vectors of integers. It is exact below 1e15."""
    quotient = nearest_integer((as_float(whole) + 0.5) * (1 / divisor) - 0.5)
    return whole - times(as_whole(quotient), divisor)
