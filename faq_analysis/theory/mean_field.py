"""The mean field: what a learner does on average when its steps are small."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faq_agents import Rule
from faq_agents.recordings.recording import Traces, as_traces
from faq_agents.rules.base import Rules, Slots, rule_per_player, rules_for_game
from faq_agents.runs.starts import Starts, initial_slots
from faq_agents.runs.steps import Records, Steps, record_steps
from faq_analysis.theory.flows import Flow, checked_times
from faq_analysis.theory.implied import why_no_mean_field
from faq_analysis.theory.linear_noise import predict_spread
from faq_analysis.theory.mean_fields.fields import SlotField, StatelessField
from faq_analysis.theory.states.mean_field import StateField
from faq_env.formats.loading import GameLike, load_game
from faq_env.support import defaults
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import true_or_false, whole_number
from faq_env.support.layout import Layout


@dataclasses.dataclass(frozen=True, eq=False)
class Prediction:
    """The mean field's path, and the spread of runs around it.

    Arrays are per player, (start, record, [observation,] action).
    As in a recording, `traces[name][p]` is a slot, or None for a player whose rule has no such slot.
    """

    steps: Steps
    policies: PerPlayer
    traces: Traces
    field: "MeanField" = dataclasses.field(repr=False)
    # The coordinates, and the step, that the path began from.
    _origin: tuple[Floats, int] = dataclasses.field(repr=False)

    def at(self, steps: Steps) -> "Prediction":
        """The same path at other steps, which must rise and not come before its beginning."""
        initial, begin = self._origin
        return _solve(self.field, initial, begin, record_steps(steps[-1] - begin, steps, after=begin))

    @property
    def q_values(self) -> Any:
        """The trace of Q-values, with None for a player that has none. It is None if no player has any."""
        return self.traces.get("q_values")

    @property
    def std(self) -> PerPlayer:
        """The policies' standard deviation across runs, by the linear noise approximation.

        It is NaN from the step at which that fails, as when runs part at a saddle, and throughout
        unless the mean field `has_spread`.
        """
        return self._spread[0]

    @property
    def trace_std(self) -> Traces:
        """The same for the traces."""
        return self._spread[1]

    @property
    def q_std(self) -> Any:
        """The same for the Q-values."""
        return self.trace_std.get("q_values")

    @cached_property
    def mixes(self) -> NDArray[np.bool_]:
        """Whether, (start, record), play has so far visited the states faster than the players have learned.

        The mean field takes that for granted. Otherwise each run learns from the states that it is stuck in.
        """
        field, times = self.field.vector_field, self.steps.astype(np.float64)
        initial, begin = self._origin
        if not isinstance(field, StateField):
            return np.ones((len(initial), len(times)), bool)
        holds = [
            [field.mixes(point, step, times[-1] - begin) for point, step in zip(path, times, strict=True)]
            for path in field.follow(initial, times, begin)
        ]
        return np.logical_and.accumulate(holds, axis=1)

    @cached_property
    def _spread(self) -> tuple[PerPlayer, Traces]:
        # It costs far more than the mean, so it waits until it is asked for.
        field = self.field.vector_field
        if isinstance(field, StatelessField) and self.field.has_spread:
            std, slots = predict_spread(field, *self._origin, self.steps)
            return std, _traces(field, slots)
        return _unknown(self.policies), {name: _unknown(each) for name, each in self.traces.items()}


class MeanField:
    """Each rule's update, averaged over the rounds that could be played. Its time is in steps.

    For the Q family that is dQ_i/dstep = x_i · s(x_i) · (u_i + γ max Q − Q_i) / κ. With `equal_rates`,
    every Q-value learns at its rule's `rate` instead, as the literature's equations assume. With states,
    x_i is also weighted by its observation's share of the rounds.

    >>> from faq_agents import QLearning
    >>> field = MeanField("prisoners_dilemma", QLearning())
    >>> prediction = field.predict(starts=[(0.8, 0.8)], q_level="pessimistic")
    >>> prediction.policies[0][0, -1].round(3)  # Pessimists learn to cooperate.
    array([1., 0.])
    """

    vector_field: SlotField

    def __init__(self, game: GameLike, rules: Rules, equal_rates: bool = False) -> None:
        self.game = load_game(game)
        self.rules: tuple[Any, ...] = rule_per_player(rules, self.game.players)
        self.equal_rates = true_or_false("equal_rates", equal_rates)
        if cause := why_no_mean_field(self.rules, self.game, self.equal_rates):
            raise ValueError(cause)
        if equal_rates and not any(isinstance(rule, Rule) for rule in self.rules):
            raise ValueError(f"equal_rates is for rules of the Q family, not {self.rules}")
        self.rules = rules_for_game(self.rules, self.game)
        kind: Any = StateField if self.game.has_states else StatelessField
        self.vector_field = kind(self.game, self.rules, self.equal_rates)

    @property
    def layout(self) -> Layout:
        return self.vector_field.layout

    @property
    def knots(self) -> list[float]:
        """The steps at which a schedule changes course. There are none if the rules never change."""
        return self.vector_field.knots

    @property
    def has_spread(self) -> bool:
        """Whether a spread is predicted, which it is not with states, batches or equal rates."""
        has_batch = any(isinstance(rule, Rule) and rule.batch > 1 for rule in self.rules)
        return not (self.game.has_states or self.equal_rates or has_batch)

    def predict(
        self,
        starts: Starts = None,
        q_level: float | str = defaults.Q_LEVEL,
        steps: int = defaults.STEPS,
        records: Records = defaults.RECORDS,
        *,
        q_init: Sequence[ArrayLike | None] | None = None,
        start_step: int = 0,
    ) -> Prediction:
        """The path that `simulate`, given the same arguments, scatters around.

        It covers the `steps` that follow `start_step`, which matters only to schedules.
        """
        begin = whole_number("start_step", start_step)
        recorded = record_steps(steps, records, after=begin)
        slots = initial_slots(self.game, self.rules, starts, q_level, q_init, begin)
        return predict_from_slots(self, slots, begin, recorded)

    def at_level(self, q_level: float | str) -> Self:
        """The same mean field, for analyses in which Q-values start at this level instead of "neutral"."""
        initial_slots(self.game, self.rules, None, q_level, None)  # A wrong level is refused at once.
        model = copy.copy(self)
        model.vector_field = self.vector_field.at_level(q_level)
        return model

    def trajectory(self, starts: Starts, times: ArrayLike, start_time: float = 0.0) -> PerPlayer:
        """As a flow's: each player's policies, (start, time, action), at any `times` in steps."""
        field, times = self.vector_field, checked_times(times, start_time)
        slots = initial_slots(self.game, self.rules, starts, field.q_level, None, round(start_time))
        path = field.follow(field.from_slots(slots, start_time), times, float(start_time))
        return field.layout.split(field.to_policies(path, times))

    def rest_points(self) -> Any:
        """Where the slots stand still, each point with its eigenvalues and stability."""
        from faq_analysis.rest_points.mean_field import mean_field_rest_points

        return mean_field_rest_points(self)

    def check_constant(self) -> None:
        if self.knots:
            raise ValueError("this needs rules that never change, not one with a Schedule")

    def __copy__(self) -> Self:
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        # The addresses of compiled code mean nothing in another process.
        return _rebuilt, (type(self), self.game, self.rules, self.equal_rates, self.vector_field.q_level)

    def __repr__(self) -> str:
        return f"MeanField({self.game!r}, {self.rules}{', equal_rates=True' * self.equal_rates})"


Model = Flow | MeanField


def checked_model(model: Any, q_level: float | str | None = None) -> Model:
    """A flow, or a mean field whose Q-values start at `q_level`."""
    if not isinstance(model, Model):
        raise TypeError(f"flow must be a flow such as ReplicatorEntropy, or a MeanField, not {model!r}")
    if q_level is None:
        return model
    if isinstance(model, Flow):
        raise ValueError("q_level is for a MeanField: a flow's paths do not depend on it")
    return model.at_level(q_level)


def predict_from_slots(model: MeanField, slots: Sequence[Slots], begin: int, steps: Steps) -> Prediction:
    """The path at `steps`, from each player's slots at the step `begin`, which have an axis of starts."""
    return _solve(model, model.vector_field.from_slots(slots, begin), begin, steps)


def _rebuilt(kind: type[MeanField], game: Any, rules: Rules, equal_rates: bool, q_level: Any) -> MeanField:
    return kind(game, rules, equal_rates).at_level(q_level)


def _solve(model: MeanField, initial: Floats, begin: int, steps: Steps) -> Prediction:
    field, times = model.vector_field, steps.astype(np.float64)
    path = field.follow(initial, times, begin)
    policies = field.to_policies(path, times)
    if np.isnan(policies).any() or field.has_collapsed(path[:, -1], times[-1]):
        raise ValueError(
            f"before step {steps[-1]:,}, a policy of {model.rules} is no longer probabilities "
            "that sum to 1: check the rewards, and the rule's policy and update"
        )
    traces = _traces(field, field.to_slots(path, times))
    return Prediction(steps, field.layout.split(policies), traces, model, (initial, begin))


def _traces(field: SlotField, slots: Sequence[Mapping[str, Floats]]) -> Traces:
    seats = zip(field.rules, slots, strict=True)
    return as_traces([{name: each[name] for name in rule.traces} for rule, each in seats])


def _unknown(arrays: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(None if values is None else np.full_like(values, np.nan) for values in arrays)
