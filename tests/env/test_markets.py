"""Markets and auctions."""

import numpy as np
import pytest
from scipy.special import softmax

from faq_env import bertrand, cournot, first_price_auction, logit_bertrand, second_price_auction


def test_the_default_market_is_calvanos():
    game = logit_bertrand()
    expected = [[1.47293] * 2, [0.222927] * 2, [1.92498] * 2, [0.337490] * 2]
    assert np.allclose(list(game.benchmarks.arguments().values()), expected, rtol=3e-6, atol=0)
    assert game.action_values[1][[0, -1]] == pytest.approx([1.42773, 1.97019], abs=1e-5)
    assert game.actions[0][0] == "1.428"
    assert np.allclose(game.payoffs[0], game.payoffs[1].T, rtol=1e-14, atol=0)


@pytest.mark.parametrize("seed", range(40))
def test_no_other_prices_beat_the_benchmarks(seed):
    random = np.random.default_rng(seed)
    firms, scale = 2 + seed % 3, 10 ** random.uniform(-4, 4)
    quality, cost = scale * random.uniform(1.7, 2.3, firms), scale * random.uniform(0.8, 1.2, firms)
    outside, mu = scale * random.uniform(-1, 0.3), scale * 10 ** random.uniform(-4, 1)
    game = logit_bertrand(firms, 3, quality, cost, outside, mu, margin=0)

    def profits(prices):
        return (prices - cost) * softmax(np.append(quality - prices, outside) / mu)[:-1]

    nash, nash_profits, monopoly, monopoly_profits = game.benchmarks.arguments().values()
    for prices, claimed, corner in ((nash, nash_profits, 0), (monopoly, monopoly_profits, -1)):
        assert np.allclose([claimed, game.payoffs[:, *[corner] * firms]], profits(prices), rtol=1e-9)
    for firm, step in np.ndindex(firms, 2):
        change = (-1) ** step * 1e-2 * mu * np.eye(firms)[firm]
        assert profits(nash + change)[firm] <= profits(nash)[firm]
        assert profits(monopoly + change).sum() <= profits(monopoly).sum() * (1 + 1e-14)


@pytest.mark.parametrize(
    ("game", "cell", "payoffs"),
    [
        (bertrand(3), (5, 5, 6), [0.125, 0.125, 0]),
        (bertrand(cost=[0, 0.4]), (3, 2), [0, -0.16]),
        (cournot(cost=[0, 0.1]), (12, 6), [0.125, 0.0375]),
        (cournot(3, cost=0.2), (12, 12, 12), [-0.08] * 3),
        (first_price_auction(3), (2, 7, 7), [0, 0.15, 0.15]),
        (second_price_auction(3, value=[1, 0.5, 1]), (2, 9, 7), [0, -0.2, 0]),
    ],
)
def test_payoffs_worked_by_hand(game, cell, payoffs):
    assert game.payoffs[:, *cell] == pytest.approx(payoffs)


@pytest.mark.parametrize(
    ("game", "benchmarks"),
    [
        (bertrand(), [[0, 0], [0, 0], [0.5, 0.5], [0.125, 0.125]]),
        (bertrand(cost=[0, 0.2]), [[0.2, 0.2], [0.16, 0], [0.5, 1], [0.25, 0]]),
        (bertrand(cost=[0.8, 0]), [[0.8, 0.5], [0, 0.25], [1, 0.5], [0, 0.25]]),
        (cournot(intercept=12), [[4, 4], [16, 16], [3, 3], [18, 18]]),
        (cournot(3, cost=[3, 9, 0], intercept=12), [[2, 0, 5], [4, 0, 25], [0, 0, 6], [0, 0, 36]]),
        (first_price_auction(value=[1, 0.6]), [[0.6, 0.6], [0.4, 0], [0, 0], [1, 0]]),
        (second_price_auction(), [[1, 1], [0, 0], [0, 0], [0.5, 0.5]]),
    ],
)
def test_benchmarks_are_the_textbooks(game, benchmarks):
    assert np.allclose(list(game.benchmarks.arguments().values()), benchmarks)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: logit_bertrand(firms=1), "at least 2"),
        (lambda: logit_bertrand(firms=7), "at most 50,000,000 payoffs"),
        (lambda: logit_bertrand(cost=[1, 1, 1]), "each of 2 players"),
        (lambda: logit_bertrand(mu=1e-300), "mu must be at least 1e-10"),
        (lambda: logit_bertrand(quality=[2, -50]), "firm 0 has no rival"),
        (lambda: cournot(cost=1), r"cost must be a number in \[0, 1.0\)"),
    ],
)
def test_bad_parameters_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
