"""Peers with RoBERTa base. Run this in their own environment, which `make peers` builds.

    python benchmarks/peers.py benepar|supar|encoder train MODEL TREES [UPDATES]
    python benchmarks/peers.py benepar|supar|encoder parse MODEL TOKENIZED_TEXT OUTPUT

Each prints the seconds that the work took, without imports, loading and saving. The parsers get 300
updates of about four trees. `encoder` is no parser, but a bound on one: 11 layers in ONNX Runtime's
8-bit integers, with nothing above them. All work in batches of about 800 subwords.
"""

import os
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ |= {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "TQDM_DISABLE": "1"}
warnings.simplefilter("ignore")

import nltk  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402

ENCODER, RATE, PARSING_BATCH = "FacebookAI/roberta-base", 5e-5, 800
peer, action, model, file, *rest = sys.argv[1:]
UPDATES = int(rest[0]) if action == "train" and rest else 300


def optimizer_for(model, encoder):
    groups = [
        {"params": parameter, "lr": RATE * (1 if name.startswith(encoder) else 20)}
        for name, parameter in model.named_parameters()
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    return optimizer, transformers.get_linear_schedule_with_warmup(
        optimizer, UPDATES // 10, UPDATES
    )


class Example:
    def __init__(self, words, tree=None):
        self.words, self.tree, self.space_after = words, tree, [True] * len(words)

    def leaves(self):
        return self.words

    def pos(self):
        return [(word, "XX") for word in self.words]


def train_benepar(model, file):
    from benepar import decode_chart, nkutil, parse_chart

    trees = list(map(nltk.Tree.fromstring, Path(file).read_text("utf-8").splitlines()))
    sizes = {"d_model": 1024, "d_label_hidden": 256, "force_root_constituent": True}
    parts = {"use_chars_lstm": False, "use_encoder": False, "predict_tags": False}
    settings = nkutil.HParams(use_pretrained=True, pretrained_model=ENCODER, **sizes, **parts)
    parser = parse_chart.ChartParser(
        {}, decode_chart.ChartDecoder.build_vocab(trees), None, settings
    )
    optimizer, schedule = optimizer_for(parser.train(), "pretrained_model")
    examples, started = [Example(tree.leaves(), tree) for tree in trees], time.perf_counter()
    for _ in range(UPDATES):
        for _, batch in parser.encode_and_collate_subbatches(random.sample(examples, 4), 2000):
            parser.compute_loss(batch).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    print(time.perf_counter() - started)
    torch.save({"config": parser.config, "state_dict": parser.state_dict()}, model)


def load_benepar(model):
    from benepar import parse_chart

    parser = parse_chart.ChartParser.from_trained(model)
    return lambda sentences: parser.parse(
        list(map(Example, sentences)), subbatch_max_tokens=PARSING_BATCH
    )


def train_supar(model, file):
    from supar import CRFConstituencyParser
    from supar.utils import Dataset

    settings = {"encoder": "bert", "bert": ENCODER, "feat": [], "embed": None, "build": True}
    settings |= {"mbr": True, "clip": 5.0, "update_steps": 1}
    parser = CRFConstituencyParser.build(model, train=file, **settings)
    parser.optimizer, parser.scheduler = optimizer_for(parser.model, "encoder")
    loader = Dataset(parser.transform, file).build(100, 4, True).loader
    started = time.perf_counter()
    for _ in range(max(1, UPDATES // len(loader))):
        parser._train(loader)
    print(time.perf_counter() - started)
    parser.save(model)


def load_supar(model):
    from supar import Parser

    parser = Parser.load(model)
    options = {"batch_size": PARSING_BATCH, "buckets": 32, "verbose": False}
    return lambda sentences: [found.trees for found in parser.predict(sentences, **options)]


def export_encoder(model, _):
    from onnxruntime.quantization import quantize_dynamic

    options = {"num_hidden_layers": 11, "add_pooling_layer": False, "attn_implementation": "eager"}
    network = transformers.AutoModel.from_pretrained(ENCODER, return_dict=False, **options).eval()
    names, ids = ["input_ids", "attention_mask"], torch.zeros(2, 8, dtype=torch.long)
    axes = dict.fromkeys(names, {0: "batch", 1: "position"})  # noqa: RUF024
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder, "exact.onnx")
        torch.onnx.export(
            network, (ids, ids + 1), exact, input_names=names, dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(exact, model)


def load_encoder(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model, options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)

    def encode(sentences):
        rows = sorted(tokenizer([" ".join(words) for words in sentences]).input_ids, key=len)
        while rows:
            count = max(1, PARSING_BATCH // len(rows[-1]))
            # Padding would be wasted work, so a batch has rows of nearly one length.
            batch = [row for row in rows[-count:] if len(row) >= 0.9 * len(rows[-1])]
            del rows[-len(batch) :]
            session.run(None, dict(tokenizer.pad({"input_ids": batch}, return_tensors="np")))
        return []

    return encode


random.seed(0)
torch.manual_seed(0)
torch.distributions.Distribution.arg_constraints = {}
transformers.logging.set_verbosity_error()
if action == "train":
    {"benepar": train_benepar, "supar": train_supar, "encoder": export_encoder}[peer](model, file)
else:
    parse = {"benepar": load_benepar, "supar": load_supar, "encoder": load_encoder}[peer](model)
    lines = [line.split(" ") for line in Path(file).read_text("utf-8").splitlines()]
    started = time.perf_counter()
    written = [tree.pformat(margin=sys.maxsize) for tree in parse(lines)]
    print(time.perf_counter() - started)
    Path(rest[0]).write_text("\n".join(written), "utf-8")
