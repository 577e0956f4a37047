"""The Q family's mean field in a game with states, as a vector field."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from faq_agents import LearningRule, Rule
from faq_agents.runs.starts import initial_slots
from faq_analysis.equations.mean_fields.programs import CHANGE_TASK
from faq_analysis.equations.mean_fields.with_states import q_rates_with_states
from faq_analysis.theory.mean_fields.fields import SlotField
from faq_analysis.theory.mean_fields.seats import FixedSeat, QSeat
from faq_analysis.theory.states.chain import Chain
from faq_analysis.theory.states.layout import joined
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats

# The most that a logit may move while play forgets which state it was in.
LARGEST_DRIFT = 0.1


def actions_played(game: AnyGame, rules: Sequence[LearningRule]) -> NDArray[np.bool_]:
    """Joint flags: a Boltzmann learner plays all its actions, and a fixed strategy only some."""
    seats = zip(initial_slots(game, rules, None, 0.0, None), game.policy_shapes, strict=True)
    return joined(game, [slots.get("strategy", np.ones((1, *shape))) for slots, shape in seats])[0] > 0


def needs_visits(chain: Chain, rules: Sequence[LearningRule], equal_rates: bool) -> bool:
    """With equal rates, the visits matter only to a learner that cannot tell some states apart."""
    learners = [player for player, rule in enumerate(rules) if isinstance(rule, Rule)]
    return not equal_rates or any(map(chain.hides_states_from, learners))


class StateField(SlotField):
    rates = staticmethod(q_rates_with_states)

    def __init__(self, game: AnyGame, rules: Sequence[LearningRule], equal_rates: bool) -> None:
        self.chain = chain = Chain(game)
        seats = [
            QSeat(rule, shape, bounds, equal_rates) if isinstance(rule, Rule) else FixedSeat(rule, shape)
            for rule, shape, bounds in zip(rules, game.policy_shapes, game.reward_bounds, strict=True)
        ]
        super().__init__(game, seats, chain.layout)
        self._step_sizes = np.array([seat.code[CHANGE_TASK] for seat in seats])
        self._places = np.full(game.states, -1)
        if needs_visits(chain, rules, equal_rates):
            self._places = chain.places(actions_played(game, rules))

    def with_rules(self, rules: Sequence[LearningRule], equal_rates: bool) -> Self:
        return type(self)(self.game, rules, equal_rates)

    def observation_shares(self, policies: Floats) -> Sequence[Any]:
        visits, each = self.chain.visits(policies), self.chain.tables.observations
        return [np.bincount(seen, visits) for seen in each]

    def arguments_at(self, time: float) -> tuple[Any, ...]:
        parameters, arguments = self._rule_arguments(time)
        return parameters, self._step_sizes, arguments, self._places, *self.chain.tables

    def mixes(self, point: Floats, step: float, duration: float) -> bool:
        """Whether play evens out over the states before the policies change much, and within `duration`."""
        if (self._places < 0).all():
            return True
        rounds = self.chain.relaxation_time(self.to_policies(point, step), self._places)
        later = self.log_policies(point + self.rates_at(point, step), step)
        drift = abs(later - self.log_policies(point, step)).max()
        return bool(rounds * max(drift, 1 / max(duration, 1 / LARGEST_DRIFT)) <= LARGEST_DRIFT)
