import io
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from faq_agents import FAQ, AllActions, QLearning, Recording, Schedule, random_starts, simulate
from faq_agents.rules.registry import LEARNERS
from faq_analysis import Experiment, fit, sweep
from faq_analysis.measures.actual_play import regret
from faq_analysis.sweeps.plans import cells_of
from faq_env import Game, save_game
from tests.analysis.commands import faq
from tests.support import ROOT, SquareRoot

# The mean field's rmse to the flow, from pessimistic, neutral and optimistic Q-values.
Q_LEARNING_RMSE = {
    "prisoners_dilemma": [0.284, 0.183, 0.289],
    "battle_of_the_sexes": [0.071, 0.107, 0.245],
    "matching_pennies": [0.411, 0.248, 0.158],
}

RANGED_RULE = """
from __future__ import annotations
from dataclasses import dataclass
from typing import Literal
from faq_agents import QLearning

@dataclass(frozen=True, kw_only=True)
class Ranged(QLearning):
    reward_range: tuple[float, float] | None = None
    delta_win: float = 0.5
    mode: Literal["max", "expected"] = "max"
    eager: bool = False
    power: int = 1
"""

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.slow
def test_reproduce_shows_q_learning_leaving_the_flow_and_faq_following_it(tmp_path, capsys):
    assert faq("reproduce --out paper") == 0
    table = pd.read_csv("paper/fit.csv")
    assert list(table.columns[:4]) == ["game", "learner", "q_level", "rmse"]
    assert table.q_level.tolist() == ["pessimistic", "neutral", "optimistic"] * 6
    for game, expected in Q_LEARNING_RMSE.items():
        rmse = table[table.game == game].groupby("learner").rmse
        assert rmse.get_group("q_learning").tolist() == pytest.approx(expected, abs=0.005)
        assert rmse.get_group("faq").max() < 0.005
    assert table.mean_field_rmse.max() < 0.005
    printed = capsys.readouterr()
    assert [line.split()[3] for line in printed.out.splitlines()[1:]] == [f"{x:.4f}" for x in table.rmse]
    assert "100%" in printed.err
    assert imread(tmp_path / "paper/figure.png").std() > 0.05


def test_run_needs_only_a_game(tmp_path):
    assert faq("run stag_hunt") == 0
    (folder,) = (tmp_path / "results").iterdir()
    assert {path.name for path in folder.iterdir()} == {
        "recording.npz",
        "overlay.png",
        "fit.csv",
        "outcomes.csv",
        "settings.json",
    }
    recording = Recording.load(folder / "recording.npz")
    assert (recording.rules[0], recording.runs, recording.steps[-1], recording.seed) == (
        FAQ(),
        16,
        500_000,
        0,
    )


def test_run_gives_what_the_library_gives():
    options = (
        "--alpha 1e-3 --gamma 0.5 --temperature 2 --q-level -3 --steps 1e3 --runs 3 --records 5 --seed 4"
    )
    assert (
        faq(f"run stag_hunt --learner q_learning --start 0.2,0.8 --start .5,.5:.25,.75 {options} --out o")
        == 0
    )
    rule = QLearning(alpha=1e-3, gamma=0.5, temperature=2)
    expected = simulate("stag_hunt", rule, [(0.2, 0.8), (0.5, 0.25)], -3, 1000, 3, 5, seed=4)
    assert np.array_equal(Recording.load("o/recording.npz").q_values, expected.q_values)
    pd.testing.assert_frame_equal(pd.read_csv("o/fit.csv"), fit(expected).reset_index())


def test_each_player_gets_its_own_learner_and_schedule(capsys):
    learners = "--learner all_actions,faq --beta 0.1 --leniency 1,3 --alpha 0.01 --interpolation geometric"
    exploration = "--temperature 0:1/500:0.2, --epsilon ,0.1 --q-init 1,0:0,2 --time-averaged --log-records"
    assert faq(f"run chicken {learners} {exploration} --steps 1000 --records 5 --out o") == 0
    recording = Recording.load("o/recording.npz")
    cooling = Schedule([0, 500], [1, 0.2], "geometric")
    assert recording.rules == (
        AllActions(alpha=0.01, temperature=cooling),
        FAQ(alpha=0.01, beta=0.1, leniency=3, epsilon=0.1),
    )
    assert (recording.steps.tolist(), recording.q_values[1][0, 0, 0].tolist()) == (
        [0, 1, 10, 100, 1000],
        [0, 2],
    )
    assert pd.read_csv("o/play.csv").regret[1] == pytest.approx(regret(recording)[1][0, :, -1].mean())
    assert "ε-greedy learners have no flow" in capsys.readouterr().err


