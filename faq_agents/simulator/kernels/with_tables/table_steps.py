"""One round of any player that keeps a table, with a row for each observation.

Every run's tables lie end to end in one array. The observed row is fetched into the `State`, where the
stateless steps work on it, and what has changed is put back.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from faq_agents.jit.vectors.lanes import filled, inline, where
from faq_agents.jit.vectors.tables import gather, scatter
from faq_agents.jit.vectors.vector_math import as_float, as_whole, look_up, maximum, minimum, times
from faq_agents.simulator.kernels import program_steps, q_steps
from faq_agents.simulator.kernels.state import State, cell_instead, total_of
from faq_agents.simulator.kernels.world import World, observe, outcome
from faq_agents.tracing.program import ACTION, FIRST_SLOT, POLICY, REWARD, REWARDS

# A row begins with its best Q-value. The slots follow, one after another.
BEST, ROW_HEAD = 0, 1

# Where a player's table lies among a run's, and what else a table's kernel needs to know of it.
TABLE = np.dtype(
    [
        ("first", np.intp),
        ("observations", np.intp),
        ("row_size", np.intp),
        ("first_head", np.intp),  # for greedy_steps.py
        ("batch", np.intp),
        ("trail", np.intp),  # where a batch shorter than the table notes the observation of each round
        ("first_policy", np.intp),  # in a record
        ("first_trace", np.intp),
        ("traces", np.intp),
        ("expected", np.bool_),
    ],
    align=True,
)


class Cursor(NamedTuple):
    """Where each lane's run stands. Each array is (row, lane) of whole numbers; in the kernel, `Rows`."""

    base: Any  # where the run's tables begin
    game_state: Any
    next_state: Any
    place: Any  # of this round's rewards
    changed_at: Any
    # A row per player:
    row: Any  # where the row of its observation begins
    next_row: Any
    head: Any  # for greedy_steps.py


@inline
def row_of(table: Any, cursor: Cursor, observation: Any) -> Any:
    return cursor.base[0] + table.first + times(observation, table.row_size)


@inline
def fetch(tables: Any, row: Any, offset: int, target: Any, first: int, end: int) -> None:
    """The row's numbers from `offset` on, into these rows of `target`."""
    for index in range(end - first):
        target[first + index] = gather(tables[offset + index :], row)


@inline
def put_back(tables: Any, row: Any, offset: int, source: Any, first: int, end: int) -> None:
    for index in range(end - first):
        scatter(tables[offset + index :], row, source[first + index])


@inline
def fetch_q_values(seat: Any, tables: Any, state: State, row: Any) -> None:
    fetch(tables, row, ROW_HEAD, state.q, seat.first, seat.end)


@inline
def fetch_slots(seat: Any, tables: Any, state: State, row: Any, block: int) -> None:
    first, end = program_steps.first_row(seat, block), program_steps.first_row(seat, block + seat.slots)
    fetch(tables, row, ROW_HEAD, state.work, first, end)


@inline
def largest(values: Any, first: int, end: int) -> tuple[Any, Any]:
    """The largest of these rows, and the first place at which it stands."""
    best = values[first]
    place = best - best
    for row in range(first + 1, end):
        place = where(values[row] > best, row - first, place)
        best = maximum(best, values[row])
    return best, place


@inline
def instead(
    seat: Any, world: World, state: State, cursor: Cursor, player: int, other: int, chance: Any
) -> Any:
    """The next state and the reward, had the player chosen `other` under the same chance."""
    cell = cell_instead(seat, state, player, other)
    following, place = outcome(world, cursor.game_state[0], cell, chance)
    return following, look_up(world.rewards[player], place)


@inline
def look_ahead(seat: Any, table: Any, tables: Any, ahead: State, player: int, row: Any) -> Any:
    """The value of the observation whose row this is. `ahead` is scratch space."""
    if not table.expected:
        return gather(tables, row + BEST)
    fetch_q_values(seat, tables, ahead, row)
    total = q_steps.weigh(seat, ahead, player, False)
    weighted = total - total
    for action in range(seat.first, seat.end):
        weighted = weighted + ahead.weight[action] * ahead.q[action]
    return weighted / total


