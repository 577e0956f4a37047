"""A game and its players' rules, as the tables that the kernel reads."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents.jit.addresses import arguments_at
from faq_agents.jit.programs import program_address
from faq_agents.jit.step_sizes import step_size_addresses
from faq_agents.rules.base import LearningRule, rule_knots
from faq_agents.rules.q_family import QLearning, Rule
from faq_agents.rules.schedules import Schedule, value_at
from faq_agents.simulator.kernels.state import SEAT
from faq_agents.simulator.kernels.with_tables.greedy_steps import MOST_SEARCHES
from faq_agents.simulator.kernels.world import world_of
from faq_agents.tracing.program import FIRST_SLOT, Program
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout

WIDTHS = (1, 8, 32)
TABLE_WIDTHS, WIDEST_GREEDY = (16, 8, 4), 8
# So few runs for each thread are played one by one.
MOST_TABLE_RUNS_ALONE = 2
# The (observation, action) entries of all the lanes' tables that fit in the processor's near caches.
CACHED_ENTRIES = 2**16
MOST_NUMBERS_SHARED = 2**22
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
    """What the batches of one job share, and which kernel they use.

    `slot_rows[p][name]` names the array of the kernel's `State` that holds a slot, and its rows there.
    """

    def __init__(
        self,
        game: AnyGame,
        rules: tuple[LearningRule, ...],
        until_stable: int | None,
        runs_per_thread: float,
    ) -> None:
        self.game, self.rules, self.until_stable = game, rules, until_stable
        self.world, self.layout = world_of(game), Layout(game.shape)
        q_rules = [rule for rule in rules if isinstance(rule, Rule)]
        looks_further = any(rule.batch > 1 or rule.bootstrap != "max" for rule in q_rules)
        self.keeps_tables = game.states > 1 or until_stable is not None or looks_further
        greedy = [
            rule
            for rule in q_rules
            if rule.epsilon is not None and rule.leniency == 1 and not rule.updates_all_actions
        ]
        self.all_greedy = (
            len(greedy) == len(rules) <= MOST_SEARCHES // WIDEST_GREEDY
            and not looks_further
            and not len(self.world.thresholds)
        )
        self.width = self._width(runs_per_thread)
        self.has_large_tables = self.width * game.policy_size > CACHED_ENTRIES
        self.record_rows, self.record_size = record_rows(list(map(math.prod, game.policy_shapes)), rules)
        # The record of one observation for each player.
        row_record, self.row_record_size = record_rows(game.shape, rules)

        self.table = table = np.zeros(game.players, SEAT)
        table["first"], table["end"] = self.layout.offsets[:-1], self.layout.offsets[1:]
        table["stride"] = game.strides
        table["needs_rewards"] = [rule.needs_action_rewards for rule in rules]
        table["first_trace"] = [
            rows[rule.traces[0]].start for rows, rule in zip(row_record, rules, strict=True)
        ]
        self.slot_rows: list[dict[str, tuple[str, slice]]] = []
        self.work_size = 0
        self._arguments: list[Any] = []
        for player, rule in enumerate(rules):
            if isinstance(rule, Rule):
                self._seat_q_learner(player, rule)
            else:
                self._seat_program(player, Program(rule, game.shape[player], has_states=self.keeps_tables))
        self._steady_from = max(rule_knots(rules), default=-math.inf)
        self.begin_leg(1)
        self._steady = self._parameters(np.array([max(self._steady_from, 0)]))
        self.plain = bool(table["keeps_weights"].all() and table["leniency"].max() == 1 and self.steady_at(0))

    def begin_leg(self, batches: int) -> None:
        """Reading the schedules costs as much as playing a run, so one batch does it for the others."""
        self._shared: dict[tuple[int, int], tuple[Floats, Floats]] = {}
        self._room_to_share = MOST_NUMBERS_SHARED if batches > 1 else 0

    def steady_at(self, step: int) -> bool:
        """Whether every schedule has reached its last value."""
        return step >= self._steady_from

    def between(self, first: int, last: int) -> tuple[Floats, Floats]:
        """What `follow_schedules` reads, for each step from `first` to `last`."""
        if self.steady_at(first):
            return self._steady
        tables = self._shared.get((first, last)) or self._parameters(np.arange(first, last + 1.0))
        if len(self._shared) * sum(table.size for table in tables) < self._room_to_share:
            self._shared[first, last] = tables
        return tables

    def _width(self, runs_per_thread: float) -> int:
        """Wide blocks do more per second, but a narrow one finishes sooner when there are few runs."""
        if not self.keeps_tables:
            single, narrow, wide = WIDTHS
            return single if runs_per_thread <= 1 else narrow if runs_per_thread <= 2 * narrow else wide
        if runs_per_thread <= MOST_TABLE_RUNS_ALONE:
            return 1
        fitting = (width for width in TABLE_WIDTHS if width * self.game.policy_size <= CACHED_ENTRIES)
        widest = next(fitting, TABLE_WIDTHS[-1])
        return min(widest, WIDEST_GREEDY) if self.all_greedy else widest

    def _seat_q_learner(self, player: int, rule: Rule) -> None:
        seat = self.table[player]
        (seat["step_size"],) = step_size_addresses([rule])
        seat["gamma"], seat["leniency"], seat["greedy"] = rule.gamma, rule.leniency, rule.epsilon is not None
        seat["has_one_step_size"] = rule.step_size is QLearning.step_size
        seat["keeps_weights"] = not (
            self.keeps_tables
            or seat["greedy"]
            or rule.updates_all_actions
            or isinstance(rule.temperature, Schedule)
        )
        self._arguments.append(rule.step_arguments)
        self.slot_rows.append(
            {
                name: (array, self.layout.slices[player])
                for name, array in Q_ARRAYS.items()
                if name in rule.slots
            }
        )

    def _seat_program(self, player: int, program: Program) -> None:
        seat, first, slots = self.table[player], self.work_size, program.rule.slots
        seat["policy"], seat["update"] = (
            program_address(program, task, self.width) for task in program.lines
        )
        seat["first_work"], seat["slots"] = first, len(slots)
        self._arguments.append(program.arguments)
        self.slot_rows.append(
            {name: ("work", program.rows(block, first)) for block, name in enumerate(slots, FIRST_SLOT)}
        )
        self.work_size += program.size

    def _parameters(self, steps: Floats) -> tuple[Floats, Floats]:
        exploration = np.empty((len(steps), len(self.rules), 1 if self.table["greedy"].all() else 3))
        read = functools.cache(lambda parameter: value_at(parameter, steps))  # Players often share one.
        for columns, rule in zip(exploration.transpose(1, 2, 0), self.rules, strict=True):
            if isinstance(rule, Rule) and rule.epsilon is not None:
                columns[0] = read(rule.epsilon)
            elif isinstance(rule, Rule):
                temperature = read(rule.temperature)
                spacing = np.ldexp(32.0, np.frexp(temperature)[1])
                columns[0], columns[1], columns[2] = 1 / temperature, spacing, 1 / spacing
        changing = any(isinstance(each, Schedule) for arguments in self._arguments for each in arguments)
        return exploration, arguments_at(self._arguments, steps if changing else steps[:1])
