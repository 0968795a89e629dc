"""What goes into a project, what comes out, and what it remembers."""

import difflib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import tiny
from annotator import HISTORICAL, LINES, act, brackets, start

import fewparse
from fewparse import FewparseError, Progress, format_tree, read_trees
from fewparse.annotation import finding, learning, serving
from fewparse.annotation.completion import load_completer
from fewparse.annotation.desk import Desk
from fewparse.annotation.listing import STRETCH, stretch
from fewparse.annotation.project import Project
from fewparse.formats.jsonl import from_row

TREES = read_trees(tiny.SAMPLE / "train.trees")
FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def annotate(run, tmp_path):
    """Run the command on the project with an export, by default to the file `out`."""
    return lambda *options, out=tmp_path / "out": run(
        "annotate", tmp_path / "project", *options, "--export", out
    )


@pytest.fixture
def desk(tmp_path):
    """Call it once the project is there."""
    return lambda: Desk(Project(tmp_path / "project"))


def mend(desk, sentence=1):
    act(desk, act(desk, desk.open(sentence), "category", index=1, text="XP"), "accept")


def listed(desk, state="", text="", start=0):
    with desk.project.transaction() as store:
        return stretch(store, state, text, start)


def numbers(found):
    return [row["number"] for row in found["rows"]]


def test_one_mended_bracket_is_all_that_differs(annotate, desk, write, tmp_path):
    result = annotate("--trees", write("tale.psd", HISTORICAL))
    assert "Added 3 trees" in result.stderr
    assert "historical-lemmas" in result.stderr
    assert (tmp_path / "out").read_text() == HISTORICAL
    mend(desk())
    annotate()
    assert (tmp_path / "out").read_text() == HISTORICAL.replace("NP-SBJ (D-N", "XP-SBJ (D-N")


@pytest.mark.parametrize("corpus", ["icepahc", "keyaki", "masc", "craft", "gum"])
def test_published_files_come_back_but_for_one_line(shared, annotate, desk, tmp_path, corpus):
    source = min((shared / "data" / corpus / "as-published").iterdir())
    annotate("--trees", source)
    mend(desk())
    annotate()
    before, after = (path.read_text("utf-8").splitlines() for path in (source, tmp_path / "out"))
    assert [line[0] for line in difflib.ndiff(before, after) if line[0] in "+-"] == ["-", "+"]


def test_repeats_stay_and_exports_follow_the_documents(annotate, desk, write, tmp_path):
    text = write("raw.txt", "Thank you .\nGulls followed .\nThank you .\n")
    trees = write("few.trees", "(S (A a) (B b))\n(NP (A a) (B b))\n")
    assert "Added 2 trees and 3 sentences" in annotate("--text", text, "--trees", trees).stderr
    for sentence in (3, 1):
        view = act(desk(), desk().open(sentence), "label", index=0, text=f"X{sentence}")
        act(desk(), view, "accept")
    assert "Added nothing new" in annotate("--text", text, "--trees", trees).stderr
    assert [tree.spans[0].label for tree in read_trees(tmp_path / "out")] == ["X1", "X3", "S", "NP"]


def test_a_changed_moved_or_exported_file_is_recognised(annotate, desk, write, tmp_path):
    lines = list(map(str, TREES[:6]))
    annotate("--trees", write("a.trees", "\n".join(lines[1:5])))
    mend(desk())
    assert (
        "Added 2 trees; in the project already: 4"
        in annotate("--trees", write("a.trees", "\n".join(lines))).stderr
    )
    moved = (tmp_path / "a.trees").rename(tmp_path / "b.trees")
    copy = shutil.copy(tmp_path / "out", tmp_path / "copy")
    for source in (moved, copy):
        assert "Added nothing new; in the project already: 6" in annotate("--trees", source).stderr
    exported = read_trees(tmp_path / "out")
    assert [tree.words for tree in exported] == [tree.words for tree in TREES[:6]]
    assert exported[1].phrases("XP")
    assert desk().open(1)["source"] == "b.trees:2"


