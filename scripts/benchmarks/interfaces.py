"""`train` and the environments, each beside its fastest peer."""

from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
from gymnasium.spaces import Discrete
from open_spiel.python import rl_environment, rl_tools
from open_spiel.python.algorithms.boltzmann_tabular_qlearner import BoltzmannQLearner

import faq_env
from benchmarks.timing import best_times, heading, row, some_game
from faq_agents import FAQAgent, QLearningAgent, train

TEMPERATURE = 0.1


def compare(name, peer_name, ours, our_count, theirs, their_count):
    our_time, their_time = np.divide(best_times([ours, theirs]), [our_count, their_count]) * 1e6
    row(name, peer_name, f"{our_time:.3g}", f"{their_time:,.4g}", f"{their_time / our_time:.1f}×")


def training(game):
    env = faq_env.parallel_env(game)
    their_env = rl_environment.Environment(pyspiel.create_matrix_game(*game.payoffs.tolist()))
    temperature = rl_tools.ConstantSchedule(TEMPERATURE)
    learners = [
        BoltzmannQLearner(p, n, 0.01, temperature_schedule=temperature) for p, n in enumerate(game.shape)
    ]

    def ours():
        # New agents each time, as values that have converged need no new weights.
        agents = {name: QLearningAgent(env.action_space(name), alpha=0.01) for name in env.possible_agents}
        train(env, agents, 30_000)

    def theirs():
        for _ in range(3000):
            time_step = their_env.reset()
            time_step = their_env.step([learner.step(time_step).action for learner in learners])
            for learner in learners:
                learner.step(time_step)

    name = f"`train`, {game.shape[0]}×{game.shape[1]}, per round"
    compare(name, "OpenSpiel's `BoltzmannQLearner`", ours, 30_000, theirs, 3000)


def parallel_steps():
    def play(env, rounds):
        env.reset()
        actions = {"player_0": 0, "player_1": 2}
        for _ in range(rounds):
            env.step(actions)

    ours = faq_env.parallel_env("rock_paper_scissors", max_cycles=10**9)
    theirs = pettingzoo.make("parallel", "classic/rps-v2", max_cycles=10**9)
    jobs = partial(play, ours, 100_000), 100_000, partial(play, theirs, 5000), 5000
    compare("`ParallelEnv.step`", "PettingZoo's rock-paper-scissors", *jobs)


def vector_steps(copies, opponents_learn=False):
    def play(envs, rounds):
        envs.reset(seed=0)
        actions = np.zeros(copies, np.int64)
        for _ in range(rounds):
            envs.step(actions)

    def opponents():
        return [FAQAgent(Discrete(2))] if opponents_learn else None

    def one_copy():
        return gymnasium.make("faq/MatrixGame-v0", opponents=opponents()).unwrapped

    ours = gymnasium.make_vec("faq/MatrixGame-v0", copies, opponents=opponents())
    theirs = gymnasium.vector.SyncVectorEnv([one_copy] * copies)
    jobs = partial(play, ours, 5000), 5000, partial(play, theirs, 101), 101
    what = "opponents that learn" if opponents_learn else "copies"
    compare(f"Vector environment, {copies:,} {what}, per step", "`SyncVectorEnv` over ours", *jobs)


def main():
    heading("Interface", "Peer", "Ours, µs", "Peer's", "Ratio")
    for game in (faq_env.load_game("prisoners_dilemma"), some_game(10, 10)):
        training(game)
    parallel_steps()
    for copies in (1024, 16):
        vector_steps(copies)
    vector_steps(1024, opponents_learn=True)
