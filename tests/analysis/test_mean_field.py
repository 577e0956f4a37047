import pickle
import subprocess
import sys

import numpy as np
import pytest

from faq_agents import FAQ, AllActions, QLearning, RepeatedUpdate, Schedule, simulate
from faq_analysis import MeanField, ReplicatorEntropy
from faq_analysis.theory.update_noise import UpdateNoise
from faq_env import Game, load_game
from tests.support import (
    SHAPES,
    SquareRoot,
    assert_mean_within_sampling_error,
    first_actions,
    game_of_shape,
    interior_start,
)


def test_reference_value():
    prediction = MeanField("matching_pennies", QLearning()).predict([(0.8, 0.2)], "optimistic", 200_000)
    assert first_actions(prediction.policies)[0, -1] == pytest.approx((0.47223507, 0.32033542), abs=1e-8)


def test_one_action_relaxes_exponentially():
    prediction = MeanField(Game([[2.0]]), QLearning(alpha=0.01, gamma=0.5)).predict(q_level=1.0, steps=400)
    assert prediction.q_values[0].ravel() == pytest.approx(
        4 - 3 * np.exp(-0.005 * prediction.steps), abs=1e-8
    )


@pytest.mark.parametrize("level", ["pessimistic", "optimistic", 1e6])
def test_faqs_mean_field_is_the_flow_at_any_level(level):
    game = game_of_shape((2, 3, 2))
    rule, starts = FAQ(beta=1e-4, temperature=0.5), [interior_start(game)]
    prediction = MeanField(game, rule).predict(starts, level, steps=10**7)
    path = ReplicatorEntropy(game, 0.5, rule.rate).trajectory(starts, prediction.steps)
    assert np.concatenate(prediction.policies, axis=-1) == pytest.approx(
        np.concatenate(path, axis=-1), abs=1e-8
    )


COMMON = {"gamma": 0.5, "temperature": 0.3}
RULES = {
    "q_learning": [QLearning(alpha=4e-5, **COMMON)],
    "faq": [FAQ(alpha=1e-3, beta=0.02, **COMMON)],
    "repeated_update": [RepeatedUpdate(alpha=2e-5, **COMMON)],
    "all_actions": [AllActions(alpha=2e-5, **COMMON)],
    "lenient_faq": [FAQ(alpha=1e-3, beta=0.02, leniency=3, **COMMON)],
    "own_rule": [SquareRoot(alpha=2e-5, floor=0.01, **COMMON)],
    "mixed": [
        QLearning(alpha=5e-5, leniency=2, temperature=0.5),
        AllActions(alpha=1e-5),
        FAQ(beta=0.01, leniency=4),
    ],
    "scheduled": [
        FAQ(
            alpha=Schedule([0, 30_000], [2e-3, 5e-4]),
            beta=0.01,
            temperature=Schedule([0, 15_000, 35_000], [0.3, 1, 0.2]),
        )
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("name", RULES)
def test_sampled_runs_have_the_predicted_mean_and_spread(name, shape):
    game = game_of_shape(shape)
    rules = (RULES[name] * 3)[: game.players]
    arguments = {"starts": [interior_start(game)], "q_level": "pessimistic", "steps": 40_000}
    prediction = MeanField(game, rules).predict(**arguments, records=[20_000, 40_000])
    recording = simulate(game, rules, runs=1024, seed=0, **arguments, records=prediction.steps)
    assert_mean_within_sampling_error(recording, prediction.policies)
    # The standard error of a standard deviation is 2.2% here, so this is 10%.
    tolerance = 4.5 / np.sqrt(2 * recording.runs)
    for player, values in enumerate(recording.q_values):
        assert prediction.std[player] == pytest.approx(recording.std[player], rel=tolerance)
        assert prediction.q_std[player] == pytest.approx(values.std(axis=1), rel=tolerance)
        assert (abs(values.mean(axis=1) - prediction.q_values[player]) < 4.5 * values.std(axis=1) / 32).all()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [(QLearning(alpha=1e-5), (0.002260, 0.001389)), (FAQ(alpha=1e-2), (0.007262, 0.004974))],
)
def test_reference_spread(rule, expected):
    prediction = MeanField("matching_pennies", rule).predict([(0.8, 0.3)], "pessimistic", 10_000)
    assert first_actions(prediction.std)[0, -1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("leniency", [(1, 1), (1, 4), (3, 3), (2, 6)])
@pytest.mark.parametrize(
    "game", [load_game("stag_hunt"), Game(game_of_shape((2, 3), 5).payoffs.round())], ids=repr
)
def test_the_noise_that_players_share(game, leniency):
    """With steps so tiny that the policies stay put, the Q-values only add up the noise."""
    rules = [QLearning(alpha=1e-10, gamma=0, temperature=1, leniency=each) for each in leniency]
    start, steps, runs = [np.arange(1, n + 1) / sum(range(n + 1)) for n in game.shape], 3000, 20_000
    recording = simulate(game, rules, [start], 0.5, steps, runs, 2, seed=0)
    q_values = np.concatenate(recording.q_values, axis=-1)[0]
    changes = (q_values[:, 1] - q_values[:, 0]) / 1e-10
    expected = UpdateNoise(game, rules).covariance(
        np.concatenate(start), np.ones(sum(game.shape)), q_values[0, 0]
    )
    error = np.sqrt((np.outer(expected.diagonal(), expected.diagonal()) + expected**2) / runs)
    assert (abs(np.cov(changes.T) / steps - expected) < 4.5 * error).all()


def test_a_prediction_can_go_to_another_process():
    prediction = MeanField("stag_hunt", FAQ()).predict(steps=1000)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).std[0][0, -1, 0])"
    other = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(prediction), capture_output=True, check=True
    )
    assert float(other.stdout) == pytest.approx(prediction.std[0][0, -1, 0])


def test_epsilon_greedy_learners_have_no_prediction():
    with pytest.raises(ValueError, match="ε-greedy learners have no flow"):
        MeanField("stag_hunt", [FAQ(), FAQ(epsilon=0.1)])


@pytest.mark.parametrize("rule", [QLearning(temperature=1e-4), FAQ(temperature=1e-4)])
@pytest.mark.parametrize("level", [1e6, -1e6, "neutral"])
def test_extremes_stay_on_the_simplex(rule, level):
    prediction = MeanField("prisoners_dilemma", rule).predict([(0.8, 0.3)], level)
    assert np.isfinite(prediction.q_values).all()
    assert np.min(prediction.policies) >= 0
    assert np.sum(prediction.policies, axis=-1) == pytest.approx(1)
