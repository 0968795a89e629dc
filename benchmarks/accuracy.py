"""Train on some of a treebank's trees, with its other sentences as text, and score the parser.

    python benchmarks/accuracy.py FOLDER [--trees 55] [--split dev] [-- OPTIONS OF fewparse train]

FOLDER holds train.trees, dev.trees and test.trees. Choose settings with `--split dev` only.
`--model en` scores a model as it is. A start must not have been trained on FOLDER's trees.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from measuring import FEWPARSE, record, run_process

import fewparse
from fewparse.scoring.conventions import find_convention
from fewparse.trees.transforms import chains, keep_words


def span_outcomes(gold, predicted):
    """For each predicted span that is scored: its probability, and whether it is a gold span."""
    for gold_tree, tree in zip(gold, predicted, strict=True):
        keep = find_convention("default").kept_words(gold_tree)
        right, tree = chains(keep_words(gold_tree, keep)), keep_words(tree, keep)
        found = dict(zip((span[:2] for span in tree.spans), tree.probabilities or (), strict=False))
        yield from ((probability, span in right) for span, probability in found.items())


def calibration_error(outcomes):
    """The expected calibration error, over ten bins of equal width."""
    probabilities, are_right = np.array(outcomes, float).T
    bins = np.minimum(10 * probabilities, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - are_right)).sum() / len(bins))


def measure(model, gold):
    parser = fewparse.load(model)
    predicted, with_tags = list(parser.pipe(gold)), parser.pipe(gold, format="trees")
    score, outcomes = fewparse.score(gold, predicted), list(span_outcomes(gold, predicted))
    tagged = fewparse.score(gold, with_tags) if score.has_labels else score
    return {
        "unlabeled": score.unlabeled.f1,
        "labeled": score.labeled.f1 if score.has_labels else None,
        "calibration_error": calibration_error(outcomes) if outcomes else None,
        **{name: layer.f1 for name, layer in score.layers.items() if layer.predicted},
        "sentence_f1": fewparse.score(gold, predicted, convention="kim").unlabeled.f1,
        "labeled_given_tags": tagged.labeled.f1 if tagged.has_labels else None,
    }


def train(given, directory, model):
    """Gives the costs. They are kept beside the model, so that another split needs no training."""
    few, text, costs = directory / "few.trees", directory / "text.txt", Path(model, "costs.json")
    if costs.exists():
        return json.loads(costs.read_text())
    trees = fewparse.read_trees(given.folder / "train.trees")
    first, last = given.draw * given.trees, (given.draw + 1) * given.trees
    fewparse.write_trees(trees[first:last], few, to="unlabeled" if given.brackets_only else "whole")
    fewparse.write_trees(trees[:first] + trees[last:], text, to="text")
    command = [few] * bool(given.trees) + ["--notation", "unlabeled"] * given.brackets_only
    command += ["--text", text] * (not given.no_text) + ["--tokenized", "--seed", given.seed]
    training = run_process(*FEWPARSE, "train", *command, "-o", model, *given.train_options)
    threads = int(os.environ.get("OMP_NUM_THREADS", os.process_cpu_count()))
    found = {"threads": threads, "seconds": training.seconds, "peak_mb": training.peak_mb}
    costs.write_text(json.dumps(found))
    return found


def main():
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    options.add_argument("folder", type=Path)
    options.add_argument("--trees", type=int, default=55, help="0 trains from text alone")
    options.add_argument("--draw", type=int, default=0, help="0 is the first trees, 1 the next")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--brackets-only", action="store_true", help="drop the labels and tags")
    options.add_argument("--no-text", action="store_true")
    options.add_argument("--split", choices=["dev", "test"], default="test")
    options.add_argument("--first", type=int, help="score only this many trees")
    options.add_argument("--keep", type=Path, help="where to keep the model, or find it again")
    options.add_argument("--model", help="score this model, and train none")
    options.add_argument("--record", type=Path, help="a JSON Lines file to add the result to")
    options.add_argument("train_options", nargs="*")
    given = options.parse_intermixed_args()

    with tempfile.TemporaryDirectory() as directory:
        model = given.model or given.keep or Path(directory, "model")
        costs = {} if given.model else train(given, Path(directory), model)
        card = fewparse.info(model)
        if given.folder.name in card["treebanks"] and not given.model:
            raise SystemExit("the start has seen this treebank: pass --from none, or another start")
        gold = fewparse.read_trees(given.folder / f"{given.split}.trees")[: given.first]
        options = " ".join(Path(part).name for part in given.train_options)
        result = {"corpus": given.folder.name, "options": options}
        result |= {key: getattr(given, key) for key in _RECORDED} | measure(model, gold) | costs
        result |= {"treebanks": list(card["treebanks"])}
        result |= {"model": Path(model).name, "trees": 0} if given.model else {}
    print(json.dumps(result))
    record(given.record, result)


_RECORDED = ("trees", "draw", "seed", "brackets_only", "no_text", "split", "first")

if __name__ == "__main__":
    main()
