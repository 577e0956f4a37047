import numpy as np
import pytest
from hypothesis import given

from faq_agents import QLearning, Recording, simulate
from faq_analysis import estimate_flow, fit
from faq_analysis.measures.actual_play import mean_rewards, regret, time_averaged_play
from faq_env import load_game
from tests.support import games


def test_by_hand():
    counts = np.array([[[0, 0], [0, 0]], [[4, 3], [2, 1]]])[None, None]
    policies = (np.full((1, 1, 2, 2), 0.5),) * 2
    recording = Recording(load_game("prisoners_dilemma"), np.array([0, 10]), policies, play_counts=counts)
    assert np.array(time_averaged_play(recording))[:, 0, 0, 1] == pytest.approx(
        np.array([[0.7, 0.3], [0.6, 0.4]])
    )
    assert np.array(mean_rewards(recording))[:, 0, 0, 1] == pytest.approx([2.3, 2.8])
    assert np.array(regret(recording))[:, 0, 0, 1] == pytest.approx([1.1, 1.0])
    assert np.isnan(regret(recording)[0][0, 0, 0])


@given(games)
def test_regret_is_that_of_the_rounds_one_by_one(game):
    recording = simulate(game, QLearning(alpha=0.3, epsilon=0.5), steps=20, runs=1, seed=0, count_play=True)
    rounds = np.argwhere(np.diff(recording.play_counts[0, 0], axis=0))[:, 1:]
    assert len(rounds) == 20
    for player, payoffs in enumerate(game.payoffs):
        earned = np.mean([payoffs[*joint] for joint in rounds])
        best = np.mean([payoffs[*joint[:player], :, *joint[player + 1 :]] for joint in rounds], axis=0).max()
        assert regret(recording)[player][0, 0, -1] == pytest.approx(best - earned)


def test_without_counts_the_error_names_the_option():
    with pytest.raises(ValueError, match="count_play=True"):
        regret(simulate("stag_hunt", QLearning(), steps=1))


@pytest.mark.parametrize("measure", [regret, mean_rewards, time_averaged_play, fit, estimate_flow])
def test_a_file_name_is_not_taken_for_a_recording(measure):
    with pytest.raises(TypeError, match=r"must be a Recording, not 'run\.npz'"):
        measure("run.npz")


@pytest.mark.parametrize(("window", "rounds"), [(1, 10), (10, 10), (11, 20), (40, 40), (np.inf, 100)])
def test_a_window_reaches_back_to_a_record(window, rounds):
    settings = {"steps": 100, "runs": 1, "seed": 0, "count_play": True}
    rule = QLearning(alpha=0.3, epsilon=0.5)
    every_round = simulate("chicken", rule, **settings).play_counts[0, 0]
    last = np.argwhere(np.diff(every_round, axis=0))[-rounds:, 1:]
    recording = simulate("chicken", rule, records=11, **settings)
    earned = recording.game.payoffs[0][*last.T]
    assert mean_rewards(recording, window=window)[0][0, 0, -1] == pytest.approx(earned.mean())
    assert time_averaged_play(recording, window=window)[1][0, 0, -1, 1] == pytest.approx(last[:, 1].mean())
