"""A short cut for ε-greedy players, whose round then costs the same whatever the number of actions.

A row keeps its best value, its best action, and a bound on the runner-up that spares most searches of it.
Where several actions tie, the best is kept as −1 − the first of them. The steps are those of table_steps.py.
"""

import math
from typing import Any

import numpy as np

from faq_agents.jit.lanes import LIBRARY_FUNCTIONS, any_lane, inline, numbers, where
from faq_agents.jit.vector_math import as_float, as_whole, maximum, minimum, uniform
from faq_agents.simulator.kernels import q_steps
from faq_agents.simulator.kernels.state import State, pick
from faq_agents.simulator.kernels.table_steps import BEST, GREEDY, ROW_HEAD, RUNNER_UP, Cursor, fetch_q_values

floor = LIBRARY_FUNCTIONS["floor"]
# Unsigned, as Numba would check a signed index for being negative.
AT_BEST, AT_RUNNER_UP, AT_GREEDY, AT_VALUES = map(np.uint64, (BEST, RUNNER_UP, GREEDY, ROW_HEAD))


@inline
def act(seat: Any, arguments: Any, tables: Any, state: State, cursor: Cursor, player: int) -> Any:
    """`state.origin` holds each lane's best action, as its row keeps it."""
    actions, greedy, mark = seat.end - seat.first, state.origin[player], uniform(state.generator)
    # The action that `pick` would reach: each has ε / n of the line from 0 to 1, and the best the rest too.
    per_share = actions / seat.epsilon
    if_before, if_after = floor(mark * per_share), floor((mark - (1 - seat.epsilon)) * per_share)
    chosen = minimum(minimum(if_before, maximum(if_after, greedy)), actions - 1.0)
    probability = q_steps.greedy_weight(where(chosen == greedy, 1.0, mark - mark), 1.0, actions, seat.epsilon)
    if any_lane(greedy < 0.0):
        fetch_q_values(seat, tables, state, cursor.row[player])
        total = q_steps.weigh(seat, state, player, False)
        among_ties, weight, _ = pick(mark * total, state, state.weight, state.q, seat.first, seat.end)
        chosen = where(greedy < 0.0, as_float(among_ties), chosen)
        probability = where(greedy < 0.0, weight / total, probability)
    state.action[player], state.value[player] = as_whole(chosen), chosen
    q_steps.note_step_size(seat, arguments, state, player, probability)
    return state.action[player]


@inline
def learn(
    seat: Any, rewards: Any, tables: Any, state: State, cursor: Cursor, player: int, lanes: int, step: int
) -> None:
    """Lane by lane, as all the work is in the table. The lanes do not wait for each other."""
    rows, next_rows, places = (
        numbers(cursor.row, player),
        numbers(cursor.next_row, player),
        numbers(cursor.place, 0),
    )
    actions, chosen = numbers(state.action, player), numbers(state.value, player)
    step_sizes, greedy, gamma = numbers(state.step_size, player), numbers(state.origin, player), seat.gamma
    for lane in range(lanes):
        row, next_row = rows[lane], next_rows[lane]
        entry = row + AT_VALUES + actions[lane]
        value = tables[entry]
        value += q_steps.q_change(
            value, step_sizes[lane], rewards[places[lane]], gamma, tables[next_row + AT_BEST]
        )
        tables[entry] = value
        best, runner_up, played_best = (
            tables[row + AT_BEST],
            tables[row + AT_RUNNER_UP],
            chosen[lane] == greedy[lane],
        )
        best = value if played_best else best
        rival = runner_up if played_best else value
        runner_up = rival if rival > runner_up else runner_up
        if best > runner_up:
            tables[row + AT_BEST], tables[row + AT_RUNNER_UP] = best, runner_up
        elif search_row(tables, row, seat.end - seat.first) != max(greedy[lane], -1 - greedy[lane]):
            numbers(cursor.changed_at, 0)[lane] = step
        greedy[lane] = tables[next_row + AT_GREEDY]


@inline
def search_row(tables: Any, row: Any, actions: int) -> int:
    """Make the row's head exact, and return its first best action."""
    best, runner_up, choice = -math.inf, -math.inf, 0
    for action in range(actions):
        value = tables[row + AT_VALUES + np.uint64(action)]
        choice = action if value > best else choice
        beaten = best if best < value else value
        runner_up = beaten if beaten > runner_up else runner_up
        best = value if value > best else best
    tables[row + AT_BEST], tables[row + AT_RUNNER_UP] = best, runner_up
    tables[row + AT_GREEDY] = choice if best > runner_up else -1 - choice
    return choice
