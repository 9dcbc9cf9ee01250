PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SPHINX := $(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

.PHONY: demo test lint manual test-long test-oldest docs bench

demo: .venv/base
	$(BIN)/python scripts/demo.py

test: .venv/test
	$(MAKE) --no-print-directory --jobs 2 lint manual
	$(BIN)/pytest -q -n auto -rs -m "not long"

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

manual: .venv/test
	$(SPHINX)

test-long: .venv/test
	$(BIN)/pytest -q -n auto -rs -m long

docs: .venv/docs
	$(SPHINX)

# Strict mypy holds only for the type stubs of the versions in constraints.txt.
test-oldest: .venv-oldest/test
	.venv-oldest/bin/pytest -q -n auto -rs --deselect tests/api/test_types.py::test_mypy_on_a_users_program $(ONLY)

bench: .venv/bench .venv/peers
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/test .venv/docs .venv/bench: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$(@F)]"
	touch $@

# The oldest versions have wheels for Python 3.11, and not all of them for a later one.
.venv-oldest/test: pyproject.toml constraints-oldest.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --only-binary :all: --constraint constraints-oldest.txt --editable ".[test]"
	touch $@

# The peers are optional: a benchmark leaves out the rows of one that is missing.
.venv/peers: .venv/bench
	-$(BIN)/python -m pip install --quiet hopsy
	-$(PYTHON) -m venv .venv-engine && .venv-engine/bin/pip install --quiet uta-gms-engine || rm -rf .venv-engine
	touch $@
