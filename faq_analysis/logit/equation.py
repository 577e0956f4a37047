"""The logit equation, x = softmax(u / τ), whose roots are the rest points of the flow and the mean field."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.numerics.continuation import Linearisation
from faq_env.support.arrays import Floats

# Past this ratio of payoffs to temperature, rounding in u / τ moves a policy by more than 1e-7.
COLDEST = 1e9
ROUNDING = 1e-14
# A root whose Jacobian has a smaller eigenvalue is on a bifurcation, as far as float64 can tell.
SINGULAR = 1e-5


@dataclass(frozen=True, eq=False)
class Errors:
    """The equation's errors, their Jacobian, and the part of the errors that is proportional to 1 / τ."""

    values: Floats
    jacobian: Floats
    selection: Floats


@dataclass(frozen=True, eq=False)
class LogitEquation:
    """In z = log x: u / τ − z is the same for all of a player's actions, and Σ exp z = 1."""

    rewards: ExpectedRewards
    coldness: Floats  # 1 / τ for each action

    @classmethod
    def of(cls, rewards: ExpectedRewards, temperatures: Floats) -> Self:
        equation = cls(rewards, 1 / temperatures)
        if not equation.sharpness.max() <= COLDEST:
            worst = equation.sharpness.argmax()
            raise ValueError(
                f"temperature must be at least {1 / COLDEST:g} of the range of a player's payoffs, "
                f"{rewards.spread[worst]:g}, not {1 / equation.coldness[worst]:g}"
            )
        return equation

    @cached_property
    def sharpness(self) -> Floats:
        """For each action, how far apart its player's logits can lie."""
        return self.rewards.spread * self.coldness

    @cached_property
    def tolerance(self) -> float:
        """Errors below this are rounding."""
        return ROUNDING * float(4 + self.sharpness.max() * self.rewards.tables.leniency.max())

    def errors(self, logits: Floats) -> Errors:
        rewards = self.rewards
        play, weights = rewards.at(logits), np.exp(logits)
        selection = (self.coldness * play.rewards) @ rewards.centring
        values = selection - logits @ rewards.centring + 1 - weights @ rewards.same_player
        jacobian = (rewards.centring * self.coldness) @ play.slopes - rewards.centring
        return Errors(values, jacobian - rewards.same_player * weights[..., None, :], selection)

    def heated(self, heating: Floats) -> "LogitEquation":
        """The equation with each action's temperature multiplied by exp(heating)."""
        return LogitEquation(self.rewards, self.coldness * np.exp(-heating))

    def while_heating(self, heating: Floats, logits: Floats, amount: float) -> Linearisation:
        """For continuation in the `amount` of heating."""
        equation = self.heated(amount * heating)
        errors = equation.errors(logits)
        return Linearisation(errors.values, errors.jacobian, -heating * errors.selection, equation.tolerance)

    def index(self, root: Floats) -> int:
        """+1 or −1 for a regular root, and 0 for a singular one. All the regular roots' sum to 1."""
        eigenvalues = np.linalg.eigvals(self.errors(root).jacobian)
        return 0 if abs(eigenvalues).min() < SINGULAR else (-1) ** int((eigenvalues.real > 0).sum())

    def has_one_root(self) -> bool:
        """True only where a theorem says so."""
        rewards = self.rewards
        rivals = sum(actions > 1 for actions in rewards.layout.shape) - 1
        # The logit response is a contraction, in the norm max − min of each player's logits.
        if rivals * (self.sharpness * rewards.tables.leniency[rewards.layout.owners]).max() < 2:
            return True
        # In a constant-sum game a root is the saddle point of a strictly concave-convex function.
        return rewards.is_bilinear and np.ptp(rewards.game.payoffs.sum(axis=0)) == 0
