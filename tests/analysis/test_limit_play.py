"""Limit play and impulse responses, against brute force and against the published baseline."""

import itertools

import numpy as np
import pytest

from faq_agents import FixedStrategy, Hedge, QLearning, Recording, Schedule, simulate
from faq_analysis import impulse_response, limit_play, limit_summary, plot_impulse_response
from faq_analysis.measures.limits import best_actions
from faq_env import Game, bertrand, logit_bertrand, repeated

GAMMAS = (0.9, 0.6, 0.95)


class BruteForce:
    """One run, with histories as tuples and values from linear equations."""

    def __init__(self, game, tables, state):
        self.game, self.tables = game, tables
        self.joints = list(itertools.product(*map(range, game.shape)))
        self.histories = list(itertools.product(self.joints, repeat=max(game.memory)))
        path = [self.histories[state]]
        while (following := self.after(path[-1], self.joint(path[-1]))) not in path:
            path.append(following)
        self.cycle = path[path.index(following) :]

    def joint(self, history, player=None, action=None):
        best = []
        for table, rounds in zip(self.tables, self.game.memory, strict=True):
            seen = list(itertools.product(self.joints, repeat=rounds)).index(history[len(history) - rounds :])
            best.append(table[seen].argmax())
        return tuple(action if seat == player and action is not None else a for seat, a in enumerate(best))

    def after(self, history, joint):
        return (*history, joint)[1:]

    def reward(self, player, joint):
        return self.game.stage.payoffs[player][joint]

    def values(self, player, strategy):
        equations, rewards = np.eye(len(self.histories)), []
        for row, (history, action) in enumerate(zip(self.histories, strategy, strict=True)):
            joint = self.joint(history, player, action)
            equations[row, self.histories.index(self.after(history, joint))] -= GAMMAS[player]
            rewards.append(self.reward(player, joint))
        return dict(zip(self.histories, np.linalg.solve(equations, rewards), strict=True))

    def no_deviation_pays(self, player):
        values = self.values(player, [None] * len(self.histories))
        return all(
            self.reward(player, joint) + GAMMAS[player] * values[self.after(history, joint)]
            < values[history] + 1e-9
            for history in self.cycle
            for joint in (self.joint(history, player, action) for action in range(self.game.shape[player]))
        )

    def no_strategy_pays(self, player):
        if not self.no_deviation_pays(player):
            return False
        values = self.values(player, [None] * len(self.histories))
        strategies = itertools.product(range(self.game.shape[player]), repeat=len(self.histories))
        others = (self.values(player, strategy) for strategy in strategies)
        return all(other[history] < values[history] + 1e-9 for other in others for history in self.cycle)

    def response(self, history, player, periods):
        for period in range(periods + 1):
            joint = self.joint(history)
            if period == 1:
                options = [self.joint(history, player, action) for action in range(self.game.shape[player])]
                joint = max(options, key=lambda option: self.reward(player, option))
            history = self.after(history, joint)
            yield joint


def random_strategies(shape, memory, scale=1.0):
    # Few different payoffs, so that deviations often tie.
    payoffs = np.random.default_rng(3).integers(0, 4, (len(shape), *shape))
    rules = [QLearning(gamma=gamma, epsilon=0.1) for gamma in GAMMAS[: len(shape)]]
    game = repeated(Game(scale * payoffs), memory)
    return simulate(game, rules, q_level="random", steps=0, runs=60, seed=0)


@pytest.mark.parametrize(
    ("shape", "memory"),
    [((2, 2), 1), ((2, 2), (0, 1)), ((3, 2), 0), ((2, 3), (2, 1)), ((2, 2, 2), (1, 0, 1))],
)
def test_limit_play_and_responses_agree_with_brute_force(shape, memory, monkeypatch):
    monkeypatch.setattr(best_actions, "NUMBERS_AT_ONCE", 200)
    recording, players = random_strategies(shape, memory), range(len(shape))
    table, response = limit_play(recording), impulse_response(recording, player=1, periods=4)
    for run, row in enumerate(table.itertuples()):
        tables = [values[0, run, -1] for values in recording.q_values]
        brute = BruteForce(recording.game, tables, recording.checkpoint.states[run])
        assert row.cycle_length == len(brute.cycle)
        assert row.reward_1 == pytest.approx(np.mean([brute.reward(1, brute.joint(h)) for h in brute.cycle]))
        assert row.equilibrium_on_path == all(map(brute.no_deviation_pays, players))
        if recording.game.states <= 4:
            assert row.best_response_on_path == all(map(brute.no_strategy_pays, players))
        expected = np.mean([list(brute.response(history, 1, 4)) for history in brute.cycle], axis=0)
        np.testing.assert_allclose(response[0, run], expected)
    assert not table["converged"].any()


