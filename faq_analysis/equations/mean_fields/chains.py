"""The Markov chain that fixed policies make of a game with states, and what each player sees of it.

Policies are flat: each player's (observation, action) table in turn. Every function takes a game's
`ChainTables` as a plain tuple.
"""

from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_analysis.equations import play
from faq_env.support.arrays import Floats, Indices

# Stands in for a chance of leaving that has underflowed.
LEAST_CHANCE = 1e-280


class ChainTables(NamedTuple):
    offsets: Indices  # where each player's table begins
    shape: Indices  # (player): its number of actions
    observations: Indices  # (player, state)
    actions: Indices  # (player, cell)
    rewards: Floats  # (player, state, cell), averaged over what can follow
    next_states: Indices  # (state, cell, k)
    chances: Floats  # (state, cell, k)


@inline
def chance_of_cell(tables: Any, policies: Floats, state: int, cell: int, but: int) -> float:
    """That all players, `but` one of them or −1, play their part of the cell."""
    offsets, shape, observations, actions = tables[0], tables[1], tables[2], tables[3]
    chance = 1.0
    for player in range(len(shape)):
        if player != but:
            first = offsets[player] + observations[player, state] * shape[player]
            chance *= policies[first + actions[player, cell]]
    return chance


@inline
def fill_transitions(matrix: Floats, tables: Any, policies: Floats, places: Indices) -> None:
    """The chances of going between the states of a closed set, which `places` numbers. Others have −1."""
    next_states, chances = tables[5], tables[6]
    for origin in range(len(matrix)):
        for target in range(len(matrix)):
            matrix[origin, target] = 0.0
    for state in range(len(places)):
        for cell in range(chances.shape[1] if places[state] >= 0 else 0):
            chance = chance_of_cell(tables, policies, state, cell, -1)
            for outcome in range(chances.shape[2]):
                target = places[next_states[state, cell, outcome]]
                if target >= 0:
                    matrix[places[state], target] += chance * chances[state, cell, outcome]


@inline
def fill_shares(shares: Floats, matrix: Floats) -> None:
    """The long-run shares of an irreducible chain, periodic or not. `matrix` is used up.

    States are folded into the others one by one (Grassmann, Taksar & Heyman 1985). Nothing is subtracted, so
    even the rarest state's share keeps its digits.
    """
    for last in range(len(matrix) - 1, 0, -1):
        leaving = 0.0
        for state in range(last):
            leaving += matrix[last, state]
        leaving = max(leaving, LEAST_CHANCE)
        for origin in range(last):
            entering = matrix[origin, last] = matrix[origin, last] / leaving
            for state in range(last if entering else 0):
                matrix[origin, state] += entering * matrix[last, state]
    for last in range(len(matrix)):
        shares[last] = 0.0 if last else 1.0
        for origin in range(last):
            shares[last] += shares[origin] * matrix[origin, last]
        total = 1.0 + shares[last] if last else 1.0
        for state in range(last + 1):
            shares[state] /= total


@inline
def fill_visits(
    visits: Floats, tables: Any, policies: Floats, places: Indices, matrix: Floats, shares: Floats
) -> None:
    """Each state's long-run share, if play ends up in the one closed class that `places` numbers."""
    fill_transitions(matrix, tables, policies, places)
    fill_shares(shares, matrix)
    for state in range(len(places)):
        visits[state] = shares[places[state]] if places[state] >= 0 else 0.0


@inline
def fill_view(
    shares: Floats, rewards: Floats, moves: Floats, tables: Any, policies: Floats, visits: Floats, player: int
) -> None:
    """What one player meets: each observation's share, and each (observation, action)'s mean reward and
    chance of each next observation.

    States that look alike count by their `visits`, or equally if none of them has any.
    """
    observations, actions, next_states, chances = tables[2][player], tables[3][player], tables[5], tables[6]
    count = tables[1][player]
    for seen in range((tables[0][player + 1] - tables[0][player]) // count):
        shares[seen] = 0.0
        for row in range(seen * count, (seen + 1) * count):
            rewards[row] = 0.0
            for following in range(moves.shape[1]):
                moves[row, following] = 0.0
    for state in range(len(visits)):
        shares[observations[state]] += max(visits[state], LEAST_CHANCE)
    for state in range(len(visits)):
        belief = max(visits[state], LEAST_CHANCE) / shares[observations[state]]
        for cell in range(len(actions)):
            chance = belief * chance_of_cell(tables, policies, state, cell, player)
            row = observations[state] * count + actions[cell]
            rewards[row] += chance * tables[4][player, state, cell]
            for outcome in range(chances.shape[2]):
                moves[row, observations[next_states[state, cell, outcome]]] += (
                    chance * chances[state, cell, outcome]
                )


@inline
def fill_q_values(
    q_values: Floats, policy: Floats, count: int, gamma: float, moves: Floats, system: Floats
) -> None:
    """Q^x, from a player's view. `q_values` comes with the mean rewards, and `system` is scratch space."""
    size = len(policy) // count
    for seen in range(size):
        for following in range(size + 1):
            system[seen, following] = following == seen
        for row in range(seen * count, (seen + 1) * count):
            system[seen, size] += policy[row] * q_values[row]
            for following in range(size):
                system[seen, following] -= gamma * policy[row] * moves[row, following]
    # The diagonal dominates, so elimination needs no pivoting.
    for pivot in range(size):
        for seen in range(size):
            factor = system[seen, pivot] / system[pivot, pivot]
            for column in range(pivot, size + 1 if factor and seen != pivot else 0):
                system[seen, column] -= factor * system[pivot, column]
    for following in range(size):
        value = system[following, size] / system[following, following]
        for row in range(len(policy)):
            q_values[row] += gamma * moves[row, following] * value


@cached(play)
def transitions_of(policies: Floats, *tables: Any) -> Floats:
    states = tables[2].shape[1]
    matrix = np.empty((states, states))
    fill_transitions(matrix, tables, policies, np.arange(states))
    return matrix


@cached(play)
def shares_of(matrix: Floats) -> Floats:
    shares = np.empty(len(matrix))
    fill_shares(shares, matrix)
    return shares


@cached(play)
def q_values_of(policies: Floats, visits: Floats, gamma: float, player: int, *tables: Any) -> Floats:
    policy, count = policies[tables[0][player] : tables[0][player + 1]], tables[1][player]
    size = len(policy) // count
    q_values, moves = np.empty(len(policy)), np.empty((len(policy), size))
    fill_view(np.empty(size), q_values, moves, tables, policies, visits, player)
    fill_q_values(q_values, policy, count, gamma, moves, np.empty((size, size + 1)))
    return q_values
