import copy
import decimal
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from scipy.special import softmax
from scipy.stats import binomtest, chisquare

import faq_env
from faq_agents import (
    FAQ,
    Agent,
    AllActions,
    AllActionsAgent,
    FAQAgent,
    QLearning,
    QLearningAgent,
    RepeatedUpdate,
    Schedule,
)
from faq_agents.rules.registry import rule_class_of

TWO = Discrete(2)
# At temperature 1 these give the policy (0.2, 0.8).
ONE_TO_FOUR = [0.0, np.log(4)]


@pytest.mark.parametrize(
    ("rule", "step_size"),
    [
        (QLearning(alpha=0.5, gamma=0.5, temperature=1), 0.5),
        (FAQ(alpha=0.5, beta=0.1, gamma=0.5, temperature=1), 0.25),
        (FAQ(alpha=0.5, beta=0.3, gamma=0.5, temperature=1), 0.5),
    ],
)
@pytest.mark.parametrize("terminated", [False, True])
def test_one_update_by_hand(rule, step_size, terminated):
    agent = Agent(rule, TWO, q_init=ONE_TO_FOUR)
    agent.update(None, 0, 3, terminated, None)
    target = 3 if terminated else 3 + np.log(2)
    assert agent.q_values == pytest.approx([step_size * target, np.log(4)])


@pytest.mark.parametrize(
    ("alpha", "probability"), [(0.3, 0.25), (1e-15, 0.5), (1e-12, 1e-13), (0.5, 1e-300), (1, 0.5)]
)
def test_repeated_update_keeps_its_digits(alpha, probability):
    with decimal.localcontext(prec=60):
        exact = 1 - (1 - decimal.Decimal(alpha)) ** (1 / decimal.Decimal(probability))
    assert RepeatedUpdate.step_size(probability, alpha) == pytest.approx(float(exact), rel=1e-14, abs=0)


def test_a_lenient_agent_with_states_ranks_outcomes_by_what_follows_too():
    values = [[0, 0], [10, 0], [0, 0]]
    agent = QLearningAgent(TWO, Discrete(3), q_init=values, alpha=1, gamma=0.5, leniency=2)
    agent.update(0, 0, 1.0, False, 1)  # worth 1 + 10 / 2
    agent.update(0, 0, 3.0, False, 2)  # worth 3
    assert agent.q_values[0, 0] == 6


def test_a_lenient_agent_updates_once_with_the_largest_of_each_batch():
    agent = QLearningAgent(TWO, alpha=1, gamma=0, leniency=3)
    seen = []
    for action, reward in [(0, -5), (1, 9), (0, -2), (0, -3), (0, -7), (0, -8), (0, -6)]:
        agent.update(None, action, reward, False, None)
        seen.append(agent.q_values.tolist())
    assert seen == [[0, 0]] * 3 + [[-2, 0]] * 3 + [[-6, 0]]
    assert agent.rule.rate == pytest.approx(1 / 3)


def test_all_actions_learns_every_reward_from_the_values_before_the_step():
    agent = AllActionsAgent(TWO, alpha=0.5, gamma=0.5, q_init=[2, 0])
    with pytest.raises(ValueError, match="full_feedback=True"):
        agent.update(None, 0, 9.0, False, None)
    agent.update(None, 0, 9.0, False, None, action_rewards=[9, 3])
    assert (agent.q_values.tolist(), agent.steps) == ([6, 2], 1)


def test_epsilon_greedy_shares_ties_evenly():
    agent = QLearningAgent(Discrete(4), epsilon=0.2, q_init=[1, 3, 3, 2])
    assert agent.policy() == pytest.approx([0.05, 0.45, 0.45, 0.05])


def test_an_agent_follows_its_schedules():
    agent = QLearningAgent(TWO, alpha=Schedule([0, 1], [1, 0.5]), gamma=0, epsilon=Schedule([0, 4], [1, 0]))
    for reward in (4, 8):
        agent.update(None, 0, reward, False, None)
    assert (agent.q_values.tolist(), agent.policy().tolist()) == ([6, 0], [0.75, 0.25])


def test_states_and_actions_may_begin_anywhere():
    agent = QLearningAgent(
        Discrete(2, start=-1), Discrete(2, start=5), alpha=1, gamma=0.5, q_init=[[0, 0], [0, 8]]
    )
    agent.update(5, -1, 1.0, False, 6)
    agent.update(5, 0, 1.0, True, 6)
    assert agent.q_values.tolist() == [[5, 1], [0, 8]]
    assert (agent.act(5), agent.act(6), agent.policy(6).argmax()) == (-1, 0, 1)
    with pytest.raises(ValueError, match="observation must be an integer from 5 to 6, not 0"):
        agent.act(0)


