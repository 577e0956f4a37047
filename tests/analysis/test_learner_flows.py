import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import softmax

from faq_agents import Schedule
from faq_analysis import (
    GradientAscent,
    LogitResponse,
    Replicator,
    ReplicatorEntropy,
    SoftmaxGradient,
    WeightedPolicy,
    basins,
    bifurcation,
    lyapunov_exponents,
    nash_equilibria,
)
from faq_analysis.theory.curves import trace
from faq_env import Game, load_game, rock_paper_scissors
from tests.support import first_actions, game_of_shape, interior_start

HAWK_AND_DOVE = Game.from_cells([[(-1, -1), (2, 0)], [(0, 2), (1, 1)]])


def expected_rewards(game, policies, player):
    table = np.moveaxis(game.payoffs[player], player, 0)
    for other in reversed([*policies[:player], *policies[player + 1 :]]):
        table = table @ other
    return table


def softmax_gradient(x, u):
    values = u - 0.2 * np.log(x)
    return (np.diag(x) - np.outer(x, x)) @ (x * (values - x @ values))


def weighted_gradient(x, u):
    gradient = u - u.mean()
    return gradient * np.where(gradient > 0, 1 - x, x)


def nearest_policy(values):
    """The Euclidean projection on the simplex, by sorting."""
    levels = (np.cumsum(np.sort(values)[::-1]) - 1) / np.arange(1, len(values) + 1)
    return np.maximum(values - levels.max(), 0)


def summary(points):
    return [(*first_actions(point.policies).round(6), point.stability) for point in points]


