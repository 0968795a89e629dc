import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny

import fewparse
from fewparse import FewparseError
from fewparse._support import tables as layouts
from fewparse.experiments import processes, rehearsal, running, tables
from fewparse.experiments.corpus import read_corpus
from fewparse.experiments.specification import read_experiment
from fewparse.experiments.study import Study
from fewparse.experiments.trial import OWN
from fewparse.scoring import statistics
from fewparse.training.recipes import choose_recipe

EXPERIMENTS = Path(__file__).parents[1] / "experiments"
TRAIN, TEST = (fewparse.read_trees(tiny.SAMPLE / f"{part}.trees") for part in ("train", "test"))
HEAD = 'labeled = "labeled.trees"\ntext = "text.txt"\ntest = "test.trees"\n'
PCFG = """
[[system]]
name = "PCFG"
model = "neural-pcfg"
settings = { nonterminals = 4, preterminals = 6, symbol_width = 16, epochs = 3, batch_size = 32 }
"""
GRID = "grid = { learning_rate = [1e-3, 3e-2, 1e-1] }\ngrid_settings = { epochs = 2 }\n"
SMALL_SPAN = "width = 16, layers = 1, vector_width = 8, language_model_epochs = 1, steps = 4"
FEW_SHOT = f"""
[[system]]
name = "Few-shot"
recipe = "paper"
baseline = true
settings = {{ {SMALL_SPAN}, rounds = 0, pool_size = 50 }}
grid = {{ learning_rate = [1e-3, 1e-1] }}
self_training = {{ steps = [0, 2], sentences = 40, settings = {{ {SMALL_SPAN} }} }}
"""


@pytest.fixture
def experiment(tmp_path):
    def experiment(body, labeled=TRAIN, test=TEST):
        fewparse.write_trees(labeled, tmp_path / "labeled.trees")
        fewparse.write_trees(test, tmp_path / "test.trees")
        lines = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()
        (tmp_path / "text.txt").write_text("\n".join(lines[:120]), "utf-8")
        (tmp_path / "experiment.toml").write_text(HEAD + body, "utf-8")
        return tmp_path / "experiment.toml"

    return experiment


def selections(results, budget):
    return [
        (row.name, run["seed"], run["settings"], run["step"], run["curve"])
        for row in results.systems
        if row.labeled_trees == budget
        for run in row.runs
        if "settings" in run
    ]


def scrambled(trees):
    return list(fewparse.baseline("left-branching", trees))


def test_neither_test_trees_nor_trees_beyond_a_budget_change_a_selection(
    experiment, attempted, tmp_path
):
    body = "budgets = [0, 15, 55]\nseeds = 1\n" + PCFG + GRID + FEW_SHOT
    before = fewparse.run(experiment(body), tmp_path / "a")
    other_test = fewparse.run(experiment(body, test=scrambled(TEST[20:])), tmp_path / "b")
    for budget in (0, 15, 55):
        assert selections(before, budget) == selections(other_test, budget) != []
    assert before.systems[-1].f1 != other_test.systems[-1].f1

    changed = TRAIN[:15] + scrambled(TRAIN[:14:-1])
    other_trees = fewparse.run(experiment(body, labeled=changed), tmp_path / "c")
    assert selections(before, 0) == selections(other_trees, 0)
    assert selections(before, 15) == selections(other_trees, 15)
    assert selections(before, 55) != selections(other_trees, 55)
    for trial in attempted:
        asked = [part for request in trial.requests.values() for part in request.values()]
        assert not any(tree.spans for part in asked for tree in part.trees())


def test_each_budget_takes_the_best_by_its_own_criterion_from_shared_runs(experiment):
    path = experiment("budgets = [0, 15, 55]\nseeds = 1\n" + PCFG + GRID)
    spec = read_experiment(path)
    favourites = {OWN: 1e-3, "F1 on 15 trees": 1e-1, "F1 on 55 trees": 1e-1}
    stages = []

    def perform(stage, trials):
        stages.append(len({trial.key for trial in trials}))
        return {
            trial.key: {
                "choices": {
                    name: {"merit": trial.options.settings["learning_rate"] == rate}
                    for name, rate in favourites.items()
                }
            }
            for trial in trials
        }

    selected = Study(spec, read_corpus(spec, path.parent)[0]).conduct(perform)
    assert {run.criterion: run.settings["learning_rate"] for run in selected} == favourites
    assert stages == [3, 2]