@inline
def learn_q_values(
    seat: Any,
    table: Any,
    arguments: Any,
    world: World,
    tables: Any,
    state: State,
    ahead: State,
    cursor: Cursor,
    player: int,
    chance: Any,
) -> None:
    """Move the fetched Q-values, or add to the batch. The table's own stay as they are until `store`."""
    actions, row = seat.end - seat.first, cursor.row[player]
    for other in range(actions if seat.needs_rewards else 1):
        action, value, next_row = state.action[player], state.value[player], cursor.next_row[player]
        reward = look_up(world.rewards[player], cursor.place[0])
        if seat.needs_rewards:
            following, reward = instead(seat, world, state, cursor, player, other, chance)
            next_row = row_of(table, cursor, observe(world, player, table.observations, following))
            action, value = action - action + other, state.q[seat.first + other]
            probability = state.weight[seat.first + other] / total_of(state.weight, seat.first, seat.end)
            q_steps.note_step_size(seat, arguments, state, player, probability)
        step_size, next_value = (
            state.step_size[player],
            look_ahead(seat, table, tables, ahead, player, next_row),
        )
        # The action's entry in the row's second slot. Those in the others follow, `actions` apart.
        entry = row + action + (ROW_HEAD + actions)
        if table.batch > 1:
            error = q_steps.q_change(value, 1.0, reward, seat.gamma, next_value)
            scatter(tables, entry, gather(tables, entry) + 1.0)
            scatter(tables, entry + actions, gather(tables, entry + actions) + error)
            continue
        if seat.leniency > 1:
            seen = as_float(observe(world, player, table.observations, cursor.next_state[0]))
            count, kept, kept_seen = (
                gather(tables, entry),
                gather(tables, entry + actions),
                gather(tables, entry + 2 * actions),
            )
            kept_value = look_ahead(
                seat, table, tables, ahead, player, row_of(table, cursor, as_whole(kept_seen))
            )
            worth, kept_worth = reward + seat.gamma * next_value, kept + seat.gamma * kept_value
            is_better = (count == 0.0) | (worth > kept_worth) | ((worth == kept_worth) & (reward > kept))
            reward, next_value = where(is_better, reward, kept), where(is_better, next_value, kept_value)
            count, step_size = q_steps.count_outcome(seat, count, step_size)
            scatter(tables, entry, count)
            scatter(tables, entry + actions, reward)
            scatter(tables, entry + 2 * actions, where(is_better, seen, kept_seen))
        value = value + q_steps.q_change(value, step_size, reward, seat.gamma, next_value)
        if seat.needs_rewards:
            state.q[seat.first + other] = value
        else:
            state.value[player] = value


@inline
def store_row(seat: Any, tables: Any, state: State, row: Any) -> Any:
    """Put the fetched Q-values back into their row, and return the best action."""
    put_back(tables, row, ROW_HEAD, state.q, seat.first, seat.end)
    best, action = largest(state.q, seat.first, seat.end)
    scatter(tables, row + BEST, best)
    return action


@inline
def store_played(seat: Any, tables: Any, state: State, row: Any, player: int) -> tuple[Any, Any]:
    """Put the played action's new value into its row, and return the best action before and after."""
    played, value, best = as_float(state.action[player]), state.value[player], state.best[player]
    rival = filled(state.q, -math.inf)
    before = other = action = filled(state.q, seat.end - seat.first)
    for index in range(seat.end - 1, seat.first - 1, -1):  # Backwards, so that the first of equals wins.
        action = action - 1.0
        before = where(state.q[index] == best, action, before)
        candidate = where(action == played, -math.inf, state.q[index])
        other, rival = where(candidate >= rival, action, other), maximum(candidate, rival)
    scatter(tables[ROW_HEAD:], row + state.action[player], value)
    scatter(tables, row + BEST, maximum(value, rival))
    return before, where(value == rival, minimum(played, other), where(value > rival, played, other))


