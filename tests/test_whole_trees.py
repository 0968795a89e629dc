"""Nothing that a file held is lost, and changed trees stay sound."""

import json
import re
from collections import Counter

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from fewparse import InputError, Tree, augment, convert, draw, format_tree, read_trees, write_trees
from fewparse.formats.jsonl import to_row
from fewparse.formats.whole import read_whole
from fewparse.trees.crossing import count_raised
from fewparse.trees.empties import links_of
from fewparse.trees.layers import carry, layered, layers_of, style_of

PSD = """/* Harbour, 1 */
( (CODE <p>))

( (IP-MAT (NP-SBJ-1 (N-N Bátur$-bátur) (D-N $inn-hinn))
\t  (VBDI fór-fara)
\t  (NP-OB1 *ICH*-1)
\t  (. .-.))
  (ID HÖFN,1))

( (IP-MAT (NP-SBJ *con*) (VBDI sökk-sökkva)) (ID HÖFN,2)) // checked
/* end */
"""
EXPORT = """%% a comment
#FORMAT 4
#BOS 7
Netze\tNetz\tNN\tAcc.Pl\tOA\t500\tSB\t501
hat\thaben\tVAFIN\t--\tHD\t501
sie\tsie\tPPER\t--\tSB\t501
geflickt\tflicken\tVVPP\t--\tHD\t500
.\t--\t$.\t--\t--\t0
#500\t--\tVP\t--\tOC\t501
#501\t--\tS\t--\t--\t0
#EOS 7
"""
DIALECTS = st.sampled_from(["penn", "historical-lemmas"])
CHANGES = st.fixed_dictionaries(
    dict.fromkeys(["punctuation", "unaries"], st.booleans())
    | {"binary": st.sampled_from([None, "left", "right"])}
)


def items(text):
    return re.findall(r"[()]|[^() \n]+", text)


def through_json(tree):
    return Tree.from_string(format_tree(tree, "jsonl"))


def assert_sound(tree):
    text = format_tree(tree)
    again = read_whole(text, style_of(tree))
    assert (again, again.functions, again.empties) == (tree, tree.functions, tree.empties)
    indices = Counter(re.findall(r"[-=](\d)(?=[-= )])", text))
    assert 1 not in indices.values()
    assert all(re.search(rf"\([^() ]+[-=]{index}[-= ]", text) for index in indices)


@given(st.data(), DIALECTS, st.booleans())
def test_brackets_come_back_node_for_node(data, dialect, indented):
    text = data.draw(strategies.whole_texts(dialect))
    tree = Tree.from_string(text, "penn", dialect)
    rebuilt = layered(tree)
    rebuilt = rebuilt.with_markup(rebuilt.markup._replace(indented=indented))
    assert format_tree(tree) == format_tree(through_json(tree)) == text
    assert items(format_tree(rebuilt)) == items(format_tree(through_json(rebuilt))) == items(text)
    assert format_tree(tree, "jsonl") == json.dumps(to_row(tree), ensure_ascii=False)


@given(strategies.ANY_WHOLE_TREES)
def test_export_keeps_words_lemmas_function_tags_and_empty_elements(tree):
    again = Tree.from_string(format_tree(tree, "export"))
    assert (again, again.lemmas, again.id) == (tree, tree.lemmas, tree.id or "1")
    assert [[tag.strip(";") for tag in tags] for tags in again.functions] == [
        [tag.strip(";") for tag in tags] for tags in tree.functions
    ]
    assert [(e.position, e.kind) for e in again.empties] == [
        (e.position, e.kind) for e in tree.empties
    ]


def word_sets(tree):
    leaves, brackets = tree.markup.nodes
    phrases = (b for b in brackets if b[2] not in ("TOP", "VROOT"))
    return Counter((label, *sorted(x.position for x in leaves[s:e])) for s, e, label in phrases)


