import pickle

import numpy as np
import pytest
from hypothesis import given

import faq_env
from tests.support import games

BOTH_COOPERATE = {"player_0": 0, "player_1": 0}


def started(make=faq_env.parallel_env, **options):
    env = make("prisoners_dilemma", **options)
    env.reset()
    return env


@given(games)
def test_both_forms_pay_what_the_table_says(game):
    parallel, turns = faq_env.parallel_env(game), faq_env.env(game)
    parallel.reset()
    turns.reset()
    for joint in np.ndindex(game.shape):
        rewards = parallel.step(dict(zip(parallel.agents, joint, strict=True)))[1]
        for action in joint:
            turns.step(action)
        assert list(rewards.values()) == game.payoffs[:, *joint].tolist()
        assert turns.rewards == rewards
        assert {type(reward) for reward in rewards.values()} == {float}


def test_an_episode_is_truncated_and_never_terminated():
    env = started()
    env.max_cycles = 2
    assert not any(env.step(BOTH_COOPERATE)[3].values())
    _, _, terminations, truncations, _ = env.step(BOTH_COOPERATE)
    assert all(truncations.values())
    assert not any(terminations.values())
    assert env.agents == []


@pytest.mark.parametrize("max_cycles", [1, 100])
def test_a_one_shot_episode_is_terminated_and_never_truncated(max_cycles):
    env = started(one_shot=True, max_cycles=max_cycles)
    _, _, terminations, truncations, _ = env.step(BOTH_COOPERATE)
    assert all(terminations.values())
    assert not any(truncations.values())
    assert env.agents == []


@given(games)
def test_full_feedback_tells_what_each_own_action_would_have_earned(game):
    env = faq_env.parallel_env(game, full_feedback=True)
    infos = env.reset()[1]
    assert [info["action_rewards"].tolist() for info in infos.values()] == [[0] * n for n in game.shape]
    for joint in np.ndindex(game.shape):
        infos = env.step(dict(zip(env.agents, joint, strict=True)))[4]
        for player, info in enumerate(infos.values()):
            expected = game.payoffs[player, *joint[:player], :, *joint[player + 1 :]]
            assert info["action_rewards"].tolist() == expected.tolist()
            info["action_rewards"] += 1


def test_writing_into_results_changes_no_later_result():
    env = faq_env.parallel_env()
    for call in (env.reset, lambda: env.step(BOTH_COOPERATE), lambda: env.step(BOTH_COOPERATE), env.reset):
        observations, *_, infos = call()
        assert [seat.tolist() for seat in observations.values()] == [[1, 0], [0, 1]]
        assert infos == {"player_0": {}, "player_1": {}}
        observations["player_0"] += 5
        infos["player_0"]["note"] = 1


def test_reset_seeds_each_action_space_differently():
    def samples(seed):
        env = faq_env.parallel_env()
        env.reset(seed=seed)
        return [[env.action_space(agent).sample() for _ in range(64)] for agent in env.agents]

    assert samples(1) == samples(1) != samples(2)
    assert samples(1)[0] != samples(1)[1]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_0": 0, "player_1": 2}, "player_1 must be an integer from 0 to 1, not 2"),
        ({"player_0": -1, "player_1": 0}, "player_0 must be an integer from 0 to 1, not -1"),
        ({"player_0": 0.5, "player_1": 0}, "not 0.5"),
        ({"player_0": None, "player_1": 0}, "not None"),
        ({"player_0": 0}, "player_1 is missing"),
        ({**BOTH_COOPERATE, "player_2": 0}, "exactly the keys"),
        ([0, 0], "must be a dict"),
    ],
)
def test_bad_actions_are_refused_and_change_nothing(actions, message):
    env = started()
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert pickle.dumps(env) == before


def test_a_step_outside_an_episode_is_refused():
    env = faq_env.parallel_env(max_cycles=1)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(BOTH_COOPERATE)
    env.reset()
    env.step(BOTH_COOPERATE)
    before = pickle.dumps(env)
    with pytest.raises(RuntimeError, match="episode has ended"):
        env.step(BOTH_COOPERATE)
    assert pickle.dumps(env) == before


def test_the_aec_form_refuses_a_bad_step_on_the_turn_that_makes_it():
    env = started(faq_env.env)
    env.max_cycles = 1
    with pytest.raises(ValueError, match="player_0 must be an integer"):
        env.step(2)
    env.step(1)
    env.step(0)
    with pytest.raises(ValueError, match="must be None"):
        env.step(0)
    assert env.last()[1:4] == (5.0, False, True)
    env.step(None)
    env.step(None)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)


def test_text_rendering_names_actions_and_rewards(capsys):
    expected = "round 1: player_0 plays cooperate and gets 0; player_1 plays defect and gets 5"
    env = started(render_mode="ansi")
    assert env.render() == str(env.game)
    env.step({"player_0": 0, "player_1": 1})
    assert env.render() == expected
    started(render_mode="human").step({"player_0": 0, "player_1": 1})
    assert capsys.readouterr().out == expected + "\n"


def test_the_picture_lights_the_action_of_each_player_and_keeps_labels_as_text():
    game = faq_env.Game(np.zeros((2, 2, 2)), r"$\bad{$", [[r"$\bad{$", "[red]"]] * 2)
    env = faq_env.parallel_env(game, render_mode="rgb_array")
    env.reset()

    def lit_halves():
        frame = env.render().astype(int)
        blue = frame[..., 2] - frame[..., 0] > 100
        # A row for the title, and one for each player.
        return (blue.reshape(3, -1, 2, frame.shape[1] // 2).mean(axis=(1, 3))[1:] > 0.3).tolist()

    assert lit_halves() == [[False, False], [False, False]]
    env.step({"player_0": 1, "player_1": 0})
    assert lit_halves() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("options", "message"), [({"max_cycles": 0}, "at least 1, not 0"), ({"render_mode": "text"}, "ansi")]
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        faq_env.parallel_env(**options)


@pytest.mark.parametrize("make", [faq_env.parallel_env, faq_env.env])
def test_wrappers_find_a_generator_that_follows_the_seed(make):
    def draw(seed):
        env = make()
        env.reset(seed=seed)
        return env.unwrapped.np_random.random()

    assert draw(None) != draw(0) == draw(0) != draw(1)
