"""A game and its players' rules, as the tables that the kernel reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_agents.jit.addresses import arguments_at
from faq_agents.jit.programs import program_address
from faq_agents.jit.step_sizes import step_size_addresses
from faq_agents.rules.base import LearningRule, rule_knots
from faq_agents.rules.q_family import Rule
from faq_agents.rules.schedules import Schedule, value_at
from faq_agents.simulator.state import SEAT
from faq_agents.tracing.program import FIRST_SLOT, Program
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

# The array of the kernel's `State` that holds each slot of the Q family.
Q_ARRAYS = {"q_values": "q", "collected": "collected", "largest": "largest"}


def record_rows(sizes: Sequence[int], rules: Sequence[LearningRule]) -> tuple[list[dict[str, slice]], int]:
    """For each player, the rows of "policies" and of each trace in a record; and the number of rows."""
    names = [(player, "policies") for player in range(len(rules))]
    names += [(player, name) for player, rule in enumerate(rules) for name in rule.traces]
    layout = Layout([sizes[player] for player, _ in names])
    rows: list[dict[str, slice]] = [{} for _ in rules]
    for (player, name), place in zip(names, layout.slices, strict=True):
        rows[player][name] = place
    return rows, layout.size


class Seats:
    """`slot_rows[p][name]` names the state's array that holds a slot, and its rows there."""

    def __init__(self, game: Game, rules: tuple[LearningRule, ...], width: int) -> None:
        self.payoffs, self.width = game.payoffs.reshape(game.players, -1), width
        self.rules, self.layout = rules, Layout(game.shape)
        self._steady_from = max(rule_knots(rules), default=-math.inf)
        self._fixed = fixed = np.zeros(game.players, SEAT)
        fixed["first"], fixed["end"] = self.layout.offsets[:-1], self.layout.offsets[1:]
        fixed["stride"] = [math.prod(game.shape[player + 1 :]) for player in range(game.players)]
        fixed["needs_rewards"] = [rule.needs_action_rewards for rule in rules]

        self.slot_rows: list[dict[str, tuple[str, slice]]] = []
        self.record_rows, self.record_size = record_rows(game.shape, rules)
        self.work_size = 0
        self._arguments: list[Any] = []
        for player, rule in enumerate(rules):
            fixed["first_trace"][player] = self.record_rows[player][rule.traces[0]].start
            if isinstance(rule, Rule):
                self._seat_q_learner(player, rule)
            else:
                self._seat_program(player, Program(rule, game.shape[player]))
        self._steady = self._tables(np.array([max(self._steady_from, 0)]))
        self.plain = bool(fixed["keeps_weights"].all() and fixed["leniency"].max() == 1 and self.steady_at(0))

    def steady_at(self, step: int) -> bool:
        """Whether every schedule has reached its last value."""
        return step >= self._steady_from

    def between(self, first: int, last: int) -> tuple[NDArray[Any], Floats]:
        """The seats and the rules' arguments at each step from `first` to `last`; once, if steady."""
        return self._steady if self.steady_at(first) else self._tables(np.arange(first, last + 1.0))

    def _seat_q_learner(self, player: int, rule: Rule) -> None:
        seat = self._fixed[player]
        (seat["step_size"],) = step_size_addresses([rule])
        seat["gamma"], seat["leniency"], seat["greedy"] = rule.gamma, rule.leniency, rule.epsilon is not None
        seat["keeps_weights"] = not (
            seat["greedy"] or rule.updates_all_actions or isinstance(rule.temperature, Schedule)
        )
        self._arguments.append(rule.step_arguments)
        self.slot_rows.append({name: (array, self.layout.slices[player]) for name, array in Q_ARRAYS.items()})

    def _seat_program(self, player: int, program: Program) -> None:
        seat, first, slots = self._fixed[player], self.work_size, program.rule.slots
        seat["policy"], seat["update"] = (
            program_address(program, task, self.width) for task in program.lines
        )
        seat["first_work"], seat["slots"] = first, len(slots)
        self._arguments.append(program.arguments)
        self.slot_rows.append(
            {name: ("work", program.rows(block, first)) for block, name in enumerate(slots, FIRST_SLOT)}
        )
        self.work_size += program.size

    def _tables(self, steps: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
        seats = np.repeat(self._fixed[None], len(steps), axis=0)
        for seat, rule in zip(seats.T, self.rules, strict=True):
            if isinstance(rule, Rule) and rule.epsilon is not None:
                seat["epsilon"] = value_at(rule.epsilon, steps)
            elif isinstance(rule, Rule):
                temperature = value_at(rule.temperature, steps)
                spacing = np.ldexp(32.0, np.frexp(temperature)[1])
                seat["coldness"], seat["spacing"], seat["per_spacing"] = 1 / temperature, spacing, 1 / spacing
        return seats, arguments_at(self._arguments, steps)
