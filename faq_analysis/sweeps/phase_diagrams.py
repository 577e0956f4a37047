"""A measure of flows over a grid of two parameters, averaged over random samples."""

import math
import reprlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from faq_agents.identity.fingerprints import code_digest
from faq_agents.runs.seeds import Seed, whole_seed
from faq_analysis.dynamics.coming_to_rest import comes_to_rest
from faq_analysis.dynamics.lyapunov import lyapunov_exponents
from faq_analysis.sweeps.jobs import Columns, JobStore, digest_of
from faq_analysis.sweeps.workers import complete_jobs
from faq_analysis.theory.mean_field import Model
from faq_env.support.arrays import Floats
from faq_env.support.checks import finite_array, one_of, whole_number
from faq_env.support.files import PathLike
from faq_env.support.progress import Progress

MOST_CELLS, MOST_SAMPLES = 1_000_000, 1_000_000
# Each sample has a random stream for each of these.
FLOW, START = range(2)

MakeFlow = Callable[[Any, Any, np.random.Generator], Model]
Measure = str | Callable[[Any], float]


def _random_start(flow: Model, random: np.random.Generator) -> Floats:
    """Joint policies, each uniform on its simplex."""
    return flow.layout.softmax(np.log(random.exponential(size=flow.layout.size)))


def _settled(flow: Model, random: np.random.Generator) -> float:
    flow.check_constant()
    return comes_to_rest(flow.vector_field, _random_start(flow, random))


def _rest_points(flow: Model, random: np.random.Generator) -> float:
    return len(flow.rest_points())


def _lyapunov(flow: Model, random: np.random.Generator) -> float:
    return lyapunov_exponents(flow, flow.layout.split(_random_start(flow, random)), count=1)[0]


MEASURES = {"settled": _settled, "rest_points": _rest_points, "lyapunov": _lyapunov}


@dataclass(frozen=True, eq=False)
class Sampling:
    """What all the cells of a diagram share."""

    make_flow: MakeFlow
    measure: Measure
    samples: int
    seed: int

    def value(self, x: float, y: float, sample: int) -> float:
        flow = self.make_flow(x, y, np.random.default_rng([FLOW, sample, self.seed]))
        if isinstance(self.measure, str):
            if not isinstance(flow, Model):
                raise TypeError(f"make_flow must return a flow or a MeanField, not {reprlib.repr(flow)}")
            return float(MEASURES[self.measure](flow, np.random.default_rng([START, sample, self.seed])))
        value = np.asarray(self.measure(flow))
        if value.shape or value.dtype.kind not in "biuf":
            raise TypeError(f"measure must return one number, not {reprlib.repr(value.tolist())}")
        return float(value)


@dataclass(frozen=True, eq=False)
class PhaseCell:
    """A `Job`. `digest` is that of the sampling's code, or empty if nothing is saved."""

    x: float
    y: float
    sampling: Sampling
    digest: str

    columns: ClassVar = ("value", "error")
    modules: ClassVar = ()

    @property
    def labels(self) -> dict[str, float]:
        return {"x": self.x, "y": self.y}

    @cached_property
    def key(self) -> str:
        return digest_of([self.labels, self.digest, self.sampling.samples, self.sampling.seed])

    def run(self, threads: int, progress: Progress) -> Columns:
        values = np.empty(count := self.sampling.samples)
        for sample in range(count):
            progress(sample / count)
            values[sample] = self.sampling.value(self.x, self.y, sample)
        has_error = count > 1 and np.isfinite(values).all()
        error = values.std(ddof=1) / math.sqrt(count) if has_error else math.nan
        return {"value": [float(values.mean())], "error": [float(error)]}


def phase_diagram(
    make_flow: MakeFlow,
    x: ArrayLike,
    y: ArrayLike,
    measure: Measure = "settled",
    samples: int = 1,
    seed: Seed = 0,
    *,
    out: PathLike | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each x and y, with the mean `value` of `measure` over the samples, and its standard `error`.

    `make_flow(x, y, random)` gives a flow or a mean field. `random` is a NumPy Generator that depends only
    on the seed and the sample, so every cell sees the same draws. `measure` is "settled" (1 if the path from
    a random start comes to rest), "rest_points" (their number), "lyapunov" (the largest exponent from a
    random start) or a function of the flow. `out`, `scheduler` and `progress` are as in `sweep`. A cell that
    fails gets NaN and a warning, and loses no other.

    >>> from faq_analysis import ReplicatorEntropy
    >>> def make_flow(x, y, random):
    ...     return ReplicatorEntropy("stag_hunt", temperature=(x, y))
    >>> phase_diagram(make_flow, x=[0.1, 1.0], y=[0.1], measure="rest_points").value.tolist()
    [3.0, 1.0]
    """
    if not callable(make_flow):
        raise TypeError(f"make_flow must be a function of x, y and a random generator, not {make_flow!r}")
    if not callable(measure):
        one_of("measure", measure, MEASURES)
    across, up = _checked_values("x", x), _checked_values("y", y)
    samples = whole_number("samples", samples, least=1)
    if len(across) * len(up) > MOST_CELLS or samples > MOST_SAMPLES:
        raise ValueError(
            f"a phase diagram has at most {MOST_CELLS:,} cells and {MOST_SAMPLES:,} samples, "
            f"not {len(across) * len(up):,} and {samples:,}"
        )
    sampling = Sampling(make_flow, measure, samples, whole_seed(seed))
    digest = "" if out is None else code_digest("make_flow or measure", [make_flow, measure])
    cells = [PhaseCell(first, second, sampling, digest) for first in across for second in up]
    results = complete_jobs(cells, None if out is None else JobStore(out), scheduler, progress)

    if failed := [cell for cell in cells if cell.key in results.errors]:
        cause = f"first x={failed[0].x:g}, y={failed[0].y:g}: {results.errors[failed[0].key]}"
        if len(failed) == len(cells):
            raise ValueError(f"every cell failed, {cause}")
        warnings.warn(f"{len(failed)} of {len(cells)} cells failed, {cause}", stacklevel=2)
    found = [results.columns.get(cell.key) for cell in cells]
    table = pd.DataFrame([cell.labels for cell in cells])
    for name in PhaseCell.columns:
        table[name] = [columns[name][0] if columns else math.nan for columns in found]
    table.attrs["measure"] = measure if isinstance(measure, str) else None
    return table


def _checked_values(name: str, given: ArrayLike) -> list[Any]:
    """Whole numbers stay whole, as they may count actions."""
    values = finite_array(name, given)
    if values.ndim != 1 or not values.size or len(np.unique(values)) < len(values):
        raise ValueError(f"{name} must be a list of different numbers, not {reprlib.repr(given)}")
    return list((np.asarray(given) if np.asarray(given).dtype.kind in "iu" else values).tolist())
