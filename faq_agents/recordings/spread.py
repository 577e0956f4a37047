"""What a recording keeps of its runs, besides their mean, when it does not keep each."""

from dataclasses import dataclass

from faq_env.support.arrays import PerPlayer


@dataclass(frozen=True, eq=False)
class Spread:
    """The standard deviations, per player (start, record, action), of `runs` runs that were not kept."""

    runs: int
    policies: PerPlayer
    q_values: PerPlayer
