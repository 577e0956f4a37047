"""A recording's policies as a tidy table, and back."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faq_agents.recordings.recording import Recording
from faq_agents.runs.steps import MAX_STEPS
from faq_env.envs.parallel import agent_names
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import SUM_TOLERANCE, one_of

COLUMNS = ("start", "run", "step", "player", "action", "probability")
OPTIONAL_COLUMNS = ("start", "run")

# 0.5 may be 0.504 rounded, but we do not take it for 0.54.
FEWEST_DECIMALS = 2
MOST_ROUNDING = 0.05


def to_frame(recording: Recording) -> pd.DataFrame:
    """A row for each start, run, step, player and action. Players and actions are numbered from 0."""
    policies = np.concatenate(recording.policies, axis=-1)
    start, run, record, slot = np.indices(policies.shape).reshape(4, -1)
    player, action = _slots(recording.game)
    columns = (start, run, recording.steps[record], player[slot], action[slot], policies.ravel())
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def from_frame(frame: pd.DataFrame, game: GameLike) -> Recording:
    """The recording in such a table, whose rows may come in any order.

    `start` and `run` may be left out. Players may be named `player_0`, …, and actions by their labels.
    """
    game = load_game(game)
    table = _checked_columns(frame)
    steps = _numbers(table["step"], MAX_STEPS, whole=True).astype(np.int64)
    probabilities = _numbers(table["probability"], 1 + SUM_TOLERANCE)
    players = _positions(table["player"], agent_names(game), "the players")
    slots = np.empty(len(table), np.intp)
    for player, labels in enumerate(game.actions):
        own = players == player
        actions = _positions(table["action"][own], labels, f"the actions of player {player}")
        slots[own] = sum(game.shape[:player]) + actions

    # A slot is one action of one player. Each row belongs at one place of a (start, run, record, slot) grid.
    (starts, start_names), (runs, run_names) = (_groups(table[name]) for name in OPTIONAL_COLUMNS)
    recorded_steps, records = np.unique(steps, return_inverse=True)
    grid = _Grid(game, start_names, run_names, recorded_steps.tolist())
    policies = probabilities[grid.order(np.array([starts, runs, records, slots]))].reshape(grid.shape)
    per_player = np.split(policies, np.cumsum(game.shape)[:-1], axis=-1)
    return Recording(game, recorded_steps, tuple(_normalised(*own, grid) for own in enumerate(per_player)))


class _Grid:
    """The places that a complete table fills, each once."""

    def __init__(self, game: Game, starts: Sequence[Any], runs: Sequence[Any], steps: Sequence[int]) -> None:
        self._game = game
        self._axes = {"start": starts, "run": runs, "step": steps}
        self.shape = (len(starts), len(runs), len(steps), sum(game.shape))

    def order(self, places: Indices) -> Indices:
        """The order of the rows that fills the grid. It never builds the grid, which may be far too large."""
        order = np.lexsort(places[::-1])
        found, rows = places[:, order], len(order)
        repeated = (found[:, 1:] == found[:, :-1]).all(axis=0)
        if repeated.any():
            raise ValueError(
                f"two rows give the probability of {self._describe_slot(found[:, repeated.argmax()])}. "
                "If they belong to different runs, add a run column"
            )
        if rows < math.prod(self.shape):
            expected, rest = np.empty((4, rows + 1), np.intp), np.arange(rows + 1)
            for axis in reversed(range(4)):
                rest, expected[axis] = np.divmod(rest, self.shape[axis])
            first_gap = np.append((found != expected[:, :-1]).any(axis=0), True).argmax()
            raise ValueError(
                f"no row gives the probability of {self._describe_slot(expected[:, first_gap])}. "
                "Every run needs every action at the same steps"
            )
        return order

    def describe(self, player: int, place: Sequence[int]) -> str:
        named = zip(self._axes.items(), place, strict=True)
        parts = [
            f"{axis} {names[index]}" for (axis, names), index in named if len(names) > 1 or axis == "step"
        ]
        return f"player {player} at {', '.join(parts)}"

    def _describe_slot(self, place: Indices) -> str:
        player, action = (int(numbers[place[3]]) for numbers in _slots(self._game))
        label = self._game.actions[player][action]
        return f"action {action} ({label!r}) of {self.describe(player, place[:3].tolist())}"


def _slots(game: Game) -> tuple[Indices, Indices]:
    """The player and the action of each slot."""
    return np.repeat(range(game.players), game.shape), np.concatenate([np.arange(n) for n in game.shape])


def column_names(header: Iterable[Any]) -> list[str]:
    """The names as we spell them, unless one is unknown, missing or given twice."""
    names = [one_of("column", _plain(str(name)), COLUMNS) for name in header]
    for name in COLUMNS:
        if names.count(name) > 1:
            raise ValueError(f"the column {name!r} is given twice")
        if name not in names and name not in OPTIONAL_COLUMNS:
            raise ValueError(f"the column {name!r} is missing")
    return names


def _checked_columns(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {reprlib.repr(frame)}")
    names = column_names(frame.columns)
    if frame.empty:
        raise ValueError("the table has no rows")
    table = frame.set_axis(names, axis="columns")
    for name in names:
        _refuse_rows(table[name], table[name].isna().to_numpy(), "given")
    return table.assign(**{name: 0 for name in OPTIONAL_COLUMNS if name not in names})


def _refuse_rows(column: pd.Series, wrong: NDArray[np.bool_], rule: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        (value,) = column.iloc[[row]].tolist()
        found = "empty" if pd.isna(value) else reprlib.repr(value)
        place = f"{column.index.name or 'row'} {column.index[row]}"
        raise ValueError(f"{place}: the {column.name} must be {rule}, but is {found}")


def _number(value: Any) -> float:
    # pandas.to_numeric would not give the nearest float.
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _numbers(column: pd.Series, most: float, whole: bool = False) -> Floats:
    numbers = np.fromiter(map(_number, column.tolist()), float, len(column))
    good = (numbers >= 0) & (numbers <= most) & (not whole or numbers == np.floor(numbers))
    _refuse_rows(column, ~good, f"a {'whole ' * whole}number from 0 to {int(most):,}")
    return numbers


def _groups(column: pd.Series) -> tuple[Indices, list[Any]]:
    """Each row's place among the column's values, and those values, in order: 2 comes before 10."""
    codes, values = pd.factorize(column)
    numbers = [_number(value) for value in values]
    keys = np.array(numbers if np.isfinite(numbers).all() else [str(value) for value in values])
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return places[codes], values[firsts].tolist()


def _positions(column: pd.Series, labels: Sequence[str], things: str) -> Indices:
    """Each row's place among `labels`, from a column that holds numbers from 0 throughout, or labels."""
    codes, values = pd.factorize(column)
    texts = [str(value) for value in values]
    by_number = _look_up(map(_number, values), range(len(labels)))
    by_label = _look_up(texts, labels)
    by_label = np.where(by_label < 0, _look_up(map(_plain, texts), map(_plain, labels)), by_label)
    both_fit = (by_number >= 0).all() and (by_label >= 0).all()
    names = reprlib.repr(list(labels))
    if both_fit and (by_number != by_label).any() and column.dtype.kind not in "iuf":
        raise ValueError(
            f"{things} are ambiguous: {reprlib.repr(texts)} could be numbers from 0 or the labels {names}. "
            "Give the game other labels"
        )
    best = min(by_number[codes], by_label[codes], key=lambda places: np.count_nonzero(places < 0))
    _refuse_rows(column, best < 0, f"one of {things}, all as 0 to {len(labels) - 1} or all as {names}")
    return best


