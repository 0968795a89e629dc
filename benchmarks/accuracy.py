"""Train on a treebank's first trees, with its other sentences as text, and score the parser.

    python benchmarks/accuracy.py FOLDER [--trees 55] [--split dev] [-- OPTIONS OF fewparse train]

FOLDER holds train.trees, dev.trees and test.trees. Choose settings with `--split dev` only.
"""

import argparse
import json
import tempfile
from pathlib import Path

from measuring import FEWPARSE, run_process

import fewparse

options = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
options.add_argument("folder", type=Path)
options.add_argument("--trees", type=int, default=55, help="0 trains from text alone")
options.add_argument("--brackets-only", action="store_true", help="drop the labels and tags")
options.add_argument("--split", action="append", choices=["dev", "test"], help="default: test")
options.add_argument("--keep", type=Path, help="where to keep the model")
options.add_argument("train_options", nargs="*")
arguments = options.parse_intermixed_args()

with tempfile.TemporaryDirectory() as directory:
    few, text = Path(directory, "few.trees"), Path(directory, "text.txt")
    model = arguments.keep or Path(directory, "model")
    trees = fewparse.read_trees(arguments.folder / "train.trees")
    fewparse.write_trees(
        trees[: arguments.trees], few, to="unlabeled" if arguments.brackets_only else "ptb"
    )
    fewparse.write_trees(trees[arguments.trees :], text, to="text")
    given = [few] * bool(arguments.trees) + ["--notation", "unlabeled"] * arguments.brackets_only
    training = run_process(
        *FEWPARSE,
        "train",
        *given,
        "--text",
        text,
        "--tokenized",
        "-o",
        model,
        *arguments.train_options,
    )
    print(f"{arguments.folder.name}, {arguments.trees} trees {' '.join(arguments.train_options)}")
    print(f"  training: {training.seconds:.0f} s, {training.peak_mb:.0f} MB")
    for split in arguments.split or ["test"]:
        gold = arguments.folder / f"{split}.trees"
        result = json.loads(
            run_process(*FEWPARSE, "score", gold, "--model", model, "--json").output
        )
        for kind in ["unlabeled", "labeled"][: 1 + result["has_labels"]]:
            low, high = result[kind]["interval"]
            print(f"  {split} {kind} F1: {result[kind]['f1']:.1f} ({low:.1f} to {high:.1f})")
