"""A game as a PettingZoo parallel environment."""

import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from faq_env.envs.observations import Observation, encode, observation_space, one_hot_space, seat_space
from faq_env.envs.rendering.modes import RENDER_METADATA, Frame, checked_render_mode, render_round
from faq_env.envs.rounds import Referee, Round, has_chance, no_feedback
from faq_env.formats.loading import GameLike, load_game, repeated
from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game, action_rewards
from faq_env.support.checks import discrete_index, true_or_false, whole_number

Memory = int | Sequence[int] | None
Infos = dict[str, dict[str, Any]]

NO_EPISODE = "the episode has ended or has not begun: call reset() before step()"
DEFAULT_CYCLES = 100


def agent_names(game: AnyGame) -> list[str]:
    return [f"player_{player}" for player in range(game.players)]


def game_to_play(game: GameLike, memory: Memory) -> AnyGame:
    return load_game(game) if memory is None else repeated(game, memory)


def episode_length(max_cycles: int | None, max_episode_steps: int | None) -> int:
    """The rounds in an episode, from our argument and Gymnasium's, in which −1 means none."""
    limits = [] if max_cycles is None else [whole_number("max_cycles", max_cycles, least=1)]
    if max_episode_steps not in (None, -1):
        limits.append(whole_number("max_episode_steps", max_episode_steps, least=1))
    return min(limits, default=DEFAULT_CYCLES)


