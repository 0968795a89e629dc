PYTHON ?= python3
PEERS_PYTHON ?= python3.14
BIN := .venv/bin
PEERS := .venv-peers/bin

.PHONY: setup demo test lint check-wheel peers bench

setup demo test lint:
	$(PYTHON) make.py $@

check-wheel: setup
	.ci/check-wheel

# They need transformers 4, and ONNX Runtime has no build for Python 3.15, so they get their own environment.
peers: .venv-peers/.installed
.venv-peers/.installed:
	$(PEERS_PYTHON) make.py torch .venv-peers
	$(PEERS)/pip install --quiet 'transformers<5' supar==1.1.4 nltk torch-struct==0.5 spacy-alignments onnx onnxruntime
	$(PEERS)/pip install --quiet --no-deps benepar==0.2.0
	touch $@

# make bench TREEBANK=english OTHER=japanese [TEXT=more.txt], where each folder has train.trees,
# dev.trees and test.trees. TEXT is more tokenised text for the students.
bench: setup peers
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	PATH="$(CURDIR)/$(BIN):$$PATH" benchmarks/all.sh "$(TREEBANK)" "$(OTHER)" $(TEXT)
