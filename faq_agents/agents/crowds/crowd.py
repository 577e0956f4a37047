"""Copies of an agent, which lend what they know to arrays so that all can be stepped at once."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents.agents.crowds.program_tables import ProgramTables
from faq_agents.agents.crowds.q_tables import QTables
from faq_agents.agents.crowds.tables import Lesson, Turn
from faq_agents.agents.loans import DRAWS_AT_ONCE, Loan, fresh_draws, overflow
from faq_agents.rules.base import LearningRule
from faq_agents.rules.q_family import ENDED, Rule
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import discrete_index


class Crowd:
    """A `Batch` of agents with one rule. Each keeps its own clock and random stream.

    An agent that is used in any way first takes its loan back, and lends again at the next `gather`.
    """

    def __init__(self, agents: Sequence[Any], states: int, actions: int) -> None:
        self._agents, self._states, self._actions = agents, states, actions
        self._absent = set(range(len(agents)))
        self._rule: LearningRule | None = None
        self._tables: Any = None
        self._compiles = True
        self._clocks = np.zeros(len(agents), np.int64)
        self._generators: dict[int, np.random.Generator] = {}
        self._draws = np.empty((len(agents), DRAWS_AT_ONCE))
        self._draws_left = np.zeros(len(agents), np.intp)

    def gather(self) -> bool:
        if not (self._absent and self._compiles):
            return self._compiles
        rules = [self._agents[copy].rule for copy in self._absent]
        if len(rules) == len(self._agents) and not _all_are(self._rule, rules) and _all_are(rules[0], rules):
            self._follow(rules[0])
        if not (self._compiles and _all_are(self._rule, rules)):
            return False
        while self._absent:
            self._borrow(self._absent.pop())
        return True

    def act(self, copies: Indices, observations: Any) -> Indices:
        with np.errstate(all="ignore"):
            weights, totals = self._tables.weigh(self._turn(copies, observations))
        if not np.isfinite(totals).all():
            raise overflow(self._rule)
        marks, below = self._draw(copies) * totals, np.zeros(len(copies))
        actions = np.zeros(len(copies), np.intp)
        for weight in weights:
            below += weight
            actions += below <= marks
        # Rounding can leave the probabilities' sum just under a draw.
        for place in (actions == self._actions).nonzero()[0]:
            actions[place] = np.flatnonzero(weights[:, place])[-1]
        return actions

    def update(
        self,
        copies: Indices,
        observations: Any,
        actions: Indices,
        rewards: Floats,
        terminated: bool,
        next_observations: Any,
        **feedback: Any,
    ) -> None:
        def following(seen: Any) -> Indices:
            return np.full(len(copies), ENDED) if terminated else self._states_in(copies, seen)

        next_states = following(next_observations)
        by_action = {key: rows.T for key, rows in feedback.items()}
        seen, action_rewards = by_action.get("action_observations"), by_action.get("action_rewards")
        action_states = next_states if seen is None else following(seen)
        lesson = Lesson(actions, rewards, next_states, action_rewards, action_states)
        with np.errstate(all="ignore"):
            self._tables.learn(self._turn(copies, observations), lesson)
        self._clocks[copies] += 1

    def __reduce__(self) -> tuple[Any, ...]:
        # An agent takes its loan back to be pickled, and compiled code could not be.
        return Crowd, (self._agents, self._states, self._actions)

    def _follow(self, rule: LearningRule) -> None:
        self._rule, sizes = rule, (len(self._agents), self._states or 1, self._actions)
        try:
            self._tables = QTables(rule, *sizes) if isinstance(rule, Rule) else ProgramTables(rule, *sizes)
        except (TypeError, ValueError):  # The rule still runs as Python, in each agent.
            self._compiles = False

    def _borrow(self, copy: int) -> None:
        loan = self._agents[copy].lend(functools.partial(self._give_back, copy))
        self._tables.load(copy, loan.slots)
        self._clocks[copy], self._generators[copy] = loan.steps, loan.generator
        self._draws[copy, : len(loan.draws)], self._draws_left[copy] = loan.draws, len(loan.draws)

    def _give_back(self, copy: int) -> Loan:
        self._absent.add(copy)
        draws = self._draws[copy, : self._draws_left[copy]].tolist()
        return Loan(self._tables.slots(copy), self._clocks.item(copy), self._generators[copy], draws)

    def _draw(self, copies: Indices) -> Floats:
        places = self._draws_left[copies] - 1
        if places.min() < 0:
            for copy in copies[places < 0].tolist():
                self._draws[copy] = fresh_draws(self._generators[copy])
            places %= DRAWS_AT_ONCE
        self._draws_left[copies] = places
        return self._draws.take(copies * DRAWS_AT_ONCE + places)

    def _turn(self, copies: Indices, observations: Any) -> Turn:
        if self._states and observations.ndim > 1:  # The game has no states, so these are no numbers.
            discrete_index("observation", observations[0], self._states)
        return Turn(copies, self._states_in(copies, observations), self._clocks[copies])

    def _states_in(self, copies: Indices, observations: Any) -> Indices:
        return observations if self._states else np.zeros(len(copies), np.intp)


def _all_are(rule: LearningRule | None, rules: list[LearningRule]) -> bool:
    try:
        return all(other == rule for other in rules)
    except ValueError:  # A field is an array.
        return False
