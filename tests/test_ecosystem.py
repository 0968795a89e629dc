import pickle
import shutil
import socket
import subprocess
import sys

import pytest
import tiny
import typer

import fewparse
from fewparse import FewparseError, Tree, load, read_trees
from fewparse.cli import app

TREES = read_trees(tiny.SAMPLE / "train.trees")


def test_nltk_trees_are_accepted_wherever_ours_are(model, train, tmp_path):
    nltk = pytest.importorskip("nltk")
    theirs = [tree.to_nltk() for tree in TREES]
    assert theirs[0] == nltk.Tree.fromstring(str(TREES[0]))
    assert list(map(Tree.from_nltk, theirs)) == read_trees(theirs) == TREES
    assert fewparse.score(theirs[0], TREES[0]).labeled.f1 == 100
    assert fewparse.format_tree(theirs[0]) == str(TREES[0])
    assert fewparse.augment(theirs, 80)[:70] == list(fewparse.convert(theirs)) == TREES
    assert load(model).parse(theirs[0]).words == TREES[0].words
    assert train(theirs).card["data"] == train(TREES).card["data"]
    raw = nltk.Tree.fromstring("( (S (NP-SBJ (-NONE- *)) (VP (VB Go) (-LRB- -LRB-))))")
    assert str(Tree.from_nltk(raw)) == "(TOP (S (VP (VB Go) (-LRB- -LRB-))))"
    textbook = "(S (NP I) (VP (V saw) (NP him)))"
    assert Tree.from_nltk(nltk.Tree.fromstring(textbook)) == Tree.from_string(textbook)
    chunked = nltk.Tree("S", [nltk.Tree("NP", [("(", "P"), ("a", "D")]), ("ran", "V")])
    assert Tree.from_nltk(chunked).to_nltk().pos() == chunked.leaves()
    assert Tree.from_nltk(nltk.Tree.fromstring("(S (NP a b) c)")).spans == (
        (0, 3, "S"),
        (0, 2, "NP"),
    )


@pytest.fixture(scope="module")
def nlp(model):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("fewparse", config={"model": str(model)})
    return nlp


def test_spacy_spans_have_the_tree(nlp, model):
    doc = nlp("  The  old ferry\nleft the harbour.\n\nGulls (grey ones) followed. \n")
    assert len(list(doc.sents)) == 2
    for sentence in doc.sents:
        tree = load(model).parse([token.text for token in sentence if not token.is_space])
        assert f"(TOP {sentence._.parse_string})" == str(tree)
        assert sentence._.parent is None
        nodes = list(sentence._.constituents)
        assert nodes[0] == sentence
        assert [label for node in nodes for label in node._.labels] == [s.label for s in tree.spans]
        for node in nodes:
            children = list(node._.children)
            assert all(child._.parent == node for child in children)
            words = [token for child in children or [node] for token in child if not token.is_space]
            assert words == [token for token in node if not token.is_space]
    assert doc[1]._.parent.start <= 1
    assert doc[0]._.labels == ()
    with pytest.raises(FewparseError, match="within one parsed sentence"):
        _ = doc[:]._.labels
    assert [len(doc) for doc in nlp.pipe(["", " \n "])] == [0, 1]


def test_spacy_trees_survive_storage_and_processes(nlp, tmp_path):
    import spacy

    def strings(docs):
        return [sentence._.parse_string for doc in docs for sentence in doc.sents]

    texts = ["The ferry left. Gulls followed.", "A child waved."] * 3
    expected = strings(map(nlp, texts))
    stored = spacy.tokens.DocBin(store_user_data=True, docs=nlp.pipe(texts)).to_bytes()
    assert strings(spacy.tokens.DocBin().from_bytes(stored).get_docs(nlp.vocab)) == expected
    assert strings(nlp.pipe(texts, n_process=2, batch_size=2)) == expected
    nlp.to_disk(tmp_path / "pipeline")
    moved = spacy.load(tmp_path / "pipeline", config={"components.fewparse.model": "gone"})
    assert strings(moved.pipe(texts)) == expected
    sent = spacy.blank("en")
    sent.add_pipe("fewparse", config={"model": "gone"})
    sent.from_bytes(nlp.to_bytes())
    assert strings(sent.pipe(texts)) == expected
    assert sent.get_pipe("fewparse").to_bytes() == nlp.get_pipe("fewparse").to_bytes()


