from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from faq_agents import FAQ, QLearning, Schedule
from faq_analysis import IncompleteWarning, MeanField, Replicator, ReplicatorEntropy, nash_equilibria
from faq_analysis.logit import search
from faq_env import Game, rock_paper_scissors
from tests.support import first_actions, game_of_shape, games, interior_start, seeds

IDENTITY = Game.from_matrices(np.eye(3), np.eye(3))
temperatures = st.sampled_from([0.003, 0.03, 0.1, 0.5])
leniencies = st.sampled_from([1, 1, 2, 5])


def places(points):
    return np.array([first_actions(point.policies) for point in points])


def joined(points):
    return np.array([np.concatenate(point.policies) for point in points])


def stabilities(points):
    return [point.stability for point in points]


def rewards(game, policies, player, leniency=1):
    """The expected largest of `leniency` rewards, from its distribution."""
    chances = np.ones(1)
    for policy in policies[:player] + policies[player + 1 :]:
        chances = np.outer(chances, policy).ravel()
    table = np.moveaxis(game.payoffs[player], player, 0).reshape(game.shape[player], -1)
    at_most = np.cumsum(chances[table.argsort()], axis=1) ** leniency
    return (np.diff(at_most, prepend=0) * np.sort(table)).sum(axis=1)


def assert_same_sets(first, second, tolerance):
    gaps = abs(first[:, None] - second).reshape(len(first), len(second), -1).max(axis=-1)
    assert len(first) == len(second)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < tolerance


def test_the_dilemma_rests_below_the_papers_beta():
    points = ReplicatorEntropy("prisoners_dilemma", 0.1).rest_points()
    np.testing.assert_allclose(places(points), [[4.5377274e-5] * 2], rtol=1e-7)
    assert points.complete
    assert not points.continuum


def test_the_battle_has_a_saddle_between_two_conventions():
    points = ReplicatorEntropy("battle_of_the_sexes", 0.1).rest_points()
    assert stabilities(points) == ["stable", "unstable", "stable"]
    np.testing.assert_allclose(places(points)[1], [0.64653812, 0.35346188], atol=1e-8)
    assert "(0.646538, 0.353462)" in str(points).splitlines()[3]


def test_the_stag_hunt_has_a_point_beside_the_boundary():
    points = places(ReplicatorEntropy("stag_hunt", 0.2).rest_points())
    np.testing.assert_allclose(points, np.outer([3.1e-7, 0.82888852, 0.99218349], [1, 1]), atol=1e-8)


@pytest.mark.parametrize("temperature", [0.1, 1e-7])
def test_coordination_on_three_actions_has_seven(temperature):
    points = ReplicatorEntropy(IDENTITY, temperature).rest_points()
    assert (len(points), stabilities(points).count("stable")) == (7, 3)
    assert not points.complete
    assert "may be incomplete" in str(points)


@pytest.mark.parametrize(("temperature", "count"), [(0.5 - 1e-8, 3), (0.5, 1), (0.5 + 1e-8, 1), (1e-8, 3)])
def test_a_2x2_game_is_solved_right_up_to_its_pitchfork(temperature, count):
    points = ReplicatorEntropy(Game([np.eye(2)] * 2), temperature).rest_points()
    assert len(points) == count
    assert np.isfinite([point.log_policies for point in points]).all()


@given(seeds, temperatures, leniencies)
def test_a_2x2_game_has_as_many_as_a_fine_scan_finds(seed, temperature, leniency):
    game = Game(game_of_shape((2, 2), seed).payoffs + np.eye(2) * (seed % 2))

    def response(table, odds):
        worse = [expit(odds if row[0] < row[1] else -odds) ** leniency for row in table]
        each = [row.max() - np.ptp(row) * chance for row, chance in zip(table, worse, strict=True)]
        return (each[0] - each[1]) / temperature

    odds = np.sinh(np.linspace(-8, 8, 100_000))
    errors = response(game.payoffs[0], response(game.payoffs[1].T, odds)) - odds
    points = ReplicatorEntropy(game, temperature, leniency=leniency).rest_points()
    assert len(points) == np.count_nonzero(np.diff(np.sign(errors)))


@given(games, temperatures, leniencies)
def test_each_point_solves_the_logit_equation(game, temperature, leniency):
    each = temperature * np.arange(1, game.players + 1)
    points = ReplicatorEntropy(game, each, leniency=leniency).rest_points()
    assert sum((-1) ** (point.eigenvalues.real > 0).sum() for point in points) == 1
    for point in points:
        assert len(point.eigenvalues) == sum(game.shape) - game.players
        for player, policy in enumerate(point.policies):
            response = softmax(rewards(game, point.policies, player, leniency) / each[player])
            np.testing.assert_allclose(policy, response, atol=1e-9, rtol=0)


