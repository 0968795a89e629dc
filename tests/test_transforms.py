import random
from itertools import islice

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from fewparse import FewparseError, Tree, augment, format_tree, read_trees, split
from fewparse.trees.substitution import substitute, substitutions
from fewparse.trees.transforms import binarize

BANK = """( (S (NP-SBJ-1 (PRP We)) (VP (VBD hoped) (S (NP-SBJ (-NONE- *-1)) (VP (TO to) (VB sail)))) (. .)))
(S (NP (DT The) (JJ old) (NN ferry)) (VP (VBD left)))
"""


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ("--to text", "We hoped to sail ."),
        ("--to no-tags", "(S (NP We) (VP hoped (S (VP to sail))) .)"),
        ("--to no-tags --keep-function-tags", "(S (NP-SBJ We) (VP hoped (S (VP to sail))) .)"),
        ("--to text --keep-traces", "We hoped *-1 to sail ."),
        (
            "--to no-tags --collapse-unaries --drop-punctuation",
            "(S (NP We) (VP hoped (S+VP to sail)))",
        ),
        ("--to no-tags --binarize", "(S (NP We) (@S (VP hoped (S (VP to sail))) .))"),
        (
            "--to no-tags --binarize --direction left",
            "(S (@S (NP We) (VP hoped (S (VP to sail)))) .)",
        ),
        ("--to no-tags --drop-labels", "(NT (NT We) (NT hoped (NT (NT to sail))) .)"),
        ("--to square-unlabeled", "[[We] [hoped [[to sail]]] .]"),
    ],
)
def test_convert(run, write, options, first):
    assert run("convert", write("a", BANK), *options.split()).stdout.splitlines()[0] == first


def test_latex_keeps_words_as_text():
    tree = Tree.from_spans(["\\input{x}", "]", "5%"], [(0, 3, "N_P")])
    expected = r"[{N\_P} [{\textbackslash{}input\{x\}}] [{]}] [{5\%}]]"
    assert format_tree(tree, "latex") == rf"\begin{{forest}} {expected} \end{{forest}}"


def test_a_failed_conversion_leaves_the_old_output(run, write, tmp_path):
    output = write("out", "old")
    assert run("convert", write("a", BANK * 200 + "(NP (NN))"), "-o", output).returncode == 1
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "out"]


def test_an_input_is_never_the_output(run, write):
    path = write("a", BANK)
    assert "also an input" in run("convert", path, "-o", path).stderr
    assert path.read_text() == BANK


@given(strategies.trees(rooted=True), st.sampled_from(["left", "right"]))
def test_binarising_only_adds_the_missing_brackets(tree, direction):
    binary = binarize(tree, direction)
    assert Tree.from_spans(binary.words, binary.spans, binary.tags) == binary
    assert tuple(span for span in binary.spans if span.label[0] != "@") == tree.spans
    assert len({span[:2] for span in binary.spans if span.end - span.start > 1}) == len(tree) - 1


def bracket_at(tree, index):
    """Where the text of a span lies in the tree's Penn notation, found by counting brackets."""
    text = str(tree)
    starts = [
        i for i in range(1, len(text)) if text[i] == "(" and text[text.index(" ", i) + 1] == "("
    ]
    start = starts[index]
    end = next(
        i
        for i in range(start + 1, len(text))
        if text.count("(", start, i) == text.count(")", start, i)
    )
    return text[:start], text[start:end], text[end:]


@given(strategies.trees(rooted=True), strategies.trees(rooted=True), st.data())
def test_substitution_equals_splicing_the_text(host, donor, data):
    target, source = (data.draw(st.integers(0, len(tree.spans) - 1)) for tree in (host, donor))
    before, _, after = bracket_at(host, target)
    assert (
        str(substitute(host, target, donor, source))
        == before + bracket_at(donor, source)[1] + after
    )


def child_labels(tree):
    rules, stack = set(), ["TOP"]
    for _, opened, closed in tree.walk():
        for index in opened:
            rules.add((stack[-1], tree.spans[index].label))
            stack.append(tree.spans[index].label)
        del stack[len(stack) - closed :]
    return rules


@pytest.mark.parametrize(("method", "keeps_rules"), [("same-label", True), ("any-label", False)])
def test_augment(write, method, keeps_rules):
    originals = read_trees(write("a", BANK))
    pool = augment(originals, 200, method=method, max_length=9, seed=1)
    assert (len(pool), pool[:2], max(map(len, pool))) == (200, originals, 9)
    known = set().union(*map(child_labels, originals))
    assert all(child_labels(tree) <= known for tree in pool) == keeps_rules
    assert pool == augment(originals, 200, method=method, max_length=9, seed=1)
    assert pool != augment(originals, 200, method=method, max_length=9, seed=2)


def test_substitution_ends_when_nothing_new_can_be_made():
    alone = [Tree.from_string("(NP (NN tide))")]
    assert list(islice(substitutions(alone, random.Random(0)), 1)) == []
    with pytest.raises(FewparseError, match="no new tree"):
        augment(alone, 5)


@given(st.integers(0, 50), st.none() | st.integers(0, 9))
def test_a_split_holds_every_tree_once(count, seed):
    parts = split(range(count), {"train": 0.8, "dev": 0.1, "test": 0.1}, seed=seed)
    joined = [item for part in parts.values() for item in part]
    assert list(parts) == ["train", "dev", "test"]
    assert (joined if seed is None else sorted(joined)) == list(range(count))


def test_split_command(run, write, tmp_path):
    bank, out = write("a", BANK + "".join(f"(NP (CD {n}))" for n in range(4))), tmp_path / "parts"
    assert run("split", bank, "--train", 1, "--test", 2, "-o", out).returncode == 0
    assert read_trees([out / f"{name}.trees" for name in ("train", "test", "rest")]) == read_trees(
        bank
    )
    assert "NP-SBJ-1" in (out / "train.trees").read_text()
    assert (out / "train.txt").read_text() == "We hoped to sail .\n"
    assert "--overwrite" in run("split", bank, "--train", 2, "--test", 2, "-o", out).stderr
    assert "rest.trees could overlap" in run("split", bank, "-o", out, "--overwrite").stderr
    assert "only 6" in run("split", bank, "--train", 7, "-o", out).stderr


def test_wsj_sections(run, write, tmp_path):
    for section in range(25):
        write(f"wsj/{section:02}/wsj_{section:02}01.mrg", f"( (NP (CD {section})))")
    write("wsj/MERGE.LOG", "merged")
    run("split", tmp_path / "wsj", "--wsj", "--section", 24, "-o", tmp_path)
    found = [
        (tmp_path / f"{name}.txt").read_text().split() for name in ("train", "dev", "test", "24")
    ]
    assert found == [list(map(str, range(2, 22))), ["22"], ["23"], ["24"]]
