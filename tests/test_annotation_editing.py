"""What edits do to a sentence."""

import weakref
from pathlib import Path

import pytest
import tiny
from annotator import HISTORICAL, LINES, act, brackets, start
from hypothesis import given, settings
from hypothesis import strategies as st

import fewparse
from fewparse import FewparseError, Tree, format_tree, read_trees
from fewparse.annotation import editing
from fewparse.annotation.completion import Completer, load_completer
from fewparse.annotation.desk import ConflictError
from fewparse.annotation.drafts import Draft, Sheet
from fewparse.annotation.layout import has_same_nodes, laid_out_like
from fewparse.annotation.rows import pack_draft, unpack_draft
from fewparse.formats.reading import parse_trees
from fewparse.trees.transforms import chains

TREES = read_trees(tiny.SAMPLE / "train.trees")
TALE = next(parse_trees(HISTORICAL))
NUMBERS = st.integers(0, 50)


@pytest.fixture(scope="module")
def completer(model):
    return load_completer(model)


@pytest.fixture
def tale(tmp_path, write):
    """A desk, and a function that gives the text of an edit's result once it is accepted."""
    desk = start(tmp_path / "project", None, write("tale.psd", HISTORICAL))

    def after(*edits):
        view = desk.open(1)
        for action, fields in edits:
            view = act(desk, view, action, **fields)
        act(desk, view, "accept")
        return " ".join(format_tree(fewparse.annotated_trees(desk.project.folder)[0]).split())

    return desk, after


def edited(draft, edit, *details):
    edit(sheet := Sheet(draft), *details)
    return sheet.draft()


def skeleton(text, edit, *details):
    draft = edited(Draft.of(Tree.from_string(text, "no-tags")), edit, *details)
    return format_tree(draft.tree, "no-tags")


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("ARL"), NUMBERS, NUMBERS), max_size=8))
def test_the_latest_decision_always_shows(completer, edits):
    draft = completer(Draft.start(Tree(TREES[1].words)))
    for kind, first, second in edits:
        spans, length = draft.tree.spans, len(draft.tree)
        if kind == "A" or not spans:
            start, last = sorted((first % length, second % length))
            draft = completer(edited(draft, editing.add, start, last + 1, "X"))
            assert chains(draft.tree)[start, last + 1][0] == "X"
        elif kind == "R":
            span, before = spans[first % len(spans)][:2], chains(draft.tree)
            draft = completer(edited(draft, editing.remove, first % len(spans)))
            assert len(chains(draft.tree).get(span, ())) == len(before[span]) - 1
        else:
            draft = completer(edited(draft, editing.relabel, first % len(spans), "Y"))
            assert "Y" in chains(draft.tree)[spans[first % len(spans)][:2]]
        assert set(draft.decisions.spans) <= set(draft.tree.spans)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from("ARMSJP"), NUMBERS, NUMBERS, NUMBERS), max_size=8))
def test_no_edits_lose_an_empty_element_or_give_a_tree_that_reads_back_otherwise(completer, edits):
    draft = Draft.of(TALE)
    for kind, first, second, third in edits:
        words, count = draft.tree.words, len(draft.tree.spans)
        start, last = sorted((first % len(words), second % len(words)))
        if kind == "A":
            draft = edited(draft, editing.add, start, last + 1, "XP-TMP")
        elif kind == "R" and count:
            draft = edited(draft, editing.remove, third % count)
        elif kind == "M" and count:
            draft = edited(draft, editing.move, third % count, start, last + 1)
        elif kind == "S":
            draft = edited(draft, editing.shift, first % 2, (-1, 1)[second % 2])
        elif kind == "J" and start + 2 < len(words):
            draft = edited(
                draft, editing.respell, start, start + 2, "".join(words[start : start + 2])
            )
        elif kind == "P":
            draft = completer(draft)
        assert pack_draft(unpack_draft(pack_draft(draft))) == pack_draft(draft)
    tree = laid_out_like(TALE, draft.tree)
    read = Tree.from_string(format_tree(tree), "penn", "historical-lemmas")
    assert has_same_nodes(read, draft.tree)
    assert (read, read.id) == (tree, TALE.id)
    assert sorted(empty.kind for empty in read.empties) == ["*T*", "0"]


def test_an_edit_does_not_run_the_network_again(completer, monkeypatch):
    draft = completer(Draft.start(Tree(TREES[2].words)))
    monkeypatch.setattr(completer.model, "forward", None)
    assert (1, 3, "X") in completer(edited(draft, editing.add, 1, 3, "X")).tree.spans


