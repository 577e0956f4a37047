"""From options, as the command line and sweep plans give them, to each player's rule.

A value is either shared by all players, or one player's alone. A shared one goes to the learners that
have a use for it.
"""

import dataclasses
import difflib
import typing
from collections.abc import Collection, Mapping, Sequence
from types import UnionType
from typing import Any

from faq_agents import LearningRule

# A player that is given one of these has no use for a shared value of the other.
WAYS_TO_EXPLORE = {"temperature", "epsilon"}

Parameters = Mapping[str, Any]


def parameters_of(rule_class: type[LearningRule]) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(rule_class) if field.init}


def default_parameters(rule_class: type[LearningRule]) -> dict[str, Any]:
    """Each parameter's value when none is given, or None if it has no such value."""
    fields = parameters_of(rule_class)
    # An instance knows the defaults that depend on other parameters, as the temperature does on epsilon.
    source = rule_class if any(map(_is_required, fields.values())) else rule_class()
    return {name: getattr(source, name, None) for name in fields}


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def types_of(rule_class: type[LearningRule], name: str) -> set[Any]:
    """The types that a parameter is declared with, such as {tuple, NoneType}."""
    try:
        hint = typing.get_type_hints(rule_class)[name]
    except NameError:  # An annotation that only a type checker can read.
        hint = parameters_of(rule_class)[name].type
    choices = typing.get_args(hint) if typing.get_origin(hint) in (UnionType, typing.Union) else [hint]
    types = {typing.get_origin(choice) or choice for choice in choices}
    return {str if kind is typing.Literal else kind for kind in types}


def shared_with(
    rule_class: type[LearningRule], shared: Collection[str], individual: Collection[str]
) -> list[str]:
    """Those of the `shared` names that a player takes, when it has the `individual` ones for itself."""
    useless = set(individual)
    if useless & WAYS_TO_EXPLORE:
        useless |= WAYS_TO_EXPLORE
    if getattr(rule_class, "updates_all_actions", False):
        useless.add("leniency")
    return [name for name in parameters_of(rule_class) if name in shared and name not in useless]


def rule_from(rule_class: type[LearningRule], shared: Parameters, individual: Parameters) -> LearningRule:
    """One player's rule. It must have each of the `individual` parameters."""
    check_parameters([rule_class], individual)
    given = {name: shared[name] for name in shared_with(rule_class, shared, individual)} | dict(individual)
    for name, field in parameters_of(rule_class).items():
        if name not in given and _is_required(field):
            raise ValueError(f"{rule_class.__name__} needs a value for {name}")
    return rule_class(**given)


def rules_from(
    rule_classes: Sequence[type[LearningRule]], shared: Parameters, individual: Sequence[Parameters]
) -> tuple[LearningRule, ...]:
    """A rule for each player. A shared value that none has a use for is put to them, and not dropped."""
    check_parameters(rule_classes, shared)
    seats = list(zip(rule_classes, individual, strict=True))
    used = {name for rule_class, given in seats for name in shared_with(rule_class, shared, given)}
    rules = []
    for rule_class, given in seats:
        unused = {name: shared[name] for name in (shared.keys() - used) & parameters_of(rule_class).keys()}
        rules.append(rule_from(rule_class, shared, unused | dict(given)))
    return tuple(rules)


def check_parameters(
    rule_classes: Sequence[type[LearningRule]], names: Collection[str], other_names: Collection[str] = ()
) -> None:
    """Each name must be a parameter of some learner. The error may suggest one of the `other_names`."""
    known = list(dict.fromkeys(name for rule_class in rule_classes for name in parameters_of(rule_class)))
    for name in names:
        if name not in known:
            learners = " or ".join(dict.fromkeys(rule_class.__name__ for rule_class in rule_classes))
            nearest = difflib.get_close_matches(name, [*known, *other_names], n=1)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise ValueError(
                f"{learners} has no parameter {name}.{hint} It has: {', '.join(known) or 'none'}"
            )
