import dataclasses

import numpy as np
import pytest

from faq_agents import FAQ, AllActions, QLearning, Recording, RepeatedUpdate, Schedule, simulate
from faq_analysis import Replicator, ReplicatorEntropy, fit
from faq_env import Game, load_game
from tests.support import assert_mean_within_sampling_error, game_of_shape, interior_start

COLUMNS = ["rmse", "run_rmse", "path_distance", "sampling_error", "below_beta", "mean_field_rmse"]


def test_every_column_by_hand():
    # With no payoffs the flow rests at the uniform policy.
    game = Game(np.zeros((2, 2, 4)))
    first = np.array([[[0.5, 0.5], [0.9, 0.1]], [[0.5, 0.5], [0.7, 0.3]]])
    second = np.array([[[0.25] * 4, [0.45, 0.45, 0.05, 0.05]]] * 2)
    rules = (FAQ(beta=0.2), QLearning())
    recording = Recording(
        game,
        np.array([0, 10]),
        (first[None], second[None]),
        {"q_values": (np.zeros((1, 2, 2, 2)), np.zeros((1, 2, 2, 4)))},
        rules,
    )
    table = fit(recording)
    distance = np.sqrt((0.3**2 + 0.4**2) / 2)
    assert list(table.columns) == COLUMNS
    assert table.iloc[0].to_dict() == pytest.approx(
        {
            "rmse": distance / np.sqrt(2),
            "run_rmse": (np.hypot(0.4, 0.4) + np.hypot(0.2, 0.4)) / 4,
            "path_distance": distance / 2,
            "sampling_error": 0.05,
            "below_beta": 0.25,
            "mean_field_rmse": distance / np.sqrt(2),
        }
    )


@pytest.mark.parametrize("game", [load_game("matching_pennies"), game_of_shape((3, 4))], ids=repr)
@pytest.mark.parametrize("speed", [0.4, 3.0])
def test_path_distance_forgives_another_speed(game, speed):
    flow, steps = ReplicatorEntropy(game, rate=1e-3), np.arange(0, 400, 7)
    path = flow.trajectory([interior_start(game, 3)], steps * speed)
    row = fit(Recording(game, steps, tuple(policy[:, None] for policy in path)), flow).iloc[0]
    assert row.rmse > 0.05
    assert row.path_distance < 1e-5
    assert row[["sampling_error", "below_beta", "mean_field_rmse"]].isna().all()


def test_sampling_error_is_the_rmse_of_noise_alone():
    table = fit(
        simulate("matching_pennies", FAQ(beta=0.01), [(0.7, 0.4)] * 200, steps=20_000, runs=4, seed=0)
    )
    excess = table.rmse**2 - table.sampling_error**2
    assert abs(excess.mean()) < 4 * excess.sem() < (table.rmse**2).mean() / 2


def test_the_path_begins_at_the_first_record():
    records = range(200_000, 300_001, 5000)
    row = fit(simulate("matching_pennies", FAQ(), [(0.8, 0.2)], steps=300_000, records=records, seed=0)).iloc[
        0
    ]
    assert max(row.rmse, row.mean_field_rmse) < 3 * row.sampling_error < 0.005


@pytest.mark.parametrize("level", ["pessimistic", "neutral", "optimistic"])
@pytest.mark.parametrize(
    ("rule", "follows"),
    [
        (FAQ(), True),
        (FAQ(leniency=3), True),
        (RepeatedUpdate(), True),
        (AllActions(), True),
        (QLearning(), False),
    ],
    ids=["faq", "lenient faq", "repeated update", "all actions", "q-learning"],
)
def test_who_follows_the_flow(rule, follows, level):
    recording = simulate("matching_pennies", rule, [(0.8, 0.3)], level, steps=300_000, runs=64, seed=0)
    row = fit(recording).iloc[0]
    assert (row.rmse < 3 * row.sampling_error < 0.005) == follows
    assert row.mean_field_rmse < 3 * row.sampling_error


