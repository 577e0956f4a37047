"""Compiled code is made once, kept on disk, and never stale."""

import os
import shutil
import subprocess
import sys

from numba.core import event

from faq_agents import FAQ, simulate
from tests.support import ROOT, game_of_shape

# Permissions do not stop root, so this refuses every write as a read-only disk would.
READ_ONLY = """
import os, sys
def refuse(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""
EDIT_AFTER_IMPORT = """
import pathlib, faq_agents
rules = pathlib.Path("faq_agents/rules/q_family.py")
rules.write_bytes(rules.read_bytes().replace(b"return value + step_size", b"return value - step_size"))
"""
ONE_STEP = """
import faq_agents, faq_env
from faq_agents.compiled.kernel import kernel
rule = faq_agents.QLearning(alpha=0.5)
recording = faq_agents.simulate(faq_env.Game([[8.0]]), rule, q_level=0, steps=1, runs=1)
print(recording.q_values[0][0, 0, -1, 0], sum(kernel(1, True).stats.cache_hits.values()))
"""


def test_another_parameter_payoff_or_shape_compiles_nothing():
    simulate("stag_hunt", FAQ(), steps=1, threads=1)
    with event.install_recorder("numba:compile") as compiled:
        simulate(
            game_of_shape((100, 100)), FAQ(alpha=0.3, beta=0.2, gamma=0, temperature=2), steps=1, threads=1
        )
        simulate(game_of_shape((2, 3, 4)), FAQ(), steps=1, threads=1)
    assert not compiled.buffer


def test_the_disk_cache_is_reused_never_stale_and_not_needed(tmp_path):
    package = tmp_path / "faq_agents"
    shutil.copytree(ROOT / "faq_agents", package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "file"
    blocked.touch()
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))

    def value_and_hits(prelude=""):
        command = [sys.executable, "-B", "-c", prelude + ONE_STEP]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, check=True
        ).stdout.split()

    assert value_and_hits() == [b"4.0", b"0"]
    assert value_and_hits() == [b"4.0", b"1"]
    assert value_and_hits(READ_ONLY) == [b"4.0", b"1"]
    # The file changes under a process that has imported the old code, but has not yet used it.
    assert value_and_hits(EDIT_AFTER_IMPORT) == [b"4.0", b"1"]
    assert value_and_hits(READ_ONLY) == [b"-4.0", b"0"]
    assert value_and_hits() == [b"-4.0", b"0"]
    # A file where each cache folder would go stops even root from writing there.
    shutil.rmtree(package / "compiled/__pycache__")
    (package / "compiled/__pycache__").touch()
    assert value_and_hits() == [b"-4.0", b"0"]
