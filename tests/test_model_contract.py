"""What every model must do, and the recipes that are built from them."""

import math
from contextlib import nullcontext

import pytest
import tiny
import torch
import torch.fx.experimental._config as meta_config
from tiny import TEST, TEXT, TREES, Interrupter, same_weights
from torch.utils._python_dispatch import TorchDispatchMode

import fewparse
from fewparse import FewparseError, InputError, Tree, load, read_trees
from fewparse.nn import replay
from fewparse.training import loop, text_only
from fewparse.training.ensembles import pool

RECIPES = {
    **{
        kind: {
            "model": kind,
            "settings": sizes | {"epochs": 2, "learning_rate": 0.01, "optimizer": "adam"},
        }
        for kind, sizes in tiny.INDUCED.items()
    },
    "scratch": {"trees": TREES, "encoder": "scratch", "settings": tiny.SCRATCH | {"steps": 20}},
    "paper": {
        "trees": TREES,
        "recipe": "paper",
        "settings": tiny.PAPER | {"steps": 20, "learning_rate": 0.03},
    },
}
LINES = TEXT.read_text().splitlines()


def train(name, **options):
    return fewparse.train(
        **{"text": TEXT, "precision": "float32", "device": "cpu"} | RECIPES[name] | options
    )


@pytest.fixture(scope="module", params=RECIPES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def parser(name):
    return train(name)


def test_the_loss_falls(parser):
    checks = [
        check
        for stage, found in parser.card["history"].items()
        if "language" not in stage
        for check in found
    ]
    assert checks[-1]["loss"] < checks[0]["loss"]


def test_batching_and_reloading_change_nothing(parser, tmp_path):
    parser.save(tmp_path / "m")
    alone = list(map(str, load(tmp_path / "m", device="cpu").pipe(LINES[:30], window=1)))
    assert list(map(str, parser.pipe(LINES[:30]))) == alone
    assert (
        list(map(str, parser.model.predict([tree.words for tree in parser.pipe(LINES[:30])])))
        == alone
    )


@pytest.mark.parametrize(
    "text", ["Go", "?", "... !", "Go now", "( 12,000 CRATES , \u200b ) left .", "a b c d , " * 80]
)
def test_any_sentence_gets_a_tree_over_its_own_tokens(parser, text):
    tree = parser.parse(text, tokenized=True)
    assert Tree.from_spans(text.split(), tree.spans).spans == tree.spans
    assert (tree.words, tree.has_root) == (tuple(text.split()), True)


def test_threads_change_nothing_and_are_given_back(parser):
    before, alone = torch.get_num_threads(), list(map(str, parser.pipe(LINES[:60], batch_size=20)))
    torch.set_num_threads(2)
    try:
        assert list(map(str, parser.pipe(LINES[:60], batch_size=20))) == alone
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_the_limit_is_stated(parser):
    with pytest.raises(InputError, match=f":2: .*limit is {parser.model.most_tokens:,}"):
        list(parser.pipe(["a", "a " * (parser.model.most_tokens + 1)]))


def test_an_interrupted_run_resumes_to_the_same_model(name, parser, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(name, output=tmp_path / "m", progress=Interrupter(7))
    assert same_weights(train(name, output=tmp_path / "m"), parser)


def test_training_in_bfloat16(name, parser, monkeypatch):
    layer_norm = torch.nn.functional.layer_norm

    def as_strict_as_a_gpu(values, shape, weight=None, *arguments):
        assert weight is None or weight.dtype == values.dtype or torch.is_autocast_enabled("cpu")
        return layer_norm(values, shape, weight, *arguments)

    monkeypatch.setattr(torch.nn.functional, "layer_norm", as_strict_as_a_gpu)
    last, expected = (
        next(iter(p.card["history"].values()))[-1]["loss"]
        for p in (train(name, precision="bfloat16"), parser)
    )
    assert last == pytest.approx(expected, rel=0.1)


class OnTheDeviceOnly(TorchDispatchMode):
    """Refuses what a GPU cannot record."""

    def __torch_dispatch__(self, operation, types, arguments, options=None):
        tensors = [value for value in arguments if isinstance(value, torch.Tensor) and value.dim()]
        assert all(tensor.is_meta for tensor in tensors), operation
        assert not any(name in str(operation) for name in ("nonzero", "cumprod")), operation
        return operation(*arguments, **options or {})


def test_an_update_keeps_every_tensor_on_the_models_device(parser, monkeypatch):
    """Tensors without data refuse to mix with the CPU's, as a GPU's do."""
    if parser.model.kind == "span":
        pytest.skip("its loss reads the scores, so it needs data")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    model = type(parser.model).restore(parser.model.describe().model_dump(), torch.float32)

    def as_if_recorded(function, *inputs):
        with OnTheDeviceOnly():
            function(*inputs).backward()
        return function(*inputs)

    model.replayed = as_if_recorded
    with meta_config.patch(meta_nonzero_assume_all_nonzero=True):
        model.to("meta").train().loss([Tree(tuple(LINES[0].split()))] * 2).backward()
    assert {p.grad.device.type for p in model.parameters() if p.grad is not None} == {"meta"}


@tiny.needs_cuda
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_every_model_trains_and_parses_on_cuda(name, precision, tmp_path):
    train(name, device="cuda", precision=precision, output=tmp_path / "m")
    on_gpu, on_cpu = (
        list(load(tmp_path / "m", device=device, precision="float32").pipe(LINES[:30]))
        for device in ("cuda", "cpu")
    )
    assert fewparse.score(on_cpu, on_gpu).unlabeled.f1 > 95


@tiny.needs_cuda
@pytest.mark.parametrize("precision", ["bfloat16", "float32"])
@pytest.mark.parametrize("kind", tiny.INDUCED)
def test_replayed_updates_equal_plain_ones(kind, precision, monkeypatch):
    def losses():
        text = [line for line in LINES if len(line.split()) in (8, 9)]
        settings = tiny.INDUCED[kind] | {"epochs": 3, "batch_size": 4}
        parser = train(
            kind, text=text, settings=settings, recipe="paper", device="cuda", precision=precision
        )
        return [check["loss"] for check in parser.card["history"]["Learning from the text"]]

    replayed = losses()
    monkeypatch.setattr(replay, "_PLAIN_PASSES", math.inf)
    assert replayed == pytest.approx(losses(), rel=0.005)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=tiny.needs_cuda)])
