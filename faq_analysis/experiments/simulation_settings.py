"""Every setting of an experiment but its game and rules, with its default, its check and its help.

A field here is at once an argument of `Experiment`, an option of the commands and a key of sweep plans. It
is passed to `simulate` under its name, unless `Experiment.run` takes it out.
This module loads no Numba, so that `faq --help` can read it.
"""

import dataclasses
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from faq_env.support import defaults
from faq_env.support.checks import number_in, true_or_false, whole_number

DEFAULT_LEARNER = "faq"

_count = partial(whole_number, least=1)


def _setting(default: Any, check: Callable[[str, Any], Any], summary: str, *, is_table: bool = False) -> Any:
    """A table's lists are one value, where any other setting's list is an axis of a sweep."""
    return dataclasses.field(
        default=default, metadata={"check": check, "summary": summary, "is_table": is_table}
    )


def _level(name: str, value: Any) -> float | str:
    return value.lower() if isinstance(value, str) else number_in(name, value)


def _memory(name: str, value: Any) -> int | tuple[int, ...]:
    if isinstance(value, str) or not np.iterable(value):
        return whole_number(name, value)
    return tuple(whole_number(name, rounds) for rounds in value)


def _numbers(name: str, value: Any) -> Any:
    """A number, or lists of them to any depth as tuples, which nobody can change."""
    if isinstance(value, str) or not np.iterable(value):
        return number_in(f"each entry of {name}", value)
    return tuple(_numbers(name, entry) for entry in value)


def _table(wanted: str, name: str, value: Any) -> Any:
    rows = list(value) if np.iterable(value) else []
    if not rows or any(isinstance(row, str) or not np.iterable(row) for row in rows):
        raise ValueError(f"{name} must be a list of {wanted}, not {reprlib.repr(value)}")
    return _numbers(name, rows)


def _q_tables(name: str, value: Any) -> Any:
    """A player without Q-values has None or, since TOML has no such thing, an empty list."""
    wanted = "each player's Q-values, as in [[1, 0], [0, 1]]"
    rows = (
        [() if row is None else row for row in value]
        if np.iterable(value) and not isinstance(value, str)
        else value
    )
    return tuple(row or None for row in _table(wanted, name, rows))


@dataclass(frozen=True, kw_only=True)
class SimulationSettings:
    """Give a new setting the default None, and list it in UNLISTED_IF_NONE."""

    memory: int | tuple[int, ...] | None = _setting(
        None, _memory, "Repeat the game, with this many past rounds in view: one number, or one each."
    )
    q_level: float | str = _setting(
        defaults.Q_LEVEL, _level, "pessimistic, neutral, optimistic, uniform_rivals, random or a number."
    )
    q_init: tuple[Any, ...] | None = _setting(
        None,
        _q_tables,
        "Q-values in place of a start and a level, as in 1,0:0,1, or 1,0: if player 1 has none. "
        "Repeat it for more starts.",
        is_table=True,
    )
    runs: int = _setting(defaults.RUNS, _count, "Runs from each start.")
    seed: int = _setting(0, whole_number, "The same seed gives the same results.")
    count_play: bool = _setting(False, true_or_false, "Count the actions played, for rewards and regret.")
    keep_runs: bool = _setting(True, true_or_false, "Keep each run, or only their mean and spread.")
    starts: tuple[Any, ...] | None = _setting(
        None,
        partial(_table, "starts, as in [[0.2, 0.8]]"),
        "Each player's probability of its first action, as in 0.2,0.8, or whole policies, as in "
        "0.5,0.5:0.2,0.3,0.5. Repeat it for more starts.",
        is_table=True,
    )
    grid_starts: int | None = _setting(None, _count, "Add a grid of starts, with this many along an edge.")
    random_starts: int | None = _setting(None, _count, "Add this many random starts.")
    steps: int = _setting(defaults.STEPS, whole_number, "Rounds in each run.")
    until_stable: int | None = _setting(
        None, _count, "Stop a run before --steps, once no best action has changed for this many rounds."
    )
    records: int | None = _setting(
        None, _count, f"How many steps to keep. [default: {defaults.RECORDS}, or fewer for large tables]"
    )
    log_records: bool = _setting(False, true_or_false, "Space the records logarithmically.")

    def __post_init__(self) -> None:
        for name, field in SETTINGS.items():
            if (value := getattr(self, name)) is not None or field.default is not None:
                object.__setattr__(self, name, field.metadata["check"](name, value))

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by its name."""
        return {name: getattr(self, name) for name in SETTINGS}

    @property
    def changed_settings(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return {name: value for name, value in self.settings.items() if value != SETTINGS[name].default}


SETTINGS = {field.name: field for field in dataclasses.fields(SimulationSettings)}
# So that results from before these settings count as the same, and keep their folders.
UNLISTED_IF_NONE = ("memory", "until_stable")
# A recording that is continued settles all the others.
CONTINUATION_SETTINGS = ("steps", "records", "log_records")
