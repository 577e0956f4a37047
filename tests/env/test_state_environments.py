"""The four forms of the environment in games with states."""

import copy
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

import faq_env
from faq_agents import QLearningAgent
from faq_env import MatrixGameGymEnv, MatrixGameVectorEnv, parallel_env, repeated
from tests.support import hidden_game

GAME = hidden_game()
DILEMMA = repeated("prisoners_dilemma", initial="CC")


def expected(game, state, joint, draw):
    """The next state and the rewards, straight from the tables."""
    next_state = np.searchsorted(game.transitions[state, *joint].cumsum(), draw, side="right")
    return next_state, game.rewards[:, state, *joint, next_state]


class Spy:
    """An opponent that plays its actions in turn, and keeps what it is told."""

    needs_action_rewards = True

    def __init__(self):
        self.steps = []

    def act(self, observation):
        self.seen = observation
        return len(self.steps) % 2

    def update(self, *step, action_rewards, action_observations):
        assert step[0] == self.seen
        assert (action_rewards[step[1]], action_observations[step[1]]) == (step[2], step[4])
        self.steps.append(step)

    def reseed(self, seed):
        self.steps = []


def test_one_number_decides_a_round_and_all_its_alternatives():
    env = parallel_env(GAME, full_feedback=True)
    env.reset(seed=0)
    twin = copy.deepcopy(env.np_random)
    for _ in range(60):
        state, draw = env.game_state, twin.random()
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        observations, rewards, _, _, infos = env.step(actions)
        next_state, earned = expected(GAME, state, list(actions.values()), draw)
        assert env.game_state == env.state().argmax() == next_state
        assert list(rewards.values()) == earned.tolist()
        assert list(observations.values()) == GAME.observations[:, next_state].tolist()
        for player, (agent, info) in enumerate(infos.items()):
            for action in range(GAME.shape[player]):
                next_state, earned = expected(GAME, state, list((actions | {agent: action}).values()), draw)
                assert info["action_rewards"][action] == earned[player]
                assert info["action_observations"][action] == GAME.observations[player, next_state]


def test_a_repeated_game_draws_only_its_first_state():
    env = parallel_env("prisoners_dilemma", memory=(2, 1), one_hot=True, render_mode="ansi")
    env.reset(seed=0)
    env.game_state, twin = 3, copy.deepcopy(env.np_random)
    observations, rewards, *_ = env.step({"player_0": 0, "player_1": 1})
    assert [(len(vector), *np.flatnonzero(vector)) for vector in observations.values()] == [(16, 13), (4, 1)]
    assert rewards == {"player_0": 0, "player_1": 5}
    assert env.render().startswith("round 1 (CC DD → DD CD): player_0 plays cooperate and gets 0")
    assert env.np_random.random() == twin.random()
    with pytest.raises(ValueError, match="game_state must be an integer from 0 to 15"):
        env.game_state = 16


def test_the_turn_by_turn_form_shows_nothing_until_all_have_moved():
    env = faq_env.env(DILEMMA)
    env.reset()
    env.step(1)
    assert env.last()[0] == 0
    env.step(0)
    assert env.last()[:2] == (2, 5)


def assert_drawn_from(chances, states):
    shares = np.bincount(states, minlength=len(chances)) / len(states)
    assert (abs(shares - chances) <= 4 * np.sqrt(chances * (1 - chances) / len(states))).all()


@pytest.mark.parametrize("game", [GAME, repeated("chicken")], ids=repr)
def test_every_reset_draws_a_first_state(game):
    env = MatrixGameGymEnv(game, player=1)
    env.reset(seed=0)
    assert_drawn_from(game.initial, [env.reset()[0] for _ in range(2000)])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_copies_move_and_restart_by_the_games_chances(mode):
    options = {"max_cycles": 1, "full_feedback": True, "autoreset_mode": mode}
    envs = MatrixGameVectorEnv(4000, GAME, 1, [[0, 1], [1, 0]], **options)
    assert_drawn_from(GAME.initial, envs.reset(seed=0)[0])
    envs.game_state, actions = 1, np.full(4000, 2)
    observations, rewards, _, _, info = envs.step(actions)
    reached = info["final_obs"].astype(int) if mode == "SameStep" else observations
    feedback = info.get("final_info", info)
    assert_drawn_from(GAME.transitions[1, 1, 2, 0], reached)
    assert np.array_equal(rewards, GAME.rewards[1, 1, 1, 2, 0, reached])
    assert np.array_equal(feedback["action_rewards"][:, 2], rewards)
    assert np.array_equal(feedback["action_observations"][:, 2], reached)
    assert_drawn_from(GAME.transitions[1, 1, 0, 0], feedback["action_observations"][:, 0])
    if mode != "SameStep":
        observations = (envs.step(actions) if mode == "NextStep" else envs.reset())[0]
    assert_drawn_from(GAME.initial, observations)
    assert observations in envs.observation_space


