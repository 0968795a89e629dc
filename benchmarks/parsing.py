"""Parsing speed, accuracy and start-up, beside peers with the same encoder.

    python benchmarks/parsing.py TREES MODEL STUDENT... [--bulk FILE] [--peers FOLDER] [--record FILE]

FOLDER holds `benepar`, `supar` and `encoder`, as `peers.py` makes them. Every parser runs in a
process of its own, from the words of TREES to written trees. Loading counts only in start-up.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from measuring import FEWPARSE, PEERS, record, run_process

import fewparse
from fewparse.trees.symbols import escape

OURS = """
import sys, time, fewparse
model, precision, trees, text, output = sys.argv[1:]
parser = fewparse.load(model, device="cpu", precision=precision, whole_trees=trees == "whole")
parser.parse("The kernels load with the first sentence.")
started = time.perf_counter()
fewparse.write_trees(parser.pipe(text, tokenized=True), output)
print(time.perf_counter() - started)
"""
# Without this, page faults would slow the peers down.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
# As on an older CPU, except for Numba's kernels.
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}
# A student that needs less than this for TREES is timed on the larger text.
TOO_FEW_SECONDS = 3

options = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
options.add_argument("trees", type=Path)
options.add_argument("models", type=Path, nargs="+")
options.add_argument("--bulk", type=Path, help="a large tokenised text, to time students on")
options.add_argument("--peers", type=Path)
options.add_argument("--record", type=Path, help="a JSON Lines file to add the results to")
given = options.parse_args()
gold, cores = fewparse.read_trees(given.trees), os.process_cpu_count()


def measure(name, command, threads=cores, start_up=None, is_peer=False, is_old=False):
    environment = {"OMP_NUM_THREADS": str(threads)} | (ALLOCATOR if is_peer else {})
    environment |= AVX2 if is_old else {}

    def timed(file):
        process = run_process(*command, file, output, environment=environment)
        return float(process.output.split()[-1]), process.peak_mb, file

    seconds, peak, file = timed(text)
    result = {"parser": name + ", AVX2" * is_old, "threads": threads}
    if not is_peer:
        result["f1"] = fewparse.score(gold, output).unlabeled.f1
    if given.bulk and seconds < TOO_FEW_SECONDS:
        seconds, peak, file = timed(given.bulk)
    result |= {"tokens_per_second": len(file.read_bytes().split()) / seconds, "peak_mb": peak}
    if start_up:
        result["start_up"] = min(run_process(*start_up).seconds for _ in range(2))
    print(json.dumps(result), flush=True)
    record(given.record, result)


def ours(model, precision="auto", trees="skeletons"):
    return [sys.executable, "-c", OURS, model, precision, trees]


with tempfile.TemporaryDirectory() as directory:
    text, one, output = (Path(directory, name) for name in ("text", "one", "output"))
    text.write_text("\n".join(escape(" ".join(tree.words)) for tree in gold), "utf-8")
    one.write_text("The old ferry left the harbour early , and the gulls followed it .", "utf-8")
    for model in given.models:
        measure(model.name, ours(model), start_up=[*FEWPARSE, "parse", model, one])
        measure(model.name, ours(model), threads=1)
        if fewparse.info(model)["function_tags"]:
            measure(f"{model.name}, whole trees", ours(model, trees="whole"))
    measure(f"{given.models[0].name}, float32", ours(given.models[0], "float32"))
    measure(given.models[0].name, ours(given.models[0]), is_old=True)
    for name in ("encoder", "benepar", "supar") if given.peers else ():
        command = [*PEERS, name, "parse", given.peers / name]
        start_up = None if name == "encoder" else [*command, one, output]
        measure(name, command, start_up=start_up, is_peer=True)
        if name == "benepar":
            measure(name, command, is_peer=True, is_old=True)
