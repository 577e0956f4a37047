"""The single and the vector environment."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from hypothesis import given
from hypothesis import strategies as st

from faq_agents import Agent, AllActions, QLearningAgent
from faq_env import MatrixGameGymEnv, MatrixGameVectorEnv
from tests.support import game_of_shape, games, seeds

ID = "faq/MatrixGame-v0"


class Cycler:
    """Plays its actions in turn, and keeps all that it is told."""

    def __init__(self, actions, needs_action_rewards=False):
        self.actions, self.needs_action_rewards = actions, needs_action_rewards
        self.lessons, self.seeds = [], []

    def act(self, observation):
        return len(self.lessons) % self.actions

    def update(self, observation, action, reward, terminated, next_observation, **extra):
        assert (observation == next_observation).all()
        told = {key: value.tolist() for key, value in extra.items()}
        self.lessons.append((observation.tolist(), action, reward, terminated, told))

    def reseed(self, seed):
        self.seeds.append(seed)


def q_learner(**parameters):
    return QLearningAgent(
        Discrete(2), **{"alpha": 0.1, "gamma": 0.0, "temperature": 1.0} | parameters, seed=0
    )


def others(game, player):
    return [count for seat, count in enumerate(game.shape) if seat != player]


@given(games, st.data())
def test_any_seat_gets_what_the_table_says(game, data):
    player = data.draw(st.integers(0, game.players - 1))
    joint = [data.draw(st.integers(0, count - 1)) for count in game.shape]
    pure = [np.eye(count)[joint[seat]] for seat, count in enumerate(game.shape) if seat != player]
    env = gymnasium.make(ID, game=game, player=player, opponents=pure, full_feedback=True)
    env.reset()
    observation, reward, _, _, info = env.step(joint[player])
    assert observation.tolist() == np.eye(game.players)[player].tolist()
    assert reward == game.payoffs[player, *joint]
    assert (info["action_rewards"] == game.payoffs[player, *joint[:player], :, *joint[player + 1 :]]).all()


def test_fixed_opponents_play_their_policies_independently():
    game, rounds = game_of_shape((3, 2, 2)), 4000
    options = {"game": game, "player": 1, "opponents": [[0.2, 0.8, 0.0], 0.3], "max_cycles": rounds}
    env, envs = MatrixGameGymEnv(**options), MatrixGameVectorEnv(rounds, **options)
    env.reset(seed=0)
    envs.reset(seed=0)
    expected = np.outer([0.2, 0.8, 0.0], [0.3, 0.7])
    for rewards in ([env.step(0)[1] for _ in range(rounds)], envs.step([0] * rounds)[1]):
        shares = np.equal(game.payoffs[1, :, 0, :, None], rewards).mean(axis=-1)
        assert (abs(shares - expected) <= 4 * np.sqrt(expected * (1 - expected) / rounds)).all()


def test_an_opponent_shares_no_random_numbers_with_a_learner_of_the_same_seed():
    rounds = 1000
    env = MatrixGameGymEnv("matching_pennies", max_cycles=rounds)
    envs = MatrixGameVectorEnv(rounds, "matching_pennies")
    env.reset(seed=7)
    envs.reset(seed=7)
    actions = (np.random.default_rng(7).random(rounds) >= 0.5).astype(int)
    for rewards in ([env.step(action)[1] for action in actions], envs.step(actions)[1]):
        assert abs(np.mean(rewards)) < 4 / np.sqrt(rounds)


@pytest.mark.parametrize("needs", [False, True])
def test_a_learning_opponent_is_told_its_own_side_of_the_round(needs):
    opponent = Cycler(2, needs)
    env = gymnasium.make(ID, game="battle_of_the_sexes", opponents=[opponent], one_shot=True)
    for _ in range(2):
        env.reset()
        assert env.step(1)[2:] == (True, False, {})
    told = {"action_rewards": [0, 2]} if needs else {}
    assert opponent.lessons == [([0, 1], 0, 0, True, told), ([0, 1], 1, 2, True, told)]
    assert opponent.seeds == []


def test_our_agent_learns_the_best_reply_across_episodes():
    opponent = q_learner()
    env = gymnasium.make(ID, opponents=[opponent], max_cycles=10)
    for episode in range(300):
        env.reset(seed=episode)
        for _ in range(10):
            env.step(0)
    assert opponent.q_values == pytest.approx([3, 5], abs=1e-3)


def test_an_opponent_that_updates_all_actions_gets_their_rewards_unasked():
    opponent = Agent(AllActions(alpha=1.0, gamma=0.0), Discrete(2))
    env, envs = MatrixGameGymEnv(opponents=[opponent]), MatrixGameVectorEnv(2, opponents=[opponent])
    for one, action in ((env, 0), (envs, [0, 1])):
        one.reset()
        assert one.step(action)[4] == {}
    assert [agent.q_values.tolist() for agent in (opponent, *envs.opponents[0])] == [[3, 5], [3, 5], [0, 1]]


@pytest.mark.parametrize("opponent", [lambda: 0.5, q_learner], ids=["fixed", "learning"])
def test_a_seed_decides_the_play(opponent):
    def rewards(seed):
        env = MatrixGameGymEnv("matching_pennies", opponents=[opponent()])
        envs = MatrixGameVectorEnv(3, "matching_pennies", opponents=[opponent()])
        for one in (env, envs):
            one.reset(seed=seed)
        return [
            [np.ravel(one.step(one.action_space.sample())[1]).tolist() for _ in range(50)]
            for one in (env, envs)
        ]

    for first, again, other in zip(rewards(1), rewards(1), rewards(2), strict=True):
        assert first == again != other


@pytest.mark.parametrize("seed", [None, 0])
def test_each_copy_has_its_own_opponent_with_its_own_random_numbers(seed):
    original = q_learner(temperature=1e9)
    envs = MatrixGameVectorEnv(3, opponents=[original])
    envs.reset(seed=seed)
    rewards = np.array([envs.step([0, 0, 1])[1] for _ in range(100)])
    assert (rewards[:, 0] != rewards[:, 1]).any()
    assert [copy.q_values[1] > 1 for copy in envs.opponents[0]] == [True, True, False]
    assert not original.q_values.any()


@pytest.mark.parametrize("mode", AutoresetMode)
@given(games, seeds, st.booleans(), st.booleans())
def test_the_vector_environment_does_what_sync_vector_env_does(mode, game, seed, one_shot, full_feedback):
    generator, copies = np.random.default_rng(seed), 3
    player = int(generator.integers(game.players))
    options = {"game": game, "player": player, "max_cycles": 3, "one_shot": one_shot}
    options |= {"full_feedback": full_feedback, "render_mode": "ansi"}

    def opponents():
        return [Cycler(count, needs_action_rewards=full_feedback) for count in others(game, player)]

    ours = gymnasium.make_vec(ID, copies, opponents=opponents(), autoreset_mode=mode, **options)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: MatrixGameGymEnv(opponents=opponents(), **options)] * copies, autoreset_mode=mode
    )
    assert isinstance(ours, MatrixGameVectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(), theirs.reset(), exact=True)
    for _ in range(12):
        actions = generator.integers(game.shape[player], size=copies)
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        assert ours.render() == theirs.render()
        mask = generator.random(copies) < 0.15
        if mode is AutoresetMode.DISABLED:
            mask |= result[2] | result[3]
        for array in (actions, *result[:4]):
            array[:] = 1
        if mask.any():
            resets = [envs.reset(options={"reset_mask": mask}) for envs in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)
    for index, env in enumerate(theirs.envs):
        assert [own[index].lessons for own in ours.opponents] == [one.lessons for one in env.opponents]


def test_gymnasiums_vector_wrappers_count_episodes_rightly():
    envs = RecordEpisodeStatistics(gymnasium.make_vec(ID, 2, opponents=[1.0], max_cycles=2))
    envs.reset()
    for _ in range(5):
        envs.step(np.array([0, 1]))
    assert list(envs.return_queue) == [6, 10, 6, 10]


@pytest.mark.parametrize(
    ("options", "rounds"),
    [
        ({}, 100),
        ({"max_episode_steps": 7}, 7),
        ({"max_episode_steps": 130}, 130),
        ({"max_episode_steps": -1}, 100),
        ({"max_cycles": 120}, 120),
        ({"max_cycles": 120, "max_episode_steps": 130}, 120),
    ],
)
def test_max_episode_steps_sets_the_length_of_an_episode(options, rounds):
    env = gymnasium.make(ID, **options)
    for one, action in (
        (env, 0),
        (gymnasium.make(env.spec), 0),
        (gymnasium.make_vec(ID, 1, **options), [0]),
        (gymnasium.make_vec(ID, 1, "sync", **options), [0]),
    ):
        one.reset(seed=0)
        assert np.flatnonzero([one.step(action)[3] for _ in range(rounds)]).tolist() == [rounds - 1]


@pytest.mark.parametrize("opponent", [0.5, QLearningAgent(Discrete(2), temperature=5.0, seed=0)])
def test_a_seeded_partial_reset_decides_its_copies_and_leaves_the_others_alone(opponent):
    def rewards(first_seed, *masks):
        envs = MatrixGameVectorEnv(3, opponents=[opponent])
        envs.reset(seed=first_seed)
        for seed, mask in enumerate(masks):
            envs.reset(seed=seed, options={"reset_mask": np.array(mask, bool)})
        return np.array([envs.step(envs.action_space.sample())[1] for _ in range(40)]).T

    def same(first, second):
        return (first == second).all(axis=1).tolist()

    assert same(rewards(5), rewards(5, [0, 1, 0])) == [True, False, True]
    assert same(rewards(5, [1, 1, 0]), rewards(5, [1, 1, 0], [1, 0, 0])) == [False, True, True]
    # The learner's sampled actions differ, but a reward still tells whether the opponent cooperated.
    if opponent == 0.5:
        assert same(rewards(5, [0, 1, 0]) > 2, rewards(6, [0, 1, 0]) > 2) == [False, True, False]


def test_max_cycles_may_be_assigned():
    env, envs = MatrixGameGymEnv(), MatrixGameVectorEnv()
    for one, action in ((env, 0), (envs, [0])):
        one.reset()
        one.max_cycles = 2
        assert [bool(one.step(action)[3]) for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    ("make", "action", "message"),
    [
        (MatrixGameGymEnv, 2, "player_0 must be an integer from 0 to 1, not 2"),
        (MatrixGameGymEnv, 0.0, "not 0.0"),
        (MatrixGameVectorEnv, [2], "copy 0 must be an integer from 0 to 1, not 2"),
        (MatrixGameVectorEnv, np.array([-1], np.int8), "not -1"),
        (MatrixGameVectorEnv, [0.0], "must be 1 integers"),
        (MatrixGameVectorEnv, [0, 0], "must be 1 integers"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(make, action, message):
    env = make(game="public_goods", opponents=[0.5, q_learner()])
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(action)
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert pickle.dumps(env) == before


def test_without_autoreset_an_ended_copy_must_be_reset():
    envs = MatrixGameVectorEnv(2, one_shot=True, autoreset_mode="Disabled")
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(ValueError, match="must be 2 booleans"):
        envs.reset(options={"reset_mask": [0, 1]})
    envs.reset(options={"reset_mask": [True, False]})
    with pytest.raises(RuntimeError, match="copy 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize("make", [MatrixGameGymEnv, MatrixGameVectorEnv])
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"player": 2}, ValueError, "player must be an integer from 0 to 1"),
        ({"opponents": [0.5, 0.5]}, ValueError, r"each of the other players, \[1\]"),
        ({"opponents": Cycler(2)}, TypeError, "opponents must list"),
        ({"opponents": [[0.5, 0.6]]}, ValueError, "seat 1 must sum to 1"),
        ({"opponents": [[[0.5, 0.5]]]}, ValueError, "one vector"),
        ({"opponents": [object()]}, TypeError, "a policy, or an agent"),
        ({"game": "shapley", "opponents": [q_learner()]}, ValueError, r"action space Discrete\(3\)"),
        ({"one_shot": "false"}, TypeError, "one_shot must be True or False"),
    ],
)
def test_bad_options_are_refused(make, options, error, message):
    with pytest.raises(error, match=message):
        make(**options)


def test_only_a_picture_loads_matplotlib():
    code = (
        "import sys, gymnasium; env = gymnasium.make('faq_env:faq/Chicken-v0', render_mode='rgb_array');"
        "env.reset(); loaded = lambda: print('matplotlib' in sys.modules); loaded(); env.render(); loaded()"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["False", "True"]
