"""Fuzz the readers of trees and of evalb's parameter files. Needs `pip install atheris`.

    python benchmarks/fuzz.py SEED_FOLDER -max_total_time=600

Any input must give sound trees or a `FewparseError`. The first byte chooses the reader.
"""

import logging
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fewparse"]):
    from fewparse import FewparseError, Tree, convert, format_tree, read_trees, score
    from fewparse.formats.reading import NOTATION_NAMES
    from fewparse.scoring.evalb.parameters import Parameters
    from fewparse.trees.dialects import DIALECT_NAMES

logging.disable()
CHOICES = [
    "parameters",
    *[{}] * 8,
    *({"notation": name} for name in NOTATION_NAMES),
    *({"dialect": name} for name in DIALECT_NAMES),
]


def read(data):
    choice = CHOICES[data[0] % len(CHOICES)] if data else {}
    file.write_bytes(data[1:])
    trees = []
    with suppress(FewparseError):
        if choice == "parameters":
            Parameters().read(file, lambda warning: None)
        else:
            trees = read_trees(file, **choice)
    for tree in trees:
        assert Tree.from_spans(tree.words, tree.spans, tree.tags).spans == tree.spans
        assert Tree.from_string(format_tree(tree, "jsonl")) == tree
        if not tree.partial:
            score([tree], convert([tree], unaries=False, binary="right"))
            for to in ("whole", "indented", "export"):
                format_tree(tree, to)


with tempfile.TemporaryDirectory() as directory:
    file = Path(directory, "input")
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
