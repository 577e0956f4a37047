"""The spread of runs around the mean field, by the linear noise approximation.

The covariance C of the runs obeys dC/dstep = J C + C Jᵀ + B along the mean path. J is the mean field's
Jacobian, and B is the covariance of one step's changes. Beside C go two estimates of what the drift's
bending adds, from which `breakdown` tells when the approximation has failed.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faq_agents import Rule
from faq_agents.rules.base import Slots
from faq_agents.runs.steps import Steps
from faq_analysis.equations.mean_fields.q_lanes import q_rates
from faq_analysis.equations.mean_fields.spread import fill_probes, fill_rates, q_spread_rates
from faq_analysis.numerics.integration import integrate_in_pieces
from faq_analysis.theory import breakdown
from faq_analysis.theory.mean_fields.fields import STARTS_PER_BATCH, StatelessField
from faq_analysis.theory.mean_fields.rounds import RoundNoise
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import join

TOLERANCE = 1e-7
# The estimates of the error need few digits, so the solver sees them in units that are this much larger.
COARSE = 1e4
# In standard deviations. The drift must be nearly linear as far out as runs go, not just for most of them.
PROBE = float(breakdown.REACH)
# Solving goes in stretches, so that it can stop at a failure and never holds many covariances.
STRETCH_GROWTH = 4
MOST_NUMBERS = 2**21
# A relative change this small, over all the steps that remain, is not worth solving for.
AT_REST = 1e-4
# With more coordinates, calls to Python cost little, and LSODA needs fewer of them.
MOST_COMPILED = 24


def predict_spread(
    field: StatelessField, initial: Floats, begin: int, steps: Steps
) -> tuple[PerPlayer, list[Slots]]:
    """The standard deviations of the policies and of the slots, from the coordinates `initial` at `begin`.

    Each start's are NaN from where the approximation fails.
    """
    equation = _NoiseEquation(field, begin)
    batches = [
        initial[first : first + STARTS_PER_BATCH] for first in range(0, len(initial), STARTS_PER_BATCH)
    ]
    deviations = np.concatenate([_follow(equation, batch, steps) for batch in batches])
    std, of_slots = np.split(deviations, [field.layout.size], axis=-1)
    slots = [
        dict(zip(named, np.split(part, len(named), axis=-1), strict=True))
        for named, part in zip(field.to_slots(initial), field.parts.split(of_slots), strict=True)
    ]
    return field.layout.split(std), slots


def _follow(equation: "_NoiseEquation", initial: Floats, steps: Steps) -> Floats:
    """(start, record, every probability and then every slot's entry), for one batch of starts."""
    checkpoints = breakdown.checkpoints(equation.begin, steps[-1], equation.field.knots)
    times = np.union1d(steps, checkpoints)
    deviations = np.full((len(initial), len(steps), equation.field.layout.size + initial.shape[1]), np.nan)
    holding, packed, reached = (
        np.arange(len(initial)),
        equation.without_spread(initial),
        float(equation.begin),
    )
    at_rest = False
    for stretch in _stretches(times, equation.begin, max(MOST_NUMBERS // packed.size, 1)):
        if at_rest:
            solved = np.repeat(packed[:, None], len(stretch), axis=1)
        else:
            solved = equation.solve(packed, reached, stretch)
            at_rest = equation.stays_put(packed, solved, reached, stretch[-1], times[-1])
        found, failed = equation.measure(solved, stretch)
        checked = np.isin(stretch, checkpoints)
        failed[:, checked] |= equation.jumps(solved[:, checked], stretch[checked])
        failed = np.logical_or.accumulate(failed, axis=1)
        found[failed] = np.nan
        recorded = np.isin(stretch, steps)
        deviations[holding[:, None], np.searchsorted(steps, stretch[recorded])] = found[:, recorded]
        goes_on = ~failed[:, -1]
        holding, packed, reached = holding[goes_on], solved[goes_on, -1], stretch[-1]
        if not holding.size:
            break
    return deviations


def _stretches(times: Floats, begin: int, most_times: int) -> Iterator[Floats]:
    """The first has only the first step, since steps that are too large show at once."""
    horizon = 1.0
    while times.size:
        count = np.clip(np.searchsorted(times, begin + horizon, side="right"), 1, most_times)
        yield times[:count]
        horizon = STRETCH_GROWTH * max(times[count - 1] - begin, STRETCH_GROWTH)
        times = times[count:]


class _NoiseEquation:
    """A start's numbers are, in rows: the mean field's state, its bias, C, and C's error.

    The bias is how far the drift's bending moves the runs' mean off the mean field.
    """

    def __init__(self, field: StatelessField, begin: int) -> None:
        self.field, self.begin, self._size = field, begin, field.parts.size
        self._noise = RoundNoise(field)
        # In units of the step size, C is of the size that the solver's tolerance expects.
        unit = field.parts.per_action([seat.step_size**0.5 or 1.0 for seat in field.seats])
        squared = np.outer(unit, unit)
        self._units = np.vstack([np.ones(self._size), COARSE * unit, squared, COARSE * squared])
        uniform = field.to_coordinates(1 / field.layout.per_action(field.layout.shape))
        moves_policy = np.concatenate(
            [seat.log_slopes(part, begin).any(axis=-1) for seat, part in field.seated(uniform)]
        )
        self._limits = np.where(moves_policy, breakdown.HOPELESS_SPREAD**2, np.inf)
        is_plain = all(isinstance(rule, Rule) and rule.leniency == 1 for rule in field.rules)
        self._is_compiled = is_plain and self._size <= MOST_COMPILED

    def without_spread(self, states: Floats) -> Floats:
        packed = np.zeros((len(states), *self._units.shape))
        packed[:, 0] = states
        return packed

    def solve(self, packed: Floats, begin: float, times: Floats) -> Floats:
        """(start, time, row, coordinate)."""
        solved = integrate_in_pieces(
            q_spread_rates if self._is_compiled else self._rates,
            self._arguments_at,
            self.field.knots,
            (packed / self._units).reshape(len(packed), -1),
            begin,
            times,
            TOLERANCE,
            1 if self._is_compiled else STARTS_PER_BATCH,
        )
        return solved.reshape(len(packed), len(times), *self._units.shape) * self._units

    def stays_put(self, packed: Floats, solved: Floats, begin: float, reached: float, end: float) -> bool:
        """Whether nothing would change by the `end`, at the pace of the stretch from `begin` to `reached`.

        Restarted at rest, the solver cannot tell that the equation is stiff, and may crawl.
        """
        if any(knot > begin for knot in self.field.knots):
            return False
        change = abs(solved - packed[:, None]) / (self._units + abs(solved))
        return bool(change.max() * (end - begin) < AT_REST * (reached - begin))

    def measure(self, solved: Floats, times: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The policies' and slots' deviations, and where they are too wide for a linear drift."""
        field, (states, bias, covariance, error) = self.field, self._unpack(solved)
        log_std, log_bias, log_error, slot_std = [], [], [], []
        for seat, part in zip(field.seats, field.parts.slices, strict=True):
            moves, block = seat.log_slopes(states[..., part], times), covariance[..., part, part]
            log_std.append(_deviations(block, moves))
            log_bias.append((bias[..., part, None] * moves).sum(axis=-2))
            log_error.append(_variances(error[..., part, part], moves))
            slopes = seat.slot_slopes(states[..., part], times)
            slot_std += [_deviations(block, slot_moves) for slot_moves in slopes.values()]
        policies = field.to_policies(states, times)
        failed = breakdown.bends_too_much(
            policies, join(log_std), join(log_bias), join(log_error), times - self.begin
        )
        found = join([policies * join(log_std), *slot_std])
        return found, failed | self._is_hopeless(covariance) | np.isnan(found).any(axis=-1)

    def jumps(self, solved: Floats, times: Floats) -> NDArray[np.bool_]:
        """Where, (start, time), some runs have made an update that is too large to count as noise."""
        chances = np.empty(solved.shape[:2])
        if self.field.knots:
            for index, step in enumerate(times):
                chances[:, index] = self._noise.chances_of_a_jump(solved[:, index, 0], step)
        elif times.size:
            chances.flat[:] = self._noise.chances_of_a_jump(
                solved[:, :, 0].reshape(-1, self._size), self.begin
            )
        return chances * (times - self.begin) > breakdown.NEGLIGIBLE_SHARE

    def _arguments_at(self, step: float) -> tuple[Any, ...]:
        arguments = self.field.arguments_at(step)
        if not self._is_compiled:
            return step, arguments
        payoffs = self.field.game.payoffs.reshape(len(self.field.seats), -1)
        return self._units, PROBE, self._limits, payoffs, q_rates.count_rows(*arguments)[1], *arguments

    def _rates(self, out: Floats, flat: Floats, _: float, step: float, arguments: tuple[Any, ...]) -> None:
        packed = flat.reshape(-1, *self._units.shape) * self._units
        points, drift = np.empty((2, len(packed), 1 + 4 * self._size, self._size))
        fill_probes(points, packed, PROBE)
        self.field.rates(drift.ravel(), points.ravel(), step, *arguments)
        rates, noise = np.empty(packed.shape), self._noise.covariances(packed[:, 0], step)
        fill_rates(rates, packed, points, drift, noise, PROBE, self._limits)
        out[:] = (rates / self._units).ravel()

    def _is_hopeless(self, covariance: Floats) -> NDArray[np.bool_]:
        return np.asarray((covariance.diagonal(axis1=-2, axis2=-1) > self._limits).any(axis=-1))

    def _unpack(self, packed: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        middle = 2 + self._size
        return packed[..., 0, :], packed[..., 1, :], packed[..., 2:middle, :], packed[..., middle:, :]


def _variances(covariance: Floats, moves: Floats) -> Floats:
    """Of quantities that each coordinate moves like this: (…, coordinate, quantity)."""
    return (moves * (covariance @ moves)).sum(axis=-2)


def _deviations(covariance: Floats, moves: Floats) -> Floats:
    return np.sqrt(_variances(covariance, moves).clip(min=0))
