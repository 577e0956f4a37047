"""SuperSuit's wrappers around our environments."""

from supersuit import frame_skip_v0, pad_action_space_v0, pettingzoo_env_to_vec_env_v1

import faq_env


def test_frame_skip_adds_up_the_rewards_of_repeated_rounds():
    env = frame_skip_v0(faq_env.parallel_env("prisoners_dilemma"), 4)
    env.reset(seed=0)
    assert env.step({"player_0": 0, "player_1": 1})[1] == {"player_0": 0, "player_1": 20}


def test_padding_serves_unequal_action_counts_with_the_first_action():
    game = faq_env.random_game((2, 3), seed=0)
    envs = pettingzoo_env_to_vec_env_v1(pad_action_space_v0(faq_env.parallel_env(game)))
    envs.reset(seed=0)
    assert envs.step([2, 2])[1].tolist() == game.payoffs[:, 0, 2].astype("float32").tolist()
