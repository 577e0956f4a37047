"""How much more each action earns than its player's likeliest, and how much is at stake in that."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from faq_analysis.equations.rewards import ExpectedRewards, Play
from faq_analysis.rest_points.stability.spectrum import ZERO
from faq_env.support.arrays import Floats

# Payoffs that differ by less than this share of their size tie, as 0.1 + 0.2 and 0.3 do.
ROUNDING = 1e-15


@dataclass(frozen=True, eq=False)
class Leads:
    """For each action: its lead, slopes[i, j] = ∂lead_i/∂z_j, and the size of the terms in the lead."""

    sizes: Floats
    slopes: Floats
    stakes: Floats

    @property
    def signs(self) -> Floats:
        return np.sign(self.sizes) * (abs(self.sizes) > ZERO * self.stakes)


def leads_at(rewards: ExpectedRewards, play: Play) -> Leads:
    """Payoffs are subtracted before they are weighed, so a huge one elsewhere costs no digits."""
    layout = rewards.layout
    sizes, stakes, slopes = np.zeros(layout.size), np.zeros(layout.size), np.zeros((layout.size, layout.size))
    for player, actions in enumerate(layout.slices):
        others = [part for part in layout.slices if part != actions]
        chances = reduce(np.multiply.outer, [play.policies[part] for part in others], np.ones(()))
        table, likeliest = (
            np.moveaxis(rewards.game.payoffs[player], player, 0),
            play.policies[actions].argmax(),
        )
        terms, axes = (table - table[likeliest]) * chances, range(1, table.ndim)
        rounding = ROUNDING * (abs(table) * chances).sum(axis=tuple(axes))
        sizes[actions] = terms.sum(axis=tuple(axes))
        for axis, part in zip(axes, others, strict=True):
            by_reply = terms.sum(axis=tuple(other for other in axes if other != axis))
            slopes[actions, part] = by_reply - np.outer(sizes[actions], play.policies[part])
        if rewards.tables.leniency[player] > 1:
            # The best of several rewards is not linear in the payoffs, so whole rewards are subtracted.
            sizes[actions] = play.rewards[actions] - play.rewards[actions][likeliest]
            slopes[actions] = play.slopes[actions] - play.slopes[actions][likeliest]
            rounding += ROUNDING * rewards.spread[actions]
        stakes[actions] = abs(terms).sum(axis=tuple(axes)) / 10 + rounding / ZERO
    return Leads(sizes, slopes, stakes)
