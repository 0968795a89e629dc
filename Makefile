PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin

.PHONY: setup demo test lint check-wheel peers bench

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

check-wheel: setup
	.ci/check-wheel

# They need transformers 4, so they get an environment of their own.
peers: .venv-peers/.installed
.venv-peers/.installed:
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install --quiet torch==2.13.0
	$(PEERS)/pip install --quiet 'transformers<5' supar==1.1.4 nltk torch-struct==0.5 spacy-alignments
	$(PEERS)/pip install --quiet --no-deps benepar==0.2.0
	touch $@

# make bench TREEBANK=english OTHER=japanese, where each folder has train.trees and test.trees.
bench: setup peers
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	PATH="$(CURDIR)/$(BIN):$$PATH" benchmarks/all.sh "$(TREEBANK)" "$(OTHER)"
