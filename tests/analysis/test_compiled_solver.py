"""The compiled Runge–Kutta solver, against closed forms and SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from faq_agents import Schedule
from faq_agents.jit.caching import cached
from faq_analysis import Replicator, ReplicatorEntropy
from faq_analysis.numerics.compiled import batches
from faq_analysis.numerics.integration import integrate
from faq_analysis.theory.curves import trace
from faq_analysis.theory.vector_fields.base import VectorField
from faq_env import Game
from faq_env.support.layout import join
from tests.support import game_of_shape


@cached()
def linear_rates(out, states, time, matrix, calls):
    calls[0] += 1
    for row in range(len(out)):
        out[row] = 0.0
        for column in range(len(out)):
            out[row] += matrix[row, column] * states[column]


def solve_linear(matrix, start, times, tolerance=1e-9):
    """The path, and the number of calls."""
    calls, start = np.zeros(1), np.array([start], float)
    return integrate(linear_rates, (np.array(matrix, float), calls), start, np.array(times), tolerance)[
        0
    ], calls[0]


def test_the_order_is_eight_at_the_end_and_at_least_seven_on_the_way():
    times, errors, calls = np.linspace(0, 100, 38), [], []
    for tolerance in (1e-6, 1e-8, 1e-10):
        path, _ = solve_linear([[0, -1], [1, 0]], [1, 0], times, tolerance)
        misses = np.linalg.norm(path - np.column_stack([np.cos(times), np.sin(times)]), axis=1)
        errors.append([misses[-1], misses[1]])
        calls.append(solve_linear([[0, -1], [1, 0]], [1, 0], times[-1:], tolerance)[1])
    at_end, on_the_way = -np.polyfit(np.log(calls), np.log(errors), 1)[0]
    assert at_end == pytest.approx(8, abs=0.6)
    assert on_the_way > 6.5


@pytest.mark.parametrize("rate", [1e-150, 1e-9, 1, 1e9, 1e150])
def test_the_unit_of_time_does_not_matter(rate):
    matrix, times = np.random.default_rng(0).normal(size=(11, 11)) - 3 * np.eye(11), [2.0, 0.0, 0.3, 2.0]
    path, _ = solve_linear(rate * matrix, np.ones(11), np.divide(times, rate))
    assert path == pytest.approx(np.array([expm(matrix * time).sum(axis=1) for time in times]), abs=1e-8)


@pytest.mark.parametrize("turning", [0, 30])
def test_a_path_at_rest_costs_nothing_more(turning):
    matrix = [[-1, -turning], [turning, -2]]
    path, calls = solve_linear(matrix, [1, 1], [1e12])
    assert abs(path).max() < 1e-11
    assert calls < 1.5 * solve_linear(matrix, [1, 1], [50.0])[1] + 2000


@pytest.mark.parametrize("slow", [1e-6, 1e-12, 1e-18])
def test_a_slow_drift_beside_a_fast_decay_is_not_taken_for_rest(slow):
    path, calls = solve_linear([[-1, 1], [0, -slow]], [0, 1], [0.5 / slow, 1 / slow])
    assert path[:, 1] == pytest.approx(np.exp([-0.5, -1]), abs=1e-8)
    assert calls < 30_000


def test_a_path_that_lingers_at_a_saddle_leaves_it():
    path, _ = solve_linear([[-5, 0], [0, 1]], [1, 1e-12], [27.0])
    assert path[0, 1] == pytest.approx(1e-12 * np.exp(27), rel=1e-2)


def test_a_result_depends_neither_on_company_nor_on_cores_nor_on_other_times(monkeypatch):
    flow = ReplicatorEntropy(game_of_shape((3, 3)), 0.02)
    starts, times = np.random.default_rng(0).dirichlet(np.ones(3), (61, 2)), np.linspace(0, 3, 7)
    together = join(flow.trajectory(starts, times))
    assert np.array_equal(join(flow.trajectory(starts[::-1].tolist(), times[::2])), together[::-1, ::2])
    assert np.array_equal(join(flow.trajectory(starts[40:41], times)), together[40:41])
    monkeypatch.setattr(batches, "available_cores", lambda: 5)
    assert np.array_equal(join(flow.trajectory(starts, times)), together)


@pytest.mark.parametrize(("actions", "temperature"), [(2, 0.1), (10, 0.1), (50, 0.02)])
def test_the_worst_start_is_within_the_manuals_error(actions, temperature):
    generator, times = np.random.default_rng(actions), np.linspace(0, 1, 11)
    payoffs, starts = (
        generator.uniform(-1, 1, (2, actions, actions)),
        generator.dirichlet([1] * actions, (50, 2)),
    )

    def policies(logits):
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def rates(time, flat):
        x, y = policies(flat.reshape(starts.shape)).swapaxes(0, 1)
        return np.hstack([y @ payoffs[0].T, x @ payoffs[1]]).ravel() / temperature - flat

    logits = solve_ivp(rates, (0, 1), np.log(starts).ravel(), "DOP853", times, rtol=1e-13, atol=1e-13).y
    expected = policies(logits.T.reshape(-1, *starts.shape)).transpose(2, 1, 0, 3)
    found = ReplicatorEntropy(Game(payoffs), temperature).trajectory(starts, times)
    assert abs(np.array(found) - expected).max() < 1e-8


def test_a_wrong_array_of_starts_is_refused():
    with pytest.raises(ValueError, match="start of player 1"):
        Replicator("stag_hunt").trajectory(np.array([[[0.5, 0.5], [0.5, 0.6]]]), [1])


def test_a_path_that_will_cycle_for_long_says_so(monkeypatch):
    monkeypatch.setattr(batches, "WORRYING_STEPS", 100)
    with pytest.warns(UserWarning, match="still cycling"):
        Replicator("matching_pennies").trajectory([(0.8, 0.3)], [2e4])


@pytest.mark.parametrize("shape", [(1, 3), (2, 2), (9, 5), (16, 19)])
def test_actions_across_the_lanes_give_the_same_path_and_displacements(shape):
    field = ReplicatorEntropy(game_of_shape(shape), 0.2).vector_field
    start, *displacements = np.random.default_rng(0).normal(size=(3, sum(shape)))
    moved, carried = field.carry(start, np.array(displacements), 0.7)
    expected, differences = VectorField.carry(field, start, np.array(displacements), 0.7)
    assert field.to_policies(moved) == pytest.approx(field.to_policies(expected), abs=1e-7)
    assert carried == pytest.approx(differences, abs=1e-4)


def test_a_scheduled_path_has_no_long_chords():
    flow = ReplicatorEntropy("matching_pennies", Schedule([0, 20], [0.1, 0.2]))
    (curve,) = trace(flow, np.array([[0.9, 0.1, 0.2, 0.8]]), 100)
    assert abs(np.diff(curve, axis=0)).max() < 0.006
