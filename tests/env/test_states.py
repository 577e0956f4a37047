"""Games with states, and what they share with tables."""

import copy
import itertools
import json
import pickle
import re

import numpy as np
import pytest

from faq_env import (
    STRATEGIES,
    Benchmarks,
    Game,
    StochasticGame,
    load_game,
    load_stateless_game,
    logit_bertrand,
    random_game,
    repeated,
    save_game,
    strategy,
)
from faq_env.formats.arrays import game_from_arrays, game_to_arrays
from tests.support import ROOT, hidden_game

PRICED = Game(
    random_game((2, 3), seed=0).payoffs,
    action_values=[[1, 2], [0.1, 0.2, 0.3]],
    benchmarks=Benchmarks([1, 0.1], [0, 0], [2, 0.3], [1, 1]),
)
GAMES = [
    load_game("chicken"),
    load_game("ecological_public_good"),
    load_game("stochastic_climbing"),
    repeated("logit_bertrand"),
    PRICED,
    repeated(PRICED, (2, 0), initial=7),
    repeated("chicken", 0),
    repeated("public_goods"),
    hidden_game(),
    hidden_game((3,), 1),
    StochasticGame(np.arange(16).reshape(2, 2, 2, 2), np.full((2, 2, 2, 2), 0.5 + 1e-8)),
]


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_game_is_an_immutable_value(game, tmp_path):
    header, arrays = game_to_arrays(game)
    arrays["other"] = 0
    rebuilt = game_from_arrays(json.loads(json.dumps(header)), arrays)
    assert arrays == {"other": 0}
    save_game(game, tmp_path / "game.toml")
    for twin in (
        rebuilt,
        load_game(tmp_path / "game.toml"),
        copy.deepcopy(game),
        pickle.loads(pickle.dumps(game)),
    ):
        assert (twin, hash(twin), str(twin)) == (game, hash(game), str(game))
    assert GAMES.count(game) == 1
    with pytest.raises(AttributeError, match="immutable"):
        game.name = "other"


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_outcomes_broadcast_and_span_the_bounds(game):
    states = np.arange(game.states)
    next_states, chances, rewards = game.outcomes(states[:, None], np.arange(game.cells))
    assert (
        next_states.shape
        == chances.shape
        == rewards.shape[1:]
        == (game.states, game.cells, chances.shape[-1])
    )
    assert np.allclose(chances.sum(axis=-1), 1, rtol=0, atol=1e-14)
    assert np.array_equal(game.outcomes(game.states - 1, 1).rewards, rewards[:, -1, 1])
    assert np.array_equal(game.reward_bounds.T, [rewards.min(axis=(1, 2, 3)), rewards.max(axis=(1, 2, 3))])
    assert game.initial.sum() == pytest.approx(1)
    for player, count in enumerate(game.observation_counts):
        assert set(game.observe(player, states)) == set(range(count))
        assert len(set(game.observation_labels(player))) == count


def test_a_repeated_games_state_is_its_last_rounds_oldest_first():
    game = repeated(PRICED, memory=(2, 1))
    cells = list(itertools.product(range(2), range(3)))
    histories = list(itertools.product(cells, repeat=2))
    for (state, (_, last)), (cell, joint) in itertools.product(enumerate(histories), enumerate(cells)):
        outcome = game.outcomes(state, cell)
        assert histories[outcome.next_states[0]] == (last, joint)
        assert np.array_equal(outcome.rewards[:, 0], PRICED.payoffs[:, *joint])
        assert (game.observe(0, state), cells[game.observe(1, state)]) == (state, last)
    assert game.policy_shapes == ((36, 2), (6, 3))
    assert game.observation_labels(1)[1] == "action 0, action 1"
    assert repeated("prisoners_dilemma", 2, initial="CC DC").initial[2] == 1