def test_spacy_can_send_its_extensions_to_a_process_that_is_not_forked(nlp):
    from spacy.tokens.underscore import Underscore

    assert pickle.loads(pickle.dumps((nlp.get_pipe("fewparse"), Underscore.get_state())))


def test_spacy_spans_refuse_a_tree_over_other_tokens(nlp):
    doc = nlp("The old ferry left")
    doc[:]._.fewparse_stored[1] = None  # As from a model without tags.
    with doc.retokenize() as change:
        change.merge(doc[:3])
    with pytest.raises(FewparseError, match="tokens have changed"):
        _ = doc[:]._.parse_string


def test_spacys_error_handler_skips_only_the_document_at_fault(nlp):
    from spacy.util import ignore_error, raise_error

    texts = ["Gulls left.", "word " * 2_100, "A child waved."]
    with pytest.raises(FewparseError, match="limit"):
        list(nlp.pipe(texts))
    nlp.set_error_handler(ignore_error)
    docs = list(nlp.pipe(texts))
    nlp.set_error_handler(raise_error)
    assert [doc[:]._.tree.words[0] for doc in docs] == ["Gulls", "A"]


def test_a_model_loads_from_a_hugging_face_repository(model, spawn, tmp_path, monkeypatch):
    cached, commit = tmp_path / "models--owner--parser", "a" * 40
    shutil.copytree(model, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert spawn("parse", "owner/parser", input="A b").stdout == f"{load(model).parse('A b')}\n"
    assert "neither a model folder nor" in spawn("info", "owner/other").stderr


def test_a_hub_that_never_answers_gives_way_to_the_cache(model, tmp_path, monkeypatch):
    cached, commit = tmp_path / "models--owner--parser", "a" * 40
    shutil.copytree(model, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    program = "from fewparse.parser import folder; folder._SECONDS_FOR_THE_HUB = 0.2; "
    program += "print(folder.locate('owner/parser').name)"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert (
            subprocess.check_output([sys.executable, "-c", program], timeout=60, text=True).strip()
            == commit
        )


def test_adapting_a_model_keeps_what_it_knew_and_adds_labels(model, run, write, tmp_path):
    renamed = write("new.trees", "\n".join(str(tree).replace("(PP", "(NEW") for tree in TREES[:20]))
    result = run(
        "train",
        renamed,
        "--from",
        model,
        "--set",
        "steps=1",
        "--set",
        "head_learning_rate=1e-9",
        "-o",
        tmp_path / "a",
    )
    assert "adapted from" in result.stdout
    before, after = load(model), load(tmp_path / "a")
    assert after.card["labels"] == sorted([*before.card["labels"], "NEW"])
    assert after.tokenizer.style == before.tokenizer.style
    assert after.card["data"]["labeled_trees"] == 90
    assert after.card["pretraining"] == before.card["pretraining"]
    assert fewparse.score(before.pipe(TREES), after.pipe(TREES)).labeled.f1 > 85
    trained = fewparse.train(renamed, start_from=model, settings={"steps": 100})
    assert any(tree.phrases("NEW") for tree in trained.pipe(TREES))


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_every_command_has_an_example(run, command):
    assert "Example:" in run(command, "--help").stdout


def test_shell_completion(spawn, monkeypatch):
    for name, value in {
        "_FEWPARSE_COMPLETE": "complete_bash",
        "COMP_WORDS": "fewparse an",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert spawn().stdout.split() == ["annotate"]
