"""Learners in games with states: the simulator is the real learner there too."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete

import faq_env
from faq_agents import (
    FAQ,
    Agent,
    AllActions,
    Cross,
    FixedStrategy,
    Hedge,
    Interrupted,
    QLearning,
    Recording,
    RepeatedUpdate,
    Schedule,
    WoLFPHC,
    initial_q_values,
    resume,
    simulate,
    train,
)
from faq_agents.simulator import legs, seats
from faq_env import Game, StochasticGame, repeated
from tests.support import game_of_shape, hidden_game, seat

FALLING = Schedule.decay(0.9, rate=0.01)
GREEDY = [
    QLearning(alpha=0.3, epsilon=FALLING),
    FAQ(alpha=0.4, beta=0.2, epsilon=0.3),
    QLearning(alpha=1, epsilon=0),
]
RULES = {
    "greedy": GREEDY,
    "boltzmann": [
        FAQ(alpha=0.3, beta=0.2, temperature=FALLING),
        RepeatedUpdate(alpha=0.1, temperature=1),
        GREEDY[0],
    ],
    "expected": [
        QLearning(alpha=0.3, temperature=0.5, bootstrap="expected"),
        AllActions(alpha=0.2, epsilon=FALLING, bootstrap="expected"),
        FAQ(alpha=0.5, beta=0.3, temperature=0.5, bootstrap="expected", leniency=2),
    ],
    "batches": [
        FAQ(alpha=0.5, beta=0.2, temperature=0.5, batch=2),
        AllActions(alpha=0.3, temperature=0.5, batch=7),
        QLearning(alpha=0.5, epsilon=0.5, batch=30, bootstrap="expected"),
    ],
    "mixed": [WoLFPHC(0.3, 0.8, 0.2, 0.02, 0.05), QLearning(alpha=0.5, epsilon=0.5, leniency=3), Hedge(0.1)],
}
SHAPE = (2, 3, 2)
OBSERVATIONS = [[0, 1, 2, 3, 4], [0, 1, 0, 1, 1], [0] * 5]


GAMES = {
    "hidden": hidden_game(SHAPE, 5).replace(observations=OBSERVATIONS, initial=2),
    "memories": repeated(game_of_shape(SHAPE), (2, 1, 0), initial=17),
}


def uniforms(words):
    """xoshiro256+ in Python's own integers."""
    a, b, c, d = words.tolist()
    while True:
        yield ((((a + d) % 2**64) >> 12) + 0.5) / 2**52
        c, d = c ^ a, d ^ b
        a, b, c, d = a ^ d, b ^ c, c ^ (b << 17) % 2**64, (d << 45) % 2**64 | d >> 19


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_agents_with_the_simulators_random_numbers_learn_the_same(game, name):
    rules, steps = RULES[name], 300
    settings = {"q_level": 0, "runs": 3, "seed": 5, "threads": 1, "records": 2, "count_play": True}
    first = simulate(game, rules, steps=0, **settings).checkpoint
    recording = simulate(game, rules, steps=steps, **settings)
    agents = list(seat(faq_env.parallel_env(game), rules).values())
    draws, state, earned = uniforms(first.generators[2]), first.states[2], np.zeros(3)

    def result(joint, chance):
        found = game.outcomes(state, np.ravel_multi_index(joint, SHAPE))
        place = np.searchsorted(found.chances.cumsum()[:-1], chance, side="right")
        return found.next_states[place], found.rewards[:, place]

    for _ in range(steps):
        seen = [game.observe(player, state) for player in range(3)]
        joint = [
            np.searchsorted(a.policy(s).cumsum(), next(draws)) for a, s in zip(agents, seen, strict=True)
        ]
        chance = next(draws) if isinstance(game, StochasticGame) else 0
        following, rewards = result(joint, chance)
        for p, agent in enumerate(agents):
            others = [result([*joint[:p], action, *joint[p + 1 :]], chance) for action in range(SHAPE[p])]
            hindsight = [paid[p] for _, paid in others], [game.observe(p, reached) for reached, _ in others]
            agent.update(seen[p], joint[p], rewards[p], False, game.observe(p, following), *hindsight)
        state, earned = following, earned + rewards

    assert recording.checkpoint.states[2] == state
    table = game.rewards if isinstance(game, StochasticGame) else game.stage.payoffs
    assert table.reshape(3, -1) @ recording.play_counts[0, 2, -1].ravel() == pytest.approx(earned)
    for player, agent in enumerate(agents):
        for slot, values in agent.slots.items():
            in_use = agent.slots["collected"] > 0 if slot in ("largest", "following") else 1
            assert abs(in_use * (values - recording.checkpoint.slots[player][slot][2])).max() < 1e-12
        policies = [agent.policy(seen) for seen in range(game.observation_counts[player])]
        assert abs(policies - recording.policies[player][0, 2, -1]).max() < 1e-11


