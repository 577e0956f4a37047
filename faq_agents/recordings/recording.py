"""What learners did, step by step."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from faq_agents.recordings import archive
from faq_agents.recordings.checkpoint import Checkpoint, Counts
from faq_agents.recordings.spread import Spread
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_env.formats.loading import GameLike
from faq_env.games.game import Game
from faq_env.support.arrays import PerPlayer
from faq_env.support.files import PathLike, atomic_write

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Policies and Q-values at some steps of many runs.

    `steps` is (record,), and counts the rounds played so far. `policies[p]` and `q_values[p]` are
    (start, run, record, action). `rules` and `q_values` are None for policies recorded elsewhere.
    `seed` gives the same runs again. `play_counts`, if play was counted, is (start, run, record, a0, a1, …).
    With a `spread`, the run axis holds only the mean of the runs.
    """

    game: Game
    steps: Steps
    policies: PerPlayer
    q_values: PerPlayer | None = None
    rules: tuple[Rule, ...] | None = None
    seed: int | None = None
    play_counts: Counts | None = None
    checkpoint: Checkpoint | None = None
    spread: Spread | None = None

    def __post_init__(self) -> None:
        if self.steps.ndim != 1 or not self.steps.size or (np.diff(self.steps, prepend=-1) <= 0).any():
            raise ValueError(f"steps must be a rising list of steps from 0 up, not {self.steps}")
        starts, runs = (*np.shape(self.policies[0]), 0, 0)[:2]
        leading = (starts or 1, 1 if self.spread else runs or 1, len(self.steps))
        per_player = [(*leading, actions) for actions in self.game.shape]
        _check_shapes("policies", self.policies, per_player)
        _check_shapes("q_values", self.q_values, per_player)
        if self.play_counts is not None:
            _check_shapes("play_counts", [self.play_counts], [(*leading, *self.game.shape)])
        for arrays in (self.spread.policies, self.spread.q_values) if self.spread else ():
            _check_shapes("the spread", arrays, [(starts, *shape[2:]) for shape in per_player])
        if self.checkpoint is not None:
            cells = 0 if self.play_counts is None else math.prod(self.game.shape)
            self.checkpoint.check(starts * runs, sum(self.game.shape), cells, int(self.steps[-1]))

    @property
    def starts(self) -> int:
        """The number of starts."""
        return len(self.policies[0])

    @property
    def runs(self) -> int:
        """The number of runs from each start."""
        return self.spread.runs if self.spread else self.policies[0].shape[1]

    @property
    def mean(self) -> PerPlayer:
        """Each player's mean policy over the runs, (start, record, action)."""
        return tuple(policy.mean(axis=1) for policy in self.policies)

    @property
    def std(self) -> PerPlayer:
        """The standard deviation of the policies across runs, per player (start, record, action)."""
        return self.spread.policies if self.spread else tuple(policy.std(axis=1) for policy in self.policies)

    def last_checkpoint(self, made_by: str) -> Checkpoint:
        """The state to go on from, if "simulate" or "train", as named, can do so."""
        if self.checkpoint is None or self.rules is None or self.seed is None:
            raise ValueError("only a recording of simulate or train, with every run kept, can be continued")
        if self.checkpoint.generators.size and made_by == "train":
            raise ValueError("this recording is of simulate: continue it with resume(recording, steps)")
        if not self.checkpoint.generators.size and made_by == "simulate":
            raise ValueError("this recording is of train: continue it with train(…, resume=recording)")
        return self.checkpoint

    def followed_by(self, later: "Recording") -> "Recording":
        """These records and then the `later` ones of the same runs."""
        first_new = np.searchsorted(later.steps, self.steps[-1], side="right")

        def both(old: Any, new: Any) -> Any:
            if isinstance(old, tuple):
                return tuple(map(both, old, new))
            return None if old is None else np.concatenate([old, new[:, :, first_new:]], axis=2)

        return replace(
            later,
            steps=np.union1d(self.steps, later.steps),
            policies=both(self.policies, later.policies),
            q_values=both(self.q_values, later.q_values),
            play_counts=both(self.play_counts, later.play_counts),
            seed=self.seed,
        )

    def save(self, path: PathLike) -> None:
        """Write a NumPy .npz file, atomically and without pickle."""
        with atomic_write(path) as file:
            archive.write(self, file)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file that `save` wrote."""
        return archive.read(cls, path)

    def to_frame(self) -> "pd.DataFrame":
        """The policies as a tidy table: start, run, step, player, action, probability."""
        from faq_agents.tables import frames

        return frames.to_frame(self)

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame", game: GameLike) -> "Recording":
        """The recording of the policies in a table such as `to_frame` gives."""
        from faq_agents.tables import frames

        return frames.from_frame(frame, game)

    def __repr__(self) -> str:
        return (
            f"<Recording of {self.game.name!r}: {self.starts} starts × {self.runs} runs, "
            f"{len(self.steps)} records up to step {self.steps[-1]:,}>"
        )


def checked_recording(name: str, value: Any) -> Recording:
    if not isinstance(value, Recording):
        raise TypeError(
            f"{name} must be a Recording, not {reprlib.repr(value)}. Recording.load(path) opens a saved one"
        )
    return value


def _check_shapes(name: str, arrays: Sequence[NDArray[Any]] | None, expected: list[Any]) -> None:
    if arrays is not None and (found := [array.shape for array in arrays]) != expected:
        raise ValueError(f"{name} must have the shapes {expected}, not {found}")
