"""Whole-process time and memory of `fewparse score` and `fewparse evalb`, against PYEVALB.

    python benchmarks/scoring.py TREES

TREES is cleaned and repeated to make the gold file. The predictions are the same trees, binarised
and with some brackets left out. The C program `evalb` is timed too, if it is on the PATH.
"""

import importlib.util
import random
import shutil
import sys
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from measuring import FEWPARSE, peer_missing, run_process

import fewparse

PAIRS = 40_000
if importlib.util.find_spec("PYEVALB") is None:
    sys.exit(peer_missing("PYEVALB"))

rng = random.Random(0)
gold = fewparse.read_trees(sys.argv[1])
predicted = [
    replace(
        tree, spans=tree.spans[:1] + tuple(span for span in tree.spans[1:] if rng.random() < 0.7)
    )
    for tree in fewparse.convert(gold, binary="right")
]
lines = [list(map(str, trees)) for trees in (gold, predicted)]


def report(name, pairs, *command):
    result = run_process(*command)
    print(f"{name:<16} {pairs:>8,} {result.seconds:>8.2f} {result.peak_mb:>8.0f}", flush=True)
    return result.seconds


print("program             pairs  seconds       MB")
with tempfile.TemporaryDirectory() as folder:
    files = [Path(folder, "gold"), Path(folder, "predicted")]
    report("fewparse --help", 0, *FEWPARSE, "--help")
    for pairs in (10 * PAIRS, PAIRS):
        for file, trees in zip(files, lines, strict=True):
            with file.open("w", encoding="utf-8") as out:
                out.writelines(f"{tree}\n" for tree in islice(cycle(trees), pairs))
        ours = report("fewparse score", pairs, *FEWPARSE, "score", *files)
    report("fewparse evalb", PAIRS, *FEWPARSE, "evalb", *files)
    if original := shutil.which("evalb"):
        report("evalb, in C", PAIRS, original, *files)
    theirs = report("PYEVALB", PAIRS, sys.executable, "-m", "PYEVALB", *files, Path(folder, "out"))
print(f"score is {theirs / ours:.1f}x PYEVALB")
