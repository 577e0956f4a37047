"""The learners' loop, for a block of runs at once.

It reads as the code of one run: each Q-value, action and reward is a `Lanes` value, with a lane per
run. The game's shape, its payoffs and the rules are all data, so one compilation serves them all.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit import lanes, step_sizes, vector_math
from faq_agents.jit.caching import cached, source_digest
from faq_agents.jit.lanes import (
    any_lane,
    filled,
    inline,
    lane_count,
    nearest_integer,
    row_address,
    rows,
    where,
)
from faq_agents.jit.step_sizes import replace_with_step_sizes
from faq_agents.jit.vector_math import look_up, maximum, uniform
from faq_agents.rules import exploration
from faq_agents.rules import q_family as rules

SOURCES = source_digest(lanes, vector_math, step_sizes, rules, exploration, sys.modules[__name__])

q_update = inline(rules.q_update)
boltzmann_weight = inline(exploration.boltzmann_weight)
greedy_weight = inline(exploration.greedy_weight)

# A player's place in the game, and its parameters at one step.
SEAT = np.dtype(
    [
        ("first", np.intp),  # its actions are the rows from `first` up to `end`
        ("end", np.intp),
        ("stride", np.intp),  # between the cells of two of its consecutive actions
        ("step_size", np.intp),  # the address of the compiled function
        ("gamma", np.float64),
        ("leniency", np.float64),
        ("epsilon", np.float64),
        ("coldness", np.float64),  # 1 / τ
        ("spacing", np.float64),  # of the grid on which origins lie: a power of two, from 32 τ to 64 τ
        ("per_spacing", np.float64),
        ("greedy", np.bool_),
        ("updates_all_actions", np.bool_),
        ("keeps_weights", np.bool_),  # whether a step changes one weight only
    ],
    align=True,
)


class State(NamedTuple):
    """The learners of many runs. Each array is (block, row, lane); in the kernel, one block's `Rows`."""

    # A row per action of each player:
    q: Any
    collected: Any  # with leniency, how many rewards have been collected for the next update
    largest: Any  # and the largest of them
    weight: Any
    # A row per player:
    origin: Any
    best: Any
    action: Any
    value: Any  # the Q-value of that action
    step_size: Any
    # One row, and four:
    cell: Any  # the joint action's place in the flattened payoff table
    generator: Any


@inline
def weigh(seat: Any, state: State, player: int, plain: bool) -> Any:
    """Bring the player's weights up to date, and return their sum.

    Most steps change one Q-value, and so cost one exp as long as the origin stays put. The origin is
    the grid point nearest the best Q-value: it seldom moves, and depends on the Q-values alone.
    """
    first, end = seat.first, seat.end
    best = state.q[first]
    for row in range(first + 1, end):
        best = maximum(best, state.q[row])
    state.best[player] = best

    if not plain and seat.greedy:
        zero = ties = filled(state.q, 0.0)
        for row in range(first, end):
            state.weight[row] = where(state.q[row] == best, 1.0, zero)
            ties = ties + state.weight[row]
        for row in range(first, end):
            state.weight[row] = greedy_weight(state.weight[row], ties, end - first, seat.epsilon)
    else:
        origin = nearest_integer(best * seat.per_spacing) * seat.spacing
        if not (plain or seat.keeps_weights) or any_lane(origin != state.origin[player]):
            state.origin[player] = origin
            for row in range(first, end):
                state.weight[row] = boltzmann_weight(state.q[row], origin, seat.coldness)

    return total_weight(seat, state)


@inline
def total_weight(seat: Any, state: State) -> Any:
    total = state.weight[seat.first]
    for row in range(seat.first + 1, seat.end):
        total = total + state.weight[row]
    return total


@inline
def act(seat: Any, arguments: Any, state: State, player: int, plain: bool) -> Any:
    """Draw the player's action, and note its Q-value and step size."""
    first, end = seat.first, seat.end
    total = weigh(seat, state, player, plain)
    mark = uniform(state.generator) * total
    action, weight, value = filled(state.action, 0), state.weight[first], state.q[first]
    below = weight
    for row in range(first + 1, end):
        passed = mark > below
        action = where(passed, row - first, action)
        weight = where(passed, state.weight[row], weight)
        value = where(passed, state.q[row], value)
        below = below + state.weight[row]
    state.action[player], state.value[player] = action, value
    note_step_size(seat, arguments, state, player, weight / total)
    return action


@inline
def note_step_size(seat: Any, arguments: Any, state: State, player: int, probability: Any) -> None:
    state.step_size[player] = probability
    row, count = row_address(state.step_size, player), lane_count(state.step_size)
    replace_with_step_sizes(seat.step_size, arguments, row, count)


