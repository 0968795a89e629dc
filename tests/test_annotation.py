import sqlite3
import weakref
from contextlib import closing

import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import fewparse
from fewparse import FewparseError, Progress, Tree, read_trees
from fewparse.annotation import editing, estimation, serving, suggestion
from fewparse.annotation.desk import ConflictError, Desk, Edit, load_completer
from fewparse.annotation.importing import open_project
from fewparse.annotation.project import Project
from fewparse.formats.reading import TreeReader
from fewparse.trees.transforms import chains

TREES = read_trees(tiny.SAMPLE / "train.trees")
LINES = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()
JUNK = [
    "",
    "12 34 56 78 90 12",
    "* * * * * * *",
    "https://example.org/a/b/c",
    "la la la la la la la",
]


@pytest.mark.parametrize("has_model", [False, True])
def test_suggest_prints_distinct_lines_without_junk(run, model, write, has_model):
    lines = [
        *JUNK,
        *LINES[:12],
        LINES[0].upper(),
        LINES[1] + " !",
        "  " + LINES[2],
        " ".join(TREES[0].words),
    ]
    known = write("known.trees", str(TREES[0]))
    arguments = [model] * has_model + [write("text", "\n".join(lines)), "--exclude", known]
    result = run("suggest", *arguments, "-n", 50)
    chosen = result.stdout.splitlines()
    assert set(chosen) <= set(lines) - set(JUNK)
    assert sorted(line.lower().strip(" !") for line in chosen) == sorted(map(str.lower, LINES[:12]))
    assert "Only 12 lines" in result.stderr
    assert run("suggest", *arguments, "-n", 3).stdout.splitlines() == chosen[:3]


def test_real_sentences_are_neither_junk_nor_duplicates():
    lines = [
        "वह लड़का घर जाता था",
        "वह लड़की घर जाती थी",
        "သူ့ကို ကျွန်တော်တို့ ကြိုက်ကြောင်း ပြောလိုက်ပြီ။",
        "Sales rose 4.5 % to $ 1,234,567 from $ 1,181,404 in 1989 .",
    ]
    assert sorted(fewparse.suggest(None, lines, tokenized=True)) == sorted(lines)


def test_suggestions_are_varied_and_prefer_doubt():
    alike = [f"the small dog chased the cat number {word}".split() for word in "abcdefgh"]
    others = [f"why would anyone ever want to {word} this ?".split() for word in "xyz"]
    sentences = list(map(tuple, alike + others))
    assert sorted(index < 8 for index in suggestion.rank(sentences, 2, None, [])) == [False, True]
    assert suggestion._cover(sentences[:8], [0.1] * 5 + [1] + [0.1] * 2, [], 1) == [5]


def test_an_estimate_never_scores_a_tree_that_was_trained_on(monkeypatch):
    class Memory:
        """Parses as the gold trees do where it has enough of them, but for the planted slip."""

        def __init__(self, trees, **options):
            self.known = {item.tree.words for item in trees}

        def pipe(self, items):
            assert not self.known & {item.tree.words for item in items}
            gold = {tree.words: tree for tree in TREES}
            trees = [gold[item.tree.words] for item in items]
            return [Tree(t.words, t.spans[: 5 if len(self.known) > 20 else 4]) for t in trees]

    monkeypatch.setattr(estimation, "train", Memory)
    slip = next(fewparse.baseline("left-branching", TREES[7:8]))
    found = fewparse.estimate([*TREES[:7], slip, *TREES[8:40], TREES[0]])
    assert [(point.trees, point.measured) for point in found.curve] == [
        (14, True),
        (31, True),
        (41, False),
        (82, False),
    ]
    scores = [point.unlabeled for point in found.curve]
    assert scores == sorted(set(scores))
    assert found.interval[0] < found.f1 == scores[2] < found.interval[1]
    assert found.slips[0].place == "<trees>:8"


def test_an_estimate_names_the_file_and_line_of_bad_text(write):
    with pytest.raises(fewparse.InputError, match="long.txt:2"):
        fewparse.estimate(TREES, text=write("long.txt", "\n" + "word " * 3000))


def test_estimate_command(run, tiny_encoder):
    options = ["--encoder", tiny_encoder, "--set", "steps=3", "--folds", 2]
    result = run("estimate", tiny.SAMPLE / "train.trees", *options)
    assert "to expect from 70 trees" in result.stdout
    assert "--effort quick" in result.stdout
    assert "train.trees:" in result.stdout