@pytest.mark.parametrize(
    ("tree", "words", "text", "expected"),
    [
        ("(S (A a bc) (B d e))", (1, 2), "b c", "(S (A a b c) (B d e))"),
        ("(S (A a b) c d)", (1, 3), "bc", "(S (A a bc) d)"),
        ("(S a b (B c d))", (1, 3), "bc", "(S a (B bc d))"),
        ("(S (A a b) (B c d))", (1, 3), "bc", "(S (A a bc) (B d))"),
        ("(S a (A b) (B c))", (1, 3), "bc", "(S a (A (B bc)))"),
        ("(S (A a b) (B cd e))", (1, 3), "b c d", "(S (A a b) (B c d e))"),
    ],
)
def test_splitting_and_joining_keep_every_bracket(tree, words, text, expected):
    assert skeleton(tree, editing.respell, *words, text) == expected
    with pytest.raises(FewparseError, match="only spaces"):
        skeleton(tree, editing.respell, *words, "x y")


@pytest.mark.parametrize(
    ("above", "expected"),
    [(-1, "(X (S (VP a b)))"), (0, "(X (S (VP a b)))"), (1, "(S (X (VP a b)))")],
)
def test_wrap_goes_just_above_the_selected_bracket(above, expected):
    assert skeleton("(S (VP a b))", editing.add, 0, 2, "X", above) == expected


def test_an_edge_takes_a_phrase_in_and_gives_it_up():
    low, high = "(S (VP saw (NP it (PP at dawn))) .)", "(S (VP saw (NP it)) (PP at dawn) .)"
    assert skeleton(high, editing.move, 2, 1, 4) == low
    assert skeleton(low, editing.move, 2, 1, 2) == "(S (VP saw (NP it) (PP at dawn)) .)"


def test_layers_are_shown(tale):
    view = tale[0].open(1)
    assert (view["name"], view["source"], view["lemmas"][1]) == ("TALE,.1", "tale.psd:5", "gull")
    assert brackets(view)[1] == (0, 2, "NP-SBJ")
    shown = [(i["text"], i["position"], i["indices"]) for i in view["inserts"] if not i["hidden"]]
    assert shown == [("(WNP-1 0)", 5, ["1"]), ("(NP-SBJ *T*-1)", 6, ["1"])]


@pytest.mark.parametrize(
    ("action", "fields", "old", "new"),
    [
        ("category", {"index": 1, "text": "DP"}, "(NP-SBJ (D-N", "(DP-SBJ (D-N"),
        ("label", {"index": 1, "text": "NP-LFD-2"}, "(NP-SBJ (D-N", "(NP-LFD-2 (D-N"),
        ("label", {"index": 1, "text": "np-ob1"}, "(NP-SBJ (D-N", "(NP-OB1 (D-N"),
        ("remove", {"index": 6}, "(NP (N-D dawn-dawn))", "(N-D dawn-dawn)"),
        ("remove", {"insert": 0}, "(WNP-1 0) ", ""),
        ("rewrite", {"insert": 1, "text": "NP-OB1 *T*-1"}, "(NP-SBJ *T*", "(NP-OB1 *T*"),
        ("insert", {"start": 3, "index": 0, "insert": 0, "text": "(X *)"}, "see)", "see) (X *)"),
        ("shift", {"insert": 1, "step": -1}, "(IP-SUB (NP-SBJ *T*-1)", "(NP-SBJ *T*-1) (IP-SUB"),
        ("lemma", {"start": 3, "text": "ship"}, "boat$-boat", "boat$-ship"),
        ("tag", {"start": 3, "text": "N-D"}, "(N-A boat$", "(N-D boat$"),
    ],
)
def test_an_edit_changes_one_node_and_nothing_else(tale, action, fields, old, new):
    before = " ".join(format_tree(TALE).split())
    assert tale[1]((action, fields)) == before.replace(old, new) != before


def test_the_user_is_told_of_new_labels_changed_case_and_lone_indices(tale):
    desk, _ = tale
    view = act(desk, desk.open(1), "label", index=1, text="np")
    assert (view["remark"], brackets(view)[1][2]) == ("np was taken for NP.", "NP")
    view = act(desk, view, "label", index=1, text="DP-7")
    assert (view["remark"], desk.status()["labels"][-1]) == ("DP is a new label.", "DP")
    assert "index 7 has no partner" in act(desk, view, "accept")["remark"]


@pytest.mark.parametrize(
    ("action", "text"),
    [
        *(("add", label) for label in ["a b", "(", "TOP", "CODE", "TOP-1"]),
        *(("insert", empty) for empty in ["(NP (N word))", "(NP *) (NP *)", "(NP *", "()"]),
        ("tag", "ID"),
        ("lemma", "a b"),
    ],
)
def test_what_would_not_survive_export_is_refused(tale, action, text):
    desk, _ = tale
    view = desk.open(1)
    with pytest.raises(FewparseError):
        act(desk, view, action, start=0, end=2, insert=0, text=text)
    assert desk.open(1) == view


