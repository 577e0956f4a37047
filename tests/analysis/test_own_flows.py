import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from faq_agents import FAQ, simulate
from faq_analysis import (
    Flow,
    GradientAscent,
    Replicator,
    ReplicatorEntropy,
    basins,
    bifurcation,
    fit,
    lyapunov_exponents,
    plot_bifurcation,
    plot_flow,
)
from faq_env import Game
from tests.analysis.figures import lines
from tests.support import first_actions, game_of_shape, interior_start


def replicator(x, u):
    return x * (u - x @ u)


def with_entropy(x, u, temperature):
    return x * ((u - x @ u) / temperature - np.log(x) + x @ np.log(x))


class Backwards(Replicator):
    def velocity(self, policies, time=0.0):
        return tuple(-velocity for velocity in super().velocity(policies, time))


class Mutating(Replicator):
    mutation = 0.1

    def velocity(self, policies):
        each = zip(super().velocity(policies), policies, strict=True)
        return tuple(velocity + self.mutation * (0.5 - x) for velocity, x in each)


@pytest.mark.parametrize(
    ("velocity", "parameters", "kind"),
    [
        (replicator, {}, Replicator),
        (with_entropy, {"temperature": [0.2, 0.1]}, ReplicatorEntropy),
        (lambda x, u: u - u.mean(), {}, GradientAscent),
    ],
)
@pytest.mark.parametrize("game", ["stag_hunt", game_of_shape((2, 3), seed=1)])
def test_a_built_in_flow_written_by_hand_is_the_same(game, velocity, parameters, kind):
    written, built_in = (
        Flow.from_velocity(game, velocity, 1e-3, **parameters),
        kind(game, rate=1e-3, **parameters),
    )
    start = interior_start(written.game)
    paths = [np.concatenate(flow.trajectory([start], [500, 4000]), axis=-1) for flow in (written, built_in)]
    np.testing.assert_allclose(*paths, atol=1e-7)
    points = written.rest_points()
    assert not points.complete
    for found, expected in zip(points, built_in.rest_points(), strict=True):
        assert np.concatenate(found.policies) == pytest.approx(np.concatenate(expected.policies), abs=1e-8)
        np.testing.assert_allclose(
            np.poly(1e3 * found.eigenvalues), np.poly(1e3 * expected.eigenvalues), atol=1e-5
        )
        assert found.stability == expected.stability


def test_the_function_gets_the_games_own_rewards():
    flow = Flow.from_velocity("stag_hunt", lambda x, u: replicator(x, u) / (x @ u))
    assert flow.velocity([0.5, 0.5])[0] == pytest.approx([-0.1, 0.1])


def test_a_rare_action_stays_exact_and_a_zero_stays_zero():
    flow = Flow.from_velocity(Game([[0, 1]]), replicator)
    assert flow.trajectory([[0.5], [0.0]], [100])[0][:, 0, 0] == pytest.approx(
        [np.exp(-100), 0], rel=1e-7, abs=0
    )


@pytest.mark.parametrize(("rate", "temperature"), [(1e-6, 1e-4), (1e3, 0.1)])
def test_default_times_follow_the_slow_pull_of_exploration(rate, temperature):
    flow = Flow.from_velocity("stag_hunt", with_entropy, rate, temperature=temperature)
    assert flow.vector_field.longest_time == pytest.approx(1 / rate, rel=1e-3)
    assert basins(flow.with_parameters(temperature=0.02), 2).unsettled == 0


@pytest.mark.parametrize(("game", "temperature"), [("matching_pennies", 0.3), ("stag_hunt", 0.001)])
def test_a_stable_flow_of_ones_own_has_its_rest_points_exponents(game, temperature):
    flow = Flow.from_velocity(game, with_entropy, 1e-6, temperature=temperature)
    assert lyapunov_exponents(flow, (0.6, 0.4)) == pytest.approx([-1e-6, -1e-6], rel=1e-4)


