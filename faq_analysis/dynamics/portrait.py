"""Everything that `faq analyse` finds out about a flow."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from faq_analysis.dynamics.attraction import Basins, basins, check_resolution
from faq_analysis.dynamics.bifurcations import Bifurcation, bifurcation
from faq_analysis.nash.equilibria import Equilibria, nash_equilibria
from faq_analysis.nash.search import OutOfWorkError
from faq_analysis.rest_points.points import IncompleteWarning
from faq_analysis.theory.flows import ReplicatorEntropy
from faq_env.support.progress import Progress, part_of


@dataclass(frozen=True, eq=False)
class Portrait:
    flow: ReplicatorEntropy
    equilibria: Equilibria
    basins: Basins
    diagram: Bifurcation

    def __str__(self) -> str:
        parts = self.basins.rest_points, self.equilibria, self.basins, self.diagram
        return "\n\n".join(map(str, parts))


def portray(
    flow: ReplicatorEntropy,
    between: Sequence[float] | None,
    resolution: int,
    progress: Progress | None = None,
) -> Portrait:
    check_resolution(flow, resolution)
    # What a warning would say is printed with each result.
    with warnings.catch_warnings(action="ignore", category=IncompleteWarning):
        diagram = bifurcation(flow, "temperature", between, progress=part_of(progress, 0, 2))
        found = basins(flow, resolution, progress=part_of(progress, 1, 2))
    try:
        equilibria = nash_equilibria(flow.game)
    except OutOfWorkError as error:
        equilibria = Equilibria((), (f"The list is incomplete: {error}.",), continuum=False, complete=False)
    return Portrait(flow, equilibria, found, diagram)
