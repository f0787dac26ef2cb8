PYTHON ?= python3
BIN := .venv/bin
MARKS := not slow

# pip compiles nothing here, so without cached bytecode every command would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint docs bench

demo: .venv/has-rueless
	$(BIN)/rueless demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto --dist worksteal -m "$(MARKS)"

test-all: .venv/has-test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-lint
	$(BIN)/mkdocs build --strict --quiet

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(NAMES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-rueless: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	touch $@