@pytest.mark.parametrize("temperature", [0.01, 0.004, 1e-4])
def test_attractors_that_hug_the_boundary_are_found(temperature):
    points = Flow.from_velocity("stag_hunt", with_entropy, temperature=temperature).rest_points()
    for found, expected in zip(
        points, ReplicatorEntropy("stag_hunt", temperature).rest_points(), strict=True
    ):
        assert np.ravel(found.policies) == pytest.approx(np.ravel(expected.policies), rel=1e-6, abs=1e-200)
        assert found.stability == expected.stability


def test_a_continuum_is_told_from_isolated_points():
    entry = Game.from_cells([[(1, 2), (1, 2)], [(0, 0), (2, 1)]])
    points = Flow.from_velocity(entry, replicator).rest_points()
    assert [first_actions(point.policies).tolist() for point in points] == [[0, 0], [0, 1]]
    assert points.continuum


def test_an_overridden_velocity_has_its_own_paths_rest_points_basins_and_exponents():
    flow, forwards = Backwards("prisoners_dilemma"), Replicator("prisoners_dilemma")
    end = first_actions(forwards.trajectory([(0.8, 0.6)], [1]))[0, 0]
    assert first_actions(flow.trajectory([end], [1]))[0, 0] == pytest.approx([0.8, 0.6])
    found = basins(flow, 3)
    assert (first_actions(found.attractors[0].policies).tolist(), found.shares.tolist()) == ([1, 1], [1])
    (path,) = lines(plot_flow(flow, starts=[(0.3, 0.4)]), "flow")
    assert path[-1] == pytest.approx([1, 1], abs=0.01)
    assert lyapunov_exponents(Backwards("stag_hunt"), (0.75, 0.75), 5).sum() == pytest.approx(0, abs=1e-4)


def test_a_subclass_varies_over_its_own_number():
    diagram = bifurcation(Mutating("stag_hunt"), "mutation", (0.05, 0.3), searches=2)
    # Where both play x, the mutation that holds them is x (1 − x) (4x − 3) / (x − 1/2).
    fold = minimize_scalar(lambda x: x * (1 - x) * (3 - 4 * x) / (x - 0.5), bounds=(0.75, 1))
    assert diagram.critical_values == pytest.approx([-fold.fun], abs=1e-6)
    assert [point.kind for point in diagram.critical_points] == ["fold"]
    assert plot_bifurcation(diagram).get_xlabel() == "mutation"


def test_a_corner_loses_its_stability_where_a_branch_leaves_the_square():
    flow = Flow.from_velocity(Game([[1, 0]]), lambda x, u, cost: replicator(x, u - [cost * x[0], 0]), cost=0)
    diagram = bifurcation(flow, "cost", (0, 2), searches=2)
    assert diagram.critical_values == pytest.approx([1], abs=1e-6)
    assert [point.kind for point in diagram.critical_points] == ["transcritical"]


def test_fit_finds_the_rate_of_a_flow_of_ones_own():
    recording = simulate("stag_hunt", FAQ(), [(0.6, 0.7)], steps=50_000, runs=4, records=11, seed=0)
    assert fit(recording, Flow.from_velocity("stag_hunt", with_entropy, temperature=0.1)).rmse[0] < 0.01


@pytest.mark.parametrize(
    ("velocity", "error", "message"),
    [
        (lambda x, u: u, ValueError, "must sum to 0"),
        (lambda x, u: 0.0, ValueError, "must return 2 numbers"),
        (lambda x, u: x * np.nan, ValueError, "must be finite"),
        (None, TypeError, "must be a function"),
    ],
)
def test_a_bad_function_is_refused_at_once(velocity, error, message):
    with pytest.raises(error, match=message):
        Flow.from_velocity("stag_hunt", velocity)


def test_flow_itself_is_no_flow():
    with pytest.raises(TypeError, match="needs a velocity"):
        Flow("stag_hunt")
