"""The mean field: what a learner does on average when its steps are small."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from faq_agents import Rule
from faq_agents.jit.step_sizes import step_arguments_at, step_size_addresses, step_sizes_at
from faq_agents.rules.base import Rules, rule_knots, rule_per_player
from faq_agents.rules.schedules import relative_slope_at, value_at
from faq_agents.runs.starts import Starts, initial_q_values
from faq_agents.runs.steps import Records, Steps, record_steps
from faq_analysis.equations.mean_field import STARTS_PER_BATCH, q_rates
from faq_analysis.equations.play import make_tables
from faq_analysis.numerics.integration import integrate_in_pieces
from faq_analysis.theory.implied import why_no_mean_field
from faq_analysis.theory.linear_noise import predict_spread
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import whole_number
from faq_env.support.layout import Layout, join

TOLERANCE = 1e-11


@dataclasses.dataclass(frozen=True, eq=False)
class Prediction:
    """The mean field's path, and the spread of runs around it: per player, (start, record, action)."""

    steps: Steps
    policies: PerPlayer
    q_values: PerPlayer
    field: "MeanField" = dataclasses.field(repr=False)
    # The states, and the step, that the path began from.
    _origin: tuple[Floats, int] = dataclasses.field(repr=False)

    def at(self, steps: Steps) -> "Prediction":
        """The same path at other steps, which must rise and not come before its beginning."""
        initial, begin = self._origin
        return _solve(self.field, initial, begin, record_steps(steps[-1] - begin, steps, after=begin))

    @property
    def std(self) -> PerPlayer:
        """The policies' standard deviation across runs, by the linear noise approximation.

        It is NaN from the step at which that fails, as when runs part at a saddle.
        """
        return self._spread[0]

    @property
    def q_std(self) -> PerPlayer:
        """The same for the Q-values."""
        return self._spread[1]

    @cached_property
    def _spread(self) -> tuple[PerPlayer, PerPlayer]:
        # It costs far more than the mean, so it waits until it is asked for.
        return predict_spread(self.field, *self._origin, self.steps)


class MeanField:
    """dQ_i/dstep = x_i · s(x_i) · (u_i + γ max Q − Q_i) / κ: an update, weighted by how often it happens.

    `AllActions` has no factor x_i. Unlike the flow, the mean field describes every Boltzmann learner.

    >>> from faq_agents import QLearning
    >>> field = MeanField("prisoners_dilemma", QLearning())
    >>> prediction = field.predict(starts=[(0.8, 0.8)], q_level="pessimistic")
    >>> prediction.policies[0][0, -1].round(3)  # Pessimists learn to cooperate.
    array([1., 0.])
    """

    def __init__(self, game: GameLike, rules: Rules) -> None:
        self.game = load_stateless_game(game)
        self.rules = cast(tuple[Rule, ...], rule_per_player(rules, self.game.players))
        if cause := why_no_mean_field(self.rules):
            raise ValueError(cause)
        self.layout = Layout(self.game.shape)
        self.knots = rule_knots(self.rules)
        self._addresses = step_size_addresses(self.rules)
        self._tables = make_tables(self.game.payoffs, [rule.leniency for rule in self.rules])

    def predict(
        self,
        starts: Starts = None,
        q_level: float | str = "neutral",
        steps: int = 500_000,
        records: Records = 101,
        *,
        q_init: Sequence[ArrayLike] | None = None,
        start_step: int = 0,
    ) -> Prediction:
        """The path that `simulate`, given the same arguments, scatters around.

        It covers the `steps` that follow `start_step`, which matters only to schedules.
        """
        begin = whole_number("start_step", start_step)
        recorded = record_steps(steps, records, after=begin)
        initial = self.to_states(
            initial_q_values(self.game, self.rules, starts, q_level, q_init, begin), begin
        )
        return _solve(self, initial, begin, recorded)

    def rest_points(self) -> Any:
        """Where the Q-values stand still, each point with its eigenvalues and stability."""
        from faq_analysis.rest_points.mean_field import mean_field_rest_points

        return mean_field_rest_points(self)

    def update_rates(self, policies: PerPlayer) -> PerPlayer:
        """The factor x_i · s(x_i) / κ: the mean share of each Q-value's error that a step removes."""
        return tuple(
            sizes * (1 if rule.updates_all_actions else policy / rule.leniency)
            for rule, policy, sizes in zip(self.rules, policies, self.step_sizes(policies), strict=True)
        )

    def step_sizes(self, policies: Sequence[ArrayLike], step: float = 0) -> PerPlayer:
        """s(x_i), for each player."""
        return tuple(
            map(step_sizes_at, self._addresses.tolist(), step_arguments_at(self.rules, step), policies)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The addresses of compiled code mean nothing in another process.
        return type(self), (self.game, self.rules)

    def check_constant(self) -> None:
        if self.knots:
            raise ValueError("this needs rules that never change, not one with a Schedule")

    def arguments_at(self, step: float) -> tuple[Any, ...]:
        """What the compiled right-hand side takes after the state and the step."""
        return (
            np.array([rule.gamma for rule in self.rules]),
            np.array([value_at(rule.temperature, step) for rule in self.rules]),
            np.array([relative_slope_at(rule.temperature, step) for rule in self.rules]),
            np.array([not rule.updates_all_actions for rule in self.rules]),
            self._addresses,
            step_arguments_at(self.rules, step),
            *self._tables,
        )

    def to_states(self, q_values: PerPlayer, step: ArrayLike) -> Floats:
        """The equation's coordinates: per player, Q_0 and then each (Q_i − Q_0) / τ. The map is linear."""
        each = zip(q_values, (value_at(rule.temperature, step) for rule in self.rules), strict=True)
        return join([join([q[..., :1], (q[..., 1:] - q[..., :1]) / temperature]) for q, temperature in each])

    def from_states(self, states: Floats, step: ArrayLike) -> tuple[PerPlayer, PerPlayer]:
        """Policies and Q-values."""
        logits = self.logits(states)
        each = zip(self.layout.split(states), self.layout.split(logits), self.rules, strict=True)
        q_values = tuple(state[..., :1] + value_at(rule.temperature, step) * z for state, z, rule in each)
        return self.layout.split(self.layout.softmax(logits)), q_values

    def logits(self, states: Floats) -> Floats:
        logits = states.copy()
        logits[..., self.layout.offsets[:-1]] = 0
        return logits


def _solve(field: MeanField, initial: Floats, begin: int, steps: Steps) -> Prediction:
    times = steps.astype(np.float64)
    states = integrate_in_pieces(
        q_rates, field.arguments_at, field.knots, initial, begin, times, TOLERANCE, STARTS_PER_BATCH
    )
    return Prediction(steps, *field.from_states(states, times[:, None]), field, (initial, begin))
