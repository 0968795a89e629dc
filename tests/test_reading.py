import json

import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st

from fewparse import FewparseError, InputError, Span, Tree, format_tree, read_trees, write_trees
from fewparse.formats.reading import NOTATION_NAMES

GULLS = "(S (NP (NNS Gulls)) (VP (VBD followed)) (. .))"
TIDE = "(NP (JJ low) (NN tide))"


def test_a_tree_has_words_tags_and_spans_in_preorder():
    assert Tree.from_string("( (S (VP (VB Row) (ADVP-MNR (RB hard)))))") == Tree(
        ("Row", "hard"), (Span(0, 2, "S"), Span(0, 2, "VP"), Span(1, 2, "ADVP")), ("VB", "RB")
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{GULLS}{TIDE}",
        f"\ufeff{GULLS}\r\n\r\n\ufeff{TIDE}\r\n",
        f"{GULLS}\r{TIDE}\r",
        f"  (TOP {GULLS})  \t\n\u00a0\n(ROOT\n{TIDE}\n)",
        f"({GULLS} (ID A,1))\n( (CODE <p>))\n({TIDE} (ID A,2))",
        f"# one (\n{GULLS} ; two )\n% three\n// four\n{TIDE} # five :)",
        f"/* a\n(block\n*/ {GULLS}\n/~* b *~/\n*x* notice *x*\n<S ID=2>\n{TIDE}\n</S>",
        f"(S (NP (NNS Gulls)) # a (noun)\n ; check\n % this\n/* too */\n (VP (VBD followed)) (. .))\n{TIDE}",
        "\n".join(f"{GULLS} {TIDE}".replace("(", "( ").replace(")", " )").split()),
        f"{GULLS}\n{TIDE}".replace(") (", ")\u00a0("),
        f"\u200f{GULLS}\n\u200f\n{TIDE}".replace("(", "\u200e(\u200e").replace("NP ", "NP\u200e "),
        f"(S (NP-SBJ=2 (NNS Gulls)) (VP (VBD followed) (NP (-NONE- *T*-1)) (NP -NONE- *)) (. .)){TIDE}",
        f"{GULLS}\n{TIDE}".replace("(", "[").replace(")", "]"),
    ],
)
def test_untidy_files_read_like_clean_ones(write, text):
    assert read_trees(write("a.mrg", text)) == [Tree.from_string(GULLS), Tree.from_string(TIDE)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "(S (NP we) (VP sail (PP at dawn)) .)",
            "(S (NP (XX we)) (VP (XX sail) (PP (XX at) (XX dawn))) (XX .))",
        ),
        ("[S [NP [N we]] [VP set sail]]", "(S (NP (N (XX we))) (VP (XX set) (XX sail)))"),
        ("((The ferry) (left early))", "(NT (NT (XX The) (XX ferry)) (NT (XX left) (XX early)))"),
        ("[[A dog] left]", "(NT (NT (XX A) (XX dog)) (XX left))"),
        (
            "[S [NP John] [VP [V saw] [NP Mary]]]",
            "(S (NP (XX John)) (VP (V (XX saw)) (NP (XX Mary))))",
        ),
        (
            "(S (S1 he left) (VP\u00a0came back))",
            "(S (S1 (XX he) (XX left)) (VP (XX came) (XX back)))",
        ),
        ("[[The ferry] left]", "(NT (NT (XX The) (XX ferry)) (XX left))"),
        ("(NP (N berth) # 4)", "(NP (N (XX berth)) (XX #) (XX 4))"),
    ],
)
def test_notations_are_detected(text, expected):
    assert str(Tree.from_string(text)) == f"(TOP {expected})"


def test_lower_case_labels_are_trusted_in_a_file_of_penn_shape(write):
    trees = read_trees(write("a", "(s (np (d la) (n mar)) (vp (v sube) (r hoy)))\n" * 3))
    assert trees[0].words == ("la", "mar", "sube", "hoy")


@pytest.mark.parametrize(
    "text",
    [
        "(gulls followed)",
        "(Gulls (follow boats))",
        "(I left)",
        "(A yellow man)",
        "((THE FERRY) (LEFT (THE HARBOUR)))",
        "[S [NP the [old man]] [VP left]]",
        "(我 (吃 饭))",
        "[we [set sail]]",
    ],
)
def test_an_ambiguous_file_asks_for_its_notation(write, text):
    with pytest.raises(InputError, match=r"a:1: .*--notation"):
        read_trees(write("a", text))
    notation = "unlabeled" if text[0] == "(" else "square-unlabeled"
    assert len(read_trees(write("a", text), notation=notation)[0]) == len(text.split())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (GULLS[:-1], "lacks"),
        (GULLS + ")", "too many"),
        ("(S (SYM :)) (. !))", "-RRB-"),
        ("(NP (-LRB- () (NN x) (-RRB- )))", "-LRB-"),
        ("(NP (NN sea) (HYPH ))", "no word"),
        ("(NP (DT the) (NN sea salt))", "--notation no-tags"),
        ("(NP (DT the) sea)", "'sea' has no tag"),
        (f"{TIDE} stray", "stray"),
        ("The ferry left .", "expected a bracketed tree"),
        ("/* never closed", "never closed"),
    ],
)
def test_a_fault_is_located(write, fault, message):
    path = write("a.mrg", "\n".join([GULLS] * 6 + [fault] + [GULLS] * 6))
    with pytest.raises(InputError, match=rf"a\.mrg:7: .*{message}"):
        read_trees(path)


