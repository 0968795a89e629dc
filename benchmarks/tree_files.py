"""Processor time and peak memory of reading, converting and scoring 100,000 trees.

    python benchmarks/tree_files.py TREES [OTHER_SRC]

TREES has one tree on each line, and is repeated. The predictions are the same trees with a quarter of
their brackets left out. OTHER_SRC is the `src` folder of another version, to time beside this one.
"""

import random
import resource
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import FEWPARSE, run_process

import fewparse
from fewparse.trees.layers import carry

TREES, REPEATS = 100_000, 2
READ = [sys.executable, "-c", "import sys, fewparse; fewparse.read_trees(sys.argv[1])"]


def measure(command, environment):
    """Processor time depends less on a busy machine than the clock does."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak = run_process(*command, environment=environment).peak_mb
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def worsened(tree):
    spans = tuple(span for span in tree.spans if rng.random() < 0.75)
    return carry(tree, fewparse.Tree(tree.words, spans, tree.tags))


rng = random.Random(0)
gold = fewparse.read_trees(sys.argv[1])
predicted = list(map(worsened, gold))
versions = [{}, *({"PYTHONPATH": source} for source in sys.argv[2:])]
with tempfile.TemporaryDirectory() as folder:

    def save(name, trees, to):
        lines = [f"{fewparse.format_tree(tree, to)}\n" for tree in trees]
        with Path(folder, name).open("w", encoding="utf-8") as file:
            file.writelines(islice(cycle(lines), TREES))
        return Path(folder, name)

    whole, rows = save("gold", gold, "whole"), save("rows", gold, "jsonl")
    convert = [*FEWPARSE, "convert", "-o", Path(folder, "out")]
    tasks = {
        "read_trees": [*READ, whole],
        "convert": [*convert, whole],
        "convert --to ptb": [*convert, whole, "--to", "ptb"],
        "convert --to jsonl": [*convert, whole, "--to", "jsonl"],
        "convert from jsonl": [*convert, rows, "--to", "ptb"],
        "score, bare": [*FEWPARSE, "score", whole, save("bare", predicted, "ptb")],
        "score, with layers": [*FEWPARSE, "score", whole, save("whole", predicted, "whole")],
    }
    for name, command in tasks.items():
        runs = [[measure(command, version) for version in versions] for _ in range(REPEATS)]
        best = map(min, zip(*runs, strict=True))
        print(f"{name:<20}", *(f"{s:6.1f} s {peak:5.0f} MB" for s, peak in best), flush=True)
