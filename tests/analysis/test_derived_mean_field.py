"""The mean field and the spread that are derived from a rule's own update."""

import dataclasses
import itertools

import numpy as np
import pytest

from faq_agents import (
    EWA,
    FAQ,
    Cross,
    FictitiousPlay,
    Hedge,
    LearningRule,
    PolicyGradient,
    QLearning,
    RegretMatching,
    Schedule,
    WoLFPHC,
    best_response,
    simulate,
    softmax,
)
from faq_analysis import Experiment, MeanField, Replicator, ReplicatorEntropy, SoftmaxGradient, fit
from faq_analysis.theory.implied import implied_flow
from faq_env import Game, load_game
from tests.support import SHAPES, RothErev, assert_mean_within_sampling_error, game_of_shape, interior_start


@dataclasses.dataclass(frozen=True)
class Aspiring(LearningRule):
    """Its update is not affine in the reward, and it has a slot that the policy does not read."""

    alpha: float = 5e-5

    slots = ("logits", "aspiration")

    def start(self, policy):
        return np.log(policy), 0.5

    def policy(self, logits):
        return softmax(logits)

    def update(self, logits, aspiration, played, reward):
        surprise = reward - aspiration
        felt = np.where(surprise > 0, np.tanh(surprise), 2 * surprise)
        return logits + self.alpha * played * felt, aspiration + self.alpha * surprise


def positive_game(shape):
    return Game(game_of_shape(shape).payoffs + 1)


MIXES = {
    "cross_and_hedge": [Cross(1e-4), Hedge(5e-5)],
    "gradient_and_ewa": [PolicyGradient(1e-4, entropy=0.2), EWA(0.9999, 0.3, 1, temperature=10_000)],
    "own_and_q_family": [RothErev(5e-5), FAQ(beta=0.02, leniency=2, temperature=0.3), Aspiring()],
    "scheduled": [Aspiring(), Hedge(Schedule([0, 20_000], [1e-4, 1e-5]))],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shape"), [*itertools.product(list(MIXES)[:3], SHAPES), ("scheduled", (2, 2))], ids=str
)
def test_sampled_runs_have_the_derived_mean_and_spread(name, shape):
    game = positive_game(shape)
    rules = (MIXES[name] * 2)[: game.players]
    arguments = {"starts": [interior_start(game)], "steps": 20_000, "records": [10_000, 20_000]}
    prediction = MeanField(game, rules).predict(**arguments)
    recording = simulate(game, rules, runs=1024, seed=0, **arguments)
    assert_mean_within_sampling_error(recording, prediction.policies)
    for predicted, sampled in zip(prediction.std, recording.std, strict=True):
        assert predicted == pytest.approx(sampled, rel=0.1)
    assert prediction.traces.keys() == recording.traces.keys()
    for slot, each in recording.traces.items():
        for values, mean, std in zip(each, prediction.traces[slot], prediction.trace_std[slot], strict=True):
            assert (values is None) == (mean is None) == (std is None)
            if values is not None:
                assert std == pytest.approx(values.std(axis=1), rel=0.1, abs=1e-9)
                assert (abs(values.mean(axis=1) - mean) < 4.5 * std / 32 + 1e-9).all()


@pytest.mark.parametrize(("scale", "rate"), [(1, 1e-4), (1e-6, 1e-11), (1e6, 1e-7)])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_derived_mean_field_is_the_closed_form_flow(shape, scale, rate):
    game = Game(game_of_shape(shape).payoffs * scale)
    ranges, step = np.ptp(game.reward_bounds, axis=1), rate / scale
    phi = 1 - rate
    ewa = EWA(phi, 1, 1, temperature=0.3 * scale / (1 - phi))
    for rules, flow in [
        (
            [Cross(rate), Hedge(step), Hedge(step)],
            Replicator(game, [rate / ranges[0], step, step][: len(shape)]),
        ),
        ([PolicyGradient(step, scale / 5)] * 3, SoftmaxGradient(game, step, scale / 5)),
        ([ewa] * 3, ReplicatorEntropy(game, 0.3 * scale, 1 - phi)),
    ]:
        starts, seated = [interior_start(game)], rules[: game.players]
        prediction = MeanField(game, seated).predict(starts, steps=round(5 / rate), records=6)
        for each in flow, implied_flow(game, seated):
            assert type(each) is type(flow)
            path = each.trajectory(starts, prediction.steps)
            np.testing.assert_allclose(np.dstack(prediction.policies), np.dstack(path), atol=1e-7)


