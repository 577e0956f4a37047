"""Many copies of one seat of a game, stepped together in NumPy."""

import copy
import reprlib
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from faq_env.envs.observations import Observation, encode, observation_space
from faq_env.envs.opponents.batches import LearnerCopies
from faq_env.envs.opponents.seating import (
    CopyStreams,
    Opponents,
    draw_seed,
    opponents_generator,
    seat_opponents,
)
from faq_env.envs.parallel import NO_EPISODE, EpisodeLength, Memory, episode_length, game_to_play
from faq_env.envs.rendering.modes import RENDER_METADATA, checked_render_mode, render_round
from faq_env.envs.rounds import Feedback, Round, alternatives, no_feedback, play
from faq_env.formats.loading import GameLike
from faq_env.games.game import Game, action_rewards
from faq_env.support.arrays import Floats, Indices, picked, thresholds
from faq_env.support.checks import discrete_index, one_of, true_or_false, whole_number
from faq_env.support.machine import check_ram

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
        *,
        memory: Memory = None,
        one_hot: bool = False,
    ) -> None:
        self.num_envs = copies = whole_number("num_envs", num_envs, least=1)
        if copies > MAX_COPIES:
            raise ValueError(f"num_envs must be at most {MAX_COPIES:,}, not {copies:,}")
        self.game = game_to_play(game, memory)
        self.player = discrete_index("player", player, self.game.players)
        self.max_cycles = episode_length(max_cycles, max_episode_steps)
        self.one_shot = true_or_false("one_shot", one_shot)
        self.full_feedback = true_or_false("full_feedback", full_feedback)
        self.one_hot = true_or_false("one_hot", one_hot)
        self.render_mode = checked_render_mode(render_mode)
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}

        if self.one_hot:
            numbers = 2 * copies * self.game.observation_counts[self.player]
            check_ram(numbers, "the one-hot observations", "use fewer copies, or leave out one_hot")
        self.single_observation_space = observation_space(self.game, self.player, self.one_hot)
        self.single_action_space = Discrete(self.game.shape[self.player])
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)

        seated = seat_opponents(self.game, self.player, opponents)
        self._thresholds = {
            seat: thresholds(one) for seat, one in seated.items() if isinstance(one, np.ndarray)
        }
        # Copied together, so that one agent in two seats stays one agent within each copy.
        learners = {seat: one for seat, one in seated.items() if not isinstance(one, np.ndarray)}
        copied = [copy.deepcopy(learners) for _ in range(copies)] if learners else []
        by_agent = {id(one): LearnerCopies([each[seat] for each in copied]) for seat, one in learners.items()}
        self._learners = {seat: by_agent[id(one)] for seat, one in learners.items()}
        self.opponents = tuple(
            list(self._learners[seat].learners) if seat in learners else one for seat, one in seated.items()
        )

        self._seats = np.eye(self.game.players, dtype=np.float32)
        self._seat_rows = np.tile(self._seats[self.player], (copies, 1))
        # Reading a table directly is several times as fast as asking for its outcomes.
        self._table = self.game if isinstance(self.game, Game) else None
        self._every_copy = np.arange(copies)
        self._states = np.zeros(copies, np.intp)
        self._rounds = np.zeros(copies, np.int64)
        self._last = Round(self._states, self._states, np.zeros(copies))
        self._ended = np.zeros(copies, bool)
        self._begun = False
        self._streams = CopyStreams(copies)
        self._reseed(np.random.default_rng(), ~self._ended)

    @property
    def game_state(self) -> Indices:
        """The number of each copy's present state. It may be assigned: one number, or one each."""
        return self._states.copy()

    @game_state.setter
    def game_state(self, states: Any) -> None:
        each = np.full(self.num_envs, states) if np.ndim(states) == 0 else states
        self._states = self._checked_indices("state", each, self.game.states).copy()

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
        if self.game.has_states:
            self._restart(chosen, self._reset_generator.random(self.num_envs))
        shape = (self.num_envs, self.game.shape[self.player])
        return self._observations(), _info(
            no_feedback(self.game, shape) if self.full_feedback else {}, chosen
        )

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, Info]:
        """Play one round in every copy. Everything returned is new, because wrappers write into it."""
        if not self._begun:
            raise RuntimeError(NO_EPISODE)
        learner_actions = self._checked_indices("action", actions, self.game.shape[self.player])
        # A copy whose episode has ended spends this step on its reset, and plays no round.
        resetting = self._ended
        any_resetting = np.count_nonzero(resetting) > 0
        if any_resetting and self.autoreset_mode is AutoresetMode.DISABLED:
            raise RuntimeError(
                f"the episode of copy {resetting.argmax()} has ended: "
                "call reset(options={'reset_mask': …}) before step()"
            )

        playing = np.flatnonzero(~resetting) if any_resetting else self._every_copy
        joint = self._joint_actions(learner_actions, playing)
        cells = joint[0].copy()
        for count, played in zip(self.game.shape[1:], joint[1:], strict=True):
            cells *= count
            cells += played
        earned = self._play(cells)
        rewards = earned[self.player]
        # Drawn at every step, so that one copy's reset does not shift the others' numbers.
        first_draws = None if self._table else self._streams.uniform()
        if self._learners:
            self._teach_opponents(joint, earned, playing)
        feedback = self._feedback(self.player, joint) if self.full_feedback else {}
        self._rounds += 1
        if any_resetting:
            self._restart(resetting, first_draws)
            _clear(resetting, rewards, self._rounds, *feedback.values())

        ended = self._rounds >= (1 if self.one_shot else self._max_cycles)
        never = np.zeros(self.num_envs, bool)
        if self.render_mode == "human":
            self.render()
        info: Info = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended.copy()
        elif ended.any():
            info = self._final_info(ended, feedback)
            self._restart(ended, first_draws)
            _clear(ended, self._rounds, *feedback.values())
        if feedback:
            info |= _info(feedback, ~never)
        terminations, truncations = (ended, never) if self.one_shot else (never, ended)
        return self._observations(), rewards, terminations, truncations, info

    def render(self) -> tuple[Any, ...]:
        """Each copy's last round."""
        states = np.where(self._rounds > 0, self._last.state, self._states)
        lasts = map(Round, states.tolist(), self._last.cell.tolist(), self._last.draw.tolist())
        return tuple(
            render_round(self.game, self.render_mode, rounds, last)
            for rounds, last in zip(self._rounds.tolist(), lasts, strict=True)
        )

    def _play(self, cells: Indices) -> dict[int, Floats]:
        """Move every copy on by a round, and return the rewards of the players that learn."""
        seats = (self.player, *self._learners)
        if self._table:
            self._last = Round(self._states, cells, self._last.draw)
            return {seat: self._table.payoffs[seat].take(cells) for seat in seats}
        self._last = Round(self._states, cells, self._streams.uniform())
        self._states, rewards = play(self.game, self._last)
        return {seat: rewards[seat].copy() for seat in seats}

    def _restart(self, chosen: Flags, draws: Floats | None) -> None:
        if draws is not None:
            self._states = np.where(chosen, self.game.first_states(draws), self._states)

    def _observations(self) -> Observation:
        if self._table:
            return self._seat_rows.copy()
        return encode(self.single_observation_space, self.game.observe(self.player, self._states))

    def _seen_by_opponent(self, seat: int, states: Indices, playing: Indices) -> NDArray[Any]:
        if self._table:
            return self._seats[seat : seat + 1].repeat(len(playing), axis=0)
        return self.game.observe(seat, states[playing])

    def _reseed(self, source: np.random.Generator, chosen: Flags) -> None:
        generator = opponents_generator(source)
        self._streams.assign(generator, chosen)
        self._reset_generator = generator.spawn(1)[0]
        for index in np.flatnonzero(chosen).tolist() if self._learners else ():
            for opponent in self._learners.values():
                opponent.learners[index].reseed(draw_seed(generator))
        if chosen.all():
            self.action_space.seed(draw_seed(generator))

    def _joint_actions(self, learner_actions: Indices, playing: Indices) -> list[Indices]:
        """Each player's action in every copy."""
        joint = {self.player: learner_actions}
        for seat, limits in self._thresholds.items():
            draws = self._streams.uniform()
            if limits.ndim == 1:
                joint[seat] = limits.searchsorted(draws, side="right")
            else:
                joint[seat] = picked(limits[self.game.observe(seat, self._states)], draws)
        for seat, opponent in self._learners.items():
            name, count = f"the action of player_{seat}", self.game.shape[seat]
            joint[seat] = np.zeros(self.num_envs, np.intp)
            if playing.size:
                seen = self._seen_by_opponent(seat, self._states, playing)
                joint[seat][playing] = opponent.act(playing, seen, name, count)
        return [joint[seat] for seat in range(len(joint))]

    def _teach_opponents(self, joint: list[Indices], rewards: dict[int, Floats], playing: Indices) -> None:
        for seat, opponent in self._learners.items() if playing.size else ():
            feedback = self._feedback(seat, joint) if opponent.needs_action_rewards() else {}
            before = self._seen_by_opponent(seat, self._last.state, playing)
            after = self._seen_by_opponent(seat, self._states, playing)
            step = before, joint[seat][playing], rewards[seat][playing], self.one_shot, after
            opponent.update(playing, step, {key: rows[playing] for key, rows in feedback.items()})

    def _feedback(self, seat: int, joint: list[Indices]) -> Feedback:
        # With one player there is no other's action to give the table a row for each copy.
        if self._table and len(joint) > 1:
            return {"action_rewards": action_rewards(self._table, seat, joint)}
        return alternatives(self.game, seat, self._last)

    def _final_info(self, ended: Flags, feedback: Feedback) -> Info:
        """What the ended episodes' last step would have returned, laid out as `SyncVectorEnv` does it."""
        observations = np.full(self.num_envs, None)
        observations[ended] = np.fromiter(self._observations()[ended], object)
        final = _info({key: np.where(ended[:, None], rows, 0) for key, rows in feedback.items()}, ended)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": final,
            "_final_info": ended.copy(),
        }

    def _checked_indices(self, kind: str, values: Any, count: int) -> Indices:
        array = np.asarray(values)
        if array.shape != (self.num_envs,) or array.dtype.kind not in "iu":
            raise ValueError(f"{kind}s must be {self.num_envs} integers, not {reprlib.repr(values)}")
        indices = array.astype(np.intp, copy=False)
        # Read as unsigned, a negative number is a huge one, so one pass finds both faults.
        if indices.view(np.uintp).max() >= count:
            wrong = ((array < 0) | (array >= count)).argmax()
            discrete_index(f"the {kind} in copy {wrong}", array[wrong].item(), count)
        return indices

    def _checked_mask(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        chosen = np.array(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, not {reprlib.repr(mask)}")
        return chosen


def _clear(chosen: Flags, *arrays: NDArray[Any]) -> None:
    for array in arrays:
        array[chosen] = 0


def _info(feedback: Feedback, present: Flags) -> Info:
    info: Info = {}
    for key, rows in feedback.items():
        info[key], info[f"_{key}"] = rows, present.copy()
    return info
