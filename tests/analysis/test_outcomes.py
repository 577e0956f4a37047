import numpy as np
import pytest
from hypothesis import given

from faq_agents import (
    FAQ,
    FictitiousPlay,
    Hedge,
    QLearning,
    Recording,
    grid_starts,
    log_records,
    random_starts,
    simulate,
)
from faq_analysis import MeanField, ReplicatorEntropy, basins, outcomes, pareto_optimal
from faq_env import Game, load_game
from tests.support import first_actions, games

STAG_HUNT = Game.from_cells([[(1, 1), (0, 2 / 3)], [(2 / 3, 0), (2 / 3, 2 / 3)]])
THREE_WAYS = Game([np.eye(3), np.eye(3)])
GREEDY = QLearning(alpha=0.1, gamma=0, epsilon=0.1)
SPACINGS = {
    "even": np.arange(0, 10_001, 100),
    "sparse": np.arange(0, 10_001, 1000),
    "dense": np.arange(0, 10_001, 5),
    "logarithmic": log_records(10_000),
}
spacings = pytest.mark.parametrize("steps", SPACINGS.values(), ids=SPACINGS)


def logged(steps, x, y, game="matching_pennies"):
    each = np.broadcast_arrays(x, y, steps)[:2]
    return Recording.from_arrays(game, steps, [np.stack([p, 1 - p], axis=-1) for p in each])


def noise(size, steps, runs, seed=0):
    return size * np.random.default_rng(seed).standard_normal((2, runs, len(steps))).clip(-4, 4)


@pytest.mark.parametrize(
    ("game", "rule", "count"),
    [
        ("battle_of_the_sexes", GREEDY, 2),
        (THREE_WAYS, QLearning(alpha=0.02, gamma=0, temperature=0.1), 3),
        (THREE_WAYS, FictitiousPlay(), 3),
    ],
)
def test_shares_equal_a_count_of_the_last_best_actions(game, rule, count):
    recording = simulate(game, rule, steps=10_000, runs=300, seed=0, count_play=True)
    found, last = outcomes(recording), recording.policies[0][0, :, -1].argmax(axis=1)
    ends = found.policies[0].argmax(axis=1)
    shares = np.bincount(last)[ends] / 300
    assert (len(found), found.unsettled) == (count, 0)
    assert np.array_equal(ends[found.labels[0]], last)
    assert found.table.share.tolist() == pytest.approx(sorted(shares, reverse=True))
    assert found.table.share_error.tolist() == pytest.approx(np.sqrt(shares * (1 - shares) / 300))


@pytest.mark.parametrize("records", [101, 4, log_records(30_000)], ids=["even", "few", "logarithmic"])
@pytest.mark.parametrize(
    ("game", "rule"),
    [("shapley", FictitiousPlay()), ("matching_pennies", Hedge(1e-3)), ("matching_pennies", GREEDY)],
)
def test_learners_that_cycle_have_no_outcome(game, rule, records):
    starts = None if rule is GREEDY else random_starts(game, 20, seed=0)
    found = outcomes(simulate(game, rule, starts, steps=30_000, runs=10, records=records, seed=0))
    assert (len(found), found.unsettled, found.policies[0].shape[0]) == (0, 1, 0)


@pytest.mark.parametrize("steps", [200, 5000, 100_000])
def test_learners_on_their_way_have_not_settled(steps):
    assert outcomes(simulate("prisoners_dilemma", FAQ(), steps=steps, seed=0)).unsettled == 1


def test_noisy_q_learners_find_the_stag_twice_as_often_as_the_flow():
    rule = QLearning(alpha=0.01, gamma=0, temperature=0.1)
    recording = simulate(STAG_HUNT, rule, grid_starts(STAG_HUNT, 10), steps=20_000, runs=4, seed=0)
    found, on_stag = outcomes(recording), recording.policies[0][:, :, -1, 0] > 0.5
    assert found.table.pareto_optimal.tolist() == [False, True]
    assert on_stag[found.labels == 1].all()
    assert not on_stag[found.labels == 0].any()
    assert 0.2 < found.table.share[1] < 0.25
    assert found.unsettled < 0.03


def test_with_small_steps_faq_has_the_basins_of_the_flow():
    flow = basins(ReplicatorEntropy("stag_hunt", temperature=0.2), resolution=8)
    rule = FAQ(alpha=0.003, beta=0.005, temperature=0.2, gamma=0)
    found = outcomes(simulate("stag_hunt", rule, grid_starts("stag_hunt", 8), steps=600_000, runs=1, seed=0))
    assert flow.shares[1] > 0.05
    assert np.array_equal(found.labels.reshape(8, 8), flow.labels)


def test_with_small_steps_q_learning_has_the_basins_of_its_mean_field_and_not_of_the_flow():
    rule, starts = QLearning(alpha=1e-3, gamma=0, temperature=0.1), grid_starts(STAG_HUNT, 8)
    found = outcomes(simulate(STAG_HUNT, rule, starts, steps=1e6, runs=1, seed=0))
    predicted = basins(MeanField(STAG_HUNT, rule), resolution=8).labels.ravel()
    assert (found.labels[:, 0] != predicted).sum() <= 2  # Starts on the border go either way.
    assert found.table.share[1] > 1.5 * basins(ReplicatorEntropy(STAG_HUNT, 0.1), resolution=8).shares[1]


