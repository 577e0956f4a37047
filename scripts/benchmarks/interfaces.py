"""`train`, the environments and `trajectory`, each beside its fastest peer."""

from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
from gymnasium.spaces import Discrete
from open_spiel.python import rl_environment, rl_tools
from open_spiel.python.algorithms.boltzmann_tabular_qlearner import BoltzmannQLearner
from open_spiel.python.egt import dynamics
from scipy.integrate import solve_ivp

import faq_env
from benchmarks.timing import best_times, heading, row, some_game
from faq_agents import FAQAgent, QLearningAgent, random_starts, train
from faq_analysis import ReplicatorEntropy

ACCURACY = 1e-8
TEMPERATURE = 0.1
TIMES = np.linspace(0, 1, 11)


def compare(name, peer_name, ours, our_count, theirs, their_count):
    our_time, their_time = np.divide(best_times([ours, theirs]), [our_count, their_count]) * 1e6
    row(name, peer_name, f"{our_time:.3g}", f"{their_time:,.4g}", f"{their_time / our_time:.1f}×")


def training(game):
    env = faq_env.parallel_env(game)
    agents = {name: QLearningAgent(env.action_space(name), alpha=0.01) for name in env.possible_agents}
    their_env = rl_environment.Environment(pyspiel.create_matrix_game(*game.payoffs.tolist()))
    temperature = rl_tools.ConstantSchedule(TEMPERATURE)
    learners = [
        BoltzmannQLearner(p, n, 0.01, temperature_schedule=temperature) for p, n in enumerate(game.shape)
    ]

    def theirs():
        for _ in range(3000):
            time_step = their_env.reset()
            time_step = their_env.step([learner.step(time_step).action for learner in learners])
            for learner in learners:
                learner.step(time_step)

    name = f"`train`, {game.shape[0]}×{game.shape[1]}, per round"
    compare(
        name, "OpenSpiel's `BoltzmannQLearner`", partial(train, env, agents, 30_000), 30_000, theirs, 3000
    )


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


def trajectories(game, count):
    """The peer gets its fastest method, at the loosest tolerance that keeps 20 starts within 1e-8."""
    starts = random_starts(game, count, seed=0)
    flow = ReplicatorEntropy(game, TEMPERATURE)
    velocity = dynamics.MultiPopulationDynamics(
        game.payoffs, partial(dynamics.boltzmannq, temperature=TEMPERATURE)
    )
    sample = starts[:20]

    def theirs(method, tolerance):
        options = {"t_eval": TIMES, "rtol": tolerance, "atol": tolerance * 1e-2}
        paths = (
            solve_ivp(lambda _, x: velocity(x), (0, 1), np.hstack(start), method, **options)
            for start in sample
        )
        return np.array([path.y.T for path in paths])

    exact = theirs("DOP853", 1e-13)
    peers = [
        next(
            job
            for power in range(7, 14)
            for job in [partial(theirs, method, 10.0**-power)]
            if abs(job() - exact).max() < ACCURACY
        )
        for method in ("DOP853", "LSODA")
    ]
    ours = partial(flow.trajectory, starts, TIMES)
    if abs(np.concatenate(ours(), axis=-1) - exact_paths(game, starts)).max() > ACCURACY:
        raise SystemExit("some start's trajectory is not within 1e-8")
    name = f"`trajectory`, {game.shape[0]}×{game.shape[1]}, {count:,} starts, per start"
    fastest = peers[np.argmin(best_times(peers, repeats=1))]
    compare(name, "OpenSpiel's `boltzmannq` under `solve_ivp`", ours, count, fastest, len(sample))


def exact_paths(game, starts):
    """Every start's path by another method, with steps so short that the worst is far within 1e-8."""
    cut, (row_payoffs, column_payoffs) = game.shape[0], game.payoffs / TEMPERATURE

    def policies(logits):
        return [own / own.sum(axis=0) for own in np.split(np.exp(logits), [cut])]

    def rates(_, flat):
        logits = flat.reshape(-1, len(starts))
        x, y = policies(logits)
        return (np.vstack([row_payoffs @ y, column_payoffs.T @ x]) - logits).ravel()

    initial = np.log([np.hstack(start) for start in starts]).T
    solved = solve_ivp(rates, (0, 1), initial.ravel(), "DOP853", TIMES, rtol=1e-13, atol=1e-13, max_step=4e-3)
    return np.vstack(policies(solved.y.reshape(*initial.shape, -1))).transpose(1, 2, 0)


def main():
    heading("Interface", "Peer", "Ours, µs", "Peer's", "Ratio")
    for game in (faq_env.load_game("prisoners_dilemma"), some_game(10, 10)):
        training(game)
    parallel_steps()
    for copies in (1024, 16):
        vector_steps(copies)
    vector_steps(1024, opponents_learn=True)
    pennies = faq_env.load_game("matching_pennies")
    for game, count in ((pennies, 10_000), (some_game(10, 10), 10_000), (pennies, 20)):
        trajectories(game, count)
