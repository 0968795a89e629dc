"""Parsing speed against a plain float32 forward pass of the same encoder.

    python benchmarks/parsing.py MODEL TREES

Both get the words of TREES and the same threads. The plain pass has them tokenised beforehand and
sorted into batches of 32; parsing includes subwords, charts, labels and writing the trees.
"""

import sys
import tempfile
from pathlib import Path

import torch
import transformers
from measuring import FEWPARSE, best_seconds, run_process

import fewparse

folder, sentences = sys.argv[1], [tree.words for tree in fewparse.read_trees(sys.argv[2])]
parser = fewparse.load(folder, device="cpu")
transformers.logging.set_verbosity_error()
tokenizer = transformers.AutoTokenizer.from_pretrained(parser.card["pretraining"])
encoder = transformers.AutoModel.from_pretrained(parser.card["pretraining"], dtype=torch.float32)
lines = sorted(map(" ".join, sentences), key=lambda line: len(tokenizer(line).input_ids))
batches = [
    tokenizer(lines[i : i + 32], padding=True, return_tensors="pt")
    for i in range(0, len(lines), 32)
]


@torch.inference_mode()
def forward():
    for batch in batches:
        encoder(**batch)


tokens = sum(map(len, sentences))
ours = best_seconds(lambda: [str(tree) for tree in parser.pipe(sentences)], 1)
plain = best_seconds(forward, 1)
print(f"{len(sentences):,} sentences, {tokens:,} tokens, {torch.get_num_threads()} threads")
print(f"Parser.pipe          {tokens / ours:>7,.0f} tokens/s, {plain / ours:.1f}x")
print(f"float32 forward pass {tokens / plain:>7,.0f} tokens/s")
with tempfile.TemporaryDirectory() as directory:
    for chosen in (lines[len(lines) // 2 :][:1], lines):
        Path(directory, "text").write_text("\n".join(chosen), "utf-8")
        result = run_process(*FEWPARSE, "parse", folder, Path(directory, "text"), "--tokenized")
        print(f"fewparse parse, {len(chosen):,} lines: {result.seconds:.1f} s")
