"""The turn-by-turn (AEC) form of the environment."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from faq_env.envs.observations import Observation
from faq_env.envs.parallel import NO_EPISODE, MatrixGameEnv


class MatrixGameAECEnv(parallel_to_aec_wrapper):
    """The players name their actions in turn, unseen by the others. It takes `parallel_env`'s arguments.

    PettingZoo's own conversion would report a bad action only on the last player's turn, and would
    only log a step after the end.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(MatrixGameEnv(*args, **kwargs))
        self.game, self.one_shot = self.env.game, self.env.one_shot
        self.full_feedback, self.one_hot = self.env.full_feedback, self.env.one_hot
        self.agents: list[str] = []

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self.env.max_cycles = rounds

    def observe(self, agent: str) -> Observation:
        return self.env.observation(agent)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise RuntimeError(NO_EPISODE)
        agent = self.agent_selection
        if self.env.agents:
            self.env.check_action(agent, action)
        elif action is not None:
            raise ValueError(f"the episode has ended, so the action of {agent} must be None, not {action!r}")
        super().step(action)


env = MatrixGameAECEnv
