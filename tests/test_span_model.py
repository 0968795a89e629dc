import numpy as np
import pytest
import tiny
import torch
import transformers
from torch import nn
from twins import all_trees, assert_same_value_and_gradients

from fewparse import Tree, load, read_trees
from fewparse.models.encoders import hub
from fewparse.models.encoders.adapters import add_adapters, merge_adapters
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span import all_spans, biaffine
from fewparse.models.span.losses import crf_loss, margin_loss
from fewparse.nn.dropout import Dropout

GOLD = [(0, 4, 1), (0, 1, 2), (1, 3, 0)]


def loss_inputs(seed):
    torch.manual_seed(seed)
    scores, logits = (
        2 * torch.randn(shape, requires_grad=True) for shape in [(1, 5, 5), (5, 5, 3)]
    )
    gold = torch.tensor([(0, *span) for span in GOLD])
    return (
        scores,
        logits,
        (scores, torch.tensor([4]), gold[:, :3], logits[gold[:, 1], gold[:, 2]], gold[:, 3]),
    )


@pytest.mark.parametrize("cost", [0.0, 1.0])
def test_crf_loss_equals_a_sum_over_all_trees(cost):
    scores, logits, arguments = loss_inputs(0)
    trees = torch.from_numpy(all_trees(4))
    is_gold = torch.zeros(5, 5, dtype=torch.bool)
    gold_score = 0
    for start, end, label in GOLD:
        is_gold[start, end] = True
        gold_score += scores[0, start, end] + logits[start, end].log_softmax(0)[label]
    totals = (trees * scores).sum((1, 2)) + cost * (trees != is_gold).sum((1, 2))
    slow = totals.logsumexp(0) - gold_score
    fast = crf_loss(*arguments[:2], is_gold[None].float(), *arguments[3:], cost=cost)
    assert_same_value_and_gradients(fast, slow, [scores, logits])


@pytest.mark.parametrize("seed", range(20))
def test_margin_loss_equals_label_aware_cky(seed):
    scores, logits, arguments = loss_inputs(seed)
    labeled = scores[0, :, :, None] + logits - logits.amax(2, keepdim=True)
    with_empty = torch.cat([labeled, torch.zeros(5, 5, 1)], 2)
    answers = {(start, end): label for start, end, label in GOLD}

    def best(start, end):
        node = (with_empty[start, end] + (torch.arange(4) != answers.get((start, end), 3))).max()
        return node + max((best(start, k) + best(k, end) for k in range(start + 1, end)), default=0)

    slow = best(0, 4) - sum(labeled[span] for span in GOLD)
    assert_same_value_and_gradients(margin_loss(*arguments), slow, [scores, logits])


def test_scoring_spans_in_blocks_changes_nothing(monkeypatch):
    torch.manual_seed(0)
    network, words = (
        biaffine.BiaffineScorer(8, 3, dropout=0, edge_width=16),
        torch.randn(2, 9, 8, requires_grad=True),
    )
    whole = network(words, torch.tensor([9, 4]), torch.float32)[0].triu(1)
    monkeypatch.setattr(all_spans, "_SPANS_AT_ONCE", 40)
    blocks = network(words, torch.tensor([9, 4]), torch.float32)[0].triu(1)
    assert_same_value_and_gradients(blocks, whole, [words])


@pytest.mark.parametrize("along", [None, 1])
def test_dropout_keeps_the_mean(along):
    torch.manual_seed(0)
    dropped = Dropout(0.25, along)(torch.ones(101, 3, 199))
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)
    assert torch.equal(dropped[:, 0], dropped[:, 1]) == (along == 1)


def test_merging_adapters_keeps_the_function():
    torch.manual_seed(0)
    network, inputs = nn.Sequential(nn.Linear(5, 4)), torch.randn(2, 3, 5)
    plain = network(inputs)
    add_adapters(network, rank=2)
    nn.init.normal_(network[0].up)
    adapted = network(inputs)
    merge_adapters(network)
    torch.testing.assert_close(network(inputs), adapted)
    assert not torch.allclose(adapted, plain)


def test_word_vectors_equal_those_of_one_window_at_a_time(tiny_encoder):
    backbone, subwords = hub.fetch(str(tiny_encoder), torch.float32)
    encoder = PretrainedEncoder(backbone, subwords).eval()
    reference = transformers.AutoModel.from_pretrained(tiny_encoder)
    long = (tiny.SAMPLE / "text.txt").read_text().split()[:90]
    for words, vectors in zip([long, long[:3]], encoder([long, long[:3]]), strict=True):
        pieces = subwords(words)
        ids = [piece for word in pieces for piece in word]

        def state(position, ids=ids):
            # Windows of 62 subwords start every 48, and each but the first yields 7 to the last.
            offset = 48 * max(0, min((position - 7) // 48, -((62 - len(ids)) // 48)))
            row = torch.tensor([[0, *ids[offset : offset + 62], 2]])
            layers = reference(row, output_hidden_states=True).hidden_states[1:]
            return nn.functional.layer_norm(torch.cat(layers)[:, 1 + position - offset], [32]).mean(
                0
            )

        ends = np.cumsum([len(word) for word in pieces])
        expected = [
            (state(end - len(word)) + state(end - 1)) / 2
            for end, word in zip(ends, pieces, strict=True)
        ]
        torch.testing.assert_close(
            vectors[: len(words)], torch.stack(expected), atol=1e-4, rtol=1e-4
        )


@pytest.mark.parametrize("kind", ["bytes", "pieces"])
def test_subwords_are_those_of_running_text(tmp_path, kind):
    _, subwords = hub.fetch(str(tiny.make_encoder(tmp_path, tokenizer=kind)), torch.float32)
    pieces = subwords(["the", "river", ",", "<s>", "\u200b", "x" * 5000])
    assert pieces[0] == tuple(subwords.tokenizer.encode(" the", add_special_tokens=False).ids)
    assert pieces[2] == (subwords.tokenizer.token_to_id(","),)
    assert 0 not in pieces[3]
    assert all(1 <= len(word) <= 12 for word in pieces)


@pytest.mark.parametrize(
    "architecture", ["bert", "distilbert", "albert", "modernbert", "gpt2", "t5"]
)
def test_other_architectures_train_and_reload(train, tmp_path, architecture):
    encoder = tiny.make_encoder(tmp_path / "encoder", architecture, "pieces")
    parser = train(encoder=encoder, output=tmp_path / "model")
    sentence = "A \u200b word . " * 30
    assert load(tmp_path / "model", precision="float32").parse(sentence) == parser.parse(sentence)


@pytest.mark.parametrize("loss", ["crf", "margin"])
def test_labels_chains_and_tags_are_learned(train, loss):
    trees = read_trees(tiny.SAMPLE / "train.trees")[4:8]
    settings = {
        "steps": 500,
        "substitution": 0,
        "dropout": 0,
        "loss": loss,
        "batch_size": 100,
        "learning_rate": 0.01,
    }
    parsed = list(train(trees, settings).pipe(trees))
    assert [Tree(tree.words, tree.spans, tree.tags) for tree in parsed] == trees
    assert all((tree.probabilities is None) == (loss == "margin") for tree in parsed)
