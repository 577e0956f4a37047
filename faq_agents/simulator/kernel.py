"""The learners' loop, for a block of runs at once.

It reads as the code of one run: each Q-value, action and reward is a `Lanes` value, with a lane per
run. The game's shape, its payoffs and the rules are all data, so one compilation serves them all.
"""

import functools
import sys
from typing import Any

from faq_agents.jit import addresses, lanes, vector_math
from faq_agents.jit.caching import Compiled, cached, source_digest
from faq_agents.jit.lanes import filled, rows
from faq_agents.rules import exploration, q_family
from faq_agents.simulator import program_steps, q_steps
from faq_agents.simulator import state as shared_steps
from faq_agents.simulator.state import State
from faq_agents.tracing import program

SOURCES = source_digest(
    *(lanes, vector_math, addresses, q_family, exploration, program),
    *(shared_steps, q_steps, program_steps, sys.modules[__name__]),
)


@functools.cache
def kernel(width: int, plain: bool, has_programs: bool) -> Compiled:
    """The compiled loop for blocks of `width` runs.

    Runs pay only for what they use. Without `has_programs`, the compiler drops the branches for rules outside
    the Q family, and with `plain` those for ε-greedy play, leniency, `AllActions`, schedules and counting.
    """

    @cached(variant=f"{width}{plain}{has_programs}{SOURCES}", **lanes.OPTIONS)
    def advance(
        seats: Any, arguments: Any, payoffs: Any, blocks: State, counts: Any, gaps: Any, records: Any
    ) -> None:
        """Play gaps[0] rounds and record, play gaps[1] more and record, and so on.

        `seats` and `arguments` have a row for each step or, without schedules, one for all. `counts` is
        (block, cell, lane), with no cells unless play is counted. `records` holds the policies with the
        traces, and the counts, each (block, gap, row, lane).
        """
        recorded_values, recorded_counts = records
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
                rows(blocks.work[block], width),
            )
            now = 0
            for gap in range(len(gaps)):
                for _ in range(gaps[gap]):
                    cell = filled(state.cell, 0)
                    for player in range(len(payoffs)):
                        seat, given = seats[now, player], arguments[now, player]
                        if has_programs and seat.slots:
                            action = program_steps.act(seat, given, state, player)
                        else:
                            action = q_steps.act(seat, given, state, player, plain)
                        cell = cell + action * seat.stride
                    state.cell[0] = cell
                    for player in range(len(payoffs)):
                        seat, given = seats[now, player], arguments[now, player]
                        if has_programs and seat.slots:
                            program_steps.learn(seat, given, payoffs[player], state, player)
                        elif not plain and seat.needs_rewards:
                            q_steps.learn_all_actions(seat, given, payoffs[player], state, player)
                        else:
                            q_steps.learn(seat, payoffs[player], state, player, plain)
                    if not plain:
                        now = min(now + 1, len(seats) - 1)
                        for lane in range(width if counts.size else 0):
                            counts[block, blocks.cell[block, 0, lane], lane] += 1
                recorded = rows(recorded_values[block, gap], width)
                for player in range(len(payoffs)):
                    if has_programs and seats[now, player].slots:
                        program_steps.record(seats[now, player], arguments[now, player], state, recorded)
                    else:
                        q_steps.record(seats[now, player], state, player, recorded, plain)
                for joint in range(counts.shape[1]):
                    rows(recorded_counts[block, gap], width)[joint] = rows(counts[block], width)[joint]

    return advance
