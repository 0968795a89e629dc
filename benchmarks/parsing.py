"""Parsing speed, accuracy and start-up, beside benepar and SuPar with the same encoder.

    python benchmarks/parsing.py TREES MODEL... [--bulk FILE] [--peers FOLDER] [--record FILE]

FOLDER holds the peers' models, `benepar` and `supar`, as `peers.py` trains them. Every parser runs
in a process of its own, from the words of TREES to written trees. Loading counts only in start-up.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from measuring import FEWPARSE, PEERS, best_seconds, record, run_process

import fewparse
from fewparse.trees.symbols import escape

AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}
OURS = """
import sys, time, fewparse
model, precision, text, output = sys.argv[1:]
parser = fewparse.load(model, device="cpu", precision=precision)
parser.parse("The kernels load with the first sentence.")
started = time.perf_counter()
fewparse.write_trees(parser.pipe(text, tokenized=True), output)
print(time.perf_counter() - started)
"""


def matrix_rate():
    """Integer operations a second on one core, for a feed-forward layer's product alone."""
    import torch

    torch.set_num_threads(1)
    packed = torch.ops.onednn.qlinear_prepack(torch.ones(3072, 768, dtype=torch.int8), None)
    operands = (torch.ones(1024, 768, dtype=torch.uint8), 1.0, 128, packed, torch.ones(3072))
    rest = (torch.zeros(1, dtype=torch.long), None, 1.0, 0, torch.float32, "none", [], "")
    seconds = best_seconds(lambda: torch.ops.onednn.qlinear_pointwise(*operands, *rest), 30)
    return 2 * 1024 * 768 * 3072 / seconds


def encoder_operations(folder, gold):
    model = fewparse.load(folder, device="cpu", precision="float32").model
    weights = sum(p.numel() for p in model.encoder.backbone.layers.parameters() if p.ndim == 2)
    return 2 * weights * sum(model.size(tree.words) for tree in gold)


options = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
options.add_argument("trees", type=Path)
options.add_argument("models", type=Path, nargs="+", help="the default model first, then students")
options.add_argument("--bulk", type=Path, help="a large tokenised text, to time students on")
options.add_argument("--peers", type=Path)
options.add_argument("--record", type=Path, help="a JSON Lines file to add the results to")
given = options.parse_args()
gold = fewparse.read_trees(given.trees)
tokens, cores = sum(map(len, gold)), os.cpu_count()

with tempfile.TemporaryDirectory() as directory:
    text, one, output = (Path(directory, name) for name in ("text", "one", "output"))
    text.write_text("\n".join(escape(" ".join(tree.words)) for tree in gold), "utf-8")
    one.write_text("The old ferry left the harbour early , and the gulls followed it .", "utf-8")

    def measure(name, model, command, threads=cores, limits=None, start_up=None):
        environment = {"OMP_NUM_THREADS": str(threads)} | (limits or {})
        process = run_process(*command, text, output, environment=environment)
        files = list(model.iterdir()) if model.is_dir() else [model]
        result = {
            "parser": name,
            "threads": threads,
            "avx2_only": limits == AVX2,
            "tokens_per_second": tokens / float(process.output.split()[-1]),
            "f1": fewparse.score(gold, output).unlabeled.f1,
            "peak_mb": process.peak_mb,
            "disk_mb": sum(file.stat().st_size for file in files) / 1e6,
        }
        if given.bulk and model in given.models[1:]:
            bulk = run_process(*command, given.bulk, output, environment=environment)
            words = len(given.bulk.read_text("utf-8").split())
            result["tokens_per_second_on_trees"] = result["tokens_per_second"]
            result |= {"tokens_per_second": words / float(bulk.output), "peak_mb": bulk.peak_mb}
        if start_up:
            result["start_up"] = min(run_process(*start_up).seconds for _ in range(2))
        print(json.dumps(result), flush=True)
        record(given.record, result)
        return result

    def ours(model, precision="auto"):
        return [sys.executable, "-c", OURS, model, precision]

    for model in given.models:
        measure(model.name, model, ours(model), start_up=[*FEWPARSE, "parse", model, one])
        alone = measure(model.name, model, ours(model), threads=1)
        if model == given.models[0]:
            achieved = encoder_operations(model, gold) * alone["tokens_per_second"] / tokens
            print(
                f"{achieved / 1e9:.0f} of {matrix_rate() / 1e9:.0f} G integer operations a second"
            )
            measure(model.name, model, ours(model), limits=AVX2)
            measure(f"{model.name}, float32", model, ours(model, "float32"))
    peers = {
        name: [*PEERS, name, "parse", given.peers / name]
        for name in ("benepar", "supar")
        if given.peers
    }
    # Without this, page faults would slow the peers down.
    allocator = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
    os.environ |= allocator
    speeds = {
        name: measure(name, given.peers / name, command, start_up=[*command, one, output])
        for name, command in peers.items()
    }
    if peers:
        fastest = max(speeds, key=lambda name: speeds[name]["tokens_per_second"])
        measure(fastest, given.peers / fastest, peers[fastest], limits=AVX2)
        measure(fastest, given.peers / fastest, peers[fastest], threads=1)