@pytest.mark.parametrize(
    ("text", "action", "fields", "expected"),
    [
        ("(S (A [)\n  (B (C ])))", "remove", {"index": 1}, "(S (A [)\n  (C ]))"),
        ("(S (A a) // why\n  (B (C c)))", "remove", {"index": 1}, "(S (A a) // why\n  (C c))"),
        (
            "((the gulls) (left at dawn))",
            "add",
            {"start": 3, "end": 5},
            "((the gulls) (left (at dawn)))",
        ),
        (
            '{"words": ["a"], "spans": [[0, 1, "S"]], "by": 7}',
            "label",
            {"index": 0, "text": "X"},
            '"by": 7',
        ),
    ],
)
def test_a_corrected_tree_keeps_its_layout_and_comments(
    tmp_path, write, text, action, fields, expected
):
    desk = start(tmp_path / "project", None, write("in.trees", text))
    act(desk, act(desk, desk.open(1), action, **fields), "accept")
    (tree,) = fewparse.annotated_trees(desk.project.folder)
    assert expected in format_tree(tree) != text


def test_plain_brackets_keep_their_outermost_one(tmp_path, write):
    desk = start(tmp_path / "project", None, write("in.trees", "((the gulls) (left at dawn))"))
    with pytest.raises(FewparseError, match="around the whole sentence"):
        act(desk, desk.open(1), "remove", index=0)


def test_a_tree_with_gaps_is_not_flattened(tmp_path, write):
    crossing = write("gaps.dbr", "(S (VP (A 0=a) (C 2=c)) (B 1=b))\n")
    desk = start(tmp_path / "project", None, crossing)
    with pytest.raises(FewparseError, match="gaps"):
        act(desk, desk.open(1), "label", index=0, text="X")


def test_the_users_layers_outlast_the_parser(tmp_path, completer):
    desk = start(tmp_path, LINES[:1], completer=completer)
    view = act(desk, desk.next(), "add", start=0, end=2, text="NP-SBJ-1")
    view = act(desk, view, "insert", start=2, index=0, insert=0, text="NP *-1")
    view = act(desk, act(desk, view, "add", start=3, end=5, text="PP"), "accept")
    (tree,) = fewparse.annotated_trees(tmp_path)
    assert (0, 2, "NP-SBJ-1") in brackets(view)
    assert tree.empties == [(2, "NP", "*", (0, 2))]


def test_a_proposal_keeps_its_layers_until_the_user_takes_the_empty_elements_over(tmp_path, write):
    class Oracle:
        most_tokens = 99

        def score(self, sentences, tags):
            return sentences

        def decode(self, scored, given):
            return [TALE if given[0].words == TALE.words else given[0]]

    desk = start(tmp_path, [TALE.words], list(parse_trees(HISTORICAL))[1:], Completer(Oracle()))

    def layers(view):
        return [s["label"] for s in view["spans"][1:4]], [i["text"] for i in view["inserts"]]

    view = desk.open(1)
    assert layers(view) == (["NP-SBJ", "NP-OB1", "CP-REL"], ["(WNP-1 0)", "(NP-SBJ *T*-1)"])
    view = act(desk, act(desk, view, "label", index=1, text="NP"), "remove", insert=0)
    view = act(desk, view, "label", index=2, text="NP-OB2-5")
    assert layers(view) == (["NP", "NP-OB2-5", "CP-REL"], ["(NP-SBJ *T*-1)"])


def test_an_accepted_proposal_is_the_parsers_whole_tree(tmp_path):
    model = Path(__file__).with_name("fixtures") / "format-2/whole"
    sentences = [tree.words for tree in read_trees(model.with_suffix(".psd"))]
    desk = start(tmp_path, sentences, completer=load_completer(model))
    for number in range(1, len(sentences) + 1):
        act(desk, desk.open(number), "accept")
    parses = list(map(fewparse.load(model, device="cpu").parse, sentences))
    assert any(parse.empties for parse in parses)
    assert list(map(format_tree, fewparse.annotated_trees(tmp_path))) == list(
        map(format_tree, parses)
    )


def test_a_stale_tab_cannot_overwrite(tmp_path):
    desk, other = start(tmp_path), start(tmp_path)
    view = desk.next()
    changed = act(other, other.next(), "add", start=0, end=2, text="NP")
    for action in ("accept", "skip", "undo"):
        with pytest.raises(ConflictError):
            act(desk, view, action)
    assert desk.open(view["id"]).items() <= changed.items()