@pytest.mark.parametrize("interpolation", ["linear", "geometric"])
@pytest.mark.parametrize("rule", [AllActions(alpha=1e-5), FAQ(beta=0.01)], ids=["all actions", "faq"])
def test_learners_follow_the_flow_through_heating_and_cooling(rule, interpolation):
    rule = dataclasses.replace(
        rule, temperature=Schedule([10_000, 40_000, 80_000], [0.5, 2, 0.4], interpolation)
    )
    records = range(20_000, 100_001, 5000)
    recording = simulate(
        "battle_of_the_sexes", rule, [(0.9, 0.6)], steps=100_000, runs=64, records=records, seed=0
    )
    flow = ReplicatorEntropy(recording.game, rule.temperature, rule.rate)
    assert_mean_within_sampling_error(recording, flow.trajectory([(0.9, 0.6)], records))
    row = fit(recording).iloc[0]
    assert max(row.rmse, row.mean_field_rmse, row.path_distance) < 3 * row.sampling_error
    assert fit(recording, flow.at(0)).rmse[0] > 30 * row.sampling_error


def test_a_summary_fits_as_its_runs_do():
    full, summary = (
        fit(simulate("stag_hunt", FAQ(), [(0.8, 0.9)], steps=20_000, runs=50, seed=0, keep_runs=keep)).iloc[0]
        for keep in (True, False)
    )
    per_run = ["run_rmse", "below_beta"]
    assert summary[per_run].isna().all()
    assert summary.drop(per_run).tolist() == pytest.approx(full.drop(per_run).tolist(), rel=1e-4)


def test_epsilon_greedy_learners_imply_no_flow():
    recording = simulate("stag_hunt", QLearning(epsilon=0.1), steps=10)
    with pytest.raises(ValueError, match=r"ε-greedy learners have no flow.*estimate_flow"):
        fit(recording)
    assert np.isnan(fit(recording, ReplicatorEntropy("stag_hunt", rate=0.01)).mean_field_rmse[0])


def test_a_single_record_gives_no_distance():
    assert fit(simulate("stag_hunt", FAQ(), records=1)).drop(columns="below_beta").isna().all(axis=None)


def test_a_flow_must_be_implied_or_fit_the_game():
    recording = simulate("stag_hunt", FAQ(), steps=10)
    with pytest.raises(ValueError, match="no rules that imply a flow"):
        fit(dataclasses.replace(recording, rules=None))
    with pytest.warns(UserWarning, match="other payoffs"):
        fit(recording, ReplicatorEntropy("chicken"))
    with pytest.raises(ValueError, match="2×3"):
        fit(recording, ReplicatorEntropy(game_of_shape((2, 3))))


def test_a_flow_with_no_rate_takes_the_rules_or_the_best():
    recording = simulate("matching_pennies", FAQ(), [(0.8, 0.2)], runs=4, seed=0)
    flow, implied = ReplicatorEntropy("matching_pennies", temperature=0.1), fit(recording)
    assert fit(recording, flow).equals(implied)
    assert fit(dataclasses.replace(recording, rules=None), flow).rmse[0] <= implied.rmse[0]
    assert fit(recording, flow.with_rate(1e-5)).rmse[0] > 0.1


def test_a_flow_in_other_units_does_not_take_the_rules_rate():
    # So cold a learner follows the plain replicator, at its rate over its temperature.
    rule = AllActions(alpha=1e-8, temperature=1e-4)
    recording = simulate("matching_pennies", rule, [(0.8, 0.4)], steps=50_000, seed=0)
    converted = fit(recording, Replicator("matching_pennies", rate=1e-4)).rmse[0]
    assert fit(recording, Replicator("matching_pennies")).rmse[0] <= converted < 0.01


@pytest.mark.parametrize("records", [1, 2, 9])
def test_policies_that_stand_still_fit_a_flow_with_no_rate(records):
    still = (np.full((1, 1, records, 2), 0.5),) * 2
    recording = Recording(load_game("prisoners_dilemma"), np.arange(records), still)
    assert not fit(recording, Replicator(recording.game)).rmse[0] > 1e-6
