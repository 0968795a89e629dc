import json

import pytest
import tiny

import fewparse
from fewparse import Tree, load, read_trees
from fewparse.formats.reading import TreeReader
from fewparse.text.reading import TextReader
from fewparse.text.recognition import format_of_lines
from fewparse.text.tagged_text import Scheme
from fewparse.training.data import Sources
from fewparse.trees.dialects import built_in

TAGGED = "<P_1>/CODE Hann-hann/PRO-N las-lesa/VBDI vísu$-vísa/N-A $na-hinn/D-A .-./. saga,.1/ID\n"
LEAVES = "(PRO-N Hann-hann) (VBDI las-lesa) (N-A vísu$-vísa) (D-A $na-hinn) (. .-.)"
FLAT = f"( (CODE <P_1>) {LEAVES} (ID saga,.1))\n"
FINISHED = """( (IP-MAT (CODE <P_1>)
    (NP-SBJ (PRO-N Hann-hann)) (VBDI las-lesa) (NP-OB2 *pro*)
    (NP-OB1 (N-A vísu$-vísa) (D-A $na-hinn)) (. .-.))
  (ID saga,.1))
"""
HISTORICAL = {"tagged": TAGGED, "flat": FLAT, "finished": FINISHED}
CONLLU = """# newdoc
# sent_id = a (1)
# text = Im New York's  (Zoo)
1-2|Im|_|_|_|_|_|_|_|_
1|In|in|ADP|IN|_|0|root|_|_
2|dem|der|DET|DT|_|1|det|_|_
3-4|New York's|_|_|_|_|_|_|_|_
3|New York|New York|PROPN|NNP|_|1|obl|_|_
4|'s|'s|PART|POS|_|3|case|_|_
4.1|is|be|AUX|VBZ|_|_|_|_|_
5|(|(|PUNCT|-LRB-|_|6|punct|_|_
6|Zoo|_|NOUN|NN|_|1|obl|_|_
7|)|)|PUNCT|-RRB-|_|6|punct|_|_

""".replace("|", "\t")


def sentences(path, **options):
    return [passage.sentence for passage in TextReader(**options).passages(path)]


@pytest.mark.parametrize("kind", HISTORICAL)
@pytest.mark.parametrize("usual", ["penn", "historical", "historical-lemmas"])
def test_a_sentence_is_the_same_however_it_is_written(write, kind, usual):
    [sentence] = sentences(write("a", HISTORICAL[kind]), scheme=Scheme(built_in(usual)))
    assert (sentence.words, sentence.spans) == (("Hann", "las", "vísu", "na", "."), ())
    assert (sentence.lemmas[1], sentence.id) == ("lesa", "saga,.1")
    assert " ".join(fewparse.format_tree(sentence).split()) == FLAT.strip()


def test_hyphens_are_lemmas_only_on_evidence(write):
    path = write("a", "Well-known/JJ x-rays/NNS (/( 1/2/CD untagged )/)")
    [sentence] = sentences(path)
    assert sentence.words == ("Well-known", "x-rays", "(", "1/2", "untagged", ")")
    assert sentence.tags == ("JJ", "NNS", "-LRB-", "CD", "XX", "-RRB-")
    assert sentences(path, dialect="historical-lemmas")[0].words[:2] == ("Well", "x")


def test_conllu_gives_words_tags_lemmas_ids_and_offsets(write):
    path = write("a", CONLLU)
    [passage] = TextReader().passages(path)
    sentence = passage.sentence
    assert sentence.words == ("In", "dem", "New\xa0York", "'s", "(", "Zoo", ")")
    assert (passage.id, sentence.tags[:2], sentence.lemmas[:2]) == (
        "a (1)",
        ("IN", "DT"),
        ("in", "der"),
    )
    assert [passage.text[a:b] for a, b in sentence.offsets[:4]] == ["Im", "Im", "New York", "'s"]
    [universal] = sentences(path, scheme=Scheme(built_in("historical"), ["ADP", "NOUN"]))
    assert "(ADP In-in) (DET dem-der)" in fewparse.format_tree(universal)