def test_an_accepted_tree_stays_until_its_replacement_is_accepted(tmp_path, completer):
    desk = start(tmp_path, None, TREES[:2], completer)
    view = act(desk, desk.open(1), "remove", index=1)
    assert (view["status"], len(view["spans"])) == ("correcting", len(TREES[0].spans) - 1)
    assert fewparse.annotated_trees(tmp_path) == TREES[:2]
    view = act(desk, act(desk, view, "skip"), "reopen")
    assert len(view["spans"]) == len(TREES[0].spans)
    view = act(desk, act(desk, view, "label", index=0, text="NEW"), "accept")
    start(tmp_path, LINES[:2], TREES[:3])
    changed, *others = fewparse.annotated_trees(tmp_path)
    assert changed.spans == ((0, len(changed), "NEW"), *TREES[0].spans[1:])
    assert (changed.tags, others) == (TREES[0].tags, TREES[1:3])
    view = act(desk, view, "undo")
    assert (view["status"], brackets(view)[0][2]) == ("correcting", "NEW")
    assert fewparse.annotated_trees(tmp_path) == TREES[:3]


def test_a_withdrawn_tree_leaves_exports_and_can_be_accepted_again(tmp_path):
    desk = start(tmp_path, None, TREES[:2])
    view = act(desk, desk.open(1), "withdraw")
    assert (view["status"], fewparse.annotated_trees(tmp_path)) == ("begun", TREES[1:2])
    start(tmp_path, None, TREES[:2])
    assert desk.status()["counts"]["begun"] == 1
    act(desk, view, "accept")
    assert fewparse.annotated_trees(tmp_path) == TREES[:2]


def test_undo_redo_and_begun_sentences(tmp_path):
    desk = start(tmp_path)
    first = desk.next()
    added = act(desk, first, "add", start=0, end=2, text="NP")
    undone = act(desk, added, "undo")
    assert (undone["spans"], undone["can_redo"]) == (first["spans"], True)
    redone = act(desk, undone, "redo")
    assert redone["spans"] == added["spans"]
    act(desk, redone, "skip")
    assert desk.next()["id"] != first["id"]
    assert fewparse.annotated_trees(tmp_path) == []
    (begun,) = fewparse.annotated_trees(tmp_path, unfinished=True)
    assert (begun.partial, begun.spans) == (True, ((0, 2, "NP"),))
    assert Tree.from_string(format_tree(begun)) == begun


def test_what_is_accepted_reads_back_the_same(tmp_path):
    desk = start(tmp_path)
    for tag in ("", "DT"):
        view = act(desk, desk.next(), "add", start=0, end=2, text="NP")
        with pytest.raises(FewparseError, match="needs its label"):
            act(desk, view, "accept")
        view = act(desk, act(desk, view, "label", index=0, text="S"), "tag", start=0, text=tag)
        view = act(desk, view, "respell", start=0, end=2, text="".join(view["words"][:2]))
        act(desk, view, "accept")
    trees = fewparse.annotated_trees(tmp_path)
    for to in ("whole", "ptb", "square", "jsonl"):
        fewparse.write_trees(trees, tmp_path / "out", to=to)
        assert [tree.spans for tree in read_trees(tmp_path / "out")] == [t.spans for t in trees]
    start(tmp_path, None, tmp_path / "out")
    assert fewparse.annotated_trees(tmp_path) == trees


def test_an_imported_partial_tree_is_completed_by_the_parser(tmp_path, completer):
    desk = start(tmp_path, LINES[:3], [Tree(TREES[1].words).constrained([(1, 3, "X")])], completer)
    spans = desk.next()["spans"]
    assert [span["label"] for span in spans if span["decided"]] == ["X"]
    assert all("probability" in span for span in spans)


def test_the_first_parser_brackets_a_sentence_only_if_it_is_untouched_or_on_request(
    tmp_path, completer
):
    desk = start(tmp_path)
    untouched, begun = desk.open(1), act(desk, desk.open(2), "add", start=0, end=2, text="NP")
    desk.completer = completer
    assert len(desk.open(1)["spans"]) > len(untouched["spans"])
    assert desk.open(1) == desk.open(1)
    view = act(desk, begun, "label", index=0, text="S")
    assert brackets(view) == [(0, len(view["words"]), "S"), (0, 2, "NP")]
    assert set(brackets(act(desk, view, "parse"))) > set(brackets(view))


def test_a_replaced_model_is_freed_at_once(model):
    completer = Completer(fewparse.load(model).model)
    reference = weakref.ref(completer.model)
    del completer
    assert reference() is None
