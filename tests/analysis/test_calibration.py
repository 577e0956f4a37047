"""Over decades of every setting, an estimate is within four of its errors of the truth or carries a doubt."""

import dataclasses

import numpy as np
import pytest

from faq_agents import FAQ, AllActions, Recording, RepeatedUpdate, log_records, simulate
from faq_analysis import Replicator, ReplicatorEntropy, estimate_flow
from faq_analysis.experiments.reproductions import paper
from faq_env import Game, load_game
from tests.support import SHAPES, game_of_shape, interior_start

pytestmark = pytest.mark.filterwarnings("ignore:the data cannot tell")

NAMES = [*paper.GAMES, "stag_hunt", "rock_paper_scissors"]


def decades(random, low, high):
    return float(10 ** random.uniform(low, high))


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_setting(random):
    """A game at some scale, a temperature, starts, and the flow's time for which they are followed."""
    game = pick(random, [*map(load_game, NAMES), *(game_of_shape(s, random.integers(99)) for s in SHAPES)])
    game = Game(game.payoffs * decades(random, -3, 3))
    warmth = decades(random, -2.5, 0.3)
    starts = [interior_start(game, random.integers(2**32)) for _ in range(pick(random, [1, 2, 4]))]
    return game, warmth * np.ptp(game.payoffs), starts, warmth * decades(random, 0, 2.3)


def random_records(random, steps):
    count = round(decades(random, 0.9, 2.3))
    return pick(random, [log_records(steps, count), *[np.linspace(0, steps, count).round().astype(int)] * 2])


def learners(random):
    """Real learners, whose rules are forgotten half of the time."""
    game, temperature, starts, time = random_setting(random)
    steps = round(decades(random, 3.7, 5.5))
    shared = {"temperature": temperature, "gamma": pick(random, [0.0, 0.9])}
    beta = max(decades(random, -3, -1.5), time / steps)
    rule = pick(
        random,
        [
            AllActions(alpha=time / steps, **shared),
            RepeatedUpdate(alpha=time / steps, **shared),
            FAQ(alpha=time / steps / beta, beta=beta, **shared),
        ],
    )
    options = {"runs": pick(random, [1, 4, 16]), "records": random_records(random, steps)}
    recording = simulate(game, rule, starts, steps=steps, seed=random.integers(2**32), **options)
    return pick(random, [recording, dataclasses.replace(recording, rules=None)]), temperature, rule.rate


def logged_path(random):
    """A path of the flow itself, with more or fewer digits."""
    game, temperature, starts, time = random_setting(random)
    steps = random_records(random, round(decades(random, 3, 9)))
    flow = ReplicatorEntropy(game, temperature, time / steps[-1])
    if random.random() < 0.2:
        flow, temperature = Replicator(game, flow.rate[0] / temperature), 0.0
    digits = pick(random, [2, 3, 6, 16])
    rounded = [policy[:, None].round(digits) for policy in flow.trajectory(starts, steps)]
    policies = tuple(policy / policy.sum(axis=-1, keepdims=True) for policy in rounded)
    return Recording(game, steps, policies), temperature, flow.rate[0]


def misses_in_errors(flow, temperature, rate):
    estimates, errors = np.array(flow.temperature + flow.rate), flow.temperature_error + flow.rate_error
    truths = np.repeat([temperature, rate], flow.game.players)
    return abs(estimates - truths) / np.maximum(errors * estimates, 1e-300)


def trial(source, seed):
    random = np.random.default_rng(seed)
    recording, temperature, rate = source(random)
    given = temperature if temperature == 0 or random.random() < 0.3 else None
    flow = estimate_flow(recording, temperature=given)
    return flow, misses_in_errors(flow, temperature, rate).max()


@pytest.mark.slow
@pytest.mark.parametrize("source", [learners, logged_path])
def test_an_estimate_is_right_or_doubted(source):
    trials = {seed: trial(source, seed) for seed in range(14)}
    trusted = {seed: miss for seed, (flow, miss) in trials.items() if not flow.doubts}
    assert {seed: miss for seed, miss in trusted.items() if not miss <= 4} == {}
    assert len(trusted) >= len(trials) / 3


@pytest.mark.parametrize(
    ("game", "q_level"), list(zip(paper.GAMES, ["optimistic", "neutral", "pessimistic"], strict=True))
)
def test_the_papers_setting_carries_no_doubt(game, q_level):
    flow = estimate_flow(simulate(game, paper.RULES["faq"], paper.STARTS, q_level, seed=0))
    assert flow.doubts == ()
    assert max(flow.temperature_error + flow.rate_error) < 0.04
    assert misses_in_errors(flow, 0.1, 1e-6).max() < 4
