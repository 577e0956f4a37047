"""Rules as plain data, so that a recording opens without the code of the rule that made it."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faq_agents.identity.fingerprints import code_digest
from faq_agents.identity.samples import sampled_policies, sampled_step_sizes
from faq_agents.rules.base import LearningRule, Rules, rule_per_player
from faq_agents.rules.q_family import Rule
from faq_agents.rules.registry import LEARNER_NAMES, rule_class_of
from faq_agents.rules.schedules import Parameter, Schedule, checked_parameter

SHARED_FIELDS = [field.name for field in dataclasses.fields(Rule)]
# Files and folders from before these parameters describe the same rules.
LEFT_OUT_IF_USUAL = {"bootstrap": "max", "batch": 1}


@dataclass(frozen=True, kw_only=True)
class StoredRule(LearningRule):
    """A user's own rule, read from a file. It knows its parameters, but cannot learn."""

    name: str
    parameters: dict[str, Any] = dataclasses.field(hash=False)
    description: dict[str, Any] = dataclasses.field(hash=False, repr=False)

    def __post_init__(self) -> None:
        self._set("slots", tuple(map(str, self.description["slots"])))

    def check_has_code(self) -> None:
        raise ValueError(
            f"a file holds no code, so pass your own {self.name!r} rule in place of the stored one"
        )


@dataclass(frozen=True, kw_only=True)
class StoredQRule(Rule, StoredRule):
    """One of the Q family, which also knows its flow."""

    def __post_init__(self) -> None:
        Rule.__post_init__(self)
        checked_parameter("rate", self.rate, "(0, inf)")

    @staticmethod
    def step_size(probability: float) -> float:
        raise NotImplementedError

    @property
    def rate(self) -> Parameter:
        return _restored(self.description["rate"])

    @property
    def step_arguments(self) -> Any:
        self.check_has_code()


def describe_rule(rule: LearningRule) -> dict[str, Any]:
    """The rule as values that JSON can hold. Samples of what a user's rule does show if its code changes."""
    description: dict[str, Any]
    if isinstance(rule, StoredRule):
        return dict(rule.description)
    if type(rule) in LEARNER_NAMES:
        description = {"learner": LEARNER_NAMES[type(rule)]}
    elif isinstance(rule, Rule):
        description = {
            "class": type(rule).__name__,
            "rate": rule.rate,
            "step_sizes": sampled_step_sizes(rule),
        }
    else:
        description = {"class": type(rule).__name__, "slots": rule.slots, "policies": sampled_policies(rule)}
    description["parameters"] = {field.name: getattr(rule, field.name) for field in dataclasses.fields(rule)}
    for name, usual in LEFT_OUT_IF_USUAL.items() if isinstance(rule, Rule) else ():
        if description["parameters"][name] == usual:
            del description["parameters"][name]
    return json.loads(json.dumps(description, default=_plain))


def describe_rules(rules: Sequence[LearningRule]) -> list[dict[str, Any]]:
    """For keys that must change with any edit, a user's rule is told by a digest of its code too."""
    descriptions = [describe_rule(rule) for rule in rules]
    for rule, description in zip(rules, descriptions, strict=True):
        if "class" in description:
            # An installed package's class would count by its name alone, so its methods are listed too.
            methods = [getattr(type(rule), name, None) for name in ("start", "policy", "update", "step_size")]
            description["code"] = code_digest(description["class"], [type(rule), *methods])
    return descriptions


def restore_rule(description: dict[str, Any]) -> LearningRule:
    """The inverse of `describe_rule`. It never imports or runs what a file names."""
    parameters = _parameters(description)
    if "learner" in description:
        return rule_class_of(description["learner"])(**parameters)
    name = str(description["class"])
    if "slots" in description:
        return StoredRule(name=name, parameters=parameters, description=description)
    shared = {field: parameters.pop(field) for field in SHARED_FIELDS if field in parameters}
    return StoredQRule(name=name, parameters=parameters, description=description, **shared)


def _parameters(description: dict[str, Any]) -> dict[str, Any]:
    return {name: _restored(value) for name, value in dict(description["parameters"]).items()}


def revive_rules(
    stored: Sequence[LearningRule], rule_classes: Sequence[type[LearningRule]]
) -> tuple[LearningRule, ...]:
    """A loaded recording's rules, with the code of `rule_classes` for those that are a user's own."""
    classes = {rule_class.__name__: rule_class for rule_class in rule_classes}
    names = {rule.name if isinstance(rule, StoredRule) else type(rule).__name__ for rule in stored}
    if others := classes.keys() - names:
        raise ValueError(
            f"--resume goes on with {', '.join(sorted(names))}, and cannot change to {min(others)}"
        )
    rules = []
    for rule in stored:
        if isinstance(rule, StoredRule):
            if rule.name not in classes:
                raise ValueError(f"a file holds no code: name the rule with --learner MODULE:{rule.name}")
            rule = classes[rule.name](**_parameters(rule.description))
        rules.append(rule)
    return tuple(rules)


def check_same_rules(recorded: tuple[LearningRule, ...], given: Rules | None) -> tuple[LearningRule, ...]:
    """The rules with which to continue a recording: its own, or the same ones given again."""
    rules = recorded if given is None else rule_per_player(given, len(recorded))
    if list(map(describe_rule, rules)) != list(map(describe_rule, recorded)):
        raise ValueError(f"a recording goes on with its own rules and their code, {recorded}, not {rules}")
    return rules


def _plain(value: object) -> Any:
    if isinstance(value, Schedule):
        return {"schedule": dataclasses.asdict(value)}
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _restored(value: Any) -> Any:
    return Schedule(**value["schedule"]) if isinstance(value, dict) and "schedule" in value else value
