"""What a learning rule is: a little state, a policy read from it, and an update."""

import copy
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from faq_agents.rules.schedules import Schedule, checked_parameter, knots_of
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats
from faq_env.support.checks import SUM_TOLERANCE, per_player

# What `update` may ask for, besides the slots.
FEEDBACK = ("action", "played", "reward", "rewards", "policy")
NEXT = "next_"

# A player's slots by name.
Slots = dict[str, Floats]
# For a rule that needs it: what each action would have earned, and the state to which it would have led.
Hindsight = tuple[Floats, Sequence[int | None]] | None


@dataclass(frozen=True, kw_only=True)
class LearningRule:
    """An immutable learning rule. Its fields are its parameters, and any number may be a `Schedule`.

    `slots` names what a player keeps: each slot is an array with a number per action. The three methods
    are pure functions in NumPy, and each names the arguments that it wants:

    - `start`: the first slots, from the `policy` to begin with and the `level` of initial Q-values.
    - `policy`: the probability of each action, from any slots.
    - `update`: the new slots, from any slots and the round's `action` (a number), `played` (1 for that
      action and 0 for the others), `reward`, `rewards` (what each action would have earned) and `policy`.

    A rule that `takes_states` keeps its slots for each state. Its update may ask for those of the next
    state, as in `next_q_values`, which are zero after a termination. Its start may ask for the `observation`.
    """

    slots: ClassVar[tuple[str, ...]] = ()
    takes_states: ClassVar[bool] = False
    learns: ClassVar[bool] = True

    def __post_init__(self) -> None:
        name, slots = type(self).__name__, self.slots
        if not (isinstance(slots, tuple | list) and slots and all(map(_is_slot_name, slots))):
            raise TypeError(
                f'{name}.slots must be a tuple of names, such as ("values",), that are none of '
                f"{', '.join(FEEDBACK)} and policies, not {slots!r}"
            )
        offered = {
            "start": ("policy", "level", "observation"),
            "policy": slots,
            "update": (*slots, *FEEDBACK, *(NEXT + slot for slot in slots)),
        }
        for method, allowed in offered.items():
            if unknown := set(argument_names(getattr(self, method))) - set(allowed):
                raise TypeError(f"{name}.{method} takes {sorted(unknown)}, but can have only {list(allowed)}")

    def start(self, *args: Any, **kwargs: Any) -> Any:
        """By default every slot begins at zero."""
        return (0.0,) * len(self.slots)

    def policy(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{type(self).__name__} must define policy")

    def update(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{type(self).__name__} must define update")

    def for_seat(self, game: AnyGame, player: int) -> Self:
        """The rule as that player of the game uses it, for parameters that depend on the game."""
        return self

    @property
    def traces(self) -> Sequence[str]:
        """The slots that a recording keeps at every record."""
        return self.slots

    @property
    def needs_action_rewards(self) -> bool:
        """Whether it learns from what each action would have earned."""
        return "rewards" in argument_names(self.update)

    @property
    def schedules(self) -> dict[str, Schedule]:
        """The fields that are schedules."""
        # With `slots=True` a field is not among `vars`, and one that `__post_init__` derives is only there.
        values = {field.name: getattr(self, field.name, None) for field in fields(self)} | vars(self)
        return {name: value for name, value in values.items() if isinstance(value, Schedule)}

    def after(self, step: int) -> Self:
        """The same rule, with its schedules' steps counted from `step`."""
        given = {field.name for field in fields(self) if field.init}
        shifted: dict[str, Any] = {
            name: schedule.after(step) for name, schedule in self.schedules.items() if name in given
        }
        return replace(self, **shifted)

    def check_fits(self, observations: int, actions: int, who: str) -> None:
        """Raise a ValueError unless a player with so many observations and actions can follow the rule."""
        if observations > 1 and not self.takes_states:
            raise ValueError(
                f"{type(self).__name__} is a rule for games without states, so {who} can have only one "
                f"observation, not {observations:,}: give it a memory of 0, or use the Q family or WoLFPHC"
            )

    def check_has_code(self) -> None:
        """Only a rule that was read from a file has none."""

    def _set(self, field: str, value: Any) -> None:
        object.__setattr__(self, field, value)

    def _check_parameters(self, **intervals: str) -> None:
        """Each named field must be a number in its interval, or a schedule that stays in it."""
        for name, interval in intervals.items():
            self._set(name, checked_parameter(name, getattr(self, name), interval))


Rules = LearningRule | Sequence[LearningRule]


def rule_per_player(rules: Rules, players: int) -> tuple[LearningRule, ...]:
    """One rule for each player, from one for all or a sequence."""
    each = per_player("rules", rules, players)
    for rule in each:
        if not isinstance(rule, LearningRule):
            raise TypeError(
                f"a rule must be an instance of Rule or LearningRule, such as FAQ(alpha=0.01), not {rule!r}"
            )
        _check_fields(rule)
    return each


def _check_fields(rule: LearningRule) -> None:
    """Rules are compared, copied and saved by their fields, so any other parameter would be lost."""
    maker = next(base for base in type(rule).__mro__ if "__init__" in vars(base))
    parameters = set() if "__dataclass_fields__" in vars(maker) else set(vars(rule))
    parameters |= {name for name, value in vars(type(rule)).items() if isinstance(value, Schedule)}
    if others := sorted(parameters - {field.name for field in fields(rule)}):
        raise TypeError(
            f"{type(rule).__name__} keeps {others}, which are not fields of the rule. Declare them as in "
            "`alpha: float = 0.1`, write no __init__, and decorate the class with @dataclass(frozen=True)"
        )


def rules_for_game(rules: Rules, game: AnyGame) -> tuple[LearningRule, ...]:
    """Each player's rule, fitted to its seat."""
    each = rule_per_player(rules, game.players)
    for player, rule in enumerate(each):
        rule.check_fits(game.observation_counts[player], game.shape[player], f"player {player}")
    return tuple(rule.for_seat(game, player) for player, rule in enumerate(each))


def rule_knots(rules: Sequence[LearningRule]) -> list[float]:
    """The steps at which some rule's schedule changes course."""
    return knots_of(schedule for rule in rules for schedule in rule.schedules.values())


def with_schedules_read(rule: LearningRule, read: Callable[[Schedule], Any]) -> LearningRule:
    """The `self` that a rule's methods see, in which each schedule has become a number."""
    seen = copy.copy(rule)
    for name, schedule in rule.schedules.items():
        seen._set(name, read(schedule))
    return seen


def policy_of(rule: LearningRule, slots: Slots) -> list[float]:
    """What the rule's `policy` gives for these slots, once it is known to be probabilities."""
    returned = rule.policy(**{name: slots[name].copy() for name in argument_names(rule.policy)})
    shape = slots[rule.slots[0]].shape
    policy = returned if getattr(returned, "shape", None) == shape else np.broadcast_to(returned, shape)
    probabilities = policy.tolist()
    if not (min(probabilities) >= 0 and abs(sum(probabilities) - 1) <= SUM_TOLERANCE):
        return checked_probabilities(rule, policy).tolist()
    return probabilities


def checked_probabilities(rule: LearningRule, policies: Floats) -> Floats:
    """Policies (…, action) of `rule`, in which rounding has left no number just below zero."""
    valid = (policies.min(axis=-1) >= -SUM_TOLERANCE) & (abs(policies.sum(axis=-1) - 1) <= SUM_TOLERANCE)
    if not valid.all():
        raise ValueError(
            f"the policy of {rule} has become {policies[~valid][0].tolist()}, which are not probabilities "
            "that sum to 1: check the rewards, the step size and the rule's policy and update"
        )
    return np.maximum(policies, 0)


def argument_names(method: Callable[..., Any]) -> tuple[str, ...]:
    return _argument_names(getattr(method, "__func__", method), inspect.ismethod(method))


def new_slots(rule: LearningRule, method: str, returned: Any) -> Mapping[str, Any]:
    """What `start` or `update` returned, by slot. A lone slot needs no tuple around it."""
    values = returned if isinstance(returned, tuple) else (returned,)
    if len(values) != len(rule.slots) or any(value is None for value in values):
        raise TypeError(f"{type(rule).__name__}.{method} must return the slots {', '.join(rule.slots)}")
    return dict(zip(rule.slots, values, strict=True))


@functools.lru_cache(maxsize=1024)
def _argument_names(function: Callable[..., Any], has_self: bool) -> tuple[str, ...]:
    parameters = list(inspect.signature(function).parameters.values())[has_self:]
    return tuple(each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))


def _is_slot_name(name: Any) -> bool:
    return isinstance(name, str) and name.isidentifier() and name not in (*FEEDBACK, "policies")
