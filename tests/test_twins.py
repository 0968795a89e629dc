import random
from functools import cache
from itertools import product

import pytest
import tiny
import torch
import twins
from twins import assert_same_value_and_gradients

from fewparse import Tree, ensemble, score
from fewparse import train as train_parser
from fewparse.models import find_model_class
from fewparse.models.encoders.partitioned import PartitionedEncoder
from fewparse.models.induction.distances import split_by_distance
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.text.vocabulary import Vocabulary
from fewparse.training.windows import running_batches

SENTENCES = [
    ["a", "b", "c", "d", "e", "f"],
    ["f", "a", "a", "c", "b", "e"],
    ["c", "d"],
    ["e", "a", "b"],
]
VOCABULARY = Vocabulary().fitted(SENTENCES, 100, 1)


def build(kind, **settings):
    torch.manual_seed(0)
    network = find_model_class(kind)
    model = network(
        network.settings_class.checked(tiny.INDUCED[kind] | settings), VOCABULARY
    ).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def trainable(model):
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {}) for kind in tiny.INDUCED),
        ("prpn", {"soft_gates": True, "slots": 15}),
        ("diora", {"composition": "mlp", "loss": "margin"}),
        ("diora", {"composition": "tree-lstm"}),
    ],
)
def test_losses_and_gradients_equal_the_equations(kind, settings, monkeypatch):
    model = build(kind, **settings)
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    batches = (
        [SENTENCES[:2], SENTENCES[2:3], SENTENCES[3:]] if model.needs_equal_lengths else [SENTENCES]
    )
    fast = sum(model.surprise(batch)[0] for batch in batches)
    slow = sum(twins.LOSSES[kind](model, words) for words in SENTENCES)
    assert_same_value_and_gradients(fast / 20, slow / 20, trainable(model))


def test_running_text_is_read_as_if_it_were_never_cut():
    no_noise = dict.fromkeys(
        [f"{name}_dropout" for name in ("word", "input", "layer", "output", "weight")], 0
    )
    model = build(
        "on-lstm",
        running_text=True,
        batch_size=2,
        activation_penalty=0,
        change_penalty=0,
        **no_noise,
    )
    batches = running_batches(SENTENCES * 12, 2, random.Random(0))
    rows = [
        [batches[0][row].words[0], *(w for batch in batches for w in batch[row].words[1:])]
        for row in (0, 1)
    ]
    assert (len(batches), rows[0][:8]) == (2, [*"abcdef\nf"])
    in_windows = sum(model.train().surprise([tree.words for tree in batch])[0] for batch in batches)
    for layer in model.layers:
        layer.carried.zero_()
    torch.testing.assert_close(in_windows, model.surprise(rows)[0])


def test_the_papers_span_scores_equal_the_equations():
    torch.manual_seed(0)
    encoder = PartitionedEncoder(VOCABULARY, torch.randn(len(VOCABULARY), 5), width=12, layers=2)
    model = SpanModel(SpanConfig([[""]], [], True, scorer="difference"), encoder).eval()
    fast = model(SENTENCES)[0][3, :4, :4].triu(1)
    used = [p for name, p in model.named_parameters() if p.requires_grad and "label" not in name]
    assert_same_value_and_gradients(fast, twins.paper_span_scores(model, SENTENCES[3]), used)


@cache
def binary_trees(i, j):
    """Every binary tree, as a map from each span to its split."""
    if j - i == 1:
        return [{}]
    halves = ((k, product(binary_trees(i, k), binary_trees(k, j))) for k in range(i + 1, j))
    return [{(i, j): k, **left, **right} for k, pairs in halves for left, right in pairs]


def wide(brackets):
    return {(start, end) for start, end in brackets if end - start > 1}


