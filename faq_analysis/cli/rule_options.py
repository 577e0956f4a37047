"""Parsing the options that name learners and their parameters. Commas separate the players' values."""

import pkgutil
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from faq_agents import LearningRule, Schedule
from faq_agents.rules.registry import rule_class_of
from faq_analysis.experiments.learners import check_parameters, parameters_of, rules_from, types_of
from faq_env.support.checks import one_of, per_player

DECAY = "decay:"


def parse_learners(text: str) -> list[type[LearningRule]]:
    names = [name.strip() for name in text.split(",")]
    return [_imported_rule(name) if ":" in name else rule_class_of(name) for name in names]


def parse_parameters(assignments: Sequence[str]) -> dict[str, str]:
    """The text of each NAME=VALUE, by its name."""
    texts: dict[str, str] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--parameter takes NAME=VALUE, not {assignment!r}")
        if (first := texts.setdefault(name.replace("-", "_"), text)) != text:
            raise ValueError(
                f"--{name} is given twice, as {first} and {text}. For a value each, write {first},{text}"
            )
    return texts


def parse_rules(
    players: int, learner: str, texts: dict[str, str], interpolation: str, options: Collection[str]
) -> tuple[LearningRule, ...]:
    """`options` are the command's other options, of which an unknown parameter may be a misspelling."""
    classes = _for_each_player("learner", parse_learners(learner), players)
    check_parameters(classes, texts, options)
    shared: dict[str, Any] = {}
    individual: list[dict[str, Any]] = [{} for _ in classes]
    for name, text in texts.items():
        types = {kind for each in classes if name in parameters_of(each) for kind in types_of(each, name)}
        values = [_parse_value(name, entry.strip(), types, interpolation) for entry in text.split(",")]
        receivers = [shared] if len(values) == 1 else individual
        for receiver, value in zip(receivers, _for_each_player(name, values, players), strict=False):
            if value is not None:
                receiver[name] = value
    return rules_from(classes, shared, individual)


def _for_each_player(name: str, values: list[Any], players: int) -> tuple[Any, ...]:
    return per_player(name, values * players if len(values) == 1 else values, players)


def _imported_rule(name: str) -> type[LearningRule]:
    sys.path.append("")  # A console script does not look in the current folder.
    try:
        found = pkgutil.resolve_name(name)
    except Exception as error:
        raise ValueError(f"cannot import the learner {name!r}: {error}") from None
    finally:
        sys.path.pop()
    if isinstance(found, type):
        with suppress(ValueError):
            return rule_class_of(found)
    raise ValueError(f"the learner {name!r} must be a subclass of LearningRule, not {found!r}")


def _parse_value(name: str, text: str, types: Collection[Any], interpolation: str) -> Any:
    """A value of one of the parameter's `types`. Nothing gives None, which keeps the default."""
    option = "--" + name.replace("_", "-")
    if not text:
        return None
    if bool in types:
        return one_of(option, text.lower(), ("true", "false")) == "true"
    if tuple in types and (":" in text or str not in types):
        rows = tuple(_parse_tuple(option, row) for row in text.split("/"))
        return rows if len(rows) > 1 else rows[0]
    if text.startswith(DECAY) and str not in types:
        return _parse_decay(option, text)
    try:
        if ":" not in text:
            number = float(text)
            return int(number) if int in types and number.is_integer() else number
        steps, values = zip(*(map(float, point.split(":")) for point in text.split("/")), strict=True)
        if len(steps) == 1:
            raise ValueError("most likely a schedule that was cut at a comma")
    except ValueError:
        if str in types:
            return text
        raise ValueError(
            f"{option} takes a number, or a schedule such as 0:1/5000:0.1 or decay:1:4e-6, not {text!r}"
        ) from None
    return Schedule(steps, values, interpolation)


def _parse_decay(option: str, text: str) -> Schedule:
    try:
        start, rate, *floor = map(float, text.removeprefix(DECAY).split(":", 2))
    except ValueError:
        raise ValueError(
            f"{option} takes decay:START:RATE or decay:START:RATE:FLOOR, as in decay:1:4e-6, not {text!r}"
        ) from None
    return Schedule.decay(start, rate, *floor)


def _parse_tuple(option: str, text: str) -> tuple[float, ...]:
    try:
        first, second, *others = map(float, text.split(":"))
    except ValueError:
        raise ValueError(f"{option} takes numbers with a colon between, as in 0:5, not {text!r}") from None
    return first, second, *others