def test_trees_for_some_of_the_text_take_their_places_in_it(tmp_path):
    desk = start(tmp_path, [tree.words for tree in TREES[:5]], [TREES[3], TREES[1]])
    assert numbers(listed(desk, "accepted")) == [2, 4]
    assert numbers(listed(desk, "new")) == [1, 3, 5]


def test_a_source_is_replaced_if_nothing_is_lost(annotate, desk, write):
    tale, text = write("tale.psd", HISTORICAL), write("raw.txt", "Gulls waited .")
    annotate("--trees", tale)
    annotate("--text", text)
    mend(desk())
    act(desk(), act(desk(), desk().open(4), "label", index=0, text="IP-MAT"), "accept")
    for _ in range(2):
        assert annotate("--trees", tale, out=tale).returncode == 0
    mended = HISTORICAL.replace("NP-SBJ (D-N", "XP-SBJ (D-N")
    assert tale.read_text().startswith(mended)
    assert tale.read_text().removeprefix(mended).split()[:2] == ["(", "(IP-MAT"]
    assert len(read_trees(tale)) == 4


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("text", "project's text"),
        ("moved text", "project's text"),
        ("skeleton", "--to ptb"),
        ("grown", "changes that are not in the project"),
        ("conflict", "changes that are not in the project"),
        ("withdrawn", "withdrawn"),
        ("moved", "a source of the project"),
    ],
)
def test_a_source_is_otherwise_left_alone(annotate, desk, write, tmp_path, case, reason):
    target, text, options = write("tale.psd", HISTORICAL), write("raw.txt", "Þögn ríkti ."), []
    annotate("--trees", target)
    annotate("--text", text)
    mend(desk())
    if "text" in case:
        target = text
    if "moved" in case:
        target = target.rename(tmp_path / "moved")
    if case == "skeleton":
        options = ["--to", "ptb"]
    if case == "grown":
        target.write_text(HISTORICAL + "// More.\n")
    if case == "conflict":
        options = ["--trees", write("tale.psd", HISTORICAL.replace("NP-OB1", "NP-OB2"))]
    if case == "withdrawn":
        act(desk(), desk().open(2), "withdraw")
    before, result = target.read_bytes(), annotate(*options, out=target)
    assert (result.returncode, target.read_bytes()) == (1, before)
    assert reason in result.stderr


def test_a_note_travels_as_a_comment(annotate, desk, write, tmp_path):
    annotate("--trees", write("tale.psd", HISTORICAL))
    act(desk(), desk().open(2), "note", text="Who (if anyone)\nwaited?")
    annotate()
    assert "// note: Who (if anyone) waited?\n( (IP-MAT" in (tmp_path / "out").read_text()
    other = start(tmp_path / "other", None, tmp_path / "out")
    assert other.open(2)["note"] == "Who (if anyone) waited?"
    assert numbers(listed(other, "noted")) == numbers(listed(other, text="ANYONE")) == [2]


def test_tagged_text_keeps_its_tags_lemmas_and_ids(annotate, desk, write, tmp_path, model):
    rows = ["1\tGulls\tgull\tNOUN\tNS-N", "2\tsank\tsink\tVERB\tVBD"]
    conllu = "# sent_id = s7\n" + "".join(row + "\t_" * 5 + "\n" for row in rows)
    annotate("--trees", write("tale.psd", HISTORICAL), "--text", write("raw.conllu", conllu))
    (opened := desk()).completer = load_completer(model)
    act(opened, opened.open(1), "accept")
    annotate()
    tree = read_trees(tmp_path / "out")[0]
    assert (tree.tags, tree.lemmas, tree.id) == (("NS-N", "VBD"), ("gull", "sink"), "s7")


def test_trees_made_before_an_import_follow_its_dialect(annotate, desk, write, tmp_path):
    annotate("--text", write("raw.txt", "Well-fed gulls waited"), "--tokenized")
    act(desk(), act(desk(), desk().open(1), "label", index=0, text="IP-MAT"), "accept")
    assert annotate("--trees", write("tale.psd", HISTORICAL)).returncode == 0
    own, imported, *_ = read_trees(tmp_path / "out")
    assert (own.words, imported.lemmas[1]) == (("Well-fed", "gulls", "waited"), "gull")