def test_averaging_resumes(device, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(text_only, "has_stalled", lambda losses: True)
    settings = tiny.INDUCED["on-lstm"] | {"epochs": 4, "learning_rate": 1}
    options = {"recipe": "paper", "settings": settings, "device": device}
    with pytest.raises(KeyboardInterrupt):
        train("on-lstm", output=tmp_path / "m", progress=Interrupter(6), **options)
    resumed, whole = train("on-lstm", output=tmp_path / "m", **options), train("on-lstm", **options)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())


def test_dev_trees_choose_and_are_counted():
    parser = train("on-lstm", dev=TEST)
    (checks,) = parser.card["history"].values()
    assert parser.card["dev_f1"] == max(check["dev F1"] for check in checks)
    assert all("perplexity" in check for check in checks)
    assert (parser.card["data"]["labeled_trees"], parser.card["pretraining"]) == (50, None)


def test_unsupervised_models_take_no_trees():
    with pytest.raises(FewparseError, match="plain sentences alone"):
        train("prpn", trees=TREES)


@pytest.mark.parametrize("kind", tiny.INDUCED)
def test_the_published_presets_train(kind):
    parser = train(
        kind, recipe="paper", settings=tiny.INDUCED[kind] | {"epochs": 2}, text=LINES[:40]
    )
    assert parser.card["settings"]["epochs"] == 2
    assert len(parser.parse("The tide turned today").spans) == 3


@pytest.mark.parametrize("kind", ["diora", "neural-pcfg", "compound-pcfg", "simple-pcfg"])
def test_the_published_rate_is_constant(kind, monkeypatch):
    rates, update = set(), loop.update

    def spy(model, batch, optimizer, clip):
        if getattr(model, "kind", None) == kind:
            rates.add(optimizer.param_groups[0]["lr"])
        return update(model, batch, optimizer, clip)

    monkeypatch.setattr(loop, "update", spy)
    train(kind, recipe="paper", settings=tiny.INDUCED[kind] | {"epochs": 1}, text=LINES[:40])
    assert rates == {1e-3 if kind in ("neural-pcfg", "compound-pcfg") else 2e-3}


@pytest.mark.parametrize("kind", ["prpn", "on-lstm"])
def test_the_published_language_models_train_on_sentences_of_any_length(kind):
    settings, text = tiny.INDUCED[kind] | {"epochs": 1}, [*LINES[:40], "on and " * 60]
    card = train(kind, recipe="paper", settings=settings, text=text).card
    assert card["data"]["sentences_used"] == 41


