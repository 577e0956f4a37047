"""Rules as plain data, so that a recording opens without the code of the rule that made it."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from faq_agents.rules.base import Rules, rule_per_player
from faq_agents.rules.q_family import Rule
from faq_agents.rules.registry import LEARNERS, make_rule
from faq_agents.rules.schedules import Parameter, Schedule, checked_parameter, value_at

SHARED_FIELDS = [field.name for field in dataclasses.fields(Rule)]
SAMPLED_PROBABILITIES = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
LEARNER_NAMES = {rule_class: name for name, rule_class in LEARNERS.items()}


@dataclass(frozen=True, kw_only=True)
class StoredRule(Rule):
    """A user's own rule, read from a file. It knows its parameters and its flow, but cannot learn."""

    name: str
    parameters: dict[str, Any] = dataclasses.field(hash=False)
    stored_rate: Parameter
    step_sizes: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("stored_rate", checked_parameter("rate", self.stored_rate, "(0, inf)"))

    @staticmethod
    def step_size(probability: float) -> float:
        raise NotImplementedError

    @property
    def rate(self) -> Parameter:
        return self.stored_rate

    @property
    def step_arguments(self) -> tuple[Any, ...]:
        raise ValueError(
            f"a file holds no code, so pass your own {self.name!r} rule in place of the stored one"
        )


def describe_rule(rule: Rule) -> dict[str, Any]:
    """The rule as values that JSON can hold."""
    parameters = {field.name: getattr(rule, field.name) for field in dataclasses.fields(rule)}
    description: dict[str, Any]
    if isinstance(rule, StoredRule):
        parameters = {name: parameters[name] for name in SHARED_FIELDS} | rule.parameters
        description = {"class": rule.name, "rate": rule.rate, "step_sizes": rule.step_sizes}
    elif type(rule) in LEARNER_NAMES:
        description = {"learner": LEARNER_NAMES[type(rule)]}
    else:
        description = {
            "class": type(rule).__name__,
            "rate": rule.rate,
            "step_sizes": _sampled_step_sizes(rule),
        }
    return json.loads(json.dumps(description | {"parameters": parameters}, default=_plain))


def restore_rule(description: dict[str, Any]) -> Rule:
    """The inverse of `describe_rule`. It never imports or runs what a file names."""
    parameters = {name: _restored(value) for name, value in dict(description["parameters"]).items()}
    if "learner" in description:
        return make_rule(description["learner"], **parameters)
    shared = {name: parameters.pop(name) for name in SHARED_FIELDS if name in parameters}
    name, rate = str(description["class"]), _restored(description["rate"])
    return StoredRule(
        name=name,
        parameters=parameters,
        stored_rate=rate,
        step_sizes=tuple(map(float, description["step_sizes"])),
        **shared,
    )


def check_same_rules(recorded: tuple[Rule, ...], given: Rules | None) -> tuple[Rule, ...]:
    """The rules with which to continue a recording: its own, or the same ones given again."""
    rules = recorded if given is None else rule_per_player(given, len(recorded))
    if list(map(describe_rule, rules)) != list(map(describe_rule, recorded)):
        raise ValueError(f"a recording goes on with its own rules and their code, {recorded}, not {rules}")
    return rules


def _sampled_step_sizes(rule: Rule) -> list[float]:
    """A few values, rounded to be the same on any machine. They show if the rule's code has changed."""
    arguments = [value_at(argument, 0) for argument in rule.step_arguments]
    return [float(f"{rule.step_size(probability, *arguments):.9g}") for probability in SAMPLED_PROBABILITIES]


def _plain(value: object) -> Any:
    if isinstance(value, Schedule):
        return {"schedule": dataclasses.asdict(value)}
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _restored(value: Any) -> Any:
    return Schedule(**value["schedule"]) if isinstance(value, dict) and "schedule" in value else value