def test_a_tag_in_a_file_without_tags_gives_all_trees_a_place_for_them(
    annotate, desk, write, tmp_path
):
    annotate("--trees", write("bare.trees", "(S (NP the gulls) left)\n(S (NP a boat) sank)\n"))
    act(desk(), act(desk(), desk().open(2), "tag", start=0, text="DT"), "accept")
    annotate()
    assert [(len(tree.spans), tree.tags) for tree in read_trees(tmp_path / "out")] == [
        (2, None),
        (2, ("DT", "XX", "XX")),
    ]


def test_the_documents_order_and_the_list(tmp_path, write):
    desk = start(tmp_path / "project", write("raw.txt", "\n".join(LINES[:250])))
    with desk.project.transaction(write=True) as store:
        store.set("order", "document")
    act(desk, desk.open(8), "skip")
    act(desk, desk.open(120), "add", start=0, end=2, text="NP")
    view = desk.next(7)
    assert (view["number"], view["source"]) == (9, "raw.txt:9")
    assert [view[side].split()[0] for side in ("before", "after")] == ["Could", "My"]
    assert (desk.next()["number"], desk.next(250)["number"]) == (9, 1)
    middle = listed(desk, start=130)
    assert (numbers(middle)[0], middle["earlier"], middle["later"]) == (130, 30, 130 + STRETCH)
    assert [numbers(listed(desk, state)) for state in ("skipped", "half-done")] == [[8], [120]]
    assert numbers(listed(desk, text=LINES[200].upper())) == [201]


def test_hits_lead_to_their_nodes(tmp_path, write):
    project = start(tmp_path / "project", None, write("tale.psd", HISTORICAL)).project
    found = finding.search(project, "NP-SBJ|IP-SUB|sank", 0, listed=True)
    places = [(h["number"], h["start"], h["end"], h["depth"], h["insert"]) for h in found["hits"]]
    assert places == [
        (1, 0, 2, 0, None),
        (1, 6, 7, 0, None),
        (1, 6, 6, None, 1),
        (1, 6, 7, None, None),
        (2, 0, 0, None, 0),
        (3, 0, 0, None, 0),
    ]


def test_relabelling_all_hits_has_a_preview_and_one_undo(annotate, desk, write, tmp_path):
    annotate("--trees", write("tale.psd", HISTORICAL))
    project = desk().project
    act(desk(), desk().open(3), "reopen")
    preview = finding.preview(project, "@NP|WNP !< N-D", "DP")
    assert (preview["nodes"], preview["trees"], preview["left_out"]) == (5, 2, 1)
    assert preview["kinds"][0] == {
        "old": "NP-SBJ",
        "new": "DP-SBJ",
        "count": 3,
        "example": "The gulls",
    }
    with pytest.raises(FewparseError, match="changed since"):
        finding.relabel(project, "@NP|WNP !< N-D", "DP", preview["version"] - 1)
    finding.relabel(project, "@NP|WNP !< N-D", "DP", preview["version"])
    annotate()
    expected = HISTORICAL.replace("(NP-", "(DP-", 4).replace("WNP-1", "DP-1")
    assert (tmp_path / "out").read_text() == expected
    assert finding.undo_relabelling(project) == 2
    annotate()
    assert (tmp_path / "out").read_text() == HISTORICAL


def test_retraining_lists_the_trees_that_the_parser_disagrees_with(tmp_path, model):
    slip = next(fewparse.baseline("left-branching", TREES[7:8]))
    desk = start(tmp_path, None, [*TREES[:7], slip, *TREES[8:30]])
    serving._remember(desk.project, str(model), None, {"steps": 1})
    learning.retrain(desk.project, Progress(), desk.load_model)
    assert desk.status()["trained_on"] == 30
    rows = listed(desk, "disputed")["rows"]
    assert 8 in [row["number"] for row in rows[:3]]
    assert rows[0]["objection"].startswith("the parser's [")


