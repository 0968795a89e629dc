"""The built-in models as they ship, on their real encoders. All trees here are model-labelled."""

import tomllib

import pytest
import tiny

import fewparse
from fewparse.parser.folder import BUILT_IN, built_in_folder, read_model

ALLOWED = {"masc", "craft", "icepahc", "keyaki", "icon"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_model_is_small_credited_and_made_by_its_recipe(name):
    folder = built_in_folder(name)
    card, network, _ = read_model(name)
    recipe = tomllib.loads((folder / "recipe.toml").read_text("utf-8"))
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 10_000_000
    assert network.base == recipe["encoder"]
    assert recipe["settings"].items() <= card["settings"].items()
    assert card["treebanks"].keys() == recipe["treebanks"].keys() <= ALLOWED
    assert card["data"]["labeled_trees"] == sum(card["treebanks"].values())
    credit = (folder / "LICENSE.md").read_text("utf-8")
    assert all(f"`{treebank}`" in credit for treebank in card["treebanks"])
    assert ("ShareAlike" in credit) == ("icon" in card["treebanks"])
    assert not network.token_style.exceptions


def test_english_parses_the_sample(english):
    gold = fewparse.read_trees(tiny.TEST)
    assert fewparse.score(gold, english.pipe(gold)).labeled.f1 > 94


def test_english_has_function_tags_and_traces(english):
    tree = english.parse("The boat that the baker mended sank yesterday.")
    written = fewparse.format_tree(tree)
    assert "(NP-SBJ (NP (DT The) (NN boat)) (SBAR (WHNP-1" in written
    assert "(VBD mended) (NP (-NONE- *T*-1))" in written
    assert "(NP-TMP (NN yesterday))" in written


@pytest.mark.parametrize(
    ("sentence", "label", "phrases"),
    [
        ("Der alte Fischer wartet auf die Fähre.", "PP", ["auf die Fähre"]),
        ("El viejo pescador espera en el puerto.", "NP", ["El viejo pescador", "el puerto"]),
        ("猫が魚を食べた。", "PP", ["猫 が", "魚 を"]),
    ],
)
def test_multilingual_finds_phrases(multilingual, sentence, label, phrases):
    assert multilingual.parse(sentence).phrases(label) == phrases


def test_a_few_trees_of_its_own_scheme_do_not_hurt(english):
    gold = fewparse.read_trees(tiny.TEST)
    adapted = fewparse.train(fewparse.read_trees(tiny.TREES)[:5], settings={"steps": 15})
    before, after = (fewparse.score(gold, p.pipe(gold)).unlabeled.f1 for p in (english, adapted))
    assert after > before - 0.5


def test_a_spacy_pipeline_takes_it_by_name(english):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("fewparse", config={"model": "en"})
    [sentence] = nlp("The ferry left early.").sents
    assert [child.text for child in sentence._.children] == ["The ferry", "left early", "."]
