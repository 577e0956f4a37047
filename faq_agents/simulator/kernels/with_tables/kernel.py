"""Taking runs through the steps, a lane for each, until they stop, and recording them."""

import functools
import sys
from typing import Any, NamedTuple

from faq_agents.jit import hints
from faq_agents.jit.caching import Compiled, cached, source_digest
from faq_agents.jit.vectors import lanes
from faq_agents.jit.vectors.lanes import filled, inline, numbers, rows, rows_like
from faq_agents.simulator.kernels import program_steps, q_steps, stateless
from faq_agents.simulator.kernels import world as world_module
from faq_agents.simulator.kernels.state import State, follow_schedules, state_rows
from faq_agents.simulator.kernels.with_tables import greedy_heads, greedy_steps, rounds, table_steps
from faq_agents.simulator.kernels.with_tables.rounds import Setting
from faq_agents.simulator.kernels.with_tables.table_steps import Cursor, row_of
from faq_agents.tracing.program import FIRST_SLOT

SOURCES = stateless.SOURCES + source_digest(
    hints, world_module, table_steps, rounds, greedy_heads, greedy_steps, sys.modules[__name__]
)
# The patience of runs that never stop.
NEVER = 2**62


class Runs(NamedTuple):
    """Each array has a row per run. A run's tables take `table_size` numbers."""

    table_size: int
    generators: Any
    states: Any
    changed_at: Any


class Records(NamedTuple):
    """(playing run, record, number). A run that stops is recorded after all the others' records."""

    values: Any
    counts: Any
    scratch: Any  # (row of a stateless record, lane)


@inline
def seat_runs(runs: Runs, playing: Any, first: int, stable_before: int, seated: Any) -> int:
    """Of `playing`, the places from `first` whose runs have not stopped, one for each lane. It counts them.

    Spare lanes repeat the first lane's run, and so write just what it writes.
    """
    count = 0
    for place in range(first, min(first + len(seated), len(playing))):
        if runs.changed_at[playing[place]] > stable_before:
            seated[count] = place
            count += 1
    for lane in range(count, len(seated)):
        seated[lane] = seated[0]
    return count


@inline
def load(runs: Runs, playing: Any, seated: Any, state: State, cursor: Cursor) -> None:
    for lane in range(len(seated)):
        run = playing[seated[lane]]
        numbers(cursor.base, 0)[lane] = run * runs.table_size
        numbers(cursor.game_state, 0)[lane] = runs.states[run]
        numbers(cursor.changed_at, 0)[lane] = runs.changed_at[run]
        for word in range(runs.generators.shape[1]):
            numbers(state.generator, word)[lane] = runs.generators[run, word]


@inline
def save(runs: Runs, playing: Any, seated: Any, state: State, cursor: Cursor) -> None:
    for lane in range(len(seated)):
        run = playing[seated[lane]]
        runs.states[run] = numbers(cursor.game_state, 0)[lane]
        runs.changed_at[run] = numbers(cursor.changed_at, 0)[lane]
        for word in range(runs.generators.shape[1]):
            runs.generators[run, word] = numbers(state.generator, word)[lane]


@inline
def record(
    seat: Any,
    table: Any,
    arguments: Any,
    tables: Any,
    state: State,
    cursor: Cursor,
    player: int,
    seated: Any,
    targets: Any,
    records: Records,
) -> None:
    """The player's part of the record `targets[lane]` of each seated run, where that is not −1."""
    actions, scratch = seat.end - seat.first, records.scratch
    for observation in range(table.observations):
        row = row_of(table, cursor, filled(cursor.base, observation))
        if seat.slots:
            table_steps.fetch_slots(seat, tables, state, row, FIRST_SLOT)
            program_steps.record(seat, arguments, state, rows_like(scratch, state.q))
        else:
            table_steps.fetch_q_values(seat, tables, state, row)
            q_steps.record(seat, state, player, rows_like(scratch, state.q), False)
        for lane in range(len(seated)):
            values = records.values[seated[lane], targets[lane]]
            for action in range(actions if targets[lane] >= 0 else 0):
                values[table.first_policy + observation * actions + action] = scratch[
                    seat.first + action, lane
                ]
                for trace in range(table.traces):
                    place = table.first_trace + (trace * table.observations + observation) * actions + action
                    values[place] = scratch[seat.first_trace + trace * actions + action, lane]


@functools.cache
def table_kernel(width: int, all_greedy: bool) -> Compiled:
    """The compiled loop for `width` runs at a time. `all_greedy` takes the short cut."""

    @cached(variant=f"{width}{all_greedy}{SOURCES}", **lanes.OPTIONS)
    def advance(
        setting: Setting,
        shape: tuple[int, ...],
        runs: Runs,
        playing: Any,
        scratch: Any,
        stops: Any,
        patience: int,
        records: Records,
    ) -> None:
        """Take the runs that are `playing` to each of `stops`, and record them there.

        Where `records` has room only for runs that stop, nothing else is recorded.

        A run stops once no best action has changed for `patience` rounds. Only the short cut reads `shape`.
        """
        blocks, whole, seated, in_lanes, targets = scratch
        seats, exploration, arguments, began, layout, _, tables, _, counts, _ = setting
        like = rows(records.scratch, width)
        last_record = records.values.shape[1] - 1
        state, ahead = state_rows(blocks, 0, like), state_rows(blocks, 1, like)
        cursor = Cursor(
            rows_like(whole.base, like),
            rows_like(whole.game_state, like),
            rows_like(whole.next_state, like),
            rows_like(whole.place, like),
            rows_like(whole.changed_at, like),
            rows_like(whole.row, like),
            rows_like(whole.next_row, like),
            rows_like(whole.head, like),
        )
        for first in range(0, len(playing), width):
            step, stop = began, 0
            while stop < len(stops):
                live = seat_runs(runs, playing, first, step - patience, seated)
                if live == 0:
                    break
                # No run can stop before `until`, so the rounds up to there need no check.
                until = stops[stop]
                for lane in range(live):
                    in_lanes[lane] = playing[seated[lane]]
                    until = min(until, runs.changed_at[in_lanes[lane]] + patience)
                load(runs, playing, seated, state, cursor)
                if all_greedy:
                    greedy_steps.play(shape, setting, in_lanes[:live], state, cursor, step, until)
                else:
                    rounds.play(setting, in_lanes[:live], state, ahead, cursor, step, until)
                step = until
                save(runs, playing, seated[:live], state, cursor)

                at_stop, any_recorded = step == stops[stop], False
                for lane in range(live):
                    run = in_lanes[lane]
                    has_stopped = runs.changed_at[run] + patience <= step
                    targets[lane] = (
                        last_record if has_stopped else stop if at_stop and stop < last_record else -1
                    )
                    any_recorded |= targets[lane] >= 0
                    for place in range(counts.shape[1] if targets[lane] >= 0 else 0):
                        records.counts[seated[lane], targets[lane], place] = counts[run, place]
                stop += at_stop
                now = follow_schedules(seats, exploration, arguments, step - began)
                for player in range(len(seats) if any_recorded else 0):
                    seat, table = seats[player], layout[player]
                    record(
                        seat,
                        table,
                        arguments[now, player],
                        tables,
                        state,
                        cursor,
                        player,
                        seated[:live],
                        targets,
                        records,
                    )

    return advance
