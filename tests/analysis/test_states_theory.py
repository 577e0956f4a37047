"""The mean field, the flow and exact play in games with states."""

import numpy as np
import pytest

from faq_agents import FAQ, AllActions, FixedStrategy, Hedge, QLearning, RepeatedUpdate, Schedule, simulate
from faq_analysis import (
    MeanField,
    Replicator,
    ReplicatorEntropy,
    basins,
    evaluate,
    fit,
    lyapunov_exponents,
)
from faq_env import Game, StochasticGame, load_game, repeated, strategy
from tests.support import assert_mean_within_sampling_error, game_of_shape, hidden_game, interior_start

DILEMMA, ECOLOGY = repeated("prisoners_dilemma"), load_game("ecological_public_good")


def table(*first):
    return np.column_stack([first, 1 - np.array(first)])


START = (table(0.9, 0.2, 0.8, 0.3), table(0.7, 0.8, 0.3, 0.6))
ECOLOGY_START = (table(0.8, 0.5), table(0.6, 0.5))


def blurred_game(shape, seed=0):
    """Each player can tell only some of its four states apart."""
    seen = [[0, 1, 1, 2], [0, 0, 1, 1], [0, 0, 0, 0]]
    return hidden_game(shape, 4, seed).replace(observations=seen[: len(shape)])


