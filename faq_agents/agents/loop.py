"""The plain PettingZoo loop."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from faq_agents.agents.preparation import Seated
from faq_agents.recordings.checkpoint import Checkpoint, Counts, count_shape
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats


class Loop:
    """It counts play in `counts`, if that has cells. With a `checkpoint`, it goes on in the same episode."""

    def __init__(
        self, env: ParallelEnv, seated: Seated, seed: int, counts: Counts, checkpoint: Checkpoint | None
    ) -> None:
        self._env, self._inner, self._game = env, env.unwrapped, env.unwrapped.game
        self._seats = list(zip(env.possible_agents, seated, strict=True))
        self._counts = counts.reshape(count_shape(self._game)) if counts.size else None
        self._latest, _ = env.reset(seed=seed)
        if checkpoint is not None and checkpoint.states is not None:
            self._inner.game_state, self._inner.bookmark = checkpoint.states[0], checkpoint.episode
            self._latest = self._inner.observation_numbers()

    def advance(self, rounds: int) -> None:
        env, seats, latest, counts = self._env, self._seats, self._latest, self._counts
        full_feedback, counts_states = self._inner.full_feedback, isinstance(self._game, StochasticGame)
        for _ in range(rounds):
            observations = latest if env.agents else env.reset()[0]
            actions = {}
            for name, agent in seats:
                actions[name] = agent.act(observations[name])
            state = self._inner.game_state if counts_states else 0
            latest, rewards, terminations, _, infos = env.step(actions)
            if counts is not None and counts_states:
                counts[state, *actions.values(), self._inner.game_state % counts.shape[-1]] += 1
            elif counts is not None:
                counts[tuple(actions.values())] += 1
            for name, agent in seats:
                if full_feedback:
                    hindsight = infos[name]["action_rewards"], infos[name].get("action_observations")
                    agent.update(
                        observations[name],
                        actions[name],
                        rewards[name],
                        terminations[name],
                        latest[name],
                        *hindsight,
                    )
                else:
                    agent.update(
                        observations[name], actions[name], rewards[name], terminations[name], latest[name]
                    )
        self._latest = latest

    def policies(self) -> list[Floats]:
        """Each agent's, for every observation."""
        if not self._game.has_states:
            return [agent.policy(self._latest[name]) for name, agent in self._seats]
        each = zip(self._seats, self._game.observation_counts, strict=True)
        return [np.array([agent.policy(seen) for seen in range(count)]) for (_, agent), count in each]

    def position(self) -> dict[str, Any]:
        """The fields of a checkpoint that say where a game with states stands."""
        if not self._game.has_states:
            return {}
        return {"states": np.array([self._inner.game_state], np.int64), "episode": self._inner.bookmark}
