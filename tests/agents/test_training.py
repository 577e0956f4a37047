import numpy as np
import pytest
from gymnasium.spaces import Discrete
from pettingzoo.utils import BaseParallelWrapper
from scipy.stats import ks_2samp

import faq_env
from faq_agents import (
    FAQ,
    Agent,
    AllActions,
    FAQAgent,
    FixedStrategy,
    Hedge,
    PolicyGradient,
    QLearning,
    Recorder,
    Recording,
    RepeatedUpdate,
    Schedule,
    simulate,
    train,
)
from faq_analysis import MeanField, regret
from faq_env import Game
from tests.support import game_of_shape, seat

RULES = [FAQ(alpha=0.1, beta=0.2, temperature=0.3), QLearning(alpha=0.03, gamma=0.5, temperature=0.5)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        RULES,
        [QLearning(alpha=0.2, epsilon=Schedule([0, 80], [1, 0.1])), FAQ(alpha=0.3, beta=0.3, epsilon=0.3)],
        [AllActions(alpha=0.05, temperature=0.5), RepeatedUpdate(alpha=0.05, temperature=0.5, leniency=3)],
    ],
)
def test_train_and_simulate_agree_in_distribution(rules):
    env = faq_env.parallel_env(game_of_shape((2, 3)), max_cycles=7, full_feedback=True)
    recordings = [train(env, seat(env, rules), 100, 2, seed=seed, count_play=True) for seed in range(250)]
    simulated = simulate(env.game, rules, None, 0.0, 100, runs=20_000, records=2, seed=0, count_play=True)

    def outcomes(recording):
        last = [
            array[0, :, -1].reshape(recording.runs, -1)
            for array in (*recording.q_values, recording.play_counts)
        ]
        return np.hstack(last)

    trained, expected = np.vstack([outcomes(recording) for recording in recordings]), outcomes(simulated)
    for ours, theirs in zip(trained.T, expected.T, strict=True):
        assert ks_2samp(ours, theirs, method="asymp").pvalue > 1e-4


def test_a_one_shot_game_is_recorded_as_gamma_zero_and_predicted_so():
    env = faq_env.parallel_env(Game([[2.0]]), one_shot=True)
    recording = train(env, seat(env, [QLearning(alpha=1e-3, gamma=0.9)]), 3000)
    assert recording.rules[0].gamma == 0
    prediction = MeanField(env.game, recording.rules).predict(q_level=0.0, steps=3000)
    assert recording.q_values[0].ravel() == pytest.approx(prediction.q_values[0].ravel(), abs=1e-3)


def test_all_actions_is_told_how_to_get_its_rewards():
    env = faq_env.parallel_env()
    with pytest.raises(ValueError, match="full_feedback=True"):
        train(env, seat(env, [AllActions()] * 2), 1)


def test_a_second_train_records_the_schedule_from_where_the_agents_are():
    env = faq_env.parallel_env()
    agents = seat(env, [FAQ(temperature=Schedule([0, 100], [1, 2]))] * 2)
    train(env, agents, 50)
    second = train(env, agents, 10)
    assert second.rules[0].temperature([0, 10]).tolist() == [1.5, 1.6]
    assert (train(env, agents, 5, resume=second).steps[-1], agents["player_0"].steps) == (15, 65)


def test_agents_bootstrap_across_episodes_and_take_every_step():
    env = faq_env.parallel_env(Game([[1.0]]), max_cycles=3)
    agents = seat(env, [QLearning(alpha=1, gamma=0.5)])
    recording = train(env, agents, steps=8, records=[0, 4])
    assert recording.q_values[0].ravel().tolist() == [0, 2 - 2 / 2**4]
    assert agents["player_0"].q_values.tolist() == [2 - 2 / 2**8]


