"""Fitting agents to an environment before `train`, and checking that it plays the game it names."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from faq_agents.agents.agent import Agent
from faq_agents.agents.guests import Guest
from faq_agents.identity.stored import check_same_rules
from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.recordings.recording import Recording
from faq_agents.rules.base import LearningRule
from faq_agents.rules.q_family import ENDED, Rule
from faq_env.games.any_game import AnyGame

Seated = list[Agent | Guest]


def take_up(
    env: ParallelEnv, seated: Seated, recording: Recording, checkpoint: Checkpoint
) -> tuple[LearningRule, ...]:
    """Give the agents the recording's last state, and return its rules, which must be theirs."""
    agents, recorded = [agent for agent in seated if isinstance(agent, Agent)], recording.rules or ()
    if len(agents) < len(seated):
        raise TypeError("resume gives each agent its last state, so every one must be an Agent")
    leads = [_lead(agent.rule, rule) for agent, rule in zip(agents, recorded, strict=True)]
    theirs = [as_played(env, agent.rule.after(lead)) for agent, lead in zip(agents, leads, strict=True)]
    rules = check_same_rules(recorded, theirs)
    for agent, slots, lead in zip(agents, checkpoint.slots, leads, strict=True):
        only_run = {name: values[0] for name, values in slots.items()}
        if env.unwrapped.one_shot and isinstance(agent.rule, Rule):
            only_run["following"] = np.array(ENDED)  # Files of format version 1 do not say so.
        agent.restore(only_run, lead + checkpoint.step)
    return rules


def _lead(present: LearningRule, recorded: LearningRule) -> int:
    """How many steps an agent had taken before its recording began, as far as its schedules show it."""
    pairs = zip(present.schedules.values(), recorded.schedules.values(), strict=False)
    return next((max(round(ours.steps[0] - theirs.steps[0]), 0) for ours, theirs in pairs), 0)


def as_played(env: ParallelEnv, rule: LearningRule) -> LearningRule:
    """In a one-shot game nothing follows a round, which is the case γ = 0."""
    if env.unwrapped.one_shot and rule.takes_states and "gamma" in vars(rule):
        return dataclasses.replace(rule, gamma=0.0)  # type: ignore[call-arg]
    return rule


def game_of(env: ParallelEnv) -> AnyGame:
    game = getattr(env.unwrapped, "game", None) if isinstance(env, ParallelEnv) else None
    if not isinstance(game, AnyGame):
        raise TypeError(
            f"env must come from faq_env.parallel_env, not {env!r}. "
            "In any other environment, call the agents' act and update in a plain loop"
        )
    if game.has_states and env.unwrapped.one_hot:
        raise ValueError("train records a policy for each observation's number, so make env without one_hot")
    return game


def seated_agents(env: ParallelEnv, agents: Mapping[str, Any]) -> Seated:
    """The agents in the order of the game's players, with their rules fitted to its payoffs."""
    names, game = env.possible_agents, game_of(env)
    if not isinstance(agents, Mapping) or set(agents) != set(names):
        raise ValueError(f"agents must be a dict with exactly the keys {names}, not {agents!r}")
    seated: Seated = []
    for player, (name, actions) in enumerate(zip(names, game.shape, strict=True)):
        agent, space = agents[name], env.action_space(name)
        if getattr(agent, "action_space", space) != space:
            raise ValueError(f"{name} plays in {space}, but its agent in {agent.action_space}")
        if not isinstance(agent, Agent):
            agent = Guest(name, agent, actions)
        elif agent.has_states and not game.has_states:
            raise ValueError(f"the agent of {name} has states, but {game!r} has none")
        elif game.has_states and agent.observation_space != env.observation_space(name):
            raise ValueError(
                f"{name} observes {env.observation_space(name)}, so give its agent that observation_space, "
                f"not {agent.observation_space}"
            )
        else:
            agent.rule = agent.rule.for_seat(game, player)
        if agent.needs_action_rewards and not env.unwrapped.full_feedback:
            raise ValueError(f"the agent of {name} needs action_rewards: make env with full_feedback=True")
        seated.append(agent)
    if len(set(map(id, agents.values()))) < len(names):
        raise ValueError("one agent sits in several seats: give each player an agent of its own")
    return seated


class RewardCheck(BaseParallelWrapper):
    """Notices when a user's wrapper pays something else than the game does."""

    changed = False

    def step(self, actions: dict[str, int]) -> Any:
        inner = self.unwrapped
        state, result = inner.game_state, super().step(actions)
        outcomes = inner.game.outcomes(state, np.ravel_multi_index(tuple(actions.values()), inner.game.shape))
        rewards = outcomes.rewards[:, outcomes.next_states == inner.game_state]
        self.changed |= rewards.ravel().tolist() != [result[1][name] for name in actions]
        return result