def assert_same(recording, whole, runs=slice(None)):
    assert recording.steps.tolist() == whole.steps.tolist()
    assert np.array_equal(recording.stopped_at, whole.stopped_at[:, runs])
    for name, each in {"policies": whole.policies, **whole.traces}.items():
        ours = recording.traces.get(name, recording.policies)
        np.testing.assert_equal(list(ours), [None if array is None else array[:, runs] for array in each])


@pytest.mark.parametrize("until_stable", [None, 12])
@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_bits_depend_on_neither_threads_nor_other_runs_nor_a_pause(game, name, until_stable, tmp_path):
    settings = {"q_level": "random", "seed": 1, "until_stable": until_stable}
    whole = simulate(game, RULES[name], steps=200, runs=40, records=[0, 20, 43, 100, 200], **settings)
    simulate(game, RULES[name], steps=43, runs=5, records=[0, 20, 43], threads=1, **settings).save(
        tmp_path / "a"
    )
    assert_same(resume(Recording.load(tmp_path / "a"), 157, [100, 200], threads=1), whole, slice(5))


@pytest.mark.slow
@pytest.mark.parametrize("rule", [GREEDY[0], RULES["boltzmann"][0]])
def test_one_lane_gives_the_bits_of_many(rule):
    game = repeated("prisoners_dilemma")
    many = simulate(game, rule, steps=500, runs=20, seed=0, until_stable=40)
    assert_same(simulate(game, rule, steps=500, runs=1, seed=0, until_stable=40), many, slice(1))


@pytest.mark.parametrize("shape", [(2, 3, 2), (15, 16), (40, 1)])
@pytest.mark.parametrize("q_level", [0, "random"])
def test_the_greedy_short_cut_plays_what_the_general_loop_plays(shape, q_level, monkeypatch):
    # Payoffs of 0 and 1 and steps of a half keep making ties, and leave no rounding to differ.
    game = repeated(
        Game(np.random.default_rng(0).integers(2, size=(len(shape), *shape))), [1, 0, 1][: len(shape)]
    )
    rule = QLearning(alpha=0.5, gamma=0.5, epsilon=Schedule.decay(1.0, 1e-3))
    settings = {"q_level": q_level, "steps": 4000, "runs": 11, "records": 3, "seed": 0, "threads": 1}
    settings |= {"until_stable": 150, "count_play": True}
    short = simulate(game, rule, **settings)
    monkeypatch.setattr(seats, "MOST_SEARCHES", 0)
    general = simulate(game, rule, **settings)
    assert_same(short, general)
    assert np.array_equal(short.play_counts, general.play_counts)
    assert len(np.unique(short.stopped_at)) > 2


@pytest.mark.slow
def test_tables_too_large_for_the_cache_give_the_same_bits(monkeypatch):
    settings = {"steps": 2000, "runs": 5, "seed": 0, "until_stable": 300, "threads": 1}
    usual = simulate(GAMES["memories"], GREEDY, **settings)
    monkeypatch.setattr(seats, "CACHED_ENTRIES", 0)
    assert_same(simulate(GAMES["memories"], GREEDY, **settings), usual)


