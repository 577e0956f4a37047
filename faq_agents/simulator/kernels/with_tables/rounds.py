"""Rounds of any players that keep tables."""

from typing import Any, NamedTuple

from faq_agents.jit.vectors.lanes import filled, inline, numbers
from faq_agents.jit.vectors.tables import prefetch
from faq_agents.jit.vectors.vector_math import times, uniform
from faq_agents.simulator.kernels import program_steps, q_steps
from faq_agents.simulator.kernels.state import State, follow_schedules
from faq_agents.simulator.kernels.with_tables import table_steps
from faq_agents.simulator.kernels.with_tables.table_steps import Cursor, row_of
from faq_agents.simulator.kernels.world import World, observe, outcome
from faq_agents.tracing.program import FIRST_SLOT


class Setting(NamedTuple):
    """What all rounds in one call of the kernel share."""

    seats: Any
    exploration: Any
    arguments: Any
    began: int  # the step of the first row of those two tables
    layout: Any  # a TABLE per player
    world: World
    tables: Any
    are_large: bool  # whether the tables outgrow the processor's near caches
    counts: Any  # (run, place), with no places unless play is counted
    watches_changes: bool


@inline
def play(
    setting: Setting, runs: Any, state: State, ahead: State, cursor: Cursor, first: int, end: int
) -> None:
    """From the step `first` to `end`. `runs` are those in the lanes, and `ahead` is scratch space."""
    seats, exploration, arguments, began, layout, world, tables, are_large, counts, watches = setting
    for player in range(len(seats)):
        seen = observe(world, player, layout[player].observations, cursor.game_state[0])
        cursor.row[player] = row_of(layout[player], cursor, seen)

    for step in range(first + 1, end + 1):
        now, cell = follow_schedules(seats, exploration, arguments, step - 1 - began), filled(state.cell, 0)
        for player in range(len(seats)):
            seat = seats[player]
            if seat.slots:
                table_steps.fetch_slots(seat, tables, state, cursor.row[player], FIRST_SLOT)
                action = program_steps.act(seat, arguments[now, player], state, player)
            else:
                table_steps.fetch_q_values(seat, tables, state, cursor.row[player])
                action = q_steps.act(seat, arguments[now, player], state, player, False)
            cell = cell + times(action, seat.stride)
        state.cell[0] = cell
        chance = uniform(state.generator) if len(world.thresholds) else filled(state.q, 0.0)
        cursor.next_state[0], cursor.place[0] = outcome(world, cursor.game_state[0], cell, chance)

        for player in range(len(seats)):
            table = layout[player]
            cursor.next_row[player] = row_of(
                table, cursor, observe(world, player, table.observations, cursor.next_state[0])
            )
            if are_large:
                fetch_ahead(table, tables, cursor.next_row[player])
        for player in range(len(seats)):
            seat, table, given = seats[player], layout[player], arguments[now, player]
            if seat.slots:
                table_steps.learn_by_program(
                    seat, given, world, tables, state, cursor, player, chance, step, watches
                )
            else:
                table_steps.learn(
                    seat, table, given, world, tables, state, ahead, cursor, player, chance, step
                )
            cursor.row[player] = cursor.next_row[player]
        cursor.game_state[0] = cursor.next_state[0]
        count_play(counts, runs, cursor)


@inline
def fetch_ahead(table: Any, tables: Any, row: Any) -> None:
    prefetch(tables, row)
    prefetch(tables[table.row_size - 1 :], row)


@inline
def count_play(counts: Any, runs: Any, cursor: Cursor) -> None:
    for lane in range(len(runs) if counts.size else 0):
        counts[runs[lane], numbers(cursor.place, 0)[lane]] += 1
