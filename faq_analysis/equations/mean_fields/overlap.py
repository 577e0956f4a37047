"""How the batches of rewards that lenient players collect overlap in time."""

import numpy as np

from faq_agents.jit.caching import cached
from faq_agents.jit.vectors.lanes import inline
from faq_analysis.equations import play
from faq_env.support.arrays import Floats, Indices


@cached(play)
def fill_overlap_weights(
    weights: Floats,
    both: Floats,
    alone: Floats,
    either: Floats,
    at_most: Floats,
    leniency: Indices,
    rows: Indices,
) -> None:
    """For each two reward levels, the chance that a round which they share decides both their batches.

    It does if every other reward of each batch stays at or under that batch's level, as a single reward
    does with the chance `at_most`. In one round, `either` is the chance that one of the two levels' actions
    is played; `both`, that both are and stay under; `alone`, that only the first is and stays under.
    """
    held = np.empty(leniency.max())
    for one in range(len(at_most)):
        for other in range(one + 1):
            f, g = at_most[one], at_most[other]
            if rows[one] == rows[other]:
                weight = _in_one_batch(f, g, leniency[one])
            else:
                last = max(either[one, other], 1e-300)
                moves = both[one, other] / last, alone[one, other] / last, alone[other, one] / last
                weight = _in_two_batches(f, g, leniency[one], held[: leniency[other]], moves)
            weights[one, other] = weights[other, one] = weight


@inline
def _in_one_batch(f: float, g: float, size: int) -> float:
    """The rounds before this one are known to both levels, and those after it are still to be drawn."""
    total = 0.0
    for before in range(size):
        total = total * f * g + min(f, g) ** before
    return total / size


@inline
def _in_two_batches(f: float, g: float, size: int, held: Floats, moves: tuple[float, float, float]) -> float:
    """The two batches are equally likely to hold any k and j rewards already.

    `held[j]` is the chance that those all stayed under, found by going back one played round at a time.
    """
    both, first_alone, second_alone = moves
    total = 0.0
    for k in range(size):
        diagonal = row_total = 0.0
        for j in range(len(held)):
            above = held[j]
            if k == 0 or j == 0:
                held[j] = f**k * g**j
            else:
                held[j] = both * diagonal + first_alone * above + second_alone * held[j - 1]
            diagonal, row_total = above, row_total * g + held[j]
        total = total * f + row_total
    return total / (size * len(held))
