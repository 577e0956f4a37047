"""Recording anyone's agents, in anyone's loop."""

import math
import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.recordings.recording import Recording
from faq_env.envs.parallel import agent_names
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats
from faq_env.support.checks import checked_policy, discrete_index, whole_number


class Recorder:
    """Collects the policies of one run.

    >>> recorder = Recorder("stag_hunt")
    >>> recorder.record(0, [[0.5, 0.5], [0.9, 0.1]])
    >>> recorder.count([0, 1])  # in every round, if you want regret and time-averaged play
    >>> recorder.record(10, {"player_0": 0.6, "player_1": 0.95})
    >>> recorder.recording().policies[0][0, 0]
    array([[0.5, 0.5],
           [0.6, 0.4]])
    """

    def __init__(self, game: GameLike) -> None:
        self.game = load_game(game)
        self._steps: list[int] = []
        self._policies: list[list[Floats]] = []
        self._names = agent_names(self.game)
        self._played: Counter[tuple[int, ...]] = Counter()
        self._played_by_record: list[Counter[tuple[int, ...]]] = []

    def count(self, actions: Sequence[int] | Mapping[str, int]) -> None:
        """Note one round's joint action: a list in the players' order, or a dict by agent name."""
        if isinstance(self.game, StochasticGame):
            raise ValueError(
                f"actions alone do not give the rewards of {self.game!r}, so they cannot be counted"
            )
        seats = zip(self._names, self._in_order("actions", actions), self.game.shape, strict=True)
        self._played[tuple(discrete_index(f"the action of {name}", a, n) for name, a, n in seats)] += 1

    def record(self, step: int, policies: Sequence[ArrayLike] | Mapping[str, ArrayLike]) -> None:
        """Keep a copy of each player's policy: a list in the players' order, or a dict by agent name."""
        step = whole_number("step", step, least=self._steps[-1] + 1 if self._steps else 0)
        checked = []
        seats = zip(self._names, self._in_order("policies", policies), self.game.policy_shapes, strict=True)
        for name, given, shape in seats:
            policy = checked_policy(f"the policy of {name}", given, shape[-1])
            if policy.size != math.prod(shape):
                wanted = f"of the shape {shape}" if self.game.has_states else "one vector"
                raise ValueError(f"the policy of {name} must be {wanted}, not of the shape {policy.shape}")
            checked.append(policy.reshape(shape))
        self._steps.append(step)
        self._policies.append(checked)
        self._played_by_record.append(self._played)
        self._played = Counter()

    def recording(self) -> Recording:
        """What has been recorded so far, as one run from one start."""
        if not self._steps:
            raise ValueError("nothing has been recorded: call record(step, policies) first")
        policies = tuple(np.array(path)[None, None] for path in zip(*self._policies, strict=True))
        counts = None
        if any(self._played_by_record):
            counts = np.zeros((len(self._steps), *self.game.shape), np.int64)
            for record, played in enumerate(self._played_by_record):
                for joint, rounds in played.items():
                    counts[record, *joint] = rounds
            counts = counts.cumsum(axis=0)[None, None]
        return Recording(self.game, np.array(self._steps), policies, play_counts=counts)

    def _in_order(self, what: str, given: Any) -> list[Any]:
        if isinstance(given, Mapping):
            if set(given) == set(self._names):
                return [given[name] for name in self._names]
        elif np.iterable(given) and len(entries := list(given)) == len(self._names):
            return entries
        raise ValueError(f"{what} needs an entry for each of {self._names}, not {reprlib.repr(given)}")
