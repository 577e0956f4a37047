import runpy

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from faq_analysis import ReplicatorEntropy, basins, bifurcation, plot_basins, plot_bifurcation
from faq_analysis.cli import main
from faq_env import Game, load_game, save_game
from tests.support import ROOT, game_of_shape

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_the_diagram_draws_each_branch_and_leaves_settings_and_labels_alone():
    game = Game(load_game("battle_of_the_sexes").payoffs, r"$\bad{$", [["a", r"$\bad{$"]] * 2)
    diagram = bifurcation(ReplicatorEntropy(game), "temperature", (0.05, 2))
    ax, settings = plt.subplots()[1], dict(matplotlib.rcParams)
    assert plot_bifurcation(diagram, ax, player=1, action=1) is ax
    ax.figure.canvas.draw()
    assert [line.get_gid() for line in ax.lines] == ["stable"] * 3 + ["unstable", "pitchfork"]
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), [[0.72876548, 0.58413188]], atol=1e-6)
    assert dict(matplotlib.rcParams) == settings


def test_the_map_has_player_0_across_and_colours_a_start_like_its_attractor():
    ax = plt.subplots()[1]
    assert plot_basins(basins(ReplicatorEntropy("stag_hunt", leniency=[1, 9]), 10), ax) is ax
    image, (hare, stag) = ax.images[0].get_array(), (to_rgb(line.get_color()) for line in ax.lines)
    # The lenient player 1 is won over by a little stag hunting, and player 0 is not.
    assert ax.images[0].origin == "lower"
    np.testing.assert_allclose([image[0, 0, :3], image[-1, -1, :3], image[4, -1, :3]], [hare, stag, stag])
    assert (image != image.swapaxes(0, 1)).any()


def test_only_a_2x2_game_has_a_map():
    with pytest.raises(ValueError, match="only a 2×2 game"):
        plot_basins(basins(ReplicatorEntropy(game_of_shape((2, 3))), 2))


def test_analyse_gives_the_rest_when_no_equilibrium_is_reached(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("faq_analysis.nash.equilibria.MOST_ACTIONS", 0)
    monkeypatch.setattr("faq_analysis.nash.search.WORK_FOR_ONE", 0)
    assert main(["analyse", "matching_pennies", "--resolution", "4", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    for words in "1 rest point", "No Nash equilibrium was found", "limit on work", "Pareto optima":
        assert words in printed
    assert (tmp_path / "flow.png").exists()


def test_analyse_prints_and_draws_the_stag_hunt(tmp_path, capsys):
    assert main(["analyse", "stag_hunt", "--out", "here"]) == 0
    printed = capsys.readouterr().out
    for expected in "3 rest points", "3 Nash equilibria", "0.1270", "0.2786296     fold":
        assert expected in printed
    assert {path.stem for path in (tmp_path / "here").glob("*.png")} == {"flow", "bifurcation", "basins"}
    assert imread("here/basins.png").std() > 0.05


@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 2), (4, 1)])
def test_analyse_writes_the_figures_that_apply(shape, tmp_path, capsys):
    save_game(game_of_shape(shape), "game.nfg")
    assert main(["analyse", "game.nfg", "--resolution", "5", "--between", "0.1", "1"]) == 0
    assert {path.stem for path in tmp_path.rglob("*.png")} == {"flow", "bifurcation"}
    assert "Nash" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--temperature 0", "--between 2 1", "--resolution 0", "--leniency 0"])
def test_a_mistake_gets_one_line_and_no_files(option, tmp_path, capsys):
    assert main(["analyse", "stag_hunt", *option.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert option.split()[0][2:] in line
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/gallery/*.py")), ids=lambda path: path.stem)
def test_each_gallery_script_draws_its_picture(script):
    runpy.run_path(str(script))
    assert imread(f"results/{script.stem}.png").std() > 0.05
    assert any(f"figures/{script.stem}.png" in page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