@pytest.mark.parametrize("scale", [1e-12, 0.1, 1e12])
def test_the_verdicts_do_not_depend_on_the_scale_of_payoffs(scale):
    plain, scaled = (limit_play(random_strategies((2, 2), 1, each)) for each in (1.0, scale))
    assert plain.filter(like="on_path").equals(scaled.filter(like="on_path"))
    assert 0 < plain["best_response_on_path"].sum() < plain["equilibrium_on_path"].sum() < len(plain)


@pytest.mark.parametrize(("gamma", "holds"), [(0.49, False), (0.5, True), (0.999999, True)])
def test_grim_trigger_holds_from_the_textbook_discount(gamma, holds):
    # Defecting gains 5 − 3 once, and loses 3 − 1 for ever.
    game = repeated("prisoners_dilemma", initial="CC")
    table = limit_play(simulate(game, FixedStrategy("grim_trigger"), steps=0, runs=1), gamma)
    assert table.filter(like="on_path").to_numpy().tolist() == [[holds, holds]]


def test_a_plain_game_ties_and_policies_from_elsewhere():
    market = bertrand(prices=5, cost=[0, 0.25])
    monopoly, undecided = np.eye(5)[[[2], [4]]], np.full((2, 1, 5), 0.2)
    recording = Recording.from_arrays(market, [0], np.stack([monopoly, undecided], axis=1))
    table = limit_play(recording)
    assert table["profit_gain"].tolist() == pytest.approx([1, (-0.125 - 0.1875) / (0.25 - 0.1875)])
    assert table["tied"].tolist() == [False, True]
    assert impulse_response(recording, 1, "0.25", 2)[0, 0].tolist() == [[0.5, 1], [0.5, 0.25], [0.5, 1]]


def test_runs_that_have_not_converged_are_marked_and_counted():
    rules = [QLearning(alpha=0.5, epsilon=0.3), Hedge(0.1)]
    game = repeated("matching_pennies", (1, 0))
    recording = simulate(game, rules, steps=60, until_stable=15, runs=50, seed=0)
    table = limit_play(recording)
    converged = table["converged"].to_numpy()
    assert 0 < converged.sum() < 50
    assert (table["rounds"] == np.where(converged, recording.stopped_at[0] - 15, 60)).all()
    summary = limit_summary(table)
    assert summary.loc["all", "runs"] == summary["runs"].drop("all").sum() == 50
    assert summary.loc["all", "converged"] == converged.mean()
    assert f"{(~converged).sum()} unconverged" in plot_impulse_response(recording).get_title()


def test_the_baseline_of_calvano_and_others():
    runs, rule = 48, QLearning(alpha=0.15, gamma=0.95, epsilon=Schedule.decay(1.0, rate=4e-6))
    settings = {"q_level": "uniform_rivals", "steps": 10**9, "until_stable": 100_000, "records": 2}
    recording = simulate(repeated(logit_bertrand()), rule, runs=runs, seed=0, **settings)
    table = limit_play(recording)
    assert table["converged"].all()
    for found, mean, deviation in [
        (table["profit_gain"], 0.849, 0.112),
        (table["rounds"], 1_751_000, 293_000),
        (table["cycle_length"] == 1, 0.643, 0.48),
        (table["equilibrium_on_path"], 0.505, 0.5),
        (table["best_response_on_path"], 0.001, 0.05),
    ]:
        assert abs(found.mean() - mean) < 3.5 * deviation / runs**0.5
    prices = impulse_response(recording)[0][:, [0, 1, 2, 3, 5, 10]]
    expected = [[1.792, 1.610, 1.568, 1.576, 1.689, 1.788], [1.791, 1.791, 1.557, 1.587, 1.695, 1.787]]
    assert (abs(prices.mean(axis=0).T - expected) < 3.5 * prices.std(axis=0).T / runs**0.5).all()
    ax = plot_impulse_response(recording)
    assert ax.get_ylabel() == "price"
    np.testing.assert_allclose(ax.lines[1].get_ydata()[:4], prices.mean(axis=0)[:4, 1])


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"game": "ecological_public_good"}, {}, "only in a plain or repeated game"),
        ({"rules": FixedStrategy([0.5, 0.5])}, {}, "leaves its action to chance"),
        ({"keep_runs": False}, {}, "keep_runs=True"),
        ({"rules": FixedStrategy("tit_for_tat"), "records": [0]}, {}, "add step 5 to the records"),
        ({}, {"player": 2}, "player"),
        ({}, {"action": "defekt"}, "defect"),
        ({}, {"periods": 10**9}, "periods must be at most"),
    ],
)
def test_mistakes_are_named(settings, arguments, message):
    usual = {"game": repeated("prisoners_dilemma"), "rules": QLearning(), "steps": 5, "runs": 2}
    recording = simulate(**usual | settings)
    with pytest.raises(ValueError, match=message):
        impulse_response(recording, **arguments)
