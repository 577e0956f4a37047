import importlib
import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from faq_agents import FAQ, AllActions, QLearning, Schedule, simulate
from faq_agents.identity.fingerprints import code_digest
from faq_analysis import Experiment, fit, plot_sweep, sweep
from faq_analysis.cli import main
from faq_analysis.experiments.simulation_settings import SETTINGS
from faq_analysis.sweeps.plans import cells_of
from faq_analysis.sweeps.workers import complete_jobs
from faq_env import Game, save_game
from faq_env.support.progress import check_in
from tests.support import SquareRoot

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PLAN = """
game = ["prisoners_dilemma", "matching_pennies"]
learner = ["q_learning", "faq"]
temperature = [0.1, 0.5]
alpha = 1e-4
beta = [1e-2, 1e-1]
starts = [[0.2, 0.8], [0.6, 0.3]]
steps = 2000
runs = 4
"""
# Long enough to be caught midway.
SLOW_PLAN = PLAN.replace("steps = 2000", "steps = 3_000_000").replace("1e-4", "1e-6")
SMALL_PLAN = {"game": "chicken", "steps": 10, "runs": 2}
OTHER_SETTINGS = {
    "memory": 0,
    "until_stable": 10,
    **{"game": "stag_hunt", "learner": "q_learning", "alpha": 0.5, "player_1": {"gamma": 0.5}},
    **{
        "q_level": 1,
        "q_init": [[1, 0], [0, 1]],
        "starts": [[0.2, 0.8]],
        "grid_starts": 2,
        "random_starts": 2,
    },
    **{"steps": 5, "runs": 5, "records": 5, "seed": 5},
    **{"log_records": True, "keep_runs": False, "count_play": True},
}
USERS_CODE = """
import dataclasses, functools
import numpy as np
from faq_agents import Rule
from faq_analysis import fit

SIZE = 0

@dataclasses.dataclass(frozen=True, kw_only=True)
class Mine(Rule):
    @staticmethod
    def step_size(probability):
        return SIZE

def direct(recording):
    return SIZE

def through_helper(recording):
    return max(direct(recording) for _ in range(2))

@dataclasses.dataclass
class Measurer:
    factor: float = 1

    def __call__(self, recording):
        return self.factor * SIZE

def with_libraries(recording):
    is_listed = recording.game.name in {"a", "b", "c"}
    return np.mean(fit(recording).rmse) + callable_object(recording) * is_listed

cached = functools.cache(direct)
bound = functools.partial(lambda recording, size: size, size=SIZE)
callable_object = Measurer()
method = Measurer().__call__
"""


def plan_file(text=PLAN, name="plan.toml"):
    Path(name).write_bytes(text.encode())
    return name


def saved_cells(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "cells").glob("*.json")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_each_row_is_what_simulate_and_fit_give():
    table = sweep(plan_file())
    assert len(table) == 2 * (1 + 2) * 2 * 2
    assert list(table.columns[:9]) == [
        *["game", "learner", "temperature", "alpha", "beta", "steps", "runs", "start", "rmse"]
    ]
    assert table[table.learner == "q_learning"].beta.isna().all()
    rule = FAQ(alpha=1e-4, beta=0.1, temperature=0.5)
    expected = fit(simulate("matching_pennies", rule, [(0.2, 0.8), (0.6, 0.3)], steps=2000, runs=4, seed=0))
    assert np.array_equal(table[expected.columns][-2:], expected)


def test_a_players_table_overrides_and_adds_axes():
    cells = cells_of(
        plan_file(
            """game = "chicken"
            temperature = {steps = [0, 10], values = [1, 0.5]}
            alpha = 0.1
            [player_1]
            learner = ["q_learning", "all_actions"]
            epsilon = 0.2"""
        )
    )
    first = FAQ(alpha=0.1, temperature=Schedule([0, 10], [1, 0.5]))
    assert [cell.experiment.rules for cell in cells] == [
        (first, learner(alpha=0.1, epsilon=0.2)) for learner in (QLearning, AllActions)
    ]
    assert cells[1].labels["player_1.learner"] == "all_actions"


def test_a_dict_may_hold_games_and_own_rules_and_count_play():
    plan = {
        "game": Game([[1, 1]], "flat"),
        "learner": SquareRoot,
        "floor": np.array([0.1, 0.2]),
        "epsilon": 0.5,
    }
    table = sweep(plan | {"steps": 10, "count_play": True, "grid_starts": 1}, out="o")
    assert table[["game", "learner", "floor", "mean_reward_0"]].iloc[1].tolist() == [
        "flat",
        "SquareRoot",
        0.2,
        1,
    ]
    assert table.rmse.isna().all()


def test_all_actions_ignores_an_axis_of_leniency():
    cells = cells_of({"game": "chicken", "learner": ["faq", "all_actions"], "leniency": [1, 5]})
    assert [cell.labels["leniency"] for cell in cells] == [1, 5, None]


