"""The rest point of hot learners, followed as they cool. It tends to a Nash equilibrium."""

import math
from collections.abc import Iterator

import numpy as np

from faq_analysis.equilibria.guesses import tamed
from faq_analysis.rest_points.continuation import Continuation, logits_of, to_point
from faq_analysis.rest_points.logit_equation import LogitEquation
from faq_analysis.rest_points.payoffs import Payoffs
from faq_analysis.rest_points.search import newton
from faq_analysis.theory.flows import ReplicatorEntropy
from faq_env.games.game import Game
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.progress import check_in

# How many times colder than at the start the players are at each guess.
COOLINGS = (1e3, 1e5, 1e7, 1e9, 1e11)


def cooled_policies(payoffs: Floats, branch: int) -> Iterator[PerPlayer]:
    """Ever better guesses at an equilibrium.

    Branch 0 has equal temperatures. The others have uneven ones, which a symmetric game's forks do not
    stop, and every second one keeps the outliers among the payoffs.
    """
    tables = []
    for player, table in enumerate(payoffs):
        rows = np.moveaxis(table, player, 0)
        rows = rows - np.median(rows, axis=0) if branch % 2 else tamed(rows)
        tables.append(np.moveaxis(rows / (np.ptp(rows) or 1), 0, player))
    unevenness = np.random.default_rng(branch).uniform(1, 1 + branch, len(tables))
    # So hot that there is only one rest point.
    flow = ReplicatorEntropy(Game(tables), temperature=(len(tables) * unevenness).tolist())
    hot, layout = LogitEquation.of(Payoffs(flow)), flow.layout
    (root,) = newton(hot, hot.payoffs.log_policies(np.zeros((1, layout.size))))
    for cooling in COOLINGS:
        check_in()
        # The branch may fold back past any earlier stop, so it is followed from its start each time.
        curve = Continuation(hot, -np.ones(layout.size), math.log(cooling)).follow(to_point(root, 0), 1)
        yield layout.split(layout.softmax(logits_of(curve.points[-1])))
        if not curve.finished:
            break
