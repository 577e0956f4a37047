"""The simulator is the real learner, and its bits depend on nothing but the seed and a run's place."""

import threading
import time

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from hypothesis import given
from scipy.special import softmax

from faq_agents import FAQ, Agent, AllActions, QLearning, Recording, RepeatedUpdate, Schedule, simulate
from faq_env import Game
from tests.support import SHAPES, SquareRoot, game_of_shape, games, interior_start, seeds

RULES = [
    FAQ(alpha=0.2, beta=0.3, gamma=0.5, temperature=0.4),
    QLearning(alpha=0.05, gamma=0.8, temperature=0.7),
    FAQ(alpha=0.1, beta=0.05, gamma=0.0, temperature=1.5),
]


class Proportional(AllActions):
    @staticmethod
    def step_size(probability, alpha):
        return alpha * probability


OTHER_RULES = [
    [
        Proportional(alpha=0.1, temperature=0.5),
        AllActions(alpha=0.2, epsilon=0.2),
        SquareRoot(alpha=0.1, floor=0.2),
    ],
    [FAQ(alpha=0.5, beta=0.2, leniency=2), RepeatedUpdate(alpha=0.1, temperature=1, leniency=5), RULES[1]],
    [
        QLearning(alpha=0.2, epsilon=0.0),
        FAQ(alpha=0.3, beta=0.2, epsilon=0.5, leniency=2),
        RepeatedUpdate(alpha=1, gamma=0, epsilon=1),
    ],
    [
        QLearning(alpha=Schedule([5, 30], [0.5, 0.01], "geometric"), epsilon=Schedule([0, 40], [1, 0.1])),
        FAQ(alpha=0.2, beta=0.2, temperature=Schedule([0, 20, 35], [0.2, 3, 0.3], "geometric")),
        AllActions(alpha=Schedule([0, 30], [0.3, 0.1]), temperature=Schedule([10, 200], [1, 0.1])),
    ],
]


def every_step(game, rules, steps, **arguments):
    """A recording of each step, and the actions (player, run, step) that were played."""
    recording = simulate(game, rules, steps=steps, records=steps + 1, count_play=True, **arguments)
    played = np.diff(recording.play_counts[0], axis=1).reshape(recording.runs, steps, -1)
    assert (played.sum(axis=-1) == 1).all()
    uncounted = simulate(game, rules, steps=steps, records=steps + 1, **arguments)
    assert np.array_equal(uncounted.q_values[0], recording.q_values[0])
    return recording, np.array(np.unravel_index(played.argmax(axis=-1), game.shape))


def assert_replays(recording, actions):
    game = recording.game
    for player, run in np.ndindex(game.players, recording.runs):
        values, policies = recording.q_values[player][0, run], recording.policies[player][0, run]
        agent = Agent(recording.rules[player], Discrete(game.shape[player]), q_init=values[0])
        replayed = []
        for joint in actions[:, run].T:
            rewards = game.payoffs[player, *joint[:player], :, *joint[player + 1 :]]
            agent.update(None, joint[player], rewards[joint[player]], False, None, rewards)
            replayed.append((agent.q_values, agent.policy()))
        np.testing.assert_allclose([q for q, _ in replayed], values[1:], rtol=0, atol=1e-12)
        np.testing.assert_allclose([x for _, x in replayed], policies[1:], rtol=0, atol=1e-11)


def assert_mean_is_zero(terms):
    assert abs(terms.mean()) < 4 * terms.std() / np.sqrt(terms.size)


@pytest.mark.parametrize("shape", [*SHAPES, (12, 11)], ids=str)
def test_replaying_through_agents_gives_the_same_q_values(shape):
    assert_replays(*every_step(game_of_shape(shape), RULES[: len(shape)], 400, runs=3, seed=1))


@given(games, seeds)
def test_replay_in_any_game(game, seed):
    start = interior_start(game, seed)
    assert_replays(*every_step(game, RULES[: game.players], 30, starts=[start], runs=2, seed=seed))