def test_games_that_share_a_name_stay_apart():
    assert sweep({"game": [Game([[0, 1]]), Game([[0, 2]])], "steps": 1}).game.tolist() == [
        "game #0",
        "game #1",
    ]
    with pytest.raises(ValueError, match="starts must be a list of starts"):
        sweep({"game": "chicken", "starts": [0.2, 0.8]})


def test_a_plan_as_windows_saves_it_is_the_same_plan():
    typed = "\ufeff# Étude\n" + PLAN.replace("game", "Game").replace('"faq"', '"FAQ"').replace(
        "\n", "\r\n\r\n"
    )
    assert [(cell.labels, cell.key) for cell in cells_of(plan_file(typed))] == [
        (cell.labels, cell.key) for cell in cells_of(plan_file())
    ]


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("gama = 0.5", "unknown key 'gama'. Did you mean 'gamma'"),
        ("Alpha = 0.5", "'alpha' is given twice"),
        ("gamma = []", "gamma is an empty list"),
        ("gamma = [0.5, 1]", "gamma must be a number in"),
        ("seed = -1", "seed must be"),
        ("q_level = 'hopeful'", "unknown q_level"),
        ("[player_1]\nsteps = 5", "unknown key 'steps'"),
        ("[player_2]\nalpha = 0.1", "player_2.alpha is of no player"),
        ("gamma = 0,5", "line 10"),
        (f"seed = {list(range(7000))}", "at most 100,000 cells"),
        ("gamma = " + "[" * 5000, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_plan_is_refused_before_any_work(addition, message):
    with pytest.raises(ValueError, match=f"plan.toml.*{message}"):
        sweep(plan_file(PLAN + addition), out="o")
    assert not Path("o").exists()


def test_only_cells_that_still_match_are_reused():
    Path("study").mkdir()
    plan = plan_file(PLAN.replace('"matching_pennies"', '"mine.nfg"'), "study/plan.toml")
    save_game("chicken", "study/mine.nfg")
    sweep(plan, out="o")
    before = saved_cells("o")
    save_game(Game(np.arange(8).reshape(2, 2, 2), "chicken"), "study/mine.nfg")
    pd.testing.assert_frame_equal(sweep(plan, out="o"), sweep(plan), check_exact=True)
    assert before.items() < saved_cells("o").items()
    assert len(saved_cells("o")) == len(before) * 3 // 2
    for name in before:
        Path("o/cells", name).write_text('{"columns": {"rm')
    pd.testing.assert_frame_equal(sweep(plan, out="o"), sweep(plan), check_exact=True)


def test_a_failed_cell_is_reported_and_loses_no_other(capsys):
    save_game("shapley", "=1+1.toml")
    plan = plan_file(PLAN.replace('"matching_pennies"', '"=1+1.toml"'))
    assert main(["sweep", plan, "--out", "o"]) == 1
    assert capsys.readouterr().err.count("must hold 3 probabilities") == 6
    table = pd.read_csv("o/fit.csv")
    assert (table.rmse.notna().sum(), table.error.notna().sum(), len(saved_cells("o"))) == (12, 6, 6)
    assert table.game.iloc[-1] == "'=1+1.toml"
    with pytest.warns(UserWarning, match="6 of 12 cells failed"):
        sweep(plan, out="o")


def test_the_heat_map_has_each_cells_mean():
    table = sweep(plan_file())
    ax = plot_sweep(table)
    rows, columns = ([label.get_text() for label in side.get_ticklabels()] for side in (ax.yaxis, ax.xaxis))
    square = ax.images[0].get_array()[rows.index("matching_pennies"), columns.index("faq, 0.5, 0.01")]
    assert square == pytest.approx(
        table.query("game == 'matching_pennies' and temperature == 0.5 and beta == 0.01").rmse.mean()
    )
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("game", "learner, temperature, beta")


@pytest.fixture(scope="module")
def slow_table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    assert main(["sweep", plan_file(SLOW_PLAN, str(folder / "plan.toml")), "--out", str(folder)]) == 0
    return (folder / "fit.csv").read_bytes()


@pytest.mark.slow
def test_a_sweep_killed_midway_resumes_to_the_same_table(slow_table):
    command = ["sweep", plan_file(SLOW_PLAN), "--out", "o"]
    with running("faq_analysis", *command) as process:
        wait_for(lambda: saved_cells("o"))
        process.kill()
    before = saved_cells("o")
    assert len(before) < 12
    assert main(command) == 0
    assert before.items() < saved_cells("o").items()
    assert Path("o/fit.csv").read_bytes() == slow_table


@pytest.mark.parametrize("setting", OTHER_SETTINGS.items(), ids=OTHER_SETTINGS)
def test_every_setting_changes_a_cells_key(setting):
    assert OTHER_SETTINGS.keys() >= SETTINGS.keys()
    (plain,), (changed,) = (cells_of({"game": "chicken"} | extra) for extra in ({}, dict([setting])))
    assert changed.key != plain.key


def test_an_experiment_is_a_value():
    starts = [[0.2, 0.8]]
    experiment = Experiment("chicken", starts=starts, steps=1e3)
    starts.append([0.5, 0.5])
    assert experiment == Experiment("chicken", [FAQ(), FAQ()], starts=np.array([[0.2, 0.8]]), steps=1000)
    assert len({experiment, replace(experiment), replace(experiment, seed=1)}) == 2
    with pytest.raises(ValueError, match="Did you mean 'steps'"):
        Experiment("chicken", step=5)


def test_measures_add_columns():
    measures = {
        "last": lambda recording: recording.mean[0][:, -1, 0],
        "runs_seen": lambda recording: recording.runs,
    }
    table = sweep(SMALL_PLAN | {"starts": [[0.2, 0.8], [0.6, 0.3]]}, measures=measures)
    expected = simulate("chicken", FAQ(), [(0.2, 0.8), (0.6, 0.3)], steps=10, runs=2, seed=0)
    assert table["last"].tolist() == expected.mean[0][:, -1, 0].tolist()
    assert table.runs_seen.tolist() == [2, 2]
    with pytest.raises(ValueError, match="has a column 'rmse' already"):
        sweep(SMALL_PLAN, measures={"rmse": len})
    with pytest.warns(UserWarning, match="'all' must give a number, or one for each start"):
        sweep(SMALL_PLAN, measures={"all": lambda recording: recording.policies[0]})


@pytest.fixture
def edit_code(tmp_path, monkeypatch):
    """A function that writes a user's module with another SIZE, and imports it anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def edit(size):
        Path("my_code.py").write_text(USERS_CODE.replace("SIZE = 0", f"SIZE = {size}"))
        sys.modules.pop("my_code", None)
        importlib.invalidate_caches()
        return importlib.import_module("my_code")

    yield edit
    sys.modules.pop("my_code", None)


@pytest.mark.parametrize("name", ["direct", "through_helper", "cached", "bound", "callable_object", "method"])
def test_a_saved_measure_is_reused_until_its_code_changes(name, edit_code):
    for size, cells in (1, 1), (1, 1), (2, 2):
        table = sweep(SMALL_PLAN, out="o", measures={"size": getattr(edit_code(size), name)})
        assert (table["size"][0], len(saved_cells("o"))) == (size, cells)


def test_a_measures_digest_is_the_same_in_another_process(edit_code):
    here = code_digest("it", edit_code(1).with_libraries)
    code = "from my_code import *; from faq_agents.identity.fingerprints import code_digest; "
    code += "print(code_digest('it', with_libraries))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == here


class Endless:
    """A job that tells no progress, like a long fit."""

    key, labels, columns, modules = "endless", None, ("value",), ()

    def run(self, threads, progress):
        Path("began").touch()
        try:
            while True:
                check_in()
                time.sleep(0.01)
        finally:
            Path("ended").touch()


def assert_ctrl_c_stops_a_silent_job(scheduler):
    def ctrl_c_once_begun(share):
        if Path("began").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        complete_jobs([Endless()], None, scheduler, ctrl_c_once_begun)
    wait_for(Path("ended").exists)


def test_progress_is_called_and_can_stop_the_work_while_a_job_is_silent():
    assert_ctrl_c_stops_a_silent_job(None)


@pytest.mark.slow
def test_dask_gives_the_local_table_with_todays_code_even_if_a_worker_is_killed(slow_table, edit_code):
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as cluster:
        cluster.enter_context(
            running("dask", "scheduler", *loopback, "--port", "0", "--scheduler-file", "s.json")
        )
        wait_for(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
        address = json.loads(Path("s.json").read_text())["address"]
        with pytest.raises(UserWarning, match="has no workers"):
            sweep(SMALL_PLAN, scheduler=address)
        edit_code(0.5)
        worker = ["dask", "worker", address, *loopback, "--nthreads", "1", "--no-nanny"]
        workers = [cluster.enter_context(running(*worker)) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        command = ["sweep", plan_file(SLOW_PLAN), "--scheduler", address, "--out"]
        assert main([*command, "whole"]) == 0
        with running("faq_analysis", *command, "hurt") as process:
            wait_for(lambda: saved_cells("hurt"))
            workers[0].kill()
            assert len(saved_cells("hurt")) < 12
            assert process.wait(120) == 0
        for size in (0.5, 0.25):
            code = edit_code(size)
            plan, measures = SMALL_PLAN | {"learner": code.Mine}, {"size": code.through_helper}
            there = sweep(plan, scheduler=address, measures=measures)
            pd.testing.assert_frame_equal(there, sweep(plan, measures=measures), check_exact=True)
        assert_ctrl_c_stops_a_silent_job(address)
    assert Path("whole/fit.csv").read_bytes() == Path("hurt/fit.csv").read_bytes() == slow_table