@pytest.mark.parametrize("name", RULES)
def test_one_state_and_no_memory_give_the_plain_game(name):
    plain = game_of_shape(SHAPE)
    expected = simulate(plain, RULES[name], steps=100, runs=5, seed=0, threads=1)
    for game in (repeated(plain, 0), StochasticGame(plain.payoffs[:, None], np.ones((1, *SHAPE, 1)))):
        recording = simulate(game, RULES[name], steps=100, runs=5, seed=0, threads=1)
        np.testing.assert_equal([policy[..., 0, :] for policy in recording.policies], list(expected.policies))


@pytest.mark.parametrize("name", ["greedy", "boltzmann", "batches"])
@pytest.mark.parametrize("game", [game_of_shape(SHAPE), GAMES["hidden"]], ids=["plain", "hidden"])
def test_a_run_stops_when_its_best_actions_have_stood_still(game, name):
    settings = {"q_level": "random", "steps": 120, "runs": 20, "records": 121, "seed": 0, "threads": 1}
    free, stopping = (simulate(game, RULES[name], until_stable=rounds, **settings) for rounds in (None, 25))
    best = np.concatenate(
        [values[0].argmax(axis=-1).reshape(20, 121, -1) for values in free.q_values], axis=-1
    )
    for run, path in enumerate(best):
        stable = [step for step in range(25, 121) if (path[step - 25 : step + 1] == path[step]).all()]
        stop = min(stable, default=120)
        assert (stopping.stopped_at[0, run], stopping.converged[0, run]) == (stop, bool(stable))
        expected = free.q_values[1][0, run, np.minimum(np.arange(121), stop)]
        np.testing.assert_allclose(stopping.q_values[1][0, run], expected, atol=1e-12)
    assert stopping.converged.any()


@pytest.mark.parametrize("game", ["matching_pennies", repeated("matching_pennies")], ids=["plain", "memory"])
@pytest.mark.parametrize("until_stable", [None, 15])
def test_an_interrupt_keeps_what_is_learnt_and_resume_finishes_it(game, until_stable, tmp_path, monkeypatch):
    settings = {"steps": 3000, "runs": 64, "records": 4, "seed": 0, "until_stable": until_stable}
    whole = simulate(game, GREEDY[0], **settings)
    monkeypatch.setattr(legs, "ACTION_STEPS_OF_FIRST_LEG", 64 * 4 * 20)

    def interrupt(share):
        if share > 0:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as first:
        simulate(game, GREEDY[0], **settings, progress=interrupt)
    assert first.value.recording.steps.tolist() == [0, 20]
    first.value.recording.save(tmp_path / "part.npz")
    with pytest.raises(Interrupted) as second:
        resume(Recording.load(tmp_path / "part.npz"), progress=interrupt)
    assert_same(resume(second.value.recording), whole)


@pytest.mark.parametrize("name", ["batches", "expected", "mixed"])
@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_train_goes_on_in_the_middle_of_an_episode(game, name, tmp_path):
    env = faq_env.parallel_env(game, max_cycles=9, full_feedback=True)
    whole = train(env, seat(env, RULES[name]), 100, [0, 43, 100], seed=0, count_play=True)
    train(env, seat(env, RULES[name]), 43, 2, seed=0, count_play=True).save(tmp_path / "part.npz")
    resumed = train(env, seat(env, RULES[name]), 57, 2, resume=Recording.load(tmp_path / "part.npz"))
    assert_same(resumed, whole)
    assert np.array_equal(resumed.play_counts, whole.play_counts)
    assert whole.play_counts[0, 0, -1].sum() == 100


def test_a_learner_finds_that_cooperating_with_tit_for_tat_pays():
    rules = [QLearning(alpha=0.1, epsilon=0.2), FixedStrategy("tit_for_tat")]
    recording = simulate(repeated("prisoners_dilemma"), rules, q_level="optimistic", steps=30_000, seed=0)
    # After mutual cooperation: 3 for ever, or 5, then 0, and then 3 for ever.
    assert abs(recording.q_values[0][0, :, -1, 0] - [30, 5 + 0.81 * 30]).max() < 1e-6
    assert (recording.policies[1][0, :, -1, :, 0] == [1, 1, 0, 0]).all()


