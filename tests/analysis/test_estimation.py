import dataclasses

import numpy as np
import pytest

import faq_env
from faq_agents import FAQ, Agent, QLearning, Recorder, Recording, initial_q_values, simulate
from faq_analysis import ReplicatorEntropy, fit
from faq_analysis.measures.estimation import estimate_flow
from tests.support import SHAPES, game_of_shape, interior_start


def test_faq_is_recovered_from_a_recorder_that_was_told_nothing():
    env = faq_env.parallel_env("matching_pennies", max_cycles=10**6)
    rule = FAQ(alpha=1e-3, beta=4e-3, gamma=0.0, temperature=0.5)
    q_values = initial_q_values(env.game, rule, [(0.95, 0.1)])
    agents = {
        name: Agent(rule, env.action_space(name), None, q_values[p], p)
        for p, name in enumerate(env.possible_agents)
    }
    recorder = Recorder(env.game)
    env.reset()
    for step in range(300_000):
        if step % 3000 == 0:
            recorder.record(step, [agent.policy() for agent in agents.values()])
        actions = {name: agent.act() for name, agent in agents.items()}
        for name, reward in env.step(actions)[1].items():
            agents[name].update(None, actions[name], reward, False, None)
    flow = estimate_flow(recorder.recording())
    assert flow.temperature == pytest.approx((0.5, 0.5), rel=0.05)
    assert flow.rate == pytest.approx((4e-6, 4e-6), rel=0.05)
    assert flow.rmse == pytest.approx(fit(recorder.recording(), flow).rmse[0])
    assert (flow.unexplained < 0.02, flow.doubts) == (True, ())


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_an_exact_path_gives_each_players_parameters(shape):
    game, steps = game_of_shape(shape), np.arange(500, 3000, 50)
    truth = ReplicatorEntropy(
        game, [0.2, 0.5, 0.3][: len(shape)], [1e-3, 4e-4, 2e-3][: len(shape)], leniency=2
    )
    path = truth.trajectory([interior_start(game, seed) for seed in (0, 1)], steps - 500)
    flow = estimate_flow(Recording(game, steps, tuple(own[:, None] for own in path)), leniency=2)
    assert flow.temperature + flow.rate == pytest.approx(truth.temperature + truth.rate, rel=1e-4)


def test_the_standard_errors_are_of_the_right_size():
    rule = FAQ(beta=4e-3)
    recordings = (
        simulate("matching_pennies", rule, [(0.8, 0.2)], steps=200_000, runs=1, seed=seed)
        for seed in range(30)
    )
    scores = [(flow.rate[0] / rule.rate - 1) / flow.rate_error[0] for flow in map(estimate_flow, recordings)]
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.6


@pytest.mark.filterwarnings("ignore:the data cannot tell")
def test_q_learning_is_left_unexplained():
    starts = [(0.8, 0.8), (0.2, 0.8), (0.5, 0.2)]
    assert (
        estimate_flow(simulate("prisoners_dilemma", QLearning(), starts, "pessimistic", seed=0)).unexplained
        > 0.3
    )


def test_it_says_when_the_data_cannot_tell():
    short = simulate("prisoners_dilemma", FAQ(alpha=0.01), [(0.6, 0.4)], steps=300, runs=1, seed=0)
    with pytest.warns(UserWarning, match="cannot tell the rate of player 0"):
        assert estimate_flow(short).doubts
    still = dataclasses.replace(short, policies=tuple(np.full_like(own, 0.5) for own in short.policies))
    with pytest.raises(ValueError, match="never move"):
        estimate_flow(still)
    with pytest.raises(ValueError, match="from 3 records"):
        estimate_flow(simulate("stag_hunt", FAQ(), steps=2))