@inline
def end_batch(
    seat: Any, table: Any, arguments: Any, tables: Any, state: State, cursor: Cursor, player: int, step: int
) -> None:
    """Move each visited value by its mean error. `step` rounds have been played."""
    actions = seat.end - seat.first
    for index in range(min(table.batch, table.observations)):
        row = row_of(table, cursor, cursor.base[0] - cursor.base[0] + index)
        if table.batch < table.observations:
            row = row_of(table, cursor, as_whole(gather(tables[table.trail + index :], cursor.base[0])))
        fetch_q_values(seat, tables, state, row)
        before, total = largest(state.q, seat.first, seat.end)[1], q_steps.weigh(seat, state, player, False)
        for action in range(actions):
            entry, value = row + (ROW_HEAD + actions + action), state.q[seat.first + action]
            visits, errors = gather(tables, entry), gather(tables, entry + actions)
            q_steps.note_step_size(seat, arguments, state, player, state.weight[seat.first + action] / total)
            change = q_steps.q_change(
                value, state.step_size[player], value + errors / visits, seat.gamma, 0.0
            )
            state.q[seat.first + action] = where(visits > 0.0, value + change, value)
            scatter(tables, entry, visits - visits)
            scatter(tables, entry + actions, visits - visits)
        note_change(cursor, before, store_row(seat, tables, state, row), step)


@inline
def note_change(cursor: Cursor, best_before: Any, best_after: Any, step: int) -> None:
    cursor.changed_at[0] = where(best_before != best_after, step, cursor.changed_at[0])


@inline
def learn(
    seat: Any,
    table: Any,
    arguments: Any,
    world: World,
    tables: Any,
    state: State,
    ahead: State,
    cursor: Cursor,
    player: int,
    chance: Any,
    step: int,
) -> None:
    """The Q family's part in round number `step`, counted from 1."""
    before = largest(state.q, seat.first, seat.end if seat.needs_rewards else seat.first)[1]
    learn_q_values(seat, table, arguments, world, tables, state, ahead, cursor, player, chance)
    if table.batch == 1:
        if seat.needs_rewards:
            after = store_row(seat, tables, state, cursor.row[player])
        else:
            before, after = store_played(seat, tables, state, cursor.row[player], player)
        note_change(cursor, before, after, step)
        return
    if table.batch < table.observations:
        seen = as_float(observe(world, player, table.observations, cursor.game_state[0]))
        scatter(tables[table.trail + (step - 1) % table.batch :], cursor.base[0], seen)
    if step % table.batch == 0:
        end_batch(seat, table, arguments, tables, state, cursor, player, step)


@inline
def learn_by_program(
    seat: Any,
    arguments: Any,
    world: World,
    tables: Any,
    state: State,
    cursor: Cursor,
    player: int,
    chance: Any,
    step: int,
    watches_changes: bool,
) -> None:
    state.work[seat.first_work + ACTION] = as_float(state.action[player])
    state.work[seat.first_work + REWARD] = look_up(world.rewards[player], cursor.place[0])
    for other in range(seat.end - seat.first if seat.needs_rewards else 0):
        reward = instead(seat, world, state, cursor, player, other, chance)[1]
        state.work[program_steps.first_row(seat, REWARDS) + other] = reward
    fetch_slots(seat, tables, state, cursor.next_row[player], FIRST_SLOT + seat.slots)
    program_steps.run_task(seat.update, seat, arguments, state)
    first, end = (
        program_steps.first_row(seat, FIRST_SLOT),
        program_steps.first_row(seat, FIRST_SLOT + seat.slots),
    )
    put_back(tables, cursor.row[player], ROW_HEAD, state.work, first, end)
    if watches_changes:
        first, end = program_steps.first_row(seat, POLICY), program_steps.first_row(seat, POLICY + 1)
        before = largest(state.work, first, end)[1]
        program_steps.run_task(seat.policy, seat, arguments, state)
        note_change(cursor, before, largest(state.work, first, end)[1], step)
