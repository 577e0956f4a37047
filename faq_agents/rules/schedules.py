"""Parameters that change as learning goes on."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from faq_env.support.arrays import Floats
from faq_env.support.checks import finite_array, number_in, one_of


@dataclass(frozen=True, init=False)
class Schedule:
    """A value that passes through given points, and holds before the first and after the last.

    Between points it moves by equal differences ("linear") or by equal factors ("geometric").

    >>> cooling = Schedule(steps=[0, 100], values=[4.0, 1.0], interpolation="geometric")
    >>> cooling([0, 50, 100, 999])
    array([4., 2., 1., 1.])
    """

    steps: tuple[float, ...]
    values: tuple[float, ...]
    interpolation: str

    def __init__(self, steps: ArrayLike, values: ArrayLike, interpolation: str = "linear") -> None:
        steps, values = finite_array("steps", steps), finite_array("values", values)
        if steps.ndim != 1 or not steps.size or steps.shape != values.shape:
            raise ValueError(f"a schedule needs a value for each step, not steps {steps} and values {values}")
        if (np.diff(steps) <= 0).any():
            raise ValueError(f"a schedule's steps must rise, not {steps.tolist()}")
        if (
            one_of("interpolation", interpolation, ("linear", "geometric")) == "geometric"
            and values.min() <= 0
        ):
            raise ValueError(f"a geometric schedule's values must be above 0, not {values.tolist()}")
        object.__setattr__(self, "steps", tuple(steps.tolist()))
        object.__setattr__(self, "values", tuple(values.tolist()))
        object.__setattr__(self, "interpolation", interpolation)

    @classmethod
    def decay(cls, start: float, rate: float, floor: float | None = None) -> "Schedule":
        """start · exp(−rate · step), until it reaches `floor`, which by default is 1e-100 of `start`.

        >>> Schedule.decay(1.0, rate=1e-3)([0, 1000]).round(4)
        array([1.    , 0.3679])
        """
        start, rate = number_in("start", start, "(0, inf)"), number_in("rate", rate, "(0, inf)")
        floor = start * 1e-100 if floor is None else number_in("floor", floor, f"(0, {start})")
        return cls([0, np.log(start / floor) / rate], [start, floor], "geometric")

    def __call__(self, step: ArrayLike) -> Any:
        """The value after `step` rounds: a float, or an array for an array."""
        level = np.interp(step, *self._line)  # type: ignore[arg-type]
        return np.exp(level) if self.interpolation == "geometric" else level

    def relative_slope(self, step: float) -> float:
        """The change per step, as a share of the value, just after `step`."""
        after = bisect_right(self.steps, step)
        if after in (0, len(self.steps)):
            return 0.0
        steps, levels = self._line
        slope = (levels[after] - levels[after - 1]) / (steps[after] - steps[after - 1])
        return slope if self.interpolation == "geometric" else slope / self(step)

    def after(self, step: int) -> "Schedule":
        """The same schedule, with its steps counted from `step`."""
        return Schedule(np.subtract(self.steps, step), self.values, self.interpolation)

    def __mul__(self, factor: float) -> "Schedule":
        return Schedule(self.steps, np.multiply(self.values, factor), self.interpolation)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Schedule":
        return Schedule(self.steps, np.divide(self.values, divisor), self.interpolation)

    @cached_property
    def _line(self) -> tuple[Floats, Floats]:
        return np.array(self.steps), (np.log if self.interpolation == "geometric" else np.array)(self.values)


Parameter = float | Schedule
# A field that takes a `Parameter`, and that the rule's own methods see as a float.
if TYPE_CHECKING:
    Number = Any
else:
    Number = Parameter


def checked_parameter(name: str, value: Any, interval: str) -> Parameter:
    """A number in `interval`, or a schedule that stays in it."""
    if not isinstance(value, Schedule):
        return number_in(name, value, interval)
    for point in value.values:
        number_in(name, point, interval)
    return value


def value_at(parameter: Any, step: ArrayLike) -> Any:
    return parameter(step) if isinstance(parameter, Schedule) else parameter


def relative_slope_at(parameter: Any, step: float) -> float:
    return parameter.relative_slope(step) if isinstance(parameter, Schedule) else 0.0


def knots_of(parameters: Iterable[Any]) -> list[float]:
    """The steps at which some parameter changes course. There are none if all are constant."""
    return sorted({step for each in parameters if isinstance(each, Schedule) for step in each.steps})