def check_bookmark(place: Any) -> None:
    if not isinstance(place, dict) or place.keys() != {"rounds", "ended", "generator"}:
        raise ValueError(f"an episode's bookmark must hold rounds, ended and generator, not {place!r}")
    whole_number("rounds", place["rounds"])
    np.random.default_rng(0).bit_generator.state = place["generator"]  # NumPy checks it.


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

    The agents are `player_0`, `player_1`, … Without states, each observes only its own seat, one-hot. After
    `max_cycles` rounds the episode is truncated, never terminated, so learners keep bootstrapping.
    `one_shot` terminates it after one round instead. `full_feedback` adds `info["action_rewards"]`, what
    each of the player's own actions would have earned, which is all zeros at a reset.

    In a game with states, or with a `memory`, observations are `Discrete`, or vectors if `one_hot`. Every
    reset draws a first state, and full feedback adds `info["action_observations"]` too.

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
        *,
        memory: Memory = None,
        one_hot: bool = False,
    ) -> None:
        self.game = game_to_play(game, memory)
        self.max_cycles = max_cycles
        self.one_shot = true_or_false("one_shot", one_shot)
        self.full_feedback = true_or_false("full_feedback", full_feedback)
        self.one_hot = true_or_false("one_hot", one_hot)
        self.render_mode = checked_render_mode(render_mode)

        players = self.game.players
        self.possible_agents = agent_names(self.game)
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: observation_space(self.game, player, self.one_hot)
            for player, agent in enumerate(self.possible_agents)
        }
        self.action_spaces: dict[str, Discrete] = {
            agent: Discrete(count) for agent, count in zip(self.possible_agents, self.game.shape, strict=True)
        }

        self._action_counts = dict(zip(self.possible_agents, self.game.shape, strict=True))
        self._turns = tuple(self._action_counts.items())
        # A table needs no referee, and reading it directly is several times as fast.
        self._table = self.game if isinstance(self.game, Game) else None
        if self._table:
            seats, payoffs = np.eye(players, dtype=np.float32), self._table.payoffs.reshape(players, -1)
            self._players = tuple(zip(self.possible_agents, seats, payoffs, strict=True))
        self._referee, self._has_chance = Referee(self.game), has_chance(self.game)
        # Copying a dict is quicker than filling one.
        self._flags = tuple(dict.fromkeys(self.possible_agents, flag) for flag in (False, True))
        self._rounds = 0
        self._last_cell, self._last_draw = 0, 0.0
        self._state = self._last_state = 0
        self._seen = [0] * players
        self.np_random = np.random.default_rng()

    @property
    def game_state(self) -> int:
        """The number of the present state. It may be assigned."""
        return self._state

    @game_state.setter
    def game_state(self, state: int) -> None:
        self._state = discrete_index("game_state", state, self.game.states)
        self._seen = [int(self.game.observe(player, self._state)) for player in range(self.game.players)]

    @property
    def bookmark(self) -> dict[str, Any]:
        """Where the episode and its random numbers stand, as plain values. It may be assigned."""
        return {
            "rounds": self._rounds,
            "ended": not self.agents,
            "generator": self.np_random.bit_generator.state,
        }

    @bookmark.setter
    def bookmark(self, place: dict[str, Any]) -> None:
        check_bookmark(place)
        self._rounds, self.np_random.bit_generator.state = place["rounds"], place["generator"]
        self.agents = [] if place["ended"] else self.possible_agents.copy()

    @cached_property
    def state_space(self) -> Box:
        return one_hot_space(self.game.states) if self.game.has_states else seat_space(self.game.players)

    def observation_space(self, agent: str) -> Box | Discrete:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Begin an episode. `seed` seeds the action spaces, and `np_random`.

        That decides the first state and the transitions, and wrappers such as SuperSuit's draw from it too.
        """
        if seed is not None:
            sequence = np.random.SeedSequence(whole_number("seed", seed))
            *space_seeds, chance_seed = sequence.generate_state(self.game.players + 1).tolist()
            for space, space_seed in zip(self.action_spaces.values(), space_seeds, strict=True):
                space.seed(space_seed)
            self.np_random = np.random.default_rng(chance_seed)
        self.agents = self.possible_agents.copy()
        self._rounds = 0
        if self._table:
            observations = {agent: seat.copy() for agent, seat, _ in self._players}
        else:
            self.game_state = int(self.game.first_states(self.np_random.random()))
            observations = {agent: self.observation(agent) for agent in self.agents}
        return observations, {
            agent: no_feedback(self.game, (count,)) if self.full_feedback else {}
            for agent, count in self._turns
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

        if self._table is None:
            observations, rewards, infos = self._change_state(cell)
        else:
            observations, rewards, infos = {}, {}, {}
            for agent, seat, payoffs in self._players:
                observations[agent] = seat.copy()
                rewards[agent] = payoffs.item(cell)
                infos[agent] = {}
            if self.full_feedback:
                joint = [operator.index(actions[agent]) for agent in self.possible_agents]
                for player, info in enumerate(infos.values()):
                    info["action_rewards"] = action_rewards(self._table, player, joint)
        terminations, truncations = self._flags[terminated].copy(), self._flags[truncated].copy()
        if terminated or truncated:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def observation(self, agent: str) -> Observation:
        """What `agent` sees in the present state."""
        player = self.possible_agents.index(agent)
        if self._table:
            return self._players[player][1].copy()
        return encode(self.observation_spaces[agent], self._seen[player])

    def observation_numbers(self) -> dict[str, int]:
        """The number of each agent's observation, whatever its space."""
        return dict(zip(self.possible_agents, self._seen, strict=True))

    def state(self) -> Observation:
        """The present state, one-hot. A game without states gives a vector of ones."""
        if self.game.has_states:
            return encode(self.state_space, self._state)
        return np.ones(self.game.players, np.float32)

    def render(self) -> Frame:
        """The last round: as text in "ansi" mode, printed in "human" mode, or as a picture in "rgb_array"."""
        last = Round(self._last_state if self._rounds else self._state, self._last_cell, self._last_draw)
        return render_round(self.game, self.render_mode, self._rounds, last)

    def check_action(self, agent: str, action: Any) -> None:
        """Raise a ValueError unless `agent` may play `action`."""
        discrete_index(f"the action of {agent}", action, self._action_counts[agent])

    def _change_state(self, cell: int) -> tuple[dict[str, Observation], dict[str, float], Infos]:
        state = self._last_state = self._state
        draw = self._last_draw = self.np_random.random() if self._has_chance else 0.0
        self._state, earned, self._seen = self._referee.play(state, cell, draw)
        observations, rewards, infos = {}, {}, {}
        for player, (agent, space) in enumerate(self.observation_spaces.items()):
            observations[agent] = encode(space, self._seen[player])
            rewards[agent] = earned[player]
            infos[agent] = self._referee.alternatives(player, state, cell, draw) if self.full_feedback else {}
        return observations, rewards, infos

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