@pytest.mark.parametrize(
    "bad", [CONLLU.replace("2\tdem", "dem"), CONLLU.replace("2\tdem", "1\tdem")]
)
def test_a_bad_conllu_sentence_costs_only_itself(run, model, write, bad):
    result = run("parse", model, write("a.conllu", bad + CONLLU), "--to", "jsonl")
    failed, row = map(json.loads, result.stdout.splitlines())
    assert "a.conllu:6: " in failed["error"]
    assert (result.returncode, row["id"], row["lemmas"][1]) == (1, "a (1)", "der")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "trees") for text in (FLAT, FINISHED, "(S (NP Gulls) left)", "[S [NP Go] on]")),
        ("# A comment\n(\n (S\n  (NN Go)\n )\n)", "trees"),
        ('{"words": ["a"], "spans": []}', "trees"),
        ('{"text": "Go", "words": 1}', "jsonl"),
        (CONLLU, "conllu"),
        (CONLLU.split("\n", 3)[3], "conllu"),
        *((text, "tagged") for text in (TAGGED, "hann/PRO-A", "the/at jury/nn said/vbd ./.")),
        ("(Applause.)\n(A) It is (as said (twice)).\n[1] Go", "lines"),
        ("(Laughter)\n(Applause)", "lines"),
        ("and/or he/she\nTCP/IP", "lines"),
        ("https://a.org/b www.a.org/C https://b.org/D\n1/2/2020 3/4", "lines"),
        ("1\tThe ferry left.\n2\tGo.", "lines"),
        ("# 1 is best\n{so} it is\nGo .\nStay .\nRun !", "lines"),
    ],
)
def test_formats_are_recognised(text, expected):
    assert format_of_lines(text.splitlines(keepends=True), "a", "text") == expected


@pytest.mark.parametrize(
    "text",
    [
        '[\n {\n  "text": "Go"',
        "The DT B-NP\nferry NN I-NP\nleft VBD B-VP\n. . O",
        "<?xml?>\n<a>Go</a>",
    ],
)
def test_what_is_neither_prose_nor_readable_is_refused(run, write, text):
    path = write("a", text)
    assert "a:1: " in run("parse", "no-model", path).stderr
    assert run("sentences", path, "--format", "lines").returncode == 0


def test_real_files_are_recognised(shared):
    data = shared / "data"
    for path in [
        *data.glob("*/dev.trees"),
        *data.glob("*/as-published/*"),
        *data.glob("*/raw.txt"),
    ]:
        head = path.read_text("utf-8").splitlines(keepends=True)[:100]
        assert format_of_lines(head, "a", "text") == ("lines" if path.stem == "raw" else "trees"), (
            path
        )


def test_a_complete_tree_gives_its_tags_away_only_if_asked(model, monkeypatch):
    parser, given = load(model), []
    parse = parser.model.parse
    monkeypatch.setattr(
        parser.model, "parse", lambda trees, *a: given.extend(trees) or parse(trees, *a)
    )
    gold = Tree.from_string(FINISHED)
    parser.parse(gold)
    list(parser.pipe([gold, next(TreeReader().locate([gold]))]))
    assert [(tree.tags, tree.markup, tree.spans) for tree in given] == [(None, None, ())] * 3
    assert parser.parse(gold, format="trees").tags == gold.tags
    assert parser.parse(TAGGED, format="tagged").tags == gold.tags


@pytest.mark.parametrize("kind", HISTORICAL)
def test_training_gets_the_words_and_tags(write, kind):
    data = Sources().read(write("few", FINISHED), text=write("a", HISTORICAL[kind]))
    assert data.text_tags == {data.trees[0].words: data.trees[0].tags}
    assert data.text == [data.trees[0].words]


@pytest.mark.parametrize("text", [*HISTORICAL.values(), CONLLU])
def test_suggest_gives_sentences_back_as_they_came(run, write, text):
    assert run("suggest", write("a", text), "--from", "none").stdout == text


@pytest.mark.parametrize("kind", HISTORICAL)
def test_parse_keeps_tags_lemmas_ids_and_notes(run, model, write, kind):
    note = "<P_2>/CODE\n" if kind == "tagged" else "( (CODE <P_2>))\n\n"
    path = write("a", note + HISTORICAL[kind] + HISTORICAL[kind].replace(",.1", ",.2"))
    between, *lines = run("parse", model, path).stdout.splitlines()
    assert between == "( (CODE <P_2>))"
    for line, name in zip(lines, ["saga,.1", "saga,.2"], strict=True):
        tree = Tree.from_string(line, dialect="historical-lemmas")
        assert (tree.id, tree.has_root) == (name, True)
        assert all(
            leaf in line for leaf in ["(CODE <P_1>)", *LEAVES.replace(") ", ")|").split("|")]
        )
    skeleton = run("parse", model, path, "--to", "ptb").stdout
    assert "(N-A vísu)" in skeleton
    assert "ID" not in skeleton
    rows = list(map(json.loads, run("parse", model, path, "--to", "phrases").stdout.splitlines()))
    assert (rows[0]["id"], rows[0]["text"]) == ("saga,.1", "Hann las vísu na .")


def test_a_file_of_trees_is_parsed_anew(run, model, write):
    parsed = read_trees(write("out", run("parse", model, tiny.SAMPLE / "test.trees").stdout))
    gold = read_trees(tiny.SAMPLE / "test.trees")
    assert [(tree.words, tree.tags) for tree in parsed] == [
        (tree.words, tree.tags) for tree in gold
    ]
    assert 30 < fewparse.score(gold, parsed).labeled.f1 < 100
