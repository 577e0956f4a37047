"""One player's part of the mean field's coordinates, which have no units.

A `step` matters only to schedules. It is a number, or an array that broadcasts against the leading axes.
"""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from scipy.special import log_softmax

from faq_agents import LearningRule, Rule
from faq_agents.jit.addresses import arguments_at
from faq_agents.jit.programs import program_address
from faq_agents.jit.step_sizes import step_size_addresses, step_sizes_at
from faq_agents.rules.base import Slots
from faq_agents.rules.schedules import relative_slope_at, value_at
from faq_agents.tracing.changes import ChangeProgram
from faq_analysis.equations.flow import ABSENT, to_logits
from faq_analysis.equations.mean_fields import programs, q_values
from faq_analysis.equations.mean_fields.programs import LINEAR, LOGIT, WIDTH, fill_changes, fill_policies
from faq_analysis.equations.mean_fields.q_values import update_frequency
from faq_analysis.theory.mean_fields.probes import Probe
from faq_analysis.theory.mean_fields.slot_forms import slot_form
from faq_env.support.arrays import Floats, Indices

NUDGE = 1e-5
SLACK = 5e-4


class Seat(ABC):
    """`shape` is that of its policy. Policies and their logarithms are flat here, and slots are not."""

    size: int
    # Orthonormal rows that span the changes of coordinates which matter.
    directions: Floats
    # About how far one update moves a coordinate, and per step how fast the seat can move and forget.
    step_size: float
    speed: float
    slowest_rate: float
    # What its compiled code takes: numbers and schedules.
    arguments: Any = ()

    def __init__(self, rule: LearningRule, shape: tuple[int, ...], size: int) -> None:
        self.rule, self.shape, self.size = rule, shape, size
        self.code = np.zeros(programs.CODES, np.intp)
        self.forms, self.scales = np.full(size, LINEAR, np.intp), np.ones(size)
        # The coordinate with whose fall each action dies out, if actions can.
        self.fading: Indices | None = None

    @abstractmethod
    def coordinates(self, slots: Slots, step: float) -> Floats: ...

    @abstractmethod
    def slots(self, coordinates: Floats, step: ArrayLike) -> Slots: ...

    @abstractmethod
    def log_policies(self, coordinates: Floats, step: ArrayLike) -> Floats: ...

    def parameters_at(self, step: float) -> Floats:
        """Its row of the Q family's `parameters`."""
        return np.zeros(q_values.PARAMETERS)

    def log_slopes(self, coordinates: Floats, step: ArrayLike) -> Floats:
        """How each coordinate moves each log-probability: (…, coordinate, action)."""
        nudges, steps = NUDGE * np.eye(self.size), np.expand_dims(step, -1)
        up, down = (self.log_policies(coordinates[..., None, :] + move, steps) for move in (nudges, -nudges))
        return np.where(np.minimum(up, down) > ABSENT / 2, up - down, 0) / (2 * NUDGE)

    def slot_slopes(self, coordinates: Floats, step: ArrayLike) -> Slots:
        """The same for each slot."""
        return self.slots(np.eye(self.size), np.expand_dims(step, -1))

    def _flat(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[: -len(self.shape)], math.prod(self.shape))

    def _shaped(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], *self.shape)


