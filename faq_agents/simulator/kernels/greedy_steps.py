"""A short cut for ε-greedy players in a repeated game, whose round costs the same for any number of actions.

The work is all in the tables, where vectors do not help, so each run plays alone. It plays just what
table_steps.py would.

Each row has a head, kept apart so that all heads stay in the nearest cache. It holds the best value,
the best action as an integer, and a bound on the runner-up that spares most searches of the row. Where
several actions tie, the best action is kept as −1 − the first of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.addresses import call_address
from faq_agents.jit.lanes import apart, first_lane, in_registers, inline, rows_in_registers
from faq_agents.jit.vector_math import uniform
from faq_agents.simulator.kernels.q_steps import greedy_weight, q_change
from faq_agents.simulator.kernels.table_steps import ROW_HEAD

STRETCH = 256
BEST, GREEDY, RUNNER_UP, HEAD_SIZE = 0, 1, 2, 4
# An index is made unsigned, or Numba would check it for being negative.
at = np.uint64


class Shared(NamedTuple):
    """What all runs share in one call of the kernel."""

    sizes: Any  # a tuple with each player's (actions, observations), so the compiler knows how many there are
    rewards: Any  # (player, cell), flattened
    epsilons: Any  # (player, step)
    step_sizes: Any  # (step, player, best action or other), flattened; or one step's for all
    # Scratch space, flattened:
    among_ties: Any  # each player's step size where actions tie
    marks: Any  # (player, round of a stretch): the uniform number
    bounds: Any  # (player, highest or lowest, round of a stretch): the actions that it allows


@inline
def draw(sizes: Any, shared: Shared, saved_generator: Any, first_round: int, rounds: int) -> None:
    """Draw ahead for a stretch, so that a branch that the processor guesses wrong need not wait for it."""
    generator = rows_in_registers(saved_generator, 4)
    for word in range(4):
        generator[word] = saved_generator[word]
    for now in range(rounds):
        for player in range(len(sizes)):
            shared.marks[at(player * STRETCH + now)] = first_lane(uniform(generator))
    for word in range(4):
        saved_generator[word] = generator[word]

    # Each action has ε / n of the line from 0 to 1, and the best has the rest too.
    for player in range(len(sizes)):
        count, marks, bounds = (
            float(sizes[player][0]),
            shared.marks[player * STRETCH :],
            shared.bounds[2 * player * STRETCH :],
        )
        epsilons = shared.epsilons[player, first_round:]
        for now in range(rounds):
            mark, epsilon = marks[at(now)], epsilons[at(now)]
            per_share = count / epsilon
            highest, lowest = mark * per_share, (mark - (1 - epsilon)) * per_share
            bounds[at(now)] = np.int32(highest if highest < count - 1 else count - 1)
            bounds[at(now + STRETCH)] = np.int32(lowest if lowest > 0 else 0.0)


@inline
def play_alone(
    sizes: Any,
    shared: Shared,
    seats: Any,
    arguments: Any,
    tables: Any,
    heads: Any,
    whole_heads: Any,
    counts: Any,
    game_state: int,
    first_round: int,
    rounds: int,
) -> tuple[int, int]:
    """One run's stretch, from `first_round` of the call. `whole_heads` views `heads` as integers.

    It returns the game's state, and the rounds played when a best action last changed, or 0.
    """
    players, changed, cells, states = len(sizes), 0, 1, 1
    seen, actions, first_heads, firsts = (
        in_registers(sizes),
        in_registers(sizes),
        in_registers(sizes),
        in_registers(sizes),
    )
    first = first_head = 0
    for player in range(players):
        count, observations = sizes[player]
        firsts[player], first_heads[player], seen[player] = (
            first + ROW_HEAD,
            first_head,
            game_state % observations,
        )
        first, first_head = first + observations * (ROW_HEAD + count), first_head + observations * HEAD_SIZE
        cells, states = cells * count, max(states, observations)
    sizes_per_step = 2 * players if len(shared.step_sizes) > 2 * players else 0

    for now in range(rounds):
        cell, elapsed = 0, first_round + now
        for player in range(players):
            count, drawn = sizes[player][0], at(2 * player * STRETCH + now)
            greedy = whole_heads[at(first_heads[player] + HEAD_SIZE * seen[player] + GREEDY)]
            action = min(shared.bounds[drawn], max(shared.bounds[drawn + at(STRETCH)], greedy))
            if greedy < 0:
                row = firsts[player] + seen[player] * (ROW_HEAD + count)
                action = pick_among_ties(
                    tables[row : row + count],
                    shared.epsilons[player, elapsed],
                    shared.marks[player * STRETCH + now],
                    seats[player].step_size,
                    arguments[min(elapsed, len(arguments) - 1), player],
                    shared.among_ties[player:],
                )
            actions[player], cell = action, cell * count + action
        game_state = cell if states == cells else remainder(game_state * cells + cell, states)
        if len(counts):
            counts[cell] += 1

        for player in range(players):
            (count, observations), action = sizes[player], actions[player]
            head, row = (
                first_heads[player] + HEAD_SIZE * seen[player],
                firsts[player] + seen[player] * (ROW_HEAD + count),
            )
            seen[player] = game_state if observations == states else remainder(game_state, observations)
            next_best = heads[at(first_heads[player] + HEAD_SIZE * seen[player] + BEST)]
            value, reward, gamma = (
                tables[at(row + action)],
                shared.rewards[at(player * cells + cell)],
                seats[player].gamma,
            )
            greedy, runner_up = whole_heads[at(head + GREEDY)], heads[at(head + RUNNER_UP)]
            sizes_at = at(elapsed * sizes_per_step + 2 * player)
            if action == greedy:
                value += q_change(value, shared.step_sizes[sizes_at], reward, gamma, next_best)
                tables[at(row + action)] = heads[at(head + BEST)] = value
                if value > runner_up:
                    continue
            else:
                step_size = shared.step_sizes[sizes_at + at(1)] if greedy >= 0 else shared.among_ties[player]
                value += q_change(value, step_size, reward, gamma, next_best)
                tables[at(row + action)] = value
                heads[at(head + RUNNER_UP)] = value if value > runner_up else runner_up
                if greedy >= 0 and value < heads[at(head + BEST)]:
                    continue
            best, runner_up, choice = search_row(tables, row, count)
            heads[at(head + BEST)], heads[at(head + RUNNER_UP)] = best, runner_up
            whole_heads[at(head + GREEDY)] = choice if best > runner_up else -1 - choice
            changed = changed if choice == max(greedy, -1 - greedy) else elapsed + 1
    return game_state, changed


@inline
def remainder(whole: int, divisor: int) -> int:
    return whole if whole < divisor else np.int64(at(whole) % at(divisor))  # type: ignore[return-value]


@apart
def pick_among_ties(
    values: Any, epsilon: float, mark: float, step_size: int, arguments: Any, size: Any
) -> int:
    """The action at `mark`. Its step size goes into `size[0]`."""
    best, ties, below = -math.inf, 0, 0.0
    for value in values:
        best, ties = max(best, value), 1 if value > best else ties + (value == best)
    for action in range(len(values)):
        size[0] = greedy_weight(values[action] == best, ties, len(values), epsilon)
        below += size[0]
        if mark <= below:
            break
    call_address(step_size, arguments, size.ctypes.data, 1)
    return action


@inline
def search_row(tables: Any, row: int, actions: int) -> tuple[float, float, int]:
    """The best value, the next best, and the first best action."""
    best, runner_up, choice = -math.inf, -math.inf, 0
    for action in range(actions):
        value = tables[at(row + action)]
        choice = action if value > best else choice
        beaten = best if best < value else value
        runner_up = beaten if beaten > runner_up else runner_up
        best = value if value > best else best
    return best, runner_up, choice
