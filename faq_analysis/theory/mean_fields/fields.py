"""The mean field as a vector field, over every player's slots."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag

from faq_agents import LearningRule, Rule
from faq_agents.jit.addresses import arguments_at
from faq_agents.rules.base import Slots, rule_knots
from faq_agents.runs.starts import initial_slots
from faq_analysis.equations.mean_fields.programs import CHANGE_TASK, COLLAPSING, LOGARITHM, mixed_rates
from faq_analysis.equations.mean_fields.q_lanes import q_rates
from faq_analysis.equations.play import make_tables
from faq_analysis.theory.mean_fields.seats import ProgramSeat, QSeat, Seat
from faq_analysis.theory.vector_fields.base import VectorField, positive
from faq_analysis.theory.vector_fields.replicator import FORGOTTEN
from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game
from faq_env.support import defaults
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout, join

# Each start meets the kink in max Q at its own time, and there slows its whole batch.
STARTS_PER_BATCH = 8


class SlotField(VectorField):
    """`parts` says where each seat's coordinates lie. Policies become slots as at the start of a run."""

    q_level: float | str = defaults.Q_LEVEL
    # No theorem says where paths go, and a start may have a zero if its rule allows it.
    averages_responses = in_logits = False

    def __init__(self, game: AnyGame, seats: Sequence[Seat], layout: Layout) -> None:
        self.game, self.seats, self.layout = game, seats, layout
        self.rules = [seat.rule for seat in seats]
        self.parts, self.knots = Layout([seat.size for seat in seats]), rule_knots(self.rules)

    @abstractmethod
    def with_rules(self, rules: Sequence[LearningRule], equal_rates: bool) -> Self:
        """The field of the same rules with other parameters, in coordinates of the same kind."""

    def observation_shares(self, policies: Floats) -> Sequence[Any]:
        """For each player, each observation's long-run share of the rounds."""
        return [1.0] * len(self.seats)

    def has_collapsed(self, points: Floats, step: float) -> bool:
        """Whether some path stopped here because a round would turn its weights negative."""
        return False

    @cached_property
    def can_fade(self) -> NDArray[np.bool_]:
        """For each action, whether its rule lets it die out."""
        return self.layout.per_action([seat.fading is not None for seat in self.seats]) > 0

    def at_level(self, q_level: float | str) -> Self:
        field = copy.copy(self)
        field.q_level = q_level
        return field

    def from_slots(self, slots: Sequence[Slots], step: float = 0.0) -> Floats:
        return join([seat.coordinates(each, step) for seat, each in zip(self.seats, slots, strict=True)])

    def to_slots(self, coordinates: Floats, step: ArrayLike = 0.0) -> list[Slots]:
        return [seat.slots(part, step) for seat, part in self.seated(coordinates)]

    def to_coordinates(self, policies: Floats) -> Floats:
        starts = self.layout.as_starts(policies.reshape(-1, self.layout.size))
        coordinates = self.from_slots(initial_slots(self.game, self.rules, starts, self.q_level, None))
        return coordinates.reshape(*policies.shape[:-1], -1)

    def to_policies(self, coordinates: Floats, step: ArrayLike = 0.0) -> Floats:
        return np.exp(self.log_policies(coordinates, step))

    def log_policies(self, coordinates: Floats, step: ArrayLike = 0.0) -> Floats:
        return join([seat.log_policies(part, step) for seat, part in self.seated(coordinates)])

    def seated(self, coordinates: Floats) -> list[tuple[Seat, Floats]]:
        return list(zip(self.seats, self.parts.split(coordinates), strict=True))

    @cached_property
    def directions(self) -> Floats:
        return np.asarray(block_diag(*(seat.directions for seat in self.seats)), np.float64)

    @cached_property
    def speeds(self) -> Floats:
        return positive(self.parts.per_action([seat.speed for seat in self.seats]))

    @property
    def longest_time(self) -> float:
        return float(1 / positive(np.array([seat.slowest_rate for seat in self.seats])).min())

    @property
    def usual_duration(self) -> float:
        return max(super().usual_duration, FORGOTTEN * self.longest_time)

    @property
    def starts_per_batch(self) -> int:
        return STARTS_PER_BATCH

    def _rule_arguments(self, step: float) -> tuple[Floats, Floats]:
        parameters = np.array([seat.parameters_at(step) for seat in self.seats])
        return parameters, arguments_at([seat.arguments for seat in self.seats], step)


class StatelessField(SlotField):
    game: Game

    def __init__(
        self, game: Game, rules: Sequence[LearningRule], equal_rates: bool, like: Sequence[Any] = ()
    ) -> None:
        leniency = [rule.leniency if isinstance(rule, Rule) else 1 for rule in rules]
        self._tables = make_tables(game.payoffs, leniency)
        seats: list[Seat] = []
        for player, (rule, actions) in enumerate(zip(rules, game.shape, strict=True)):
            if isinstance(rule, Rule):
                seats.append(QSeat(rule, (actions,), game.reward_bounds[player], equal_rates))
            elif like:
                seats.append(like[player].with_rule(rule))
            else:
                seats.append(ProgramSeat(rule, actions, self._tables.rewards[player]))
        super().__init__(game, seats, Layout(game.shape))
        self.is_q_family = all(isinstance(seat, QSeat) for seat in seats)
        self.rates = q_rates if self.is_q_family else mixed_rates
        self._codes = np.array([seat.code for seat in seats])
        self._forms = np.concatenate([seat.forms for seat in seats]), join([seat.scales for seat in seats])

    def with_rules(self, rules: Sequence[LearningRule], equal_rates: bool) -> Self:
        return type(self)(self.game, rules, equal_rates, like=self.seats)

    def arguments_at(self, time: float, stops: bool = True) -> tuple[Any, ...]:
        parameters, arguments = self._rule_arguments(time)
        if self.is_q_family:
            return parameters, self._codes[:, CHANGE_TASK].copy(), arguments, *self._tables
        return parameters, self._codes, arguments, self.parts.offsets, *self._forms, stops, *self._tables

    def has_collapsed(self, points: Floats, step: float) -> bool:
        if self.is_q_family:
            return False
        rates = np.empty(points.shape)
        self.rates(rates.ravel(), points.flatten(), 0.0, *self.arguments_at(step, stops=False))
        return bool((rates[:, self._forms[0] == LOGARITHM] < 0.9 * COLLAPSING).any())