@pytest.mark.parametrize("kind", ["neural-pcfg", "compound-pcfg", "simple-pcfg"])
@torch.no_grad()
def test_grammars_agree_with_enumeration(kind):
    model, trees = build(kind), binary_trees(0, 6)
    ids = model.encode(SENTENCES[:2])[0]
    grammar, _ = model.grammar(ids, sample=False)
    *rules, _ = twins.pcfg_rules(model, SENTENCES[1])
    sums, bests = (
        torch.stack(
            [
                twins.pcfg_inside(*rules, lambda i, j, tree=tree: [tree[i, j]], total)
                for tree in trees
            ]
        )
        for total in (torch.logsumexp, torch.amax)
    )
    marginals = torch.zeros(7, 7)
    for tree, probability in zip(trees, sums.softmax(0), strict=True):
        marginals[tuple(zip(*tree, strict=True))] += probability
    torch.testing.assert_close(grammar.log_likelihood()[1], sums.logsumexp(0))
    torch.testing.assert_close(grammar.span_marginals()[1], marginals)
    assert wide(grammar.viterbi(1)) == set(trees[bests.argmax()])
    assert wide(model.brackets(ids)[1]) == set(
        max(trees, key=lambda tree: sum(marginals[span] for span in tree))
    )


@torch.no_grad()
def test_diora_decodes_the_tree_of_best_splits():
    model = build("diora")
    inside, _ = twins.diora_charts(model, VOCABULARY.encode(SENTENCES[0]))

    def value(tree):
        return sum(inside(i, j)[2][k - i - 1] - inside(i, j)[2].max() for (i, j), k in tree.items())

    assert wide(model.brackets(model.encode(SENTENCES[:2])[0])[0]) == set(
        max(binary_trees(0, 6), key=value)
    )


@torch.no_grad()
def test_on_lstm_parses_with_its_second_layer():
    model = build("on-lstm")
    states, _ = twins.on_lstm_layer(
        model.layers[0], model.embedding[twins.with_boundaries(model, SENTENCES[0])]
    )
    distances = torch.stack(twins.on_lstm_layer(model.layers[1], states)[1][1:-1])
    assert model.brackets(model.encode(SENTENCES[:1])[0]) == [
        split_by_distance(distances, "reference")
    ]


@pytest.mark.parametrize(("decoder", "reached"), [("reference", 13), ("unbiased", 14)])
def test_only_the_unbiased_decoder_reaches_every_tree(decoder, reached):
    found = {frozenset(split_by_distance(gaps, decoder)) for gaps in product(range(5), repeat=5)}
    assert len(found) == reached
    assert found <= set(map(frozenset, binary_trees(0, 5)))


@pytest.mark.parametrize("seed", range(10))
def test_an_ensemble_has_the_highest_mean_f1(seed):
    rng, trees = random.Random(seed), binary_trees(0, 6)
    systems = [
        {span for span in rng.choice(trees) if rng.random() < 0.8} - {(0, 6)} for _ in range(4)
    ]

    def mean_f1(spans):
        return sum(2 * len(system & set(spans)) / (len(system) + 4) for system in systems)

    (average,) = ensemble([[Tree.from_spans("abcdef", system)] for system in systems])
    assert len(average.spans) == 5
    assert mean_f1([span[:2] for span in average.spans]) == pytest.approx(max(map(mean_f1, trees)))


def sample_sentence(rng):
    """S -> NP VP, VP -> V NP, and an NP is a name or a determiner and a noun."""

    def noun_phrase():
        return (
            f"({rng.choice(['a', 'the'])} {rng.choice(['cat', 'dog', 'hen'])})"
            if rng.random() < 0.6
            else "Ann"
        )

    def verb_phrase(depth):
        if depth < 2 and rng.random() < 0.3:
            return f"({rng.choice(['says', 'thinks'])} ({noun_phrase()} {verb_phrase(depth + 1)}))"
        return (
            rng.choice(["sleeps", "runs"])
            if rng.random() < 0.4
            else f"({rng.choice(['sees', 'likes'])} {noun_phrase()})"
        )

    return Tree.from_string(f"({noun_phrase()} {verb_phrase(0)})", "unlabeled")


@pytest.mark.parametrize("kind", ["neural-pcfg", "compound-pcfg", "simple-pcfg"])
def test_pcfgs_recover_a_small_grammar(kind):
    rng = random.Random(0)
    gold = [sample_sentence(rng) for _ in range(600)]
    settings = tiny.INDUCED[kind] | {"nonterminals": 5, "preterminals": 10, "symbol_width": 32}
    settings |= {"epochs": 4, "learning_rate": 0.01}
    # Most starts end in a local optimum.
    parsers = (
        train_parser(text=gold, model=kind, settings=settings, seed=seed, precision="float32")
        for seed in range(20)
    )
    assert any(score(gold, parser.pipe(gold)).unlabeled.f1 > 95 for parser in parsers)