def two_rooms(initial):
    """From a hall, play moves for good to a room that pays 1, or to two that alternate between 2 and 4."""
    transitions = np.array([[0.5, 0.125, 0.375, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    rewards = np.array([0, 1, 2, 4])[None, :, None] * [1, 0.5]
    return StochasticGame(rewards, np.stack([transitions] * 2, axis=1), initial=initial)


@pytest.mark.parametrize(
    ("rule", "level", "expected"),
    [
        (QLearning(alpha=1e-5, temperature=1), 0, (0.980564, 0.000053, 0.998882, 0.070510)),
        (QLearning(alpha=1e-5, temperature=1), 50, (0.444221, 0.421854, 0.426628, 0.419949)),
        (FAQ(beta=1e-2, temperature=1), 0, (0.356053, 0.128996, 0.107922, 0.058854)),
        (FAQ(beta=1e-2, temperature=1), 50, (0.465384, 0.333394, 0.409893, 0.369589)),
    ],
)
def test_reference_mean_field_which_runs_follow_and_equal_rates_do_not(rule, level, expected):
    prediction = MeanField(DILEMMA, rule).predict([START], level, 10**6)
    assert prediction.policies[0][0, -1, :, 0] == pytest.approx(expected, abs=1e-6)
    assert np.isnan(prediction.std[0]).all()
    row = fit(simulate(DILEMMA, rule, [START], level, 10**6, runs=8, seed=0)).iloc[0]
    assert row.mean_field_rmse < min(0.002, 3 * row.sampling_error)
    assert row.rmse > 0.03
    assert row.path_distance <= row.rmse <= row.run_rmse


@pytest.mark.parametrize("level", [0, 50])
def test_reference_equal_rates_which_a_large_batch_follows(level):
    batched = QLearning(alpha=5e-3, temperature=1, batch=2000)
    prediction = MeanField(DILEMMA, batched, equal_rates=True).predict([START], level, 10**6)
    expected = (0.302009, 0.228162, 0.302439, 0.246476)
    assert prediction.policies[0][0, -1, :, 0] == pytest.approx(expected, abs=1e-6)
    assert fit(simulate(DILEMMA, batched, [START], level, 10**6, runs=8, seed=0)).rmse[0] < 0.001


def test_reference_values_flow_and_rest_point_of_the_ecological_public_good():
    values = (evaluate(ECOLOGY, ECOLOGY_START).q_values[0] * ECOLOGY_START[0]).sum(axis=1)
    assert values == pytest.approx((-17.045890, -47.279018), abs=1e-6)
    flow = ReplicatorEntropy(ECOLOGY, temperature=1, rate=1, gamma=0.9)
    ends = [policy[0, 0, 0, 0] for policy in flow.trajectory([ECOLOGY_START], [1])]
    assert ends == pytest.approx((0.864304, 0.835583), abs=1e-6)
    point = flow.rest_points()[-1]
    assert np.array(point.policies)[..., 0] == pytest.approx(np.array([[0.969669, 0.5]] * 2), abs=1e-6)
    assert abs(np.array(flow.velocity(point.policies))).max() < 1e-9
    assert point.stability == "stable"
    assert lyapunov_exponents(flow, ECOLOGY_START) == pytest.approx(point.eigenvalues.real, abs=1e-4)
    assert basins(flow, resolution=4).shares.sum() == 1


@pytest.mark.parametrize(("equal_rates", "largest"), [(True, -0.082214), (False, 0.083622)])
def test_reference_eigenvalue_by_which_the_real_learner_leaves_that_point(equal_rates, largest):
    rule = QLearning(temperature=1, bootstrap="expected")
    point = MeanField(ECOLOGY, rule, equal_rates).rest_points()[-1]
    assert point.policies[0][0, 0] == pytest.approx(0.969669, abs=1e-6)
    assert point.eigenvalues[0].real / rule.alpha == pytest.approx(largest, abs=1e-6)
    assert point.stability == ("stable" if equal_rates else "unstable")


def test_reference_extortion():
    value = evaluate(DILEMMA, [table(11 / 13, 1 / 2, 7 / 26, 0), "always_cooperate"])
    assert value.rewards == pytest.approx((41 / 11, 21 / 11))


@pytest.mark.parametrize(
    ("name", "gamma", "answers_above"),
    [
        ("win_stay_lose_shift", 0.62299, True),
        ("grim_trigger", 0.37817, True),
        ("grim_trigger", 0.86869, False),
    ],
)
def test_reference_discounts_at_which_a_strategy_answers_itself(name, gamma, answers_above):
    game = repeated(Game.from_matrices([[1, -0.2], [1.5, 0]], [[1, 1.5], [-0.2, 0]]))
    policies = [name, 0.9 * strategy(game, name, 1) + 0.05]
    below, above = (evaluate(game, policies, gamma + side).regret[0] < 1e-12 for side in (-1e-5, 1e-5))
    assert (below, above) == (not answers_above, answers_above)


COMMON = {"gamma": 0.6, "temperature": 0.5}
CASES = {
    "hidden": (blurred_game((2, 3)), [QLearning(alpha=1e-4, **COMMON), AllActions(alpha=5e-5, **COMMON)]),
    "three players": (
        blurred_game((2, 3, 2), seed=1),
        [
            FAQ(alpha=2e-3, beta=0.02, bootstrap="expected", **COMMON),
            FixedStrategy([[0.2, 0, 0.8], [0.5, 0.5, 0]]),
            RepeatedUpdate(alpha=3e-5, temperature=Schedule([0, 40_000], [1, 0.3])),
        ],
    ),
    "unequal memories": (repeated(game_of_shape((2, 2)), (2, 0)), QLearning(alpha=1e-4, **COMMON)),
    "tit for tat": (DILEMMA, [FixedStrategy("tit_for_tat"), QLearning(alpha=1e-4, temperature=3)]),
    "periodic": (two_rooms(initial=2), QLearning(alpha=1e-4, **COMMON)),
    "batch without states": (
        game_of_shape((2, 3)),
        [QLearning(alpha=2e-4, batch=3, **COMMON), AllActions(alpha=2e-4, batch=5, bootstrap="expected")],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_sampled_runs_match_the_mean_field(name):
    game, rules = CASES[name]
    arguments = {"starts": [interior_start(game)], "steps": 60_000, "records": [30_000, 60_000]}
    prediction = MeanField(game, rules).predict(**arguments)
    assert_mean_within_sampling_error(
        simulate(game, rules, runs=128, seed=0, **arguments), prediction.policies
    )
    assert prediction.mixes.all()


def test_expected_sarsa_without_states_has_its_spread_and_its_eigenvalues():
    rule, arguments = (
        QLearning(alpha=1e-4, temperature=1, bootstrap="expected"),
        {"steps": 20_000, "records": 2},
    )
    model = MeanField("prisoners_dilemma", rule)
    sampled = simulate("prisoners_dilemma", rule, runs=1024, seed=0, **arguments)
    assert model.predict(**arguments).q_std[0] == pytest.approx(sampled.q_values[0].std(axis=1), rel=0.1)
    (point,), (found,) = model.rest_points(), MeanField(repeated("prisoners_dilemma", 0), rule).rest_points()
    np.testing.assert_allclose(found.eigenvalues, point.eigenvalues, rtol=1e-5)
    np.testing.assert_allclose(np.array(found.q_values)[:, 0], point.q_values)


def test_no_memory_gives_what_the_plain_game_gives():
    plain = game_of_shape((2, 3))
    game, starts, rule = repeated(plain, 0), [interior_start(plain)], FAQ(beta=0.1, temperature=0.2)
    for paths in (
        [MeanField(each, rule).predict(starts, steps=50_000).policies for each in (game, plain)],
        [ReplicatorEntropy(each, 0.2).trajectory(starts, [0.5, 3]) for each in (game, plain)],
    ):
        for with_axis, without in zip(*paths, strict=True):
            np.testing.assert_allclose(with_axis[..., 0, :], without, atol=1e-8)
    value, (x, y) = evaluate(plain, starts[0], gamma=0), starts[0]
    np.testing.assert_allclose(value.q_values[0], plain.payoffs[0] @ y)
    assert value.regret[0] == pytest.approx((plain.payoffs[0] @ y).max() - x @ plain.payoffs[0] @ y)


def test_with_hidden_states_the_flow_rests_where_expected_sarsa_does():
    game = blurred_game((2, 3))
    (point,) = MeanField(game, QLearning(bootstrap="expected", **COMMON)).rest_points()
    (other,) = ReplicatorEntropy(game, **COMMON).rest_points()
    for player, values in enumerate(evaluate(game, other.policies, 0.6).q_values):
        np.testing.assert_allclose(point.policies[player], other.policies[player], atol=1e-8)
        np.testing.assert_allclose(point.q_values[player], values, atol=1e-8)


def test_several_closed_classes_are_weighed_from_the_initial_state_or_refused():
    value = evaluate(two_rooms(initial=0), [[1, 0]])
    assert value.visits == pytest.approx((0, 0.25, 0.375, 0.375))
    assert value.rewards == pytest.approx([0.25 + 0.75 * 3])
    assert evaluate(DILEMMA, ["tit_for_tat"] * 2).visits == pytest.approx([0.25] * 4)
    with pytest.raises(ValueError, match="one of 2 closed sets of states"):
        MeanField(two_rooms(initial=0), QLearning())
    # At equal rates the visits do not matter.
    ends = MeanField(two_rooms(0), QLearning(alpha=0.1), equal_rates=True).predict().q_values[0][0, -1]
    assert ends[1] == pytest.approx((10, 9.5))


def test_the_rarest_states_share_keeps_its_digits():
    rare = table(1e-100, 1e-100, 1e-100, 1e-100)
    assert evaluate(DILEMMA, [rare, rare]).visits == pytest.approx(
        (1e-200, 1e-100, 1e-100, 1), rel=1e-9, abs=0
    )


def test_a_prediction_knows_when_play_is_stuck_in_some_states():
    stubborn = table(1 - 1e-9, 0.5, 0.5, 1e-9)
    assert not MeanField(DILEMMA, QLearning()).predict([(stubborn, stubborn)], records=3).mixes.any()


def test_observations_that_never_recur_do_not_count_against_stability():
    points = MeanField(
        DILEMMA, [QLearning(gamma=0.2, temperature=1), FixedStrategy("always_defect")]
    ).rest_points()
    (point,) = points
    assert point.policies[0][1, 0] == pytest.approx(1 / (1 + np.e))
    assert (point.stability, len(point.eigenvalues), point.q_values[1]) == ("stable", 4, None)
    assert "never recur" in str(points)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: MeanField(DILEMMA, QLearning(leniency=2)), "lenient"),
        (lambda: MeanField(repeated("stag_hunt", 0), Hedge()), "only the Q family"),
        (lambda: MeanField(repeated("stag_hunt", 8), FAQ()), "at most 1,024 states"),
        (lambda: evaluate(repeated("stag_hunt", 8), [0.5, 0.5]), "at most 1,024 states"),
        (lambda: Replicator(DILEMMA), "without states"),
        (lambda: ReplicatorEntropy(DILEMMA, leniency=2), "leniency must be 1"),
        (lambda: ReplicatorEntropy(DILEMMA).rest_points(symmetric=True), "without states"),
    ],
)
def test_what_has_no_theory_with_states_is_refused(use, message):
    with pytest.raises(ValueError, match=message):
        use()