def test_a_batch_moves_each_visited_value_once_by_its_mean_error():
    agent = Agent(QLearning(alpha=0.5, gamma=0.5, batch=3), Discrete(2), Discrete(2), q_init=[[0, 0], [4, 2]])
    agent.update(0, 1, 1.0, False, 1)
    agent.update(0, 1, 7.0, False, 0)
    assert agent.q_values.tolist() == [[0, 0], [4, 2]]
    agent.update(1, 0, 0.0, True, None)
    assert agent.q_values.tolist() == [[0, 2.5], [2, 2]]


def test_expected_sarsa_looks_ahead_to_the_mean_value():
    rule = QLearning(alpha=1, gamma=0.5, epsilon=0.5, bootstrap="expected")
    agent = Agent(rule, Discrete(2), Discrete(2), q_init=[[0, 0], [4, 2]])
    agent.update(0, 0, 1.0, False, 1)
    assert agent.q_values[0, 0] == 1 + 0.5 * (0.75 * 4 + 0.25 * 2)


def test_starts_and_levels_with_states():
    game, rule = repeated("prisoners_dilemma"), QLearning(gamma=0.5)
    recording = simulate(game, rule, [([0.9, 0.2, 0.8, 0.3], 0.6)], steps=0, runs=4000, seed=0)
    np.testing.assert_allclose(np.array(recording.mean)[:, 0, 0, :, 0], [[0.9, 0.2, 0.8, 0.3], [0.6] * 4])
    assert abs(np.bincount(recording.checkpoint.states) - 1000).max() < 4 * np.sqrt(750)
    assert initial_q_values(game, rule, q_level="uniform_rivals")[1].tolist() == [[[3, 6]] * 4]
    drawn = simulate(game, rule, q_level="random", steps=0, runs=4000, seed=0).q_values[0]
    assert (drawn.min(), drawn.max(), len(np.unique(drawn))) == pytest.approx((0, 10, drawn.size), abs=0.01)


def test_a_table_holds_the_observations():
    recording = simulate(GAMES["hidden"], RULES["boltzmann"], steps=50, runs=3, records=3, threads=1)
    again = Recording.from_frame(recording.to_frame().sample(frac=1, random_state=0), recording.game)
    np.testing.assert_equal(again.policies, recording.policies)
    with pytest.raises(ValueError, match="no column gives the observation"):
        Recording.from_frame(recording.to_frame().drop(columns="observation"), recording.game)


def test_large_tables_get_fewer_records_by_default():
    recording = simulate(repeated(game_of_shape((15, 15))), GREEDY[0], steps=1000, runs=800)
    assert recording.steps.tolist() == [0, 1000]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rules": Cross()}, "Cross is a rule for games without states"),
        ({"starts": [([[0.5, 0.5]] * 3, 0.5)]}, r"have the shape \(4, 2\)"),
        ({"q_init": [np.zeros((3, 2))] * 2}, r"shape \(4, 2\) or"),
        ({"rules": FixedStrategy([[1, 0]] * 3)}, r"strategy of player 0 must have the shape \(4, 2\)"),
        ({"until_stable": 10, "keep_runs": False}, "until_stable follows each run"),
        ({"q_level": "random", "starts": [(0.5, 0.5)]}, "cannot go with starts"),
        ({"game": repeated(game_of_shape((15, 15)), 3), "runs": 1000}, "GB of memory"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"game": repeated("prisoners_dilemma"), "rules": FAQ(), **arguments})


def test_a_patience_beyond_any_run_stops_none():
    game, rule = repeated("prisoners_dilemma"), QLearning(alpha=0.1, epsilon=0.1)
    patient, plain = (
        simulate(game, rule, steps=1000, runs=2, seed=0, until_stable=rounds) for rounds in (2**63 - 1, None)
    )
    assert np.array_equal(patient.q_values[0], plain.q_values[0])