@spacings
@pytest.mark.parametrize("size", [0, 1e-4, 0.005, 0.02, 0.05])
def test_noise_around_two_places_is_two_outcomes(steps, size):
    x, y = np.repeat([0.25, 0.75], [140, 60])[:, None] + noise(size, steps, 200)
    found = outcomes(logged(steps, x, y))
    assert found.table.share.tolist() == pytest.approx([0.7, 0.3], abs=0.02)
    assert first_actions(found.policies) == pytest.approx(np.array([[0.25] * 2, [0.75] * 2]), abs=0.01)


@spacings
@pytest.mark.parametrize("runs", [1, 50])
@pytest.mark.parametrize("radius", [0.03, 0.1, 0.4])
@pytest.mark.parametrize("period", [37.7, 100.4, 1300, 30_000])
def test_a_cycle_is_unsettled_however_the_records_fall_on_it(steps, runs, radius, period):
    angles = 2 * np.pi * steps / period + np.arange(runs)[:, None]
    x, y = 0.5 + radius * np.array([np.cos(angles), np.sin(angles)]) + noise(radius / 30, steps, runs)
    assert outcomes(logged(steps, x, y)).unsettled == 1


def test_counts_of_play_reveal_a_cycle_that_the_records_keep_step_with():
    steps = SPACINGS["even"]
    seen = logged(steps, 0.9, 0.5)
    counts = np.broadcast_to(steps[:, None, None] // 4, (1, 1, len(steps), 2, 2))
    assert outcomes(seen).unsettled == 0
    assert outcomes(Recording(seen.game, steps, seen.policies, play_counts=counts)).unsettled == 1


@spacings
@pytest.mark.parametrize("travel", [1e-6, 1e-3, 0.3])
@pytest.mark.parametrize("runs", [1, 50])
def test_a_drift_that_does_not_slow_is_unsettled_however_slow(steps, travel, runs):
    x, y = 0.4 + noise(travel / 100, steps, runs)
    assert outcomes(logged(steps, x + travel * steps / steps[-1], y)).unsettled == 1


@spacings
def test_one_run_settles_once_it_has_arrived(steps):
    def unsettled(time_constant):
        return outcomes(logged(steps, 0.5 + 0.4 * np.exp(-steps / time_constant), 0.5)).unsettled

    assert (unsettled(1000), unsettled(6000)) == (0, 1)


def test_a_late_arrival_joins_an_outcome_but_a_passer_by_does_not():
    steps = SPACINGS["even"]
    late, passing = np.where(steps > 8500, 0.2, 0.8), 0.8 - 0.6 * steps / steps[-1]
    x = np.array([np.full(len(steps), 0.2), late, passing])
    assert outcomes(logged(steps, x, 0.5)).labels.tolist() == [[0, 0, -1]]


def test_a_continuum_is_not_taken_for_its_middle():
    places = np.linspace(0, 1, 500)
    found = outcomes(logged(SPACINGS["even"], places[:, None], 0.5))
    assert abs(found.policies[0][found.labels[0], 0] - places).max() < 0.06
    assert "continuum" in repr(found)


def test_rewards_regret_and_optimality_by_hand():
    x, y = np.array([[0.95, 0.95, 0.95, 0, 0, 0.5], [0.95, 0.95, 0.95, 0, 0, 0.5]])[..., None]
    found = outcomes(logged(SPACINGS["sparse"], x, y, "prisoners_dilemma"))
    assert list(found.table) == ["share", "share_error", "reward_0", "reward_1", "regret", "pareto_optimal"]
    assert found.table.reward_0.tolist() == pytest.approx([2.9475, 1, 2.25])
    assert found.table.regret.tolist() == pytest.approx([4.8 - 2.9475, 0, 0.75])
    assert found.table.pareto_optimal.tolist() == [True, False, False]
    assert found.by_start().iloc[0].tolist() == [1, 3, 0.5, 0.5]


@given(games)
def test_a_pure_outcome_has_its_cells_payoffs_and_optimality(game):
    cells = np.array(list(np.ndindex(game.shape))).T
    policies = [
        np.eye(count)[actions][:, None].repeat(5, 1) for count, actions in zip(game.shape, cells, strict=True)
    ]
    found = outcomes(Recording.from_arrays(game, range(5), policies))
    table = found.table.iloc[found.labels[0]]
    assert table.pareto_optimal.tolist() == pareto_optimal(game).ravel().tolist()
    assert table.reward_0.tolist() == pytest.approx(game.payoffs[0].ravel())


def test_the_error_of_a_share_is_its_spread_over_seeds():
    generator, chances = np.random.default_rng(0), np.array([[0.05], [0.5], [0.95], [1]])
    samples = [(generator.random((4, 50)) < chances)[..., None] * 1.0 for _ in range(100)]
    table = np.array([outcomes(logged(np.arange(3), x, x)).table.iloc[0, :2] for x in samples], float)
    assert table[:, 1].mean() == pytest.approx(table[:, 0].std(), rel=3 / np.sqrt(200))


def test_what_cannot_be_judged_says_so():
    game = load_game("stag_hunt")
    with pytest.raises(ValueError, match="keep_runs=True"):
        outcomes(simulate(game, FAQ(), steps=10, keep_runs=False))
    with pytest.raises(ValueError, match="tolerance"):
        outcomes(simulate(game, FAQ(), steps=10), tolerance=0)
    assert "at least 3 records" in repr(outcomes(simulate(game, FAQ(), steps=10, records=2)))


@pytest.mark.parametrize(("alpha", "steps"), [(1e-5, 30_000), (3e-4, 30_000), (1e-3, 3000)])
def test_runs_that_wander_off_a_neutral_centre_have_not_settled(alpha, steps):
    assert outcomes(simulate("matching_pennies", Hedge(alpha), steps=steps, runs=100, seed=0)).unsettled > 0.9