def test_each_criterion_keeps_its_own_best_checkpoint(experiment, attempted, tmp_path):
    body = "budgets = [0, 50]\nseeds = 2\n" + PCFG.replace("epochs = 3", "epochs = 6")
    results = fewparse.run(experiment(body, labeled=TEST), tmp_path / "out")
    label_free, tuned = results.systems[-2:]
    for run in label_free.runs:
        assert dict(run["curve"])[run["step"]] == min(dict(run["curve"]).values())
    for run in tuned.runs:
        # The budget is the test set here, so the chosen weights must score what their check did.
        assert run["f1"] == pytest.approx(max(dict(run["curve"]).values()), abs=1e-3)
    assert [run["step"] for run in tuned.runs] != [run["step"] for run in label_free.runs]


def test_agreement_between_seeds_chooses_without_trees(experiment):
    path = experiment(PCFG + GRID + 'grid_seeds = 2\nlabel_free_criterion = "agreement"')
    spec = read_experiment(path)

    def outcome(trial):
        rate = trial.options.settings["learning_rate"]
        kind = "left-branching" if trial.seed and rate != 3e-2 else "right-branching"
        parsed = {
            part: [tree.spans for tree in fewparse.baseline(kind, sentences.trees())]
            for part, sentences in trial.requests[OWN].items()
        }
        return {"choices": {OWN: {"merit": rate, "parses": parsed}}}

    study = Study(spec, read_corpus(spec, path.parent)[0])
    selected = study.conduct(lambda stage, trials: {trial.key: outcome(trial) for trial in trials})
    assert {run.settings["learning_rate"] for run in selected} == {3e-2}


def test_a_student_inherits_its_teachers_pretraining(experiment, attempted, tiny_encoder, tmp_path):
    body = f"""budgets = [15]
seeds = 1
[[system]]
name = "Pretrained"
encoder = '{tiny_encoder}'
settings = {{ steps = 2, rounds = 0 }}
self_training = {{ steps = [2], sentences = 20, settings = {{ {SMALL_SPAN} }} }}
"""
    row = fewparse.run(experiment(body), tmp_path / "out").systems[-1]
    assert (row.name, row.pretraining) == ("Pretrained + ST", str(tiny_encoder))


def test_a_lost_scheduler_gives_a_message(experiment, monkeypatch, tmp_path):
    future = Future()
    future.cancel()
    future.set_running_or_notify_cancel()
    monkeypatch.setattr(running, "cluster_workers", lambda *_: nullcontext(lambda trial: future))
    with pytest.raises(FewparseError, match="scheduler was lost"):
        fewparse.run(experiment(PCFG), tmp_path / "out", scheduler="unused")


def test_a_rerun_resumes_and_a_failed_trial_costs_only_itself(experiment, attempted, run, tmp_path):
    broken = PCFG.replace('"PCFG"', '"Broken"').replace("epochs = 3", "max_length = 1")
    path = experiment("seeds = 2\n" + broken + PCFG)
    result = run("run", path, "-o", tmp_path / "out")
    assert result.returncode == 1
    assert "2 trials failed" in result.stderr
    first = json.loads((tmp_path / "out/results.json").read_text("utf-8"))
    assert first["systems"][-1]["name"] == "PCFG"
    assert len(first["systems"][-1]["runs"]) == len(first["failures"]) == 2

    next((tmp_path / "out/trials").glob("*/*.json")).write_text('{"cut sh')
    attempted.clear()
    again = fewparse.run(path, tmp_path / "out")
    assert sorted(trial.title.split(",")[0] for trial in attempted) == ["Broken", "Broken", "PCFG"]
    assert [row.f1 for row in again.systems] == [row["f1"] for row in first["systems"]]


