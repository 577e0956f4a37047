"""Commands replace and remove only what they wrote."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from faq_agents import Recording
from faq_analysis.experiments.experiment import Continuation
from faq_analysis.experiments.folders import WRITTEN, ResultsFolder
from tests.analysis.commands import faq

RESUME = "run --resume o/recording.npz --steps 5 --out o"

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names():
    return {path.name for path in Path("o").iterdir()}


def while_resuming(monkeypatch, action):
    run = Continuation.run
    monkeypatch.setattr(Continuation, "run", lambda *arguments: (action(), run(*arguments))[1])


def test_results_are_replaced_only_by_a_rerun_or_on_request(tmp_path, capsys):
    assert faq("run stag_hunt --steps 10 --out o") == faq("run stag_hunt --steps 10 --out o") == 0
    before = contents(tmp_path)
    assert faq("run stag_hunt --steps 20 --out o") == 2
    assert "another experiment" in capsys.readouterr().err
    assert contents(tmp_path) == before
    assert faq("run stag_hunt --steps 20 --out o --overwrite") == 0
    assert Recording.load("o/recording.npz").steps[-1] == 20


def test_a_folder_that_is_taken_in_the_meantime_is_not_overwritten(tmp_path):
    slow = ResultsFolder(tmp_path / "o", "", {"slow": True}, ["fit.csv"], overwrite=False)
    assert faq("run stag_hunt --steps 10 --out o") == 0
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="another experiment"):
        slow.write(pd.DataFrame())
    assert contents(tmp_path) == before


def test_a_failure_in_the_last_file_leaves_all_earlier_results(tmp_path, monkeypatch, capsys):
    def full_disk(*args, **kwargs):
        raise OSError(28, "No space left on device")

    faq("run stag_hunt --steps 10 --out o")
    before = contents(tmp_path)
    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    assert faq("run stag_hunt --steps 20 --out o --overwrite") == 2
    assert "No space left" in capsys.readouterr().err
    after = contents(tmp_path)
    (rescued,) = after.keys() - before.keys()
    assert before.items() < after.items()
    assert Recording.load(rescued).steps[-1] == 20


def test_a_users_file_is_neither_replaced_nor_removed(capsys):
    assert faq("run stag_hunt --steps 10 --time-series --out o") == 0
    Path("o/play.csv").write_text("mine")
    assert faq(RESUME) == faq("run stag_hunt --learner wolf_phc --steps 10 --out o --overwrite") == 0
    assert names() == {"recording.npz", "overlay.png", "outcomes.csv", "settings.json", "play.csv"}
    assert Path("o/play.csv").read_text() == "mine"
    Path("o/overlay.png").write_text("retouched")
    assert faq(RESUME) == faq("run stag_hunt --learner wolf_phc --steps 10 --out o") == 2
    assert "overlay.png was added or changed" in capsys.readouterr().err
    assert Path("o/overlay.png").read_text() == "retouched"


@pytest.mark.parametrize(
    "intrude",
    [lambda: faq("run chicken --steps 10 --out o --overwrite"), lambda: Path("o/fit.csv").write_text("mine")],
    ids=["another experiment", "a user"],
)
def test_resuming_in_place_spares_what_came_meanwhile_and_keeps_its_recording(intrude, tmp_path, monkeypatch):
    assert faq("run stag_hunt --steps 10 --out o") == 0
    before = {}
    while_resuming(monkeypatch, lambda: (intrude(), before.update(contents(tmp_path))))
    assert faq(RESUME) == 2
    after = contents(tmp_path)
    (rescued,) = after.keys() - before.keys()
    assert before.items() < after.items()
    assert Recording.load(rescued).steps[-1] == 15


@pytest.mark.parametrize("line", ["run stag_hunt --start .2,.8 --steps 10 --out o", RESUME])
def test_a_folder_that_lists_no_files_is_rerun_and_resumed(line):
    assert faq("run stag_hunt --start .2,.8 --steps 10 --out o") == 0
    saved = json.loads(Path("o/settings.json").read_text())
    # As version 0.1 wrote it.
    settings = {"game": saved["game"], "rules": saved["rules"], "q_level": "neutral", "q_init": None}
    settings |= {"runs": 16, "seed": 0, "count_play": False, "keep_runs": True, "start": [".2,.8"]}
    settings |= {
        "grid_starts": None,
        "random_starts": None,
        "steps": 10,
        "records": 101,
        "log_records": False,
    }
    Path("o/settings.json").write_text(json.dumps(settings))
    Path("o/play.csv").write_text("mine")
    os.utime("o/play.csv", (0, Path("o/settings.json").stat().st_mtime + 1))
    assert faq(line) == 0
    assert Path("o/play.csv").read_text() == "mine"
    written = json.loads(Path("o/settings.json").read_text())[WRITTEN]
    assert written.keys() == {"recording.npz", "overlay.png", "fit.csv", "outcomes.csv"}


@pytest.mark.parametrize(("second", "status"), [("epsilon = [0.01, 0.1]", 0), ("starts = [[0, 1]]", 1)])
def test_a_sweep_leaves_nothing_of_another_plan(second, status):
    Path("a.toml").write_text('game = "stag_hunt"\nalpha = [0.01, 0.1]\nsteps = 10')
    Path("b.toml").write_text(f'game = "chicken"\nsteps = 10\n{second}')
    assert faq("sweep a.toml --out o") == 0
    assert "heat_map.png" in names()
    assert faq("sweep b.toml --out o") == status
    assert names() == {"cells", "fit.csv", "settings.json"}
    assert set(pd.read_csv("o/fit.csv").game) == {"chicken"}