@pytest.mark.parametrize(
    ("game", "entropy", "expected"),
    [("matching_pennies", 0.1, (0.258457, 0.294429)), ("prisoners_dilemma", 0, (0.252110, 0.067745))],
)
def test_policy_gradients_reference_values(game, entropy, expected):
    path = SoftmaxGradient(game, entropy=entropy).trajectory([(0.8, 0.3)], [5])
    assert first_actions(path)[0, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "equation"),
    [
        (lambda game, rate: SoftmaxGradient(game, rate, 0.2), softmax_gradient),
        (lambda game, rate: LogitResponse(game, 0.3, rate), lambda x, u: softmax(u / 0.3) - x),
    ],
)
def test_smooth_flows_solve_their_equations_and_have_their_eigenvalues(make, equation):
    game, rates = game_of_shape((2, 3, 2)), [1.0, 2.0, 0.5]
    flow, start = make(game, rates), interior_start(game)

    def velocity(time, state):
        each = np.split(state, [2, 5])
        return np.concatenate(
            [rates[p] * equation(each[p], expected_rewards(game, each, p)) for p in range(3)]
        )

    assert np.concatenate(flow.velocity(start)) == pytest.approx(velocity(0, np.concatenate(start)))
    expected = solve_ivp(velocity, (0, 3), np.concatenate(start), "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    assert np.concatenate(flow.trajectory([start], [3]), axis=-1)[0, 0] == pytest.approx(expected, abs=1e-8)
    for point in flow.rest_points():
        here, moves = np.concatenate(point.policies), flow.vector_field.directions
        slopes = [velocity(0, here + 1e-7 * move) - velocity(0, here - 1e-7 * move) for move in moves]
        np.testing.assert_allclose(np.poly(point.eigenvalues), np.poly(slopes @ moves.T / 2e-7), rtol=1e-5)


def test_gradient_ascent_circles_with_period_pi():
    times = np.linspace(0, np.pi, 9)
    path = first_actions(GradientAscent("matching_pennies").trajectory([(0.8, 0.5)], times))[0]
    circle = 0.5 + 0.3 * np.column_stack([np.cos(2 * times), -np.sin(2 * times)])
    assert path == pytest.approx(circle, abs=1e-8)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_path_reaches_the_boundary_slides_along_it_and_leaves(scale):
    # A circle of radius r meets the edge y = 0 at x = 0.8, and slides at speed 1 to x = 0.5.
    radius = np.hypot(0.3, 0.5)
    start, arrival = (0.5 + radius * np.cos(0.6), 0.5 - radius * np.sin(0.6)), (np.arctan2(5, 3) - 0.6) / 2
    flow = GradientAscent(Game(scale * load_game("matching_pennies").payoffs))
    path = flow.trajectory([start], (arrival + np.array([0.1, 0.3 + np.pi / 4])) / scale)
    assert first_actions(path)[0] == pytest.approx(np.array([(0.7, 0), (0, 0.5)]), abs=1e-8)
    assert first_actions(flow.velocity([0.7, 0.0])) == pytest.approx([-scale, 0])


@pytest.mark.parametrize(
    ("kind", "step"), [(GradientAscent, lambda x, u: u), (WeightedPolicy, weighted_gradient)]
)
def test_projected_flows_are_the_limit_of_small_projected_steps(kind, step):
    game = game_of_shape((3, 4), seed=3)
    start = interior_start(game)

    def after_steps(count):
        policies = start
        for _ in range(count):
            moves = [step(x, expected_rewards(game, policies, p)) for p, x in enumerate(policies)]
            policies = [nearest_policy(x + 6 / count * move) for x, move in zip(policies, moves, strict=True)]
        return np.concatenate(policies)

    path = np.concatenate(kind(game).trajectory([start], [6]), axis=-1)[0, 0]
    assert path == pytest.approx(2 * after_steps(2000) - after_steps(1000), abs=2e-4)
    assert path.min() < 1e-9


def test_wolf_shrinks_the_circle_by_its_lose_factor_in_each_half_turn():
    # In each quarter one player is 4 times as fast, which doubles the frequency and halves the radius.
    flow = GradientAscent("matching_pennies", lose_factor=4)
    path = first_actions(flow.trajectory([(0.9, 0.5)], np.array([1, 2, 4]) * np.pi / 8))[0]
    assert path == pytest.approx(np.array([(0.5, 0.3), (0.4, 0.5), (0.525, 0.5)]), abs=1e-5)


@pytest.mark.parametrize("rate", [1e-6, 1])
def test_only_wolf_and_the_weighted_learner_settle_in_matching_pennies(rate):
    game = "matching_pennies"
    flows = GradientAscent(game, rate), GradientAscent(game, rate, 4), WeightedPolicy(game, rate)
    for flow, stability in zip(flows, ["neutral", "stable", "stable"], strict=True):
        assert summary(flow.rest_points()) == [(0.5, 0.5, stability)]
        assert flow.rest_points().complete
        assert basins(flow, 2).unsettled == (stability == "neutral")


@pytest.mark.parametrize("seed", range(4))
def test_gradient_ascent_rests_at_the_equilibria_and_the_strict_ones_attract(seed):
    game = Game(game_of_shape((3, 3), seed).payoffs + np.eye(3))
    for point, equilibrium in zip(GradientAscent(game).rest_points(), nash_equilibria(game), strict=True):
        assert np.concatenate(point.policies) == pytest.approx(np.concatenate(equilibrium.policies))
        assert (point.stability == "stable") == (np.count_nonzero(point.policies) == 2)


def test_gradient_ascent_keeps_a_continuum_of_equilibria_apart():
    points = GradientAscent(Game.from_cells([[(1, 2), (1, 2)], [(0, 0), (2, 1)]])).rest_points()
    assert (summary(points), points.continuum) == ([(0, 0, "stable")], True)


def test_gradient_ascents_border_is_the_saddles_stable_line():
    found = basins(GradientAscent("stag_hunt"), 7)
    x, y = (policy[..., 0] for policy in found.starts)
    np.testing.assert_array_equal(found.labels, x + y > 1.5)


@pytest.mark.parametrize("entropy", [0, 0.003, 0.1])
def test_policy_gradient_has_two_attractors_however_slowly_they_attract(entropy):
    found = basins(SoftmaxGradient("stag_hunt", entropy=entropy), 5)
    assert [round(point.policies[0][0]) for point in found.attractors] == [0, 1]
    assert found.unsettled == 0


@pytest.mark.parametrize("seed", range(6))
def test_policy_gradients_slow_eigenvalues_keep_their_signs(seed):
    points = SoftmaxGradient(
        Game(game_of_shape((3, 4), seed).payoffs + np.eye(3, 4)), entropy=0.01
    ).rest_points()
    assert sum((-1) ** (point.eigenvalues.real > 0).sum() for point in points) == 1
    nearly_pure = [point for point in points if min(map(max, point.policies)) > 0.999]
    assert {point.stability for point in nearly_pure} == {"stable"}


@pytest.mark.parametrize(
    ("flow", "parameter"),
    [(SoftmaxGradient("stag_hunt"), "entropy"), (LogitResponse("stag_hunt", 1), "temperature")],
)
def test_the_stag_hunts_fold_is_every_logit_learners(flow, parameter):
    assert bifurcation(flow, parameter).critical_values == pytest.approx([0.2786296], abs=1e-6)


def test_the_entropy_may_run_from_zero():
    diagram = bifurcation(SoftmaxGradient("stag_hunt"), "entropy", (0, 1))
    assert (diagram.between, len(diagram.branches)) == ((0, 1), 3)
    assert diagram.critical_values == pytest.approx([0.2786296], abs=1e-6)


def test_only_one_player_may_have_entropy():
    points = SoftmaxGradient("stag_hunt", entropy=[0, 0.2]).rest_points()
    assert [point.stability for point in points] == ["stable", "unstable", "stable"]
    # Against a pure policy, the other's odds are exp(advantage / entropy).
    odds = [np.divide(*point.policies[1]) for point in points]
    assert odds == pytest.approx([np.exp(-15), 3, np.exp(5)], rel=1e-6)


def test_a_rate_or_a_lose_factor_moves_no_point():
    (branch,) = bifurcation(GradientAscent("matching_pennies"), "lose_factor", (1, 4)).branches
    assert (branch.stability, np.ptp(branch.policies[0])) == ("stable", 0)
    diagram = bifurcation(Replicator("matching_pennies"), "rate", (0.01, 100), player=0)
    assert sorted(branch.stability for branch in diagram.branches) == ["neutral"] + ["unstable"] * 4


def test_exponents_on_the_boundary():
    assert lyapunov_exponents(GradientAscent("prisoners_dilemma"), (0.6, 0.4)).tolist() == [-np.inf] * 2
    # Near mutual defection ẋ = −x / 2.
    exponents = lyapunov_exponents(WeightedPolicy("prisoners_dilemma"), (0.6, 0.4))
    assert exponents == pytest.approx([-0.5, -0.5], abs=1e-3)


def test_wolfs_exponents_are_the_rate_at_which_its_circles_shrink():
    exponents = lyapunov_exponents(GradientAscent("matching_pennies", lose_factor=4), (0.6, 0.4), time=60)
    assert exponents == pytest.approx([-np.log(4) / (np.pi / 4)] * 2, rel=0.05)


def test_a_curve_is_evenly_spaced_along_the_path():
    (curve,) = trace(GradientAscent("matching_pennies", 1e-6), np.array([[0.8, 0.2, 0.5, 0.5]]), np.pi * 1e6)
    assert np.hypot(*(curve[:, ::2] - 0.5).T) == pytest.approx(0.3, abs=1e-6)
    chords = np.linalg.norm(np.diff(curve[:, ::2], axis=0), axis=1)
    assert chords.max() < 0.005
    assert chords.sum() == pytest.approx(0.6 * np.pi, rel=1e-4)


def test_a_scheduled_rate_only_changes_the_clock():
    scheduled = WeightedPolicy("stag_hunt", Schedule([0, 2], [1, 3])).trajectory([(0.8, 0.8)], [2])
    plain = WeightedPolicy("stag_hunt").trajectory([(0.8, 0.8)], [4])
    assert first_actions(scheduled) == pytest.approx(first_actions(plain), abs=1e-8)


def test_hawk_and_doves_mix_is_stable_in_one_population():
    assert (0.5, 0.5, "unstable") in summary(Replicator(HAWK_AND_DOVE).rest_points())
    points = Replicator(HAWK_AND_DOVE).rest_points(symmetric=True)
    assert summary(points) == [(0, 0, "unstable"), (0.5, 0.5, "stable"), (1, 1, "unstable")]
    assert (points[1].eigenvalues, points.complete) == (pytest.approx([-0.5]), True)
    for flow in (
        ReplicatorEntropy(HAWK_AND_DOVE),
        GradientAscent(HAWK_AND_DOVE),
        WeightedPolicy(HAWK_AND_DOVE),
    ):
        assert summary(flow.rest_points(symmetric=True)) == [(0.5, 0.5, "stable")]


def test_one_population_of_three_players_or_three_actions():
    # Each of three players earns 1 with the first action, less 1 for each other player that takes it too.
    first, second, third = 1 - np.indices((2, 2, 2))
    crowding = Game(
        [first * (1 - second - third), second * (1 - first - third), third * (1 - first - second)]
    )
    points = Replicator(crowding).rest_points(symmetric=True)
    assert summary(points)[1] == (0.5, 0.5, 0.5, "stable")
    assert points[1].eigenvalues == pytest.approx([-0.5])
    points = ReplicatorEntropy(Game([np.eye(3)] * 2)).rest_points(symmetric=True)
    assert [point.stability for point in points].count("stable") == 3
    assert len(points) == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Replicator("matching_pennies").rest_points(symmetric=True), "needs a symmetric game"),
        (lambda: Replicator(rock_paper_scissors(), [1, 2]).rest_points(symmetric=True), "same parameters"),
        (lambda: GradientAscent("stag_hunt", lose_factor=0.5), "lose_factor must be"),
        (lambda: SoftmaxGradient("stag_hunt", entropy=-1), "entropy must be"),
        (lambda: LogitResponse("stag_hunt", 0), "temperature must be"),
        (lambda: bifurcation(Replicator("stag_hunt"), "leniency", (1, 3)), "whole number"),
        (lambda: bifurcation(Replicator("stag_hunt"), "rate"), "no default range"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