def _look_up(values: Iterable[Hashable], keys: Iterable[Hashable]) -> Indices:
    """Each value's place among `keys`, or −1 unless it is there exactly once."""
    places: dict[Hashable, int] = {}
    for place, key in enumerate(keys):
        places[key] = -1 if key in places else place
    return np.array([places.get(value, -1) for value in values], np.intp)


def _plain(label: str) -> str:
    return label.strip().casefold()


def _normalised(player: int, policies: Floats, grid: _Grid) -> Floats:
    """`policies` scaled to sum to 1, if the rounding that their digits show explains the difference."""
    rounding = np.zeros(policies.shape)
    for decimals in range(6, FEWEST_DECIMALS - 1, -1):
        rounding[np.isclose(policies.round(decimals), policies, rtol=1e-7, atol=0)] = 0.5 * 10.0**-decimals
    total = policies.sum(axis=-1)
    wrong = abs(total - 1) > np.minimum(rounding.sum(axis=-1), MOST_ROUNDING) + SUM_TOLERANCE
    if wrong.any():
        place = np.argwhere(wrong)[0].tolist()
        raise ValueError(
            f"the probabilities of {grid.describe(player, place)} must sum to 1, "
            f"but sum to {total[*place]:.9g}"
        )
    # A sum that is off only in its last bits is left alone, so that to_frame and back changes nothing.
    return policies / np.where(abs(total - 1) < 1e-12, 1.0, total)[..., None]