@given(strategies.crossing_texts())
def test_gaps_survive_every_format_that_has_them(text):
    tree = Tree.from_string(text, dialect="discbracket")
    exported = Tree.from_string(format_tree(tree, "export"))
    assert format_tree(tree) == format_tree(through_json(tree)) == text
    assert (exported, word_sets(exported)) == (tree, word_sets(tree))
    assert word_sets(through_json(exported)) == word_sets(tree)
    assert Tree.from_spans(tree.words, tree.spans, tree.tags) == tree
    gaps = [key for key in word_sets(tree).elements() if key[-1] - key[1] > len(key) - 2]
    assert count_raised(tree) == len(gaps)


@given(strategies.ANY_WHOLE_TREES, CHANGES)
def test_transforms_keep_what_they_can(tree, changes):
    (changed,) = convert([tree], **changes)
    if changed.words and changes != {"punctuation": True, "unaries": True, "binary": None}:
        assert_sound(changed)
        assert changed.id == tree.id
        assert Counter(e.kind for e in changed.empties) == Counter(e.kind for e in tree.empties)


@given(strategies.ANY_WHOLE_TREES, st.data())
def test_layers_can_be_carried_to_any_skeleton(tree, data):
    new = Tree.from_spans(tree.words, data.draw(strategies.spans(len(tree))), tree.tags)
    carried = carry(tree, new)
    assert (carried, carried.lemmas) == (new, tree.lemmas)
    assert_sound(carried)
    assert carry(tree, tree).functions == tree.functions


@given(st.data(), DIALECTS, st.sampled_from(["same-label", "any-label"]))
def test_augmented_trees_are_sound(data, dialect, method):
    trees = [data.draw(strategies.whole_trees(dialect)), Tree.from_string("(NP (N a) (NP (N b)))")]
    for tree in augment(trees, 6, method=method, max_length=200)[2:]:
        assert_sound(tree)
        assert tree.id is None


@given(strategies.crossing_texts(), st.sampled_from(["whole", "export"]), CHANGES)
def test_changed_trees_with_gaps_are_numbered_anew(text, to, changes):
    tree = Tree.from_string(text, dialect="discbracket")
    tree = read_whole(format_tree(tree, to), style_of(tree)) if to == "whole" else tree
    tree = Tree.from_string(format_tree(tree, to)) if to == "export" else tree
    other = Tree.from_string("(NP (N a) (NP (N b)))")
    for new in filter(None, [*convert([tree], **changes), *augment([tree, other], 5)]):
        assert read_whole(format_tree(new), style_of(new)) == new


@given(strategies.ANY_WHOLE_TREES)
def test_links_and_empties_agree(tree):
    inserts = layers_of(tree).inserts

    def place(filler):
        if filler and filler.is_empty:
            return (inserts[filler.number].position,) * 2
        return filler and tree.spans[filler.number][:2]

    linked = [(inserts[x.insert].position, x.kind, place(x.filler)) for x in links_of(tree)]
    assert linked == [(e.position, e.kind, e.antecedent) for e in tree.empties]


@pytest.mark.parametrize("text", [PSD, EXPORT, '{"words": ["a"],  "spans": [], "mine": 1}\n'])
def test_a_file_comes_back_byte_for_byte(run, write, text):
    assert run("convert", write("a", text)).stdout == text


@pytest.mark.parametrize("text", [PSD, EXPORT])
def test_json_lines_is_lossless(run, write, text):
    rows = run("convert", write("a", text), "--to", "jsonl").stdout
    assert run("convert", write("b", rows)).stdout == text


def test_the_skeleton_is_a_choice(run, write):
    path = write("a", PSD)
    assert run("convert", path, "--to", "ptb").stdout.endswith("(TOP (IP (VBDI sökk)))\n")
    assert all(node in run("draw", path).stdout for node in ("NP-SBJ-1", "*con*", "fór-fara"))
    assert not re.search("SBJ|con|fara|ID", run("draw", path, "--skeleton").stdout)