def test_rewards_that_cannot_occur_are_out_of_bounds():
    game = StochasticGame([[[[1, 99]], [[-99, 2]]]], [[[1, 0]], [[0, 1]]])
    assert game.reward_bounds.tolist() == [[1, 2]]


@pytest.mark.parametrize("game", [game for game in GAMES if game.has_states], ids=repr)
def test_a_game_with_states_never_passes_for_a_table(game):
    assert load_game(game) is game
    assert not hasattr(game, "payoffs")
    for use in (lambda game: game.payoffs, load_stateless_game, repeated):
        with pytest.raises(ValueError, match="needs a game without states"):
            use(game)


REWARDS, EVEN = np.zeros((2, 2, 2, 3)), np.full((2, 2, 3, 2), 0.5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: StochasticGame(REWARDS, EVEN * [[1], [1], [0.9]]), r"transitions\[0, 0, 2\] sums to 0.9"),
        (lambda: StochasticGame(REWARDS, EVEN * [3, -1]), r"transitions\[0, 0, 0, 1\] is -0.5"),
        (lambda: StochasticGame(REWARDS, EVEN[..., 0]), r"states\), not \(2, 2, 3\)"),
        (lambda: StochasticGame(REWARDS[0], EVEN), r"shape \(2, 2, 2, 3\).*not \(2, 2, 3\)"),
        (lambda: StochasticGame(REWARDS, EVEN, [0, 1]), r"\(2, 2\), not \(2,\)"),
        (lambda: StochasticGame(REWARDS, EVEN, [[0, 1], [0, -1]]), "integers from 0"),
        (lambda: StochasticGame(REWARDS, EVEN, initial=[0.5, 0.6]), "initial sums to 1.1"),
        (lambda: StochasticGame(REWARDS, EVEN, initial=2), "from 0 to 1"),
        (lambda: StochasticGame(REWARDS, EVEN, state_labels=["a"]), "each of 2 states"),
        (lambda: repeated("chicken", 20), r"memory of 20 .* 1.10e\+12 states"),
        (lambda: repeated("chicken", 10**9), r"10\^602,059,991 states"),
        (lambda: repeated("chicken", initial="CC"), "labels are 'SS', 'SD'"),
        (
            lambda: repeated("chicken", 12, initial="SS"),
            "16,777,216 states, initial must be a state's number",
        ),
        (lambda: repeated("chicken", -1), "at least 0"),
        (lambda: repeated("chicken", [1, 1, 1]), "each of 2 players"),
        (lambda: Game(PRICED.payoffs, action_values=[1, 2]), r"lengths \[2, 3\]"),
        (lambda: strategy(repeated("chicken"), "tit_for_two_tats"), "memory=2"),
        (lambda: strategy(load_game("chicken"), "tit_for_tat"), "memory=1"),
        (lambda: strategy(repeated("shapley"), "tit_for_tat"), "two actions"),
        (lambda: strategy(repeated("chicken"), "tit_for_tad"), "Did you mean 'tit_for_tat'"),
    ],
)
def test_bad_arguments_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("name", "cooperates"),
    [
        ("always_cooperate", [1, 1, 1, 1]),
        ("always_defect", [0, 0, 0, 0]),
        ("tit_for_tat", [1, 0, 1, 0]),
        ("grim_trigger", [1, 0, 0, 0]),
        ("win_stay_lose_shift", [1, 0, 0, 1]),
    ],
)
def test_strategies_are_the_textbooks(name, cooperates):
    assert strategy(repeated("prisoners_dilemma"), name)[:, 0].tolist() == cooperates


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_strategy_is_the_same_from_either_seat(name):
    game = repeated("prisoners_dilemma", 2)
    labels = game.observation_labels(0)
    mirrored = [labels.index(" ".join(joint[::-1] for joint in label.split())) for label in labels]
    assert np.array_equal(strategy(game, name, 0), strategy(game, name, 1)[mirrored])


