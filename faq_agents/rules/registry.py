"""The built-in rules, by the names that files and the command line give them."""

from faq_agents.rules.base import LearningRule
from faq_agents.rules.hindsight_family import EWA, FictitiousPlay, Hedge, RegretMatching
from faq_agents.rules.policy_family import Cross, FixedStrategy, PolicyGradient, WoLFPHC
from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate
from faq_env.support.checks import one_of

LEARNERS: dict[str, type[LearningRule]] = {
    "q_learning": QLearning,
    "faq": FAQ,
    "repeated_update": RepeatedUpdate,
    "all_actions": AllActions,
    "cross": Cross,
    "policy_gradient": PolicyGradient,
    "hedge": Hedge,
    "ewa": EWA,
    "regret_matching": RegretMatching,
    "fictitious_play": FictitiousPlay,
    "wolf_phc": WoLFPHC,
    "fixed": FixedStrategy,
}
LEARNER_NAMES = {rule_class: name for name, rule_class in LEARNERS.items()}


def rule_class_of(learner: str | type[LearningRule]) -> type[LearningRule]:
    """The class itself, or the one that LEARNERS has under this name."""
    if isinstance(learner, type) and issubclass(learner, LearningRule):
        return learner
    return LEARNERS[one_of("learner", learner, LEARNERS)]