@given(games, st.sampled_from([0.05, 0.2]), leniencies)
def test_paths_that_settle_do_so_at_a_listed_stable_point(game, temperature, leniency):
    flow = ReplicatorEntropy(game, temperature, leniency=leniency)
    stable = joined(point for point in flow.rest_points() if point.stability == "stable")
    paths = np.concatenate(flow.trajectory([interior_start(game, seed) for seed in range(6)], [57, 60]), -1)
    for earlier, end in paths:
        assert abs(end - earlier).max() > 1e-9 or abs(stable - end).max(axis=1).min() < 1e-6


@given(games, leniencies)
def test_eigenvalues_are_those_of_the_velocitys_finite_differences(game, leniency):
    rates = np.arange(1.0, game.players + 1)
    for flow in ReplicatorEntropy(game, 0.5, rates, leniency), Replicator(game_of_shape((2, 2)), 2, leniency):
        free = np.flatnonzero(np.concatenate([np.arange(count) for count in flow.game.shape]))
        for point in flow.rest_points():
            here, columns = np.concatenate(point.policies), []
            if not (here.all() and free.size):
                continue
            for action in free:
                move = 1e-6 * np.eye(len(here))[action]
                move[flow.layout.offsets[flow.layout.owners[action]]] = -1e-6
                ends = np.concatenate(flow.velocity(flow.layout.split(here + np.outer([1, -1], move))), -1)
                columns.append((ends[0] - ends[1])[free] / 2e-6)
            np.testing.assert_allclose(np.poly(point.eigenvalues), np.poly(columns), rtol=1e-5, atol=1e-6)


@given(games, seeds, leniencies)
def test_shifting_payoffs_and_renaming_actions_and_players_only_renames_the_points(game, seed, leniency):
    generator = np.random.default_rng(seed)
    seats, orders = generator.permutation(game.players), [generator.permutation(n) for n in game.shape]
    tables = [table[np.ix_(*orders)] + generator.uniform(-1e3, 1e3) for table in game.payoffs]
    renamed = Game([tables[seat].transpose(seats) for seat in seats])
    each = 0.05 * np.arange(1, game.players + 1)
    flow = ReplicatorEntropy(game, each, leniency=leniency)
    other = ReplicatorEntropy(renamed, each[seats], leniency=leniency)

    def rename(policies):
        return [policies[seat][..., orders[seat]] for seat in seats]

    def summary(point, policies):
        return [*np.concatenate(policies), point.stability == "stable", *point.eigenvalues.real[:1] / 1e4]

    expected = [summary(point, rename(point.policies)) for point in flow.rest_points()]
    found = [summary(point, point.policies) for point in other.rest_points()]
    assert_same_sets(np.array(expected), np.array(found), 1e-8)
    start = interior_start(game, seed)
    paths = rename(flow.trajectory([start], [0.2])), other.trajectory([rename(start)], [0.2])
    np.testing.assert_allclose(*(np.concatenate(path, -1) for path in paths), atol=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_cold_points_are_the_nash_equilibria(seed):
    game = Game(game_of_shape((5, 4), seed).payoffs + np.eye(5, 4))
    points = ReplicatorEntropy(game, 1e-7).rest_points()
    assert_same_sets(joined(points), joined(nash_equilibria(game)), 1e-3)


def test_a_large_game_keeps_every_strict_equilibrium_even_with_little_search(monkeypatch):
    monkeypatch.setattr(search, "MOST_STARTS", 20)
    game = Game(game_of_shape((15, 15)).payoffs / 4 + np.eye(15))
    monkeypatch.setattr(search, "_follow_to_partners", lambda *_: None)
    with pytest.warns(IncompleteWarning):
        assert stabilities(ReplicatorEntropy(game, 0.01).rest_points()).count("stable") == 15


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (1, 3), (1, 1), (4,), (2, 1, 2)])
def test_a_game_of_zeros_rests_at_uniform_play(shape):
    game = Game(np.zeros((len(shape), *shape)))
    for model in ReplicatorEntropy(game), MeanField(game, FAQ()):
        (point,) = points = model.rest_points()
        np.testing.assert_allclose(np.concatenate(point.policies), np.repeat(1 / np.array(shape), shape))
        assert (point.stability, points.complete) == ("stable", True)
    assert Replicator(game).rest_points().continuum == (max(shape) > 1)


def test_duplicate_actions_share_their_probability():
    game = Game.from_matrices([[4, 0], [3, 3], [3, 3]], [[4, 3], [0, 3], [0, 3]])
    points = ReplicatorEntropy(game, 0.1).rest_points()
    assert stabilities(points) == ["stable", "unstable", "stable"]
    np.testing.assert_allclose(joined(points)[:, 1], joined(points)[:, 2], rtol=1e-9)
    assert Replicator(game).rest_points().continuum


def test_continuation_finds_what_the_search_misses_and_a_warning_tells_if_not(monkeypatch):
    flow = ReplicatorEntropy(Game(game_of_shape((3, 3)).payoffs / 10 + np.eye(3)), 0.05)
    everything = flow.rest_points()
    saddle = next(point for point in everything if (point.eigenvalues.real > 0).sum() == 1)

    def find_one_saddle(equation, tally, most):
        tally.add(np.concatenate(saddle.log_policies)[None])

    monkeypatch.setattr(search, "_search", find_one_saddle)
    assert len(replace(flow).rest_points()) >= 3
    monkeypatch.setattr(search, "_follow_to_partners", lambda *_: None)
    with pytest.warns(IncompleteWarning, match="indices sum to"):
        assert "is incomplete" in str(replace(flow).rest_points())


