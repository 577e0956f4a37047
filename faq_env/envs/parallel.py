"""A game as a PettingZoo parallel environment."""

import operator
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from faq_env.envs.rendering import RENDER_METADATA, Frame, checked_render_mode, render_round
from faq_env.formats.loading import GameLike, load_stateless_game
from faq_env.games.game import Game, action_rewards
from faq_env.support.checks import discrete_index, true_or_false, whole_number

Observation = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]

NO_EPISODE = "the episode has ended or has not begun: call reset() before step()"
DEFAULT_CYCLES = 100


def agent_names(game: Game) -> list[str]:
    return [f"player_{player}" for player in range(game.players)]


def seat_space(players: int) -> Box:
    """The observation space. Discrete(1) would break the networks of TorchRL, Tianshou and RLlib."""
    return Box(0, 1, (players,), np.float32)


def is_seat_space(space: object) -> bool:
    return isinstance(space, Box) and space == seat_space(space.low.size)


def episode_length(max_cycles: int | None, max_episode_steps: int | None) -> int:
    """The rounds in an episode, from our argument and Gymnasium's, in which −1 means none."""
    limits = [] if max_cycles is None else [whole_number("max_cycles", max_cycles, least=1)]
    if max_episode_steps not in (None, -1):
        limits.append(whole_number("max_episode_steps", max_episode_steps, least=1))
    return min(limits, default=DEFAULT_CYCLES)


class EpisodeLength:
    """An environment's `max_cycles`, checked whenever it is assigned."""

    @property
    def max_cycles(self) -> int:
        """The number of rounds in an episode. It may be assigned."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self._max_cycles = whole_number("max_cycles", rounds, least=1)


class MatrixGameEnv(EpisodeLength, ParallelEnv):
    """Repeated play of one game, in which all players move at once.

    The agents are `player_0`, `player_1`, … Each observes only its own seat, one-hot. After
    `max_cycles` rounds the episode is truncated, never terminated, so learners keep bootstrapping.
    `one_shot` terminates it after one round instead. `full_feedback` adds `info["action_rewards"]`, what
    each of the player's own actions would have earned, which is all zeros at a reset.

    >>> env = MatrixGameEnv("prisoners_dilemma")
    >>> observations, infos = env.reset(seed=0)
    >>> env.step({"player_0": 0, "player_1": 1})[1]
    {'player_0': 0.0, 'player_1': 5.0}
    """

    metadata = {"name": "matrix_game_v0", **RENDER_METADATA}  # noqa: RUF012

    def __init__(
        self,
        game: GameLike = "prisoners_dilemma",
        max_cycles: int = DEFAULT_CYCLES,
        one_shot: bool = False,
        full_feedback: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.game = load_stateless_game(game)
        self.max_cycles = max_cycles
        self.one_shot = true_or_false("one_shot", one_shot)
        self.full_feedback = true_or_false("full_feedback", full_feedback)
        self.render_mode = checked_render_mode(render_mode)

        players = self.game.players
        self.possible_agents = agent_names(self.game)
        self.agents: list[str] = []
        self.observation_spaces = {agent: seat_space(players) for agent in self.possible_agents}
        self.action_spaces: dict[str, Discrete] = {
            agent: Discrete(count) for agent, count in zip(self.possible_agents, self.game.shape, strict=True)
        }
        self.state_space = Box(0, 1, (players,), np.float32)

        self._action_counts = dict(zip(self.possible_agents, self.game.shape, strict=True))
        self._turns = tuple(self._action_counts.items())
        seats, payoffs = np.eye(players, dtype=np.float32), self.game.payoffs.reshape(players, -1)
        self._players = tuple(zip(self.possible_agents, seats, payoffs, strict=True))
        # Copying a dict is quicker than filling one.
        self._flags = tuple(dict.fromkeys(self.possible_agents, flag) for flag in (False, True))
        self._rounds = 0
        self._last_cell = 0
        self.np_random = np.random.default_rng()

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Begin an episode. The game has no chance in it, so `seed` serves only others.

        It seeds the action spaces, and `np_random`, from which wrappers such as SuperSuit's draw.
        """
        if seed is not None:
            sequence = np.random.SeedSequence(whole_number("seed", seed))
            *space_seeds, wrapper_seed = sequence.generate_state(self.game.players + 1).tolist()
            for space, space_seed in zip(self.action_spaces.values(), space_seeds, strict=True):
                space.seed(space_seed)
            self.np_random = np.random.default_rng(wrapper_seed)
        self.agents = self.possible_agents.copy()
        self._rounds = 0
        observations = {agent: seat.copy() for agent, seat, _ in self._players}
        return observations, {
            agent: {"action_rewards": np.zeros(count)} if self.full_feedback else {}
            for agent, count in self._action_counts.items()
        }

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one round. Everything returned is new, because wrappers write into it."""
        if not self.agents:
            raise RuntimeError(NO_EPISODE)
        cell = self._last_cell = self._cell(actions)
        self._rounds += 1
        terminated = self.one_shot
        truncated = self._rounds >= self._max_cycles and not terminated

        observations, rewards = {}, {}
        infos: Infos = {}
        for agent, seat, payoffs in self._players:
            observations[agent] = seat.copy()
            rewards[agent] = payoffs.item(cell)
            infos[agent] = {}
        terminations, truncations = self._flags[terminated].copy(), self._flags[truncated].copy()
        if self.full_feedback:
            joint = [operator.index(actions[agent]) for agent in self.possible_agents]
            for player, info in enumerate(infos.values()):
                info["action_rewards"] = action_rewards(self.game, player, joint)
        if terminated or truncated:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def state(self) -> Observation:
        return np.ones(self.game.players, np.float32)

    def render(self) -> Frame:
        """The last round: as text in "ansi" mode, printed in "human" mode, or as a picture in "rgb_array"."""
        return render_round(self.game, self.render_mode, self._rounds, self._last_cell)

    def check_action(self, agent: str, action: Any) -> None:
        """Raise a ValueError unless `agent` may play `action`."""
        discrete_index(f"the action of {agent}", action, self._action_counts[agent])

    def _cell(self, actions: dict[str, Any]) -> int:
        """The joint action's place in a flattened payoff table."""
        cell = 0
        try:
            for agent, count in self._turns:
                action = actions[agent]
                if type(action) is not int:
                    action = operator.index(action)
                if not 0 <= action < count:
                    break
                cell = cell * count + action
            else:
                if len(actions) == len(self._action_counts):
                    return cell
        except (LookupError, TypeError):
            pass
        # Only a bad call comes this far, so naming its cause costs the good ones nothing.
        if isinstance(actions, dict):
            for agent in self.agents:
                if agent not in actions:
                    raise ValueError(f"the action of {agent} is missing from {actions!r}")
                self.check_action(agent, actions[agent])
        raise ValueError(f"actions must be a dict with exactly the keys {self.agents}, not {actions!r}")


parallel_env = MatrixGameEnv
