"""Imports run one way, folders stay small, and each entry point loads only what it needs."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter

import pytest

from tests.support import ROOT

# Each may import only from those before it. docs/architecture.md says what they hold.
LAYERS = [
    f"{package}.{layer}"
    for package, layers in {
        "faq_env": "support games formats envs",
        "faq_agents": "rules runs identity recordings tables policy_csv tracing jit agents simulator",
        "faq_analysis": "listing numerics equations theory equilibria logit nash rest_points dynamics "
        "measures plots experiments sweeps explorer cli __main__",
    }.items()
    for layer in [*layers.split(), "__init__"]
]
MOST_MODULES = 8
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for package in ("faq_env", "faq_agents", "faq_analysis")
    for path in (ROOT / package).rglob("*.py")
}


def is_delegate(method):
    """A method that only imports a function from above and calls it, as `flow.rest_points()` does."""
    body = method.body[1:] if ast.get_docstring(method) else method.body
    return len(body) == 2 and isinstance(body[0], ast.ImportFrom)


def imports_of(path):
    """The project's modules that a file imports, anywhere but in a delegate."""
    tree = ast.parse(path.read_bytes())
    classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    methods = (node for owner in classes for node in owner.body if isinstance(node, ast.FunctionDef))
    upwards = {method.body[-2] for method in methods if is_delegate(method)}
    wanted = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            wanted += [[alias.name] for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node not in upwards:
            wanted += [[f"{node.module}.{alias.name}", node.module] for alias in node.names]
    found = (
        [each for name in names for each in (name, f"{name}.__init__") if each in MODULES] for names in wanted
    )
    return {candidates[0] for candidates in found if candidates}


IMPORTS = {module: imports_of(path) for module, path in MODULES.items()}


def height(module):
    return LAYERS.index(".".join(module.split(".")[:2]))


def test_no_module_imports_from_a_layer_above():
    assert "faq_env.support.checks" in IMPORTS["faq_agents.rules.base"]
    upwards = [(user, used) for user in IMPORTS for used in IMPORTS[user] if height(used) > height(user)]
    assert upwards == []


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_the_analysis_leaves_the_simulators_insides_alone():
    used = {used for user in IMPORTS if user.startswith("faq_analysis") for used in IMPORTS[user]}
    assert [name for name in used if name.startswith("faq_agents.simulator")] == []


def test_what_is_private_to_numba_stays_in_one_folder():
    private = ("numba.core", "numba.np", "numba.extending", "llvmlite", "_nrt")
    users = {name for name, path in MODULES.items() if any(map(path.read_text("utf-8").count, private))}
    assert {name.split(".")[1] for name in users} == {"jit"}


def test_no_folder_has_more_than_eight_loose_modules():
    counts = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert [str(folder) for folder, count in counts.items() if count > MOST_MODULES] == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import faq_env", {"numba", "scipy", "pandas", "matplotlib"}),
        ("import faq_agents", {"matplotlib"}),
        ("from faq_analysis.cli import main; main(['run', '--help'])", {"numba", "pandas", "matplotlib"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = (
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    )
    assert "faq_env" in loaded
    assert not unwanted & set(loaded)