class QSeat(Seat):
    """For each observation, Q_0 over the first temperature, and then each (Q_i − Q_0) / τ."""

    rule: Rule

    def __init__(self, rule: Rule, shape: tuple[int, ...], bounds: Floats, equal_rates: bool) -> None:
        super().__init__(rule, shape, math.prod(shape))
        self.arguments, self._equal_rates = rule.step_arguments, equal_rates
        self._unit = float(value_at(rule.temperature, 0))
        (self.code[programs.CHANGE_TASK],) = step_size_addresses([rule])
        uniform = np.full(shape, 1 / shape[-1])
        self.step_size = float(self.step_sizes(uniform, 0).max())
        rate = float(self.update_rates(uniform, shape[-1] / self.size).max())
        self.speed = rate * (1 + float(np.ptp(bounds)) / self._unit)
        self.slowest_rate = rate * (1 - rule.gamma)

    @property
    def directions(self) -> Floats:  # type: ignore[override]
        return np.eye(self.size)

    @property
    def q_basis(self) -> Floats:
        """How each Q-value, in units of the first temperature, moves the coordinates at step 0."""
        return self.coordinates({"q_values": self._shaped(self._unit * np.eye(self.size))}, 0)

    def coordinates(self, slots: Slots, step: float) -> Floats:
        values = slots["q_values"]
        logits = (values - values[..., :1]) / value_at(self.rule.temperature, step)
        logits[..., 0] = values[..., 0] / self._unit
        return self._flat(logits)

    def slots(self, coordinates: Floats, step: ArrayLike) -> Slots:
        steps = np.reshape(step, np.shape(step) + (1,) * len(self.shape))
        differences = value_at(self.rule.temperature, steps) * self._logits(coordinates)
        return {"q_values": self._unit * self._shaped(coordinates)[..., :1] + differences}

    def log_policies(self, coordinates: Floats, step: ArrayLike) -> Floats:
        return self._flat(log_softmax(self._logits(coordinates), axis=-1))

    def parameters_at(self, step: float) -> Floats:
        rule, row = self.rule, super().parameters_at(step)
        row[q_values.GAMMA], row[q_values.UNIT], row[q_values.LENIENCY] = (
            rule.gamma,
            self._unit,
            rule.leniency,
        )
        row[q_values.TEMPERATURE] = value_at(rule.temperature, step)
        row[q_values.HEATING] = relative_slope_at(rule.temperature, step)
        row[q_values.SAMPLES] = not rule.updates_all_actions
        row[q_values.EXPECTS], row[q_values.BATCH] = (
            rule.bootstrap == "expected",
            rule.batch,
        )
        row[q_values.EQUAL_RATE] = value_at(rule.rate, step) if self._equal_rates else 0
        return row

    def step_sizes(self, policies: ArrayLike, step: float) -> Floats:
        """s(x_i)."""
        (arguments,) = arguments_at([self.arguments], step)
        return step_sizes_at(int(self.code[programs.CHANGE_TASK]), arguments, policies)

    def update_rates(self, policies: Floats, shares: ArrayLike = 1.0) -> Floats:
        """The mean share of each Q-value's error that a step removes. `shares` are the observations'."""
        rule = self.rule
        if self._equal_rates:
            return np.full(np.shape(policies), value_at(rule.rate, 0))
        chances = np.expand_dims(shares, -1) * (1.0 if rule.updates_all_actions else np.asarray(policies))
        frequencies = np.vectorize(update_frequency, [float])(chances, rule.batch)
        return self.step_sizes(policies, 0) * frequencies / rule.leniency

    def _logits(self, coordinates: Floats) -> Floats:
        logits = self._shaped(coordinates).copy()
        logits[..., 0] = 0
        return logits


class FixedSeat(Seat):
    """A strategy that never changes, in a game with states. Its coordinates are its probabilities."""

    step_size = speed = slowest_rate = 0.0

    def __init__(self, rule: LearningRule, shape: tuple[int, ...]) -> None:
        super().__init__(rule, shape, math.prod(shape))
        self.directions = np.empty((0, self.size))

    def coordinates(self, slots: Slots, step: float) -> Floats:
        return self._flat(slots["strategy"])

    def slots(self, coordinates: Floats, step: ArrayLike) -> Slots:
        return {"strategy": self._shaped(coordinates)}

    def log_policies(self, coordinates: Floats, step: ArrayLike) -> Floats:
        return to_logits(coordinates)


