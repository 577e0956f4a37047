"""The rest point of hot learners, followed as they cool. It tends to a Nash equilibrium."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.equilibria.guesses import tamed
from faq_analysis.logit.equation import LogitEquation
from faq_analysis.logit.search import newton
from faq_analysis.numerics.continuation import Continuation, logits_of, to_point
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
    rewards = ExpectedRewards(Game(tables), leniency=[1] * len(tables))
    rewards.check_size()
    layout = rewards.layout
    hot = LogitEquation.of(rewards, layout.per_action((len(tables) * unevenness).tolist()))
    equation = partial(hot.while_heating, -np.ones(layout.size))
    (root,) = newton(hot, rewards.log_policies(np.zeros((1, layout.size))))
    for cooling in COOLINGS:
        check_in()
        # The branch may fold back past any earlier stop, so it is followed from its start each time.
        curve = Continuation(equation, math.log(cooling)).follow(to_point(root, 0), 1)
        yield layout.split(layout.softmax(logits_of(curve.points[-1])))
        if not curve.finished:
            break
