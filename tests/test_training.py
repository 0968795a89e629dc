import random
from contextlib import suppress
from dataclasses import replace

import pytest
import tiny
import torch
from tiny import TEST, TEXT, TREES, Interrupter, same_weights

import fewparse
from fewparse import FewparseError, Progress, Tree, format_tree, read_trees, score
from fewparse.nn.learner import Learner
from fewparse.training import few_shot, loop, self_training
from fewparse.training.checkpoints import Checkpoints
from fewparse.training.criteria import Criterion
from fewparse.training.recipes import pretrained
from fewparse.training.text_only import has_stalled


def test_a_seed_reproduces_and_the_caller_is_left_alone(train, capfd):
    states = random.getstate(), torch.get_rng_state()
    first, again, other = (train(text=TEXT, seed=seed) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert random.getstate() == states[0]
    assert torch.equal(torch.get_rng_state(), states[1])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("after", [2, 10, 24, 48])
def test_an_interrupted_run_resumes_to_the_same_model(train, tmp_path, monkeypatch, after):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    options = {"text": TEXT, "dev": TEST, "settings": {"rounds": 2}}
    with pytest.raises(KeyboardInterrupt):
        train(output=tmp_path / "m", progress=Interrupter(after), **options)
    watcher = Interrupter(10**6)
    assert same_weights(train(output=tmp_path / "m", progress=watcher, **options), train(**options))
    assert any(note.startswith("Resuming") for note in watcher.notes)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


class Slope(Learner):
    """Each update of plain gradient descent adds one to the weight."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))

    def loss(self, trees):
        return -self.weight


@pytest.mark.parametrize("stop", [5, 100])
def test_averaged_weights_are_checked_and_kept(tmp_path, monkeypatch, stop):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    criteria = [Criterion("weight", lambda model: model.weight.item(), True, 0)]
    for progress in (Interrupter(stop), Progress()):
        model, name = Slope(), loop.StageName("s", "Stage")
        optimizer = torch.optim.SGD(model.parameters(), 1)
        stage = loop.Stage(name, 8, optimizer, criteria=criteria, check_every=2, averages=bool)
        with suppress(KeyboardInterrupt):
            history, _ = loop.fit(model, [[]] * 8, stage, 0, Checkpoints(tmp_path), progress)
    assert [check["weight"] for check in history] == pytest.approx([2, 3.5, 4.5, 5.5])
    assert model.weight.item() == pytest.approx(5.5)


def test_rewording_a_stage_changes_no_weight(train, monkeypatch):
    before = train()
    reworded = self_training.FROM_TREES._replace(title="Studying")
    monkeypatch.setattr(few_shot, "FROM_TREES", reworded)
    after = train()
    assert list(after.card["history"]) == ["Studying"]
    assert same_weights(before, after)


def test_averaging_starts_when_the_loss_stalls():
    assert not has_stalled([9, 8, 7, 7, 7, 7, 8, 8])
    assert has_stalled([9, 8, 7, 7, 7, 7, 8, 8, 8])


def test_a_loss_that_is_not_finite_stops_the_run(train, tmp_path):
    with pytest.raises(FewparseError, match="not finite"):
        train(settings={"head_learning_rate": 1e30, "steps": 20}, output=tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_self_training_is_calibrated_down_without_changing_any_tree(train):
    parser = train(text=TEXT, settings={"steps": 60})
    calibrated = list(parser.pipe(TEXT))
    parser.model.config = replace(parser.model.config, calibration=(1, 0))
    raw = list(parser.pipe(TEXT))
    assert [tree.spans for tree in raw] == [tree.spans for tree in calibrated]
    pairs = [
        p
        for a, b in zip(raw, calibrated, strict=True)
        for p in zip(a.probabilities, b.probabilities, strict=True)
    ]
    assert {after < before for before, after in pairs if 0.6 < before < 1} == {True}


def test_the_card_counts_everything_used(train):
    card = train(text=["Gulls followed us.", "", "Gulls followed us.", "No."], dev=TEST).card
    assert (
        card["data"]["labeled_trees"],
        card["data"]["sentences"],
        card["data"]["sentences_used"],
    ) == (120, 3, 1)
    assert card["dev_f1"] > 0


def test_dev_trees_overrule_a_round_that_does_clear_harm(train):
    # The students learn from one sentence, and never see the trees.
    settings = {
        "steps": 120,
        "gold_share": 0,
        "round_steps": 30,
        "head_learning_rate": 0.02,
        "substitution": 0,
    }
    parser = train(text=["a b c"], dev=TEST, settings=settings)
    first, last = (checks[-1]["dev F1"] for checks in parser.card["history"].values())
    assert first > last
    assert parser.card["dev_f1"] == pytest.approx(first, abs=1)
    assert parser.model.config.calibration == train().model.config.calibration


@pytest.mark.parametrize("sentences", [3, 20])
def test_a_little_text_does_not_cut_short_the_learning_of_the_trees(train, sentences):
    text, settings = TEXT.read_text("utf-8").splitlines()[:sentences], tiny.SCRATCH | {"steps": 12}
    card = train(read_trees(TREES)[:10], text=text, encoder="scratch", settings=settings).card
    updates = {stage: checks[-1]["step"] for stage, checks in card["history"].items()}
    assert updates["Learning from the " + ("teacher" if sentences > 10 else "trees")] == 12


def test_a_long_text_gets_fewer_epochs_and_no_rounds_means_no_teachers(train):
    settings = tiny.SCRATCH | {"language_model_tokens": 500, "rounds": 0}
    stages = train(text=TEXT, encoder="scratch", settings=settings).card["stages"]
    assert stages[0].startswith("a language model, 0.")
    assert stages[1:] == ["3 updates on the trees"]


def test_a_script_that_the_default_encoder_lacks_is_learned_from_scratch(tmp_path, monkeypatch):
    encoder = str(tiny.make_encoder(tmp_path / "encoder", tokenizer="pieces"))
    monkeypatch.setattr(pretrained, "MULTILINGUAL_ENCODER", encoder)
    english = read_trees(TREES)[:10]

    def pretraining(spell, **options):
        trees = [replace(tree, words=tuple(map(spell, tree.words))) for tree in english]
        settings = tiny.FAST | {"adapter_rank": 2}
        return fewparse.train(trees, settings=settings, start_from="none", **options).card[
            "pretraining"
        ]

    def coptic(word):
        return "".join(chr(0x2C81 + 2 * (ord(letter) % 24)) for letter in word)

    watcher = Interrupter(10**6)
    assert pretraining(coptic, progress=watcher) is None
    assert watcher.notes[-1].endswith("scratch, which has no use for adapter_rank")
    assert pretraining(coptic, encoder=encoder) == pretraining(lambda word: word + "a") == encoder


def test_text_of_paragraphs_is_pointed_out(train, model):
    watcher, paragraphs = Interrupter(10**6), ["The tide turned. " * 30] * 2
    train(text=paragraphs, progress=watcher)
    assert "skips 100% of the text" in watcher.notes[-1]
    with pytest.raises(FewparseError, match="over 100 tokens"):
        fewparse.distill(model, text=paragraphs)


def test_an_abandoned_checkpoint_goes_once_the_model_is_saved(train, write, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(output=tmp_path / "m", progress=Interrupter(2), seed=1)
    mine = write("m.checkpoint/mine/notes", "")
    train(output=tmp_path / "m")
    assert list((tmp_path / "m.checkpoint").iterdir()) == [mine.parent]


def test_an_adapted_models_card_has_only_the_settings_that_applied(train, model):
    settings = train(encoder=None, start_from=model).card["settings"]
    assert "adapter_rank" in settings
    assert "layer_share" not in settings


@pytest.mark.parametrize("start", ["bert", "other", "saved", "scratch"])
def test_every_update_has_dropout_in_all_that_learns(train, model, tmp_path, monkeypatch, start):
    resting = set()

    def spy(learner, *arguments):
        resting.update(name for name, part in learner.named_modules() if not part.training)
        return update(learner, *arguments)

    update = loop.update
    monkeypatch.setattr(loop, "update", spy)
    options = {
        "bert": {},
        "other": {"encoder": tiny.make_encoder(tmp_path, "electra")},
        "saved": {"encoder": None, "start_from": model},
        "scratch": {"encoder": "scratch", "settings": tiny.SCRATCH},
    }
    train(text=TEXT, dev=TEST, **options[start])
    assert {name for name in resting if "language_model" not in name} == set()
    assert bool(resting) == (start == "scratch")


def test_a_stages_trees_come_back_as_they_were(tmp_path):
    trees = [Tree.from_spans(["a", "b"], [(0, 2, "TOP"), (0, 1, "NP-SBJ")], ["XX", "ID"])]
    checkpoints = Checkpoints(tmp_path)
    assert checkpoints.trees("stage", lambda: trees) == checkpoints.trees("stage", list) == trees


def test_a_teacher_is_loaded_as_asked_and_never_replaced(model, monkeypatch):
    with pytest.raises(FewparseError, match="is the teacher"):
        fewparse.self_train(model, text=TEXT, output=model, overwrite=True)
    student = fewparse.self_train(model, text=TEXT, settings=tiny.SCRATCH)
    assert "int8" not in student.card["run"]["precision"]
    monkeypatch.setattr("fewparse.models.encoders.pretrained.use_int8", None)
    fewparse.self_train(model, text=TEXT, settings=tiny.SCRATCH, precision="float32")


@pytest.mark.parametrize("notation", ["no-tags", "unlabeled", "square-unlabeled"])
def test_trees_without_tags_or_labels_train(train, write, notation):
    path = write("a", "\n".join(format_tree(tree, notation) for tree in read_trees(TREES)))
    tree = train(path, text=TEXT).parse("The tide turned.")
    assert (tree.tags, tree.is_labeled) == (None, notation == "no-tags")
    assert (
        read_trees(write("b", format_tree(tree, notation)), notation=notation)[0].spans
        == tree.spans
    )


def test_odd_trees_train(train, write):
    path = write("a", "(UH Ahoy)\n(TOP (X (: ...)))\n( (NP (N a)) (NP (N b)))")
    assert train([path, write("b", "((c d) e)")], text=TEXT).parse("Ahoy").words == ("Ahoy",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{empty}", "empty: there are no trees"),
        ("{text}", "text.txt:1: expected a bracketed tree"),
        ("{trees} --text {empty}", "empty: there are no sentences"),
        ("{trees} --text missing.txt", "missing.txt: no such file"),
        ("{trees} -o {model}", "--overwrite"),
        ("{trees} -o {empty}/model", "cannot write"),
        ("{trees} --set step=3", "did you mean steps"),
        ("{trees} --set steps=-3", "bad value '-3' for steps"),
        ("{trees} --set steps", "KEY=VALUE"),
        ("{trees} --config {config}", "config:2: "),
        ("{trees} --effort hard", "unknown effort"),
        ("{trees} --device abacus", "not available"),
        ("{trees} --encoding abacus", "unknown encoding"),
        ("{trees}", "cannot load the encoder"),
    ],
)
def test_mistakes_are_caught_before_the_long_work(run, write, model, tmp_path, arguments, message):
    files = {"trees": TREES, "text": TEXT, "model": model, "empty": write("empty", "")}
    files["config"] = write("config", "steps = 3\nloss = crf")
    given = [part.format(**files) for part in arguments.split()]
    result = run("train", "-o", tmp_path / "new", "--encoder", tmp_path, *given)
    assert result.returncode == 1
    assert message in result.stderr


def test_an_encoder_that_cannot_be_downloaded_says_what_to_do(spawn, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    result = spawn("train", TREES, "-o", tmp_path / "m")
    assert "hf download FacebookAI/roberta-base" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_config_is_utf8_whatever_the_encoding_of_the_trees(run, write, tiny_encoder, tmp_path):
    trees = write("trees", TREES.read_text("utf-8").encode("utf-16"))
    command = ["train", trees, "--encoding", "utf-16", "--encoder", tiny_encoder, "--config"]
    assert run(*command, write("config", "steps = 2"), "-o", tmp_path / "m").returncode == 0
    wide = write("wide", "steps = 2".encode("utf-16-le"))
    assert run(*command, wide, "-o", tmp_path / "n").stderr.strip().endswith("file as UTF-8")


def test_train_command(run, write, tiny_encoder, tmp_path):
    config = write("config", "\ufeffsteps\u00a0=\u00a09\r\nrounds = 0 # none\r\n")
    result = run(
        "train",
        TREES,
        "-o",
        tmp_path / "m",
        "--encoder",
        tiny_encoder,
        "--config",
        config,
        "--set",
        "steps=2",
    )
    assert "2 updates on the trees" in result.stdout
    assert "70 (70 for training, 0 dev)" in result.stdout
    assert "Learning from the trees" in result.stderr


def test_the_demo_spares_files_that_are_not_its_own(run, write, tmp_path):
    mine = write("train.trees", "mine")
    assert run("demo", "-o", tmp_path).returncode == 1
    assert mine.read_text() == "mine"


def test_the_demo_with_a_real_pretrained_encoder(run, tmp_path):
    settings = ["--set", "steps=100", "--set", "round_steps=100", "--set", "round_sentences=150"]
    result = run(
        "demo", "-o", tmp_path, "--encoder", "distilbert/distilbert-base-uncased", *settings
    )
    assert "model-labelled" in result.stdout, result.stderr
    assert score(TEST, tmp_path / "predicted.trees").labeled.f1 > 75