@pytest.mark.parametrize("runs", [1, 5, 40])
@pytest.mark.parametrize("rules", OTHER_RULES, ids=["all actions", "lenient", "greedy", "scheduled"])
def test_replay_of_every_kind_of_learner(rules, runs):
    assert_replays(
        *every_step(game_of_shape((2, 3, 2)), rules, 2000 // (runs + 5), runs=runs, seed=3, threads=1)
    )


def test_replay_under_a_schedule_longer_than_one_call_of_the_kernel():
    rule = FAQ(alpha=Schedule([0, 9000], [0.1, 0.01]), beta=0.1, temperature=Schedule([10, 8500], [1, 0.2]))
    recording, actions = every_step(game_of_shape((2,)), rule, 10_000, runs=1, seed=0)
    assert_replays(recording, actions)
    sparse = simulate(recording.game, rule, steps=10_000, runs=1, records=2, seed=0)
    assert np.array_equal(sparse.q_values[0][:, :, -1], recording.q_values[0][:, :, -1])


def test_replay_while_the_q_values_cross_many_temperatures():
    rule = QLearning(alpha=0.002, gamma=0.0, temperature=0.01)
    recording, actions = every_step(game_of_shape((2, 3)), rule, 1500, q_level=12.0, runs=2, seed=0)
    assert np.ptp(recording.q_values[0]) / rule.temperature > 750
    assert_replays(recording, actions)


@pytest.fixture(scope="module")
def surprises():
    """Per player, (run, step, action): 1 for the action played, less the recorded probability."""
    game = game_of_shape((2, 3, 4))
    recording, actions = every_step(game, RULES, 500, starts=[interior_start(game)], runs=200, seed=2)
    policies = [policy[0, :, :-1] for policy in recording.policies]
    return [(np.eye(x.shape[-1])[own] - x, x) for own, x in zip(actions, policies, strict=True)]


def test_actions_are_drawn_with_the_recorded_probabilities(surprises):
    for surprise, policy in surprises:
        for action in range(policy.shape[-1]):
            low = policy[..., action] < np.median(policy[..., action])
            assert_mean_is_zero(surprise[..., action][low])
            assert_mean_is_zero(surprise[..., action][~low])


def test_players_runs_and_steps_are_independent(surprises):
    first, second, third = (surprise[..., 0] for surprise, _ in surprises)
    for product in (first * second, second * third, first * third, third[:, :-1] * first[:, 1:]):
        assert_mean_is_zero(product)
    for lag in (1, 8, 32):
        assert_mean_is_zero(first[lag:] * first[:-lag])
        assert_mean_is_zero(first[:, lag:] * first[:, :-lag])


def test_no_two_runs_are_alike_even_from_equal_starts():
    last = simulate("matching_pennies", RULES[2], [(0.5, 0.5)] * 3, steps=100, runs=40, seed=0).q_values[0][
        :, :, -1
    ]
    assert len(np.unique(last.reshape(-1, 2), axis=0)) == 120


@pytest.mark.parametrize(
    "change",
    [
        {"threads": 2},
        {"threads": 5},
        {"runs": 1, "threads": 2},
        {"runs": 3},
        {"records": 2},
        {"records": 20_001},
    ],
    ids=str,
)
def test_bits_depend_only_on_the_seed_and_the_place(change):
    game = game_of_shape((2, 3))
    starts = [interior_start(game, seed) for seed in (0, 1)]
    arguments = {"starts": starts, "steps": 20_000, "runs": 70, "records": 3, "seed": 5, "threads": 1}
    base, other = simulate(game, RULES[:2], **arguments), simulate(game, RULES[:2], **arguments | change)
    for ours, theirs in zip(base.q_values + base.policies, other.q_values + other.policies, strict=True):
        assert np.array_equal(ours[:, : other.runs, -1], theirs[:, :, -1])


def test_a_long_gap_between_records_loses_no_step():
    rule = QLearning(alpha=1e-6, gamma=0.0)
    recording = simulate(Game([[1.0]]), rule, q_level=0.0, steps=4e6, runs=1, records=[5, 3_000_001])
    assert recording.q_values[0].ravel() == pytest.approx(1 - (1 - 1e-6) ** recording.steps, rel=1e-9)


def test_a_large_numpy_seed_keeps_every_digit():
    assert simulate("stag_hunt", FAQ(), steps=0, seed=np.int64(2**62 + 1)).seed == 2**62 + 1


def test_a_recording_keeps_the_fresh_seed_that_repeats_it():
    first, second = (simulate("stag_hunt", RULES[0], steps=50) for _ in range(2))
    assert not np.array_equal(first.q_values, second.q_values)
    assert np.array_equal(first.q_values, simulate("stag_hunt", RULES[0], steps=50, seed=first.seed).q_values)


@pytest.mark.parametrize("rule_class", [QLearning, FAQ])
@pytest.mark.parametrize(
    ("temperature", "level", "shift"),
    [(1e-4, "neutral", 0), (0.1, 1e6, 0), (1e-4, -1e6, 0), (1e-4, 0.0, -1e4)],
)
def test_extremes_stay_on_the_simplex(rule_class, temperature, level, shift):
    game = Game(game_of_shape((2, 3)).payoffs + shift)
    recording = simulate(
        game, rule_class(alpha=0.5, temperature=temperature), q_level=level, steps=2000, seed=0
    )
    for policy, values in zip(recording.policies, recording.q_values, strict=True):
        expected = softmax((values - values.max(axis=-1, keepdims=True)) / temperature, axis=-1)
        np.testing.assert_allclose(policy, expected, rtol=1e-12, atol=1e-200, equal_nan=False)


def test_q_values_that_overflow_are_an_error():
    with pytest.raises(ValueError, match="overflowed"):
        simulate(Game([[1e308, 1e308]]), QLearning(alpha=1, temperature=1), q_level=0.0, steps=100)


@pytest.mark.parametrize("runs", [1, 33, 700])
def test_the_mean_and_spread_are_those_of_the_runs_on_any_threads(runs, tmp_path):
    game = game_of_shape((2, 3))
    arguments = (game, RULES[:2], [interior_start(game, seed) for seed in (0, 1)], 1e3, 200, runs, 5, 7)
    full, summary = simulate(*arguments), simulate(*arguments, threads=1, keep_runs=False)
    assert summary.runs == runs
    for ours, theirs in zip(summary.mean + summary.std, full.mean + full.std, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-12)
    assert summary.spread.q_values[1] == pytest.approx(full.q_values[1].std(axis=1), abs=1e-10)
    simulate(*arguments, threads=3, keep_runs=False).save(tmp_path / "summary.npz")
    loaded = Recording.load(tmp_path / "summary.npz")
    np.testing.assert_equal((loaded.runs, loaded.mean, loaded.std), (runs, summary.mean, summary.std))


def test_what_cannot_fit_in_memory_is_refused_with_its_size_and_the_way_out():
    with pytest.raises(ValueError, match=r"need 6,592,000\.0 GB.*keep_runs=False"):
        simulate("stag_hunt", FAQ(), runs=10**12)


def test_progress_rises_and_ends_at_one():
    shares = []

    def stop_after_three_values(share):
        shares.append(share)
        if len(set(shares)) == 3:
            raise StopIteration

    with pytest.raises(StopIteration):
        simulate("stag_hunt", FAQ(), steps=10**14, progress=stop_after_three_values)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] < 1
    simulate("stag_hunt", FAQ(), steps=10, progress=shares.append)
    assert shares[-1] == 1


def test_an_interrupt_stops_every_thread_of_an_endless_job():
    def interrupt(share):
        time.sleep(0.01)
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        simulate("stag_hunt", FAQ(), steps=10**14, runs=200, progress=interrupt)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"runs": 0}, "runs"), ({"threads": 0}, "threads"), ({"seed": -1}, "seed"), ({"rules": RULES}, "not 3")],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"game": "stag_hunt", "rules": FAQ(), **arguments})