@inline
def learn(seat: Any, payoffs: Any, state: State, player: int, plain: bool) -> None:
    first, end, action = seat.first, seat.end, state.action[player]
    reward, step_size = look_up(payoffs, state.cell[0]), state.step_size[player]
    if not plain and seat.leniency > 1:
        reward, step_size = collect(seat, state, action, reward, step_size)
    value = q_update(state.value[player], step_size, reward, seat.gamma, state.best[player])
    weight = value
    if plain or seat.keeps_weights:
        weight = boltzmann_weight(value, state.origin[player], seat.coldness)
    for row in range(first, end):
        played = action == row - first
        state.q[row] = where(played, value, state.q[row])
        state.weight[row] = where(played, weight, state.weight[row])


@inline
def collect(seat: Any, state: State, action: Any, reward: Any, step_size: Any) -> tuple[Any, Any]:
    """The largest reward collected for the action, and a step size that is zero until there are κ."""
    for row in range(seat.first, seat.end):
        played, count, largest = action == row - seat.first, state.collected[row], state.largest[row]
        new_largest = where(count == 0.0, reward, maximum(largest, reward))
        full = count + 1.0 == seat.leniency
        state.collected[row] = where(played, where(full, 0.0, count + 1.0), count)
        state.largest[row] = where(played, new_largest, largest)
        reward = where(played, new_largest, reward)
        step_size = where(played, where(full, step_size, 0.0), step_size)
    return reward, step_size


@inline
def learn_all_actions(seat: Any, arguments: Any, payoffs: Any, state: State, player: int) -> None:
    cell, total = state.cell[0] - state.action[player] * seat.stride, total_weight(seat, state)
    for row in range(seat.first, seat.end):
        note_step_size(seat, arguments, state, player, state.weight[row] / total)
        reward = look_up(payoffs, cell + (row - seat.first) * seat.stride)
        state.q[row] = q_update(state.q[row], state.step_size[player], reward, seat.gamma, state.best[player])


@inline
def play_round(seats: Any, arguments: Any, payoffs: Any, state: State, plain: bool) -> None:
    cell = filled(state.cell, 0)
    for player in range(len(seats)):
        cell = cell + act(seats[player], arguments[player], state, player, plain) * seats[player].stride
    state.cell[0] = cell
    for player in range(len(seats)):
        if not plain and seats[player].updates_all_actions:
            learn_all_actions(seats[player], arguments[player], payoffs[player], state, player)
        else:
            learn(seats[player], payoffs[player], state, player, plain)


@inline
def record(seats: Any, state: State, policies: Any, q_values: Any, plain: bool) -> None:
    for player in range(len(seats)):
        total = weigh(seats[player], state, player, plain)
        for row in range(seats[player].first, seats[player].end):
            policies[row], q_values[row] = state.weight[row] / total, state.q[row]


@functools.cache
def kernel(width: int, plain: bool) -> Callable[..., None]:
    """The compiled loop for blocks of `width` runs.

    With `plain`, the compiler drops the branches for ε-greedy play, leniency, `AllActions`, schedules and
    counting, so that runs without them do not pay for them.
    """

    @cached(variant=f"{width}{plain}{SOURCES}", **lanes.OPTIONS)
    def advance(
        seats: Any, arguments: Any, payoffs: Any, blocks: State, counts: Any, gaps: Any, records: Any
    ) -> None:
        """Play gaps[0] rounds and record, play gaps[1] more and record, and so on.

        `seats` and `arguments` have a row for each step or, without schedules, one for all. `counts` is
        (block, cell, lane), with no cells unless play is counted. `records` holds the policies, Q-values
        and counts, each (block, gap, row, lane).
        """
        policies, q_values, recorded_counts = records
        for block in range(len(blocks.q)):
            state = State(
                rows(blocks.q[block], width),
                rows(blocks.collected[block], width),
                rows(blocks.largest[block], width),
                rows(blocks.weight[block], width),
                rows(blocks.origin[block], width),
                rows(blocks.best[block], width),
                rows(blocks.action[block], width),
                rows(blocks.value[block], width),
                rows(blocks.step_size[block], width),
                rows(blocks.cell[block], width),
                rows(blocks.generator[block], width),
            )
            now = 0
            for gap in range(len(gaps)):
                for _ in range(gaps[gap]):
                    play_round(seats[now], arguments[now], payoffs, state, plain)
                    if not plain:
                        now = min(now + 1, len(seats) - 1)
                        for lane in range(width if counts.size else 0):
                            counts[block, blocks.cell[block, 0, lane], lane] += 1
                record(
                    seats[now],
                    state,
                    rows(policies[block, gap], width),
                    rows(q_values[block, gap], width),
                    plain,
                )
                for cell in range(counts.shape[1]):
                    rows(recorded_counts[block, gap], width)[cell] = rows(counts[block], width)[cell]

    return advance