def test_preprocessing_is_saved_with_the_model(tmp_path):
    choices = {
        "keep_punctuation": True,
        "lowercase": False,
        "fold_numbers": False,
        "vocabulary_size": 3,
    }
    train("prpn", settings=tiny.INDUCED["prpn"] | choices | {"epochs": 0.1}, output=tmp_path / "m")
    parser = load(tmp_path / "m")
    assert sorted(parser.model.vocabulary.words) == [".", "The", "the"]
    assert len(parser.parse("Yes , go .").spans) == 3


@pytest.mark.parametrize(
    ("kind", "decoder"), [("on-lstm", "unbiased"), ("compound-pcfg", "viterbi")]
)
def test_the_decoder_can_change_after_training(run, tmp_path, kind, decoder):
    train(kind, output=tmp_path / "m")
    saved, other = (
        run("parse", tmp_path / "m", TEXT, *more).stdout for more in ([], ["--decoder", decoder])
    )
    assert saved != other
    assert len(other.splitlines()) == len(LINES)
    assert (
        "bad value 'x' for decoder" in run("parse", tmp_path / "m", TEXT, "--decoder", "x").stderr
    )


def test_word_vectors_from_a_file(write):
    path = write("vectors", "2 3\r\nthe 0 3 4\r\nThe 9 9 9\r\na 1 0 0 \r\n")
    settings = tiny.INDUCED["diora"] | {"vectors": str(path), "epochs": 0.1}
    parser = train("diora", settings=settings)
    assert parser.model.vectors[parser.model.vocabulary.ids["the"]].tolist() == pytest.approx(
        [0, 0.6, 0.8]
    )
    assert parser.card["pretraining"] == "word vectors from vectors"
    write("vectors", "the 1 2\na 1")
    with pytest.raises(InputError, match="vectors:2: "):
        train("diora", settings=settings)


def test_held_out_and_repeated_trees_are_counted_once():
    held_out, repeated = (
        train("paper", settings=tiny.PAPER, dev=dev).card["data"] for dev in (None, TREES)
    )
    assert (held_out["labeled_trees"], held_out["training_trees"], held_out["dev_trees"]) == (
        70,
        65,
        5,
    )
    assert repeated["labeled_trees"] == 70


def test_each_stage_of_the_papers_recipe_can_be_switched_off():
    off = dict.fromkeys(["language_model_epochs", "dev_trees", "pool_size", "rounds"], 0)
    card = train("paper", settings=tiny.PAPER | off).card
    assert (card["stages"], card["labels"]) == (
        ["4 updates on 70 trees, chosen on 0 dev trees"],
        [],
    )


@pytest.mark.parametrize(
    "student", [{"settings": tiny.SCRATCH}, {"recipe": "paper", "settings": tiny.PAPER}]
)
def test_a_student_inherits_its_teachers_budget(model, student):
    card = fewparse.self_train(model, text=TEXT, **student).card
    assert (card["data"]["labeled_trees"], card["pretraining"]) == (
        70,
        fewparse.info(model)["pretraining"],
    )


def test_a_student_learns_a_file_of_predictions(run, tmp_path):
    predicted, student = tmp_path / "predicted", tmp_path / "student"
    run("baseline", "left-branching", TREES, "-o", predicted)
    settings = tiny.SCRATCH | {
        "round_steps": 40,
        "steps": 400,
        "rounds": 0,
        "head_learning_rate": 0.02,
    }
    result = run(
        "self-train",
        predicted,
        "-o",
        student,
        *(f"--set={key}={value}" for key, value in settings.items()),
    )
    assert "unknown, and not counted" in result.stdout
    teacher = list(fewparse.baseline("left-branching", read_trees(TEST)))
    assert fewparse.score(teacher, load(student).pipe(teacher)).unlabeled.f1 > 90


def test_teachers_are_pooled_by_mean_probability():
    first = Tree.from_spans("abc", [(0, 3, "S"), (0, 3, "VP"), (0, 2, "NP")], "NNV", [1, 1, 0.5])
    second = Tree.from_spans(
        "abc", [(0, 3, "X"), (1, 3, "PP"), (0, 1, "NP")], "NVV", [0.5, 1, 0.25]
    )
    expected = Tree.from_spans(
        "abc", [(0, 3, "S"), (0, 3, "VP"), (1, 3, "PP")], "NNV", [0.75, 0.75, 0.5]
    )
    assert pool([first, second], threshold=0.2) == expected


def test_ensemble_command(run, write):
    files = [
        write(name, tree)
        for name, tree in zip("abc", ["((a b) (c .))", "((a b) c)", "((a) (b c .))"], strict=True)
    ]
    assert run("ensemble", *files, "--to", "unlabeled").stdout == "((a b) (c .))\n"
    assert "b:1: " in run("ensemble", files[0], write("b", "((a x) c)")).stderr
