"""An agent class for each built-in rule."""

from typing import Any

from gymnasium.spaces import Space
from numpy.typing import ArrayLike

from faq_agents.agents.agent import Agent
from faq_agents.rules.base import LearningRule
from faq_agents.rules.hindsight_family import EWA, FictitiousPlay, Hedge, RegretMatching
from faq_agents.rules.policy_family import Cross, PolicyGradient, WoLFPHC
from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate
from faq_agents.runs.seeds import Seed


class _AgentOfOneRule(Agent):
    rule_class: type[LearningRule]

    def __init__(
        self,
        action_space: Space[Any],
        observation_space: Space[Any] | None = None,
        *,
        q_init: ArrayLike = 0.0,
        seed: Seed = None,
        start: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(
            self.rule_class(**parameters), action_space, observation_space, q_init, seed, start=start
        )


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


class CrossAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `Cross` as keywords."""

    rule_class = Cross


class PolicyGradientAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `PolicyGradient` as keywords."""

    rule_class = PolicyGradient


class HedgeAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `Hedge` as keywords."""

    rule_class = Hedge


class EWAAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `EWA` as keywords."""

    rule_class = EWA


class RegretMatchingAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `RegretMatching` as keywords."""

    rule_class = RegretMatching


class FictitiousPlayAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `FictitiousPlay` as keywords."""

    rule_class = FictitiousPlay


class WoLFPHCAgent(_AgentOfOneRule):
    """An `Agent` that takes the parameters of `WoLFPHC` as keywords."""

    rule_class = WoLFPHC
