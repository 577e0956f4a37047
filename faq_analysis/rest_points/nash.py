"""Nash equilibria as the rest points of gradient ascent."""

from itertools import combinations

import numpy as np

from faq_analysis.nash.equilibria import Equilibria, nash_equilibria
from faq_analysis.rest_points.face_search import FacePoints
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

SAME_POLICY = 1e-12


def equilibrium_points(equilibria: Equilibria) -> FacePoints:
    """With two players, corners that share one's policy have a segment of equilibria between them."""
    corners, is_alone = [join(each.policies) for each in equilibria], np.ones(len(equilibria), bool)
    continua = {}
    for first, second in combinations(range(len(equilibria) if equilibria.continuum else 0), 2):
        pairs = zip(equilibria[first].policies, equilibria[second].policies, strict=True)
        if any(np.allclose(one, other, rtol=SAME_POLICY, atol=0) for one, other in pairs):
            is_alone[[first, second]] = False
            middle = (corners[first] + corners[second]) / 2
            continua[tuple(middle > 0)] = middle
    return FacePoints(np.array(corners)[is_alone], np.reshape(list(continua.values()), (-1, len(corners[0]))))


def most_mixed_equilibrium(game: Game) -> Floats:
    """The joint policy of the first equilibrium with the most actions in play."""
    return max((join(each.policies) for each in nash_equilibria(game)), key=np.count_nonzero)
