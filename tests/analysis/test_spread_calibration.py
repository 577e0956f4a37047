"""A predicted spread is right, or NaN."""

import numpy as np
import pytest

from faq_agents import FAQ, AllActions, QLearning, RepeatedUpdate, log_records, simulate
from faq_analysis import MeanField
from faq_analysis.experiments.reproductions.paper import STARTS
from faq_env import Game, load_game
from tests.support import game_of_shape

GAMES = (
    "matching_pennies",
    "prisoners_dilemma",
    "battle_of_the_sexes",
    "stag_hunt",
    "pure_coordination",
    "rock_paper_scissors",
    "shapley",
    (2, 3),
    (2, 2, 2),
)
MATTERS = 0.01


def random_setting(seed):
    """A game, a rule and the arguments of a run."""
    random = np.random.default_rng(seed)
    name = GAMES[seed % len(GAMES)]
    payoffs = (load_game(name) if isinstance(name, str) else game_of_shape(name, seed)).payoffs
    scale, rate = 10 ** random.uniform(-3, 3), 10 ** random.uniform(-4.3, -1.3)
    game = Game(payoffs * scale / np.ptp(payoffs))
    common = {"temperature": scale * 10 ** random.uniform(-1.8, 0), "gamma": random.choice([0, 0.5, 0.9])}
    leniency = int(random.choice([1, 1, 1, 3, 10]))
    rule = [
        QLearning(alpha=rate, leniency=leniency, **common),
        FAQ(alpha=rate**0.5, beta=rate**0.5, leniency=leniency, **common),
        RepeatedUpdate(alpha=rate, **common),
        AllActions(alpha=rate, **common),
    ][random.integers(4)]
    start = [random.dirichlet(np.full(actions, random.choice([1, 3, 1000]))) for actions in game.shape]
    steps = int(min(10 ** random.uniform(0, 1.7) / rate, 20_000))
    arguments = {
        "starts": [start],
        "q_level": str(random.choice(["pessimistic", "neutral", "optimistic"])),
        "steps": steps,
        "records": [2, 21, log_records(steps)][random.integers(3)],
    }
    return game, rule, arguments


def ratios_to_sampled(game, rule, arguments, runs=400):
    """Of the policies' finite predicted deviations that matter; and the share of records that are finite."""
    prediction = MeanField(game, rule).predict(**arguments)
    predicted = np.concatenate(prediction.std, axis=-1)[0]
    finite = np.isfinite(predicted).all(axis=1)
    assert (np.diff(finite.astype(int)) <= 0).all()
    assert (np.isfinite(np.concatenate(prediction.q_std, axis=-1)[0]) == finite[:, None]).all()
    if finite.sum() < 2:
        return np.empty(0), 0.0
    held = {"steps": prediction.steps[finite][-1], "records": prediction.steps[finite]}
    recording = simulate(game, rule, runs=runs, seed=0, **arguments | held)
    predicted, sampled = predicted[finite], np.concatenate(recording.std, axis=-1)[0]
    matters = np.maximum(predicted, sampled) > MATTERS
    return sampled[matters] / predicted[matters], finite[1:].mean()


def test_each_finite_spread_that_matters_is_within_a_factor_of_two():
    results = [ratios_to_sampled(*random_setting(seed)) for seed in range(18)]
    for seed, (ratios, _) in enumerate(results):
        assert (abs(np.log2(ratios)) < 1).all(), seed
    assert sum(len(ratios) > 0 for ratios, _ in results) >= 6
    assert np.mean([share for _, share in results]) > 0.5


@pytest.mark.parametrize("rule", [QLearning(), FAQ()], ids=["q_learning", "faq"])
@pytest.mark.parametrize("level", ["pessimistic", "neutral", "optimistic"])
def test_the_spread_stays_finite_in_the_papers_matching_pennies(rule, level):
    prediction = MeanField("matching_pennies", rule).predict([*STARTS, (0.5, 0.5)], level)
    assert np.isfinite([prediction.std, prediction.q_std]).all()


def test_runs_that_part_at_a_saddle_end_only_their_own_spread():
    prediction = MeanField("pure_coordination", FAQ(beta=0.01)).predict([(0.5, 0.5), (0.9, 0.9)])
    on_saddle, clear_of_it = prediction.std[0][..., 0]
    assert np.isfinite(on_saddle[:3]).all()
    assert np.isnan(on_saddle[-1])
    assert np.nanmax(on_saddle) < 0.25
    assert np.isfinite(clear_of_it).all()


def test_a_failure_between_two_records_is_not_missed():
    """Past the saddle the linear spread shrinks again, though the runs have parted for good."""
    field = MeanField("pure_coordination", FAQ(beta=0.01))
    assert np.isnan(field.predict([(0.501, 0.501)], records=2).std[0][0, -1]).all()


def test_runs_that_fall_below_faqs_beta_and_never_return():
    """The mean field stays just above β, and one run in twenty loses that action for good."""
    game, rule, arguments = random_setting(88)
    assert np.isnan(MeanField(game, rule).predict(**arguments).std[1][0, -1]).all()


def test_a_few_runs_in_a_thousand_that_cross_a_saddle():
    ratios, _ = ratios_to_sampled(*random_setting(247), runs=4000)
    assert ratios.max() < 2


@pytest.mark.parametrize("scale", [1e-6, 1e12])
def test_the_spread_and_its_end_do_not_depend_on_the_payoffs_units(scale):
    def spread(scale):
        game = Game(load_game("pure_coordination").payoffs * scale)
        prediction = MeanField(game, FAQ(beta=0.01, temperature=0.1 * scale)).predict(records=11)
        return np.array([prediction.std[0], prediction.q_std[0] / scale])

    np.testing.assert_allclose(spread(scale), spread(1), rtol=1e-3)


def test_the_spread_at_rest_lasts():
    field = MeanField("prisoners_dilemma", FAQ(temperature=1))
    soon, late = (field.predict(steps=steps, records=2).std[0][0, -1] for steps in (2 * 10**8, 10**12))
    assert late == pytest.approx(soon, rel=1e-4)


def test_steps_that_are_large_in_logits_have_no_spread():
    prediction = MeanField("matching_pennies", QLearning(alpha=0.2)).predict(steps=10, records=11)
    assert np.isnan(prediction.std[0][0, 1:]).all()
