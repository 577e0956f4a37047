"""The built-in rules, by the names that files and the command line give them."""

from dataclasses import fields
from typing import Any

from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_env.support.checks import one_of, per_player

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
    """One rule, by its class or its name."""
    return make_rules(1, learner, **{name: [value] for name, value in parameters.items()})[0]


def make_rules(players: int, learners: Any, **parameters: Any) -> tuple[Rule, ...]:
    """A rule for each player. `learners` and every parameter take one value for all, or one each.

    None keeps a default. A value for all goes to those learners that have such a parameter.
    """
    classes = [rule_class_of(own) for own in per_player("learner", learners, players)]
    given: list[dict[str, Any]] = [{} for _ in classes]
    for name, value in parameters.items():
        takes = [name in {field.name for field in fields(rule_class)} for rule_class in classes]
        for player, own in enumerate(per_player(name, value, players)):
            if own is not None and takes[player]:
                given[player][name] = own
            elif own is not None and (isinstance(value, list) or not any(takes)):
                raise ValueError(f"{classes[player].__name__} has no parameter {name}")
    return tuple(rule_class(**own) for rule_class, own in zip(classes, given, strict=True))
