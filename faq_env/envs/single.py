"""One seat of a game as a Gymnasium environment."""

import sys
from bisect import bisect_right
from types import FrameType
from typing import Any

import gymnasium
import numpy as np

from faq_env.envs.opponents import (
    Opponents,
    draw_seed,
    needs_action_rewards,
    opponents_generator,
    seat_opponents,
    teach,
    thresholds,
)
from faq_env.envs.parallel import NO_EPISODE, MatrixGameEnv, Observation, agent_names, episode_length
from faq_env.envs.rendering import RENDER_METADATA
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.support.checks import discrete_index, true_or_false, whole_number


class MatrixGameGymEnv(gymnasium.Env[Any, Any]):
    """The learner sits in the seat `player`, and the environment plays the others.

    `opponents` has an entry for each other player, in order: a fixed policy, or an agent, which learns as
    it plays and keeps what it has learnt across episodes. The other arguments are `parallel_env`'s,
    and `max_episode_steps` is Gymnasium's name for `max_cycles`.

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
    ) -> None:
        if max_episode_steps is None:
            max_episode_steps = _time_limit_to_come(sys._getframe(1))
        rounds = episode_length(max_cycles, max_episode_steps)
        self.game = load_stateless_game(game)
        self.player = discrete_index("player", player, self.game.players)
        names = agent_names(self.game)
        seated = {names[seat]: one for seat, one in seat_opponents(self.game, self.player, opponents).items()}
        self.opponents = tuple(seated.values())
        self._name = names[self.player]
        self._learners = {name: one for name, one in seated.items() if not isinstance(one, np.ndarray)}
        self._thresholds = {
            name: thresholds(one).tolist() for name, one in seated.items() if isinstance(one, np.ndarray)
        }

        self.full_feedback = true_or_false("full_feedback", full_feedback)
        feedback = self.full_feedback or any(map(needs_action_rewards, self._learners.values()))
        self._table = MatrixGameEnv(self.game, rounds, one_shot, feedback, render_mode)
        self.one_shot, self.render_mode = self._table.one_shot, render_mode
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

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode. A `seed` gives the action space and the opponents new random streams."""
        if seed is not None:
            super().reset(seed=whole_number("seed", seed))
            self._generator = opponents_generator(self.np_random)
            for learner in self._learners.values():
                learner.reseed(draw_seed(self._generator))
        self._observations, infos = self._table.reset(seed)
        return self._observations[self._name], infos[self._name] if self.full_feedback else {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        # Checked first, so that a refused step costs the opponents no random numbers.
        if not self._table.agents:
            raise RuntimeError(NO_EPISODE)
        self._table.check_action(self._name, action)

        actions = {self._name: action}
        for name, limits in self._thresholds.items():
            actions[name] = bisect_right(limits, self._generator.random())
        for name, learner in self._learners.items():
            actions[name] = learner.act(self._observations[name])
        observations, rewards, terminations, truncations, infos = self._table.step(actions)
        for name, learner in self._learners.items():
            feedback = infos[name].get("action_rewards")
            teach(learner, observations[name], actions[name], rewards[name], terminations[name], feedback)
        agent = self._name
        info = infos[agent] if self.full_feedback else {}
        return observations[agent], rewards[agent], terminations[agent], truncations[agent], info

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
