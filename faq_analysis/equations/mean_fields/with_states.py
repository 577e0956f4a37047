"""The Q family's mean field in a game with states, and the flow over policies there.

Both take `places`, which numbers the states that play keeps visiting, and then the game's `ChainTables`.
Where no equation depends on the visits, every place is −1.
"""

from typing import Any

import numpy as np

from faq_agents.jit import addresses
from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_agents.rules import q_family
from faq_analysis.equations import flow, play
from faq_analysis.equations.flow import ABSENT
from faq_analysis.equations.mean_fields import chains, q_values
from faq_analysis.equations.mean_fields.chains import fill_q_values, fill_view, fill_visits
from faq_analysis.equations.mean_fields.q_values import UNIT, fill_q_rates, read_policy
from faq_analysis.equations.play import softmax
from faq_env.support.arrays import Floats, Indices


@inline
def _sizes(tables: Any, places: Indices) -> tuple[int, int, int]:
    """The most observations, and the most values, that a player has; and the number of places."""
    observations = values = visited = 0
    for player in range(len(tables[1])):
        size = tables[0][player + 1] - tables[0][player]
        observations, values = max(observations, size // tables[1][player]), max(values, size)
    for place in places:
        visited += place >= 0
    return observations, values, visited


@cached(play, chains, q_values, q_family, addresses)
def q_rates_with_states(
    result: Floats,
    states: Floats,
    step: float,
    parameters: Floats,
    step_size: Indices,
    arguments: Floats,
    places: Indices,
    *tables: Any,
) -> None:
    """dQ(s, a)/dstep = d(s) · x(a|s) · step size · (E[r + γ v(s′)] − Q(s, a)), for every start.

    A player whose `step_size` is 0 never learns, and its coordinates are its probabilities.
    """
    offsets, shape = tables[0], tables[1]
    size, (most_seen, most_values, visited) = offsets[-1], _sizes(tables, places)
    scratch, values = np.empty((6, max(size, len(places)))), np.empty((len(shape), most_seen))
    policies, visits, shares = scratch[0], scratch[1, : len(places)], scratch[2]
    rewards, next_values, sizes = scratch[3], scratch[4], scratch[5]
    matrix, moves = np.empty((visited, visited)), np.empty((most_values, most_seen))
    for start in range(0, len(states), size):
        for player in range(len(shape)):
            count = shape[player]
            for seen, first in enumerate(range(offsets[player], offsets[player + 1], count)):
                coordinates, policy = states[start + first :], policies[first : first + count]
                if step_size[player]:
                    values[player, seen] = read_policy(coordinates, parameters[player], policy)
                else:
                    for action in range(count):
                        policy[action], result[start + first + action] = coordinates[action], 0.0
        fill_visits(visits, tables, policies, places, matrix, shares)

        for player in range(len(shape)):
            if not step_size[player]:
                continue
            fill_view(shares, rewards, moves, tables, policies, visits, player)
            count, table = shape[player], states[start + offsets[player] : start + offsets[player + 1]]
            for seen in range(len(table) // count):
                row, first = seen * count, offsets[player] + seen * count
                for action in range(count):
                    next_values[action] = 0.0
                    for following in range(len(table) // count):
                        rise = parameters[player, UNIT] * (table[following * count] - table[row])
                        next_values[action] += moves[row + action, following] * (
                            values[player, following] + rise
                        )
                fill_q_rates(
                    result[start + first :],
                    table[row:],
                    parameters[player],
                    step_size[player],
                    arguments[player],
                    shares[seen],
                    policies[first : first + count],
                    rewards[row:],
                    next_values,
                    sizes,
                )


@cached(play, flow, chains)
def logit_rates_with_states(
    result: Floats,
    logits: Floats,
    time: float,
    gain: Floats,
    decay: Floats,
    gamma: Floats,
    rows: Indices,
    places: Indices,
    *tables: Any,
) -> None:
    """ż = gain · Q^x − decay · z, for every start. Each observation's logits begin at one of the `rows`."""
    offsets, shape = tables[0], tables[1]
    size, (most_seen, most_values, visited) = offsets[-1], _sizes(tables, places)
    scratch, system = np.empty((4, max(size, len(places)))), np.empty((most_seen, most_seen + 1))
    policies, visits, shares, values = scratch[0], scratch[1, : len(places)], scratch[2], scratch[3]
    matrix, moves = np.empty((visited, visited)), np.empty((most_values, most_seen))
    for start in range(0, len(logits), size):
        softmax(rows, logits[start:], policies)
        fill_visits(visits, tables, policies, places, matrix, shares)
        for player in range(len(shape)):
            count, policy = shape[player], policies[offsets[player] : offsets[player + 1]]
            fill_view(shares, values, moves, tables, policies, visits, player)
            fill_q_values(values, policy, count, gamma[player], moves, system)
            for row in range(len(policy)):
                # What an observation's actions share moves no policy, and would cost logits their precision.
                advantage, place = values[row] - values[row - row % count], start + offsets[player] + row
                is_present = logits[place] > ABSENT / 2
                result[place] = (
                    gain[player] * advantage - decay[player] * logits[place] if is_present else 0.0
                )
