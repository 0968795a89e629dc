"""Making a start, and going on from one. The built-in models here are tiny stand-ins."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
import torch
from annotator import LINES, act, brackets
from hypothesis import given
from strategies import trees as any_trees
from tiny import FAST, TEST, TEXT, TREES

import fewparse
from fewparse import FewparseError, Tree, read_trees
from fewparse.annotation.desk import Desk
from fewparse.annotation.project import Project
from fewparse.models.encoders.pinned import Pinned
from fewparse.parser import folder, weights
from fewparse.training import rebuilding
from fewparse.training.recipes import started
from fewparse.training.starts import likeness
from fewparse.training.starts.plan import Plan
from fewparse.training.starts.variations import casual, head_final

pytestmark = pytest.mark.usefixtures("tiny_built_in")
EXACT = {"precision": "float32", "device": "cpu"}
FIXTURE = Path(__file__).parent / "fixtures/format-2/packed"


def train(trees=TREES, settings=None, **options):
    return fewparse.train(trees, settings=FAST | (settings or {}), **EXACT | options)


def f1(parser, gold):
    return fewparse.score(gold, parser.pipe(gold)).unlabeled.f1


def parses(parser):
    return [fewparse.format_tree(tree) for tree in parser.pipe(read_trees(TEST))]


def test_packing_keeps_what_was_learned(tiny_starts, tmp_path, monkeypatch):
    """The twin is the model as training left it, with its adapters merged and nothing rounded."""
    trained, follow = [], rebuilding.follow
    monkeypatch.setattr(rebuilding, "follow", lambda *a: trained.append(follow(*a)) or trained[0])
    recipe, settings = tiny_starts / "recipe.toml", {"steps": 20}
    fewparse.rebuild(recipe, tiny_starts, tmp_path / "m", settings=settings, **EXACT)
    loaded = fewparse.load(tmp_path / "m", **EXACT).model.state_dict()
    for name, exact in trained[0].model.state_dict().items():
        torch.testing.assert_close(
            loaded[name].to(exact.dtype), exact, atol=0.01 * float(exact.abs().max()), rtol=0
        )
    assert not any(
        "backbone" in name for name in weights.load_file(tmp_path / "m" / folder.WEIGHTS)
    )


def test_a_stored_packed_model_still_opens(tmp_path, monkeypatch):
    tiny.cache_encoder(FIXTURE / "encoder", tmp_path, monkeypatch)
    expected = (FIXTURE / "parsed.trees").read_text("utf-8").splitlines()
    assert parses(fewparse.load(FIXTURE / "model", **EXACT))[: len(expected)] == expected


def test_saved_whole_it_needs_no_hub(tmp_path, monkeypatch):
    (packed := fewparse.load("en", **EXACT)).save(tmp_path / "whole")
    monkeypatch.delattr(Pinned, "read")
    assert parses(fewparse.load(tmp_path / "whole", **EXACT)) == parses(packed)


def test_a_model_folder_of_that_name_wins_and_other_folders_do_not(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("multilingual").mkdir()
    shutil.copytree(model, "en")
    assert fewparse.info("en")["recipe"] == "default"
    assert fewparse.info("multilingual")["recipe"] == "start"


def test_a_hub_that_is_down_is_explained(run, write, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("fewparse._support.downloads.download", refuse)
    assert f"--revision {tiny.REVISION}` elsewhere" in run("parse", "en", TEXT).stderr
    chosen = run("suggest", TEXT, "-n", 3)
    assert "by variety alone" in chosen.stderr
    assert chosen.stdout == run("suggest", TEXT, "-n", 3, "--from", "none").stdout != ""


def test_rebuild_says_what_is_missing(run, tiny_starts, tmp_path):
    recipe, output = tiny_starts / "recipe.toml", tmp_path / "m"
    assert "train.trees" in run("rebuild", recipe, tmp_path, "-o", output).stderr
    assert "harbour" in run("rebuild", recipe, tiny_starts, "-o", output, "--without", "x").stderr
    left = run("rebuild", recipe, tiny_starts, "-o", output, "--without", "harbour")
    assert "no treebank is left" in left.stderr


def test_the_card_counts_the_start_and_passes_it_on(run, tmp_path):
    train(read_trees(TEST)[:9], output=tmp_path / "first")
    card = train(read_trees(TEST)[9:12], start_from=tmp_path / "first").card
    assert card["treebanks"] == {"harbour": 70}
    assert card["data"]["labeled_trees"] == 70 + 9 + 3
    shown = run("info", tmp_path / "first").stdout
    assert "harbour (70 trees)" in shown
    assert "the built-in model en, which used 70" in shown


def test_the_language_chooses_the_start():
    backwards = [replace(t, words=tuple(w[::-1] for w in t.words)) for t in read_trees(TREES)[:9]]
    assert train(backwards).card["teacher"]["name"] == "the built-in model multilingual"


@pytest.mark.parametrize(
    "options", [{"start_from": "none"}, {"settings": {"layer_share": 1}}, {"teacher": TREES}]
)
def test_what_asks_for_a_bare_encoder_gets_no_start(options, tiny_encoder, monkeypatch):
    monkeypatch.setattr("fewparse.training.recipes.pretrained.ENGLISH_ENCODER", str(tiny_encoder))
    card = train(None if "teacher" in options else TREES, **options).card
    assert (card["treebanks"], card["pretraining"]) == ({}, str(tiny_encoder))


@pytest.mark.usefixtures("attempted")
def test_a_comparison_never_uses_a_start(tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.setattr("fewparse.training.recipes.pretrained.ENGLISH_ENCODER", str(tiny_encoder))
    monkeypatch.delattr(started.Started, "__init__")
    monkeypatch.delattr(started.Started, "fit")
    options = {"labeled": read_trees(TREES)[:9], "settings": {"steps": 2}, "seeds": 1}
    results = fewparse.compare(test=TEST, output=tmp_path, **options)
    assert {row.pretraining for row in results.systems} == {None, str(tiny_encoder)}


def test_the_result_has_only_the_users_scheme(write):
    trees = write("saga.psd", tiny.historical(24, 0))
    parser = train(trees, {"steps": 150, "frozen_layers": 0})
    own = read_trees(trees)
    assert set(parser.card["labels"]) == {span.label for tree in own for span in tree.spans}
    assert set(parser.card["tags"]) == {tag for tree in own for tag in tree.tags}
    assert f1(parser, read_trees(write("other.psd", tiny.historical(12, 1)))) > 95


def test_plain_brackets_stay_plain(write):
    parser = train(write("few.trees", "((The ferry) left .)\n((A gull) (saw (the net)) .)\n"))
    assert (parser.card["labels"], parser.card["tags"]) == ([], [])
    assert not parser.parse("The baker mended a rope.").is_labeled


def test_text_alone_adapts_and_keeps_the_starts_scheme():
    start, adapted = fewparse.load("en", **EXACT), train(None, text=TEXT)
    assert adapted.card["labels"] == start.card["labels"]
    assert adapted.card["data"]["labeled_trees"] == 70
    assert not tiny.same_weights(adapted, start)
    assert adapted.model.config.threshold == adapted.card["settings"]["threshold"] < 0.5
    with pytest.raises(FewparseError, match="nothing to learn from"):
        train(None, text=["Hello"])


def test_without_reach_the_start_stays_as_it_was(monkeypatch):
    monkeypatch.setattr(likeness, "reach", lambda error, brackets: 0)
    parser = train(settings={"steps": 20, "frozen_layers": 0}, text=TEXT)
    assert tiny.same_weights(parser, fewparse.load("en", **EXACT))


def test_the_reach_grows_with_the_error_and_the_trees():
    assert likeness.reach(0.03, 300) < likeness.reach(0.1, 300) < likeness.reach(0.1, 1000) < 1
    assert likeness.reach(0.3, 100) == likeness.reach(0, 10_000) == 1


def test_new_names_take_after_the_starts_own():
    start, gold = fewparse.load("en", **EXACT).model, read_trees(TREES)
    renamed = [
        Tree(t.words, tuple(s._replace(label=f"{s.label}x") for s in t.spans), t.tags) for t in gold
    ]
    found = likeness.counterparts(start, renamed)
    assert (found["NPx",], found["VPx",]) == (("NP",), ("VP",))
    own = start.parse([tree.words for tree in gold])
    assert likeness.error_on_trees(start, own) == 0 < likeness.error_on_trees(start, gold)


def test_an_interrupted_run_ends_with_the_same_model(tmp_path, monkeypatch):
    monkeypatch.setattr("fewparse.training.loop.SECONDS_BETWEEN_CHECKPOINTS", 0)
    options = {"settings": {"steps": 6, "frozen_layers": 0}, "text": TEXT}
    with pytest.raises(KeyboardInterrupt):
        train(output=tmp_path / "m", progress=tiny.Interrupter(27), **options)
    assert tiny.same_weights(train(output=tmp_path / "m", **options), train(**options))


def test_estimate_names_the_start(run):
    result = run("estimate", TREES, "--folds", 2, "--set", "steps=2", "--json")
    assert json.loads(result.stdout)["treebanks"] == {"harbour": 70}


def opened(run, tmp_path, *options):
    run("annotate", tmp_path / "project", *options, "--export", tmp_path / "out.trees")
    (desk := Desk(Project(tmp_path / "project"))).load_model()
    return desk


def test_a_project_without_trees_starts_parsed_and_stays_so(run, write, tmp_path):
    desk = opened(run, tmp_path, "--text", write("raw.txt", "\n".join(LINES[:9])))
    assert {"S", "NP"} <= {label for *_, label in brackets(desk.next())}
    act(desk, desk.next(), "accept")
    assert opened(run, tmp_path).status()["has_model"]


@pytest.mark.parametrize("options", [["--from", "none"], ["--trees", TEST]])
def test_it_keeps_out_if_told_to_or_if_there_is_a_scheme(run, tmp_path, options):
    assert opened(run, tmp_path, "--text", TEXT, *options).completer.model is None


def test_it_proposes_only_the_given_labels(run, write, tmp_path):
    desk = opened(run, tmp_path, "--text", write("raw.txt", LINES[0]), "--labels", "IP NP")
    assert {label for *_, label in brackets(desk.next())} == {"", "NP"}


def test_a_treebanks_names_become_the_shared_ones():
    plan = Plan.checked(
        {
            "encoder": {"repository": "stand/in", "revision": tiny.REVISION, "layers": 1},
            "labels": {"S": "IP", "NP": "W?NP"},
            "treebanks": {"saga": {"tags": {"NOUN": "NS?-."}}},
        }
    )
    [tree] = plan.harmonised("saga", [Tree.from_string("(IP (WNP (N-N gull)) (XP (VB flew)))")])
    assert str(tree) == "(TOP (S (NP (NOUN gull)) (XX flew)))"


def test_heads_go_last():
    tree = Tree.from_string(
        "(S (NP (NP (NOUN gulls)) (PP (ADP of) (NP (NOUN prey)))) (VP (VERB ate) (NP (NOUN fish)"
        " (CCONJ and) (NP (NOUN crab)))) (PUNCT .))"
    )
    assert " ".join(head_final(tree).words) == "prey of gulls fish and crab ate ."


@given(any_trees())
def test_variations_keep_each_phrases_words(tree):
    def phrases(tree):
        return sorted((label, sorted(tree.words[start:end])) for start, end, label in tree.spans)

    assert phrases(head_final(tree)) == phrases(tree)
    plain = casual(tree, random.Random(len(tree)))
    assert [w.lower() for w in plain.words] == [w.lower() for w in tree.words][: len(plain)]
