"""What all learning rules share."""

from collections.abc import Sequence

from faq_agents.rules.q_family import Rule
from faq_agents.rules.schedules import knots_of
from faq_env.support.checks import per_player

Rules = Rule | Sequence[Rule]


def rule_per_player(rules: Rules, players: int) -> tuple[Rule, ...]:
    """One rule for each player, from one for all or a sequence."""
    each = per_player("rules", rules, players)
    for rule in each:
        if not isinstance(rule, Rule):
            raise TypeError(f"a rule must be an instance of Rule, such as FAQ(alpha=0.01), not {rule!r}")
    return each


def rule_knots(rules: Sequence[Rule]) -> list[float]:
    """The steps at which some rule's schedule changes course."""
    return knots_of(schedule for rule in rules for schedule in rule.schedules.values())