def test_a_masked_reset_leaves_the_other_copies_luck_alone():
    paths = []
    for seed in (None, 5):
        envs = MatrixGameVectorEnv(2, GAME, player=1, max_cycles=7)
        envs.reset(seed=0)
        envs.step([0, 0])
        if seed:
            envs.reset(seed=seed, options={"reset_mask": np.array([True, False])})
        paths.append([envs.step([0, 0])[0][1] for _ in range(40)])
    assert paths[0] == paths[1]


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize("by_name", [True, False])
def test_tit_for_tat_answers_in_kind(player, by_name):
    opponents = ["tit_for_tat" if by_name else faq_env.strategy(DILEMMA, "tit_for_tat", 1 - player)]
    env = MatrixGameGymEnv(DILEMMA, player, opponents, one_hot=True)
    envs = MatrixGameVectorEnv(2, DILEMMA, player, opponents, one_hot=True)
    env.reset()
    envs.reset()
    for action, reward in zip([0, 1, 1, 0, 0], [3, 5, 1, 0, 3], strict=True):
        single, batch = env.step(action), envs.step([action, 0])
        assert (single[1], batch[1].tolist()) == (reward, [reward, 3])
        assert np.array_equal(single[0], batch[0][0])
        assert batch[0] in envs.observation_space


def test_opponents_that_learn_see_an_unbroken_chain_of_their_own_observations():
    env = MatrixGameGymEnv(GAME, 2, [Spy(), Spy()], one_hot=True)
    envs = MatrixGameVectorEnv(1, GAME, 2, [Spy(), Spy()])
    for form, action in ((env, 0), (envs, [0])):
        form.reset(seed=0)
        states = [np.ravel(form.game_state)[0]]
        for _ in range(30):
            form.step(action)
            states.append(np.ravel(form.game_state)[0])
        for seat, spy in enumerate(np.ravel(form.opponents)):
            seen = GAME.observations[seat, states].tolist()
            assert [(step[0], step[4]) for step in spy.steps] == list(pairwise(seen))


def test_the_gymnasium_forms_luck_is_its_np_random_and_no_learners():
    env = gymnasium.make("faq/MatrixGame-v0", game=GAME, player=1, opponents=[1.0, 1.0])
    env.reset(seed=0)
    assert env.unwrapped.np_random.random() not in np.random.default_rng(0).random(10)
    env.unwrapped.np_random = np.random.default_rng(3)
    for draw in np.random.default_rng(3).random(20):
        env.unwrapped.game_state = 2
        assert env.step(1)[0] == expected(GAME, 2, (0, 1, 0), draw)[0]


def test_q_learning_learns_to_cooperate_with_tit_for_tat():
    env = gymnasium.make("faq/RepeatedPrisonersDilemma-v0", opponents=["tit_for_tat"], max_cycles=10**6)
    agent = QLearningAgent(env.action_space, env.observation_space, alpha=0.5, gamma=0.9, epsilon=1.0, seed=0)
    observation, _ = env.reset(seed=0)
    for _ in range(3000):
        action = agent.act(observation)
        next_observation, reward, terminated, _, _ = env.step(action)
        agent.update(observation, action, reward, terminated, next_observation)
        observation = next_observation
    assert agent.q_values[0] == pytest.approx([30, 5 + 0.9 * 27])


def test_a_mismatched_opponent_is_refused():
    with pytest.raises(ValueError, match=r"observation space Discrete\(4\)"):
        MatrixGameGymEnv(DILEMMA, opponents=[QLearningAgent(Discrete(2), Discrete(3))])
    with pytest.raises(ValueError, match=r"table of the shape \(4, 2\)"):
        MatrixGameGymEnv(DILEMMA, opponents=[np.full((3, 2), 0.5)])


def test_an_agent_never_takes_one_hot_states_for_a_seat():
    env = MatrixGameGymEnv(DILEMMA, one_hot=True)
    with pytest.raises(TypeError, match="must be Discrete"):
        QLearningAgent(env.action_space, env.observation_space)
