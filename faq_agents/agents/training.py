"""Real agents, stepped through a real PettingZoo environment."""

import dataclasses
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from faq_agents.agents.agent import Agent
from faq_agents.agents.loop import Loop
from faq_agents.agents.preparation import RewardCheck, as_played, game_of, seated_agents, take_up
from faq_agents.recordings.checkpoint import Checkpoint, count_shape
from faq_agents.recordings.recording import Recording, as_traces, checked_recording
from faq_agents.runs.seeds import Seed, whole_seed
from faq_agents.runs.steps import Records, record_steps, usual_records
from faq_env.support.checks import true_or_false
from faq_env.support.machine import check_ram


def train(
    env: ParallelEnv,
    agents: Mapping[str, Any],
    steps: int,
    records: Records | None = None,
    seed: Seed = None,
    *,
    count_play: bool = False,
    resume: Recording | None = None,
) -> Recording:
    """Let `agents` learn in `env` for `steps` rounds, and record them as one run from one start.

    An agent is an `Agent`, or any object with its `act`, `update` and `policy`.
    The agents learn in place, and episodes are reset as they end. `seed` gives the environment and
    each agent a new stream of its own. With `resume`, an earlier recording of `train`, the agents take up
    its last state and go on exactly as if it had not stopped.

    >>> import faq_agents, faq_env
    >>> env = faq_env.parallel_env("prisoners_dilemma")
    >>> agents = {name: faq_agents.FAQAgent(env.action_space(name)) for name in env.possible_agents}
    >>> train(env, agents, steps=1000, records=11, seed=0)
    <Recording of 'prisoners_dilemma': 1 starts × 1 runs, 11 records up to step 1,000>
    """
    game, seated = game_of(env), seated_agents(env, agents)
    checkpoint = None if resume is None else checked_recording("resume", resume).last_checkpoint("train")
    step = checkpoint.step if checkpoint else 0
    recorded = record_steps(steps, usual_records(game, 1) if records is None else records, after=step)
    last = step + int(steps)
    counting = true_or_false("count_play", count_play) or bool(checkpoint and checkpoint.counts.size)
    counts = np.zeros(math.prod(count_shape(game)) if counting else 0, np.int64)
    ours = [agent for agent in seated if isinstance(agent, Agent)]
    traced = [agent.rule.traces if isinstance(agent, Agent) else () for agent in seated]
    numbers = sum(
        (1 + len(names)) * math.prod(shape) for names, shape in zip(traced, game.policy_shapes, strict=True)
    )
    check_ram(len(recorded) * (numbers + len(counts)), f"{len(recorded):,} records", "keep fewer")
    if resume is None or checkpoint is None:
        seed, rules = whole_seed(seed), tuple(as_played(env, agent.rule.after(agent.steps)) for agent in ours)
    elif resume.game != game or seed not in (None, resume.seed) or checkpoint.counts.size != counts.size:
        raise ValueError(f"resume goes on with the game, seed and count_play of {resume!r}: change none")
    else:
        seed, rules = whole_seed(resume.seed), take_up(env, seated, resume, checkpoint)
        counts += checkpoint.counts[0]

    env_stream, *agent_streams = np.random.SeedSequence(seed).spawn(1 + len(seated))
    for agent, stream in zip(seated, agent_streams, strict=True):
        agent.reseed(stream, skip=step)
    watched = env if env is env.unwrapped else RewardCheck(env)
    loop = Loop(watched, seated, int(env_stream.generate_state(1)[0]), counts, checkpoint)

    paths = [
        {name: np.empty((1, 1, len(recorded), *shape)) for name in ("policies", *names)}
        for names, shape in zip(traced, game.policy_shapes, strict=True)
    ]
    recorded_counts = np.empty((len(recorded), len(counts)), np.int64)
    for record, gap in enumerate(np.diff(recorded, prepend=step).tolist()):
        loop.advance(gap)
        recorded_counts[record] = counts
        for policy, agent, path in zip(loop.policies(), seated, paths, strict=True):
            now = {"policies": policy} | getattr(agent, "slots", {})
            for trace, values in path.items():
                values[0, 0, record] = now[trace]
    loop.advance(int(last - recorded[-1]))

    traces = as_traces(paths)
    play_counts = recorded_counts.reshape(1, 1, -1, *count_shape(game)) if counts.size else None
    recording = Recording(game, recorded, traces.pop("policies"), traces, None, seed, play_counts)
    if len(ours) == len(seated):
        slots = tuple({name: values[None] for name, values in agent.slots.items()} for agent in ours)
        end = Checkpoint(last, slots, np.empty((1, 0), np.uint64), counts[None], **loop.position())
        recording = dataclasses.replace(recording, rules=rules, checkpoint=end)
    if isinstance(watched, RewardCheck) and watched.changed:
        warnings.warn(
            "a wrapper changed the rewards, so the recording has no rules and implies no flow", stacklevel=2
        )
        recording = dataclasses.replace(recording, rules=None)
    return recording if resume is None else resume.followed_by(recording)
