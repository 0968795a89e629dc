"""Our own BERT, and integer products, each against the plain way."""

import shutil
import subprocess
import sys
from itertools import combinations

import pytest
import tiny
import torch
import transformers
from tokenizers import Tokenizer, models
from torch import nn

import fewparse
from fewparse import load
from fewparse.models.encoders import hub
from fewparse.models.encoders.bert import Bert
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.encoders.subwords import Subwords
from fewparse.nn import hardware
from fewparse.nn.int8 import Int8Linear, is_exact, quantize

TEXT = tiny.SAMPLE / "text.txt"
LINES = TEXT.read_text("utf-8").splitlines()
LEVELS = hardware.choose_int8_levels(torch.device("cpu"))
needs_int8 = pytest.mark.skipif(not LEVELS, reason="this CPU has no fast integer products")


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "distilbert"])
def test_our_bert_equals_that_of_transformers(tmp_path, architecture):
    reference = transformers.AutoModel.from_pretrained(
        tiny.make_encoder(tmp_path, architecture), attn_implementation="eager"
    )
    for parameter in reference.parameters():
        parameter.data = 0.3 * torch.randn_like(parameter)
    reference.save_pretrained(tmp_path)
    ours = hub.fetch(str(tmp_path), torch.float32)[0].eval()
    ids, attended = (
        torch.randint(4, 300, (2, 9)),
        (torch.arange(9) < torch.tensor([[9], [4]])).long(),
    )
    expected = hub.AnyTransformer(reference)(ids, attended)
    real = attended.flatten().bool()
    assert isinstance(ours, Bert)
    for found, (states, attention) in zip(ours(ids, attended), expected, strict=True):
        torch.testing.assert_close(found[0][real], states[real], atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(found[1][0], attention[0], atol=1e-4, rtol=1e-4)
    assert hub.fetch(str(tmp_path), torch.float32, layer_share=0.5)[0].depth == 1


def cuts_one_by_one(encoder, words):
    """Each subword's attention comes from the last window that is used for it."""
    pieces = encoder.subwords(words)
    ids = [piece for word in pieces for piece in word]
    owners = [number for number, word in enumerate(pieces) for _ in word]
    links = torch.zeros(6, len(ids), len(ids))
    for offset, first in encoder._windows(len(ids)):
        inside = ids[offset : offset + encoder._window]
        row = torch.tensor([[0, *inside, 2]])
        heads = torch.stack([a[0] for _, a in encoder.backbone(row, torch.ones_like(row))])
        mixed = torch.einsum("lmh,lhqk->mqk", encoder.cuts.head_weights, heads)[:, 1:-1, 1:-1]
        links[:, first:] = 0
        links[:, first : offset + len(inside), offset : offset + len(inside)] = mixed[
            :, first - offset :
        ]
    scores = torch.zeros(len(words) + 1, len(words) + 1)
    for start, end in combinations(range(len(words) + 1), 2):
        within = torch.tensor([start <= owner < end for owner in owners])
        leaving = links[:3, within][:, :, ~within].sum((1, 2))
        entering = links[3:, ~within][:, :, within].sum((1, 2))
        size = int(within.sum())
        scores[start, end] = (leaving + entering) @ torch.tensor([1, 2 / size**0.5, 3 / size])
    return scores


@torch.no_grad()
@pytest.mark.parametrize("architecture", ["roberta", "electra"])
def test_a_span_scores_the_attention_that_crosses_its_edges(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr("fewparse.models.encoders.pretrained._PAIRS_AT_ONCE", 10_000)
    folder = tiny.make_encoder(tmp_path, architecture)
    encoder = PretrainedEncoder(*hub.fetch(str(folder), torch.float32)).eval()
    for parameter in encoder.parameters():
        parameter.normal_(std=0.3)
    long = tuple(" ".join(LINES[:7]).split())
    assert encoder.size(long) > 70
    sentences = [long[:3], long, ("Xylophone",)]
    for words, scores in zip(sentences, encoder.with_span_scores(sentences)[1], strict=True):
        found = scores[: len(words) + 1, : len(words) + 1].triu(1)
        torch.testing.assert_close(found, cuts_one_by_one(encoder, words), atol=1e-4, rtol=1e-3)


def test_training_learns_from_attention_unless_told_not_to(train, model, tmp_path):
    assert load(model).model.encoder.cuts.head_weights.any()
    train(settings={"attention_cuts": False}, output=tmp_path / "m")
    adapted = train(encoder=None, start_from=tmp_path / "m")
    assert adapted.model.encoder.cuts is None
    assert adapted.card["settings"]["attention_cuts"] is False


def test_a_partly_cached_encoder_is_completed_from_the_hub(tiny_encoder, tmp_path, monkeypatch):
    cached = shutil.copytree(tiny_encoder, tmp_path / "c", ignore=shutil.ignore_patterns("token*"))
    real = hub._load
    monkeypatch.setattr(hub, "_load", lambda name, dtype: real(str(cached), dtype))
    monkeypatch.setattr(
        hub, "download", lambda *_: shutil.copytree(tiny_encoder, cached, dirs_exist_ok=True)
    )
    assert len(set(hub.fetch("owner/name", torch.float32)[1](["the", "ferry"]))) == 2


def test_a_word_is_never_a_control_token_of_a_unigram_model():
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0.0), ("<s>", 0.0), ("a", -1.0)], 0, False))
    tokenizer.add_special_tokens(["<unk>", "<s>"])
    assert 1 not in Subwords(tokenizer, 0)(["<s>"])[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_quantizing_is_a_hadamard_turn_and_a_rounding(dtype):
    rows = torch.randn(5, 48, generator=torch.Generator().manual_seed(0)).to(dtype)
    rows[0], rows[1, 7] = 0, 1e4
    turn = torch.tensor([[1.0, 1], [1, -1]])
    turn = turn.kron(turn).kron(turn).kron(turn).kron(torch.eye(3)) / 4
    codes, scales = quantize(rows)
    error = (codes - 128.0) * scales[:, None] - rows.float() @ turn
    assert (error.abs() <= 0.51 * scales[:, None] + 1e-20).all()
    assert ((codes - 128.0).abs().amax(1) == 127)[1:].all()


@needs_int8
def test_integer_products_and_their_gradients_are_near_the_exact_ones():
    torch.manual_seed(0)
    exact, rows = nn.Linear(256, 64).requires_grad_(False), torch.randn(7, 256)
    rows[:, 3] = 30
    rows.requires_grad_()
    layer, direction = Int8Linear(exact, LEVELS), torch.randn(7, 64)
    fast, slow = layer(rows), exact(rows)
    gradients = [torch.autograd.grad(values, rows, direction)[0] for values in (fast, slow)]
    for found, expected in [(fast, slow), gradients]:
        assert 0 < (found - expected).norm() < 0.03 * expected.norm()
    assert torch.equal(layer(torch.cat([rows[:1], 100 * rows]))[0], fast[0])


@needs_int8
def test_integer_products_do_not_overflow_with_only_avx2(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    levels = hardware.choose_int8_levels(torch.device("cpu"))
    program = f"""
import torch
from fewparse.nn.int8 import Int8Linear
exact, rows = torch.nn.Linear(64, 16).requires_grad_(False), torch.zeros(40, 64)
# After the turn, every weight and every activation is as large as can be.
rows[:, :4] = exact.weight.zero_()[:, :4] = 1
torch.testing.assert_close(Int8Linear(exact, {levels})(rows), exact(rows))
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_older_name_of_onednns_limit_counts_too(monkeypatch):
    monkeypatch.setenv("DNNL_MAX_CPU_ISA", "AVX2")
    assert hardware.choose_dtype(torch.device("cpu")) == torch.float32
    assert hardware.choose_int8_levels(torch.device("cpu")) <= 63


def test_a_torch_without_the_integer_operators_uses_floats(monkeypatch):
    monkeypatch.setattr(hardware, "is_exact", is_exact.__wrapped__)
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert hardware.choose_int8_levels(torch.device("cpu")) == 0


@needs_int8
def test_a_model_trained_in_integers_reloads_the_same_and_is_near_float32(train, tmp_path):
    parser = train(precision="int8", settings={"steps": 60}, output=tmp_path / "m")
    fast = list(load(tmp_path / "m", device="cpu").pipe(LINES[:60], window=1))
    assert [tree.spans for tree in parser.pipe(LINES[:60])] == [tree.spans for tree in fast]
    exact = load(tmp_path / "m", device="cpu", precision="float32").pipe(LINES[:60])
    assert fewparse.score(exact, fast).unlabeled.f1 > 90


def test_parsing_imports_neither_transformers_nor_sympy(model):
    program = "import sys, fewparse; fewparse.load(sys.argv[1]).parse('A b'); "
    program += "sys.exit('transformers' in sys.modules or 'sympy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, model], check=True)
