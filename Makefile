PYTHON ?= python3
BIN := .venv/bin

# The ends of what lisac supports. The newest Python is the last for which numba has wheels.
PYTHON_oldest := 3.11
PYTHON_newest := 3.15
RESOLUTION_oldest := lowest-direct
RESOLUTION_newest := highest
# Between them, these use every command and every required library.
QUICK := tests/test_install.py tests/cli/test_conventions.py tests/editor/test_lifecycle.py \
	tests/editor/test_lexer.py tests/native/test_kernel_inputs.py tests/runtime/test_log.py \
	tests/analysis/test_graphs.py

.PHONY: demo test test-ends test-oldest test-newest

demo: .venv/installed
	$(BIN)/lisac check specs/first.lisa
	$(BIN)/lisac run specs/first.lisa --cycles 12 --seed 1
	$(BIN)/lisac check specs/asv.lisa

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto

test-oldest test-newest: test-%: .envs/%/installed
	.envs/$*/bin/python -m pytest -n auto $(TESTS)

test-ends:
	$(MAKE) test-oldest test-newest TESTS="$(QUICK)"

.envs/%/installed: pyproject.toml Makefile | .venv/installed
	rm -rf .envs/$*
	micromamba create --quiet --yes --prefix ./.envs/$* --channel conda-forge python=$(PYTHON_$*) pip
	$(BIN)/uv pip install --quiet --python .envs/$*/bin/python --resolution $(RESOLUTION_$*) \
		--editable ".[test]"
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q lisac
	touch $@
