PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint bench

setup: .venv/.installed

# torch goes first and alone, so that no other package picks a different build of it.
.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/fewparse demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench MODEL=folder TREES=file
bench: setup
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python benchmarks/charts.py
	$(BIN)/python benchmarks/scoring.py $(TREES)
	$(BIN)/python benchmarks/parsing.py $(MODEL) $(TREES)
	$(BIN)/python benchmarks/models.py $(TREES)