def test_the_seed_gives_each_agent_its_own_stream():
    env = faq_env.parallel_env("stag_hunt")
    recording = train(env, seat(env, [RULES[0]] * 2, seed=3), 200)
    assert not np.array_equal(*recording.q_values)
    again = train(env, dict(reversed(seat(env, [RULES[0]] * 2).items())), 200, seed=recording.seed)
    assert np.array_equal(recording.q_values, again.q_values)


def test_agents_learn_from_what_a_wrapper_returns():
    class Generous(BaseParallelWrapper):
        def step(self, actions):
            observations, rewards, *rest = super().step(actions)
            return observations, dict.fromkeys(rewards, 7), *rest

    env = Generous(faq_env.parallel_env())
    with pytest.warns(UserWarning, match="a wrapper changed the rewards"):
        recording = train(env, seat(env, [QLearning(alpha=1, gamma=0)] * 2), 1)
    assert (recording.q_values[0].max(), recording.rules) == (7, None)
    assert train(BaseParallelWrapper(env.unwrapped), seat(env, RULES), 50).rules == tuple(RULES)


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"player_0": FAQAgent(Discrete(2))}, "exactly the keys"),
        (
            {"player_0": FAQAgent(Discrete(2)), "player_1": FAQAgent(Discrete(3))},
            r"its agent in Discrete\(3\)",
        ),
        ({"player_0": FAQAgent(Discrete(2), Discrete(4)), "player_1": FAQAgent(Discrete(2))}, "has states"),
        (dict.fromkeys(["player_0", "player_1"], FAQAgent(Discrete(2))), "several seats"),
    ],
)
def test_agents_that_do_not_fit_are_refused(agents, message):
    with pytest.raises(ValueError, match=message):
        train(faq_env.parallel_env(), agents, 10)


def test_the_aec_form_is_refused():
    with pytest.raises(TypeError, match="parallel_env"):
        train(faq_env.env(), {}, 10)


def test_a_recorder_keeps_copies_and_refuses_bad_records():
    recorder, policy = Recorder("stag_hunt"), np.array([0.25, 0.75])
    with pytest.raises(ValueError, match="nothing has been recorded"):
        recorder.recording()
    recorder.record(5, {"player_1": policy, "player_0": np.float32([[0.5, 0.5]])})
    policy[:] = 0.5
    for step, policies, message in [
        (5, [policy] * 2, "at least 6"),
        (6, [policy], "an entry for each"),
        (6, [policy, [0.2, 0.2]], "player_1 must sum to 1"),
        (6, [policy, [policy] * 2], "one vector"),
    ]:
        with pytest.raises(ValueError, match=message):
            recorder.record(step, policies)
    recording = recorder.recording()
    assert recording.steps.tolist() == [5]
    assert [own.tolist() for own in recording.policies] == [[[[[0.5, 0.5]]]], [[[[0.25, 0.75]]]]]


class Stubborn:
    """Anyone's agent: it plays its second action, and counts what it earns."""

    earned = 0

    def act(self, observation):
        return 1

    def update(self, observation, action, reward, terminated, next_observation):
        self.earned += reward

    def policy(self):
        return [0, 1]


def test_train_takes_any_object_with_act_update_and_policy():
    env, guest = faq_env.parallel_env("prisoners_dilemma"), Stubborn()
    agents = {"player_0": FAQAgent(Discrete(2), alpha=0.1, beta=0.1), "player_1": guest}
    recording = train(env, agents, 200, seed=0, count_play=True)
    assert guest.earned == recording.play_counts[0, 0, -1, :, 1] @ [5, 1]
    assert (recording.rules, recording.q_values[1], recording.mean[1][0, -1, 1]) == (None, None, 1)
    with pytest.raises(TypeError, match="has no act"):
        train(env, agents | {"player_1": object()}, 1)


