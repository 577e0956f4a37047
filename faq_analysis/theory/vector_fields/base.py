"""What every analysis may ask of a flow."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.linalg import block_diag, helmert

from faq_agents.jit.caching import Compiled
from faq_agents.rules.schedules import Parameter, knots_of, value_at
from faq_analysis.equations.flow import to_logits
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.numerics.compiled.batches import Reading
from faq_analysis.numerics.compiled.binding import OnLanes
from faq_analysis.numerics.integration import MOST_STARTS, integrate, integrate_in_pieces
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout
from faq_env.support.progress import Progress

# Of one step. With these a path's probabilities are right to 1e-8, or to 1e-6 after a hundred turns.
COMPILED_TOLERANCE, TOLERANCE = 1e-9, 1e-11
MOST_COORDINATES = 600
# A figure shows a path for this many times 1 / (the slowest speed).
FIGURE_TIMES = 40

PerPlayerParameter = Sequence[Parameter]


class VectorField(ABC):
    """A differential equation in coordinates of its own choice, which determine everyone's policies.

    Policies are joint: all actions side by side along the last axis, as in `layout`. There may be more
    coordinates than actions.
    """

    layout: Layout
    # The times at which a schedule changes course.
    knots: list[float]
    # rates(out, coordinates, time, *arguments_at(time)), for the coordinates of some starts, end to end.
    rates: Callable[..., None]
    # False if the rates may have kinks. Each costs a solver many steps, and a Jacobian says little.
    is_smooth = True
    loosest_tolerance = 1e-8
    # The size of a displacement that counts as infinitesimal.
    nudge = 1e-5

    @abstractmethod
    def arguments_at(self, time: float) -> tuple[Any, ...]: ...

    @abstractmethod
    def to_coordinates(self, policies: Floats) -> Floats: ...

    @abstractmethod
    def to_policies(self, coordinates: Floats) -> Floats: ...

    @property
    @abstractmethod
    def directions(self) -> Floats:
        """Orthonormal rows that span the changes of coordinates which matter."""

    @property
    @abstractmethod
    def speeds(self) -> Floats:
        """For each coordinate, about how fast it can change per unit of time. All are positive."""

    @property
    def shortest_time(self) -> float:
        """In less time than this, nothing much happens."""
        return float(1 / self.speeds.max())

    @property
    def longest_time(self) -> float:
        """The time constant of the slowest player: the unit of every default time."""
        return float(1 / self.speeds.min())

    @property
    def usual_duration(self) -> float:
        """Long enough to see where paths go."""
        return FIGURE_TIMES / float(self.speeds.min())

    def check_size(self) -> None:
        """Refuse a field that is too large for work with Jacobians."""
        if (size := len(self.speeds)) > MOST_COORDINATES:
            raise ValueError(
                f"players to analyse keep at most {MOST_COORDINATES} values in all, not {size:,}"
            )

    def follow(
        self,
        initial: Floats,
        times: Floats,
        start_time: float = 0.0,
        tolerance: float | None = None,
        progress: Progress | None = None,
        read: Reading | None = None,
    ) -> Floats:
        """The coordinates (start, time, coordinate) from the rows of `initial`, or their `read`ing."""
        if tolerance is None:
            is_compiled = isinstance(self.rates, Compiled | OnLanes) and not self.knots
            tolerance = COMPILED_TOLERANCE if is_compiled and self.is_smooth else TOLERANCE
        limits = min(tolerance, self.loosest_tolerance), self.starts_per_batch
        if self.knots:
            paths = integrate_in_pieces(
                self.rates, self.arguments_at, self.knots, initial, start_time, times, *limits
            )
            return read(paths) if read else paths
        return integrate(
            self.rates, self.arguments_at(start_time), initial, times - start_time, *limits, progress, read
        )

    def follow_alone(
        self, start: Floats, times: Floats, tolerance: float, progress: Progress | None = None
    ) -> Floats:
        """(time, coordinate), for work that never has more than one start. Nothing may be scheduled."""
        return self.follow(start[None], times, tolerance=tolerance, progress=progress)[0]

    @property
    def starts_per_batch(self) -> int:
        return MOST_STARTS if self.is_smooth else 1

    def rates_at(self, coordinates: Floats, time: float = 0.0) -> Floats:
        rates = np.empty(coordinates.shape)
        self.rates(rates.ravel(), coordinates.flatten(), 0.0, *self.arguments_at(time))
        return rates

    def jacobian(self, coordinates: Floats) -> Floats:
        """The slopes of the rates at one point, with a row and a column for each of the `directions`."""
        nudges = self.nudge * self.directions
        changes = self.rates_at(coordinates + nudges) - self.rates_at(coordinates - nudges)
        return self.directions @ changes.T / (2 * self.nudge)

    def carry(self, coordinates: Floats, displacements: Floats, span: float) -> tuple[Floats, Floats]:
        """Where a point is after the time `span`, and what has become of small displacements from it."""
        starts = np.vstack([coordinates, coordinates + self.nudge * displacements])
        ends = self.follow(starts, np.array([span]), tolerance=TOLERANCE)[:, 0]
        return ends[0], (ends[1:] - ends[0]) / self.nudge


class PolicyField(VectorField):
    """A field with one coordinate per action: its logit or, if paths can reach a zero, its probability."""

    in_logits = True
    # What theory says of the rest points, which spares a search:
    # "logit": x = softmax(u / temperatures). "indifference": a player's actions in play all earn the same.
    # "nash": they are the Nash equilibria.
    rests_at: Literal["logit", "indifference", "nash"] | None = None
    # Whether logits or policies relax towards those of softmax(u / τ). Where that has one fixed point by
    # contraction, or in a constant-sum game, every path goes to it.
    averages_responses = False

    def __init__(self, rewards: ExpectedRewards, **parameters: PerPlayerParameter) -> None:
        self.rewards, self.layout, self._parameters = rewards, rewards.layout, parameters
        self.knots = knots_of(value for values in parameters.values() for value in values)

    def check_size(self) -> None:
        self.rewards.check_size()

    def per_action(self, name: str, time: float = 0.0) -> Floats:
        """A parameter's value at `time`, for each action."""
        return self.layout.per_action([value_at(value, time) for value in self._parameters[name]])

    @property
    def temperatures(self) -> Floats:
        """For each action, where the field rests at "logit"."""
        return self.per_action("temperature")

    def to_coordinates(self, policies: Floats) -> Floats:
        return to_logits(policies) if self.in_logits else policies

    def to_policies(self, coordinates: Floats) -> Floats:
        if self.in_logits:
            return self.layout.softmax(coordinates)
        weights = np.maximum(coordinates, 0)
        return weights / self.totals(weights)

    def log_policies(self, coordinates: Floats) -> Floats:
        if self.in_logits:
            return self.rewards.log_policies(coordinates)
        return to_logits(self.to_policies(coordinates))

    def velocity(self, policies: Floats, time: float = 0.0) -> Floats:
        """ẋ."""
        rates = self.rates_at(self.to_coordinates(policies), time)
        return policies * (rates - self.totals(policies * rates)) if self.in_logits else rates

    def velocity_to_search(self, policies: Floats) -> Floats:
        """ẋ, or a velocity with the same zeros that shows them better."""
        return self.velocity(policies)

    def carry(self, coordinates: Floats, displacements: Floats, span: float) -> tuple[Floats, Floats]:
        if self.in_logits or coordinates.min() >= self.nudge:
            return super().carry(coordinates, displacements, span)
        # On the boundary some displacements would leave the simplex, so they start from a point just inside.
        inside = self.to_policies(np.maximum(coordinates, 0) + 2 * self.nudge)
        moved = self.follow(coordinates[None], np.array([span]))[0, 0]
        return moved, super().carry(inside, displacements, span)[1]

    def totals(self, values: Floats) -> Floats:
        """For each action, the sum over its player's."""
        return np.add.reduceat(values, self.layout.offsets[:-1], axis=-1)[..., self.layout.owners]

    @cached_property
    def directions(self) -> Floats:
        return simplex_directions(self.layout)


def simplex_directions(layout: Layout) -> Floats:
    """Orthonormal rows that span the changes which keep each policy's sum."""
    return np.asarray(block_diag(*map(helmert, layout.shape)), np.float64)


def positive(speeds: Floats) -> Floats:
    """The speeds, with the others' fastest standing in for a player that never moves."""
    return np.where(speeds > 0, speeds, speeds.max() or 1.0)
