"""Flows and the mean field beside the same equations in Diffrax.

For paths, Diffrax gets the loosest tolerance that keeps its worst start within the case's limit, and for the
others our own. It is timed with the faster of its two methods, without compiling.
"""

from functools import partial

import numpy as np

from benchmarks.peers import diffrax_baseline as peer
from benchmarks.timing import best_times, heading, row
from faq_agents import QLearning, initial_q_values
from faq_analysis import MeanField, ReplicatorEntropy, basins, lyapunov_exponents, phase_diagram
from faq_analysis.dynamics import attraction, coming_to_rest
from faq_analysis.theory.vector_fields.replicator import TANGENT_TOLERANCE
from faq_env import Game, load_game, random_game, repeated

TIMES = np.linspace(0, 1, 11)
TOLERANCES, TRUE_TOLERANCE = (1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12), 1e-13
BEATS = np.roll(np.eye(3), 1, 0) - np.roll(np.eye(3), 1, 1)
# Actions, starts, temperature and the limit of the error. The last is zero-sum and cold.
TRAJECTORIES = {
    "2×2": (2, 10_000, 0.1, 1e-8),
    "10×10": (10, 10_000, 0.1, 1e-8),
    "50×50": (50, 200, 0.02, 1e-8),
    "cycling": (3, 200, 0.003, 1e-6),
}


def compare(name, ours, peers):
    our_time, *peer_times = best_times([ours, *peers], repeats=2)
    row(name, f"{our_time:.3f}", f"{min(peer_times):.3f}", f"{min(peer_times) / our_time:.1f}×")


def check(holds, what):
    if not holds:
        raise SystemExit(f"the two sides disagree on {what}")


def compare_paths(name, ours, velocity, logits, times, limit):
    solvers = [peer.paths(velocity, method, logits, times) for method in peer.METHODS]
    truth = solvers[-1](TRUE_TOLERANCE)
    check(abs(np.stack(ours(), axis=2) - truth).max() <= limit, name)
    loosest = [
        next(each for each in TOLERANCES if abs(solve(each) - truth).max() <= limit) for solve in solvers
    ]
    compare(name, ours, map(partial, solvers, loosest))


def time_trajectories(size):
    for case, (actions, count, temperature, limit) in TRAJECTORIES.items():
        random = np.random.default_rng(actions)
        payoffs = random.uniform(-1, 1, (2, actions, actions))
        if case == "cycling":
            payoffs = np.stack([BEATS, -BEATS])
        starts = random.dirichlet(np.ones(actions), (round(size * count), 2))
        ours = partial(ReplicatorEntropy(Game(payoffs), temperature).trajectory, starts, TIMES)
        name, velocity = (
            f"`trajectory`, {case}, {len(starts):,} starts",
            peer.logit_velocity(payoffs, temperature),
        )
        compare_paths(name, ours, velocity, np.log(starts), TIMES, limit)


def time_mean_field(size):
    game, rule = random_game((3, 3), seed=0), QLearning(alpha=0.01, gamma=0.5, temperature=0.2)
    starts = np.random.default_rng(0).dirichlet(np.ones(3), (round(size * 2000), 2))
    predict = partial(MeanField(game, rule).predict, starts, steps=10_000, records=11)
    logits = np.stack(initial_q_values(game, rule, starts), axis=1) / rule.temperature
    name, velocity = f"`MeanField.predict`, 3×3, {len(starts):,} starts", peer.q_velocity(game.payoffs, rule)
    compare_paths(name, lambda: predict().policies, velocity, logits, predict().steps.astype(float), 1e-5)


def time_states(size):
    starts = np.random.default_rng(0).dirichlet(np.ones(2), (round(size * 2000), 2, 4))
    flow = ReplicatorEntropy(repeated("prisoners_dilemma"), temperature=1.0, gamma=0.9)
    velocity = peer.repeated_velocity(load_game("prisoners_dilemma").payoffs, 1.0, 0.9)
    name = f"`trajectory`, repeated dilemma, {len(starts):,} starts"
    compare_paths(name, partial(flow.trajectory, starts, TIMES), velocity, np.log(starts), TIMES, 1e-8)


def time_basins(size):
    flow = ReplicatorEntropy("stag_hunt", temperature=0.1)
    ours = partial(basins, flow, round(100 * size**0.5))
    found = ours()
    logits = np.log(np.stack(found.starts, axis=-2)).reshape(-1, 2, 2)
    attractors = np.array([point.policies for point in found.attractors])
    velocity = peer.logit_velocity(flow.game.payoffs, 0.1)
    solvers = [peer.basins(velocity, method, logits, attractors, found.time) for method in peer.METHODS]
    peers = [partial(solve, attraction.TOLERANCE) for solve in solvers]
    check(all(np.array_equal(labels(), found.labels.ravel()) for labels in peers), "the basins")
    compare(f"`basins`, stag hunt, {len(logits):,} starts", ours, peers)


def in_random_game(temperature, correlation, random):
    return ReplicatorEntropy(random_game((50, 50), random, correlation=correlation), temperature)


def time_exponent(size):
    flow, start = in_random_game(0.005, -0.5, 0), np.random.default_rng(0).dirichlet(np.ones(50), 2)
    time = round(200 * max(size, 0.5))
    ours = partial(lyapunov_exponents, flow, start, time, count=1)
    velocity = peer.logit_velocity(flow.game.payoffs, 0.005)
    # The method of order 5 takes several times as long at this tolerance.
    theirs = partial(
        peer.largest_exponent(velocity, peer.METHODS[-1], np.log(start), time), TANGENT_TOLERANCE
    )
    # Chaotic paths part, so the two are samples of one mean.
    check(abs(ours()[0] / theirs() - 1) < 0.3, "the exponent")
    compare("`lyapunov_exponents`, 50×50, `count=1`", ours, [theirs])


def time_phase_diagram(size):
    flows = []

    def noting_flows(*arguments):
        flows.append(flow := in_random_game(*arguments))
        return flow

    grid = {"x": [0.008, 0.03], "y": [-0.5, 0.5], "samples": max(round(size * 8), 2)}
    share = phase_diagram(noting_flows, **grid).value.mean()
    games = np.array([flow.game.payoffs for flow in flows]), np.array([flow.temperature[0] for flow in flows])
    logits = np.log(np.random.default_rng(0).dirichlet(np.ones(50), (len(flows), 2)))
    solvers = [peer.settled(method, *games, logits, coming_to_rest.LONGEST_TIMES) for method in peer.METHODS]
    peers = [partial(solve, coming_to_rest.TOLERANCE) for solve in solvers]
    check(all(abs(settled().mean() - share) <= len(flows) ** -0.5 for settled in peers), "where paths settle")
    compare(
        f"`phase_diagram`, {len(flows)} games of 50×50", partial(phase_diagram, in_random_game, **grid), peers
    )


def main(size=1.0):
    heading("Job", "Seconds", "Diffrax", "Ratio")
    for section in (
        time_trajectories,
        time_mean_field,
        time_states,
        time_basins,
        time_exponent,
        time_phase_diagram,
    ):
        section(size)
