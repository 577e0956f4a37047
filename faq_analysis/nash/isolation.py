"""Whether an equilibrium stands alone, where there is no complete list to tell."""

import numpy as np

from faq_analysis.equilibria.indifference import equilibrium_from, faced_by_each
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout, join

# Of the payoff differences that add up to it: a smaller loss may be a tie.
TIE = 1e-11
NUDGES = (2e-2, 1e-3)
MOST_TIES_TRIED = 4


def lies_on_continuum(payoffs: Floats, policies: PerPlayer) -> bool:
    """True only if a nudge leads to another checked equilibrium, and a third lies halfway between them."""
    layout, point = Layout(payoffs.shape[1:]), join(policies)
    generator = np.random.default_rng(0)
    ties = np.flatnonzero((_losses(payoffs, policies) <= TIE) & (point == 0))

    def settle(weights: Floats) -> Floats | None:
        found = equilibrium_from(payoffs, tuple(part / part.sum() for part in layout.split(weights)))
        return None if found is None else join(found)

    def moves(added: tuple[int, ...], nudge: float) -> bool:
        start = point * (1 + nudge * generator.normal(size=layout.size))
        start[list(added)] = nudge * generator.uniform(0.5, 1, len(added))
        other = settle(start)
        if other is None or not nudge / 100 < (distance := abs(other - point).max()) < nudge * 30:
            return False
        third = settle(halfway := (point + other) / 2)
        return third is not None and abs(third - halfway).max() < distance / 10

    additions = dict.fromkeys([(), *((tie,) for tie in ties[:MOST_TIES_TRIED]), tuple(ties)])
    return any(moves(added, nudge) for added in additions for nudge in NUDGES)


def is_only_minimax(payoffs: Floats, policies: PerPlayer) -> bool:
    """Whether a constant-sum game surely has no other equilibrium.

    Any other would be a best reply to this one. So there is none if the unplayed actions lose, and the
    played ones are equally good for only one mixture.
    """
    table = payoffs[0][np.ix_(*(policy > 0 for policy in policies))]
    if len(table) != len(table.T):
        return False
    condition = 1.0
    for rows in (table, table.T):
        differences = rows[1:] - rows[0]
        sizes = abs(differences).max(axis=1, keepdims=True)
        equations = np.vstack([np.ones(len(rows)), differences / np.where(sizes > 0, sizes, 1)])
        condition = max(condition, np.linalg.cond(equations))
    point = join(policies)
    margins = np.where(point > 0, point, _losses(payoffs, policies))
    return bool(margins.min() > max(TIE, 1e-14 * condition))


def _losses(payoffs: Floats, policies: PerPlayer) -> Floats:
    """How much less each action earns than its player does, as a share of the terms of that difference."""
    losses = []
    for policy, table, chances in faced_by_each(payoffs, policies):
        differences = table[policy.argmax()] - table
        sizes = abs(differences) @ chances
        losses.append(differences @ chances / np.where(sizes > 0, sizes, 1))
    return join(losses)
