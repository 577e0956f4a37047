import numpy as np
import pytest

from faq_analysis import Replicator, ReplicatorEntropy, lyapunov_exponents
from faq_env import Game, load_game, rock_paper_scissors
from tests.support import game_of_shape, interior_start

SATO = Replicator(rock_paper_scissors(tie=0.25))


def satos_start(k):
    return (0.5, 0.01 * k, 0.5 - 0.01 * k), (0.5, 0.25, 0.25)


@pytest.mark.parametrize("k", range(1, 6))
def test_rock_paper_scissors_is_chaotic_from_the_first_three_starts_only(k):
    exponents = lyapunov_exponents(SATO, satos_start(k))
    assert exponents[0] > 0.005 if k <= 3 else 0 < exponents[0] < 0.002
    # The flow is Hamiltonian, so its exponents come in opposite pairs.
    np.testing.assert_allclose(exponents, -exponents[::-1], atol=1e-3)


def test_a_chaotic_path_conserves_the_sum_of_its_log_probabilities():
    paths = SATO.trajectory([satos_start(1), satos_start(5)], np.linspace(0, 1000, 51))
    assert np.ptp(np.log(paths).sum(axis=(0, -1)), axis=1).max() < 1e-7


def test_a_path_that_settles_has_its_rest_points_exponents():
    game = game_of_shape((2, 3, 2))
    flow = ReplicatorEntropy(game, 0.5, rate=[1, 2, 5], leniency=2)
    (point,) = flow.rest_points()
    exponents = lyapunov_exponents(flow, interior_start(game), time=300)
    np.testing.assert_allclose(exponents, point.eigenvalues.real, atol=0.03)
    assert exponents.sum() == pytest.approx(-(1 + 2 * 2 + 5))


@pytest.mark.parametrize("rate", [1e-9, 1e-6, 1e3])
@pytest.mark.parametrize(("scale", "temperature"), [(1e-6, 1e-3), (1, 0.1), (1e6, 1e2)])
@pytest.mark.parametrize("name", ["matching_pennies", "stag_hunt"])
def test_a_stable_flow_forgets_at_its_own_rate(name, scale, temperature, rate):
    flow = ReplicatorEntropy(Game(scale * load_game(name).payoffs), temperature, rate)
    assert lyapunov_exponents(flow, (0.6, 0.3)) / rate == pytest.approx([-1, -1], abs=2e-3)


@pytest.mark.parametrize(("rate", "scale"), [(1e-6, 1), (1e3, 1e-7)])
def test_chaos_does_not_depend_on_the_units(rate, scale):
    flow = Replicator(Game(scale * SATO.game.payoffs), rate)
    (largest,) = lyapunov_exponents(flow, satos_start(1), count=1)
    assert 0.02 < largest / (rate * scale) < 0.08


def test_the_largest_alone_in_a_large_game():
    game = game_of_shape((100, 100))
    flow, start = ReplicatorEntropy(game, 0.2), interior_start(game)
    (settled,) = lyapunov_exponents(flow, start, count=1)
    assert settled < 0
    assert lyapunov_exponents(flow, start, 60, count=1) == pytest.approx([settled], abs=0.1)
    with pytest.raises(ValueError, match="count=1 gives the largest"):
        lyapunov_exponents(flow, start)


def test_a_game_with_no_choice_has_no_exponents():
    assert lyapunov_exponents(Replicator(Game(np.zeros((2, 1, 1)))), [[1], [1]]).shape == (0,)


@pytest.mark.parametrize(
    ("start", "time", "message"),
    [((0, 0.5), 1, "above 0"), ([(0.2, 0.8)], 1, "each of 2 players"), ((0.5, 0.5), 0, "time must be")],
)
def test_bad_arguments_are_named(start, time, message):
    with pytest.raises(ValueError, match=message):
        lyapunov_exponents(Replicator("stag_hunt"), start, time)
