"""Which observations of a game with states get a panel, and where their policies lie in a joint one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from faq_analysis.theory.states.layout import layout_of
from faq_env.games.any_game import ALWAYS, AnyGame
from faq_env.games.repeated import RepeatedGame
from faq_env.support.arrays import Indices
from faq_env.support.checks import discrete_index
from faq_env.support.layout import Layout

# More panels than these would be too small to read.
MOST_IN_A_ROW, MOST_SQUARES = 9, 16

Observations = Sequence[int | str] | int | str | None


class Part(NamedTuple):
    """What a panel shows of a player: the mean over the rows of `columns`, (observation, action)."""

    title: str | None
    columns: Indices


def whole_policies(game: AnyGame) -> list[list[Part]]:
    """One part for each player, of policies or shares of play that have no observation axis."""
    return [[Part(None, columns[None])] for columns in _columns(Layout(game.shape))]


def parts_of(game: AnyGame, observations: Observations, most: int = MOST_IN_A_ROW) -> list[list[Part]]:
    """Each player's parts: the `observations` that it has, or all, or their mean if there are over `most`."""
    if not game.has_states:
        if observations is not None:
            raise ValueError(f"observations are for a game with states, not {game!r}")
        return whole_policies(game)
    chosen = [[]] * game.players if observations is None else _chosen(game, observations, most)
    parts = []
    for player, (columns, numbers) in enumerate(zip(_columns(layout_of(game)), chosen, strict=True)):
        if not numbers and len(columns) > most:
            parts.append([Part(f"mean over {len(columns):,} observations", columns)])
        else:
            labels, shown = game.observation_labels(player), numbers or range(len(columns))
            parts.append([Part(_title(game, labels[seen]), columns[[seen]]) for seen in shown])
    return parts


def has_many_observations(game: AnyGame) -> bool:
    return max(game.observation_counts) > MOST_SQUARES


def has_squares(game: AnyGame, observations: Observations) -> bool:
    """A square pairs the policies of two players, so they must see the same."""
    if game.shape != (2, 2) or (observations is None and has_many_observations(game)):
        return False
    states = np.arange(game.states)
    return np.array_equal(game.observe(0, states), game.observe(1, states))


def _columns(layout: Layout) -> tuple[Any, ...]:
    numbers: Any = np.arange(layout.size)
    return layout.split(numbers)


def _chosen(game: AnyGame, observations: Any, most: int) -> list[list[int]]:
    """For each player, the numbers of those that it has."""
    is_one = isinstance(observations, str) or not np.iterable(observations)
    wanted = [observations] if is_one else list(observations)
    if not 1 <= len(wanted) <= most:
        raise ValueError(f"observations must name from 1 to {most} of them, not {len(wanted)}")
    labels = [game.observation_labels(player) for player in range(game.players)]
    for each in wanted:
        if not isinstance(each, str):
            discrete_index("an observation", each, max(game.observation_counts))
        elif not any(each in names for names in labels):
            raise ValueError(f"no player has the observation {each!r}: they are named like {labels[0][-1]!r}")
    return [
        [
            names.index(each) if isinstance(each, str) else each
            for each in wanted
            if (each in names if isinstance(each, str) else each < len(names))
        ]
        for names in labels
    ]


def _title(game: AnyGame, label: str) -> str:
    return f"after {label}" if isinstance(game, RepeatedGame) and label != ALWAYS else label
