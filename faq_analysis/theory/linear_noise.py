"""The spread of runs around the mean field, by the linear noise approximation.

The covariance C of the runs obeys dC/dstep = J C + C Jᵀ + B along the mean path. J is the mean field's
Jacobian, and B is the covariance of one step's changes. Beside C go two estimates of what the drift's
bending adds, from which `breakdown` tells when the approximation has failed.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faq_agents import Rule
from faq_agents.rules.schedules import value_at
from faq_agents.runs.steps import Steps
from faq_analysis.equations.mean_field import STARTS_PER_BATCH, q_rates
from faq_analysis.numerics.integration import integrate_in_pieces
from faq_analysis.theory import breakdown
from faq_analysis.theory.update_noise import UpdateNoise
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout, join

TOLERANCE = 1e-7
# The estimates of the error need few digits, so the solver sees them in units that are this much larger.
COARSE = 1e4
# For the Jacobian's central differences. The coordinates are logits, which bend on a scale of 1.
NUDGE = 1e-4
# In standard deviations. The drift must be nearly linear as far out as runs go, not just for most of them.
PROBE = breakdown.REACH
# Solving goes in stretches, so that it can stop at a failure and never holds many covariances.
STRETCH_GROWTH = 4
MOST_NUMBERS = 2**21
# A relative change this small, over all the steps that remain, is not worth solving for.
AT_REST = 1e-4


class Field(Protocol):
    """What the spread needs of a mean field."""

    game: Game
    layout: Layout

    @property
    def rules(self) -> Sequence[Rule]: ...
    @property
    def knots(self) -> Sequence[float]: ...
    def arguments_at(self, step: float) -> tuple[Any, ...]: ...
    def step_sizes(self, policies: Sequence[ArrayLike], step: float = 0) -> PerPlayer: ...
    def to_states(self, q_values: PerPlayer, step: ArrayLike) -> Floats: ...
    def from_states(self, states: Floats, step: ArrayLike) -> tuple[PerPlayer, PerPlayer]: ...
    def logits(self, states: Floats) -> Floats: ...


def predict_spread(field: Field, initial: Floats, begin: int, steps: Steps) -> tuple[PerPlayer, PerPlayer]:
    """The standard deviations of the policies and of the Q-values, from the states `initial` at `begin`.

    Each start's are NaN from where the approximation fails.
    """
    equation = _NoiseEquation(field, begin)
    batches = [
        initial[first : first + STARTS_PER_BATCH] for first in range(0, len(initial), STARTS_PER_BATCH)
    ]
    std, q_std = np.concatenate([_follow(equation, batch, steps) for batch in batches], axis=1)
    return field.layout.split(std), field.layout.split(q_std)


def _follow(equation: "_NoiseEquation", initial: Floats, steps: Steps) -> Floats:
    """(policy or Q-value, start, record, action), for one batch of starts."""
    checkpoints = breakdown.checkpoints(equation.begin, steps[-1], equation.field.knots)
    times = np.union1d(steps, checkpoints)
    deviations = np.full((2, len(initial), len(steps), initial.shape[1]), np.nan)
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
        found[:, failed] = np.nan
        recorded = np.isin(stretch, steps)
        deviations[:, holding[:, None], np.searchsorted(steps, stretch[recorded])] = found[:, :, recorded]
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

    def __init__(self, field: Field, begin: int) -> None:
        self.field, self.begin, self._size = field, begin, field.layout.size
        self._noise = UpdateNoise(field.game, field.rules)
        # Every coordinate is a logit but each player's first, which is a Q-value.
        is_logit = field.logits(np.ones(self._size)) > 0
        scales = np.where(is_logit, 1.0, self._temperatures(begin))
        self._nudges = NUDGE * scales
        # In units of the step size, C is of the size that the solver's tolerance expects.
        uniform_sizes = field.step_sizes([1 / actions for actions in field.game.shape], begin)
        unit = scales * field.layout.per_action([float(size) ** 0.5 or 1.0 for size in uniform_sizes])
        squared = np.outer(unit, unit)
        self._units = np.vstack([scales, COARSE * unit, squared, COARSE * squared])
        self._is_logit = is_logit

    def without_spread(self, states: Floats) -> Floats:
        packed = np.zeros((len(states), *self._units.shape))
        packed[:, 0] = states
        return packed

    def solve(self, packed: Floats, begin: float, times: Floats) -> Floats:
        """(start, time, row, coordinate)."""
        solved = integrate_in_pieces(
            self._rates,
            lambda step: (step, self.field.arguments_at(step)),
            self.field.knots,
            (packed / self._units).reshape(len(packed), -1),
            begin,
            times,
            TOLERANCE,
            STARTS_PER_BATCH,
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
        """The policies' and Q-values' deviations, stacked, and where they are too wide for a linear drift."""
        field, (states, bias, covariance, error) = self.field, self._unpack(solved)
        policies, basis = field.from_states(states, times[:, None])[0], np.eye(self._size)
        # How each coordinate moves each log-probability and each Q-value: (…, coordinate, action).
        each = zip(policies, field.layout.split(field.logits(basis)), strict=True)
        log_moves = join([moves - (policy @ moves.T)[..., None] for policy, moves in each])
        q_moves = join(field.from_states(basis, times[:, None, None])[1])

        def variance(matrix: Floats, moves: Floats) -> Floats:
            return (moves * (matrix @ moves)).sum(axis=-2)

        log_std, q_std = (np.sqrt(variance(covariance, moves).clip(min=0)) for moves in (log_moves, q_moves))
        failed = breakdown.bends_too_much(
            join(policies),
            log_std,
            (bias[..., None] * log_moves).sum(axis=-2),
            variance(error, log_moves),
            times - self.begin,
        )
        return np.stack([join(policies) * log_std, q_std]), failed | self._is_hopeless(covariance)

    def jumps(self, solved: Floats, times: Floats) -> NDArray[np.bool_]:
        """Where, (start, time), some runs have made an update that is too large to count as noise."""
        leniency = self.field.layout.per_action([rule.leniency for rule in self.field.rules])
        chances = np.empty(solved.shape[:2])
        for index, step in enumerate(times):
            limits = self._temperatures(step) * breakdown.largest_step(leniency)
            for start, learners in enumerate(self._learners(solved[:, index, 0], step)):
                chances[start, index] = self._noise.chance_of_exceeding(limits, *learners)
        return chances * (times - self.begin) > breakdown.NEGLIGIBLE_SHARE

    def _rates(self, out: Floats, flat: Floats, _: float, step: float, arguments: tuple[Any, ...]) -> None:
        size = self._size
        states, bias, covariance, error = self._unpack(flat.reshape(-1, *self._units.shape) * self._units)
        nudges, axes = np.broadcast_to(np.diag(self._nudges), covariance.shape), _square_root(covariance)
        moves = np.hstack([np.zeros_like(states[:, None]), nudges, -nudges, PROBE * axes, -PROBE * axes])
        drift = np.empty(moves.shape)
        q_rates(drift.ravel(), (states[:, None] + moves).ravel(), step, *arguments)
        at_mean = drift[:, :1]
        up, down, far_up, far_down = drift[:, 1:].reshape(-1, 4, size, size).swapaxes(0, 1)
        transposed_jacobian = (up - down) / (2 * self._nudges[:, None])

        # What the Jacobian misses across the cloud of runs: its even part shifts it, its odd part scales it.
        shifting = (far_up + far_down - 2 * at_mean).sum(axis=1, keepdims=True) / (2 * PROBE**2)
        scaling = axes.swapaxes(1, 2) @ ((far_up - far_down) / (2 * PROBE) - axes @ transposed_jacobian)
        rates = np.hstack(
            [
                at_mean,
                bias[:, None] @ transposed_jacobian + shifting,
                _plus_transpose(covariance @ transposed_jacobian) + self._added_noise(states, step),
                _plus_transpose(error @ transposed_jacobian + scaling),
            ]
        )
        # Such a start waits for the end of the stretch, or it could overflow before then.
        rates[self._is_hopeless(covariance)] = 0
        out[:] = (rates / self._units).ravel()

    def _added_noise(self, states: Floats, step: float) -> Floats:
        """B for each start, in the equation's coordinates."""
        in_q = np.array([self._noise.covariance(*learners) for learners in self._learners(states, step)])
        change = self.field.to_states(self.field.layout.split(np.eye(self._size)), step)
        return change.T @ in_q @ change

    def _learners(self, states: Floats, step: float) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Each start's policies, step sizes and Q-values."""
        policies, q_values = self.field.from_states(states, step)
        return zip(join(policies), join(self.field.step_sizes(policies, step)), join(q_values), strict=True)

    def _is_hopeless(self, covariance: Floats) -> NDArray[np.bool_]:
        variances = covariance.diagonal(axis1=-2, axis2=-1)[..., self._is_logit]
        return variances.max(axis=-1, initial=0) > breakdown.HOPELESS_SPREAD**2

    def _temperatures(self, step: float) -> Floats:
        return self.field.layout.per_action([value_at(rule.temperature, step) for rule in self.field.rules])

    def _unpack(self, packed: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        middle = 2 + self._size
        return packed[..., 0, :], packed[..., 1, :], packed[..., 2:middle, :], packed[..., middle:, :]


def _plus_transpose(matrices: Floats) -> Floats:
    return matrices + matrices.swapaxes(1, 2)


def _square_root(covariance: Floats) -> Floats:
    """Rows R with Rᵀ R = C, which change continuously with C and do not depend on the coordinates' units."""
    deviations = np.sqrt(covariance.diagonal(axis1=1, axis2=2).clip(min=1e-200))
    correlation = covariance / (deviations[:, :, None] * deviations[:, None])
    values, vectors = np.linalg.eigh(correlation.clip(-1, 1))
    return (vectors * np.sqrt(values.clip(min=0))[:, None]) @ vectors.swapaxes(1, 2) * deviations[:, None]
