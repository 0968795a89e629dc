"""Fuzz the readers of trees and of evalb's parameter files. Needs `pip install atheris`.

    python benchmarks/fuzz.py SEED_FOLDER -max_total_time=600

Any input must give sound trees or a `FewparseError`. The first byte chooses the reader.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fewparse"]):
    from fewparse import FewparseError, Tree, format_tree, read_trees
    from fewparse.formats.reading import NOTATION_NAMES
    from fewparse.scoring.evalb.parameters import Parameters

CHOICES = ["parameters", None, None, None, *NOTATION_NAMES]


def read(data):
    choice = CHOICES[data[0] % len(CHOICES)] if data else None
    file.write_bytes(data[1:])
    trees = []
    with suppress(FewparseError):
        if choice == "parameters":
            Parameters().read(file, lambda warning: None)
        else:
            trees = read_trees(file, notation=choice)
    for tree in trees:
        assert Tree.from_spans(tree.words, tree.spans, tree.tags).spans == tree.spans
        format_tree(tree, "jsonl" if tree.forbidden else "indented")


with tempfile.TemporaryDirectory() as directory:
    file = Path(directory, "input")
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
