"""Games with states, and runs that stop, in `Experiment`, `faq run` and sweeps."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faq_agents import FixedStrategy, QLearning, Recording, Schedule, simulate
from faq_agents.simulator import legs
from faq_analysis import Experiment, limit_play, mean_rewards, sweep, time_averaged_play
from faq_analysis.cli.commands import run as run_command
from faq_env import load_game, logit_bertrand, repeated, save_game
from tests.analysis.commands import faq

pytestmark = pytest.mark.usefixtures("in_empty_folder")

MARKET = logit_bertrand(prices=4)
RULE = QLearning(alpha=0.15, gamma=0.95, epsilon=Schedule.decay(1, 1e-3))
SETTINGS = {"q_level": "uniform_rivals", "steps": 5000, "until_stable": 1000, "runs": 12}
PRICING = (
    "run market.toml --memory 1 --learner q_learning --alpha 0.15 --gamma 0.95 --epsilon decay:1:1e-3 "
    "--q-level uniform_rivals --steps 5000 --until-stable 1000 --runs 12"
)
GREEDY = "--learner q_learning --alpha 0.2 --epsilon 0.1 --runs 3"


@pytest.fixture(autouse=True)
def market_file(in_empty_folder):
    save_game(MARKET, "market.toml")


def assert_same(file, expected):
    recording = Recording.load(file)
    assert recording.steps.tolist() == expected.steps.tolist()
    np.testing.assert_equal(recording.traces, expected.traces)
    np.testing.assert_equal(recording.stopped_at, expected.stopped_at)


def test_run_gives_the_limit_play_of_a_market(capsys):
    assert faq(f"{PRICING} --out a") == 0
    expected = simulate(repeated(MARKET), RULE, seed=0, **SETTINGS)
    assert_same("a/recording.npz", expected)
    table = limit_play(expected)
    assert 0 < table["converged"].mean() < 1
    pd.testing.assert_frame_equal(pd.read_csv("a/limit_play.csv", index_col=["start", "run"]), table)
    assert Path("a/impulse_response.png").exists()
    output = capsys.readouterr()
    for name in ("profit_gain", "converged"):
        assert f"{table[name].mean():.3f} ± {table[name].sem():.3f}" in output.out
    assert "There is no fit.csv" in output.err


def test_ctrl_c_saves_what_is_learnt_and_its_advice_finishes_it(monkeypatch, capsys):
    def interrupt(share):
        if share > 0:
            raise KeyboardInterrupt

    def interrupted(line):
        with monkeypatch.context() as patch:
            patch.setattr(legs, "ACTION_STEPS_OF_FIRST_LEG", 64 * 8 * 700)
            patch.setattr(run_command, "progress_bar", lambda description: nullcontext(interrupt))
            assert faq(line) == 130
        return capsys.readouterr().err.partition("To finish: faq ")[2]

    whole, line = simulate(repeated(MARKET), RULE, seed=0, **SETTINGS), f"{PRICING} --out 'a b'"
    advice = interrupted(line)
    first = Recording.load("a b/recording.npz").steps[-1]
    advice = interrupted(advice)
    assert 0 < first < Recording.load("a b/recording.npz").steps[-1] < 5000
    assert faq(advice) == 0
    assert_same("a b/recording.npz", whole)
    assert json.loads(Path("a b/settings.json").read_text())["q_level"] == "uniform_rivals"

    # The folder still counts as this experiment's, and a rerun that is stopped leaves its results alone.
    advice = interrupted(line)
    assert_same("a b/recording.npz", whole)
    assert faq(f"{advice} --out c") == 0
    assert_same("c/recording.npz", whole)


def test_ctrl_c_at_the_very_end_leaves_only_the_figures_to_make(monkeypatch, capsys):
    def interrupt(share):
        if share == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run_command, "progress_bar", lambda description: nullcontext(interrupt))
        assert faq(f"{PRICING} --out a") == 130
    assert faq(capsys.readouterr().err.partition("To finish: faq ")[2]) == 0
    assert_same("a/recording.npz", simulate(repeated(MARKET), RULE, seed=0, **SETTINGS))
    assert Path("a/limit_play.csv").exists()


def test_a_learner_against_a_fixed_strategy():
    line = (
        "run prisoners_dilemma --memory 1,2 --learner q_learning,fixed --alpha 0.5 --epsilon 0.2 --batch 3 "
        "--bootstrap expected --steps 200 --runs 2 --count-play"
    )
    rules = [QLearning(alpha=0.5, epsilon=0.2, batch=3, bootstrap="expected"), FixedStrategy("tit_for_tat")]
    expected = simulate(repeated("prisoners_dilemma", (1, 2)), rules, steps=200, runs=2, seed=0)
    for folder, strategy in [("name", "tit_for_tat"), ("table", "/".join(["1:0/1:0/0:1/0:1"] * 4))]:
        assert faq(f"{line} --strategy {strategy} --out {folder}") == 0
        assert_same(f"{folder}/recording.npz", expected)
    counts = Recording.load("name/recording.npz").play_counts[0, :, -1].mean(axis=0) / 200
    earned = (counts * load_game("prisoners_dilemma").payoffs).sum(axis=(1, 2))
    np.testing.assert_allclose(pd.read_csv("name/play.csv")["mean_reward"], earned)


def test_runs_with_states_are_drawn_and_tallied(capsys):
    assert faq(f"run prisoners_dilemma --memory 1 {GREEDY} --steps 500 --window 100 --out a") == 0
    assert {"overlay.png", "outcomes.csv"} <= {path.name for path in Path("a").iterdir()}
    assert "There is no regret.png" in capsys.readouterr().err
    assert faq("overlay a/recording.npz --out b") == 0
    assert "--temperature" not in capsys.readouterr().err
    for line in "overlay a/recording.npz --rate 1", "analyse ecological_public_good":
        assert faq(line) == 2
        assert "a game without states" in capsys.readouterr().err


def test_starts_and_q_values_for_each_observation():
    line = f"run prisoners_dilemma --memory 1:0 {GREEDY} --steps 0"
    assert faq(f"{line} --q-init 1,2/3,4/5,6/7,8:9,0 --q-init 2,1:0,9 --out a") == 0
    first, second = (values[:, 0, 0].tolist() for values in Recording.load("a/recording.npz").q_values)
    assert first == [[[1, 2], [3, 4], [5, 6], [7, 8]], [[2, 1]] * 4]
    assert second == [[[9, 0]], [[0, 9]]]
    assert faq(f"{line} --start 0.9,0.1/0.2,0.8/0.6,0.4/0.3,0.7:0.1,0.9 --out b") == 0
    assert Recording.load("b/recording.npz").q_values[0][0, 0, 0].argmax(axis=1).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(("game", "columns"), [("stag_hunt", 10), ("ecological_public_good", 4)])
def test_runs_stop_in_other_games_too(game, columns):
    assert faq(f"run {game} {GREEDY} --q-level random --steps 2000 --until-stable 50 --out a") == 0
    table = pd.read_csv("a/limit_play.csv")
    assert table.shape == (3, columns)
    assert table["converged"].all()


def test_what_was_played_in_a_stochastic_game():
    rules = FixedStrategy([0, 1, 0])
    recording = simulate("stochastic_climbing", rules, steps=400, runs=1, seed=0, count_play=True)
    assert time_averaged_play(recording)[1][0, 0, -1].tolist() == pytest.approx([0, 1, 0])
    assert abs(mean_rewards(recording)[0][0, 0, -1] - 7) < 4 * 7 / 20


def test_experiments_with_states_are_told_apart():
    plain = Experiment("prisoners_dilemma")
    assert plain.describe() == replace(plain, records=101).describe()
    assert not plain.describe().keys() & {"memory", "until_stable"}
    assert replace(replace(plain, memory=1), memory=(2, 0)).game == repeated("prisoners_dilemma", (2, 0))
    lake = load_game("ecological_public_good")
    games = [repeated(plain.game, *arguments) for arguments in [(1,), ((1, 0),), (1, "CC"), (1, "DD")]]
    games += [lake, lake.replace(observations=[[0, 0], [0, 1]]), lake.replace(rewards=2 * lake.rewards)]
    assert len({json.dumps(Experiment(game).describe()) for game in games}) == len(games)


def test_a_sweep_over_memory_and_the_rate_of_decay(capsys):
    Path("plan.toml").write_text(
        'game = "market.toml"\nlearner = "q_learning"\nalpha = 0.15\ngamma = 0.95\nmemory = [1, [1, 0]]\n'
        'epsilon = {start = 1, rate = [1e-3, 1e-2]}\nq_level = "uniform_rivals"\nsteps = 5000\n'
        "until_stable = 1000\nruns = 12\n"
    )
    assert faq("sweep plan.toml --out a") == 0
    assert "profit_gain_error" in capsys.readouterr().out
    assert json.loads(Path("a/settings.json").read_text())["value"] == "profit_gain"
    table = pd.read_csv("a/fit.csv").set_index(["memory", "epsilon.rate"])
    assert list(table.index) == [("1", 1e-3), ("1", 1e-2), ("1:0", 1e-3), ("1:0", 1e-2)]
    runs = limit_play(simulate(repeated(MARKET), RULE, seed=0, **SETTINGS))
    assert table.iloc[0][["profit_gain", "profit_gain_error", "converged"]].tolist() == pytest.approx(
        [runs["profit_gain"].mean(), runs["profit_gain"].sem(), runs["converged"].mean()]
    )


def test_a_sweep_over_fixed_strategies():
    opponent = {"learner": "fixed", "strategy": ["tit_for_tat", "always_defect", [[0, 1]] * 4]}
    learner = {"learner": "q_learning", "alpha": 0.2, "epsilon": [{"start": 1, "rate": 1e-3}]}
    plan = {"game": "prisoners_dilemma", "memory": 1, "player_0": learner, "player_1": opponent}
    table = sweep(plan | {"q_level": "optimistic", "steps": 10**5, "until_stable": 3000, "runs": 4})
    assert table["reward_0"].tolist() == [3, 1, 1]
    assert table["player_0.epsilon"][0] == "decay:1:0.001"
    assert table["player_1.strategy"][2] == "0:1/0:1/0:1/0:1"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ecological_public_good --memory 1", "memory is for a game without states"),
        ("stag_hunt --memory 1,1,1", "memory"),
        ("stag_hunt --memory one", "memory must be a whole number"),
        ("logit_bertrand --memory 9", "use a shorter memory"),
        ("stag_hunt --epsilon decay:1", "decay:START:RATE"),
        ("stag_hunt --q-init 1,0/0,1:1,0", "only between observations"),
        ("stag_hunt --learner faq,fixed", "needs a memory of 1"),
        ("stag_hunt --until-stable 10 --no-keep-runs", "until_stable follows each run"),
        ("stag_hunt --epsilon 0.1 --q-level random --grid-starts 2", "cannot go with starts"),
    ],
)
def test_mistakes_are_named(line, message, capsys):
    assert faq(f"run {line}") == 2
    assert message in capsys.readouterr().err


def test_reproduce_collusion_sets_our_figures_beside_the_published(capsys):
    assert faq("reproduce collusion --runs 6 --steps 1.8e6 --out a") == 0
    runs, table = pd.read_csv("a/limit_play.csv"), pd.read_csv("a/table.csv", index_col=["measure", "cycle"])
    gains = runs["profit_gain"]
    assert table.loc["profit_gain", "all"].tolist() == pytest.approx([0.849, gains.mean(), gains.sem()])
    assert abs(gains.mean() - 0.849) < 4 * 0.112 / len(runs) ** 0.5
    assert table.loc["converged", "all"]["ours"] == pytest.approx(runs["converged"].mean())
    assert "0.5050" in capsys.readouterr().out
    assert Path("a/figure.png").exists()
    assert faq("reproduce colusion") == 2
    assert "collusion" in capsys.readouterr().err
