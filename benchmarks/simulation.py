"""Annotation with gold trees standing in for the annotator, in suggested or in random order.

    python benchmarks/simulation.py FOLDER --order suggest --seed 0 [--from START] [--record FILE]

The budget is the words of 100 trees of mean length. After each share of it, a parser is trained
afresh on the trees alone, scored on 500 dev trees, and used for the next batch. A START, which
must not have seen the language, also parses the first batch.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

from correcting import corrections
from measuring import record

import fewparse
from fewparse.annotation.completion import Completer
from fewparse.annotation.suggestion import rank

SHARES, CANDIDATES, STEPS, SCORED = (0.15, 0.4, 0.7, 1.0), 600, 130, 500


def simulate(pool, test, order, seed, start):
    budget = 100 * fmean(map(len, pool))
    pool = random.Random(seed).sample(pool, len(pool))
    parser, trees, edits = None if start == "none" else fewparse.load(start), [], 0
    for share in SHARES:
        batch = range(len(pool))
        if order != "random":
            sentences, known = [tree.words for tree in pool], [tree.words for tree in trees]
            batch = rank(sentences, 150, parser, known, candidates=CANDIDATES, seed=seed)
        completer, taken = Completer(parser and parser.model), set()
        for index in batch:
            if sum(map(len, trees)) + len(pool[index]) / 2 > share * budget:
                break
            edits += sum(1 for _ in corrections(pool[index], completer))
            trees.append(pool[index])
            taken.add(index)
        pool = [tree for index, tree in enumerate(pool) if index not in taken]
        parser = fewparse.train(trees, start_from=start, seed=seed, settings={"steps": STEPS})
        yield {
            "trees": len(trees),
            "words": sum(map(len, trees)),
            "edits": edits,
            "brackets": sum(len(tree.spans) for tree in trees),
            "f1": fewparse.score(test, parser.pipe(test)).unlabeled.f1,
        }


options = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
options.add_argument("folder", type=Path)
options.add_argument("--order", choices=["suggest", "random"], default="suggest")
options.add_argument("--seed", type=int, default=0)
options.add_argument("--from", dest="start", default="none")
options.add_argument("--split", choices=["dev", "test"], default="dev")
options.add_argument("--record", type=Path, help="a JSON Lines file to add the result to")
given = options.parse_args()
scored = fewparse.read_trees(given.folder / f"{given.split}.trees")[:SCORED]
points = list(
    simulate(
        fewparse.read_trees(given.folder / "train.trees"),
        scored,
        given.order,
        given.seed,
        given.start,
    )
)
result = {
    "corpus": given.folder.name,
    "order": given.order,
    "seed": given.seed,
    "start": Path(given.start).name,
    "split": given.split,
    "points": points,
}
print(json.dumps(result))
record(given.record, result)
