import itertools

import numpy as np
import pytest
from hypothesis import given
from scipy.integrate import solve_ivp
from scipy.special import expit, logit

from faq_agents import Schedule
from faq_analysis import ReplicatorEntropy
from faq_env import Game
from tests.support import first_actions, game_of_shape, games, interior_start, seeds


def textbook_velocity(game, policies, temperature, rate=1.0, leniency=1):
    """The equation as printed, with the rewards found by listing every sequence of joint actions."""
    result = []
    for player, x in enumerate(policies):
        others = [*policies[:player], *policies[player + 1 :]]
        table = np.moveaxis(game.payoffs[player], player, -1)
        u = np.zeros(len(x))
        for draws in itertools.product(np.ndindex(table.shape[:-1]), repeat=leniency):
            chance = np.prod([other[a] for joint in draws for other, a in zip(others, joint, strict=True)])
            u += chance * np.max([table[joint] for joint in draws], axis=0)
        result.append(rate * x * ((u - x @ u) / temperature - np.log(x) + x @ np.log(x)))
    return result


@pytest.mark.parametrize(
    ("game", "leniency", "start", "time", "expected"),
    [
        ("prisoners_dilemma", 1, (0.3, 0.6), 1, (8.90564459e-4, 1.81875737e-3)),
        ("matching_pennies", 1, (0.8, 0.2), 0.2, (0.22119585, 0.26664150)),
        ("stag_hunt", 5, (0.3, 0.6), 0.1, (0.54137573, 0.73749514)),
    ],
)
def test_reference_values(game, leniency, start, time, expected):
    path = ReplicatorEntropy(game, temperature=0.1, leniency=leniency).trajectory([start], [time])
    assert first_actions(path)[0, 0] == pytest.approx(expected, abs=1e-8)


@given(games, seeds)
@pytest.mark.parametrize("leniency", [1, 2])
def test_velocity_is_the_printed_equation(leniency, game, seed):
    tied = Game(np.round(game.payoffs * 2))
    policies = interior_start(game, seed)
    found = ReplicatorEntropy(tied, 0.3, rate=2.0, leniency=leniency).velocity(policies)
    expected = textbook_velocity(tied, policies, 0.3, 2.0, leniency)
    assert np.concatenate(found) == pytest.approx(np.concatenate(expected), abs=1e-12)


