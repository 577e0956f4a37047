import numpy as np
import pytest

from faq_analysis import ReplicatorEntropy
from faq_analysis.listing import policy_cells
from faq_env import Game


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ([0.25, 0.75], "(0.25, 0.75)"),
        ([0, 0.25, 0, 0, 0, 0, 0.75], "g: 0.75, b: 0.25"),
        ([0, 1, 0, 0, 0, 0, 1e-20], "b: 1, g: 1e-20"),
        ([0.1, 0.2, 0.3, 0, 0.2, 0.1, 0.1], "c: 0.3, b: 0.2, e: 0.2, 3 more: 0.3"),
        ([0.125] * 8, "all 8: 0.125 each"),
    ],
)
def test_a_long_policy_prints_as_its_leading_actions(policy, expected):
    assert policy_cells((np.array(policy),), [list("abcdefgh")]) == [expected]


def test_a_large_game_has_short_lines_with_its_own_labels():
    labels = [f"\x1b{'long ' * 50}price {price}" for price in range(30)]
    game = Game(np.random.default_rng(0).random((2, 30, 30)), actions=[labels] * 2)
    text = str(ReplicatorEntropy(game, temperature=1).rest_points())
    assert "ice " in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) < 280
