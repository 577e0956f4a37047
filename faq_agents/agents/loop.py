"""The PettingZoo loop of `train`."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from faq_agents.agents.agent import Agent
from faq_agents.agents.loans import drawn_index
from faq_agents.agents.preparation import Seated
from faq_agents.recordings.checkpoint import Checkpoint, Counts, count_shape
from faq_env.envs.parallel import MatrixGameEnv
from faq_env.envs.rounds import FEEDBACK_KEYS
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats

ROUNDS_AT_ONCE = 4096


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
        # Our own environment, unwrapped, gives nothing that an agent needs to check.
        is_plain = type(env) is MatrixGameEnv and not self._game.has_states
        tables = [agent.bare_table() if isinstance(agent, Agent) else None for agent in seated]
        self._tables: list[Any] = tables if is_plain and None not in tables else []

    def advance(self, rounds: int) -> None:
        if not self._tables:
            self._advance_agents(rounds)
            return
        for done in range(0, rounds, ROUNDS_AT_ONCE):
            self._advance_tables(min(ROUNDS_AT_ONCE, rounds - done))

    def _advance_tables(self, rounds: int) -> None:
        """The same rounds as `_advance_agents` plays, without the agents' checks of their arguments."""
        env, counts, following = self._env, self._counts, None if self._inner.one_shot else 0
        agents: dict[str, Any] = dict(self._seats)
        learners = list(zip(agents, self._tables, strict=True))
        choosers = [
            (name, table, agents[name].take_draws(rounds), agents[name].rule) for name, table in learners
        ]
        actions, played = {}, 0
        try:
            while played < rounds:
                if not env.agents:
                    env.reset()
                for name, table, draws, rule in choosers:
                    actions[name] = drawn_index(table, 0, draws[played], rule)
                rewards = env.step(actions)[1]
                if counts is not None:
                    counts[tuple(actions.values())] += 1
                for name, table in learners:
                    table.learn(0, actions[name], rewards[name], following, None)
                played += 1
        finally:
            for agent in agents.values():
                agent.count_steps(played)

    def _advance_agents(self, rounds: int) -> None:
        env, seats, latest, counts = self._env, self._seats, self._latest, self._counts
        full_feedback, counts_states = self._inner.full_feedback, isinstance(self._game, StochasticGame)
        feedback = FEEDBACK_KEYS if self._game.has_states else FEEDBACK_KEYS[:1]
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
                    hindsight = [infos[name][key] for key in feedback]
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