def test_trajectory_solves_the_equation_in_policies():
    game = game_of_shape((2, 3, 2))
    start = interior_start(game)

    def velocity(time, state):
        return np.concatenate(textbook_velocity(game, np.split(state, [2, 5]), 0.5))

    expected = solve_ivp(velocity, (0, 2), np.concatenate(start), "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    found = ReplicatorEntropy(game, 0.5).trajectory([start], [2])
    assert np.concatenate(found, axis=-1)[0, 0] == pytest.approx(expected, abs=1e-9)


def test_each_player_has_its_own_parameters():
    # Each player's first action is worth 1 more, whatever the other does, so the logits relax exponentially.
    game = Game.from_matrices([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    temperature, rate, times = np.array([0.5, 2.0]), np.array([1.0, 3.0]), np.array([0.7, 0.0, 0.2, 0.7])
    flow = ReplicatorEntropy(game, temperature, rate)
    expected = expit(1 / temperature + (logit([0.2, 0.9]) - 1 / temperature) * np.exp(-np.outer(times, rate)))
    assert first_actions(flow.trajectory([(0.2, 0.9)], times))[0] == pytest.approx(expected, abs=1e-10)
    assert (flow.temperature, flow.rate, flow.leniency) == ((0.5, 2.0), (1.0, 3.0), (1, 1))


def test_a_short_pulse_in_a_schedule_is_not_stepped_over():
    # Q relaxes at the scheduled rate whatever the temperature, and the logit is Q / τ.
    rate = Schedule([500, 500.5, 501], [1e-9, 2, 1e-9])
    flow = ReplicatorEntropy(Game([[1, 0]]), Schedule([0, 2000], [1, 3]), rate)
    expected = expit((1 - np.exp(-1 - 999.5e-9)) / 2)
    assert flow.trajectory(None, [1000])[0][0, 0, 0] == pytest.approx(expected, abs=1e-9)
    moved = flow.trajectory([[0.9]], [700.001], start_time=700)[0][0, 0, 0] - 0.9
    assert flow.velocity([0.9], time=700)[0][0] == pytest.approx(moved / 0.001, rel=1e-4)


def test_the_worst_of_many_starts_is_as_accurate_as_alone():
    flow = ReplicatorEntropy("matching_pennies")
    starts = [(0.5, 0.5)] * 300 + [(0.8, 0.2)]
    assert first_actions(flow.trajectory(starts, [0.2]))[-1, 0] == pytest.approx(
        (0.22119585, 0.26664150), abs=1e-8
    )


def test_leading_axes_broadcast():
    flow = ReplicatorEntropy(game_of_shape((2, 3)))
    generator = np.random.default_rng(0)
    x, y = generator.dirichlet([1, 1], (4, 1)), generator.dirichlet([1, 1, 1], 5)
    velocity = flow.velocity([x, y])
    assert [each.shape for each in velocity] == [(4, 5, 2), (4, 5, 3)]
    assert velocity[1][2, 3] == pytest.approx(flow.velocity([x[2, 0], y[3]])[1])


def test_the_boundary_is_finite_and_zeros_stay_zero():
    assert not np.any(ReplicatorEntropy("prisoners_dilemma").velocity([1.0, 0.0]))
    game = game_of_shape((2, 3))
    path = ReplicatorEntropy(game).trajectory([(0.3, [0.4, 0, 0.6])], [1, 500])
    without = ReplicatorEntropy(Game(game.payoffs[:, :, ::2])).trajectory([(0.3, 0.4)], [1, 500])
    assert not path[1][..., 1].any()
    assert path[1][..., ::2] == pytest.approx(without[1], abs=1e-9)


@pytest.mark.parametrize("temperature", [1e-4, 0.1])
def test_a_huge_negative_constant_in_the_payoffs_changes_nothing(temperature):
    game = Game(np.round(game_of_shape((2, 3)).payoffs * 64) / 64)
    times = np.array([1, 10]) * temperature
    plain = ReplicatorEntropy(game, temperature).trajectory(None, times)
    shifted = ReplicatorEntropy(Game(game.payoffs - 1e6), temperature).trajectory(None, times)
    assert np.concatenate(shifted, axis=-1) == pytest.approx(np.concatenate(plain, axis=-1), abs=1e-9)


def test_a_tight_spiral_is_followed_and_then_rests_for_any_time():
    flow, times = ReplicatorEntropy("matching_pennies", 0.005), [0.5, 9.0, 1e3, 1e9]
    path = first_actions(flow.trajectory([(0.8, 0.3), (0.1, 0.2)], times))

    def velocity(time, logits):
        x, y = expit(logits)
        return np.array([2 * y - 1, 1 - 2 * x]) * 400 - logits

    early = solve_ivp(velocity, (0, 9), logit([0.1, 0.2]), "DOP853", times[:2], rtol=1e-13, atol=1e-13)
    assert path[1, :2] == pytest.approx(expit(early.y.T), abs=1e-8)
    assert path[:, 2:] == pytest.approx(0.5, abs=1e-9)


def test_a_cold_flow_reaches_the_corner():
    path = ReplicatorEntropy("prisoners_dilemma", 1e-4).trajectory([(0.9, 0.99)], [1, 1e4])
    assert np.array(path).reshape(4, 2).tolist() == [[0, 1]] * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ReplicatorEntropy("stag_hunt", temperature=0), "temperature must be"),
        (lambda: ReplicatorEntropy("stag_hunt", rate=[1, 2, 3]), "each of 2 players"),
        (lambda: ReplicatorEntropy("stag_hunt", leniency=0), "leniency must be"),
        (lambda: ReplicatorEntropy("stag_hunt").velocity([0.5]), "each of 2 players"),
        (lambda: ReplicatorEntropy("stag_hunt").velocity([0.5, [0.5, 0.7]]), "must sum to 1"),
        (lambda: ReplicatorEntropy("stag_hunt").trajectory(None, [-1]), "from 0 up"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
