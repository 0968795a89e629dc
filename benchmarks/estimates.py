"""`fewparse estimate` on a treebank's first trees, against the test score of the same recipe.

python benchmarks/estimates.py FOLDER [RECORD]

The built-in models have seen these treebanks, so training starts from a bare encoder.
"""

import json
import sys
from pathlib import Path

from measuring import record

import fewparse

folder = Path(sys.argv[1])
trees, test = (
    fewparse.read_trees(folder / "train.trees")[:55],
    fewparse.read_trees(folder / "test.trees"),
)
found = fewparse.estimate(trees, start_from="none")
actual = fewparse.score(
    test, fewparse.train(trees, effort="quick", start_from="none").pipe(test)
).unlabeled.f1
result = {"corpus": folder.name, "estimate": found.f1, "interval": found.interval, "test": actual}
result["curve"] = [[point.trees, point.unlabeled] for point in found.curve]
print(json.dumps(result))
record(Path(sys.argv[2]) if sys.argv[2:] else None, result)