def test_the_replicators_centre_is_neutral_at_any_rate():
    for rate in 1.0, 1e-12:
        points = Replicator("matching_pennies", rate).rest_points()
        assert stabilities(points) == ["unstable", "unstable", "neutral", "unstable", "unstable"]
        np.testing.assert_allclose(points[2].eigenvalues, [1j * rate, -1j * rate], atol=1e-12 * rate)
    assert stabilities(Replicator(rock_paper_scissors(0.25)).rest_points()).count("neutral") == 1


def test_the_replicators_corners_have_the_gains_from_deviating_as_eigenvalues():
    points = Replicator("stag_hunt").rest_points()
    np.testing.assert_allclose(places(points), [(0, 0), (0, 1), (0.75, 0.75), (1, 0), (1, 1)])
    expected = [(-3, -3), (3, 1), (0.75, -0.75), (3, 1), (-1, -1)]
    np.testing.assert_allclose([point.eigenvalues for point in points], expected)


@pytest.mark.parametrize("leniency", [1, 2])
def test_the_ends_of_a_continuum_are_not_isolated(leniency):
    entry = Game.from_cells([[(1, 2), (1, 2)], [(0, 0), (2, 1)]])
    points = Replicator(entry, leniency=leniency).rest_points()
    np.testing.assert_allclose(places(points), [(0, 0), (0, 1)])
    assert [point.policies[0][0] for point in points.continua] == [1]
    assert "continuum" in str(points)


def test_the_replicator_finds_mixed_points_of_three_players():
    unanimity = np.zeros((3, 2, 2, 2))
    unanimity[:, 0, 0, 0], unanimity[:, 1, 1, 1] = 4, 1
    inside = [place for place in places(Replicator(Game(unanimity)).rest_points()) if 0 < place.prod() < 1]
    np.testing.assert_allclose(inside, [[1 / 3] * 3])


@pytest.mark.parametrize(("gamma", "stability"), [(0, "stable"), (0.74, "stable"), (0.75, "unstable")])
def test_gamma_unsettles_q_learning_without_moving_its_rest_point(gamma, stability):
    field = MeanField("prisoners_dilemma", QLearning(alpha=1e-10, gamma=gamma, temperature=1))
    (point,) = points = field.rest_points()
    np.testing.assert_allclose(places(points), [[0.22675064] * 2], atol=1e-8)
    assert (point.stability, len(point.eigenvalues)) == (stability, 4)
    assert stabilities(ReplicatorEntropy("prisoners_dilemma", 1).rest_points()) == ["stable"]


@pytest.mark.parametrize("temperature", [0.1, 0.02, 1e-4])
def test_a_rare_actions_slow_eigenvalue_keeps_its_sign(temperature):
    points = MeanField("stag_hunt", QLearning(temperature=temperature)).rest_points()
    assert stabilities(points) == ["stable", "unstable", "stable"]
    assert points[0].eigenvalues[0] == pytest.approx(-1e-6 * points[0].policies[0][0], rel=1e-6, abs=1e-250)


@pytest.mark.parametrize("rule", [QLearning, FAQ])
@pytest.mark.parametrize("leniency", [1, 3])
def test_the_mean_field_leaves_its_rest_point_as_the_eigenvalues_say(rule, leniency):
    rules = [
        rule(alpha=0.01, gamma=gamma, temperature=0.4 + gamma, leniency=leniency) for gamma in (0.2, 0.6)
    ]
    field = MeanField(game_of_shape((2, 3)), rules)
    (point,) = field.rest_points()
    rest = np.concatenate(point.q_values)
    nudged = field.layout.split(rest + 1e-4 * np.vstack([np.eye(5), -np.eye(5)]))
    steps = round(1 / abs(point.eigenvalues).max())
    ends = np.concatenate(field.predict(q_init=nudged, steps=steps, records=2).q_values, -1)[:, -1]
    np.testing.assert_allclose(ends.mean(axis=0), rest, atol=1e-7)
    growth = np.linalg.eigvals((ends[:5] - ends[5:]) / 2e-4)
    assert_same_sets(growth, np.exp(point.eigenvalues * steps), 1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ReplicatorEntropy("stag_hunt", 1e-12), "temperature must be at least 1e-09"),
        (ReplicatorEntropy(game_of_shape((2, 400))), "at most 400 actions"),
        (Replicator(game_of_shape((8, 8))), "at most 20,000"),
        (ReplicatorEntropy("stag_hunt", Schedule(steps=[0, 9], values=[1, 2])), "Schedule"),
        (MeanField("stag_hunt", FAQ(alpha=Schedule(steps=[0, 9], values=[0.1, 0.2]))), "Schedule"),
    ],
)
def test_what_cannot_be_answered_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.rest_points()
