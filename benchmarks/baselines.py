"""Score the trivial trees on each folder's test.trees, in the two conventions of accuracy.py.

python benchmarks/baselines.py FOLDER... [--record FILE]
"""

import argparse
from pathlib import Path

from measuring import record

import fewparse
from fewparse.scoring.baselines import BASELINES


def f1(kind, gold, convention):
    trees = fewparse.baseline(kind, gold, convention=convention)
    return fewparse.score(gold, trees, convention).unlabeled.f1


if __name__ == "__main__":
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    options.add_argument("folders", type=Path, nargs="+")
    options.add_argument("--record", type=Path, help="a JSON Lines file to add the results to")
    given = options.parse_args()
    for folder in given.folders:
        gold = fewparse.read_trees(folder / "test.trees")
        for kind in BASELINES:
            result = {"corpus": folder.name, "model": kind, "unlabeled": f1(kind, gold, "default")}
            result |= {"sentence_f1": f1(kind, gold, "kim")}
            print(result)
            record(given.record, result)
