"""Parsers that predict function tags, empty elements and indices, and keep what they are given."""

import itertools
import random
import re

import pytest
import strategies
import tiny
import torch
from hypothesis import given

import fewparse
from fewparse import Tree, format_tree, read_trees
from fewparse.models.span.layers.dressing import Dresser
from fewparse.models.span.layers.inventory import Inventory
from fewparse.models.span.layers.linker import Linker
from fewparse.models.span.layers.structure import Structure
from fewparse.trees.indices import lone_indices
from fewparse.trees.layers import layers_of, parents_of, style_of
from fewparse.trees.substitution import substitutions


def is_well_formed(tree):
    again = Tree.from_string(format_tree(tree))
    return (
        (again.words, again.spans, again.empties) == (tree.words, tree.spans, tree.empties)
        and again.functions == tree.functions
        and not lone_indices(layers_of(tree), style_of(tree).dialect)
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scheme")
    (folder / "few.psd").write_text(tiny.historical(24, 0))
    (folder / "rest.psd").write_text(tiny.historical(40, 1))
    fewparse.write_trees(read_trees(folder / "rest.psd"), folder / "text.txt", to="text")
    return folder


@pytest.fixture(scope="module")
def folder(train, files):
    settings = {"steps": 220, "round_steps": 40, "dropout": 0.1, "learning_rate": 3e-3}
    options = {"text": files / "rest.psd", "output": files / "model"}
    train(files / "few.psd", settings, **options)
    return files / "model"


@pytest.fixture(scope="module")
def parser(folder):
    return fewparse.load(folder, device="cpu", precision="float32")


def test_a_parser_predicts_all_layers_of_its_trees(parser, files):
    gold = read_trees(files / "rest.psd")
    predicted = list(parser.pipe(gold))
    layers = fewparse.score(gold, predicted).layers
    assert {name: layer.f1 > 90 for name, layer in layers.items()} == dict.fromkeys(
        ["functions", "empties", "antecedents"], True
    )
    assert all(map(is_well_formed, predicted))
    assert parser.card["empty_elements"] == ["*T*", "*con*", "0"]


@pytest.mark.parametrize(
    "text",
    [
        "(S (VBD said) (SBAR (-NONE- 0) (S (NP-SBJ-1 (PRP we)) (VP (VBD won) (NP (-NONE- *-1))))))",
        "(IP-MAT (VBD said) (CP-THT (C 0) (IP-SUB (NP-SBJ-1 (PRO we)) (VBD won) (NP *ICH*-1))))",
    ],
)
def test_no_antecedent_that_the_linker_may_choose_spoils_the_tree(text):
    whole, unlinked = Tree.from_string(text), Tree.from_string(text.replace("-1", ""))
    inventory = Inventory.of([whole])
    layers, dialect = layers_of(unlinked), style_of(unlinked).dialect
    [question] = Linker(inventory.linked).questions(unlinked, layers, dialect)
    assert any(filler.is_empty for filler in question.candidates[1:])
    for filler in question.candidates[1:]:
        dresser = Dresser(whole.with_markup(None), unlinked, inventory)
        dresser.link(question.insert, question.leaf, filler)
        assert is_well_formed(dresser.finish())


def test_a_tagged_text_comes_back_in_its_scheme(run, folder, files):
    output = run("parse", folder, files / "rest.psd").stdout.splitlines()
    gold = (files / "rest.psd").read_text().splitlines()
    assert sum(map(str.__eq__, output, gold, strict=True)) > 0.8 * len(gold)
    for line, tree in zip(output, read_trees(files / "rest.psd"), strict=True):
        parsed = Tree.from_string(line)
        assert (parsed.tags, parsed.lemmas, parsed.id) == (tree.tags, tree.lemmas, tree.id)
    skeleton = run("parse", folder, files / "text.txt", "--to", "ptb").stdout
    assert skeleton.startswith("(TOP (IP (NP ")
    assert "*" not in skeleton


def test_given_tags_are_evidence(parser):
    words = ("and", "saw", "a", "net", ".")
    probabilities = [
        parser.parse(Tree(words, tags=tags), format="trees").probabilities
        for tags in [("CONJ", "VBD", "D", "N", "."), ("D", "N", "VBD", "PRO", ".")]
    ]
    assert probabilities[0] != probabilities[1]
    foreign = parser.parse(Tree(words, tags=("A1", "A2", "A3", "A4", "A5")), format="trees")
    plain = parser.parse(words)
    assert (foreign.spans, foreign.probabilities) == (plain.spans, plain.probabilities)
    assert foreign.tags == ("A1", "A2", "A3", "A4", "A5")


def test_plain_words_that_look_like_markup_stay_words(parser):
    tree = parser.parse(["the", "e-mail", "saw", "0", "*", "."])
    assert Tree.from_string(format_tree(tree)).words == tree.words


def test_constraints_keep_their_layers(run, write, folder, parser):
    partial = (
        "(PARTIAL (IP-MAT-SPE (NP-VOC-7 (D the) (N gull)) (NP-OB2 *ICH*-7) (CODE <p>) (VBD saw) "
        "(D a) (N net) (. .)))"
    )
    (tree,) = read_trees(
        write("out", run("parse", folder, write("a", partial), "--constrained").stdout)
    )
    text = format_tree(tree)
    assert "(IP-MAT-SPE (NP-VOC-7 (D the) (N gull)) (NP-OB2 *ICH*-7) (CODE <p>) (VBD saw)" in text
    assert "(NP-OB1 (D a) (N net))" in text
    for sentence, options in [
        ("the gull saw a net .", {}),
        ("the/D gull/N left/VBD", {"format": "tagged"}),
    ]:
        tree = parser.parse(sentence, required=[(0, 2, "NP-TMP")], **options)
        assert tree.functions[tree.spans.index((0, 2, "NP"))] == ("TMP",)


def test_a_tree_is_the_same_in_any_company(parser, files):
    sentences = [tree.words for tree in read_trees(files / "rest.psd")]
    alone = [format_tree(parser.parse(words)) for words in sentences]
    assert list(map(format_tree, parser.pipe(sentences))) == alone


def test_copies_of_a_sentence_keep_their_own_ids(parser, write):
    text = "".join(f"( (IP-MAT (N gull) (VBD left)) (ID {n}))\n" for n in "AB")
    assert [tree.id for tree in parser.pipe(write("a.psd", text))] == ["A", "B"]


def test_any_weights_give_well_formed_trees(folder):
    parser = fewparse.load(folder, device="cpu", precision="float32")
    torch.manual_seed(0)
    for weights in parser.model.heads.parameters():
        torch.nn.init.normal_(weights)
    trees = list(parser.pipe(tiny.TEXT))
    assert any(empty.antecedent for tree in trees for empty in tree.empties)
    assert all(map(is_well_formed, trees))
    for text in map(format_tree, trees):
        assert all(text.count(f"*T*-{n})") == 1 for n in re.findall(r"WNP-(\d+)", text))


def test_nltk_and_spacy_get_function_tags(parser, folder):
    assert parser.parse("the gull saw a net .").to_nltk()[0][0].label() == "NP-SBJ"
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("fewparse", config={"model": str(folder), "device": "cpu"})
    subject = nlp("the gull saw a net .")[:2]
    assert (subject._.labels, subject._.functions) == (("NP",), (("SBJ",),))
    assert subject._.parse_string == "(NP-SBJ (D the) (N gull))"


def test_adapting_keeps_the_heads_and_adds_to_them(folder, files, write):
    new = write("new.psd", tiny.historical(4, 2).replace("NP-OB1", "NP-ACC"))
    settings = {"steps": 1, "rounds": 0, "learning_rate": 1e-9, "head_learning_rate": 1e-9}
    options = {"start_from": folder, "settings": settings, "device": "cpu"}
    adapted = fewparse.train(new, **options)
    assert {"ACC", "OB1"} <= set(adapted.card["function_tags"])
    gold = read_trees(files / "rest.psd")
    assert fewparse.score(gold, adapted.pipe(gold)).layers["empties"].f1 > 90
    bare = fewparse.train([tree.with_markup(None) for tree in read_trees(new)], **options)
    assert not any(bare.parse(gold[2].words).functions)


def test_students_and_parsers_from_scratch_have_the_layers(folder, files):
    sizes = {"width": 16, "vector_width": 8, "layers": 1, "scorer_width": 16, "steps": 130}
    sizes |= {"learning_rate": 0.02, "head_learning_rate": 0.02}
    student = fewparse.distill(folder, text=files / "text.txt", settings=sizes, device="cpu")
    sizes = {"width": 16, "language_model_width": 16, "language_model_epochs": 1, "teachers": 2}
    settings = sizes | {"steps": 90, "rounds": 1, "round_steps": 30, "dropout": 0.1}
    scratch = fewparse.train(
        files / "few.psd", text=files / "text.txt", encoder="scratch", settings=settings
    )
    gold = read_trees(files / "rest.psd")
    for parser in (student, scratch):
        layers = fewparse.score(gold, parser.pipe(gold)).layers
        assert min(layers["functions"].f1, layers["empties"].f1) > 50


def test_partial_trees_alone_teach_function_tags_and_no_empty_elements(train, write):
    tree = "(PARTIAL (S (NP-SBJ the {0}) saw (NP a {0}) (ADVP *T*-1)))\n"
    parser = train(write("a", "".join(map(tree.format, tiny.NOUNS))), {"steps": 60, "dropout": 0.1})
    parsed = parser.parse("the net saw a net", required=[(0, 2, "NP"), (3, 5, "NP")])
    functions = dict(zip(parsed.spans, parsed.functions, strict=True))
    assert (functions[0, 2, "NP"], functions[3, 5, "NP"], parsed.empties) == (("SBJ",), (), [])


def test_whole_trees_can_be_turned_off(train, folder, files):
    settings = {"whole_trees": False, "steps": 2}
    student = fewparse.distill(folder, text=files / "text.txt", settings=settings, device="cpu")
    for parser in (train(files / "few.psd", settings), student):
        assert format_tree(tree := parser.parse("the gull left .")) == str(tree)


def test_parsing_leaves_out_the_layers_only_where_they_cannot_show(folder, files, run):
    text = files / "text.txt"
    whole = list(fewparse.load(folder).pipe(text))
    bare = list(fewparse.load(folder, whole_trees=False).pipe(text))
    assert bare == whole
    assert any(any(tree.functions) for tree in whole)
    assert not any(any(tree.functions) or tree.empties for tree in bare)
    subjects = run("parse", folder, text, "--to", "phrases", "--label", "NP-SBJ").stdout
    assert len(subjects.splitlines()) == sum(len(tree.phrases("NP-SBJ")) for tree in whole) > 0


def test_a_resumed_run_has_the_same_layers(train, files, tmp_path):
    options = {"text": files / "rest.psd", "settings": {"steps": 6, "round_steps": 6}}
    whole = train(files / "few.psd", **options)
    with pytest.raises(KeyboardInterrupt):
        train(files / "few.psd", output=tmp_path / "m", progress=tiny.Interrupter(29), **options)
    assert list((tmp_path / "m.checkpoint").glob("*/*.jsonl"))
    resumed = train(files / "few.psd", output=tmp_path / "m", **options)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_penn_empty_elements_are_written_with_their_tag(train, write):
    tree = (
        "( (S (NP-SBJ-1 (DT the) (NN {})) (VP (VBD was) (VP (VBN found) (NP (-NONE- *-1)))) (. .)))"
    )
    trees = write("a.mrg", "\n".join(map(tree.format, tiny.NOUNS)))
    parser = train(trees, {"steps": 80, "dropout": 0.1})
    assert format_tree(parser.parse("the net was found .")) == tree.format("net")


def test_a_tree_from_python_is_cleaned_like_one_from_a_file(train):
    spans = [(0, 3, "S"), (0, 2, "NP-SBJ"), (2, 3, "VP")]
    trees = [Tree.from_spans(["the", noun, "left"], spans, ["D", "N", "V"]) for noun in tiny.NOUNS]
    parser = train(trees, {"steps": 40})
    assert (parser.card["labels"], parser.card["function_tags"]) == (["NP", "S", "VP"], ["SBJ"])
    result = fewparse.score(trees, parser.pipe(trees))
    assert (result.labeled.f1, result.layers["functions"].f1) == (100, 100)


def test_substitution_teaches_no_false_layers(files):
    trees = read_trees(files / "few.psd")
    made = substitutions(trees, random.Random(0), grow=False, only_true_layers=True)
    whole = [tree for tree in itertools.islice(made, 300) if tree.markup]
    assert 50 < len(whole) < 300
    for tree in whole:
        relatives = sum(tags == ("REL",) for tags in tree.functions)
        assert relatives == sum(bool(empty.antecedent) for empty in tree.empties)
    known, seen = Inventory.of(trees), Inventory.of(whole)
    assert all(set(options) <= set(known.fillings[name]) for name, options in seen.fillings.items())


@given(strategies.trees(), strategies.trees())
def test_the_structure_agrees_with_reading_each_tree(first, second):
    nodes = Structure.of([first, second], torch.device("cpu"))
    features = torch.eye(len(nodes.parent))
    children, left, right = (rows.tolist() for rows in nodes.among_children(features))
    parent, start = nodes.parent.tolist(), nodes.start.tolist()
    for offset, tree in zip(nodes.first_phrases, (first, second), strict=False):
        expected = [0 if above < 0 else offset + above for above in parents_of(tree)]
        assert parent[offset : offset + len(tree.spans)] == expected
    for node, other in itertools.product(range(1, len(parent)), repeat=2):
        are_sisters = parent[node] == parent[other] != 0
        assert children[node][other] == (parent[other] == node)
        assert left[node][other] == (are_sisters and start[other] < start[node])
        assert right[node][other] == (are_sisters and start[other] > start[node])
