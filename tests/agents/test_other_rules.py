"""The rules outside the Q family: their equations, and the same learner in every interface."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from scipy.special import softmax

import faq_agents
import faq_env
from faq_agents import (
    EWA,
    FAQ,
    Agent,
    AllActions,
    Cross,
    FictitiousPlay,
    Hedge,
    PolicyGradient,
    Recording,
    RegretMatching,
    WoLFPHC,
    resume,
    simulate,
    train,
)
from faq_analysis import regret, time_averaged_play
from faq_env import Game
from tests.agents.other_rules import OTHER_RULES
from tests.support import game_of_shape, interior_start, seat

NAMES = list(OTHER_RULES)
START, REWARDS = np.array([0.2, 0.3, 0.5]), np.array([4.0, 1.0, -2.0])
PLAYED = np.array([0.0, 1.0, 0.0])
# One width of the kernel serves the whole file, so that each rule is compiled once.
FEW = {"runs": 5, "threads": 1}


def after(rule, rounds=1):
    agent = Agent(rule, Discrete(3), start=START)
    assert agent.policy() == pytest.approx(START)
    for _ in range(rounds):
        agent.update(None, 1, 1.0, False, None, REWARDS)
    return agent.policy()


@pytest.mark.parametrize(
    ("rule", "rounds", "expected"),
    [
        (Cross(0.1, (-2, 4)), 1, START + 0.1 * 0.5 * (PLAYED - START)),
        (PolicyGradient(0.1, 2), 1, softmax(np.log(START) + 0.1 * (1 - 2 * np.log(0.3)) * (PLAYED - START))),
        (Hedge(0.1), 2, softmax(np.log(START) + 0.2 * REWARDS)),
        # N goes from 1 to 0.8 · 0.75 + 1.
        (EWA(0.8, 0.5, 0.25, 2), 1, softmax((0.8 * 2 * np.log(START) + [2, 1, -1]) / 1.6 / 2)),
        (RegretMatching(), 1, [1, 0, 0]),
        (FictitiousPlay(), 1, [1, 0, 0]),
        (FictitiousPlay(2), 3, softmax(REWARDS / 2)),
        # It ties with its own average and so loses. Then it is ahead of it, and wins.
        (WoLFPHC(0.5, 0, 0, 0.02, 0.1), 1, [0.15, 0.4, 0.45]),
        (WoLFPHC(0.5, 0, 0, 0.02, 0.1), 2, [0.14, 0.42, 0.44]),
        (WoLFPHC(0.5, 0, 0, 0.5, 0.5), 1, [0, 0.75, 0.25]),
    ],
)
def test_an_update_is_the_papers(rule, rounds, expected):
    assert after(rule, rounds) == pytest.approx(expected)


def test_regret_matching_without_a_positive_regret_is_uniform():
    agent = faq_agents.RegretMatchingAgent(Discrete(3), start=START)
    agent.update(None, 0, 4.0, False, None, REWARDS)
    assert agent.policy() == pytest.approx([1 / 3] * 3)


def partners(name):
    following = OTHER_RULES[NAMES[NAMES.index(name) - 1]]
    return [OTHER_RULES[name], FAQ(alpha=0.2, beta=0.2, leniency=2), following]


@pytest.mark.parametrize("shape", [(2, 2, 2), (9, 3, 1)], ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_replaying_the_simulator_through_agents_gives_the_same_state(name, shape):
    game, steps = game_of_shape(shape), 80
    start = [0.3 * policy + 0.7 / len(policy) for policy in interior_start(game)]
    recording = simulate(
        game, partners(name), [start], 0.5, steps, records=steps + 1, seed=1, count_play=True, **FEW
    )
    cells = np.diff(recording.play_counts[0, -1], axis=0).reshape(steps, -1).argmax(axis=1)
    for player, rule in enumerate(recording.rules):
        agent = Agent(rule, Discrete(shape[player]), q_init=0.5, start=start[player])
        for step, joint in enumerate(np.transpose(np.unravel_index(cells, shape)), 1):
            rewards = game.payoffs[player, *joint[:player], :, *joint[player + 1 :]]
            agent.update(None, joint[player], rewards[joint[player]], False, None, rewards)
            assert abs(agent.policy() - recording.policies[player][0, -1, step]).max() < 1e-11
            for slot in rule.traces:
                assert abs(agent.slots[slot] - recording.traces[slot][player][0, -1, step]).max() < 1e-12


@pytest.mark.parametrize("name", NAMES)
def test_the_first_round_is_drawn_from_the_start(name):
    recording = simulate(
        Game([[1.0, 2.0, 3.0]]), OTHER_RULES[name], [[START]], steps=1, runs=4000, seed=0, count_play=True
    )
    shares = recording.play_counts[0, :, -1].mean(axis=0)
    assert (abs(shares - START) < 4 * np.sqrt(START * (1 - START) / 4000)).all()


@pytest.mark.parametrize("name", NAMES)
def test_bits_depend_on_neither_threads_nor_other_runs_nor_a_pause(name, tmp_path):
    game, rules = game_of_shape((3, 2, 2)), partners(name)
    whole = simulate(game, rules, steps=200, runs=70, records=3, seed=2, threads=2)
    simulate(game, rules, steps=100, records=2, seed=2, **FEW).save(tmp_path / "part.npz")
    resumed = resume(Recording.load(tmp_path / "part.npz"), 100, 2, threads=1, rules=rules)
    for ours, theirs in zip(resumed.policies, whole.policies, strict=True):
        assert np.array_equal(ours, theirs[:, :5])
    assert resumed.traces.keys() == whole.traces.keys()


@pytest.mark.parametrize("name", NAMES)
def test_train_goes_on_from_a_file_to_the_same_bits(name, tmp_path):
    env = faq_env.parallel_env(game_of_shape((3, 2)), full_feedback=True)
    rules = [OTHER_RULES[name], AllActions(alpha=0.1)]
    whole = train(env, seat(env, rules), 60, 3, seed=3)
    train(env, seat(env, rules), 30, 2, seed=3).save(tmp_path / "part.npz")
    resumed = train(env, seat(env, rules), 30, 2, resume=Recording.load(tmp_path / "part.npz"))
    np.testing.assert_equal((resumed.policies, resumed.traces), (whole.policies, whole.traces))


def test_the_mean_and_spread_alone_hold_every_trace(tmp_path):
    arguments = ("stag_hunt", [OTHER_RULES["cross"], OTHER_RULES["wolf_phc"]], None, 0, 50, 600)
    every = simulate(*arguments, seed=0)
    simulate(*arguments, seed=0, keep_runs=False).save(tmp_path / "summary.npz")
    spread = Recording.load(tmp_path / "summary.npz").spread
    assert (spread.q_values[0], every.q_values[0]) == (None, None)
    np.testing.assert_allclose(spread.q_values[1], every.q_values[1].std(axis=1), atol=1e-12)


def test_regret_matchings_regret_vanishes():
    game, steps = game_of_shape((4, 3)), np.array([100, 10_000, 100_000])
    recording = simulate(
        game, RegretMatching(), steps=steps[-1], records=steps, seed=0, count_play=True, **FEW
    )
    for payoffs, actions, found in zip(game.payoffs, game.shape, regret(recording), strict=True):
        assert (
            found.mean(axis=(0, 1)) < np.ptp(payoffs) * np.sqrt(actions / steps)
        ).all()  # Blackwell's bound


def test_fictitious_play_reaches_a_zero_sum_equilibrium_and_cycles_in_shapleys_game():
    settings = {"steps": 200_000, "records": faq_agents.log_records(200_000), "seed": 0, "count_play": True}
    biased = simulate("biased_rock_paper_scissors", FictitiousPlay(), **settings, **FEW)
    assert abs(time_averaged_play(biased)[0][0, :, -1] - np.array([1, 10, 5]) / 16).max() < 0.01
    shapley = simulate("shapley", FictitiousPlay(), [([1, 0, 0], [0, 1, 0])], **settings, **FEW)
    late = time_averaged_play(shapley)[0][0, :, shapley.steps > 1000]
    assert abs(late - 1 / 3).max(axis=-1).min() > 0.1
    assert np.ptp(late, axis=0).min() > 0.3


def test_wolf_converges_in_matching_pennies_where_one_speed_circles():
    def distance(delta_lose):
        rule = WoLFPHC(alpha=0.003, gamma=0, delta_win=1e-5, delta_lose=delta_lose)
        recording = simulate("matching_pennies", rule, [(0.8, 0.3)], steps=1_000_000, seed=0, **FEW)
        return abs(np.array(recording.policies)[..., -20:, 0] - 0.5).mean()

    assert distance(4e-5) < 0.04
    assert distance(1e-5) > 0.2


def test_wolf_learns_with_states_and_the_others_refuse_them():
    agent = faq_agents.WoLFPHCAgent(Discrete(2), Discrete(2), q_init=[[0, 0], [4, 2]], alpha=1, gamma=0.5)
    agent.update(0, 1, 1.0, False, 1)
    agent.update(0, 0, 1.0, True, None)
    assert agent.q_values.tolist() == [[1, 3], [4, 2]]
    assert agent.policy(0)[1] > agent.policy(1)[1] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="Hedge is a rule for games without states"):
        Agent(Hedge(), Discrete(2), Discrete(2))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_cross_takes_its_range_from_the_payoffs(scale):
    game = faq_env.load_game("chicken")
    scaled = simulate(Game(game.payoffs * scale + scale), Cross(0.01), steps=500, seed=0, **FEW)
    assert scaled.rules[0].reward_range == pytest.approx((scale, 5 * scale))
    np.testing.assert_allclose(
        scaled.policies, simulate(game, Cross(0.01), steps=500, seed=0, **FEW).policies
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Cross(reward_range=(1, 1)), "the lower first"),
        (lambda: EWA(phi=2), "phi must be"),
        (lambda: simulate("chicken", Cross(reward_range=(0, 1))), "must hold the payoffs, 0 to 4"),
        (lambda: after(Cross()), "give reward_range"),
        (lambda: after(Cross(1, (2, 3))), "which are not probabilities"),
        (lambda: simulate("chicken", Hedge(), [(1, 0.5)]), "cannot start pure"),
        (lambda: simulate("chicken", WoLFPHC(epsilon=0.5), [(0.1, 0.5)]), r"would then play \[0.25"),
        (lambda: simulate("chicken", [FAQ(), Hedge()], q_init=[[0, 1]] * 2), r"q_init\[1\] must be None"),
        (lambda: simulate("chicken", Hedge(1e308), steps=10, **FEW), "overflowed|not probabilities"),
        (lambda: Agent(Hedge(), Discrete(2)).q_values, "Hedge has no Q-values"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
