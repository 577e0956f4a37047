"""One experiment of a sweep, as a job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faq_agents import Recording
from faq_agents.identity.fingerprints import code_digest
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.measures.outcomes.tally import START_COLUMNS, outcomes
from faq_analysis.sweeps.jobs import Columns, digest_of
from faq_env.support.progress import Progress

# What of a cell's progress is its learning. The rest is left for measuring, which cannot tell how far it is.
LEARNING_SHARE = 0.5

MeasureFunction = Callable[[Recording], ArrayLike]


class UserMeasure:
    """A column that a user's function fills. Its code is noted as it is when the sweep begins."""

    def __init__(self, name: str, function: MeasureFunction) -> None:
        if not isinstance(name, str) or not callable(function):
            raise TypeError(f"a measure is a name and a function of a recording, not {name!r}: {function!r}")
        self.name, self._function = name, function
        self.digest = code_digest(f"the measure {name!r}", function)

    def of(self, recording: Recording) -> list[float]:
        """A number for each start."""
        try:
            values = np.asarray(self._function(recording))
        except Exception as error:
            raise ValueError(f"the measure {self.name!r} raised {error!r}") from error
        if values.dtype.kind not in "biuf" or values.shape not in ((), (recording.starts,)):
            raise ValueError(
                f"the measure {self.name!r} must give a number, or one for each start ({recording.starts}), "
                f"not {values.dtype} of the shape {values.shape}"
            )
        return np.broadcast_to(values, recording.starts).astype(float).tolist()


@dataclass(frozen=True, eq=False)
class SweepCell:
    """A `Job`. Its `labels` are its place in the table."""

    labels: Mapping[str, Any]
    experiment: Experiment
    measures: tuple[UserMeasure, ...] = ()

    @cached_property
    def key(self) -> str:
        return digest_of(
            [self.experiment.describe(), {measure.name: measure.digest for measure in self.measures}]
        )

    @property
    def columns(self) -> list[str]:
        return [*self.built_in_columns, *(measure.name for measure in self.measures)]

    @property
    def built_in_columns(self) -> list[str]:
        return [*self.experiment.columns, *(() if self.experiment.game.has_states else START_COLUMNS)]

    @property
    def modules(self) -> set[str]:
        return {base.__module__ for rule in self.experiment.rules for base in type(rule).__mro__}

    def run(self, threads: int, progress: Progress) -> Columns:
        experiment = self.experiment
        if experiment.until_stable and experiment.game.has_states and not self.measures:
            # Only where the runs stop is measured, and each record of their tables is large.
            experiment = replace(experiment, records=1)
        recording = experiment.run(threads, lambda share: progress(LEARNING_SHARE * share))
        added = {measure.name: measure.of(recording) for measure in self.measures}
        return self.experiment.measure(recording) | _outcome_columns(recording) | added


def _outcome_columns(recording: Recording) -> Columns:
    if recording.game.has_states:
        return {}
    if recording.spread:
        return {name: [np.nan] * recording.starts for name in START_COLUMNS}
    table = outcomes(recording).by_start().astype(float)
    return {name: table[name].tolist() for name in START_COLUMNS}