def test_a_longer_memory_is_read_from_its_end():
    game = repeated("prisoners_dilemma", 2)
    lapse = game.observation_labels(0).index("CD CC")
    cooperating = {name for name in STRATEGIES if strategy(game, name)[lapse, 0]}
    assert cooperating == {"always_cooperate", "tit_for_tat", "win_stay_lose_shift", "tit_for_two_tats"}
    assert strategy(repeated("chicken", 0), "always_defect").tolist() == [[0, 1]]


def test_the_ecological_public_good_has_pycrlds_values():
    game = load_game("ecological_public_good")
    play = np.array([np.outer([0.8, 0.2], [0.6, 0.4]).ravel(), np.full(4, 0.25)])
    _, chances, rewards = game.outcomes([[0], [1]], np.arange(4))
    weights = play[..., None] * chances
    means = (1 - 0.9) * (weights * rewards[0]).sum(axis=(1, 2))
    values = np.linalg.solve(np.eye(2) - 0.9 * weights.sum(axis=1), means) / (1 - 0.9)
    assert values == pytest.approx([-17.045890, -47.279018], abs=1e-6)
    assert game.observation_labels(1) == ("prosperous", "degraded")


def test_stochastic_climbing_is_climbing_on_average():
    game = load_game("stochastic_climbing")
    _, chances, rewards = game.outcomes(1, np.arange(9).reshape(3, 3))
    assert np.array_equal((chances * rewards).sum(axis=-1), load_game("climbing").payoffs)
    assert rewards[:, 1, 1].tolist() == [[14, 0]] * 2
    assert game.policy_shapes == ((1, 3), (1, 3))


def from_toml(tmp_path, text):
    (tmp_path / "game.toml").write_text(text, "utf-8")
    return load_game(tmp_path / "game.toml")


def test_the_manuals_files_load(tmp_path):
    manual = (ROOT / "docs/game-files.md").read_text("utf-8")
    _, market, fishery = (from_toml(tmp_path, text) for text in re.findall("```toml(.*?)```", manual, re.S))
    assert market == repeated(logit_bertrand(3, cost=[1, 1, 0.9]).replace(name="game"))
    assert fishery.transitions[0, 1, 1].tolist() == [1 / 3, 2 / 3]
    assert (fishery.initial.tolist(), fishery.observation_counts) == ([1, 0], (2, 1))
    assert from_toml(tmp_path, 'Family = "chicken"\nname = "chicken"\nmemory = 2') == repeated("chicken", 2)


ONE_PLAYER = "rewards = [[[0], [1]]]\ntransitions = [[[1, 0]], [[0.5, 0.5]]]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('family = "cournod"', "Did you mean 'cournot'"),
        ('family = "cournot"\nfirm = 3', "Did you mean 'firms'"),
        ('family = "cournot"\nfirms = "3"', "firms must be a whole number"),
        ('family = "cournot"\nfirms = 20', "at most 50,000,000 payoffs"),
        ('family = "random_game"', "needs a seed"),
        ('family = "chicken"\ninitial = 0', "give memory too"),
        ('family = "chicken"\nmemory = 99', "memory of 99"),
        ("shared = [[1]]\nbenchmarks = 1", "expected nash_values"),
        ("rewards = [[[0]]]", "found no transitions"),
        (ONE_PLAYER + "memory = 1", "memory needs a game without states"),
        (ONE_PLAYER + 'initial = "warm"', "unknown initial state 'warm'"),
        (ONE_PLAYER.replace("0.5, 0.5", "1"), r"expected 2 probabilities in transitions\[1\]\[0\]"),
        (ONE_PLAYER.replace("0.5, 0.5", "1, 1"), r"transitions\[1, 0\] sums to 2"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        from_toml(tmp_path, text)


def test_gambits_format_has_no_room_for_states(tmp_path):
    with pytest.raises(ValueError, match=r"save it as \.toml"):
        save_game(repeated("chicken"), tmp_path / "game.nfg")
    assert not list(tmp_path.iterdir())
