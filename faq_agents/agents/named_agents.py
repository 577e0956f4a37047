"""An agent class for each built-in rule."""

from typing import Any

from gymnasium.spaces import Space
from numpy.typing import ArrayLike

from faq_agents.agents.agent import Agent
from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_agents.runs.seeds import Seed


class _AgentOfOneRule(Agent):
    rule_class: type[Rule]

    def __init__(
        self,
        action_space: Space[Any],
        observation_space: Space[Any] | None = None,
        *,
        q_init: ArrayLike = 0.0,
        seed: Seed = None,
        **parameters: Any,
    ) -> None:
        super().__init__(self.rule_class(**parameters), action_space, observation_space, q_init, seed)


class QLearningAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `QLearning` as keywords."""

    rule_class = QLearning


class FAQAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `FAQ` as keywords."""

    rule_class = FAQ


class RepeatedUpdateAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `RepeatedUpdate` as keywords."""

    rule_class = RepeatedUpdate


class AllActionsAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `AllActions` as keywords."""

    rule_class = AllActions
