"""Recording anyone's agents, in anyone's loop."""

import reprlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from faq_agents.recordings.recording import Recording
from faq_env.envs.parallel import agent_names
from faq_env.formats.loading import GameLike, load_game
from faq_env.support.arrays import Floats
from faq_env.support.checks import checked_policy, whole_number


class Recorder:
    """Collects the policies of one run.

    >>> recorder = Recorder("stag_hunt")
    >>> recorder.record(0, [[0.5, 0.5], [0.9, 0.1]])
    >>> recorder.record(10, {"player_0": 0.6, "player_1": 0.95})
    >>> recorder.recording().policies[0][0, 0]
    array([[0.5, 0.5],
           [0.6, 0.4]])
    """

    def __init__(self, game: GameLike) -> None:
        self.game = load_game(game)
        self._steps: list[int] = []
        self._policies: list[list[Floats]] = []

    def record(self, step: int, policies: Sequence[ArrayLike] | Mapping[str, ArrayLike]) -> None:
        """Keep a copy of each player's policy: a list in the players' order, or a dict by agent name."""
        step = whole_number("step", step, least=self._steps[-1] + 1 if self._steps else 0)
        names = agent_names(self.game)
        if not isinstance(policies, Mapping) and np.iterable(policies) and len(policies) == len(names):
            policies = dict(zip(names, policies, strict=True))
        if not isinstance(policies, Mapping) or set(policies) != set(names):
            raise ValueError(f"policies needs an entry for each of {names}, not {reprlib.repr(policies)}")
        checked = []
        for name, actions in zip(names, self.game.shape, strict=True):
            policy = checked_policy(f"the policy of {name}", policies[name], actions)
            if policy.size != actions:
                raise ValueError(f"the policy of {name} must be one vector, not of the shape {policy.shape}")
            checked.append(policy.ravel())
        self._steps.append(step)
        self._policies.append(checked)

    def recording(self) -> Recording:
        """What has been recorded so far, as one run from one start."""
        if not self._steps:
            raise ValueError("nothing has been recorded: call record(step, policies) first")
        policies = tuple(np.array(own)[None, None] for own in zip(*self._policies, strict=True))
        return Recording(self.game, np.array(self._steps), policies)
