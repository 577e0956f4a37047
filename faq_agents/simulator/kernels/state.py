"""What the kernel knows of the players and their runs, and the steps that all rules share."""

from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.vectors.lanes import filled, inline, rows_like, where
from faq_agents.jit.vectors.vector_math import look_up, times

# A player's place in the game, and its parameters at one step.
SEAT = np.dtype(
    [
        ("first", np.intp),  # its actions are the rows from `first` up to `end`
        ("end", np.intp),
        ("stride", np.intp),  # between the cells of two of its consecutive actions
        ("first_trace", np.intp),  # its traces' first row in a record
        # For a traced program: the addresses of its tasks, its first row of `work`, and its number of slots.
        ("policy", np.intp),
        ("update", np.intp),
        ("first_work", np.intp),
        ("slots", np.intp),
        # For the Q family:
        ("step_size", np.intp),  # the address of the compiled function
        ("gamma", np.float64),
        ("leniency", np.float64),
        ("epsilon", np.float64),
        ("coldness", np.float64),  # 1 / τ
        ("spacing", np.float64),  # of the grid on which origins lie: a power of two, from 32 τ to 64 τ
        ("per_spacing", np.float64),
        ("greedy", np.bool_),
        ("keeps_weights", np.bool_),  # whether a step changes one weight only
        ("has_one_step_size", np.bool_),  # whatever the probability
        ("needs_rewards", np.bool_),  # of every action, in either family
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
    work: Any  # the rows of every traced program


@inline
def state_rows(blocks: State, block: int, like: Any) -> State:
    """One block, with as many lanes as the `Rows` that are `like` it."""
    return State(
        rows_like(blocks.q[block], like),
        rows_like(blocks.collected[block], like),
        rows_like(blocks.largest[block], like),
        rows_like(blocks.weight[block], like),
        rows_like(blocks.origin[block], like),
        rows_like(blocks.best[block], like),
        rows_like(blocks.action[block], like),
        rows_like(blocks.value[block], like),
        rows_like(blocks.step_size[block], like),
        rows_like(blocks.cell[block], like),
        rows_like(blocks.generator[block], like),
        rows_like(blocks.work[block], like),
    )


@inline
def follow_schedules(seats: Any, exploration: Any, arguments: Any, elapsed: int) -> int:
    """Bring the seats' exploration to `elapsed` steps into this call, and return the row of `arguments`.

    Each table has a row for every step or, where nothing in it changes, one for all.
    """
    if elapsed < len(exploration):
        for player in range(len(seats)):
            seat, now = seats[player], exploration[elapsed, player]
            if seat.greedy:
                seat.epsilon = now[0]
            else:
                seat.coldness, seat.spacing, seat.per_spacing = now[0], now[1], now[2]
    return min(elapsed, len(arguments) - 1)


@inline
def total_of(weights: Any, first: int, end: int) -> Any:
    total = weights[first]
    for row in range(first + 1, end):
        total = total + weights[row]
    return total


@inline
def pick(mark: Any, state: State, weights: Any, values: Any, first: int, end: int) -> tuple[Any, Any, Any]:
    """The action at `mark` along these rows of `weights`, with its weight and its row of `values`."""
    action, weight, value = filled(state.action, 0), weights[first], values[first]
    below = weight
    for row in range(first + 1, end):
        passed = mark > below
        action = where(passed, row - first, action)
        weight = where(passed, weights[row], weight)
        value = where(passed, values[row], value)
        below = below + weights[row]
    return action, weight, value


@inline
def cell_instead(seat: Any, state: State, player: int, other: int) -> Any:
    """This round's joint action, had the player chosen `other`."""
    return state.cell[0] - times(state.action[player], seat.stride) + other * seat.stride


@inline
def reward_instead(seat: Any, payoffs: Any, state: State, player: int, other: int) -> Any:
    """What the player would have earned in this round by the action `other`."""
    return look_up(payoffs, cell_instead(seat, state, player, other))
