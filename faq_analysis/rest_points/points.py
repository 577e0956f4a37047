"""Rest points, as users get them."""

from dataclasses import dataclass

from faq_analysis.listing import Listing, counted, player_headings, policy_cells, report
from faq_analysis.rest_points.stability.spectrum import Eigenvalues, Stability
from faq_env.games.game import Labels
from faq_env.support.arrays import PerPlayer


class IncompleteWarning(UserWarning):
    """A search is known to have missed something."""


@dataclass(frozen=True, eq=False)
class RestPoint:
    """A joint policy that stands still. `eigenvalues` has the largest real part first.

    `log_policies` stays exact where a probability underflows. Only the mean field's have `q_values`.
    """

    policies: PerPlayer
    log_policies: PerPlayer
    eigenvalues: Eigenvalues
    stability: Stability
    q_values: PerPlayer | None = None
    actions: Labels | None = None

    def __repr__(self) -> str:
        return f"<RestPoint {' '.join(policy_cells(self.policies, self.actions))}, {self.stability}>"


@dataclass(frozen=True, eq=False, repr=False)
class RestPoints(Listing[RestPoint]):
    """The isolated rest points. `complete` is True only when it is certain that there are no others.

    `continua` has one point from each face of the simplex on which rest points form a continuum.
    """

    complete: bool
    continua: tuple[RestPoint, ...] = ()

    @property
    def continuum(self) -> bool:
        """Whether there are also rest points that are not isolated."""
        return bool(self.continua)

    def __repr__(self) -> str:
        rows = [[*player_headings(point.policies), "stability", "leading eigenvalue"] for point in self[:1]]
        rows += [
            [*policy_cells(point.policies, point.actions), point.stability, _leading(point)] for point in self
        ]
        kind = "isolated rest point" if self.continuum else "rest point"
        return report(counted(len(self), kind), rows, self.notes)


def _leading(point: RestPoint) -> str:
    if not len(point.eigenvalues):
        return "-"
    leading = point.eigenvalues[0]
    real, imaginary = (part * (abs(part) > 1e-7 * abs(leading)) + 0 for part in (leading.real, leading.imag))
    return f"{real:.4g}" + (f" ± {abs(imaginary):.4g}i" if imaginary else "")