def test_a_changed_tree_stays_indented(run, write):
    assert run("convert", write("a", PSD), "--drop-punctuation").stdout.splitlines()[3:7] == [
        "( (IP-MAT (NP-SBJ-1 (N-N Bátur$-bátur) (D-N $inn-hinn))",
        "          (VBDI fór-fara)",
        "          (NP-OB1 *ICH*-1))",
        "  (ID HÖFN,1))",
    ]


def test_raised_branches_are_counted_and_drawn(run, write, caplog):
    path = write("a", EXPORT)
    run("convert", path)
    assert not caplog.text
    skeleton = run("convert", path, "--to", "no-tags").stdout
    assert skeleton == "(TOP (S Netze hat sie (VP geflickt)) .)\n"
    assert "crossing branches in 1 " in caplog.text
    assert "3=geflickt" in draw(path)


def test_two_dialects_never_share_a_file(write, tmp_path):
    trees = read_trees([write("a", PSD), write("b", "(NP (JJ well-known))")])
    with pytest.raises(ValueError, match="tree 3 .*--to jsonl"):
        write_trees(trees, tmp_path / "both")
    write_trees(trees, tmp_path / "both", to="jsonl")
    assert read_trees(tmp_path / "both") == trees


def edited(**fields):
    row = json.loads(format_tree(read_whole(PSD.split("\n\n")[1], STYLE), "jsonl"))
    return Tree.from_string(json.dumps(row | fields))


STYLE = style_of(Tree.from_string("(N a)", "penn", "historical-lemmas"))


def test_rows_offer_ids_lemmas_and_function_tags():
    row = json.loads(format_tree(edited(mine=[1]), "jsonl"))
    assert (row["id"], row["functions"], row["mine"]) == ("HÖFN,1", [["MAT"], ["SBJ"]], [1])
    assert row["lemmas"] == ["bátur", "hinn", "fara", "."]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"id": "x,9"}, "(ID x,9)"),
        ({"lemmas": ["bátur", "hinn", "ganga", "."]}, "fór-ganga"),
        ({"functions": [["SUB", "SPE"], []]}, "(IP-SUB-SPE (NP-1 "),
        ({"words": ["Bátur", "inn", "kom", "."]}, "kom-fara"),
        ({"tags": ["N-N", "D-N", "VBPI", "."]}, "(VBPI fór-fara)"),
        ({"spans": [[0, 4, "CP"], [0, 2, "NP"], [2, 3, "VP"]]}, "(CP-MAT (NP-SBJ-1 "),
    ],
)
def test_an_edit_to_a_row_counts(fields, expected):
    assert expected in format_tree(edited(**fields))


@pytest.mark.parametrize(
    "fields",
    [
        {"functions": [["SBJ"]]},
        {"functions": ["SBJ", "MAT"]},
        {"functions": [["a)"], []]},
        {"lemmas": ["a"]},
        {"id": "a b"},
        {"words": ["a"], "tags": None, "spans": []},
    ],
)
def test_an_edit_that_does_not_fit_is_refused(fields):
    with pytest.raises(InputError):
        edited(**fields)


def test_rows_written_by_hand_can_have_layers():
    row = {"words": ["a"], "spans": [[0, 1, "NP"]], "functions": [["SBJ"]], "lemmas": ["b"]}
    tree = through_json(Tree.from_string(json.dumps(row)))
    assert (tree.functions, tree.lemmas) == ((("SBJ",),), ("b",))


def test_python_trees_are_cleaned_like_files(write):
    tree = Tree.from_spans(
        ["we", "*", "row"], [(0, 3, "TOP"), (0, 3, "S"), (0, 1, "NP-SBJ")], ["N", "-NONE-", "V"]
    )
    (direct,), (filed,) = read_trees([tree]), read_trees(write("a", str(tree)))
    assert (direct, direct.functions, direct.empties) == (filed, filed.functions, filed.empties)
    assert direct.phrases("NP") == ["we"]
