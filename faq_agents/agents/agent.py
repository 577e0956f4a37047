"""Agents: a rule, what it has learnt, and a random generator."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import ArrayLike

from faq_agents.agents.crowds.crowd import Crowd
from faq_agents.agents.loans import Loan, drawn_index, fresh_draws
from faq_agents.agents.q_table import QTable
from faq_agents.rules.base import LearningRule, Slots, rule_per_player
from faq_agents.rules.q_family import Rule
from faq_agents.rules.slot_table import SlotTable
from faq_agents.runs.seeds import Seed, whole_seed
from faq_agents.runs.starts import first_slots, policy_table
from faq_env.envs.observations import is_seat_space
from faq_env.envs.opponents.batches import Batch
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index, finite_array, number_in


class Agent:
    """A tabular learner that follows `rule`.

    With a `Discrete` `observation_space` it keeps the rule's slots for each state. With none, or with a
    matrix game's, it is stateless. `q_init` is a number, (action,) or (state, action), for a rule with
    Q-values. `start` is the policy to begin with, and then `q_init` is only the level of the Q-values.

    >>> from faq_agents import QLearning
    >>> agent = Agent(QLearning(alpha=0.5, gamma=0.0), Discrete(2))
    >>> agent.update(None, 1, reward=4.0, terminated=False, next_observation=None)
    >>> agent.q_values
    array([0., 2.])
    """

    _rule: LearningRule

    def __init__(
        self,
        rule: LearningRule,
        action_space: Space[Any],
        observation_space: Space[Any] | None = None,
        q_init: ArrayLike = 0.0,
        seed: Seed = None,
        *,
        start: ArrayLike | None = None,
    ) -> None:
        if not isinstance(action_space, Discrete):
            raise TypeError(f"action_space must be Discrete, not {action_space!r}")
        self.action_space = action_space
        self.observation_space = observation_space
        self._actions, self._first_action = int(action_space.n), int(action_space.start)
        self._states, self._first_state = _states_of(observation_space)
        self._steps = 0
        self._repay: Callable[[], Loan] | None = None
        self._table: Any = (QTable if isinstance(rule, Rule) else SlotTable)(self._actions)
        self.rule = rule
        self._begin(q_init, start)
        self.reseed(seed)

    @property
    def rule(self) -> LearningRule:
        """It may be assigned another of the Q family, or one with the same slots."""
        return self._rule

    @rule.setter
    def rule(self, rule: LearningRule) -> None:
        self._take_back()
        (rule,) = rule_per_player([rule], 1)
        rule.check_fits(self._states or 1, self._actions, "the agent")
        present = getattr(self, "_rule", rule)
        if not (isinstance(rule, Rule) and isinstance(present, Rule)) and rule.slots != present.slots:
            raise ValueError(f"an agent of {present} has not the slots that {rule} needs")
        self._table.follow(rule, self._steps)
        self._rule, self._scheduled = rule, bool(rule.schedules)
        self.needs_action_rewards = rule.needs_action_rewards

    @property
    def steps(self) -> int:
        """The number of updates so far, which is the clock of the rule's schedules."""
        self._take_back()
        return self._steps

    @property
    def has_states(self) -> bool:
        return self._states > 0

    @property
    def slots(self) -> Slots:
        """Copies of all that it has learnt, by name: each (action,) or (state, action)."""
        self._take_back()
        return {name: table if self._states else table[0] for name, table in self._table.slots().items()}

    @property
    def q_values(self) -> Floats:
        """A read-only copy, (action,) or (state, action). Assign a whole table to change it."""
        self._check_has_q_values()
        table = self.slots["q_values"]
        table.flags.writeable = False
        return table

    @q_values.setter
    def q_values(self, values: ArrayLike) -> None:
        self._check_has_q_values()
        self._take_back()
        self._table.load({"q_values": self._as_table("q_values", values)})

    def reseed(self, seed: Seed, skip: int = 0) -> None:
        """Start a new random stream, `skip` actions in. Agents that learn together must not share one."""
        self._take_back()
        self._generator = np.random.Generator(np.random.PCG64(whole_seed(seed)).advance(skip))
        self._draws: list[float] = []

    def policy(self, observation: Any = None) -> Floats:
        """The probability of each action."""
        self._take_back()
        self._table.weigh(self._state(observation) if self._states else 0)
        return np.array(self._table.weights) / self._table.total

    def act(self, observation: Any = None) -> int:
        """An action drawn from the policy."""
        if self._repay:
            self._take_back()
        state = self._state(observation) if self._states else 0
        if not self._draws:
            self._draws = fresh_draws(self._generator).tolist()
        return self._first_action + drawn_index(self._table, state, self._draws.pop(), self._rule)

    def update(
        self,
        observation: Any,
        action: int,
        reward: float,
        terminated: bool,
        next_observation: Any,
        action_rewards: ArrayLike | None = None,
        action_observations: Sequence[int] | None = None,
    ) -> None:
        """Learn from one step. Pass termination only: a learner bootstraps past a truncation.

        `action_rewards` is what each action would have earned, for an agent that `needs_action_rewards`.
        `action_observations` is where each would have led, by default to `next_observation`.
        """
        # This runs millions of times, so the usual arguments pass without a call.
        if self._repay:
            self._take_back()
        state = next_state = 0
        if self._states:
            state = self._state(observation)
            next_state = state if terminated else self._state(next_observation)
        if type(action) is not int or not 0 <= (index := action - self._first_action) < self._actions:
            index = discrete_index("action", action, self._actions, self._first_action)
        if type(reward) is not float or not math.isfinite(reward):
            reward = number_in("reward", reward)
        following, hindsight = None if terminated else next_state, None
        if self.needs_action_rewards:
            alternatives = [following] * self._actions
            if self._states and not terminated and action_observations is not None:
                alternatives = [self._state(each) for each in action_observations]
            hindsight = self._checked_rewards(action_rewards), alternatives
        self._table.learn(state, index, reward, following, hindsight)
        self._steps += 1
        if self._scheduled:
            self._table.follow(self._rule, self._steps)

    def restore(self, slots: Slots, steps: int) -> None:
        """Take up `slots` from after `steps` updates."""
        self._take_back()
        self._table.load({name: self._as_table(name, slots[name]) for name in self._rule.slots})
        self._steps = steps
        self._table.follow(self._rule, steps)

    def batched(self, agents: Sequence["Agent"]) -> Batch | None:
        """For a vector environment: what steps these copies of the agent at once, if anything can."""
        return Crowd(agents, self._states, self._actions) if self._keeps_our_methods() else None

    def bare_table(self) -> Any:
        """For `train`: its table, if `act` and `update` would only check their arguments and pass them on."""
        self._take_back()
        is_bare = not (self._states or self._scheduled or self.needs_action_rewards)
        return self._table if is_bare and self._keeps_our_methods() else None

    def take_draws(self, count: int) -> list[float]:
        """The uniform numbers of the next `count` actions, for whoever plays on the `bare_table`."""
        draws = [self._draws.pop() for _ in range(min(count, len(self._draws)))]
        return draws + self._generator.random(count - len(draws)).tolist()

    def count_steps(self, steps: int) -> None:
        """Note updates that were made on the `bare_table`."""
        self._steps += steps

    def lend(self, repay: Callable[[], Loan]) -> Loan:
        """Let a crowd play for the agent. Whatever is next asked of the agent, it first calls `repay`."""
        self._take_back()
        self._repay = repay
        return Loan(self._table.slots(), self._steps, self._generator, self._draws)

    def __getstate__(self) -> object:
        self._take_back()
        return super().__getstate__()

    def __copy__(self) -> Self:
        # A shallow copy would share what is learnt, and random numbers, with the original.
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._rule!r}>"

    def _keeps_our_methods(self) -> bool:
        """Code that replaces `act` or `update` must be called, so then no shortcut may be taken."""
        methods = getattr(self.act, "__func__", None), getattr(self.update, "__func__", None)
        return methods == _OUR_METHODS

    def _take_back(self) -> None:
        if self._repay:
            slots, self._steps, self._generator, self._draws = self._repay()
            self._repay = None
            self._table.load(slots)
            self._table.follow(self._rule, self._steps)

    def _begin(self, q_init: ArrayLike, start: ArrayLike | None) -> None:
        q_values, level = self._as_table("q_init", q_init), 0.0
        shape = (self._states or 1, self._actions)
        policies = np.full(shape, 1 / self._actions) if start is None else policy_table("start", start, shape)
        if start is not None or np.ndim(q_init) == 0:
            level = number_in("q_init, beside a start,", np.asarray(q_init).tolist())
        slots = {
            name: each[0]
            for name, each in first_slots(self._rule, policies[None], level, "the agent").items()
        }
        if np.ndim(q_init):
            self._check_has_q_values()
            slots["q_values"] = q_values
        self.restore(slots, 0)

    def _state(self, observation: Any) -> int:
        return discrete_index("observation", observation, self._states, self._first_state)

    def _check_has_q_values(self) -> None:
        if "q_values" not in self._rule.slots:
            raise ValueError(f"{type(self._rule).__name__} has no Q-values: its slots are {self._rule.slots}")

    def _checked_rewards(self, action_rewards: ArrayLike | None) -> Floats:
        if action_rewards is None:
            raise ValueError(
                f"{type(self._rule).__name__} needs action_rewards, the reward that each action would have "
                "earned: make the environment with full_feedback=True, and pass on info['action_rewards']"
            )
        rewards = finite_array("action_rewards", action_rewards)
        if rewards.shape != (self._actions,):
            raise ValueError(f"action_rewards must hold {self._actions} rewards, not {rewards}")
        return rewards

    def _as_table(self, name: str, values: ArrayLike) -> Floats:
        table = finite_array(name, values)
        shape = (self._states or 1, self._actions)
        if table.shape not in ((), shape[1:], (1, self._actions), shape):
            allowed = f"{shape[1:]} or {shape}" if self._states else shape[1:]
            raise ValueError(f"{name} must be a number or have the shape {allowed}, not {table.shape}")
        return np.broadcast_to(table, shape)


_OUR_METHODS = Agent.act, Agent.update


def _states_of(space: Space[Any] | None) -> tuple[int, int]:
    """The number of states, which is 0 for a stateless agent, and the first state."""
    if isinstance(space, Discrete):
        return int(space.n), int(space.start)
    if space is None or is_seat_space(space):
        return 0, 0
    raise TypeError(
        f"observation_space must be Discrete, or None for an agent that ignores observations, not {space!r}"
    )
