"""`faq games` and `faq overlay`: the commands that read a user's files."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.image import imread

import faq_env
from faq_agents import FAQ, simulate
from faq_analysis import ReplicatorEntropy, fit
from tests.analysis.commands import faq

CSV = "--game matching_pennies --temperature 0.1"

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def saved_fit(folder):
    return pd.read_csv(f"{folder}/fit.csv", index_col="start")


@pytest.fixture(scope="module")
def recording():
    return simulate("matching_pennies", FAQ(), [(0.2, 0.8), (0.6, 0.3)], runs=2, records=21, seed=0)


@pytest.fixture
def files(recording, in_empty_folder):
    recording.save("run.npz")
    recording.to_frame().to_csv("log.csv", index=False)


def test_games_lists_the_catalogue_without_the_heavy_libraries():
    code = "import sys; from faq_analysis.cli import main; main(['games']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    *lines, modules = output.splitlines()
    assert [line.split()[0] for line in lines] == list(faq_env.CATALOGUE)
    assert ["public_goods", "2x2x2"] in [line.split()[:2] for line in lines]
    assert not {"numba", "matplotlib", "pandas", "scipy"} & set(modules.split())


def test_games_prints_a_files_table_with_its_labels_as_text(capsys):
    faq_env.save_game(faq_env.Game([[[1, 2]], [[3, 4]]], "[red]", [["=1+1"], ["\x1b[2J", "é"]]), "mine.nfg")
    assert faq("games mine.nfg") == 0
    assert capsys.readouterr().out.splitlines() == ["[red]", "       \\x1b[2J   é", "=1+1   1, 3      2, 4"]


@pytest.mark.usefixtures("files")
def test_a_saved_recording_is_measured_against_its_own_flow_or_another(recording):
    assert faq("overlay run.npz --out own") == faq("overlay run.npz --temperature 0.5 --out warm") == 0
    pd.testing.assert_frame_equal(saved_fit("own"), fit(recording))
    warm = ReplicatorEntropy(recording.game, 0.5, FAQ().rate)
    pd.testing.assert_frame_equal(saved_fit("warm"), fit(recording, warm))
    assert imread("own/overlay.png").std() > 0.05


@pytest.mark.usefixtures("files")
def test_a_csv_gives_the_recordings_fit_however_it_is_saved(recording):
    shuffled = recording.to_frame().sample(frac=1, random_state=0).rename(columns=str.title)
    text = shuffled.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n\r\n")
    Path("sheet.csv").write_bytes(text.encode("utf-8-sig"))
    columns = ["rmse", "run_rmse", "path_distance", "sampling_error"]
    for name in ("log", "sheet"):
        assert faq(f"overlay {name}.csv {CSV} --rate {FAQ().rate} --out {name}") == 0
        pd.testing.assert_frame_equal(saved_fit(name)[columns], fit(recording)[columns], rtol=1e-9)


@pytest.mark.usefixtures("files")
def test_without_a_rate_the_fit_is_at_least_as_good_as_with_the_true_one(recording, capsys):
    assert faq(f"overlay log.csv {CSV} --out found") == 0
    assert "fits best with --rate" in capsys.readouterr().err
    assert (saved_fit("found").rmse ** 2).sum() <= (fit(recording).rmse ** 2).sum()


@pytest.mark.usefixtures("files")
def test_without_a_temperature_the_paths_are_drawn_alone(capsys):
    assert faq("overlay log.csv --game matching_pennies --out alone") == 0
    assert {path.name for path in Path("alone").iterdir()} == {"overlay.png", "settings.json"}
    assert "give --temperature" in capsys.readouterr().err


@pytest.mark.usefixtures("files")
def test_another_files_results_are_not_replaced(recording, capsys):
    assert faq(f"overlay log.csv {CSV} --out kept") == 0
    before = saved_fit("kept")
    recording.to_frame().query("start == 0").to_csv("log.csv")
    assert faq(f"overlay log.csv {CSV} --out kept") == 2
    assert "another experiment" in capsys.readouterr().err
    assert saved_fit("kept").equals(before)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("games chiken", "Did you mean 'chicken'"),
        ("games missing.toml", "missing.toml"),
        ("overlay missing.npz", "missing.npz"),
        ("overlay log.csv", "needs --game"),
        ("overlay run.npz --game chicken", "leave out --game"),
        ("overlay log.csv --game shapley", "no row gives the probability of action 2 ('scissors')"),
        ("overlay log.csv --game chicken --rate 1", "--rate needs --temperature"),
        ("overlay log.csv --game chicken --temperature -1", "temperature must be"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(line, message, capsys):
    assert faq(line) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert not Path("results").exists()
