"""Rules that keep a policy itself, and need no reward but the one that they receive."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from faq_agents.rules.base import LearningRule
from faq_agents.rules.exploration import best_response, in_proportion, softmax
from faq_agents.rules.q_family import q_change
from faq_agents.rules.schedules import Number
from faq_env.games.any_game import AnyGame
from faq_env.games.strategies import STRATEGIES, strategy
from faq_env.support.arrays import Floats
from faq_env.support.checks import checked_policy, finite_array, number_in, one_of


@dataclass(frozen=True)
class Cross(LearningRule):
    """Cross learning (Cross 1973): x += α · r̃ · (e_a − x), with r̃ the reward scaled to [0, 1].

    `reward_range` is the lowest and the highest reward. In a game it defaults to the player's payoffs.
    """

    alpha: Number = 1e-5
    reward_range: tuple[float, float] | None = None

    slots = ("probabilities",)

    def __post_init__(self) -> None:
        self._check_parameters(alpha="(0, 1]")
        if self.reward_range is not None:
            ends = finite_array("reward_range", self.reward_range)
            if ends.shape != (2,) or not ends[0] < ends[1]:
                raise ValueError(
                    f"reward_range must be two numbers, the lower first, not {self.reward_range}"
                )
            self._set("reward_range", tuple(ends.tolist()))

    def for_seat(self, game: AnyGame, player: int) -> Self:
        low, high = game.reward_bounds[player].tolist()
        if self.reward_range is None:
            # A player whose payoffs are all equal has nothing to learn, and its scaled reward is 0.
            return replace(self, reward_range=(low, high if high > low else low + max(abs(low), 1)))
        if low < self.reward_range[0] or high > self.reward_range[1]:
            raise ValueError(f"reward_range {self.reward_range} must hold the payoffs, {low:g} to {high:g}")
        return self

    def start(self, policy: Floats) -> Floats:
        return policy

    def policy(self, probabilities: Floats) -> Floats:
        return probabilities

    def update(self, probabilities: Floats, played: Floats, reward: float) -> Floats:
        if self.reward_range is None:
            raise ValueError("outside train and simulate, Cross knows no game: give reward_range=(low, high)")
        low, high = self.reward_range
        return probabilities + self.alpha / (high - low) * (reward - low) * (played - probabilities)


@dataclass(frozen=True)
class PolicyGradient(LearningRule):
    """REINFORCE (Williams 1992) on a softmax: θ += α · (r − entropy · log x_a) · (e_a − x)."""

    alpha: Number = 1e-4
    entropy: Number = 0.0

    slots = ("logits",)

    def __post_init__(self) -> None:
        self._check_parameters(alpha="(0, inf)", entropy="[0, inf)")

    def start(self, policy: Floats) -> Floats:
        return np.log(policy)

    def policy(self, logits: Floats) -> Floats:
        return softmax(logits)

    def update(self, logits: Floats, policy: Floats, action: int, played: Floats, reward: float) -> Floats:
        if self.entropy > 0:
            reward = reward - self.entropy * np.log(policy[action])
        return logits + self.alpha * reward * (played - policy)


@dataclass(frozen=True)
class WoLFPHC(LearningRule):
    """Win or Learn Fast policy hill-climbing (Bowling & Veloso 2002).

    It learns Q-values, and moves a strategy towards the best action: by `delta_win` while the strategy beats
    its own average so far, and by `delta_lose` otherwise. It plays at random with the chance `epsilon`.
    """

    alpha: Number = 0.01
    gamma: float = 0.9
    epsilon: Number = 0.05
    delta_win: Number = 1e-5
    delta_lose: Number = 4e-5

    slots = ("q_values", "strategy", "average_strategy", "visits")
    takes_states = True

    def __post_init__(self) -> None:
        self._check_parameters(alpha="(0, 1]", epsilon="[0, 1]", delta_win="[0, 1]", delta_lose="[0, 1]")
        self._set("gamma", number_in("gamma", self.gamma, "[0, 1)"))

    def start(self, policy: Floats, level: float) -> tuple[float, Floats, Floats, float]:
        unexplored = np.maximum(policy - self.epsilon / len(policy), 0)
        strategy = in_proportion(unexplored) if unexplored.any() else policy
        return level, strategy, strategy, 0.0

    def policy(self, strategy: Floats) -> Floats:
        return (1 - self.epsilon) * strategy + self.epsilon / len(strategy)

    def update(
        self,
        q_values: Floats,
        strategy: Floats,
        average_strategy: Floats,
        visits: Floats,
        next_q_values: Floats,
        played: Floats,
        reward: float,
    ) -> tuple[Floats, Floats, Floats, Floats]:
        q_values = q_values + played * q_change(q_values, self.alpha, reward, self.gamma, next_q_values.max())
        visits = visits + 1
        average_strategy = average_strategy + (strategy - average_strategy) / visits

        winning = (strategy * q_values).sum() > (average_strategy * q_values).sum()
        delta = self.delta_win if winning else self.delta_lose
        best = best_response(q_values)
        given_up = np.where(best > 0, 0, np.minimum(strategy, delta * (1 / max(len(strategy) - 1, 1))))
        return q_values, strategy - given_up + best * given_up.sum(), average_strategy, visits


@dataclass(frozen=True)
class FixedStrategy(LearningRule):
    """A seat that never learns, whatever its start.

    `strategy` is a name such as "tit_for_tat", a policy, or a policy for each observation.
    """

    strategy: str | tuple[Any, ...] = "tit_for_tat"

    slots = ("strategy",)
    takes_states = True
    learns = False

    def __post_init__(self) -> None:
        if isinstance(self.strategy, str):
            one_of("strategy", self.strategy, STRATEGIES)
            return
        table = finite_array("strategy", self.strategy)
        if table.ndim not in (1, 2):
            raise ValueError(f"strategy must be (action,) or (observation, action), not {table.shape}")
        checked_policy("strategy", table, table.shape[-1])
        self._set("strategy", tuple(map(tuple, np.atleast_2d(table).tolist())))

    def for_seat(self, game: AnyGame, player: int) -> Self:
        if isinstance(self.strategy, str):
            return replace(self, strategy=strategy(game, self.strategy, player).tolist())
        return self

    def check_fits(self, observations: int, actions: int, who: str) -> None:
        shape, wanted = np.shape(self.strategy), (observations, actions)
        if not isinstance(self.strategy, str) and shape not in (wanted, (1, actions)):
            raise ValueError(f"the strategy of {who} must have the shape {wanted}, not {shape}")

    def start(self, observation: int) -> Any:
        if isinstance(self.strategy, str):
            raise ValueError(f"a name needs a game: give faq_env.strategy(game, {self.strategy!r}, player)")
        return np.array(self.strategy[observation if len(self.strategy) > 1 else 0])

    def policy(self, strategy: Floats) -> Floats:
        return strategy

    def update(self, strategy: Floats) -> Floats:
        return strategy
