"""From the options of `faq run` to each player's rule. Commas separate the players' values."""

import dataclasses
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from faq_agents import Rule, Schedule, StoredRule
from faq_agents.rules.registry import make_rules, rule_class_of
from faq_agents.rules.stored import SHARED_FIELDS


def parse_rules(
    players: int, learner: str, options: Mapping[str, str | None], extras: Sequence[str], interpolation: str
) -> tuple[Rule, ...]:
    """`extras` are NAME=VALUE, for the fields of a user's own rule."""
    texts = {name: text for name, text in options.items() if text is not None}
    for extra in extras:
        name, equals, texts[name] = extra.partition("=")
        if not equals:
            raise ValueError(f"--parameter takes NAME=VALUE, not {extra!r}")
    parameters = {
        name: _one_or_each([_parse_value(name, own, interpolation) for own in text.split(",")])
        for name, text in texts.items()
    }
    return make_rules(players, _one_or_each(_rule_classes(learner)), **parameters)


def revive_rules(stored: Sequence[Rule], learner: str | None) -> list[Rule]:
    """A loaded recording's rules, with the code that --learner names for those that are a user's own."""
    classes = {rule_class.__name__: rule_class for rule_class in (_rule_classes(learner) if learner else ())}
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
            shared = {name: getattr(rule, name) for name in SHARED_FIELDS}
            rule = classes[rule.name](**shared, **rule.parameters)
        rules.append(rule)
    return rules


def _rule_classes(text: str) -> list[type[Rule]]:
    names = [name.strip() for name in text.split(",")]
    return [_own_rule(name) if ":" in name else rule_class_of(name) for name in names]


def _own_rule(name: str) -> type[Rule]:
    sys.path.append("")  # A console script does not look in the current folder.
    try:
        found = pkgutil.resolve_name(name)
    except Exception as error:
        raise ValueError(f"cannot import the learner {name!r}: {error}") from None
    finally:
        sys.path.pop()
    if not (isinstance(found, type) and issubclass(found, Rule) and dataclasses.is_dataclass(found)):
        raise ValueError(f"the learner {name!r} must be a subclass of Rule, not {found!r}")
    return found


def _parse_value(name: str, text: str, interpolation: str) -> float | Schedule | None:
    """A number, a schedule as STEP:VALUE/STEP:VALUE/…, or nothing, which keeps the default."""
    try:
        if ":" not in text:
            return float(text) if text.strip() else None
        steps, values = zip(*(map(float, point.split(":")) for point in text.split("/")), strict=True)
        if len(steps) == 1:
            raise ValueError("most likely a schedule that was cut at a comma")
    except ValueError:
        raise ValueError(
            f"--{name} takes a number, or a schedule such as 0:1/5000:0.1, not {text!r}"
        ) from None
    return Schedule(steps, values, interpolation)


def _one_or_each(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
