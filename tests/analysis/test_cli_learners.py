from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faq_agents import FAQ, Cross, QLearning, Recording, simulate
from faq_analysis import Experiment, outcomes, sweep
from tests.analysis.commands import faq

LEARNERS = ["cross", "policy_gradient", "hedge", "ewa", "regret_matching", "fictitious_play", "wolf_phc"]
OWN_RULE = """
from dataclasses import dataclass
from faq_agents import LearningRule

@dataclass(frozen=True)
class Urn(LearningRule):
    balls: float = 1000.0
    slots = ("contents",)

    def start(self, policy):
        return policy * self.balls

    def policy(self, contents):
        return contents / contents.sum()

    def update(self, contents, played, reward):
        return contents + played * reward
"""

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.slow
@pytest.mark.parametrize(
    "learners", ["policy_gradient,ewa", "fictitious_play,wolf_phc", "regret_matching,hedge"]
)
def test_mixed_learners_run_and_are_drawn(learners):
    assert faq(f"run chicken --learner {learners} --steps 300 --runs 2 --time-series --out o") == 0
    assert {"overlay.png", "time_series.png", "outcomes.csv"} <= {path.name for path in Path("o").iterdir()}


def test_a_player_without_q_values_is_left_empty_and_the_run_goes_on():
    options = "--learner cross,faq --reward-range 0:5 --q-init :1,0 --q-init :0,1 --steps 100 --runs 2"
    assert (
        faq(f"run stag_hunt {options} --out o")
        == faq("run --resume o/recording.npz --steps 100 --out o")
        == 0
    )
    rules, q_init = [Cross(reward_range=(0, 5)), FAQ()], [None, [[1, 0], [0, 1]]]
    expected = simulate("stag_hunt", rules, q_init=q_init, steps=200, runs=2, seed=0)
    found = Recording.load("o/recording.npz")
    assert found.q_values[0] is None
    assert np.array_equal(np.array(found.policies)[..., -1, :], np.array(expected.policies)[..., -1, :])


def test_a_users_learning_rule_runs_and_goes_on():
    Path("urn_rule.py").write_text(OWN_RULE)
    learner = "--learner urn_rule:Urn,faq"
    assert faq(f"run stag_hunt {learner} --balls 500 --steps 100 --runs 2 --time-series --out o") == 0
    assert faq(f"run --resume o/recording.npz {learner} --steps 100 --out o") == 0
    recording = Recording.load("o/recording.npz")
    assert (recording.steps[-1], recording.traces["contents"][0][0, 0, 0].tolist()) == (200, [250, 250])


def test_every_learner_is_swept_with_its_outcomes():
    plan = {"game": "prisoners_dilemma", "learner": LEARNERS, "steps": 1000, "runs": 2}
    table = sweep(plan).set_index("learner")
    assert "error" not in table
    assert table.settled_share[["hedge", "regret_matching", "fictitious_play"]].tolist() == [0, 1, 1]
    assert table.pareto_share["fictitious_play"] == 0
    mixed = sweep(
        plan
        | {"learner": "cross", "player_1": {"learner": "faq"}, "q_init": [[], [1, 0]], "keep_runs": False}
    )
    assert "error" not in mixed
    assert mixed.settled_share.isna().all()


def test_greedy_learners_get_many_starts_and_their_outcomes_are_printed(capsys):
    options = "--learner q_learning --alpha 0.05 --gamma 0 --epsilon 0.1 --grid-starts 3 --steps 3000"
    assert faq(f"run battle_of_the_sexes {options} --out o") == 0
    recording = Recording.load("o/recording.npz")
    assert recording.q_values[0][0, 0, 0] == pytest.approx([1 - 2 / 3, 1 + 2 / 3])
    assert repr(found := outcomes(recording)) in capsys.readouterr().out
    table = pd.read_csv("o/outcomes.csv")
    assert table.share.tolist() == pytest.approx(found.table.share.tolist())
    assert sorted(table.policy_1_0) == pytest.approx([0.05, 0.95])
    assert Path("o/basins.png").exists()


def test_greedy_learners_need_not_keep_their_runs():
    assert faq("run stag_hunt --epsilon 0.1 --no-keep-runs --steps 10 --out o") == 0
    assert {path.name for path in Path("o").iterdir()} == {"recording.npz", "overlay.png", "settings.json"}


def test_beside_a_greedy_player_the_others_keep_their_starts_or_are_refused():
    greedy, settings = QLearning(epsilon=0.1), {"starts": [(0.9, 0.3)], "steps": 0}
    assert Experiment("chicken", [greedy, FAQ()], **settings).run().policies[1][0, 0, 0, 0] == pytest.approx(
        0.3
    )
    with pytest.raises(ValueError, match="leave the start of player 1 uniform"):
        Experiment("chicken", [greedy, Cross()], **settings).run()


def test_analyse_prints_the_pareto_optima(capsys):
    assert faq("analyse prisoners_dilemma --resolution 2 --between 0.5 1") == 0
    optima = capsys.readouterr().out.partition("3 Pareto optima")[2].splitlines()[2:]
    assert [line.split()[:2] for line in optima] == [
        ["cooperate"] * 2,
        ["cooperate", "defect"],
        ["defect", "cooperate"],
    ]