@pytest.mark.parametrize("clone", [copy.deepcopy, copy.copy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_a_copy_goes_on_as_the_original_does(clone):
    def play(agent, steps):
        for step in range(steps):
            agent.update(None, agent.act(), step % 3, False, None)
        return agent.q_values.tolist()

    agent = FAQAgent(TWO, alpha=0.1, beta=0.5, temperature=2, leniency=3)
    play(agent, 11)
    twin = clone(agent)
    assert play(twin, 600) == play(agent, 600)


def test_faq_solves_frozen_lake():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    agent = FAQAgent(env.action_space, env.observation_space, alpha=0.5, beta=0.5, temperature=0.01, seed=0)
    for _ in range(1000):
        observation, done, steps = env.reset(seed=0)[0], False, 0
        while not done:
            action = agent.act(observation)
            following, reward, terminated, truncated, _ = env.step(action)
            agent.update(observation, action, reward, terminated, following)
            observation, done, steps = following, terminated or truncated, steps + 1
    assert (reward, steps) == (1, 6)
    assert agent.q_values[0].max() == pytest.approx(0.9**5)


def test_rates_and_the_papers_defaults():
    assert QLearningAgent(TWO).rule == QLearning(alpha=1e-6, gamma=0.9, temperature=0.1)
    assert FAQAgent(TWO).rule == FAQ(alpha=1e-3, beta=1e-3, gamma=0.9, temperature=0.1)
    assert (QLearning(alpha=0.25).rate, FAQ(alpha=0.25, beta=0.5).rate) == (0.25, 0.125)


def test_actions_follow_the_boltzmann_policy():
    agent = FAQAgent(Discrete(3), temperature=0.5, q_init=[0.1, 0.9, 0.4], seed=0)
    assert agent.policy() == pytest.approx(softmax([0.2, 1.8, 0.8]))
    counts = np.bincount([agent.act() for _ in range(20_000)])
    assert chisquare(counts, 20_000 * agent.policy()).pvalue > 1e-3


def test_two_default_agents_are_independent():
    first, second = FAQAgent(TWO), FAQAgent(TWO)
    agreements = sum(first.act() == second.act() for _ in range(4000))
    assert binomtest(agreements, 4000).pvalue > 1e-9


def test_an_action_whose_probability_underflowed_can_still_be_learnt_from():
    agent = FAQAgent(TWO, alpha=0.5, gamma=0, temperature=1e-4, q_init=[0, 1e6])
    assert agent.policy().tolist() == [0, 1]
    agent.update(None, 0, -2.0, False, None)
    assert agent.q_values.tolist() == [-1, 1e6]


def test_q_values_that_overflow_are_an_error_and_not_an_action():
    agent = QLearningAgent(TWO, alpha=1, q_init=1e308)
    for _ in range(2):
        agent.update(None, 0, 1e308, False, None)
    agent.update(None, 0, -1e308, True, None)
    with pytest.raises(ValueError, match="overflowed"):
        agent.act()


def test_q_values_are_replaced_whole_and_never_aliased():
    given = np.zeros(2)
    agent = QLearningAgent(TWO, temperature=1, q_init=given)
    agent.update(None, agent.act(), 1.0, False, None)
    assert not given.any()
    with pytest.raises(ValueError, match="read-only"):
        agent.q_values[0] = 1
    agent.policy()
    agent.q_values = ONE_TO_FOUR
    assert agent.policy() == pytest.approx([0.2, 0.8])


def test_a_matrix_games_observation_space_means_no_states():
    env = faq_env.parallel_env()
    assert FAQAgent(env.action_space("player_0"), env.observation_space("player_0")).q_values.shape == (2,)


@pytest.mark.parametrize(
    ("action", "reward", "message"),
    [(2, 0.0, "action must be an integer from 0 to 1, not 2"), (-1, 0.0, "not -1"), (0, np.nan, "reward")],
)
def test_a_bad_update_is_refused_and_changes_nothing(action, reward, message):
    agent = FAQAgent(TWO)
    before = pickle.dumps(agent)
    with pytest.raises(ValueError, match=message):
        agent.update(None, action, reward, False, None)
    assert pickle.dumps(agent) == before


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("temperature", [0, -1, np.inf, np.nan]),
        ("gamma", [1, -0.1]),
        ("alpha", [0, 1.5, np.nan]),
        ("beta", [0, 1.5]),
    ],
)
def test_parameters_out_of_range_are_refused(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{name} must be a number in .*, not {value}"):
            FAQ(**{name: value})


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: FAQ(alpha="0.1"), TypeError, "alpha must be a number"),
        (lambda: FAQ(temperature=1, epsilon=0.1), ValueError, "not both"),
        (lambda: FAQ(epsilon=Schedule([0, 1], [0.5, 2])), ValueError, "epsilon must be a number in"),
        (lambda: FAQ(leniency=0), ValueError, "leniency must be a whole number"),
        (lambda: AllActions(leniency=2), ValueError, "leniency must be 1"),
        (lambda: Agent(FAQ, TWO), TypeError, "instance of Rule"),
        (lambda: FAQAgent(Box(0, 1)), TypeError, "action_space must be Discrete"),
        (lambda: FAQAgent(TWO, Box(-1, 1, (4,))), TypeError, "observation_space must be Discrete"),
        (lambda: FAQAgent(TWO, q_init=[1, 2, 3]), ValueError, r"shape \(2,\), not \(3,\)"),
        (lambda: rule_class_of("FAQ"), ValueError, "Did you mean 'faq'"),
    ],
)
def test_bad_arguments_are_refused(build, error, message):
    with pytest.raises(error, match=message):
        build()
