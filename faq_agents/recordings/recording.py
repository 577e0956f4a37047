"""What learners did, step by step."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faq_agents.recordings.checkpoint import Checkpoint, Counts, Plan, count_shape
from faq_agents.rules.base import LearningRule
from faq_agents.runs.steps import MAX_STEPS, Steps
from faq_env.formats.loading import GameLike, load_game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import checked_policy, finite_array
from faq_env.support.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

# By name, an array for each player, or None for a player whose rule has no such slot.
Traces = dict[str, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Spread:
    """The standard deviations, per player (start, record, action), of `runs` runs that were not kept."""

    runs: int
    policies: PerPlayer
    traces: Traces

    @property
    def q_values(self) -> PerPlayer | None:
        return self.traces.get("q_values")


@dataclass(frozen=True, eq=False)
class Stops:
    """Where runs stopped once they were stable for `until_stable` rounds. The arrays are (start, run)."""

    until_stable: int
    steps: Steps
    converged: NDArray[np.bool_]


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Policies, and what they were read from, at some steps of many runs.

    `steps` is (record,), and counts the rounds played so far. `policies[p]` and `traces[name][p]` are
    (start, run, record, action), with an observation axis before the action's in a game with states.
    Policies recorded elsewhere have no `rules` and no `traces`.
    `seed` gives the same runs again. `play_counts`, if play was counted, is (start, run, record, a0, a1, …).
    With a `spread`, the run axis holds only the mean of the runs. A `plan` marks runs that were interrupted.
    """

    game: Any  # a Game, or a game with states
    steps: Steps
    policies: PerPlayer
    traces: Traces = field(default_factory=dict)
    rules: tuple[LearningRule, ...] | None = None
    seed: int | None = None
    play_counts: Counts | None = None
    checkpoint: Checkpoint | None = None
    spread: Spread | None = None
    stops: Stops | None = None
    plan: Plan | None = None

    def __post_init__(self) -> None:
        if self.steps.ndim != 1 or not self.steps.size or (np.diff(self.steps, prepend=-1) <= 0).any():
            raise ValueError(f"steps must be a rising list of steps from 0 up, not {self.steps}")
        starts, runs = (*np.shape(self.policies[0]), 0, 0)[:2]
        leading = (starts or 1, 1 if self.spread else runs or 1, len(self.steps))
        per_player = [(*leading, *shape) for shape in self.game.policy_shapes]
        for name, arrays in {"policies": self.policies, **self.traces}.items():
            _check_shapes(name, arrays, per_player)
        if self.play_counts is not None:
            _check_shapes("play_counts", [self.play_counts], [(*leading, *count_shape(self.game))])
        for arrays in (self.spread.policies, *self.spread.traces.values()) if self.spread else ():
            _check_shapes("the spread", arrays, [(starts, *shape[2:]) for shape in per_player])
        if self.checkpoint is not None:
            cells = 0 if self.play_counts is None else math.prod(count_shape(self.game))
            self.checkpoint.check(self.rules, starts * runs, self.game, cells, int(self.steps[-1]))
        if self.stops is not None:
            _check_shapes("the stops", [self.stops.steps, self.stops.converged], [(starts, self.runs)] * 2)
        if self.checkpoint is not None and (self.stops is None) != (self.checkpoint.changed_at is None):
            raise ValueError("the checkpoint and the recording disagree on whether runs stop once stable")
        if self.stops is not None and self.checkpoint is not None and self.checkpoint.changed_at is not None:
            stable_rounds = self.checkpoint.step - self.checkpoint.changed_at
            if (self.stops.converged.ravel() != (stable_rounds >= self.stops.until_stable)).any():
                raise ValueError("the checkpoint and the recording disagree on which runs have stopped")

    @property
    def starts(self) -> int:
        """The number of starts."""
        return len(self.policies[0])

    @property
    def runs(self) -> int:
        """The number of runs from each start."""
        return self.spread.runs if self.spread else self.policies[0].shape[1]

    @property
    def q_values(self) -> PerPlayer | None:
        """The trace of Q-values, with None for a player that has none. It is None if no player has any."""
        return self.traces.get("q_values")

    @property
    def stopped_at(self) -> Steps:
        """The rounds that each run played, (start, run)."""
        last = self.checkpoint.step if self.checkpoint else self.steps[-1]
        return self.stops.steps if self.stops else np.full((self.starts, self.runs), last)

    @property
    def converged(self) -> NDArray[np.bool_]:
        """Whether each run stopped because it was stable, (start, run)."""
        return self.stops.converged if self.stops else np.zeros((self.starts, self.runs), bool)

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
        # An interrupted recording ends with a record of where it stood, which its plan may not want.
        kept = len(self.steps) - bool(self.plan and self.steps[-1] not in self.plan.records)
        first_new = np.searchsorted(later.steps, self.steps[kept - 1], side="right") if kept else 0

        def both(old: Any, new: Any) -> Any:
            if isinstance(old, tuple):
                return tuple(map(both, old, new))
            return None if old is None else np.concatenate([old[:, :, :kept], new[:, :, first_new:]], axis=2)

        return replace(
            later,
            steps=np.union1d(self.steps[:kept], later.steps),
            policies=both(self.policies, later.policies),
            traces={name: both(old, later.traces[name]) for name, old in self.traces.items()},
            play_counts=both(self.play_counts, later.play_counts),
            seed=self.seed,
        )

    def save(self, path: PathLike) -> None:
        """Write a NumPy .npz file, atomically and without pickle."""
        from faq_agents.recordings.archive import save

        save(self, path)

    @staticmethod
    def load(path: PathLike) -> "Recording":
        """Read a file that `save` wrote."""
        from faq_agents.recordings.archive import load

        return load(path)

    @classmethod
    def from_arrays(cls, game: GameLike, steps: ArrayLike, policies: Sequence[ArrayLike]) -> "Recording":
        """The recording of anyone's `policies` at `steps`: `([start,] [run,] record, action)` each.

        In a game with states, an observation axis comes before the action's.

        >>> Recording.from_arrays("stag_hunt", [0, 10], [[[0.5, 0.5], [0.6, 0.4]], [[0.9, 0.1], [1, 0]]])
        <Recording of 'stag_hunt': 1 starts × 1 runs, 2 records up to step 10>
        """
        game, times = load_game(game), finite_array("steps", steps)
        if (times % 1 != 0).any() or (times > MAX_STEPS).any():
            raise ValueError(f"steps must be whole numbers up to {MAX_STEPS:,}, not {reprlib.repr(steps)}")
        if not np.iterable(policies) or len(policies) != game.players:
            raise ValueError(f"policies needs an array for each of {game.players} players")
        checked = []
        for player, table in enumerate(game.policy_shapes):
            shape, ending = (
                finite_array(name := f"policies[{player}]", policies[player]).shape,
                (times.size, *table),
            )
            if shape[-len(ending) :] != ending or len(shape) > 2 + len(ending):
                raise ValueError(
                    f"{name} must have the shape ([start,] [run,] record, action), which ends in "
                    f"{ending}, not {shape}"
                )
            checked.append(np.array(checked_policy(name, policies[player], table[-1]), ndmin=2 + len(ending)))
        return cls(game, times.astype(np.int64), tuple(checked))

    def to_frame(self) -> "pd.DataFrame":
        """The policies as a tidy table: start, run, step, player, action, probability."""
        from faq_agents.tables import frames

        return frames.to_frame(self)

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame", game: GameLike, **options: Any) -> "Recording":
        """The recording of the policies in a table. The `options` are those of `read_policies`."""
        from faq_agents.tables import frames

        return frames.from_frame(frame, game, **options)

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


def as_traces(per_player: Sequence[Mapping[str, Floats]]) -> Traces:
    """From each player's arrays by name, to each name's arrays by player."""
    names = dict.fromkeys(name for arrays in per_player for name in arrays)
    return {name: tuple(arrays.get(name) for arrays in per_player) for name in names}


def _check_shapes(name: str, arrays: Sequence[Any], expected: list[Any]) -> None:
    found = [getattr(array, "shape", None) for array in arrays]
    if len(found) != len(expected) or any(
        one not in (other, None) for one, other in zip(found, expected, strict=True)
    ):
        raise ValueError(f"{name} must have the shapes {expected}, not {found}")
