"""Training throughput of each model at its published size, against its slow twin in the tests.

    python benchmarks/models.py TREES [NAME...] [--no-twins] [--device cuda]

Only the words of TREES are used: the sentences of 2 to 40 tokens (20 for DIORA), in batches of one
length. An update is the forward and backward pass, clipping and Adam, on one thread.
On a GPU, the comparison is with the same model when its updates are not replayed.
"""

import argparse
import random
import sys
import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from measuring import record

import fewparse
from fewparse.models import find_model_class
from fewparse.models.encoders.partitioned import PartitionedEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.nn.hardware import choose_dtype
from fewparse.nn.learner import TextLearner, set_training_dtype
from fewparse.text.vocabulary import Vocabulary
from fewparse.training.loop import update

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import twins

# The model, its settings, the batch size and the longest sentence.
CASES = {
    "compound-pcfg": ("compound-pcfg", {"encoder_width": 512}, 4, 40),
    "neural-pcfg": ("neural-pcfg", {}, 4, 40),
    "diora-200": ("diora", {"composition": "mlp", "width": 200}, 32, 20),
    "diora-400": ("diora", {"composition": "mlp", "width": 400}, 32, 20),
    "on-lstm-400": ("on-lstm", {"embedding_width": 400, "hidden_width": 400}, 20, 40),
    "on-lstm-1150": ("on-lstm", {"embedding_width": 400, "hidden_width": 1150}, 20, 40),
    "prpn-400": ("prpn", {"hidden_width": 400}, 64, 40),
    "span-2x1024": ("span", {}, 32, 40),
}


def make_batches(trees, size, longest, count):
    """Batches whose lengths are spread like the corpus's."""
    by_length = defaultdict(list)
    for tree in trees:
        by_length[len(tree)].append(tree)
    lengths = sorted(len(tree) for tree in trees if 2 <= len(tree) <= longest)
    chosen = [lengths[(2 * index + 1) * len(lengths) // (2 * count)] for index in range(count)]
    return [
        random.Random(index).choices(by_length[length], k=size)
        for index, length in enumerate(chosen)
    ]


def make_model(kind, settings, vocabulary):
    if kind == "span":
        encoder = PartitionedEncoder(vocabulary, torch.randn(len(vocabulary), 300), 1024, 2)
        return SpanModel(
            SpanConfig([[""]], [], True, "margin", dropout=0, scorer="difference"), encoder
        )
    network = find_model_class(kind)
    model = network(network.settings_class.checked(settings), vocabulary)
    model.load_state_dict({"vectors": torch.randn(len(vocabulary), 256)}, strict=False)
    return model


def sentences_per_second(step, batches, warm_up=1):
    for batch in batches * warm_up:
        step(batch)
    started = time.perf_counter()
    for batch in batches:
        step(batch)
    return sum(map(len, batches)) / (time.perf_counter() - started)


def make_step(model, precision="auto"):
    set_training_dtype(model.train(), choose_dtype(model.device, precision))
    optimizer = torch.optim.Adam(
        [p for p in model.parameters() if p.requires_grad], 1e-4, fused=True
    )
    return partial(update, model, optimizer=optimizer, clip=3.0)


def use_twin(model):
    """The span twin has no decoder, so its loss is only the sum of its scores."""
    twin = twins.LOSSES.get(model.kind, twins.paper_span_scores)
    model.eval().loss = lambda trees: sum(twin(model, tree.words).sum() for tree in trees)


def on_gpu(model, batches):
    step = make_step(model)
    plain = sentences_per_second(step, batches)
    with model.replaying() if isinstance(model, TextLearner) else nullcontext():
        fast = sentences_per_second(step, batches, warm_up=3)
    return fast, plain


def load_corpus(path):
    trees = [
        replace(t, tags=None)
        for t in fewparse.convert(fewparse.read_trees(path), labels=False, unaries=False)
    ]
    return trees, Vocabulary().fitted((tree.words for tree in trees), 10_000, 1)


if __name__ == "__main__":
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    options.add_argument("trees")
    options.add_argument("names", nargs="*", default=CASES)
    options.add_argument("--no-twins", action="store_true")
    options.add_argument("--device", default="cpu")
    options.add_argument("--record", type=Path, help="a JSON Lines file for a GPU's results")
    arguments = options.parse_intermixed_args()
    torch.set_num_threads(1)
    trees, vocabulary = load_corpus(arguments.trees)
    print("model            batch  sentences/s  slower")
    for name in arguments.names:
        kind, settings, size, longest = CASES[name]
        model = make_model(kind, settings, vocabulary).to(arguments.device)
        batches = make_batches(trees, size, longest, 6)
        if model.device.type == "cuda":
            fast, slow = on_gpu(model, batches)
            speeds = {"model": name, "batch": size, "replayed": fast, "plain": slow}
            record(arguments.record, speeds | {"gpu": torch.cuda.get_device_name(model.device)})
        else:
            step = make_step(model)
            fast, slow = sentences_per_second(step, batches), None
            if not arguments.no_twins:
                use_twin(model)
                slow = sentences_per_second(step, make_batches(trees, 1, longest, 3))
        beside = "" if slow is None else f" {slow:>7.1f}"
        print(f"{name:<16} {size:>5} {fast:>12.1f}{beside}", flush=True)
