"""What `estimate_flow` returns."""

from dataclasses import dataclass
from typing import Any, Self

from faq_analysis.theory.flows import Flow, Replicator, ReplicatorEntropy


@dataclass(frozen=True)
class Estimate:
    """A flow that was found for a recording, with how well it fits and how well the data fix it.

    - rmse: the distance from the recording that is left, as in `fit`, over all starts.
    - unexplained: that rmse as a share of the recording's own movement. 0 is a perfect fit, and 1 is no
      better than standing still.
    - temperature_error, rate_error: each player's standard error, as a share of the estimate. It is 0 for
      a temperature that was given, and infinite where the data say nothing.
    - doubts: a sentence for each reason not to trust the estimate. It is empty if there is none.
    """

    flow: Flow
    rmse: float
    unexplained: float
    temperature_error: tuple[float, ...]
    rate_error: tuple[float, ...]
    doubts: tuple[str, ...]


class EstimatedFlow(Flow):
    """An `Estimate` that can stand wherever its flow can, and has all of its attributes."""

    estimate: Estimate

    @staticmethod
    def of(estimate: Estimate) -> "EstimatedFlow":
        flow = estimate.flow
        kind = _EstimatedWithEntropy if isinstance(flow, ReplicatorEntropy) else _EstimatedReplicator
        estimated = kind(flow.game, **flow.parameters())
        object.__setattr__(estimated, "estimate", estimate)
        return estimated

    def __getattr__(self, name: str) -> Any:
        if name not in Estimate.__annotations__:
            raise AttributeError(f"an EstimatedFlow has no attribute {name!r}")
        return getattr(self.estimate, name)

    def at(self, time: float) -> Self:
        """Itself, as an estimated flow never changes."""
        return self

    def with_parameters(self, **changes: Any) -> Any:
        """A plain flow, since the estimate's errors do not hold at other values."""
        return self.estimate.flow.with_parameters(**changes)

    def __repr__(self) -> str:
        return repr(self.estimate) if "estimate" in vars(self) else super().__repr__()


class _EstimatedWithEntropy(EstimatedFlow, ReplicatorEntropy):
    pass


class _EstimatedReplicator(EstimatedFlow, Replicator):
    @property
    def temperature(self) -> tuple[float, ...]:
        return (0.0,) * self.game.players