class ProgramSeat(Seat):
    """Any rule's slots, each in the form that suits it. `table` has its rewards, as in `Tables`."""

    def __init__(self, rule: LearningRule, actions: int, table: Floats) -> None:
        super().__init__(rule, (actions,), len(rule.slots) * actions)
        self._table = table
        self._compile()
        probe = Probe(rule, actions, np.array([table.min(), table.max()]))
        self._forms = [slot_form(probe, slot) for slot in range(len(rule.slots))]
        self.forms[:] = np.repeat([form.form for form in self._forms], actions)
        self.scales[:] = np.repeat([form.scale for form in self._forms], actions)
        self.directions = block_diag(*(form.directions for form in self._forms)).reshape(-1, self.size)
        fading = [slot for slot, form in enumerate(self._forms) if form.has_faces]
        if len(fading) == 1:
            self.fading = fading[0] * actions + np.arange(actions)

        point = self.coordinates(dict(zip(rule.slots, probe.samples[0], strict=True)), 0)
        moves = self.changes(point, 0).T @ self.log_slopes(point, 0)
        self.step_size = self.speed = float(np.nan_to_num(np.ptp(moves, axis=1)).max())
        self.slowest_rate = self.speed / actions

    def with_rule(self, rule: LearningRule) -> Self:
        """The same coordinates, for the rule with other parameters."""
        if rule is self.rule:
            return self
        seat = copy.copy(self)
        seat.rule, seat.code = rule, self.code.copy()
        seat._compile()
        return seat

    def coordinates(self, slots: Slots, step: float) -> Floats:
        each = zip((slots[name] for name in self.rule.slots), self._forms, strict=True)
        parts = [values / form.scale if form.form == LINEAR else to_logits(values) for values, form in each]
        return np.concatenate(parts, axis=-1)

    def slots(self, coordinates: Floats, step: ArrayLike) -> Slots:
        slots, parts = {}, np.split(coordinates, len(self._forms), axis=-1)
        for name, part, form in zip(self.rule.slots, parts, self._forms, strict=True):
            if form.form == LINEAR:
                slots[name] = part * form.scale
            else:
                slots[name] = np.exp(log_softmax(part, axis=-1) if form.form == LOGIT else part)
        return slots

    def slot_slopes(self, coordinates: Floats, step: ArrayLike) -> Slots:
        nudges = NUDGE * np.eye(self.size)
        up, down = (self.slots(coordinates[..., None, :] + move, step) for move in (nudges, -nudges))
        return {name: (up[name] - down[name]) / (2 * NUDGE) for name in up}

    def log_policies(self, coordinates: Floats, step: ArrayLike) -> Floats:
        leading, points = coordinates.shape[:-1], np.array(coordinates, order="C").reshape(-1, self.size)
        arguments = arguments_at([self.arguments], np.broadcast_to(step, leading).ravel())[:, 0].copy()
        policies = np.empty((len(points), *self.shape))
        fill_policies(policies, points, self.code, arguments, self.forms, self.scales)
        # The solver may leave a policy just off the simplex. Anything worse is no policy.
        totals = policies.sum(axis=1, keepdims=True)
        is_valid = (policies.min(axis=1, keepdims=True) > -SLACK) & (abs(totals - 1) < SLACK)
        logs = np.where(is_valid, to_logits(policies / np.where(is_valid, totals, 1)), np.nan)
        return logs.reshape(*leading, *self.shape)

    def changes(self, coordinates: Floats, step: float) -> Floats:
        """What each round would add to one point's coordinates: (coordinate, round)."""
        changes, (arguments,) = np.empty((self.size, len(self._table))), arguments_at([self.arguments], step)
        fill_changes(changes, coordinates.copy(), self._table, self.code, arguments, self.forms, self.scales)
        return changes

    def _compile(self) -> None:
        program, code = ChangeProgram(self.rule, self.shape[0]), self.code
        self.arguments = program.arguments
        code[programs.SLOTS], code[programs.ACTIONS] = len(self.rule.slots), program.actions
        code[programs.ROWS], code[programs.IS_AFFINE] = program.size, program.is_affine
        code[programs.POLICY_TASK] = program_address(program, "policy", WIDTH)
        code[programs.CHANGE_TASK] = program_address(program, "change", WIDTH)
