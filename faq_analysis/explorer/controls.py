"""What the page offers for each field of a rule. The rule's own checks say which values it takes."""

import math
import typing
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from faq_agents import LearningRule
from faq_analysis.experiments.learners import default_parameters, parameters_of, rule_from, types_of

OFF = "off"
COUNTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
# Close to 1, what matters is the distance from it.
SHARES = (*(step / 20 for step in range(21)), 0.01, 0.02, 0.98, 0.99, 0.999, 0.9999, 0.99999)
# A default below this is a step size, and its slider goes by factors.
LEAST_SHARE = 0.05
MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
DECADES_EACH_WAY = 2
USUAL_SIZE = 0.1


@dataclass(frozen=True)
class Control:
    """A field, with its values by their labels. A field that has no such `stops` is typed in."""

    name: str
    first: Any
    stops: Mapping[str, Any]

    @property
    def is_slider(self) -> bool:
        return any(type(value) in (int, float) for value in self.stops.values())


def label_of(value: Any) -> str:
    if value is None:
        return OFF
    return f"{value:.12g}".replace("e-0", "e-") if isinstance(value, float) else str(value)


def controls_of(rule_class: type[LearningRule]) -> tuple[Control, ...]:
    """A control for each field, but for those that can have only one value."""
    firsts = _first_values(rule_class)
    controls = []
    for name, first in firsts.items():
        candidates = _candidates(rule_class, firsts, name)
        taken = [value for value in candidates if _takes(rule_class, firsts, name, value)]
        if len(taken) > 1 or not candidates:
            controls.append(Control(name, first, {label_of(value): value for value in taken}))
    return tuple(controls)


def rule_with(rule_class: type[LearningRule], values: Mapping[str, Any]) -> LearningRule:
    """None leaves a field alone. A field that is off by default, as epsilon is, displaces its rival."""
    defaults = default_parameters(rule_class)
    given = {name: value for name, value in values.items() if value is not None}
    switched_on = {name: value for name, value in given.items() if defaults[name] is None}
    return rule_from(rule_class, given, switched_on)


def _first_values(rule_class: type[LearningRule]) -> dict[str, Any]:
    """The defaults, and a number for a field that needs one and has none."""
    values = default_parameters(rule_class)
    for name, field in parameters_of(rule_class).items():
        if values[name] is None and field.default is not None:
            types = types_of(rule_class, name)
            values[name] = USUAL_SIZE if float in types else 1 if int in types else None
    return values


def _candidates(rule_class: type[LearningRule], firsts: Mapping[str, Any], name: str) -> list[Any]:
    first = firsts[name]
    types = types_of(rule_class, name) | {type(first)}
    numbers: Iterable[float]
    if bool in types:
        return [False, True]
    if float in types:
        is_share = not _takes(rule_class, firsts, name, 1.5) and _takes(rule_class, firsts, name, 0.5)
        by_factors = not is_share or 0 < (first or 0) < LEAST_SHARE
        numbers = _by_factors(first or USUAL_SIZE) if by_factors else SHARES
    elif int in types:
        numbers = COUNTS
    else:
        return _named_choices(rule_class, name)
    return [None, *sorted(numbers)] if first is None else sorted({first, *numbers})


def _by_factors(middle: float) -> list[float]:
    decade = math.floor(math.log10(abs(middle)))
    top = max(decade + DECADES_EACH_WAY, 0)
    powers = range(decade - DECADES_EACH_WAY, top)
    sizes = [*(float(f"{mantissa}e{power}") for power in powers for mantissa in MANTISSAS), 10.0**top]
    return [0.0, *sizes, *(-size for size in sizes if middle < 0)]


def _named_choices(rule_class: type[LearningRule], name: str) -> list[Any]:
    with suppress(NameError):  # An annotation that only a type checker can read.
        if typing.get_origin(hint := typing.get_type_hints(rule_class)[name]) is typing.Literal:
            return list(typing.get_args(hint))
    return []


def _takes(rule_class: type[LearningRule], firsts: Mapping[str, Any], name: str, value: Any) -> bool:
    try:
        return getattr(rule_with(rule_class, {**firsts, name: value}), name) == value
    except (ValueError, TypeError):
        return False
