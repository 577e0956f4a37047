"""Agents: a rule, its Q-values and a random generator."""

import copy
import math
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import ArrayLike

from faq_agents.rules.base import rule_per_player
from faq_agents.rules.exploration import boltzmann_weight, greedy_weight
from faq_agents.rules.q_family import LEAST_PROBABILITY, Rule, q_update
from faq_agents.rules.schedules import Schedule
from faq_agents.runs.seeds import Seed, whole_seed
from faq_env.envs.parallel import is_seat_space
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index, finite_array, number_in

DRAWS_AT_ONCE = 256

# A reward and the next state, which is None after a termination.
Outcome = tuple[float, int | None]


class Agent:
    """A tabular learner that follows `rule`.

    With a `Discrete` `observation_space` it keeps one row of Q-values per state. With none, or with a
    matrix game's, it is stateless. `q_init` is a number, (action,) or (state, action).

    >>> from faq_agents import QLearning
    >>> agent = Agent(QLearning(alpha=0.5, gamma=0.0), Discrete(2))
    >>> agent.update(None, 1, reward=4.0, terminated=False, next_observation=None)
    >>> agent.q_values
    array([0., 2.])
    """

    def __init__(
        self,
        rule: Rule,
        action_space: Space[Any],
        observation_space: Space[Any] | None = None,
        q_init: ArrayLike = 0.0,
        seed: Seed = None,
    ) -> None:
        if not isinstance(action_space, Discrete):
            raise TypeError(f"action_space must be Discrete, not {action_space!r}")
        self.action_space = action_space
        self.observation_space = observation_space
        self._actions, self._first_action = int(action_space.n), int(action_space.start)
        self._states, self._first_state = _states_of(observation_space)
        self._steps, self._weighed_state = 0, -1
        self._indices, self._weights = tuple(range(self._actions)), [0.0] * self._actions
        # For leniency: by (state, action), how many outcomes have been collected, and the best of them.
        self._collected: dict[tuple[int, int], tuple[int, Outcome]] = {}
        self.rule = rule
        self._set_q_values("q_init", q_init)
        self.reseed(seed)

    @property
    def rule(self) -> Rule:
        return self._rule

    @rule.setter
    def rule(self, rule: Rule) -> None:
        self._given_arguments = rule_per_player([rule], 1)[0].step_arguments
        self._rule, self._scheduled = rule, bool(rule.schedules)
        self._step_size, self._gamma = rule.step_size, rule.gamma
        self._learns_one_at_once = rule.leniency == 1 and not rule.updates_all_actions
        self._read_parameters()

    @property
    def steps(self) -> int:
        """The number of updates so far, which is the clock of the rule's schedules."""
        return self._steps

    @property
    def needs_action_rewards(self) -> bool:
        return self._rule.updates_all_actions

    @property
    def q_values(self) -> Floats:
        """A read-only copy, (action,) or (state, action). Assign a whole table to change it."""
        table = np.array(self._q if self._states else self._q[0])
        table.flags.writeable = False
        return table

    @q_values.setter
    def q_values(self, values: ArrayLike) -> None:
        self._set_q_values("q_values", values)

    def reseed(self, seed: Seed, skip: int = 0) -> None:
        """Start a new random stream, `skip` actions in. Agents that learn together must not share one."""
        self._generator = np.random.Generator(np.random.PCG64(whole_seed(seed)).advance(skip))
        self._draws: list[float] = []

    def policy(self, observation: Any = None) -> Floats:
        """The probability of each action."""
        self._weigh(self._state(observation) if self._states else 0)
        return np.array(self._weights) / self._total

    def act(self, observation: Any = None) -> int:
        """An action drawn from the policy."""
        self._weigh(self._state(observation) if self._states else 0)
        if not self._draws:
            self._draws = self._generator.random(DRAWS_AT_ONCE)[::-1].tolist()
        mark, below, action = self._draws.pop() * self._total, 0.0, self._first_action
        for weight in self._weights:
            below += weight
            if mark < below:
                return action
            action += 1
        raise ValueError(f"the Q-values overflowed: check the rewards and the step size of {self._rule}")

    def update(
        self,
        observation: Any,
        action: int,
        reward: float,
        terminated: bool,
        next_observation: Any,
        action_rewards: ArrayLike | None = None,
    ) -> None:
        """Learn from one step. Pass termination only: a learner bootstraps past a truncation.

        `action_rewards` is what each action would have earned. Only `AllActions` needs it.
        """
        # This runs millions of times, so the usual arguments pass without a call.
        state = next_state = 0
        if self._states:
            state = self._state(observation)
            next_state = state if terminated else self._state(next_observation)
        if type(action) is not int or not 0 <= (index := action - self._first_action) < self._actions:
            index = discrete_index("action", action, self._actions, self._first_action)
        if type(reward) is not float or not math.isfinite(reward):
            reward = number_in("reward", reward)
        if state != self._weighed_state:
            self._weigh(state)
        best_next = 0.0 if terminated else self._best if next_state == state else max(self._q[next_state])

        if self._learns_one_at_once:
            self._learn(state, index, reward, best_next)
        elif self._rule.updates_all_actions:
            for other, other_reward in enumerate(self._checked_rewards(action_rewards)):
                self._learn(state, other, other_reward, best_next)
        else:
            self._learn_leniently(state, index, (reward, None if terminated else next_state))
        self._steps += 1
        self._weighed_state = -1
        if self._scheduled:
            self._read_parameters()

    def memory(self) -> Floats:
        """What a stateless agent has learnt, (kind, action), as a `Checkpoint` holds it."""
        memory = np.zeros((3, self._actions))
        memory[0] = self._q[0]
        for (_, index), (count, (reward, _)) in self._collected.items():
            memory[1:, index] = count, reward
        return memory

    def restore(self, memory: Floats, steps: int, terminated: bool) -> None:
        """Take up a `memory` from after `steps` updates. `terminated` says if every round ends an episode."""
        self.q_values, counts, rewards = memory
        self._steps, next_state = steps, None if terminated else 0
        self._collected = {
            (0, index): (int(counts[index]), (float(rewards[index]), next_state))
            for index in np.flatnonzero(counts).tolist()
        }
        self._read_parameters()

    def __copy__(self) -> Self:
        # A shallow copy would share Q-values and random numbers with the original.
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._rule!r}>"

    def _learn(self, state: int, index: int, reward: float, best_next: float) -> None:
        arguments = self._step_arguments
        arguments[0] = self._weights[index] / self._total or LEAST_PROBABILITY
        step_size = self._step_size(*arguments)
        values = self._q[state]
        values[index] = q_update(values[index], step_size, reward, self._gamma, best_next)

    def _learn_leniently(self, state: int, index: int, outcome: Outcome) -> None:
        def worth(outcome: Outcome) -> tuple[float, float]:
            return outcome[0] + self._gamma * self._best_value(outcome[1]), outcome[0]

        count, earlier = self._collected.pop((state, index), (0, outcome))
        reward, next_state = max(earlier, outcome, key=worth)
        if count + 1 < self._rule.leniency:
            self._collected[state, index] = count + 1, (reward, next_state)
        else:
            self._learn(state, index, reward, self._best_value(next_state))

    def _best_value(self, state: int | None) -> float:
        return 0.0 if state is None else max(self._q[state])

    def _state(self, observation: Any) -> int:
        return discrete_index("observation", observation, self._states, self._first_state)

    def _weigh(self, state: int) -> None:
        """Find the state's unnormalised policy, which `act` and the `update` after it share."""
        values, weights, total = self._q[state], self._weights, 0.0
        best = values[0]
        for value in values:
            if value > best:
                best = value
        ties = 0 if self._epsilon is None else values.count(best)
        for index in self._indices:
            value = values[index]
            if ties:
                weight = greedy_weight(value == best, ties, self._actions, self._epsilon)
            else:
                weight = 1.0 if value == best else boltzmann_weight(value, best, self._coldness)
            weights[index] = weight
            total += weight
        self._total, self._best, self._weighed_state = total, best, state

    def _read_parameters(self) -> None:
        given = (self._rule.temperature, self._rule.epsilon, *self._given_arguments)
        now: list[Any] = [float(each(self._steps)) if isinstance(each, Schedule) else each for each in given]
        temperature, self._epsilon, *arguments = now
        self._coldness, self._step_arguments = 1 / (temperature or 1), [0.0, *arguments]
        self._weighed_state = -1

    def _checked_rewards(self, action_rewards: ArrayLike | None) -> list[float]:
        if action_rewards is None:
            raise ValueError(
                f"{type(self._rule).__name__} needs action_rewards, the reward that each action would have "
                "earned: make the environment with full_feedback=True, and pass on info['action_rewards']"
            )
        rewards = finite_array("action_rewards", action_rewards)
        if rewards.shape != (self._actions,):
            raise ValueError(f"action_rewards must hold {self._actions} rewards, not {rewards}")
        return rewards.tolist()

    def _set_q_values(self, name: str, values: ArrayLike) -> None:
        table = finite_array(name, values)
        shape = (self._states or 1, self._actions)
        if table.shape not in ((), shape[1:], shape):
            allowed = f"{shape[1:]} or {shape}" if self._states else shape[1:]
            raise ValueError(f"{name} must be a number or have the shape {allowed}, not {table.shape}")
        # Lists, because NumPy's cost per call is several times the arithmetic of one step.
        self._q: list[list[float]] = np.broadcast_to(table, shape).tolist()
        self._weighed_state = -1


def _states_of(space: Space[Any] | None) -> tuple[int, int]:
    """The number of states, which is 0 for a stateless agent, and the first state."""
    if isinstance(space, Discrete):
        return int(space.n), int(space.start)
    if space is None or is_seat_space(space):
        return 0, 0
    raise TypeError(
        f"observation_space must be Discrete, or None for an agent that ignores observations, not {space!r}"
    )
