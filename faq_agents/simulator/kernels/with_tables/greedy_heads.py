"""The head of a row of Q-values, which spares an ε-greedy player most readings of the whole row.

It holds the best value, a bound on the runner-up, and the best action. Where several actions tie, that is
kept as −1 − the first of them. A row is searched only when its best value no longer beats the bound.
"""

import math
from typing import Any

import numpy as np

from faq_agents.jit.hints import seldom
from faq_agents.jit.vectors.across_lanes import (
    lane_numbers,
    largest_lane,
    lowest_bit,
    sum_of_lanes,
    true_lanes,
)
from faq_agents.jit.vectors.lanes import inline, where
from faq_agents.jit.vectors.tables import consecutive
from faq_agents.simulator.kernels.with_tables import table_steps
from faq_agents.simulator.kernels.with_tables.table_steps import ROW_HEAD
from faq_env.support.arrays import Floats

BEST, RUNNER_UP, GREEDY, HEAD_SIZE = 0, 1, 2, 3
# A search reads this many numbers at a time, and so past the end of a row.
SEARCH_WIDTH = 16
# An index is made unsigned, or Numba would check it for being negative.
at = np.uint64


def prepare_heads(rows: Floats, heads: Floats) -> None:
    """Move each row's best value to its head. Both arrays are (run, observation, number)."""
    values = rows[..., ROW_HEAD:]
    first, last = values.argmax(axis=-1), values.shape[-1] - 1 - values[..., ::-1].argmax(axis=-1)
    heads[..., GREEDY] = np.where(first < last, -1 - first, first)
    heads[..., BEST] = heads[..., RUNNER_UP] = rows[..., table_steps.BEST]
    # A search can then begin where the row does, and so reads no cache line more than it must.
    rows[..., :ROW_HEAD] = -np.inf


@inline
def renew_head(tables: Any, row: int, head: int, actions: int) -> bool:
    """Search the row, with its actions as the lanes, and say whether its first best action has changed."""
    best, runner_up, choice, places = -math.inf, -math.inf, 0, lane_numbers(SEARCH_WIDTH)
    for done in range(0, ROW_HEAD + actions, SEARCH_WIDTH):
        values, left = consecutive(tables, row + done, places), ROW_HEAD + actions - done
        if seldom(left < SEARCH_WIDTH):
            values = where(places < left, values, -math.inf)
        top = largest_lane(values)
        below = largest_lane(where(values == top, -math.inf, values))
        # One sum finds the place, and is too large if there are several.
        place = sum_of_lanes(where(values == top, places + SEARCH_WIDTH, places - places)) - SEARCH_WIDTH
        if seldom(place >= SEARCH_WIDTH):
            below, place = top, lowest_bit(true_lanes(values == top))
        if done == 0:
            best, runner_up, choice = top, below, place - ROW_HEAD
        else:
            choice = done + place - ROW_HEAD if top > best else choice
            best, runner_up = max(best, top), max(runner_up, below, min(best, top))
    before = np.int64(tables[at(head + GREEDY)])
    tables[at(head + BEST)], tables[at(head + RUNNER_UP)] = best, runner_up
    tables[at(head + GREEDY)] = choice if best > runner_up else -1 - choice
    return choice != max(before, -1 - before)
