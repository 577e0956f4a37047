"""Which theory, if any, some rules imply. No other module decides that."""

from collections.abc import Sequence
from typing import Any

from faq_agents import Rule, StoredRule
from faq_analysis.theory.flows import Flow, ReplicatorEntropy
from faq_env.games.game import Game


def implied_flow(game: Game, rules: Sequence[Any] | None) -> Flow | None:
    """The flow that these rules, one per player, should follow, with time in steps. None if there is none."""
    if not rules or why_no_flow(rules):
        return None
    temperatures = [rule.temperature for rule in rules if rule.temperature is not None]
    rates, leniency = [rule.rate for rule in rules], [rule.leniency for rule in rules]
    return ReplicatorEntropy(game, temperatures, rates, leniency)


def why_no_flow(rules: Sequence[object] | None) -> str | None:
    """A sentence on why these rules imply no flow, or None if they imply one."""
    return _why_not_boltzmann(rules, "flow")


def why_no_mean_field(rules: Sequence[object] | None) -> str | None:
    """A sentence on why these rules have no mean field, or None if they have one."""
    if cause := _why_not_boltzmann(rules, "mean field"):
        return cause
    for rule in rules or ():
        if isinstance(rule, StoredRule):
            return f"a file holds no code, so pass your own {rule.name!r} rule in place of the stored one"
    return None


def _why_not_boltzmann(rules: Sequence[object] | None, theory: str) -> str | None:
    if not rules:
        return f"the recording has no rules that imply a {theory}"
    for rule in rules:
        if not isinstance(rule, Rule):
            return f"{type(rule).__name__} has no {theory}"
        if rule.temperature is None:
            return "ε-greedy learners have no flow and no mean field, as those need a temperature"
    return None
