"""Anyone's agent, as `train` needs it."""

import inspect
from typing import Any

from faq_agents.runs.seeds import Seed, whole_seed
from faq_env.envs.opponents.seating import needs_action_rewards, teach
from faq_env.envs.rounds import FEEDBACK_KEYS
from faq_env.support.arrays import Floats
from faq_env.support.checks import checked_policy

METHODS = ("act", "update", "policy")


class Guest:
    """An object with `act`, `update` and `policy`, called only with the arguments that it takes."""

    def __init__(self, name: str, agent: Any, actions: int) -> None:
        if missing := [method for method in METHODS if not callable(getattr(agent, method, None))]:
            raise TypeError(
                f"agents[{name!r}] must be an Agent, or have the methods act, update and policy, "
                f"but {agent!r} has no {missing[0]}"
            )
        self._name, self._agent, self._actions = name, agent, actions
        self._policy_observes = bool(inspect.signature(agent.policy).parameters)
        self.act, self.needs_action_rewards = agent.act, needs_action_rewards(agent)

    def update(self, *step: Any) -> None:
        """Five arguments, and then any action rewards and action observations."""
        teach(self._agent, step[:5], dict(zip(FEEDBACK_KEYS, step[5:], strict=False)))

    def reseed(self, seed: Seed, skip: int) -> None:
        if hasattr(self._agent, "reseed"):
            self._agent.reseed(whole_seed(seed) % 2**32)  # Every library takes a seed of this size.

    def policy(self, observation: Any) -> Floats:
        policy = self._agent.policy(observation) if self._policy_observes else self._agent.policy()
        return checked_policy(f"the policy of {self._name}", policy, self._actions)
