"""The loop for players that have one observation, whose whole state fits in a few vectors.

The game's shape, its payoffs and the rules are all data, so one compilation serves them all.
"""

import functools
import sys
from typing import Any

from faq_agents.jit import addresses
from faq_agents.jit.caching import Compiled, cached, source_digest
from faq_agents.jit.vectors import across_lanes, lanes, tables, vector_math
from faq_agents.jit.vectors.lanes import filled, rows
from faq_agents.jit.vectors.vector_math import times
from faq_agents.rules import exploration, q_family
from faq_agents.simulator.kernels import program_steps, q_steps
from faq_agents.simulator.kernels import state as shared_steps
from faq_agents.simulator.kernels.state import State, follow_schedules, state_rows
from faq_agents.tracing import program

SOURCES = source_digest(
    *(lanes, across_lanes, tables, vector_math, addresses, q_family, exploration, program),
    *(shared_steps, q_steps, program_steps, sys.modules[__name__]),
)


@functools.cache
def stateless_kernel(width: int, plain: bool, has_programs: bool) -> Compiled:
    """The compiled loop for blocks of `width` runs.

    Runs pay only for what they use. Without `has_programs`, the compiler drops the branches for rules outside
    the Q family, and with `plain` those for ε-greedy play, leniency, `AllActions`, schedules and counting.
    """

    @cached(variant=f"{width}{plain}{has_programs}{SOURCES}", **lanes.OPTIONS)
    def advance(
        seats: Any,
        exploration: Any,
        arguments: Any,
        payoffs: Any,
        blocks: State,
        counts: Any,
        gaps: Any,
        records: Any,
    ) -> None:
        """Play gaps[0] rounds and record, play gaps[1] more and record, and so on.

        `counts` is (block, cell, lane), with no cells unless play is counted. `records` holds the policies
        with the traces, and the counts, each (block, gap, row, lane).
        """
        recorded_values, recorded_counts = records
        for block in range(len(blocks.q)):
            state, elapsed = state_rows(blocks, block, rows(blocks.q[block], width)), 0
            now = follow_schedules(seats, exploration, arguments, elapsed)
            for gap in range(len(gaps)):
                for _ in range(gaps[gap]):
                    cell = filled(state.cell, 0)
                    for player in range(len(payoffs)):
                        seat = seats[player]
                        if has_programs and seat.slots:
                            action = program_steps.act(seat, arguments[now, player], state, player)
                        else:
                            action = q_steps.act(seat, arguments[now, player], state, player, plain)
                        cell = cell + times(action, seat.stride)
                    state.cell[0] = cell
                    for player in range(len(payoffs)):
                        seat = seats[player]
                        if has_programs and seat.slots:
                            program_steps.learn(seat, arguments[now, player], payoffs[player], state, player)
                        elif not plain and seat.needs_rewards:
                            q_steps.learn_all_actions(
                                seat, arguments[now, player], payoffs[player], state, player
                            )
                        else:
                            q_steps.learn(seat, payoffs[player], state, player, plain)
                    if not plain:
                        elapsed += 1
                        now = follow_schedules(seats, exploration, arguments, elapsed)
                        for lane in range(width if counts.size else 0):
                            counts[block, blocks.cell[block, 0, lane], lane] += 1
                recorded = rows(recorded_values[block, gap], width)
                for player in range(len(payoffs)):
                    if has_programs and seats[player].slots:
                        program_steps.record(seats[player], arguments[now, player], state, recorded)
                    else:
                        q_steps.record(seats[player], state, player, recorded, plain)
                for joint in range(counts.shape[1]):
                    rows(recorded_counts[block, gap], width)[joint] = rows(counts[block], width)[joint]

    return advance
