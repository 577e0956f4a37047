"""The built-in rules, by the names that files and the command line give them."""

from dataclasses import fields
from typing import Any

from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_env.support.checks import one_of

LEARNERS: dict[str, type[Rule]] = {
    "q_learning": QLearning,
    "faq": FAQ,
    "repeated_update": RepeatedUpdate,
    "all_actions": AllActions,
}


def rule_class_of(learner: str | type[Rule]) -> type[Rule]:
    """The class itself, or the one that LEARNERS has under this name."""
    if isinstance(learner, type) and issubclass(learner, Rule):
        return learner
    return LEARNERS[one_of("learner", learner, LEARNERS)]


def make_rule(learner: str | type[Rule], **parameters: Any) -> Rule:
    """One rule, by its class or its name. None keeps a parameter's default."""
    rule_class = rule_class_of(learner)
    given = {name: value for name, value in parameters.items() if value is not None}
    if unknown := given.keys() - {field.name for field in fields(rule_class)}:
        raise ValueError(f"{rule_class.__name__} has no parameter {min(unknown)}")
    return rule_class(**given)