def test_a_key_follows_settings_and_data_but_not_names(experiment):
    def keys(body, **data):
        path = experiment("budgets = [15]\nseeds = 1\n" + body, **data)
        spec, found = read_experiment(path), set()
        study = Study(spec, read_corpus(spec, path.parent)[0])
        study.conduct(lambda stage, trials: found.update(trial.key for trial in trials) or {})
        return found

    assert keys(PCFG) == keys(PCFG.replace('"PCFG"', '"Renamed"')) != set()
    assert keys(PCFG) == keys(PCFG, labeled=TRAIN[:30], test=scrambled(TEST))
    assert keys(PCFG) != keys(PCFG.replace("epochs = 3", "epochs = 4"))
    assert keys(PCFG) != keys(PCFG, labeled=TRAIN[1:])


def test_runs_for_several_budgets_serve_an_experiment_with_fewer(experiment, attempted, tmp_path):
    def results(budgets, trials, **data):
        attempted.clear()
        path = experiment(f"budgets = {budgets}\nseeds = 1\n" + PCFG + GRID, **data)
        return fewparse.run(path, tmp_path / "out", trials=tmp_path / trials).systems

    alone = results([15], "alone")
    results([0, 15, 55], "shared")
    assert results([15], "shared") == alone
    assert not attempted
    results([15], "shared", labeled=TRAIN[1:])
    assert len(attempted) == 4


def test_self_training_starts_from_none_and_keeps_the_effort(experiment):
    system = "name = 'a'\nrecipe = 'paper'\neffort = 'quick'\nself_training.steps = [0, 1]"
    path = experiment(f"budgets = [15]\nseeds = 1\n[[system]]\n{system}")
    spec, trials = read_experiment(path), []

    def perform(stage, asked):
        trials.extend(asked)
        return {trial.key: rehearsal._stand_in(trial) for trial in asked}

    Study(spec, read_corpus(spec, path.parent)[0]).conduct(perform)
    settings = [choose_recipe(trial.options).settings for trial in trials]
    assert [(each.rounds, each.width) for each in settings] == [(0, 256)] * 2


