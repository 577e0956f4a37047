"""Fitting agents to an environment before `train`, and checking that it plays the game it names."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from faq_agents.agents.agent import Agent
from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.recording import Recording
from faq_agents.rules.q_family import Rule
from faq_agents.rules.stored import check_same_rules
from faq_env.games.game import Game
from faq_env.support.layout import Layout


def take_up(
    env: ParallelEnv, seated: list[Agent], recording: Recording, checkpoint: Checkpoint
) -> tuple[Rule, ...]:
    """Give the agents the recording's last state, and return its rules, which must be theirs."""
    recorded = recording.rules or ()
    leads = [_lead(agent.rule, rule) for agent, rule in zip(seated, recorded, strict=True)]
    theirs = [as_played(env, agent.rule.after(lead)) for agent, lead in zip(seated, leads, strict=True)]
    rules = check_same_rules(recorded, theirs)
    memories = Layout(recording.game.shape).split(checkpoint.memory[0])
    for agent, memory, lead in zip(seated, memories, leads, strict=True):
        agent.restore(memory, lead + checkpoint.step, terminated=env.unwrapped.one_shot)
    return rules


def _lead(own: Rule, recorded: Rule) -> int:
    """How many steps an agent had taken before its recording began, as far as its schedules show it."""
    pairs = zip(own.schedules.values(), recorded.schedules.values(), strict=False)
    return next((max(round(ours.steps[0] - theirs.steps[0]), 0) for ours, theirs in pairs), 0)


def as_played(env: ParallelEnv, rule: Rule) -> Rule:
    """In a one-shot game nothing follows a round, which is the case γ = 0."""
    return dataclasses.replace(rule, gamma=0.0) if env.unwrapped.one_shot else rule


def game_of(env: ParallelEnv) -> Game:
    game = getattr(env.unwrapped, "game", None) if isinstance(env, ParallelEnv) else None
    if not isinstance(game, Game):
        raise TypeError(
            f"env must come from faq_env.parallel_env, not {env!r}. "
            "In any other environment, call the agents' act and update in a plain loop"
        )
    return game


def seated_agents(env: ParallelEnv, agents: Mapping[str, Agent]) -> list[Agent]:
    """The agents in the order of the game's players."""
    names = env.possible_agents
    if not isinstance(agents, Mapping) or set(agents) != set(names):
        raise ValueError(f"agents must be a dict with exactly the keys {names}, not {agents!r}")
    for name, agent in agents.items():
        if not isinstance(agent, Agent):
            raise TypeError(f"agents[{name!r}] must be an Agent, not {agent!r}")
        if agent.action_space != env.action_space(name):
            raise ValueError(
                f"{name} plays in {env.action_space(name)}, but its agent in {agent.action_space}"
            )
        if agent.q_values.ndim != 1:
            raise ValueError(f"the agent of {name} has states, and recordings are of stateless learners")
        if agent.needs_action_rewards and not env.unwrapped.full_feedback:
            raise ValueError(f"the agent of {name} needs action_rewards: make env with full_feedback=True")
    if len(set(map(id, agents.values()))) < len(names):
        raise ValueError("one agent sits in several seats: give each player an agent of its own")
    return [agents[name] for name in names]


class RewardCheck(BaseParallelWrapper):
    """Notices when a user's wrapper pays something else than the game does."""

    changed = False

    def step(self, actions: dict[str, int]) -> Any:
        result = super().step(actions)
        payoffs = self.unwrapped.game.payoffs[:, *actions.values()].tolist()
        self.changed |= payoffs != [result[1][name] for name in actions]
        return result
