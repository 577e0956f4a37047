"""Each framework's script, run as a user runs it."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from faq_agents import Recording
from tests.support import ROOT


@pytest.mark.parametrize("framework", ["stable_baselines3", "torchrl", "tianshou", "rllib"])
def test_both_players_learn_to_defect(framework, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    script = ROOT / f"scripts/train_{framework}.py"
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=600)

    recording = Recording.load(tmp_path / "results" / framework / "recording.npz")
    defect = recording.game.actions[0].index("defect")
    defection = np.array([policy[0, 0, :, defect] for policy in recording.policies])
    assert recording.game.name == "prisoners_dilemma"
    assert defection[:, 0].max() < 0.75
    assert defection[:, -1].min() > 0.95
    assert imread(tmp_path / "results" / framework / "overlay.png").std() > 0.05


def test_ppo_learns_to_cooperate_against_tit_for_tat():
    script = ROOT / "scripts/train_against_tit_for_tat.py"
    printed = subprocess.run(
        [sys.executable, script], check=True, timeout=600, capture_output=True, text=True
    )
    cooperation = {line.split()[1]: float(line.split()[-1]) for line in printed.stdout.splitlines()}
    assert cooperation["CC"] > 0.95
    # From every other state it finds its way back.
    assert min(cooperation[state] for state in ("CD", "DC", "DD")) > 0.5
