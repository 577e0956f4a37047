"""The command and the Python of an experiment build that same experiment."""

import shlex

import pytest

from faq_agents import (
    EWA,
    FAQ,
    AllActions,
    Cross,
    FictitiousPlay,
    FixedStrategy,
    QLearning,
    Schedule,
    WoLFPHC,
)
from faq_analysis import Experiment
from faq_analysis.cli import main
from faq_analysis.experiments.recipes.command import as_command
from faq_analysis.experiments.recipes.program import as_program
from faq_env import Game, save_game

pytestmark = pytest.mark.usefixtures("in_empty_folder")

AWKWARD = Game.from_cells(
    [[(1 / 3, -1e20), (0, 5)], [(5, 0), (1, 1)]], "it's $(odd)\nEND", [["<b>", "`x`"], ['"', "\\"]]
)
COOLING = Schedule([0, 500], [1, 0.1], "geometric")
EXPERIMENTS = [
    Experiment("stag_hunt"),
    Experiment("chicken", QLearning(alpha=1 / 3, gamma=0), starts=[(0.2, 0.8), (0.1, 1e-7)], q_level=-2.5),
    Experiment("chicken", [FAQ(epsilon=0.1), FAQ(temperature=0.3)], count_play=True),
    Experiment("chicken", [AllActions(), FAQ(leniency=5, temperature=COOLING)], keep_runs=False),
    Experiment("chicken", [Cross(reward_range=(-1, 7)), WoLFPHC(epsilon=0.2)], count_play=True),
    Experiment("chicken", [FixedStrategy((0.3, 0.7)), FictitiousPlay(0.1)], grid_starts=2, log_records=True),
    Experiment("shapley", EWA(delta=1), starts=[((0.2, 0.3, 0.5), (0.1, 0.1, 0.8))], q_level="optimistic"),
    Experiment("chicken", q_init=[[1, 0], [0, -1]]),
    Experiment("chicken", q_init=[[[1, 0], [2, 3]], [[0, 1], [4, 5]]]),
    Experiment("chicken", [EWA(), FAQ(bootstrap="expected")], q_init=[None, [[0, 1], [4, 5]]]),
    Experiment(AWKWARD, runs=3, seed=2**60 + 1),
    Experiment(Game(AWKWARD.payoffs, "stag_hunt")),
]


class Built(BaseException):
    pass


@pytest.fixture
def built_by(monkeypatch):
    """The experiment that an action is about to run."""

    def stop(experiment, *_):
        raise Built(experiment)

    def build(action):
        with pytest.raises(Built) as raised:
            action()
        return raised.value.args[0]

    monkeypatch.setattr(Experiment, "run", stop)
    return build


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_command_builds_the_same_experiment(experiment, built_by, tmp_path):
    *preamble, line = as_command(experiment).split("\n")
    words = shlex.split(line)
    if preamble:
        assert preamble.index("END") == len(preamble) - 1
        (tmp_path / words[2]).write_text("\n".join(preamble[1:-1]), "utf-8")
    assert built_by(lambda: main(words[1:])) == experiment


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_program_builds_the_same_experiment(experiment, built_by):
    assert built_by(lambda: exec(as_program(experiment), {})) == experiment


@pytest.mark.parametrize("file", ["my game.toml", "-dash.toml"])
def test_a_game_from_a_file_is_named_by_it(file, built_by):
    save_game(AWKWARD, file)
    experiment = Experiment(file)
    assert built_by(lambda: main(shlex.split(as_command(experiment, file))[1:])) == experiment
    assert built_by(lambda: exec(as_program(experiment, file), {})) == experiment


def test_a_command_cannot_mix_interpolations():
    with pytest.raises(ValueError, match="one --interpolation"):
        as_command(Experiment("chicken", FAQ(temperature=COOLING, alpha=Schedule([0, 9], [0.1, 0.2]))))
