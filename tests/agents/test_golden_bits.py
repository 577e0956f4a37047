"""The bits that a seed gives are part of what users publish, so no change may move them.

golden_bits.json was written by release 0.1.0. It holds each run's last Q-values.
"""

import json
import platform
from pathlib import Path

import numpy as np
import pytest

import faq_env
from faq_agents import FAQ, AllActions, QLearning, RepeatedUpdate, Schedule, simulate, train
from tests.support import SquareRoot, game_of_shape, seat

COOLING = Schedule([0, 200], [1.0, 0.25])
RULES = {
    "q_learning": [QLearning(alpha=0.05)] * 2,
    "faq": [FAQ(alpha=0.1, beta=0.1)] * 2,
    "repeated_update": [RepeatedUpdate(alpha=0.01)] * 2,
    "all_actions": [AllActions(alpha=0.05)] * 2,
    "own": [SquareRoot(alpha=0.01, floor=0.01)] * 2,
    "lenient": [FAQ(alpha=0.1, beta=0.1, leniency=3)] * 2,
    "greedy": [QLearning(alpha=0.05, epsilon=0.2)] * 2,
    "mixed": [FAQ(alpha=0.1, beta=0.1, temperature=COOLING), AllActions(alpha=0.05, gamma=0.5)],
}
GAME = game_of_shape((2, 3))
# Other processors and C libraries round the last bit of exp differently.
TOLERANCE = 0 if (platform.system(), platform.machine()) == ("Linux", "x86_64") else 1e-9


def simulated(rules):
    return simulate(GAME, rules, q_level=0.5, steps=300, runs=3, records=2, seed=7)


def trained(rules):
    env = faq_env.parallel_env(GAME, full_feedback=True)
    return train(env, seat(env, rules, q_init=0.5), steps=300, records=2, seed=7)


def last_values(recording):
    return np.concatenate(recording.q_values, axis=-1)[0, :, -1].tolist()


@pytest.mark.parametrize("play", [simulated, trained])
@pytest.mark.parametrize("name", RULES)
def test_a_seed_gives_the_released_bits(name, play):
    golden = json.loads(Path(__file__).with_name("golden_bits.json").read_bytes())
    expected = golden[f"{name}, {play.__name__}"]
    np.testing.assert_allclose(last_values(play(RULES[name])), expected, rtol=TOLERANCE, atol=0)
