"""Many copies of an agent outside the Q family, which learn by their rule's compiled program."""

from typing import Any

import numpy as np

from faq_agents.agents.crowds.tables import Lesson, Tables, Turn
from faq_agents.jit import addresses
from faq_agents.jit.addresses import call_address
from faq_agents.jit.caching import cached
from faq_agents.jit.programs import program_address
from faq_agents.rules.base import NEXT, LearningRule, argument_names, checked_probabilities
from faq_agents.rules.q_family import ENDED
from faq_agents.tracing.program import ACTION, FIRST_SLOT, POLICY, REWARD, REWARDS, Program
from faq_env.support.arrays import Floats, Indices

WIDTH = 32


class ProgramTables(Tables):
    """The program works on an array (row, copy), into which the slots of those who play are laid."""

    def __init__(self, rule: LearningRule, copies: int, states: int, actions: int) -> None:
        self._program = program = Program(rule, actions, has_states=True)
        super().__init__(rule, copies, states, actions, program.arguments)
        self._addresses = {task: program_address(program, task, WIDTH) for task in program.lines}
        self._rows = {name: program.rows(block) for block, name in enumerate(rule.slots, FIRST_SLOT)}
        self._next_rows = {
            name: program.rows(block)
            for block, name in enumerate(rule.slots, FIRST_SLOT + len(rule.slots))
            if NEXT + name in argument_names(rule.update)
        }

    def _weights_of(self, turn: Turn, columns: Indices) -> tuple[Floats, Floats]:
        work = self._run("policy", self._work_on(columns), turn.clocks)
        policies = checked_probabilities(self._rule, work[self._program.rows(POLICY)].T).T
        return policies, np.ones(len(columns))

    def _learn(self, turn: Turn, lesson: Lesson) -> None:
        columns = self._columns(turn)
        work = self._work_on(columns)
        work[ACTION], work[REWARD] = lesson.actions, lesson.rewards
        work[self._program.rows(POLICY)], _ = self.weigh(turn)
        if lesson.action_rewards is not None:
            work[self._program.rows(REWARDS)] = lesson.action_rewards
        for name, rows in self._next_rows.items():
            following = self._slots[name].take(self._columns(turn, lesson.next_states), axis=1)
            work[rows] = np.where(lesson.next_states == ENDED, 0, following)
        work = self._run("update", work, turn.clocks)
        for name, rows in self._rows.items():
            self._slots[name][:, columns] = work[rows]

    def _work_on(self, columns: Indices) -> Floats:
        work = np.zeros((self._program.size, len(columns)))
        for name, rows in self._rows.items():
            work[rows] = self._slots[name].take(columns, axis=1)
        return work

    def _run(self, task: str, work: Floats, clocks: Indices) -> Floats:
        for alike, arguments in self._arguments_by_clock(clocks):
            part = np.ascontiguousarray(work[:, alike])
            _run_in_lanes(self._addresses[task], arguments, part, self._actions)
            work[:, alike] = part
        return work


@cached(addresses)
def _run_in_lanes(address: int, arguments: Floats, work: Any, actions: int) -> None:
    rows, copies = work.shape
    block = np.zeros((rows, WIDTH))
    for first in range(0, copies, WIDTH):
        lanes = min(WIDTH, copies - first)
        for row in range(rows):
            for lane in range(lanes):
                block[row, lane] = work[row, first + lane]
        call_address(address, arguments, block.ctypes.data, actions)
        for row in range(rows):
            for lane in range(lanes):
                work[row, first + lane] = block[row, lane]
