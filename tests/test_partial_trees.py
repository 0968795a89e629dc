import json
import random

import pytest
import tiny
import torch
from twins import all_trees

import fewparse
from fewparse import FewparseError, InputError, Tree, format_tree, load, read_trees
from fewparse.models.span.decoding import calibrated, constraint_mask
from fewparse.models.span.losses import crf_loss

TREES = read_trees(tiny.SAMPLE / "train.trees")
PARTIAL = Tree(("the", "old", "ferry", "left")).constrained([(0, 3, "NP"), (1, 3)])


@pytest.mark.parametrize("to", ["ptb", "indented", "no-tags", "square", "square-no-tags", "jsonl"])
@pytest.mark.parametrize("tree", [PARTIAL, Tree(("gulls", "followed")).constrained()])
def test_a_partial_tree_stays_partial_in_a_file(write, to, tree):
    assert read_trees(write("trees", format_tree(tree, to))) == [tree]


@pytest.mark.parametrize("count", [1, 70])
def test_untagged_partial_trees_mix_with_tagged_ones(write, count):
    lines = [*map(str, TREES[:count]), format_tree(PARTIAL, "no-tags")]
    assert read_trees(write("trees", "\n".join(lines))) == [*TREES[:count], PARTIAL]
    with pytest.raises(InputError, match="could be a word"):
        read_trees(write("trees", "(PARTIAL (a b) c)"), notation="unlabeled")


def test_a_partial_tree_is_never_taken_for_a_flat_one(run, write):
    path = write("partial.trees", f"{TREES[0]}\n{PARTIAL}\n")
    for command in (
        ["score", path, path],
        ["augment", path],
        ["baseline", "random", path],
        ["estimate", path],
    ):
        assert "partial.trees:2: this tree is partial" in run(*command).stderr
    for options in (["--to", "unlabeled"], ["--to", "latex"], ["--binarize"]):
        assert "partial tree" in run("convert", path, *options).stderr
    converted = run("convert", path, "--drop-punctuation", "--collapse-unaries", "--drop-labels")
    assert converted.stdout.splitlines()[1].startswith("(PARTIAL ")
    assert "PARTIAL" in run("draw", path).stdout
    with pytest.raises(FewparseError, match="jsonl"):
        format_tree(PARTIAL.constrained(forbidden=[(2, 4)]))


def test_the_loss_sums_over_the_trees_that_agree():
    tree = Tree(tuple("abcde")).constrained([(1, 4)], [(1, 3), (0, 1)])
    scores = torch.randn(1, 6, 6, generator=torch.Generator().manual_seed(0), requires_grad=True)
    mask, nothing = constraint_mask([tree], scores.shape, rooted=False), torch.zeros(0, 3).long()
    fast = crf_loss(
        scores, torch.tensor([5]), 0 * scores, nothing.float(), nothing[:, 0], mask, cost=0
    )
    trees = torch.from_numpy(all_trees(5))
    totals = (trees * scores).sum((1, 2))
    agrees = trees[:, 1, 4] & ~trees[:, 1, 3] & ~trees[:, 0, 1]
    slow = totals.logsumexp(0) - totals[agrees].logsumexp(0)
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(*(torch.autograd.grad(loss, scores) for loss in (fast, slow)))


def test_unmarked_phrases_are_not_unlearned(train):
    def only_nouns(tree):
        return Tree(tree.words, tuple(span for span in tree.spans if span.label == "NP"))

    def verb_phrases(rest):
        parser = train(TREES[:8] + rest, {"steps": 120})
        return fewparse.score(TREES, parser.pipe(TREES)).by_label["VP"].span_recall

    flat = list(map(only_nouns, TREES[8:]))
    assert verb_phrases([tree.constrained() for tree in flat]) > verb_phrases(flat) + 15


def test_every_parse_obeys_its_constraints(model):
    parser, rng = load(model), random.Random(0)
    given = []
    for tree in TREES:
        spans = [(start, end, "NEW") for start, end in {span[:2] for span in tree.spans}]
        required = rng.sample(spans, 2)
        free = {span[:2] for span in parser.parse(tree).spans} - {span[:2] for span in required}
        given.append(
            Tree(tree.words).constrained(required, rng.sample(sorted(free), min(2, len(free))))
        )
    parsed = list(parser.pipe([*given, TREES[0]]))
    for partial, tree in zip(given, parsed, strict=False):
        probabilities = dict(zip(tree.spans, tree.probabilities, strict=True))
        assert [probabilities[span] for span in partial.spans] == [1, 1]
        assert not {span[:2] for span in tree.spans} & set(partial.forbidden)
        assert not tree.partial
    assert (0, 2, "") not in parser.parse("A b c", required=[(0, 2), (0, 2, "NP")]).spans
    assert parsed[-1] == parser.parse(TREES[0])
    assert (1, 3) in [span[:2] for span in parser.parse("A b c d", required=[(1, 3)]).spans]


def test_constraints_from_json_lines(run, model, write):
    rows = [
        {"words": list("abcd"), "required": [[1, 3, "X"]], "forbidden": [[0, 4]]},
        {"words": list("abcd"), "spans": [{"start": 0, "end": 2, "label": "Y"}]},
    ]
    result = run("parse", model, write("in", "\n".join(map(json.dumps, rows))), "--constrained")
    first, second = read_trees(write("out", result.stdout))
    assert (1, 3, "X") in first.spans
    assert not first.has_root
    assert (0, 2, "Y") in second.spans


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"required": [[0, 2], [1, 3]]}, "crosses"),
        ({"required": [[0, 2]], "forbidden": [[0, 2]]}, "both required and forbidden"),
        ({"forbidden": [[2, 9]]}, "does not fit"),
    ],
)
def test_impossible_constraints_are_named(write, constraints, message):
    with pytest.raises(InputError, match=f"in:1: .*{message}"):
        read_trees(write("in", json.dumps({"words": list("abc")} | constraints)))


def test_calibration_keeps_the_order_and_the_range():
    marginals = torch.tensor([0, 0.3, 0.5, 0.9, 0.999, 1]).numpy()
    assert calibrated(marginals, (1, 0)) == pytest.approx(marginals, abs=1e-4)
    softened = calibrated(marginals, (0.5, 0)).tolist()
    assert softened == sorted(softened)
    assert softened[2:4] == [0.5, 0.75]


@pytest.mark.parametrize("spans", [[], [(0, 2)]])
def test_given_tags_are_kept_and_the_others_predicted(model, spans):
    parser, words = fewparse.load(model), ("the", "ferry", "left")
    given = Tree(words, tags=("MINE", "XX", "XX")).constrained(spans)
    assert parser.parse(given).tags == ("MINE", *parser.parse(words).tags[1:])
