"""One seat of a game as a Gymnasium environment."""

import sys
from bisect import bisect_right
from types import FrameType
from typing import Any

import gymnasium
import numpy as np

from faq_env.envs.observations import Observation
from faq_env.envs.opponents.seating import (
    Opponents,
    draw_seed,
    needs_action_rewards,
    opponents_generator,
    seat_opponents,
    teach,
)
from faq_env.envs.parallel import NO_EPISODE, MatrixGameEnv, Memory, agent_names, episode_length, game_to_play
from faq_env.envs.rendering.modes import RENDER_METADATA
from faq_env.formats.loading import GameLike
from faq_env.support.arrays import thresholds
from faq_env.support.checks import discrete_index, true_or_false, whole_number


class MatrixGameGymEnv(gymnasium.Env[Any, Any]):
    """The learner sits in the seat `player`, and the environment plays the others.

    `opponents` has an entry for each other player, in order: a fixed policy, a strategy's name, or an agent,
    which learns as it plays and keeps what it has learnt across episodes. The other arguments are
    `parallel_env`'s, and `max_episode_steps` is Gymnasium's name for `max_cycles`.

    >>> env = MatrixGameGymEnv("prisoners_dilemma", player=1, opponents=[[1.0, 0.0]])
    >>> observation, info = env.reset(seed=0)
    >>> env.step(1)[1]
    5.0
    """

    metadata = {**RENDER_METADATA}  # noqa: RUF012

    def __init__(
        self,
        game: GameLike = "prisoners_dilemma",
        player: int = 0,
        opponents: Opponents = None,
        max_cycles: int | None = None,
        one_shot: bool = False,
        full_feedback: bool = False,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        *,
        memory: Memory = None,
        one_hot: bool = False,
    ) -> None:
        if max_episode_steps is None:
            max_episode_steps = _time_limit_to_come(sys._getframe(1))
        rounds = episode_length(max_cycles, max_episode_steps)
        self.game = game_to_play(game, memory)
        self.player = discrete_index("player", player, self.game.players)
        names = agent_names(self.game)
        seated = {names[seat]: one for seat, one in seat_opponents(self.game, self.player, opponents).items()}
        self.opponents = tuple(seated.values())
        self._name = names[self.player]
        self._learners = {name: one for name, one in seated.items() if not isinstance(one, np.ndarray)}
        # For each fixed opponent: its name, whether it heeds its observation, and its thresholds.
        self._fixed = [
            (name, one.ndim == 2, thresholds(one).tolist())
            for name, one in seated.items()
            if isinstance(one, np.ndarray)
        ]
        self._has_states = self.game.has_states

        self.full_feedback = true_or_false("full_feedback", full_feedback)
        feedback = self.full_feedback or any(map(needs_action_rewards, self._learners.values()))
        self._table = MatrixGameEnv(self.game, rounds, one_shot, feedback, render_mode, one_hot=one_hot)
        self.one_shot, self.one_hot, self.render_mode = self._table.one_shot, self._table.one_hot, render_mode
        self.observation_space = self._table.observation_space(self._name)
        self.action_space = self._table.action_space(self._name)
        self._generator = np.random.default_rng()

    @property
    def max_cycles(self) -> int:
        """The number of rounds in an episode. It may be assigned."""
        return self._table.max_cycles

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self._table.max_cycles = rounds

    @property
    def game_state(self) -> int:
        """The number of the present state. It may be assigned."""
        return self._table.game_state

    @game_state.setter
    def game_state(self, state: int) -> None:
        self._table.game_state = state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode. A `seed` gives the game, the action space and the opponents new streams."""
        if seed is not None:
            super().reset(seed=whole_number("seed", seed))
            self._generator = opponents_generator(self.np_random)
            for learner in self._learners.values():
                learner.reseed(draw_seed(self._generator))
        self._table.np_random = self.np_random
        self._observations, infos = self._table.reset(seed)
        if self._has_states:
            # Gymnasium's stream for this seed is also a learner's, whose choices must not foretell its luck.
            self._np_random = self._table.np_random
        return self._observations[self._name], infos[self._name] if self.full_feedback else {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        # Checked first, so that a refused step costs the opponents no random numbers.
        if not self._table.agents:
            raise RuntimeError(NO_EPISODE)
        self._table.check_action(self._name, action)

        before: dict[str, Any] = self._observations
        if self._has_states:
            self._table.np_random = self.np_random
            before = self._table.observation_numbers()
        actions = {self._name: action}
        for name, observes, limits in self._fixed:
            actions[name] = bisect_right(
                limits[before[name]] if observes else limits, self._generator.random()
            )
        for name, learner in self._learners.items():
            actions[name] = learner.act(before[name])
        observations, rewards, terminations, truncations, infos = self._table.step(actions)
        for name, learner in self._learners.items():
            after = self._table.observation_numbers() if self._has_states else observations
            teach(
                learner,
                (before[name], actions[name], rewards[name], terminations[name], after[name]),
                infos[name],
            )
        agent = self._name
        info = infos[agent] if self.full_feedback else {}
        return observations[agent], rewards[agent], terminations[agent], truncations[agent], info

    def state(self) -> Observation:
        """The present state, as `parallel_env` gives it."""
        return self._table.state()

    def render(self) -> Any:
        return self._table.render()


def _time_limit_to_come(caller: FrameType) -> int | None:
    """The `max_episode_steps` with which `gymnasium.make`, if it is the caller, will wrap the environment.

    It tells an environment nothing of this, and its wrapper can only shorten an episode. Registering the
    default length with Gymnasium would not do, since that would cut a longer `max_cycles` short.
    """
    if caller.f_code is not gymnasium.envs.registration.make.__code__:
        return None
    spec = caller.f_locals.get("env_spec")
    return caller.f_locals.get("max_episode_steps") or getattr(spec, "max_episode_steps", None)
