"""Where runs stand at their last step, so that they can go on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_agents.rules.base import LearningRule, Slots
from faq_agents.rules.q_family import ENDED, Rule
from faq_agents.runs.steps import Steps
from faq_env.envs.parallel import check_bookmark
from faq_env.games.any_game import AnyGame
from faq_env.games.stochastic import StochasticGame

Counts = NDArray[np.int64]

GENERATOR_WORDS = 4


@dataclass(frozen=True, eq=False)
class Plan:
    """What was asked of runs that were interrupted: their last step, and the steps to record."""

    last_step: int
    records: Steps


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Each array has a row per run, start by start.

    - slots: `slots[p][name]` is (run, [observation,] action).
    - generators: (run, 4). It has no columns after `train`, whose streams follow from the seed.
    - counts: (run, cell), with no columns unless play is counted.
    - states: the game's state, if it has states.
    - changed_at: the step at which a best action last changed, for runs that stop once they are stable.
    - episode: after `train` in a game with states, where the environment stands in its episode.
    """

    step: int
    slots: tuple[Slots, ...]
    generators: NDArray[np.uint64]
    counts: Counts
    states: Counts | None = None
    changed_at: Counts | None = None
    episode: dict[str, Any] | None = None

    def check(
        self,
        rules: Sequence[LearningRule] | None,
        runs: int,
        game: AnyGame,
        cells: int,
        last_record: int,
    ) -> None:
        """Compiled code trusts these shapes."""
        found = [{name: values.shape for name, values in slots.items()} for slots in self.slots]
        names = [rule.slots for rule in rules] if rules else found
        expected = [
            dict.fromkeys(each, (runs, *shape)) for each, shape in zip(names, game.policy_shapes, strict=True)
        ]
        if (
            found != expected
            or self.generators.shape not in ((runs, GENERATOR_WORDS), (runs, 0))
            or self.counts.shape != (runs, cells)
            or self.step < last_record
            or ((game.has_states or self.states is not None) and not _within(self.states, runs, game.states))
            or (self.changed_at is not None and not _within(self.changed_at, runs, self.step + 1))
        ):
            raise ValueError(f"the checkpoint, at step {self.step} with slots {found}, is not of these runs")
        if self.generators.size and not self.generators.any(axis=1).all():
            raise ValueError("the checkpoint has a generator of zeros, which draws no random numbers")
        if game.has_states and not self.generators.size:
            check_bookmark(self.episode)
        first = 0 if self.generators.size else ENDED  # Only `train` knows terminations.
        for rule, slots, observations in zip(rules or (), self.slots, game.observation_counts, strict=False):
            lenient = isinstance(rule, Rule) and rule.leniency > 1
            if lenient and not np.isin(slots["following"], np.arange(first, observations)).all():
                raise ValueError("the checkpoint names an observation that the game does not have")

    def of_runs(self, runs: slice) -> "Checkpoint":
        slots = tuple({name: values[runs] for name, values in each.items()} for each in self.slots)
        arrays = (self.generators, self.counts, self.states, self.changed_at)
        parts: list[Any] = [None if array is None else array[runs] for array in arrays]
        return Checkpoint(self.step, slots, *parts)


def _within(values: Counts | None, runs: int, end: int) -> bool:
    return values is not None and values.shape == (runs,) and bool(((values >= 0) & (values < end)).all())


def count_shape(game: AnyGame) -> tuple[int, ...]:
    """The cells in which play is counted: all that the rewards depend on."""
    return game.rewards.shape[1:] if isinstance(game, StochasticGame) else game.shape
