# Every target sets up what it needs in .venv*, so a bare clone needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
# The release that the framework scripts are tested with. docs/frameworks.md says how to get a CPU build.
TORCH ?= torch==2.13.0
# A file's tests stay in one process, where they share what it has compiled.
ON_EVERY_CORE := --numprocesses auto --maxprocesses 4 --dist loadfile
# Idle BLAS threads would spin on the other processes' cores.
test test-slow test-oldest: export OPENBLAS_NUM_THREADS := 1

.PHONY: docs reproduce explore test test-slow test-explorer test-frameworks test-oldest lint benchmark
# Keep the marks of finished installs, which make would delete as intermediate files.
.SECONDARY:

reproduce: .venv/installed
	$(BIN)/faq reproduce --out results/reproduce

explore: .venv/installed-explorer
	$(BIN)/faq explore

test: .venv/installed-test
	$(BIN)/pytest $(ON_EVERY_CORE) -m "not slow"

test-slow: .venv/installed-test
	$(BIN)/pytest $(ON_EVERY_CORE) -m slow

# It drives the page in the chromium that is on PATH, or the browser that CHROMIUM names.
test-explorer: .venv/installed-browser-test
	$(BIN)/pytest tests/explorer/browser

test-frameworks:
	$(MAKE) --jobs=2 .venv-frameworks/installed .venv-rllib/installed
	.venv-frameworks/bin/pytest tests/frameworks -k "not rllib"
	.venv-rllib/bin/pytest tests/frameworks/test_training.py -k rllib
	.venv-rllib/bin/pytest tests/env

# The built package, with the lowest version of each dependency that pyproject.toml allows.
test-oldest: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest/bin/python --resolution lowest-direct ".[dask]"
	$(BIN)/uv pip install --quiet --python .venv-oldest/bin/python hypothesis nashpy pytest pytest-xdist
	.venv-oldest/bin/pytest $(ON_EVERY_CORE) -W ignore::DeprecationWarning

docs: .venv/installed-docs
	$(BIN)/mkdocs build --strict

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-benchmark
	$(BIN)/python scripts/benchmark.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/installed

.venv-frameworks/installed: ALSO = open-spiel
# The oldest gymnasium that we allow, for the environments' own tests.
.venv-rllib/installed: ALSO = gymnasium==1.2.2
.venv-%/installed: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --no-compile "$(TORCH)" $(ALSO) --editable ".[test,$*]"
	@touch $@
