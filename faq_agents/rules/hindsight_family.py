"""Rules that learn from what every action would have earned."""

from dataclasses import dataclass

import numpy as np

from faq_agents.rules.base import LearningRule
from faq_agents.rules.exploration import best_response, in_proportion, softmax
from faq_agents.rules.schedules import Number
from faq_env.support.arrays import Floats


@dataclass(frozen=True)
class Hedge(LearningRule):
    """Multiplicative weights (Freund & Schapire 1997): log x_i += α · r_i."""

    alpha: Number = 1e-5

    slots = ("logits",)

    def __post_init__(self) -> None:
        self._check_parameters(alpha="(0, inf)")

    def start(self, policy: Floats) -> Floats:
        return np.log(policy)

    def policy(self, logits: Floats) -> Floats:
        return softmax(logits)

    def update(self, logits: Floats, rewards: Floats) -> Floats:
        return logits + self.alpha * rewards


@dataclass(frozen=True)
class EWA(LearningRule):
    """Experience-weighted attraction (Camerer & Ho 1999).

    `phi` is how much of the past is kept, and `delta` how much a forgone reward counts. With `kappa` 0 an
    attraction is an average of rewards, and with 1 their sum.
    """

    phi: Number = 0.99
    delta: Number = 0.5
    kappa: Number = 0.0
    temperature: Number = 0.1

    slots = ("attractions", "experience")

    def __post_init__(self) -> None:
        self._check_parameters(phi="[0, 1]", delta="[0, 1]", kappa="[0, 1]", temperature="(0, inf)")

    def start(self, policy: Floats) -> tuple[Floats, float]:
        logits = np.log(policy)
        return self.temperature * (logits - logits.mean()), 1.0

    def policy(self, attractions: Floats) -> Floats:
        return softmax(attractions * (1 / self.temperature))

    def update(
        self, attractions: Floats, experience: Floats, played: Floats, rewards: Floats
    ) -> tuple[Floats, Floats]:
        new_experience = self.phi * (1 - self.kappa) * experience + 1
        reinforcement = (self.delta + (1 - self.delta) * played) * rewards
        return (self.phi * experience * attractions + reinforcement) / new_experience, new_experience


@dataclass(frozen=True)
class RegretMatching(LearningRule):
    """Regret matching (Hart & Mas-Colell 2000): R_i += r_i − r, and x ∝ max(R, 0), or uniform.

    The start is its `opening`: the policy of the first round, when it has no regrets yet.
    """

    slots = ("regrets", "opening")

    def start(self, policy: Floats) -> tuple[float, Floats]:
        return 0.0, policy

    def policy(self, regrets: Floats, opening: Floats) -> Floats:
        weights = np.maximum(regrets, 0) + opening
        return in_proportion(weights + (weights.sum() == 0))

    def update(self, regrets: Floats, reward: float, rewards: Floats) -> tuple[Floats, float]:
        return regrets + (rewards - reward), 0.0


@dataclass(frozen=True)
class FictitiousPlay(LearningRule):
    """A best response to the mean of r_i so far (Brown 1951) or, with a `temperature`, a softmax of it.

    The start is its `opening`: the policy of the first round, when it has seen nothing yet.
    """

    temperature: Number | None = None

    slots = ("totals", "rounds", "opening")

    def __post_init__(self) -> None:
        if self.temperature is not None:
            self._check_parameters(temperature="(0, inf)")

    def start(self, policy: Floats) -> tuple[float, float, Floats]:
        return 0.0, 0.0, policy

    def policy(self, totals: Floats, rounds: Floats, opening: Floats) -> Floats:
        if self.temperature is None:
            response = best_response(totals)
        else:
            response = softmax(totals / (np.maximum(rounds, 1) * self.temperature))
        return np.where(rounds > 0, response, opening)

    def update(
        self, totals: Floats, rounds: Floats, opening: Floats, rewards: Floats
    ) -> tuple[Floats, Floats, Floats]:
        return totals + rewards, rounds + 1, opening