def test_cross_learning_keeps_the_digits_of_a_rare_action_and_an_exact_zero():
    starts = [(0.5, 0.5), (0.0, 0.5)]
    prediction = MeanField("prisoners_dilemma", Cross(5e-4)).predict(starts, steps=10**6, records=2)
    path = Replicator("prisoners_dilemma", 1e-4).trajectory(starts, prediction.steps)
    assert 0 < path[0][0, -1, 0] < 1e-40
    np.testing.assert_allclose(prediction.policies, path, rtol=1e-6)


def test_the_spread_is_nan_where_runs_part_or_first_steps_are_large():
    for game, rule in ("pure_coordination", PolicyGradient(1e-3)), ("stag_hunt", EWA()):
        assert np.isnan(MeanField(game, rule).predict(steps=100_000).std[0][0, -1]).all()


@dataclasses.dataclass(frozen=True)
class Greedy(Aspiring):
    def policy(self, logits):
        return 0.9 * softmax(logits) + 0.1 * best_response(logits)


@dataclasses.dataclass(frozen=True)
class Climber(Hedge):
    def update(self, logits, rewards):
        return logits + self.alpha * (rewards + best_response(logits))


@dataclasses.dataclass(frozen=True)
class Fickle(Hedge):
    def update(self, played):
        return 3 * played


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (RegretMatching(), "policy jumps"),
        (FictitiousPlay(temperature=0.1), "policy jumps"),
        (WoLFPHC(), "update jumps"),
        (Greedy(), "policy jumps"),
        (Climber(), "update jumps"),
        (Fickle(), "steps are not small"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_rule_without_such_a_theory_is_refused(rule, cause):
    with pytest.raises(ValueError, match=cause):
        MeanField("stag_hunt", [FAQ(), rule])
    assert implied_flow(load_game("stag_hunt"), [rule, rule]) is None


@dataclasses.dataclass(frozen=True)
class Clipped(Cross):
    def update(self, probabilities, rewards):
        weights = np.maximum(probabilities + self.alpha * (rewards - rewards.mean()), 0)
        return weights / weights.sum()


def test_a_kink_is_no_jump_and_its_path_reaches_the_boundary():
    recording = simulate("prisoners_dilemma", Clipped(1e-4), steps=10_000, runs=64, seed=0)
    row = fit(recording).iloc[0]
    assert row.mean_field_rmse < 0.002
    assert recording.mean[0][0, -1, 0] == 0


def test_weights_that_turn_negative_are_refused():
    with pytest.raises(ValueError, match="no longer probabilities"):
        MeanField("matching_pennies", RothErev()).predict([(0.8, 0.3)])


def test_a_learner_whose_payoffs_are_all_equal_rests_anywhere():
    points = MeanField(Game(np.zeros((2, 2, 2))), [Cross(), QLearning()]).rest_points()
    assert points.continuum
    assert "stable" not in [point.stability for point in points]


def test_a_flow_is_implied_only_where_one_holds_every_player():
    game, fading = load_game("stag_hunt"), EWA(0.75, 1, 1, temperature=2)
    assert implied_flow(game, [fading, FAQ()]) == ReplicatorEntropy(game, [0.5, 0.1], [0.25, 1e-6])
    assert implied_flow(game, [EWA(1, 1, 1, 100), Hedge(0.1)]) == Replicator(game, [0.01, 0.1])
    for rules in [EWA(), EWA()], [Hedge(), QLearning()], [Cross(), PolicyGradient()]:
        assert implied_flow(game, rules) is None


@pytest.mark.parametrize("scale", [1, 1e3])
def test_fit_has_no_mean_field_after_large_first_steps(scale):
    game = Game(scale * load_game("stag_hunt").payoffs)
    recording = simulate(game, EWA(0.999, temperature=0.5 * scale), steps=200, runs=4, seed=0)
    with pytest.raises(ValueError, match="first steps of EWA are not small"):
        fit(recording)
    row = fit(recording, Replicator(game, 1e-3 / scale)).iloc[0]
    assert row.rmse > 0
    assert np.isnan(row.mean_field_rmse)


def test_fit_has_the_mean_field_where_there_is_no_flow():
    experiment = Experiment("stag_hunt", RothErev(), starts=[(0.9, 0.8)], steps=50_000, runs=64)
    recording = experiment.run()
    row = fit(recording).iloc[0]
    assert row[["rmse", "run_rmse", "path_distance", "below_beta"]].isna().all()
    assert row.mean_field_rmse < 3 * row.sampling_error < 0.003
    assert experiment.measure(recording)["mean_field_rmse"] == [row.mean_field_rmse]
