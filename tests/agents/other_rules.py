"""Rules outside the Q family, with steps large enough for a short test to see."""

import math
from dataclasses import dataclass

from faq_agents import (
    EWA,
    Cross,
    FictitiousPlay,
    Hedge,
    LearningRule,
    PolicyGradient,
    RegretMatching,
    Schedule,
    WoLFPHC,
)


@dataclass(frozen=True, kw_only=True)
class Aspiration(LearningRule):
    """Bush and Mosteller's rule, written with the ifs, loops and indices that a beginner would use."""

    speed: float = 0.1
    hope: float = 0.0

    slots = ("x",)

    def start(self, policy):
        return policy

    def policy(self, x):
        return x

    def update(self, x, action, reward):
        push = self.speed * min(abs(math.tanh(reward - self.hope)), 0.6)
        if reward > self.hope:
            x *= 1 - push
            x[action] += push
        else:
            lost = push * x[action]
            for other in range(len(x)):
                x[other] += lost / len(x)
            x[action] -= lost
        return x


FALLING = Schedule([0, 60], [0.3, 0.05], "geometric")
OTHER_RULES = {
    "cross": Cross(0.1),
    "policy_gradient": PolicyGradient(0.2, entropy=0.3),
    "hedge": Hedge(FALLING),
    "ewa": EWA(0.9, 0.4, 0.3, FALLING),
    "regret_matching": RegretMatching(),
    "fictitious_play": FictitiousPlay(),
    "smooth_fictitious_play": FictitiousPlay(0.2),
    "wolf_phc": WoLFPHC(0.2, 0.5, 0.1, 0.02, 0.08),
    "aspiration": Aspiration(),
}
