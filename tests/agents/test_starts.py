import numpy as np
import pytest
from hypothesis import given
from scipy.special import softmax
from scipy.stats import kstest

from faq_agents import FAQ, grid_starts, initial_q_values, random_starts
from faq_agents.runs.steps import record_steps
from tests.support import game_of_shape, games, interior_start, seeds


@pytest.mark.parametrize(
    ("level", "value"), [("pessimistic", 0), ("neutral", 25), ("optimistic", 50), (-3, -3)]
)
def test_levels(level, value):
    assert initial_q_values("prisoners_dilemma", FAQ(), [(0.2, 0.9)], level)[0].mean() == pytest.approx(value)


@given(games, seeds)
def test_q_values_give_back_the_start(game, seed):
    start = interior_start(game, seed)
    rules = [FAQ(temperature=0.1 * (player + 1)) for player in range(game.players)]
    for rule, policy, values in zip(rules, start, initial_q_values(game, rules, [start]), strict=True):
        assert softmax(values[0] / rule.temperature) == pytest.approx(policy)


def test_numbers_and_vectors_mix():
    mixed = initial_q_values("stag_hunt", FAQ(), [(0.25, [0.5, 0.5]), ([0.75, 0.25], 0.125)])
    assert np.array_equal(mixed, initial_q_values("stag_hunt", FAQ(), np.array([(0.25, 0.5), (0.75, 0.125)])))


def test_one_row_of_q_init_serves_every_start():
    first, second = initial_q_values("stag_hunt", FAQ(), q_init=[[1, 2], [[3, 4], [5, 6]]])
    assert (first.tolist(), second.tolist()) == ([[1, 2], [1, 2]], [[3, 4], [5, 6]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"starts": [(0.5, 1.0)]}, r"player 1 is \[1.0, 0.0\], but a learner of this kind cannot start pure"),
        ({"starts": [([0.5, 0.6], 0.5)]}, "player 0 must sum to 1, but sums to 1.1"),
        ({"starts": [([1.5, -0.5], 0.5)]}, "must not be negative"),
        ({"starts": [(1.5, 0.5)]}, r"in \[0, 1\], not 1.5"),
        ({"starts": [([0.2, 0.3, 0.5], 0.5)]}, "must hold 2 probabilities"),
        ({"starts": (0.2, 0.8)}, "must be a list of starts"),
        ({"starts": []}, "must be a list of starts"),
        ({"q_level": "optimist"}, "Did you mean 'optimistic'"),
        ({"q_level": np.nan}, "q_level must be a number"),
        ({"q_init": [[0, 0]]}, "each of 2 players"),
        ({"q_init": [[0, 0], [0, 0, 0]]}, r"q_init\[1\] must have the shape"),
        ({"q_init": [[0, 0]] * 2, "starts": [(0.5, 0.5)]}, "one or the other"),
    ],
)
def test_bad_starts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        initial_q_values("stag_hunt", FAQ(), **arguments)


def test_an_epsilon_greedy_player_starts_level():
    rules = [FAQ(epsilon=0.1), FAQ()]
    assert initial_q_values("stag_hunt", rules, [(0.5, 0.9)], 3)[0].tolist() == [[3, 3]]
    with pytest.raises(ValueError, match="player 0 is ε-greedy"):
        initial_q_values("stag_hunt", rules, [(0.9, 0.5)])


@given(games)
def test_grid_starts_are_distinct_and_serve_learners(game):
    starts = grid_starts(game, 3)
    assert len({np.concatenate(start).tobytes() for start in starts}) == np.prod(
        [n * (n + 1) // 2 for n in game.shape]
    )
    for values in initial_q_values(game, FAQ(), starts, 0):
        assert values.mean(axis=0) == pytest.approx(0)


def test_random_starts_are_seeded_and_uniform():
    game = game_of_shape((2, 3))
    first, second = map(np.array, zip(*random_starts(game, 2000, seed=1), strict=True))
    assert kstest(first[:, 0], "uniform").pvalue > 1e-3
    assert kstest(second[:, 2], "beta", (1, 2)).pvalue > 1e-3
    assert np.array_equal(random_starts(game, 5, seed=1)[4][1], second[4])
    with pytest.raises(ValueError, match="use random_starts"):
        grid_starts(game, 1000)


def test_more_records_than_steps_keeps_each_step_once():
    assert record_steps(3, 101).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("steps", "records", "message"),
    [(-1, 2, "steps"), (2.5, 2, "steps"), (9, 0, "records"), (9, [10], "not 10"), (9, [0.5], "not 0.5")],
)
def test_bad_records_are_refused(steps, records, message):
    with pytest.raises(ValueError, match=message):
        record_steps(steps, records)