def test_a_recorder_that_counts_gives_regret():
    recorder = Recorder("prisoners_dilemma")
    for actions in ([0, 0], {"player_1": 1, "player_0": 0}):
        recorder.count(actions)
    recorder.record(50, [0.5, 0.5])
    recorder.count(np.array([1, 1]))
    recorder.record(60, [0.5, 0.5])
    assert regret(recorder.recording())[0].ravel() == pytest.approx([3 / 2, 3 / 3])
    with pytest.raises(ValueError, match="the action of player_1 must be an integer from 0 to 1"):
        recorder.count([0, 2])


def test_a_recording_from_arrays_of_any_depth():
    whole = simulate(game_of_shape((2, 3)), FAQ(), steps=10, runs=4, records=3)
    for index, sizes in [((), (1, 4)), ((0,), (1, 4)), ((0, 0), (1, 1))]:
        made = Recording.from_arrays(whole.game, [0, 5, 1e1], [policy[index] for policy in whole.policies])
        assert (made.starts, made.runs, made.steps.tolist()) == (*sizes, [0, 5, 10])
    with pytest.raises(ValueError, match=r"policies\[0\] must have the shape .* ends in \(2, 2\)"):
        Recording.from_arrays(whole.game, [0, 5], whole.policies)


class Checked(Agent):
    """Its own `act` makes `train` call it every round, and it weighs its actions afresh each time."""

    def act(self, observation=None):
        self.rule = self.rule
        return super().act(observation)


@pytest.mark.parametrize("one_shot", [False, True])
@pytest.mark.parametrize(
    "rule",
    [
        FAQ(alpha=0.5, beta=0.2, temperature=2),
        FAQ(alpha=0.5, beta=0.2, epsilon=0.5),
        FAQ(alpha=0.1, beta=0.2, batch=3),
        QLearning(alpha=1, gamma=0),
        Hedge(),
        PolicyGradient(),
    ],
)
def test_the_shortcuts_of_train_change_no_bit(rule, one_shot, monkeypatch):
    monkeypatch.setattr("faq_agents.agents.loop.ROUNDS_AT_ONCE", 64)
    results = []
    for kind in (Agent, Checked):
        env = faq_env.parallel_env(game_of_shape((5, 3)), 7, one_shot, rule.needs_action_rewards)
        agents = {name: kind(rule, env.action_space(name)) for name in env.possible_agents}
        recording = train(env, agents, steps=300, records=3, seed=1, count_play=True)
        afterwards = [(agent.steps, [agent.act() for _ in range(20)]) for agent in agents.values()]
        results.append((recording.policies, recording.play_counts, afterwards))
    np.testing.assert_equal(*results)


def test_an_agents_update_needs_no_action_observations_in_a_game_without_states():
    class Counting(FAQAgent):
        def update(self, observation, action, reward, terminated, next_observation, action_rewards=None):
            seen.append(action_rewards[action] == reward)

    seen, env = [], faq_env.parallel_env("chicken", full_feedback=True)
    train(env, {name: Counting(Discrete(2)) for name in env.possible_agents}, steps=3)
    assert seen == [True] * 6


@pytest.mark.parametrize(
    ("actions", "observations"), [(2, None), (2, Discrete(2)), (2, Discrete(16)), (3, Discrete(4))]
)
def test_a_fixed_strategy_must_fit_its_agents_spaces(actions, observations):
    table = faq_env.strategy(faq_env.repeated("prisoners_dilemma"), "tit_for_tat")
    with pytest.raises(ValueError, match=r"the strategy of the agent must have the shape .*not \(4, 2\)"):
        Agent(FixedStrategy(table), Discrete(actions), observations)


def test_a_guest_is_given_only_the_feedback_that_it_takes():
    class Watcher:
        needs_action_rewards = True

        def act(self, observation):
            return 0

        def update(self, observation, action, reward, terminated, next_observation, action_rewards):
            seen.append(action_rewards.tolist())

        def policy(self):
            return [1, 0]

    seen, env = [], faq_env.parallel_env("prisoners_dilemma", full_feedback=True, memory=1)
    train(env, {name: Watcher() for name in env.possible_agents}, steps=1)
    assert seen == [[3, 5]] * 2