def test_an_epoch_of_a_few_trees_is_an_update_and_a_student_names_its_criterion(
    experiment, attempted, tmp_path
):
    body = FEW_SHOT.replace("steps = 4, rounds = 0, pool_size = 50", "epochs = 3, pool_size = 0")
    path = experiment("budgets = [15]\nseeds = 1\n" + body)
    teacher, student = (row.runs[0] for row in fewparse.run(path, tmp_path / "out").systems[-2:])
    assert (teacher["criterion"], list(dict(teacher["curve"]))) == ("dev F1", [1, 2, 3])
    assert (student["criterion"], list(dict(student["curve"]))) == ("agreement", [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("recipe", "key"),
    [(None, "rounds"), (None, "substitution"), ("paper", "rounds"), ("paper", "pool_size")],
)
def test_compare_does_not_let_a_setting_hollow_out_the_baseline(recipe, key, tmp_path):
    data = {"labeled": TRAIN[:15], "test": TEST, "text": tiny.SAMPLE / "text.txt"}
    with pytest.raises(FewparseError, match=f"{key} = 0 would leave"):
        fewparse.compare(**data, recipe=recipe, settings={key: "0"}, output=tmp_path)


def test_a_dry_run_times_a_grid_of_the_default_recipe(experiment, tiny_encoder, tmp_path):
    system = f"name = 'a'\nencoder = '{tiny_encoder}'\ngrid = {{ steps = [3, 4] }}\n"
    path = experiment(f"budgets = [15]\nseeds = 1\n[[system]]\n{system}settings.rounds = 0")
    assert [trial.seconds > 0 for trial in fewparse.plan(path, tmp_path / "out")][:2] == [True] * 2


def test_a_dry_run_lists_and_times_the_trials_and_writes_nothing(
    experiment, attempted, run, tmp_path
):
    path = experiment("budgets = [0, 15]\nseeds = 1\n" + PCFG + GRID + FEW_SHOT)
    result = run("run", path, "-o", tmp_path / "out", "--dry-run")
    assert result.stdout.count("Grid: ") == 5
    assert "9 of 9 trials are left" in result.stdout
    assert not (tmp_path / "out").exists()
    assert not attempted
    fewparse.run(path, tmp_path / "out")
    assert not any(trial.seconds for trial in fewparse.plan(path, tmp_path / "out"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("seed = 3\n" + PCFG, "did you mean seeds"),
        (PCFG + "grid = { lerning_rate = [1, 2] }", "system 'PCFG'.*did you mean learning_rate"),
        (PCFG + "grid = { learning_rate = [] }", "bad value"),
        (PCFG + PCFG, "2 systems are named"),
        ("budgets = [500]\n" + PCFG, "needs that many"),
        (FEW_SHOT, "budget above 0"),
        (PCFG + 'label_free_criterion = "agreement"', "grid_seeds"),
        (PCFG + "grid = { vocabulary_size = [10, 20] }", "cannot be compared"),
        (PCFG + "grid = { min_count = [1, 5] }", "values of min_count cannot be compared"),
        (PCFG + GRID.replace("learning_rate", "epochs"), "epochs is in both"),
        (
            "budgets = [15]\nvocabulary_sizes = [99]\n" + PCFG + "grid.vocabulary_size = [9, 19]",
            "vocabulary_sizes decide",
        ),
        ("budgets = [15]\n" + FEW_SHOT.replace("rounds", "dev_trees"), "remove dev_trees"),
        (PCFG + 'predictions = ["test.trees"]', "is not trained, so remove model"),
        (PCFG + 'pretraining = "GloVe"', "pretraining is only for"),
        (PCFG.replace('"PCFG"', '"random"'), "trivial trees have that name"),
        ('subsets = "one per seed"\n' + PCFG, "integer.*, or .*'one-per-seed'"),
        (PCFG.replace("[[system]]", "[system]"), r"\[\[system\]\]"),
        ("budgets = [1\n", r"experiment.toml:\d"),
    ],
)
def test_mistakes_in_an_experiment_are_found_before_any_trial(experiment, tmp_path, body, message):
    with pytest.raises(FewparseError, match=message):
        fewparse.run(experiment(body), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_other_files_in_the_output_folder_are_not_replaced(experiment, write, tmp_path):
    mine = write("out/results.json", '{"mine": 1}')
    with pytest.raises(FewparseError, match="would be replaced"):
        fewparse.run(experiment(PCFG), tmp_path / "out")
    assert mine.read_text() == '{"mine": 1}'


@pytest.mark.parametrize("name", ["table-1", "table-2", "table-3", "figure-2"])
def test_the_papers_experiments_run_on_a_folder_like_the_wsj(
    name, attempted, tmp_path, monkeypatch
):
    short = [tree for tree in TRAIN if len(tree) < 8]
    for section in range(25):
        trees = (short * 1700)[:1700] if section == 22 else short[section % 5 :][:3]
        fewparse.write_trees(trees, tmp_path / f"wsj/{section:02}/wsj_{section:02}00.mrg")
    path = EXPERIMENTS / f"{name}.toml"
    spec = read_experiment(path)
    study = Study(spec, read_corpus(spec, tmp_path / "wsj")[0])
    assert {len(cell.system.grid_points()) for cell in study.cells} <= {9, 18, 36, 81}

    # The same systems and stages, at sizes that take seconds.
    def shrunk(system):
        sizes = tiny.INDUCED.get(system.model, tiny.PAPER | {"rounds": 0})
        sizes = system.settings | sizes | {"epochs": 1, "running_text": False}
        sizes = {k: v for k, v in sizes.items() if k != "running_text" or system.model == "on-lstm"}
        update = {
            "grid": {},
            "settings": sizes,
            "substituted_text": min(5, system.substituted_text),
        }
        if system.learns_from_trees:
            sizes["pool_size"] = min(sizes["pool_size"], 20)
        if plan := system.self_training:
            steps = sorted({min(step, 2) for step in plan.steps})
            update["self_training"] = plan.model_copy(
                update={"settings": tiny.PAPER, "steps": steps}
            )
        return system.model_copy(update=update)

    budgets = sorted({min(size, 20) for size in spec.budgets[:2]})
    small = {"system": list(map(shrunk, spec.system)), "budgets": budgets, "seeds": 1}
    monkeypatch.setattr(running, "read_experiment", lambda _: spec.model_copy(update=small))
    results = fewparse.run(path, tmp_path / "out", data=tmp_path / "wsj")
    assert not results.failures
    assert {system.name for system in spec.system} <= {row.name for row in results.systems}
    assert results.data["sentences"] == 20 * 3


@pytest.mark.parametrize("path", sorted(EXPERIMENTS.glob("[mk]*.toml")), ids=lambda path: path.stem)
def test_the_stored_results_are_those_of_their_experiment_files(path):
    stored = json.loads((EXPERIMENTS / "results" / f"{path.stem}.json").read_text("utf-8"))
    results = fewparse.Results.from_dict(stored)
    names = {system["name"] for system in tomllib.loads(path.read_text("utf-8"))["system"]}
    assert results.title == read_experiment(path).title
    assert names <= {row.name for row in results.systems}


def test_compare_gives_one_table_with_budgets_pretraining_and_tests(
    attempted, run, tiny_encoder, write, tmp_path
):
    hostile = "=<script>|_&$x$"
    labeled = write("few.trees", "\n".join(map(str, TRAIN[:14])))
    arguments = ["--labeled", write("more.trees", str(TEST[3]))]
    arguments += ["--system", f"perfect={tiny.SAMPLE / 'test.trees'}"]
    for seed in range(2):
        guesses = fewparse.baseline("random", TEST, seed=seed, punctuation=False)
        fewparse.write_trees(guesses, tmp_path / f"{seed}.txt", to="unlabeled")
        arguments += ["--system", f"{hostile[1:]}={tmp_path / f'{seed}.txt'}"]
    for key, value in (tiny.SCRATCH | tiny.PCFG | {"epochs": 1}).items():
        arguments += ["--set", f"{key}={value}"]
    result = run(
        *("compare", "--labeled", labeled, "--text", tiny.SAMPLE / "text.txt", *arguments),
        *("--test", tiny.SAMPLE / "test.trees", "--system", "neural-pcfg", "--effort", "quick"),
        *("--encoder", tiny_encoder, "--notation", "unlabeled", "-o", tmp_path / "out"),
    )
    assert result.returncode == 0, result.stderr
    assert "1 of the labelled trees also occur in the test set (number 15)" in result.stdout
    stored = json.loads((tmp_path / "out/results.json").read_text("utf-8"))
    rows = {row["name"]: row for row in stored["systems"]}
    fair = ["few-shot", "few-shot + SUB", "few-shot + SUB + ST"]
    assert list(rows)[4:] == [
        "best-binary",
        "perfect",
        hostile[1:],
        "neural-pcfg",
        *fair,
        "few-shot, pretrained",
    ]
    assert [rows[name]["pretraining"] for name in fair] == [None] * 3
    assert rows["few-shot, pretrained"]["pretraining"] == str(tiny_encoder)
    mine = rows[hostile[1:]]
    trees = [fewparse.read_trees(tmp_path / f"{s}.txt", notation="unlabeled") for s in range(2)]
    scores = [fewparse.score(TEST, run).unlabeled.f1 for run in trees]
    assert (mine["f1"], mine["deviation"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )
    assert mine["interval"][0] < mine["f1"] < mine["interval"][1]
    assert mine["labeled_trees"] is None
    assert mine["against"]["difference"] == pytest.approx(mine["f1"] - rows[fair[2]]["f1"])
    assert {trial.trees.count for trial in attempted if trial.options.model == "span"} == {15}

    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;|_&amp;$x$" in page
    assert " src=" not in page
    assert "training loss</text>" in page
    results = fewparse.Results.from_dict(stored)
    table = tables.full_table(replace(results, systems=[replace(results.systems[5], name=hostile)]))
    assert list(csv.reader(io.StringIO(layouts.comma_separated(table))))[1][0] == "'" + hostile
    assert r"=\<script\>\|\_\&\$x\$" in layouts.markdown(table)
    assert r"\textbar{}\_\&\$x\$" in layouts.latex(table)


def test_compare_without_trees_tests_against_the_best_trivial_trees(attempted, tmp_path):
    results = fewparse.compare(
        test=TEST,
        text=tiny.SAMPLE / "text.txt",
        systems={"perfect": TEST},
        models=["neural-pcfg"],
        settings=tiny.PCFG | {"epochs": 1},
        seeds=1,
        output=tmp_path,
    )
    perfect, pcfg = results.systems[-2:]
    assert (perfect.f1, perfect.against["name"]) == (100, "right-branching")
    assert perfect.against["p_value"] < 0.01
    assert (pcfg.labeled_trees, pcfg.runs[0]["criterion"]) == (0, "perplexity")
    assert not attempted[0].criteria


def test_intervals_widen_with_the_spread_between_runs():
    rng = np.random.default_rng(0)
    gold = rng.integers(5, 20, 300)
    good, poor = (np.stack([rng.binomial(gold, p), gold, gold], 1) for p in (0.8, 0.5))
    steady, mixed = (statistics.interval_of_runs(r, "corpus") for r in ([good] * 2, [good, poor]))
    assert steady == statistics.measure(good, "corpus").interval
    assert mixed[1] - mixed[0] > 25 > 5 > steady[1] - steady[0]
    assert statistics.paired_test_of_runs([good, poor], [poor, good], "corpus").p_value == 1


@pytest.mark.parametrize(("sentences", "p_value"), [(1, 1), (2, 0.5), (5, 0.0625)])
def test_a_few_sentences_cannot_make_a_difference_significant(sentences, p_value):
    better, worse = (np.array([[matched, 9, 9]] * sentences) for matched in (9, 8))
    assert statistics.paired_test(better, worse, "corpus").p_value == p_value


def test_a_killed_local_worker_costs_one_trial(experiment, tmp_path, monkeypatch):
    started, popen = [], subprocess.Popen

    def start_and_kill_the_first(*arguments, **options):
        started.append(popen(*arguments, **options))
        if len(started) == 1:
            started[0].kill()
        return started[-1]

    monkeypatch.setattr(processes.subprocess, "Popen", start_and_kill_the_first)
    results = fewparse.run(experiment("seeds = 3\n" + PCFG), tmp_path / "out", workers=1)
    assert list(results.failures.values()) == ["its process was killed, perhaps for lack of memory"]
    assert len(results.systems[-1].runs) == 2


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler, and two worker processes with folders of their own."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **options) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [
            subprocess.Popen([*command, "--local-directory", folder], cwd=folder)
            for folder in map(tmp_path_factory.mktemp, ("first", "second"))
        ]
        try:
            with distributed.Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
                yield scheduler.scheduler_address, client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def our_plugins(client):
    def among(names):
        return [name for name in names if "fewparse" in name]

    on_scheduler = client.run_on_scheduler(
        lambda dask_scheduler: among([*dask_scheduler.plugins, *dask_scheduler.worker_plugins])
    )
    return {"scheduler": on_scheduler} | client.run(lambda dask_worker: among(dask_worker.plugins))


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(
    cluster, experiment, attempted, model, run, tmp_path
):
    address, client = cluster
    text = tiny.SAMPLE / "text.txt"
    parsed = run("parse", model, text, "--window", 200, "--to", "jsonl", "--scheduler", address)
    # In batches of other sizes, a probability can round the other way.
    chance, local = (
        re.compile(r'"probability": ([\d.]+)'),
        run("parse", model, text, "--to", "jsonl"),
    )
    assert chance.sub("", parsed.stdout) == chance.sub("", local.stdout) != ""
    ours, theirs = (list(map(float, chance.findall(one.stdout))) for one in (parsed, local))
    assert ours == pytest.approx(theirs, abs=2e-4)
    failed = run("parse", model, text, "--device", "nowhere", "--scheduler", address)
    assert "'nowhere' is not available" in failed.stderr
    wait_until(lambda: not any(our_plugins(client).values()))
    command = [sys.executable, "-m", "fewparse", "parse", model, "--window", "1"]
    with subprocess.Popen([*command, "--scheduler", address], stdin=subprocess.PIPE) as killed:
        wait_until(lambda: all(our_plugins(client).values()))
        killed.kill()
    wait_until(lambda: not any(our_plugins(client).values()))

    path = experiment("budgets = [0, 15]\nseeds = 2\n" + PCFG + GRID + FEW_SHOT)
    process_ids = client.run(os.getpid)

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for worker, tasks in client.processing().items():
                if tasks:
                    return os.kill(process_ids[worker], getattr(signal, "SIGKILL", signal.SIGTERM))
            time.sleep(0.01)
        return None

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    remote = fewparse.run(path, tmp_path / "remote", scheduler=address)
    killer.join()
    assert len(client.nthreads()) == 1
    assert not attempted
    assert not remote.failures
    assert remote.systems == fewparse.run(path, tmp_path / "local").systems