def test_labels_go_by_frequency_and_those_from_the_page_stay(annotate, desk, write):
    trees = write("few.trees", "(S (PP (NP (N a)) (NP (N b))) (NP (N c)) (PP (P d)))")
    annotate("--trees", trees)
    assert desk().status()["labels"] == ["NP", "PP", "S"]
    annotate("--trees", trees, "--labels", "S NP")
    mend(desk())
    desk().set_labels(["S", "NP", "XP"], ["NP", "S", "XP", "QP"])
    annotate("--trees", trees, "--labels", "S NP")
    assert desk().status()["labels"] == ["NP", "S", "XP", "QP"]
    annotate("--labels", "VP")
    assert desk().status()["labels"] == ["VP", "XP", "QP"]


def test_a_project_opens_after_its_model_has_moved(annotate, desk, model, tmp_path):
    options = ["--trees", tiny.SAMPLE / "test.trees", "--model", tmp_path / "model"]
    shutil.copytree(model, tmp_path / "model")
    annotate(*options)
    (tmp_path / "model").rename(tmp_path / "moved")
    assert annotate(*options).returncode == 0
    (opened := desk()).load_model()
    assert "give its new place with --model" in opened.problem


def test_what_a_killed_save_left_is_removed(tmp_path, write):
    desk = start(tmp_path)
    left, mine = (
        write(".model.1a2b3c4d.partial/weights.safetensors", "half"),
        write("notes", "mine"),
    )
    desk.trainer.tidy()
    assert (left.parent.exists(), mine.exists()) == (False, True)


def test_a_project_of_schema_1_opens_whole(annotate, desk, write, tmp_path):
    shutil.copytree(FIXTURES / "format-1/project", tmp_path / "project")
    rows = (FIXTURES / "format-1/project.jsonl").read_text("utf-8").splitlines()
    imported, accepted, begun = (from_row(json.loads(row)) for row in rows)
    assert fewparse.annotated_trees(tmp_path / "project", unfinished=True) == [
        imported,
        begun,
        accepted,
    ]
    states = [row["status"] for row in listed(desk())["rows"]]
    assert states == ["accepted", "begun", "new", "new", "accepted", "skipped"]
    view = desk().next()
    assert brackets(view) == [(0, 8, ""), (1, 3, "VP")]
    assert brackets(act(desk(), view, "undo")) == [(0, 8, "")]
    view = act(desk(), act(desk(), desk().open(5), "reopen"), "undo")
    assert brackets(view) == [(0, 8, ""), (0, 2, "NP")]

    source = write("few.trees", str(imported).replace("NP", "NP-SBJ", 1))
    assert "add it with --trees first" in annotate(out=source).stderr
    assert "replaced by newer trees: 1" in annotate("--trees", source).stderr
    assert "NP-SBJ" in (tmp_path / "out").read_text()
    assert len(listed(desk())["rows"]) == 6


def test_a_project_of_schema_2_opens_whole(annotate, desk, tmp_path):
    shutil.copytree(FIXTURES / "format-2/project", tmp_path / "project")
    annotate("--unfinished")
    assert (tmp_path / "out").read_bytes() == (FIXTURES / "format-2/project.psd").read_bytes()
    states = [row["status"] for row in listed(desk())["rows"]]
    assert states == ["accepted", "correcting", "accepted", "begun", "skipped", "new"]
    act(desk(), desk().open(1), "undo")
    assert format_tree(fewparse.annotated_trees(tmp_path / "project")[0]) in HISTORICAL


def test_other_databases_are_refused_untouched(tmp_path, write):
    with closing(sqlite3.connect(start(tmp_path / "new").project.database)) as link:
        link.execute("PRAGMA user_version = 3")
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


def test_settings_add_up_until_the_encoder_changes(tmp_path):
    project = Project(tmp_path, create=True)

    def remembered(encoder, **settings):
        serving._remember(project, None, encoder, settings)
        with project.transaction() as store:
            return store.setting("training").get("settings")

    remembered("scratch", width=8)
    assert remembered(None, rounds=0) == remembered("scratch") == {"width": 8, "rounds": 0}
    assert remembered("FacebookAI/roberta-base") is None
