"""A short cut for ε-greedy players in a repeated game. It plays just what table_steps.py would.

A round reads only the rows' heads and the played values. The processor cannot foresee which rows will then
need a search, so all lanes play the round without a branch, and the searches follow together.
"""

from typing import Any

import numpy as np

from faq_agents.jit.hints import rows_in_registers, seldom
from faq_agents.jit.vectors.across_lanes import lowest_bit, true_lanes
from faq_agents.jit.vectors.lanes import LIBRARY_FUNCTIONS, filled, inline, lane_count, numbers, where
from faq_agents.jit.vectors.tables import gather, gather_pairs, prefetch, scatter, scatter_pairs
from faq_agents.jit.vectors.vector_math import as_float, as_whole, maximum, minimum, times, uniform
from faq_agents.simulator.kernels import q_steps
from faq_agents.simulator.kernels.state import State, follow_schedules, pick
from faq_agents.simulator.kernels.with_tables.greedy_heads import BEST, GREEDY, HEAD_SIZE, at, renew_head
from faq_agents.simulator.kernels.with_tables.rounds import Setting, count_play, fetch_ahead
from faq_agents.simulator.kernels.with_tables.table_steps import ROW_HEAD, Cursor, fetch_q_values, row_of
from faq_agents.simulator.kernels.world import World, modulo

# One integer notes the searches of a round, with a bit for each lane of each player.
MOST_SEARCHES = 64
floor = LIBRARY_FUNCTIONS["floor"]


@inline
def play(
    shape: tuple[int, ...], setting: Setting, runs: Any, state: State, cursor: Cursor, first: int, end: int
) -> None:
    """As `rounds.play`. The type of `shape` tells the compiler how many players there are."""
    seats, exploration, arguments, began, layout, world, tables, are_large, counts, _ = setting
    players, width = len(shape), lane_count(state.q)
    greedy_actions, values = tables[GREEDY:], tables[ROW_HEAD:]
    generator = rows_in_registers(state.generator, (0, 1, 2, 3))
    for word in range(4):
        generator[word] = state.generator[word]
    chosen, greedy = rows_in_registers(state.q, shape), rows_in_registers(state.q, shape)
    rows, next_rows = rows_in_registers(cursor.row, shape), rows_in_registers(cursor.row, shape)
    heads, next_heads = rows_in_registers(cursor.row, shape), rows_in_registers(cursor.row, shape)
    game_state, keeps_step_sizes = cursor.game_state[0], len(arguments) == 1
    for player in range(players):
        rows[player], heads[player] = row_and_head(shape, layout, world, cursor, player, game_state)
        keeps_step_sizes &= seats[player].has_one_step_size

    for step in range(first, end):
        now, ties = at(min(step - began, len(exploration) - 1)), 0
        for player in range(players):
            actions, epsilon = shape[player], exploration[now, player, 0]
            mark, greedy[player] = uniform(generator), gather(greedy_actions, heads[player])
            # Each action has ε / n of the line from 0 to 1, and the best has the rest too.
            highest, lowest = mark * (actions / epsilon), (mark - (1 - epsilon)) * (actions / epsilon)
            chosen[player] = floor(minimum(minimum(highest, actions - 1.0), maximum(lowest, greedy[player])))
            state.value[player], ties = mark, ties | true_lanes(greedy[player] < 0.0)
        if seldom(ties != 0 or step == first or not keeps_step_sizes):
            row = follow_schedules(seats, exploration, arguments, step - began)
            for player in range(players):
                draw = state.value[player], greedy[player], chosen[player]
                chosen[player] = weigh_choice(
                    seats[player], arguments[row, player], tables, state, player, rows[player], draw
                )

        joint = chosen[0]
        for player in range(1, players):
            joint = joint * float(shape[player]) + chosen[player]
        cell = as_whole(joint)
        earlier, game_state = game_state, cell
        if seldom(world.states != world.cells):
            game_state = modulo(times(earlier, world.cells) + cell, world.states)
        for player in range(players):
            next_rows[player], next_heads[player] = row_and_head(
                shape, layout, world, cursor, player, game_state
            )
        for player in range(players if seldom(are_large) else 0):
            prefetch(tables, next_heads[player])
            fetch_ahead(layout[player], tables, next_rows[player])

        searches = 0
        for player in range(players):
            entry, head = rows[player] + as_whole(chosen[player]), heads[player]
            value, next_best = gather(values, entry), gather(tables, next_heads[player] + BEST)
            reward = gather(world.rewards[player], cell)
            value = value + q_steps.q_change(
                value, state.step_size[player], reward, seats[player].gamma, next_best
            )
            (best, runner_up), is_best = gather_pairs(tables, head), chosen[player] == greedy[player]
            best, runner_up = (
                where(is_best, value, best),
                where(is_best, runner_up, maximum(value, runner_up)),
            )
            scatter(values, entry, value)
            scatter_pairs(tables, head, best, runner_up)
            searches |= true_lanes(runner_up >= best) << player * width
            cursor.row[player], cursor.head[player] = rows[player], head
            rows[player], heads[player] = next_rows[player], next_heads[player]
        search_rows(seats, tables, cursor, searches, step + 1)

        if seldom(counts.size > 0):
            cursor.place[0] = cell
            count_play(counts, runs, cursor)

    cursor.game_state[0] = game_state
    for word in range(4):
        state.generator[word] = generator[word]


@inline
def search_rows(seats: Any, tables: Any, cursor: Cursor, searches: int, step: int) -> None:
    """Renew the cursor's heads whose bits are set, and note any change of a best action at `step`."""
    width, changed_at = at(lane_count(cursor.row)), numbers(cursor.changed_at, 0)
    while searches:
        index, searches = at(lowest_bit(searches)), searches & (searches - 1)
        seat, lane = seats[index // width], index % width
        row, head = np.int64(numbers(cursor.row, 0)[index]), np.int64(numbers(cursor.head, 0)[index])
        has_changed = renew_head(tables, row, head, seat.end - seat.first)
        changed_at[lane] = max(np.int64(changed_at[lane]), has_changed * step)


@inline
def row_and_head(
    shape: tuple[int, ...], layout: Any, world: World, cursor: Cursor, player: int, game_state: Any
) -> tuple[Any, Any]:
    """Of what the player observes. All players' heads for a state lie together, to share cache lines."""
    table = layout[player]
    seen = modulo(game_state, table.observations) if seldom(table.observations < world.states) else game_state
    head = times(seen, HEAD_SIZE * len(shape)) + table.first_head
    return row_of(table, cursor, seen), cursor.base[0] + head


@inline
def weigh_choice(
    seat: Any, arguments: Any, tables: Any, state: State, player: int, row: Any, draw: Any
) -> Any:
    """The chosen action, which is picked anew where the best ones tie. It notes the step size too."""
    mark, greedy, chosen = draw
    is_best = where(chosen == greedy, 1.0, filled(state.q, 0.0))
    probability = q_steps.greedy_weight(is_best, 1.0, seat.end - seat.first, seat.epsilon)
    if true_lanes(greedy < 0.0):
        fetch_q_values(seat, tables, state, row)
        total = q_steps.weigh(seat, state, player, False)
        action, weight, _ = pick(mark * total, state, state.weight, state.q, seat.first, seat.end)
        chosen = where(greedy < 0.0, as_float(action), chosen)
        probability = where(greedy < 0.0, weight / total, probability)
    q_steps.note_step_size(seat, arguments, state, player, probability)
    return chosen
