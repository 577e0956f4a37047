"""Price competition with logit demand, as in Calvano, Calzolari, Denicolò & Pastorello (2020)."""

import math
import sys

import numpy as np

from faq_env.games.any_game import Benchmarks
from faq_env.games.families.markets import Numbers, market, market_shape, number_each
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in

# Past this, rounding alone changes a market share by a millionth.
LARGEST_APPEAL = 1e10
MAX_ITERATIONS = 1000


def logit_bertrand(
    firms: int = 2,
    prices: int = 15,
    quality: Numbers = 2.0,
    cost: Numbers = 1.0,
    outside: float = 0.0,
    mu: float = 0.25,
    margin: float = 0.1,
) -> Game:
    """Firms set prices, and sell in proportion to exp((quality − price) / mu), against exp(outside / mu).

    `quality` and `cost` take one value or one each. A firm's prices are evenly spaced from its Nash price to
    its monopoly price, with `margin` of their distance to spare on each side.

    >>> logit_bertrand().benchmarks.nash_values.round(5)
    array([1.47293, 1.47293])
    """
    firms, prices = market_shape("firms", firms, "prices", prices)
    costs, mu = number_each("cost", cost, firms), number_in("mu", mu, "(0, inf)")
    margin = number_in("margin", margin, "[0, inf)")
    surpluses = number_each("quality", quality, firms) - costs - number_in("outside", outside)
    if abs(surpluses).max() > LARGEST_APPEAL * mu:
        raise ValueError(f"mu must be at least {abs(surpluses).max() / LARGEST_APPEAL:g} here, not {mu:g}")
    # A firm's appeal is its logit when it sells at cost. Markups are in units of mu.
    appeals = surpluses / mu

    def profits(offers: Floats) -> Floats:
        markups = offers - costs
        logits = appeals - markups / mu
        return markups * np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True, initial=0.0))

    nash = costs + mu * _nash_markups(appeals)
    # A monopolist puts the same markup on every product.
    monopoly = costs + mu * _best_markup(np.logaddexp.reduce(appeals))
    spare = margin * (monopoly - nash)
    grids = np.linspace(nash - spare, monopoly + spare, prices, axis=1)
    if (alike := (np.diff(grids) <= 0).any(axis=1)).any():
        raise ValueError(
            f"firm {alike.argmax()} has no rival to speak of: its Nash and monopoly prices are both "
            f"{nash[alike.argmax()]:g}, so no grid lies between them. Raise mu, or the rivals' quality"
        )
    return market(
        "logit_bertrand", grids, profits, Benchmarks(nash, profits(nash), monopoly, profits(monopoly))
    )


def _nash_markups(appeals: Floats) -> Floats:
    """Best responses, repeated. Prices are strategic complements, so they rise to the one equilibrium."""
    tolerance = 4 * sys.float_info.epsilon * (1 + abs(appeals).max())
    markups = [1.0] * len(appeals)
    for _ in range(MAX_ITERATIONS):
        logits = (appeals - markups).tolist()
        responses = [
            _best_markup(appeal - np.logaddexp.reduce([0.0, *logits[:firm], *logits[firm + 1 :]]))
            for firm, appeal in enumerate(appeals.tolist())
        ]
        if math.dist(responses, markups) <= tolerance * len(appeals):
            return np.array(responses)
        markups = responses
    raise ValueError(f"found no Nash prices for (quality − cost − outside) / mu = {appeals.tolist()}")


def _best_markup(lead: float) -> float:
    """The m that maximises m / (1 + exp(m − lead)), where `lead` is a logit at cost less the alternatives'.

    With m = 1 + exp(y), it solves exp(y) + y = lead − 1. That is convex, so Newton's steps fall to the root.
    """
    target = lead - 1
    y = target if target < 1 else math.log(target)
    while (lower := y - (math.exp(y) + y - target) / (math.exp(y) + 1)) < y:
        y = lower
    return 1 + math.exp(y)
