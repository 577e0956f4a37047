"""Learning rules: a few parameters and a step size.

A player keeps one value Q_i per action and plays action i with probability x_i ∝ exp(Q_i / τ). After
playing i and receiving r it updates

    Q_i ← Q_i + s(x_i) · (r + γ max Q − Q_i)

These rules differ only in the step size s. The agent, the simulator, the mean field and the spread all call
the one `step_size` and `q_change` written here. A step changes one value, which they make use of for speed.
"""

import functools
import inspect
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal

from faq_agents.rules.base import LearningRule
from faq_agents.rules.schedules import Parameter, checked_parameter
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, one_of, whole_number

DEFAULT_TEMPERATURE = 0.1
# How many outcomes have been collected for a value's next update, and the best one's reward and next state.
LENIENT_SLOTS = ("collected", "largest", "following")
ENDED = -1  # The next state after a termination.
# How often a value has been visited in this batch, and the sum of its errors.
BATCH_SLOTS = ("visits", "errors")


def q_change(value: Any, step_size: Any, reward: Any, gamma: Any, best_value: Any) -> Any:
    """What one update adds to the Q-value of the action that was played (Watkins 1989)."""
    return step_size * (reward + gamma * best_value - value)


@dataclass(frozen=True, kw_only=True)
class Rule(LearningRule, ABC):
    """A rule with Q-values and a step size. The defaults are the settings of Kaisers & Tuyls.

    A rule explores by `temperature` (0.1 unless given) or, in its place, ε-greedily by `epsilon`. Those
    two and `alpha` may each be a `Schedule`. With `leniency` κ, a player collects κ rewards for an action,
    updates once with the largest, and starts again.

    An update looks ahead to the next state's largest value or, with `bootstrap="expected"`, to its mean under
    the policy (expected SARSA). With `batch` K, a player holds its values for K rounds, and then moves each
    one that it visited, once, by its mean error.
    """

    alpha: Parameter = 1e-6
    gamma: float = 0.9
    temperature: Parameter | None = None
    epsilon: Parameter | None = None
    leniency: int = 1
    bootstrap: Literal["max", "expected"] = "max"
    batch: int = 1

    takes_states = True
    updates_all_actions: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._check_parameters(alpha="(0, 1]")
        self._set("gamma", number_in("gamma", self.gamma, "[0, 1)"))
        self._set("leniency", whole_number("leniency", self.leniency, least=1))
        self._set("batch", whole_number("batch", self.batch, least=1))
        one_of("bootstrap", self.bootstrap, ("max", "expected"))
        if self.leniency > 1 and self.batch > 1:
            raise ValueError("leniency and batch are two ways to gather rounds for an update: give only one")
        if self.epsilon is None:
            temperature = DEFAULT_TEMPERATURE if self.temperature is None else self.temperature
            self._set("temperature", checked_parameter("temperature", temperature, "(0, inf)"))
        elif self.temperature is None:
            self._set("epsilon", checked_parameter("epsilon", self.epsilon, "[0, 1]"))
        else:
            raise ValueError(f"give temperature or epsilon, not both {self.temperature} and {self.epsilon}")
        if self.updates_all_actions and self.leniency > 1:
            raise ValueError(f"leniency must be 1 for {type(self).__name__}, not {self.leniency}")

    @staticmethod
    @abstractmethod
    def step_size(*args: Any, **kwargs: Any) -> float:
        """s(x), on scalars. The first parameter is the probability x; the others name fields of the rule."""

    @property
    def rate(self) -> Parameter:
        """The flow's time that passes in one step."""
        return self.alpha / (self.leniency * self.batch)

    @property
    def step_arguments(self) -> tuple[Any, ...]:
        """What `step_size` takes after the probability."""
        return tuple(getattr(self, name) for name in _step_size_fields(type(self)))

    def rounds_in_batch(self, visits: Floats) -> int:
        """How far a batch has got, from its slot of visits."""
        return int(visits.sum()) // (visits.shape[-1] if self.updates_all_actions else 1)

    @property
    def slots(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("q_values", *(LENIENT_SLOTS if self.leniency > 1 else BATCH_SLOTS if self.batch > 1 else ()))

    @property
    def traces(self) -> tuple[str, ...]:
        return ("q_values",)

    @property
    def needs_action_rewards(self) -> bool:
        return self.updates_all_actions


@dataclass(frozen=True, kw_only=True)
class QLearning(Rule):
    """Q-learning (Watkins 1989). A rarely played action is rarely updated, so it leaves the flow."""

    @staticmethod
    def step_size(probability: float, alpha: float) -> float:
        return alpha


@dataclass(frozen=True, kw_only=True)
class FAQ(Rule):
    """Frequency Adjusted Q-learning (Kaisers & Tuyls 2010). It follows the flow while every x_i ≥ β.

    >>> FAQ.step_size(probability=0.25, alpha=0.1, beta=0.125)
    0.05
    """

    alpha: Parameter = 1e-3
    beta: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("beta", number_in("beta", self.beta, "(0, 1]"))

    @staticmethod
    def step_size(probability: float, alpha: float, beta: float) -> float:
        return alpha * min(beta / probability, 1.0)

    @property
    def rate(self) -> Parameter:
        return super().rate * self.beta


@dataclass(frozen=True, kw_only=True)
class RepeatedUpdate(Rule):
    """Repeated Update Q-learning (Abdallah & Kaisers): Q-learning's update, made 1 / x times over."""

    @staticmethod
    def step_size(probability: float, alpha: float) -> float:
        # 1 − (1 − α)^(1 / x), in a form that keeps its digits when α is tiny.
        return -math.expm1(math.log1p(-alpha) / probability) if alpha < 1 else 1.0


@dataclass(frozen=True, kw_only=True)
class AllActions(QLearning):
    """Every action learns the reward that it would have earned (Sato & Crutchfield). The flow is exact."""

    updates_all_actions = True


# A probability can underflow to zero, and step sizes divide by it.
LEAST_PROBABILITY = 1e-300


@functools.cache
def _step_size_fields(rule_class: type[Rule]) -> list[str]:
    name = rule_class.__name__
    if not isinstance(inspect.getattr_static(rule_class, "step_size"), staticmethod):
        raise TypeError(f"{name}.step_size must be a @staticmethod")
    names = list(inspect.signature(rule_class.step_size).parameters)[1:]
    if unknown := set(names) - {field.name for field in fields(rule_class)}:
        raise TypeError(
            f"{name}.step_size takes {sorted(unknown)}, which are not fields of the rule. "
            "Declare them, and decorate the class with @dataclass(frozen=True, kw_only=True)"
        )
    return names
