"""What the heads for whole trees cost: CPU time with them, over CPU time without, in one run.

    python benchmarks/layers.py FOLDER [--record FILE]

Training is a twentieth of each stage of `--effort standard` on 55 trees, and parsing is of the first
300 dev sentences. "Without" also leaves out the tag evidence and the head for unary chains.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from measuring import record

import fewparse
from fewparse.models.span.config import SpanConfig

SETTINGS = {"steps": 20, "round_sentences": 90, "round_steps": 33}


class Clock(fewparse.Progress):
    """Leaves out the loading of the encoder."""

    started = None

    def start(self, stage, total):
        self.started = self.started or time.process_time()


def seconds(trees, text, sentences):
    clock = Clock()
    parser = fewparse.train(trees, text=text, start_from="none", settings=SETTINGS, progress=clock)
    training = time.process_time() - clock.started
    list(parser.pipe(sentences))
    started = time.process_time()
    list(map(fewparse.format_tree, parser.pipe(sentences)))
    return training, time.process_time() - started


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path)
    options.add_argument("--record", type=Path, help="a JSON Lines file to add the result to")
    given = options.parse_args()
    trees = fewparse.read_trees(given.folder / "train.trees")[:1000]
    sentences = [tree.words for tree in fewparse.read_trees(given.folder / "dev.trees")[:300]]
    data = trees[:55], [tree.words for tree in trees[55:]], sentences
    # The first run would pay for compiling kernels.
    fewparse.train(trees[:55], start_from="none", settings={"steps": 2})
    whole, configure = seconds(*data), SpanConfig.of

    def bare_config(*arguments, **keywords):
        return replace(configure(*arguments, **keywords), uses_symbols=False, inventory=None)

    with patch.object(SpanConfig, "of", bare_config):
        bare = seconds([tree.with_markup(None) for tree in data[0]], *data[1:])
    result = {"corpus": given.folder.name, "whole": whole, "bare": bare}
    result |= {"training": whole[0] / bare[0], "parsing": whole[1] / bare[1]}
    print(json.dumps(result))
    record(given.record, result)


if __name__ == "__main__":
    main()
