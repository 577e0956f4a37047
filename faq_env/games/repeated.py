"""A game played again and again by players who remember the last rounds."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_env.games.any_game import ALWAYS, GameWithStates, Outcomes
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import per_player, whole_number
from faq_env.support.machine import check_ram

# Of all the players' (observation, action) tables together. Three firms, 15 prices and memory 2 need half.
MAX_TABLE_ENTRIES = 1_000_000_000
MAX_MEMORY = 64


class RepeatedGame(GameWithStates):
    """What `repeated` returns: the game `stage`, in which player p remembers `memory[p]` rounds.

    The state is the last max(memory) cells as the digits of one number, the oldest first. So a player sees
    the state modulo cells ** memory[p], and no table of transitions is needed.
    """

    def __init__(
        self, stage: Game, memory: int | Sequence[int] = 1, initial: ArrayLike | None = None
    ) -> None:
        if not isinstance(stage, Game):
            raise TypeError(f"stage must be a Game, not {stage!r}. repeated() takes a name or a file too")
        self.stage = stage
        self.name = f"repeated_{stage.name}"
        self.actions, self.action_values, self.benchmarks = (
            stage.actions,
            stage.action_values,
            stage.benchmarks,
        )
        self.memory = tuple(
            whole_number("memory", rounds) for rounds in per_player("memory", memory, stage.players)
        )
        _check_tables(stage, self.memory)
        self._initial = self._checked_initial(initial)
        self._freeze()

    def arguments(self) -> dict[str, Any]:
        return {"stage": self.stage, "memory": self.memory, "initial": self._initial}

    @cached_property
    def states(self) -> int:
        return max(self.observation_counts)

    @cached_property
    def observation_counts(self) -> tuple[int, ...]:
        return tuple(self.cells**rounds for rounds in self.memory)

    @property
    def reward_bounds(self) -> Floats:
        return self.stage.reward_bounds

    def history(self, states: ArrayLike, rounds: int) -> Indices:
        """The last `rounds` joint actions of states or observations, oldest first: (…, round, player)."""
        check_ram(2 * np.size(states) * rounds * self.players, "the histories", "use a shorter memory")
        cells = np.asarray(states)[..., None] // self.cells ** np.arange(rounds)[::-1] % self.cells
        return np.stack(np.unravel_index(cells, self.shape), axis=-1)

    def state_label(self, state: int) -> str:
        return self._label(self.history(state, max(self.memory)).tolist())

    def observation_labels(self, player: int) -> tuple[str, ...]:
        histories = self.history(np.arange(self.observation_counts[player]), self.memory[player])
        return tuple(map(self._label, histories.tolist()))

    def observe(self, player: int, states: ArrayLike) -> Indices:
        return np.asarray(states, np.intp) % self.observation_counts[player]

    def outcomes(self, states: ArrayLike, cells: ArrayLike) -> Outcomes:
        states, cells = np.broadcast_arrays(np.asarray(states, np.intp), np.asarray(cells, np.intp))
        next_states = (states[..., None] * self.cells + cells[..., None]) % self.states
        return self.stage.outcomes(0, cells)._replace(next_states=next_states)

    def _label(self, history: list[list[int]]) -> str:
        """Such as "CC CD" where initials tell the actions apart, and otherwise "1.5, 1.6; 1.5, 1.4"."""
        names = self._initials or self.actions
        within, between = ("", " ") if self._initials else (", ", "; ")
        rounds = (within.join(map(tuple.__getitem__, names, joint)) for joint in history)
        return between.join(rounds) if history else ALWAYS

    @cached_property
    def _initials(self) -> tuple[tuple[str, ...], ...] | None:
        initials = tuple(tuple(label[:1].upper() for label in labels) for labels in self.actions)
        distinct = all(len(set(filter(str.isalpha, letters))) == len(letters) for letters in initials)
        return initials if distinct else None

    def __repr__(self) -> str:
        return f"<RepeatedGame {self.stage.name!r}, {'×'.join(map(str, self.shape))}, {self._memory_text()}>"

    def __str__(self) -> str:
        return f"{self.stage}\nrepeated, with {self._memory_text()}: {self._states_text()}"

    def _memory_text(self) -> str:
        return f"memory {self.memory[0] if len(set(self.memory)) == 1 else self.memory}"


def _check_tables(stage: Game, memory: tuple[int, ...]) -> None:
    longest = max(memory)
    if longest > MAX_MEMORY:
        size = f"about 10^{longest * math.log10(stage.cells):,.0f} states"
    else:
        entries = sum(count * stage.cells**rounds for count, rounds in zip(stage.shape, memory, strict=True))
        if entries <= MAX_TABLE_ENTRIES:
            return
        size = f"{Decimal(stage.cells**longest):.3g} states, and tables of {Decimal(entries):.3g} entries"
    raise ValueError(
        f"a memory of {longest:,} rounds of {stage.cells:,} joint actions gives {size}. "
        f"The limits are {MAX_TABLE_ENTRIES:,} entries ({8 * MAX_TABLE_ENTRIES / 1e9:g} GB) in the players' "
        f"tables and {MAX_MEMORY} rounds: use a shorter memory or fewer actions"
    )