@pytest.fixture(scope="module")
def completer(model):
    return load_completer(model)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from("ARL"), st.integers(0, 50), st.integers(0, 50)), max_size=8)
)
def test_the_latest_decision_always_shows(completer, edits):
    draft = completer(Tree(TREES[1].words).constrained())
    for kind, first, second in edits:
        spans, length = draft.tree.spans, len(draft.tree)
        if kind == "A" or not spans:
            start, last = sorted((first % length, second % length))
            draft = completer(editing.add(draft, start, last + 1, "X"))
            assert chains(draft.tree)[start, last + 1][0] == "X"
        elif kind == "R":
            span, before = spans[first % len(spans)][:2], chains(draft.tree)
            draft = completer(editing.remove(draft, first % len(spans)))
            assert len(chains(draft.tree).get(span, ())) == len(before[span]) - 1
        else:
            draft = completer(editing.relabel(draft, first % len(spans), "Y"))
            assert "Y" in chains(draft.tree)[spans[first % len(spans)][:2]]
        assert set(draft.decisions.spans) <= set(draft.tree.spans)


def test_an_edit_does_not_run_the_network_again(completer, monkeypatch):
    draft = completer(Tree(TREES[2].words).constrained())
    monkeypatch.setattr(completer.model, "forward", None)
    assert (1, 3, "X") in completer(editing.add(draft, 1, 3, "X")).tree.spans


def test_splitting_and_joining_move_the_brackets():
    draft = editing.Completer()(Tree(("a", "bc", "d", "e")).constrained([(0, 2), (2, 4)], [(2, 3)]))
    split = editing.respell(draft, 1, 2, "b c")
    assert (split.spans, split.forbidden) == (((0, 3, ""), (3, 5, "")), ((3, 4),))
    assert editing.respell(draft, 2, 4, "de").spans == ((0, 2, ""), (2, 3, ""))
    with pytest.raises(FewparseError, match="only spaces"):
        editing.respell(draft, 1, 2, "x y")


def start(folder, text=LINES[:5], trees=()):
    located = list(TreeReader(allow_partial=True).locate(trees))
    options = {"tokenized": False, "encoding": "utf-8", "progress": Progress()}
    return Desk(open_project(folder, text, located, None, [], **options))


def act(desk, view, action, **fields):
    return desk.edit(view["id"], Edit(revision=view["revision"], action=action, **fields))


def test_a_stale_tab_cannot_overwrite(tmp_path):
    desk, other = start(tmp_path), start(tmp_path)
    view = desk.next()
    changed = act(other, other.next(), "add", start=0, end=2, text="NP")
    for action in ("accept", "skip", "undo"):
        with pytest.raises(ConflictError):
            act(desk, view, action)
    assert desk.show(view["id"]) == changed


def test_an_accepted_tree_stays_until_its_replacement_is_accepted(tmp_path, model):
    desk = start(tmp_path, None, TREES[:2])
    desk._completer = load_completer(model)
    view = act(desk, act(desk, desk.show(1), "reopen"), "remove", index=1)
    assert len(view["spans"]) == len(TREES[0].spans) - 1
    assert fewparse.annotated_trees(tmp_path) == TREES[:2]
    view = act(desk, act(desk, view, "skip"), "reopen")
    assert len(view["spans"]) == len(TREES[0].spans)
    act(desk, act(desk, view, "label", index=0, text="NEW"), "accept")
    start(tmp_path, LINES[:2], TREES[:3])
    edited, *others = fewparse.annotated_trees(tmp_path)
    assert edited.spans == ((0, len(edited), "NEW"), *TREES[0].spans[1:])
    assert (edited.tags, others) == (TREES[0].tags, TREES[1:3])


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


@pytest.mark.parametrize("label", ["NP-SBJ", "a b", "(", "TOP", "CODE"])
def test_labels_that_would_not_survive_export_are_refused(tmp_path, label):
    desk = start(tmp_path)
    view = desk.next()
    with pytest.raises(FewparseError):
        act(desk, view, "add", start=0, end=2, text=label)
    assert desk.show(view["id"]) == view


