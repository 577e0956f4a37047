"""Which theory, if any, some rules imply. No other module decides that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from faq_agents import (
    EWA,
    Cross,
    FictitiousPlay,
    FixedStrategy,
    Hedge,
    LearningRule,
    PolicyGradient,
    RegretMatching,
    Rule,
    StoredRule,
    WoLFPHC,
)
from faq_agents.rules.base import rules_for_game
from faq_agents.rules.schedules import Parameter, Schedule
from faq_agents.tracing.program import Program
from faq_analysis.theory.flows import Flow, Replicator, ReplicatorEntropy
from faq_analysis.theory.learner_flows import SoftmaxGradient
from faq_analysis.theory.mean_fields.probes import Probe
from faq_analysis.theory.states.chain import Chain, why_too_large
from faq_analysis.theory.states.mean_field import actions_played, needs_visits
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats

GREEDY = "ε-greedy learners have no flow and no mean field, as those need a temperature"
# What jumps in these rules, whatever the game.
JUMPING = {RegretMatching: "policy", FictitiousPlay: "policy", WoLFPHC: "update"}
# The most that a round may move a probability. The spread fails long before.
LARGEST_STEP = 0.3


class _Part(NamedTuple):
    """One player's kind of flow, and its parameters there."""

    kind: type[Flow]
    parameters: dict[str, Parameter]


def implied_flow(game: AnyGame, rules: Sequence[Any] | None) -> Flow | None:
    """The flow that these rules, one per player, should follow, with time in steps. None if there is none.

    With states there is none: learners follow no flow over policies there, even at equal rates.
    """
    if not rules or game.has_states or why_no_flow(rules):
        return None
    parts: list[Any] = [_part(rule) for rule in rules_for_game(rules, game)]
    kind, names = parts[0]
    return kind(game, **{name: [part.parameters[name] for part in parts] for name in names})


def is_greedy(rule: Any) -> bool:
    return isinstance(rule, Rule) and rule.epsilon is not None


def why_no_flow(rules: Sequence[Any] | None) -> str | None:
    """A sentence on why these rules imply no flow, or None if they imply one."""
    if not rules:
        return "the recording has no rules that imply a flow"
    kinds = {}
    for rule in rules:
        if is_greedy(rule):
            return GREEDY
        if (part := _part(rule)) is None:
            unless = " unless delta and kappa are 1, and phi is constant" * _is_a(rule, EWA)
            return f"{_name(rule)} has no flow{unless}"
        kinds[part.kind] = _name(rule)
    if len(kinds) > 1:
        return f"no one flow holds both {' and '.join(list(kinds.values())[:2])}"
    return None


def why_no_mean_field(rules: Sequence[Any] | None, game: AnyGame, equal_rates: bool = False) -> str | None:
    """A sentence on why these rules have no mean field in this game, or None if they have one."""
    if not rules:
        return "the recording has no rules that imply a flow or a mean field"
    if any(map(is_greedy, rules)):
        return GREEDY
    for rule in rules:
        if isinstance(rule, StoredRule):
            return f"a file holds no code, so pass your own {rule.name!r} rule in place of the stored one"
    if game.has_states:
        return _why_not_with_states(rules, game, equal_rates)
    for rule, actions, bounds in zip(
        rules_for_game(rules, game), game.shape, game.reward_bounds, strict=True
    ):
        if not isinstance(rule, Rule) and (cause := _why_not_smooth(rule, actions, bounds)):
            return cause
    return None


def why_no_fit(rules: Sequence[Any] | None, game: AnyGame) -> str | None:
    """A sentence on why there is neither a flow nor a mean field, or None if there is one."""
    if not game.has_states and not why_no_flow(rules):
        return None
    return why_no_prediction(rules, game, equal_rates=game.has_states)


def why_no_prediction(rules: Sequence[Any] | None, game: AnyGame, equal_rates: bool = False) -> str | None:
    """A sentence on why no mean field foretells these rules' runs from their start, or None if one does."""
    if (cause := why_no_mean_field(rules, game, equal_rates)) or game.has_states:
        return cause
    seats = zip(rules_for_game(rules or (), game), game.shape, game.reward_bounds, strict=True)
    for rule, actions, bounds in seats:
        if not isinstance(rule, Rule) and Probe(rule, actions, bounds).largest_early_step() > LARGEST_STEP:
            return f"the first steps of {_name(rule)} are not small, so its runs part from its mean field"
    return None


def _why_not_with_states(rules: Sequence[Any], game: AnyGame, equal_rates: bool) -> str | None:
    for rule in rules:
        if not (isinstance(rule, Rule) or _is_a(rule, FixedStrategy)):
            return f"with states, only the Q family and fixed strategies have a mean field, not {_name(rule)}"
        if isinstance(rule, Rule) and rule.leniency > 1:
            return "with states, a lenient learner has no mean field"
    if not any(isinstance(rule, Rule) for rule in rules):
        return "no player learns, so there is no mean field: evaluate gives what fixed strategies earn"
    if cause := why_too_large(game):
        return cause
    chain = Chain(game)
    return (
        chain.why_runs_part(actions_played(game, rules)) if needs_visits(chain, rules, equal_rates) else None
    )


def _why_not_smooth(rule: LearningRule, actions: int, bounds: Floats) -> str | None:
    """A mean field needs compiled code, and small steps that change continuously with the slots."""
    jumping = next((method for kind, method in JUMPING.items() if _is_a(rule, kind)), None)
    if jumping is None:
        try:
            Program(rule, actions)
        except TypeError as error:
            return str(error)
        probe = Probe(rule, actions, bounds)
        if (step := probe.largest_late_step()) > LARGEST_STEP:
            return (
                f"{_name(rule)} has no mean field, as its steps are not small: "
                f"one round can move a probability by {step:.2f}"
            )
        jumping = probe.jumping_method()
    if jumping:
        return f"{_name(rule)} has no flow and no mean field, as its {jumping} jumps when its slots change"
    return None


def _part(rule: Any) -> _Part | None:
    if isinstance(rule, Rule):
        parameters: Any = {"temperature": rule.temperature, "rate": rule.rate, "leniency": rule.leniency}
        return _Part(ReplicatorEntropy, parameters)
    if _is_a(rule, Cross):
        low, high = rule.reward_range or (0, 1)
        return _Part(Replicator, {"rate": rule.alpha / (high - low)})
    if _is_a(rule, Hedge):
        return _Part(Replicator, {"rate": rule.alpha})
    if _is_a(rule, PolicyGradient):
        return _Part(SoftmaxGradient, {"rate": rule.alpha, "entropy": rule.entropy})
    if not _is_a(rule, EWA) or not rule.delta == rule.kappa == 1 or isinstance(rule.phi, Schedule):
        return None
    if (rate := 1 - rule.phi) > 0:
        return _Part(ReplicatorEntropy, {"temperature": rule.temperature * rate, "rate": rate, "leniency": 1})
    # Nothing is forgotten, which is Hedge.
    return None if rule.schedules else _Part(Replicator, {"rate": 1 / rule.temperature})


def _is_a(rule: Any, kind: type[LearningRule]) -> bool:
    """A subclass with a policy or an update of its own is another learner."""
    same = (getattr(type(rule), method, None) is getattr(kind, method) for method in ("policy", "update"))
    return isinstance(rule, kind) and all(same)


def _name(rule: Any) -> str:
    return rule.name if isinstance(rule, StoredRule) else type(rule).__name__