def test_a_users_rule_runs_and_resumes_in_place(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    learner = "--learner tests.support:SquareRoot"
    first = "run shapley --alpha 0.01 --parameter floor=0.2 --random-starts 2 --time-series --mean-field"
    assert faq(f"{first} {learner} --steps 100 --out o") == 0
    assert faq("run --resume o/recording.npz --steps 50 --out o") == 2
    assert faq(f"run --resume o/recording.npz {learner},faq --steps 50 --out o") == 2
    assert faq(f"run --resume o/recording.npz {learner} --steps 50 --out o") == 0
    whole = simulate(
        "shapley", SquareRoot(alpha=0.01, floor=0.2), random_starts("shapley", 2, 0), steps=150, seed=0
    )
    assert np.array_equal(
        Recording.load("o/recording.npz").q_values[0][:, :, -1], whole.q_values[0][:, :, -1]
    )
    assert (tmp_path / "o/time_series.png").exists()


def test_each_q_init_is_a_start():
    assert faq("run stag_hunt --q-init 1,0:0,2 --q-init 3,4:5,6 --steps 0 --runs 1 --runs 1 --out o") == 0
    first, second = Recording.load("o/recording.npz").q_values
    assert (first[:, 0, 0].tolist(), second[:, 0, 0].tolist()) == ([[1, 0], [3, 4]], [[0, 2], [5, 6]])


def test_any_field_of_a_learner_is_an_option_and_is_read_as_its_type(capsys):
    Path("ranged_rule.py").write_text(RANGED_RULE)
    options = "--reward-range -1:5 --delta-win=0.25, --mode expected --eager true --power 2 --steps 0"
    assert faq(f"run {options} --learner ranged_rule:Ranged,faq stag_hunt --out o") == 0
    given = Recording.load("o/recording.npz").rules[0].parameters
    assert given == {
        "reward_range": [-1, 5],
        "delta_win": 0.25,
        "mode": "expected",
        "eager": True,
        "power": 2,
    }
    assert isinstance(given["power"], int)
    assert faq("run stag_hunt --learner ranged_rule:Ranged --reward-range 0,5") == 2
    assert "with a colon between" in capsys.readouterr().err
    plan = {"game": "chicken", "learner": sys.modules["ranged_rule"].Ranged}
    for ranges, expected in ([0, 5], [(0, 5)]), ([[0, 5], [1, 2]], [(0, 5), (1, 2)]):
        cells = cells_of(plan | {"reward_range": ranges})
        assert [cell.experiment.rules[0].reward_range for cell in cells] == expected


def test_learners_lists_each_learners_options_with_their_defaults(capsys):
    assert faq("learners") == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert list(lines) == list(LEARNERS)
    assert "--temperature 0.1" in lines["faq"]
    assert ("--beta 0.001" in lines["faq"], "--beta" in lines["q_learning"]) == (True, False)


def test_run_and_sweep_and_experiment_agree_on_every_setting():
    options = "--q-init 1,0:0,2 --q-init 0,0:1,1 --no-keep-runs --log-records --records 5 --seed 3"
    rules = "--learner faq,all_actions --leniency 3 --temperature 1"
    assert faq(f"run chicken {rules} {options} --runs 2 --steps 200 --out o") == 0
    settings = {"q_init": [[[1, 0], [0, 0]], [[0, 2], [1, 1]]], "keep_runs": False, "log_records": True}
    settings |= {"records": 5, "seed": 3, "runs": 2, "steps": 200}
    rules = (FAQ(leniency=3, temperature=1), AllActions(temperature=1))
    plan = {"game": "chicken", "leniency": 3, "temperature": 1, "player_1": {"learner": "all_actions"}}
    expected = fit(Experiment("chicken", rules, **settings).run())
    pd.testing.assert_frame_equal(pd.read_csv("o/fit.csv", index_col="start"), expected)
    assert np.array_equal(sweep(plan | settings)[expected.columns], expected, equal_nan=True)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_terminal_without_greek_gets_it_spelt_out(encoding, monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    save_game(Game([[1, 2]], "τ − 棋"), "mine.toml")
    assert faq("run --help") == faq("games mine.toml") == 0
    assert faq("games ε") == 2
    assert b"tau - \\u68cb" in sys.stdout.buffer.getvalue()
    assert b"'epsilon'" in sys.stderr.buffer.getvalue()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "Missing argument"),
        ("run stag_hnt", "Did you mean 'stag_hunt'"),
        ("run stag_hunt --alpha 2", "alpha must be a number in (0, 1], not 2.0"),
        ("run stag_hunt --alpha big", "--alpha"),
        ("run stag_hunt --start 0.5", "--start needs an entry for each of 2 players"),
        ("run stag_hunt --start 1,0.5", "cannot start pure"),
        ("run stag_hunt --learner q_learning --beta 0.1", "has no parameter beta"),
        ("run stag_hunt --steps 1e14 --out file/below", "cannot write to file/below"),
        ("run stag_hunt --temperature 0:1/5", "a schedule such as"),
        ("run stag_hunt --temperature 0:1,1000:0.1", "a schedule such as"),
        ("run stag_hunt --alpha .1,.2,.3", "each of 2 players"),
        ("run stag_hunt --learner nowhere:Rule", "cannot import"),
        ("run stag_hunt --learner tests.support:SquareRoot", "SquareRoot needs a value for floor"),
        ("run stag_hunt --learner all_actions --leniency 3", "leniency must be 1"),
        ("run stag_hunt --learner faq,q_learning --beta 0.1,0.1", "QLearning has no parameter beta"),
        ("run stag_hunt --learner pathlib:Path", "must be a subclass of LearningRule"),
        ("run stag_hunt --gama 0.5", "FAQ has no parameter gama. Did you mean gamma?"),
        ("run stag_hunt --step 5", "Did you mean --steps?"),
        ("run stag_hunt --time-serie --steps 5", "--time-series"),
        ("run stag_hunt --steps many", "steps must be a whole number"),
        ("run stag_hunt --alpha 0.1 --alpha 0.2", "--alpha is given twice"),
        ("run stag_hunt --alpha 0.1 --parameter alpha=0.2", "--alpha is given twice"),
        ("run stag_hunt --learner faq --learner q_learning", "--learner takes one value"),
        ("run stag_hunt --seed=1 --seed 2", "--seed takes one value"),
        ("run stag_hunt --keep-runs --no-keep-runs", "takes one value"),
        ("analyse stag_hunt --between 0.1 1 --between 0.1 2", "--between takes one value"),
        ("run stag_hunt --q-init 1,0:0,1 --q-init 1,0", "--q-init needs an entry for each of 2 players"),
        ("run --resume file --alpha 0.1", "--alpha cannot go with --resume"),
        ("run stag_hunt --epsilon 0.1 --mean-field", "--mean-field predicts"),
        ("run stag_hunt --resume file", "GAME cannot go with --resume"),
        ("run --resume file --seed 0", "--seed cannot go with --resume"),
        ("run --resume file", "cannot read 'file' as a recording"),
        ("reproduce --runs 0", "runs must be"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(line, message, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert faq(line) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run stag_hunt", "reproduce"])
def test_ctrl_c_stops_an_endless_job_and_writes_no_results(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # The progress bar shows as on a terminal.
    monkeypatch.setenv("TERM", "xterm")
    with subprocess.Popen(
        [sys.executable, "-m", "faq_analysis", *command.split(), "--steps", "1e14"],
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            shown = b""
            while shown.count(b"Learning") < 2:  # By its second drawing, the work is under way.
                assert select.select([process.stderr], [], [], 60)[0]
                more = os.read(process.stderr.fileno(), 4096)
                assert more
                shown += more
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    kept = {"recording.npz", "settings.json"} if command.startswith("run") else set()
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= kept
