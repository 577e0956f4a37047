import dataclasses
import pickle

import numpy as np
import pytest

import faq_env
from faq_agents import (
    FAQ,
    Agent,
    AllActions,
    QLearning,
    Recorder,
    Recording,
    Schedule,
    initial_q_values,
    log_records,
    simulate,
)
from faq_analysis import Replicator, ReplicatorEntropy, basins, estimate_flow, fit, plot_flow
from tests.support import SHAPES, game_of_shape, interior_start


def exact_path(flow, steps, starts=((0.8, 0.3),)):
    steps = np.array(steps)
    return Recording(flow.game, steps, tuple(policy[:, None] for policy in flow.trajectory(starts, steps)))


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
    flow = estimate_flow(Recording(game, steps, tuple(policy[:, None] for policy in path)), leniency=2)
    assert flow.temperature + flow.rate == pytest.approx(truth.temperature + truth.rate, rel=1e-4)


@pytest.mark.parametrize("game", ["prisoners_dilemma", "matching_pennies"])
@pytest.mark.parametrize("rate", [3e-7, 2e-4, 5e-3])
def test_the_rate_of_an_exact_path_is_found(game, rate):
    recording = exact_path(ReplicatorEntropy(game, 0.1, rate), range(0, 1001, 20))
    flow = estimate_flow(recording, temperature=0.1, same_rate=True)
    assert flow.rate == pytest.approx((rate, rate), rel=1e-5)
    assert (flow.temperature, flow.temperature_error) == ((0.1, 0.1), (0, 0))


def test_temperature_0_is_the_plain_replicator():
    truth = Replicator("matching_pennies", [1e-3, 3e-5])
    flow = estimate_flow(exact_path(truth, range(0, 60_001, 600)), temperature=0)
    assert isinstance(flow, Replicator)
    assert flow.temperature + flow.rate == pytest.approx((0, 0, *truth.rate), rel=1e-5)


def test_the_recorded_leniency_is_the_default():
    truth = ReplicatorEntropy("stag_hunt", 0.5, 1e-4, leniency=[3, 1])
    recording = exact_path(truth, range(0, 10_000, 200))
    flow = estimate_flow(dataclasses.replace(recording, rules=(FAQ(leniency=3), FAQ())))
    assert flow.leniency == (3, 1)
    assert flow.temperature + flow.rate == pytest.approx(truth.temperature + truth.rate, rel=1e-4)


def test_the_standard_errors_are_of_the_right_size():
    rule = FAQ(beta=4e-3)
    flows = [
        estimate_flow(simulate("matching_pennies", rule, [(0.8, 0.2)], steps=200_000, runs=1, seed=seed))
        for seed in range(12)
    ]
    for name in ("temperature", "rate"):
        misses = np.array([getattr(flow, name) for flow in flows]) / getattr(rule, name) - 1
        errors = np.array([getattr(flow, f"{name}_error") for flow in flows])
        assert 0.4 < np.sqrt(np.mean((misses / errors) ** 2)) < 1.6


def test_a_path_at_rest_fixes_the_temperature_better_than_the_rate():
    # The rest point depends on the temperature alone.
    rule = AllActions(alpha=1e-4, temperature=2.0)
    flow = estimate_flow(simulate("prisoners_dilemma", rule, [(0.6, 0.7)], steps=100_000, seed=0))
    assert (np.array(flow.temperature_error) < flow.rate_error).all()


@pytest.mark.parametrize(
    ("game", "rule", "options"),
    [
        ("prisoners_dilemma", AllActions(alpha=0.01), {}),
        ("matching_pennies", AllActions(alpha=1e-3), {"steps": 2 * 10**6, "records": log_records(2 * 10**6)}),
        (faq_env.Game(100 * faq_env.load_game("prisoners_dilemma").payoffs), FAQ(), {}),
        ("matching_pennies", FAQ(temperature=Schedule([0, 500_000], [0.2, 0.21])), {"starts": [(0.8, 0.3)]}),
    ],
    ids=["over by the next record", "only noise", "below beta at once", "a schedule"],
)
def test_data_that_hide_the_flow_give_a_doubt(game, rule, options):
    with pytest.warns(UserWarning, match="cannot tell .* temperature"):
        assert estimate_flow(simulate(game, rule, runs=4, seed=0, **options)).doubts


def test_a_turn_between_records_is_not_taken_for_a_slow_flow():
    truth = ReplicatorEntropy("matching_pennies", 0.01, 1e-6)
    with pytest.warns(UserWarning, match="cannot tell the rate"):
        flow = estimate_flow(exact_path(truth, range(0, 600_000, 75_000)), temperature=0.01)
    assert flow.rate == pytest.approx(truth.rate)


def test_the_result_stands_in_for_its_flow_and_keeps_its_estimate():
    flow = estimate_flow(exact_path(ReplicatorEntropy("stag_hunt", 0.2, 1e-4), range(0, 10_000, 200)))
    plain = flow.estimate.flow
    assert type(plain) is type(flow.with_rate(1.0)) is ReplicatorEntropy
    assert flow.with_parameters(temperature=1.0) == ReplicatorEntropy("stag_hunt", 1.0, plain.rate)
    assert not hasattr(flow.with_parameters(temperature=1.0), "rmse")
    assert flow.at(0).rmse == pickle.loads(pickle.dumps(flow)).rmse == flow.estimate.rmse < 1e-6
    assert np.array_equal(flow.trajectory([(0.3, 0.6)], [100]), plain.trajectory([(0.3, 0.6)], [100]))
    assert len(flow.rest_points()) == len(plain.rest_points())
    assert np.array_equal(basins(flow, 5).labels, basins(plain, 5).labels)
    assert len(plot_flow(flow).lines) == len(plot_flow(plain).lines)
    assert "rate_error" in repr(flow)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": -1}, "temperature must be"),
        ({"temperature": [0, 1]}, "0 for all players or for none"),
        ({"same_rate": True}, "needs a temperature"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        estimate_flow(exact_path(Replicator("chicken"), range(5)), **options)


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
    still = dataclasses.replace(short, policies=tuple(np.full_like(x, 0.5) for x in short.policies))
    with pytest.raises(ValueError, match="never move"):
        estimate_flow(still)
    with pytest.raises(ValueError, match="from 3 records"):
        estimate_flow(simulate("stag_hunt", FAQ(), steps=2))