def test_what_is_accepted_reads_back_the_same(tmp_path):
    desk = start(tmp_path)
    for tag in ("", "DT"):
        view = act(desk, desk.next(), "add", start=0, end=2, text="NP")
        with pytest.raises(FewparseError, match="needs its label"):
            act(desk, view, "accept")
        with pytest.raises(FewparseError, match="lose the words"):
            act(desk, view, "tag", start=0, text="ID")
        view = act(desk, act(desk, view, "label", index=0, text="S"), "tag", start=0, text=tag)
        view = act(desk, view, "respell", start=0, end=2, text="".join(view["words"][:2]))
        act(desk, view, "accept")
    trees = fewparse.annotated_trees(tmp_path)
    for to in ("ptb", "square", "jsonl"):
        fewparse.write_trees(trees, tmp_path / "out", to=to)
        assert [tree.spans for tree in read_trees(tmp_path / "out")] == [t.spans for t in trees]
    start(tmp_path, None, tmp_path / "out")
    assert fewparse.annotated_trees(tmp_path) == trees


def test_an_imported_partial_tree_is_completed_by_the_parser(tmp_path, completer):
    desk = start(tmp_path, LINES[:3], [Tree(TREES[1].words).constrained([(1, 3, "X")])])
    desk._completer = completer
    spans = desk.next()["spans"]
    assert [span["label"] for span in spans if span["decided"]] == ["X"]
    assert all("probability" in span for span in spans)


@pytest.mark.parametrize("is_touched", [False, True])
def test_the_first_parser_brackets_the_open_sentence_unless_it_was_edited(
    tmp_path, completer, is_touched
):
    desk = start(tmp_path)
    before = desk.next()
    if is_touched:
        before = act(desk, before, "add", start=0, end=2, text="NP")
    desk._completer = completer
    after = desk.next()
    assert (after["id"], after == before) == (before["id"], is_touched)
    assert desk.next() == after


def test_other_databases_are_refused_untouched(tmp_path, write):
    with closing(sqlite3.connect(start(tmp_path / "new").project.database)) as link:
        link.execute("PRAGMA user_version = 2")
    with pytest.raises(FewparseError, match="newer fewparse"):
        start(tmp_path / "new")
    other = write("other/project.sqlite", "not a database, but someone's notes")
    with pytest.raises(FewparseError, match="not a database"):
        start(other.parent)
    assert other.read_text() == "not a database, but someone's notes"
    with pytest.raises(FewparseError, match="not a project yet"):
        Project(tmp_path / "typo")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:8731", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example:8731"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_origins_and_hosts_are_refused(tmp_path, headers, status):
    testclient = pytest.importorskip("fastapi.testclient")
    from fewparse.annotation.web import make_app

    client = testclient.TestClient(make_app(start(tmp_path), 8731), "http://127.0.0.1:8731")
    assert client.post("/api/next", headers=headers).status_code == status
    assert client.get("/api/export", headers=headers).status_code == status


def test_a_replaced_model_is_freed_at_once(model):
    completer = editing.Completer(fewparse.load(model).model)
    completer(Tree(("a", "b")).constrained())
    reference = weakref.ref(completer.model)
    del completer
    assert reference() is None


def test_a_corrected_file_replaces_the_tree_that_was_imported_from_it(tmp_path):
    start(tmp_path, LINES[:3], TREES[:2])
    corrected = next(fewparse.baseline("left-branching", TREES[:1]))
    start(tmp_path, LINES[:3], [corrected])
    assert [tree.spans for tree in fewparse.annotated_trees(tmp_path)] == [
        corrected.spans,
        TREES[1].spans,
    ]


def test_an_export_without_trees_leaves_the_file_alone(run, write, tmp_path):
    start(tmp_path / "project", LINES[:3])
    mine = write("few.trees", "mine")
    assert "no accepted trees" in run("annotate", tmp_path / "project", "--export", mine).stderr
    assert mine.read_text() == "mine"


def test_trees_are_not_taken_for_prose():
    chosen = fewparse.suggest(None, tiny.SAMPLE / "train.trees", 3)
    assert [tree in TREES for tree in chosen] == [True] * 3
    with pytest.raises(FewparseError, match="holds trees"):
        fewparse.suggest(None, list(map(str, TREES)))


def test_settings_add_up_until_the_encoder_changes(tmp_path):
    project = Project(tmp_path, create=True)

    def remembered(encoder, **settings):
        serving._remember(project, None, None, encoder, settings)
        with project.transaction() as store:
            return store.setting("training").get("settings")

    remembered("scratch", width=8)
    assert remembered(None, rounds=0) == remembered("scratch") == {"width": 8, "rounds": 0}
    assert remembered("FacebookAI/roberta-base") is None
