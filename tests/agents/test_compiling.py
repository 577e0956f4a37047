"""Compiled code is made once, kept on disk, and never stale."""

import importlib.util
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import event

from faq_agents import FAQ, simulate
from faq_agents.jit.caching import cached
from tests.support import game_of_shape

HELPER = "import numba\n@numba.njit\ndef step(value):\n    return value + 1\n"
USER = """
import helper
from faq_agents.jit.caching import cached
@cached(helper)
def twice(value):
    return helper.step(helper.step(value))
"""
ONE_STEP = """
import faq_agents
from faq_agents.simulator.kernels.stateless import stateless_kernel
faq_agents.simulate("stag_hunt", faq_agents.FAQ(), steps=1, runs=1)
print(sum(stateless_kernel(1, True, False).dispatcher.stats.cache_hits.values()))
"""


@pytest.fixture
def value_and_hits(tmp_path, monkeypatch):
    """What a cached function gives when its modules are imported anew, and how often the cache served."""
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "user.py").write_text(USER)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def imported(name):
        spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
        monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]

    def call(after_import=lambda: None):
        imported("helper")
        twice = imported("user").twice
        after_import()
        return twice(0), sum(twice.dispatcher.stats.cache_hits.values())

    return call


def test_another_parameter_payoff_or_shape_compiles_nothing():
    simulate("stag_hunt", FAQ(), steps=1, threads=1)
    with event.install_recorder("numba:compile") as compiled:
        simulate(
            game_of_shape((100, 100)), FAQ(alpha=0.3, beta=0.2, gamma=0, temperature=2), steps=1, threads=1
        )
        simulate(game_of_shape((2, 3, 4)), FAQ(), steps=1, threads=1)
    assert not compiled.buffer


def test_a_second_process_finds_the_simulator_on_disk():
    simulate("stag_hunt", FAQ(), steps=1, runs=1)
    assert subprocess.run([sys.executable, "-c", ONE_STEP], capture_output=True).stdout.strip() == b"1"


def test_the_cache_is_reused_and_never_stale(value_and_hits, tmp_path):
    assert [value_and_hits(), value_and_hits()] == [(2, 0), (2, 1)]
    # The file changes under a process that has imported the old code, but has not yet used it.
    assert value_and_hits(lambda: (tmp_path / "helper.py").write_text(HELPER.replace("1", "10"))) == (2, 1)
    assert value_and_hits() == (20, 0)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], lambda data: data[::-1]])
def test_a_damaged_cache_is_mended(value_and_hits, tmp_path, suffix, damage):
    value_and_hits()
    (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [value_and_hits(), value_and_hits()] == [(2, 0), (2, 1)]


def test_a_full_disk_costs_only_the_compilation(value_and_hits, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert [value_and_hits(), value_and_hits()] == [(2, 0), (2, 0)]


def test_no_folder_for_the_cache_is_needed(value_and_hits, tmp_path, monkeypatch):
    # A file where each cache folder would go stops even root from writing there.
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert [value_and_hits(), value_and_hits()] == [(2, 0), (2, 0)]


def test_a_function_that_raises_runs_once():
    @cached()
    def count_and_fail(calls):
        calls[0] += 1
        raise ValueError("its own")

    calls = np.zeros(1)
    for expected in (1, 2):
        with pytest.raises(ValueError, match="its own"):
            count_and_fail(calls)
        assert calls[0] == expected


def test_a_disabled_compiler_is_named():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    failed = subprocess.run([sys.executable, "-c", ONE_STEP], env=environment, capture_output=True)
    assert b"ValueError: NUMBA_DISABLE_JIT is set" in failed.stderr
