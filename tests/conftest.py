import gc

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from faq_agents.simulator import seats

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Compiling and drawing make millions of objects, and the collector would keep going over them all."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def fewer_kernels(request, monkeypatch):
    """The kernels for lone runs with tables take long to compile, so only slow tests use them."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(seats, "MOST_TABLE_RUNS_ALONE", 0)


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
