"""Many copies of one seat of a game, stepped together in NumPy."""

import copy
import itertools
import reprlib
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from faq_env.envs.opponents import (
    CopyStreams,
    Opponents,
    draw_seed,
    opponents_generator,
    seat_opponents,
    teach,
    thresholds,
)
from faq_env.envs.parallel import NO_EPISODE, EpisodeLength, Observation, episode_length, seat_space
from faq_env.envs.rendering import RENDER_METADATA, checked_render_mode, render_round
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.games.game import action_rewards
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import discrete_index, one_of, true_or_false, whole_number

Flags = NDArray[np.bool_]
Info = dict[str, Any]

MAX_COPIES = 10_000_000


class MatrixGameVectorEnv(EpisodeLength, VectorEnv):
    """`num_envs` copies of `MatrixGameGymEnv`, with its arguments and Gymnasium's three autoreset modes.

    Each copy plays a copy of its own of an opponent that learns, with a random stream of its own, so the
    agent passed in stays as it is. `opponents[k][i]` is the k-th opponent in copy i.

    >>> envs = MatrixGameVectorEnv(3, "prisoners_dilemma", opponents=[[1.0, 0.0]])
    >>> observations, info = envs.reset(seed=0)
    >>> envs.step([0, 1, 1])[1]
    array([3., 5., 5.])
    """

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        game: GameLike = "prisoners_dilemma",
        player: int = 0,
        opponents: Opponents = None,
        max_cycles: int | None = None,
        one_shot: bool = False,
        full_feedback: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs = copies = whole_number("num_envs", num_envs, least=1)
        if copies > MAX_COPIES:
            raise ValueError(f"num_envs must be at most {MAX_COPIES:,}, not {copies:,}")
        self.game = load_stateless_game(game)
        self.player = discrete_index("player", player, self.game.players)
        self.max_cycles = episode_length(max_cycles, max_episode_steps)
        self.one_shot = true_or_false("one_shot", one_shot)
        self.full_feedback = true_or_false("full_feedback", full_feedback)
        self.render_mode = checked_render_mode(render_mode)
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}

        self.single_observation_space = seat_space(self.game.players)
        self.single_action_space = Discrete(self.game.shape[self.player])
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)

        seated = seat_opponents(self.game, self.player, opponents)
        self._thresholds = {
            seat: thresholds(one) for seat, one in seated.items() if isinstance(one, np.ndarray)
        }
        # Copied together, so that one agent in two seats stays one agent within each copy.
        learners = {seat: one for seat, one in seated.items() if not isinstance(one, np.ndarray)}
        self._learners = [copy.deepcopy(learners) for _ in range(copies)] if learners else []
        self.opponents = tuple(
            [copied[seat] for copied in self._learners] if seat in learners else one
            for seat, one in seated.items()
        )

        self._seats = np.eye(self.game.players, dtype=np.float32)
        self._observations = np.tile(self._seats[self.player], (copies, 1))
        self._payoffs = self.game.payoffs.reshape(self.game.players, -1)
        self._rounds = np.zeros(copies, np.int64)
        self._cells = np.zeros(copies, np.intp)
        self._ended = np.zeros(copies, bool)
        self._begun = False
        self._streams = CopyStreams(copies)
        self._reseed(np.random.default_rng(), ~self._ended)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Begin an episode in every copy, or in those that `options["reset_mask"]` marks.

        A `seed` gives those copies new random numbers, and leaves the others as they were.
        """
        chosen = self._checked_mask((options or {}).get("reset_mask"))
        if seed is not None:
            super().reset(seed=whole_number("seed", seed))
            self._reseed(self.np_random, chosen)
        self._rounds[chosen] = 0
        self._ended[chosen] = False
        self._begun = True
        feedback = np.zeros((self.num_envs, self.game.shape[self.player])) if self.full_feedback else None
        return self._observations.copy(), _info(feedback, chosen)

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, Info]:
        """Play one round in every copy. Everything returned is new, because wrappers write into it."""
        if not self._begun:
            raise RuntimeError(NO_EPISODE)
        learner_actions = self._checked_actions(actions)
        # A copy whose episode has ended spends this step on its reset, and plays no round.
        resetting = self._ended
        any_resetting = resetting.any()
        if any_resetting and self.autoreset_mode is AutoresetMode.DISABLED:
            raise RuntimeError(
                f"the episode of copy {resetting.argmax()} has ended: "
                "call reset(options={'reset_mask': …}) before step()"
            )

        joint = self._joint_actions(learner_actions, resetting)
        self._cells = joint[0].copy()
        for count, played in zip(self.game.shape[1:], joint[1:], strict=True):
            self._cells *= count
            self._cells += played
        if self._learners:
            self._teach_opponents(joint, resetting)
        rewards = self._payoffs[self.player].take(self._cells)
        feedback = self._action_rewards(self.player, joint) if self.full_feedback else None
        self._rounds += 1
        if any_resetting:
            self._clear(resetting, rewards, feedback, self._rounds)

        ended = self._rounds >= (1 if self.one_shot else self._max_cycles)
        never = np.zeros(self.num_envs, bool)
        if self.render_mode == "human":
            self.render()
        info: Info = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended.copy()
        elif ended.any():
            info = self._final_info(ended, feedback)
            self._clear(ended, feedback, self._rounds)
        if feedback is not None:
            info |= _info(feedback, ~never)
        terminations, truncations = (ended, never) if self.one_shot else (never, ended)
        return self._observations.copy(), rewards, terminations, truncations, info

    def render(self) -> tuple[Any, ...]:
        """Each copy's last round."""
        rounds = zip(self._rounds.tolist(), self._cells.tolist(), strict=True)
        return tuple(render_round(self.game, self.render_mode, *last) for last in rounds)

    def _reseed(self, source: np.random.Generator, chosen: Flags) -> None:
        generator = opponents_generator(source)
        self._streams.assign(generator, chosen)
        for learners in itertools.compress(self._learners, chosen):
            for learner in learners.values():
                learner.reseed(draw_seed(generator))
        if chosen.all():
            self.action_space.seed(draw_seed(generator))

    def _joint_actions(self, learner_actions: Indices, resetting: Flags) -> list[Indices]:
        """Each player's action in every copy."""
        joint = {self.player: learner_actions}
        for seat, limits in self._thresholds.items():
            joint[seat] = limits.searchsorted(self._streams.uniform(), side="right")
        for seat in self._learners[0] if self._learners else ():
            name, count = f"the action of player_{seat}", self.game.shape[seat]
            joint[seat] = np.zeros(self.num_envs, np.intp)
            for index in np.flatnonzero(~resetting).tolist():
                action = self._learners[index][seat].act(self._seats[seat].copy())
                joint[seat][index] = discrete_index(name, action, count)
        return [joint[seat] for seat in range(len(joint))]

    def _teach_opponents(self, joint: list[Indices], resetting: Flags) -> None:
        for seat in self._learners[0]:
            feedback = self._action_rewards(seat, joint)
            actions, rewards = joint[seat].tolist(), self._payoffs[seat][self._cells].tolist()
            for index in np.flatnonzero(~resetting).tolist():
                learner, observation = self._learners[index][seat], self._seats[seat].copy()
                teach(learner, observation, actions[index], rewards[index], self.one_shot, feedback[index])

    def _action_rewards(self, seat: int, joint: list[Indices]) -> Floats:
        rewards = action_rewards(self.game, seat, joint)
        # With one player there is no other's action to give it a row for each copy.
        return rewards if rewards.ndim == 2 else np.tile(rewards, (self.num_envs, 1))

    @staticmethod
    def _clear(chosen: Flags, *arrays: NDArray[Any] | None) -> None:
        for array in arrays:
            if array is not None:
                array[chosen] = 0

    def _final_info(self, ended: Flags, feedback: Floats | None) -> Info:
        """What the ended episodes' last step would have returned, laid out as `SyncVectorEnv` does it."""
        observations = np.full(self.num_envs, None)
        observations[ended] = np.fromiter(self._observations[ended], object)
        final = _info(None if feedback is None else np.where(ended[:, None], feedback, 0.0), ended.copy())
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": final,
            "_final_info": ended.copy(),
        }

    def _checked_actions(self, actions: Any) -> Indices:
        array, count = np.asarray(actions), self.game.shape[self.player]
        if array.shape != (self.num_envs,) or array.dtype.kind not in "iu":
            raise ValueError(f"actions must be {self.num_envs} integers, not {reprlib.repr(actions)}")
        indices = array.astype(np.intp, copy=False)
        # Read as unsigned, a negative action is a huge one, so one pass finds both faults.
        if indices.view(np.uintp).max() >= count:
            wrong = ((array < 0) | (array >= count)).argmax()
            discrete_index(f"the action in copy {wrong}", array[wrong].item(), count)
        return indices

    def _checked_mask(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        chosen = np.array(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, not {reprlib.repr(mask)}")
        return chosen


def _info(feedback: Floats | None, present: Flags) -> Info:
    return {} if feedback is None else {"action_rewards": feedback, "_action_rewards": present}