@pytest.mark.parametrize(
    "text", [f"( {GULLS}\n( {TIDE})\n( {TIDE}))", f"{GULLS[:-1]}\n{GULLS}\n{GULLS})"]
)
def test_two_faults_that_balance_do_not_swallow_trees(write, text):
    with pytest.raises(InputError, match="a:1: .*lacks"):
        read_trees(write("a", text))


def test_a_comment_inside_a_tree_without_tags_is_not_guessed_at(write):
    with pytest.raises(InputError, match="a:2: .*comment"):
        read_trees(write("a", "(NP the old berth\n# 4\n)"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_encodings_are_named_and_never_guessed(write, encoding):
    path = write("a", "(NP (NN café))".encode(encoding))
    with pytest.raises(InputError, match="a:1: .*--encoding"):
        read_trees(path)
    assert read_trees(path, encoding=encoding)[0].words == ("café",)


def test_historical_conventions():
    text = """( (IP-MAT (NP-SBJ *con*) (CODE {COM:x}) (VBDI sá-sjá) (NP-OB1 (N-A bát$-bátur) (D-A $inn-hinn)
        (CP-REL (WNP-1 0) (C 0) (NUM 0-0))) (NPR Efra<dash/>Foss-efri<dash/>foss) (N a-b-a-b) (, ---)) (ID A,1))"""
    tree = Tree.from_string(text)
    assert tree.words == ("sá", "bát", "inn", "0", "Efra-Foss", "a-b", "-")
    assert [span.label for span in tree.spans] == ["IP", "NP", "CP"]
    (kept,) = read_trees(tree, keep_traces=True, keep_function_tags=True)
    assert "(NP-SBJ (-NONE- *con*))" in str(kept)
    assert Tree.from_string(str(kept)) == tree


def test_stars_zeros_and_hyphens_are_words_elsewhere():
    assert Tree.from_string("(NP (NN *p) (C 0) (JJ well-known))").words == ("*p", "0", "well-known")


def test_folders_and_globs(write, tmp_path):
    write("bank/01/license_plate.mrg", TIDE)
    write("bank/00/a.mrg~", GULLS)
    write("bank/00/a.mrg", GULLS)
    write("bank/README.txt", "Read me.")
    write("bank/.DS_Store", b"\0\xff")
    expected = [Tree.from_string(GULLS), Tree.from_string(TIDE)]
    assert read_trees(tmp_path / "bank") == read_trees(f"{tmp_path}/bank/**/*.mrg") == expected
    with pytest.raises(FewparseError, match="no such file"):
        read_trees(f"{tmp_path}/*.psd")


@pytest.mark.parametrize(
    "row",
    [
        "{",
        '{"words": "ab", "spans": []}',
        '{"words": ["a b"], "spans": []}',
        '{"words": ["\\ud800"], "spans": []}',
        '{"words": ["a"], "spans": [{"start": 0, "end": 2}]}',
        '{"words": ["a"], "spans": [{"start": 0.5, "end": 1}]}',
        '{"words": ["a"], "tags": ["A", "B"], "spans": []}',
        '{"words": ["a", "b", "c"], "spans": [{"start": 0, "end": 2}, {"start": 1, "end": 3}]}',
    ],
)
def test_bad_json_rows_are_located(write, row):
    with pytest.raises(InputError, match="a:2: "):
        read_trees(write("a", '{"words": ["a"], "spans": []}\n' + row))


def test_json_rows_are_cleaned_like_other_trees(run, write):
    source = write("a", "( (S (NP-SBJ (N we)) (VP (V sail) (NP (-NONE- *))) (. .)))")
    for options in ([], ["--drop-punctuation"], ["--keep-traces", "--keep-function-tags"]):
        rows = write("b", run("convert", source, "--to", "jsonl", *options).stdout)
        assert (
            run("convert", rows, "--drop-punctuation", "--to", "ptb").stdout
            == "(TOP (S (NP (N we)) (VP (V sail))))\n"
        )
    row = {
        "words": ["a"],
        "spans": [
            {"start": 0, "end": 1, "label": name, "probability": p}
            for name, p in [("TOP", 1), ("NP", 0.5)]
        ],
    }
    assert read_trees(write("c", json.dumps(row))) == [
        Tree(("a",), (Span(0, 1, "NP"),), None, (0.5,))
    ]


def test_untidy_json_rows(write):
    row = '{"words": ["a"], "spans": [{"start": 0.0, "end": 1, "label": " NP"}]}'
    assert read_trees(write("a", f"# export\n{row},\n")) == [Tree(("a",), (Span(0, 1, "NP"),))]
    with pytest.raises(InputError, match="JSON array"):
        read_trees(write("a", f"[\n{row}]"))


PLAIN = st.just("")
ROUND_TRIPS = {
    "ptb": ("penn", strategies.trees() | strategies.trees(False) | strategies.trees(False, PLAIN)),
    "indented": ("penn", strategies.trees()),
    "no-tags": ("no-tags", strategies.trees(False)),
    "unlabeled": ("unlabeled", strategies.trees(False, PLAIN, rooted=True)),
    "square": ("square", strategies.trees()),
    "square-no-tags": ("square-no-tags", strategies.trees(False)),
    "square-unlabeled": ("square-unlabeled", strategies.trees(False, PLAIN, rooted=True)),
    "jsonl": ("jsonl", strategies.trees() | strategies.trees(False, PLAIN)),
}


@pytest.mark.parametrize("to", ROUND_TRIPS)
@given(data=st.data())
def test_writing_then_reading_changes_nothing(to, data):
    notation, trees = ROUND_TRIPS[to]
    tree = data.draw(trees)
    assert Tree.from_string(format_tree(tree, to), notation) == tree
    if to in ("ptb", "indented", "square", "jsonl") and tree.tags and tree.spans:
        assert Tree.from_string(format_tree(tree, to)) == tree


FRAGMENTS = [
    *b"()[]{}# \n\r;\0\xff",
    b"NP ",
    b"(NN a)",
    b"-NONE- ",
    b"(ID x)",
    b"/*",
    b"*/",
    b"(TOP ",
]
NOISE = st.lists(st.sampled_from([f if isinstance(f, bytes) else bytes([f]) for f in FRAGMENTS]))


@settings(max_examples=1000)
@given(st.binary() | NOISE.map(b"".join), st.sampled_from([None, *NOTATION_NAMES]))
def test_random_bytes_give_sound_trees_or_a_located_error(tmp_path_factory, content, notation):
    path = tmp_path_factory.getbasetemp() / "noise"
    path.write_bytes(content)
    try:
        trees, lines = read_trees(path, notation=notation), [1]
    except InputError as error:
        trees, lines = [], [error.line]
    assert 1 <= lines[0] <= len(content.splitlines()) + 1
    assert [Tree.from_spans(tree.words, tree.spans, tree.tags) for tree in trees] == trees


def test_depth_is_not_limited_by_recursion(tmp_path):
    tree = Tree.from_spans(["a"] * 5000, [(i, 5000, "X") for i in range(5000)], ["N"] * 5000)
    write_trees([tree], tmp_path / "deep", to="indented")
    assert read_trees(tmp_path / "deep") == [tree]


def test_reference_files(shared):
    for name, expected in json.loads((shared / "inputs/expected.json").read_text()).items():
        path = shared / "inputs" / name
        if not name.startswith("trees/"):
            continue
        if "error" in expected:
            with pytest.raises(InputError) as caught:
                read_trees(path)
            assert caught.value.line in expected["accept_lines"], name
        else:
            text = json.dumps(expected["tokens"]).replace("-LRB-", "(").replace("-RRB-", ")")
            assert [list(tree.words) for tree in read_trees(path)] == json.loads(text), name


@pytest.mark.parametrize(
    ("corpus", "tokens"),
    [
        ("masc", [204_581, 12_023, 21_943]),
        ("gum", [177_410, 28_119, 28_397]),
        ("craft", [308_615, 12_602, 25_620]),
        # Eight of these are words under META.
        ("icepahc", [165_700, 6_515, 12_402]),
        ("keyaki", [250_361, 10_675, 20_586]),
    ],
)
def test_corpora_have_their_published_token_counts(shared, corpus, tokens):
    folder = shared / "data" / corpus
    parts = [read_trees(folder / f"{part}.trees") for part in ("train", "dev", "test")]
    assert [sum(map(len, trees)) for trees in parts] == tokens
    assert read_trees(folder / "as-published")


@pytest.mark.parametrize("space", ["\x1d", "\xa0", "\u3000"])
def test_a_tag_that_is_only_a_space_is_no_tag(write, space):
    with pytest.raises(InputError, match="has no tag"):
        read_trees(write("trees", f"(S (N gulls) ({space} left))"), notation="penn")


def test_placeholders_mean_the_same_in_json_lines(write):
    row = '{"words": ["a", "."], "tags": ["XX", "XX"], "spans": [[0, 2, "NT"]]}'
    brackets = write("a.trees", "(TOP (NT (XX a) (XX .)))")
    assert read_trees(write("a.jsonl", row)) == read_trees(brackets)
