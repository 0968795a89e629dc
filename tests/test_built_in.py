"""The built-in models as they ship, on their real encoders. All trees here are model-labelled."""

import tomllib

import pytest
import tiny
import torch
import transformers

import fewparse
from fewparse._support.downloads import cached_encoder
from fewparse.models.encoders.pinned import Pinned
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


@torch.no_grad()
@pytest.mark.parametrize(("name", "fixture"), [("en", "english"), ("multilingual", "multilingual")])
def test_the_encoder_gives_what_transformers_gives(request, name, fixture):
    request.getfixturevalue(fixture)  # Downloads the encoder.
    base = Pinned.model_validate(read_model(name)[1].base)
    folder = cached_encoder(base.repository, base.revision)[0].parent
    ours = base.encoder(torch.float32, fewparse.Progress()).eval()
    words = ["The", "ferryman", "waited", "at", "Þórshöfn"]
    ids = transformers.AutoTokenizer.from_pretrained(folder)(" " + " ".join(words)).input_ids
    assert [piece for word in ours.subwords(words) for piece in word] == ids[1:-1]
    ids = torch.tensor([ids])
    expected = transformers.AutoModel.from_pretrained(folder)(ids, output_hidden_states=True)
    found = [states for states, _ in ours.backbone(ids, torch.ones_like(ids))]
    torch.testing.assert_close(
        torch.stack(found),
        torch.cat(expected.hidden_states[1 : base.layers + 1]),
        atol=2e-4,
        rtol=1e-4,
    )


def test_english_parses_the_sample(english):
    gold = fewparse.read_trees(tiny.TEST)
    assert fewparse.score(gold, english.pipe(gold)).labeled.f1 > 94


def test_multilingual_parses_the_sample(multilingual):
    gold = fewparse.read_trees(tiny.TEST)
    result = fewparse.score(gold, multilingual.pipe(tree.words for tree in gold))
    assert result.unlabeled.f1 > 97
    assert result.labeled.f1 > 93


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
