"""Which steps of a run are recorded."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame
from faq_env.support import defaults
from faq_env.support.checks import finite_array, whole_number
from faq_env.support.machine import check_ram

Steps = NDArray[np.int64]
Records = int | Sequence[int] | Steps

MAX_STEPS = 2**53
BYTES_OF_USUAL_RECORDS = 250_000_000


def record_steps(steps: int, records: Records, after: int = 0) -> Steps:
    """Of the `steps` that follow the step `after`, `records` evenly spaced ones or those that it lists.

    >>> record_steps(10, 3).tolist(), record_steps(10, [7, 2]).tolist()
    ([0, 5, 10], [2, 7])
    """
    steps = whole_number("steps", steps)
    if after + steps > MAX_STEPS:
        raise ValueError(f"steps must be at most {MAX_STEPS - after:,}, not {steps:,}")
    if not np.iterable(records):
        count = min(whole_number("records", records, least=1), steps + 1)
        check_ram(4 * count, f"{count:,} records", "keep fewer")
        return after + np.unique(np.linspace(0, steps, count).round()).astype(np.int64)
    listed = finite_array("records", records)
    if listed.ndim != 1 or not listed.size:
        raise ValueError(f"records must be a count or a list of steps, not {records!r}")
    wrong = listed[(listed < after) | (listed > after + steps) | (listed % 1 != 0)]
    if wrong.size:
        raise ValueError(
            f"records must list whole steps from {after} to {after + steps}, not {wrong[0]:.12g}"
        )
    return np.unique(listed).astype(np.int64)


def stable_rounds(until_stable: Any) -> int:
    """More than any run's length means the same, and would overflow in the kernel."""
    return min(whole_number("until_stable", until_stable, least=1), MAX_STEPS + 1)


def usual_records(game: AnyGame, runs: int) -> int:
    """The default count of records. It is lower where the tables of a game with states are large."""
    if not game.has_states:
        return defaults.RECORDS
    # A policy and a trace for each entry.
    record = 16 * runs * game.policy_size
    return min(max(BYTES_OF_USUAL_RECORDS // record, 2), defaults.RECORDS)


def log_records(steps: int, count: int = defaults.RECORDS) -> Steps:
    """For `records`: step 0, and up to `count` − 1 steps from 1 to `steps` that are even on a log axis.

    >>> log_records(1000, 5).tolist()
    [0, 1, 10, 100, 1000]
    """
    spaced = np.geomspace(whole_number("steps", steps, least=1), 1, whole_number("count", count, least=2) - 1)
    return record_steps(steps, [0, *spaced.round()])
