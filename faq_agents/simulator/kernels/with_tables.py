"""The loop for players that keep tables: in games with states, with batches, or until runs are stable."""

import functools
import sys
from typing import Any, NamedTuple

from faq_agents.jit import lanes
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import Compiled, cached, source_digest
from faq_agents.jit.lanes import filled, inline, numbers, rows, rows_like
from faq_agents.jit.vector_math import times, uniform
from faq_agents.simulator.kernels import greedy_steps, program_steps, q_steps, stateless, table_steps
from faq_agents.simulator.kernels import world as world_module
from faq_agents.simulator.kernels.state import State, follow_schedules, state_rows
from faq_agents.simulator.kernels.table_steps import Cursor, row_of
from faq_agents.simulator.kernels.world import World, observe, outcome
from faq_agents.tracing.program import FIRST_SLOT

SOURCES = stateless.SOURCES + source_digest(world_module, table_steps, greedy_steps, sys.modules[__name__])
# The patience of runs that never stop.
NEVER = 2**62


class Runs(NamedTuple):
    """Each array has a row per run, except `tables`, in which each run has `table_size` numbers."""

    tables: Any
    table_size: int
    generators: Any
    states: Any
    changed_at: Any
    counts: Any
    heads: Any  # for greedy_steps.py
    whole_heads: Any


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


@cached(variant=SOURCES, **lanes.OPTIONS)
def find_step_sizes(seats: Any, epsilons: Any, arguments: Any, step_sizes: Any) -> None:
    """Those of ε-greedy players, (step, player, best action or other), where no actions tie."""
    for now in range(len(step_sizes)):
        for player in range(len(seats)):
            seat, sizes, epsilon = (
                seats[player],
                step_sizes[now, player],
                epsilons[min(now, len(epsilons) - 1), player],
            )
            for is_other in range(2):
                sizes[is_other] = q_steps.greedy_weight(1.0 - is_other, 1.0, seat.end - seat.first, epsilon)
            call_address(
                seat.step_size, arguments[min(now, len(arguments) - 1), player], sizes.ctypes.data, 2
            )


@functools.cache
def table_kernel(width: int, all_greedy: bool, fixed_sizes: tuple[tuple[int, int], ...] = ()) -> Compiled:
    """The compiled loop for `width` runs at a time. `all_greedy` takes the short cut, at a width of 1.

    `fixed_sizes` compiles that for one size of game, which is quicker and gives the same bits.
    """
    is_fixed = bool(fixed_sizes)
    sizes_name = "".join(f"_{actions}x{observations}" for actions, observations in fixed_sizes)

    @cached(variant=f"{width}{all_greedy}{sizes_name}{SOURCES}", **lanes.OPTIONS)
    def advance(
        seats: Any,
        exploration: Any,
        arguments: Any,
        layout: Any,
        world: World,
        runs: Runs,
        playing: Any,
        scratch: Any,
        shared: Any,
        began: int,
        stops: Any,
        patience: int,
        records: Records,
    ) -> None:
        """Take the runs that are `playing` from the step `began` to each of `stops`, and record them there.

        Where `records` has room only for runs that stop, nothing else is recorded.

        A run stops once no best action has changed for `patience` rounds. `layout` is a TABLE per player.
        """
        blocks, whole, seated, targets = scratch
        tables, like = runs.tables, rows(records.scratch, width)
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
                    until = min(until, runs.changed_at[playing[seated[lane]]] + patience)
                load(runs, playing, seated, state, cursor)
                for player in range(len(seats)):
                    seen = observe(world, player, layout[player].observations, cursor.game_state[0])
                    cursor.row[player] = row_of(layout[player], cursor, seen)

                while all_greedy and step < until:
                    run, rounds = playing[seated[0]], min(until - step, greedy_steps.STRETCH)
                    sizes = fixed_sizes if is_fixed else shared.sizes
                    greedy_steps.draw(sizes, shared, state.generator, step - began, rounds)
                    runs.states[run], changed = greedy_steps.play_alone(
                        sizes,
                        shared,
                        seats,
                        arguments,
                        tables[run * runs.table_size :],
                        runs.heads[run],
                        runs.whole_heads[run],
                        runs.counts[run],
                        runs.states[run],
                        step - began,
                        rounds,
                    )
                    cursor.game_state[0], step = runs.states[run], step + rounds
                    if changed:
                        cursor.changed_at[0] = began + changed
                while not all_greedy and step < until:
                    now = follow_schedules(seats, exploration, arguments, step - began)
                    step += 1
                    cell = filled(state.cell, 0)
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
                        seat, table = seats[player], layout[player]
                        seen = observe(world, player, table.observations, cursor.next_state[0])
                        cursor.next_row[player] = row_of(table, cursor, seen)
                        if seat.slots:
                            watches = patience < NEVER
                            table_steps.learn_by_program(
                                seat,
                                arguments[now, player],
                                world,
                                tables,
                                state,
                                cursor,
                                player,
                                chance,
                                step,
                                watches,
                            )
                        else:
                            table_steps.learn(
                                seat,
                                table,
                                arguments[now, player],
                                world,
                                tables,
                                state,
                                ahead,
                                cursor,
                                player,
                                chance,
                                step,
                            )
                        cursor.row[player] = cursor.next_row[player]
                    cursor.game_state[0] = cursor.next_state[0]
                    for lane in range(live if runs.counts.size else 0):
                        runs.counts[playing[seated[lane]], numbers(cursor.place, 0)[lane]] += 1
                save(runs, playing, seated[:live], state, cursor)

                at_stop, any_recorded = step == stops[stop], False
                for lane in range(live):
                    run = playing[seated[lane]]
                    has_stopped = runs.changed_at[run] + patience <= step
                    targets[lane] = (
                        last_record if has_stopped else stop if at_stop and stop < last_record else -1
                    )
                    any_recorded |= targets[lane] >= 0
                    for place in range(runs.counts.shape[1] if targets[lane] >= 0 else 0):
                        records.counts[seated[lane], targets[lane], place] = runs.counts[run, place]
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
