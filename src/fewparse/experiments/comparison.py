"""`fewparse.compare`: the paper's two protocols as one call."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, find_files
from fewparse._support.progress import Progress
from fewparse.experiments import report
from fewparse.experiments.corpus import assemble
from fewparse.experiments.ledger import Ledger
from fewparse.experiments.results import Results, aligned
from fewparse.experiments.running import Machines, conclude
from fewparse.experiments.specification import NOT_STATED, Experiment, SelfTraining, System
from fewparse.experiments.study import Study
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.models import INDUCED, MODEL_KINDS
from fewparse.text.sentences import TextSource
from fewparse.training.data import Sources
from fewparse.training.recipe import Options
from fewparse.training.recipes import choose_recipe
from fewparse.trees.dialects import DialectSource

PAPER_MODELS = ("prpn", "on-lstm", "diora", "compound-pcfg")
_SEEDS = {"quick": 2, "standard": 3, "thorough": 5}


def compare(
    *,
    test: TreeSource,
    output: PathLike,
    labeled: TreeSource | None = None,
    text: TextSource | None = None,
    systems: Mapping[str, TreeSource | Sequence[TreeSource]] | None = None,
    models: Sequence[str] = (),
    pretraining: Mapping[str, str] | None = None,
    labeled_trees: Mapping[str, int] | None = None,
    effort: str = "standard",
    recipe: str | None = None,
    encoder: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    convention: str = "default",
    tokenized: bool = False,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    scheduler: str | None = None,
    workers: int | None = None,
    threads: int = 1,
    device: str = "auto",
    progress: Progress | None = None,
) -> Results:
    """Compare parsers with few-shot parsers trained on the `labeled` trees that they were tuned on.

    `systems` maps a name to predictions for the `test` sentences: one file or list of trees for
    each seed. `pretraining` and `labeled_trees` state, by name, what those systems used.
    `models` names unsupervised parsers to train. Without `labeled`, those are chosen without
    trees, and everything is tested against the best trivial trees.
    `encoder="scratch"` leaves out the pretrained parser. Each of `settings` goes to every trained
    system that has it. The report goes into the folder `output`, and a second call resumes.
    """
    report.check_destination(Path(output))
    reader = TreeReader(notation, encoding, dialect, only_if_ambiguous=True)
    gold = list(reader.locate(test, "<test>"))
    trees = [] if labeled is None else list(reader.stream(labeled))
    if labeled is not None and not trees:
        raise FewparseError("there are no labelled trees in what was given")
    predictions = {
        name: [
            aligned(gold, replace(reader, allow_failed=True).locate(run, name))
            for run in _runs(runs)
        ]
        for name, runs in (systems or {}).items()
    }
    pretraining, labeled_trees = pretraining or {}, labeled_trees or {}
    if unknown := sorted({*pretraining, *labeled_trees} - predictions.keys()):
        raise FewparseError(f"what {unknown[0]!r} used is stated, but it has no predictions")

    unsupervised = [kind for kind in MODEL_KINDS if kind != "span"]
    if unknown := [name for name in models if name not in unsupervised and ":" not in name]:
        raise FewparseError(
            f"{unknown[0]!r} is not one of the built-in models ({', '.join(unsupervised)}). "
            "Give your own system as NAME=FILE, or its class as package.module:Class"
        )
    usual = PAPER_MODELS if recipe == "paper" else (*PAPER_MODELS, INDUCED)
    names = models or (() if trees or predictions else usual)
    trained = [System(name=name, model=name, recipe=recipe) for name in dict.fromkeys(names)]
    if trees:
        trained += _few_shot(
            recipe, os.fspath(encoder) if encoder else None, has_text=text is not None
        )
    given = [
        System.checked(
            {
                "name": name,
                "predictions": [name],
                "pretraining": pretraining.get(name, NOT_STATED),
                "budgets": [labeled_trees[name]] if name in labeled_trees else None,
            }
        )
        for name in predictions
    ]
    experiment = Experiment.checked(
        {
            "title": f"Comparison with {len(trees):,} labelled trees" if trees else "Comparison",
            "convention": convention,
            "budgets": [len(trees)],
            "seeds": seeds or _SEEDS.get(effort, 1),
            "system": given + _with_settings(trained, effort, settings or {}),
        }
    )
    experiment.check()
    corpus = assemble(experiment, trees, text, gold, Sources(reader, tokenized))
    machines = Machines(scheduler, workers, threads, device, progress or Progress())
    ledger = Ledger(Path(output, "trials"))
    return conclude(Study(experiment, corpus), gold, predictions, machines, Path(output), ledger)


def _runs(given: Any) -> list[TreeSource]:
    """Each file is a run, and so is each list of trees."""
    items = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not all(
        isinstance(item, str | os.PathLike) or type(item) in (list, tuple) for item in items
    ):
        return [items]
    if not items:
        raise FewparseError("a system has no predictions")
    return [
        run
        for item in items
        for run in ([item] if type(item) in (list, tuple) else find_files(item))
    ]


def _few_shot(recipe: str | None, encoder: str | None, has_text: bool) -> list[System]:
    alone: dict[str, Any] = {"rounds": 0}
    if recipe == "paper":
        # `_with_settings` fills in the number of steps.
        steps = SelfTraining(steps=[0]) if has_text else None
        plain = alone | {"pool_size": 0, "epochs": 100}
        systems = [
            System(name="few-shot", recipe=recipe, settings=plain),
            System(name="few-shot + SUB", recipe=recipe, settings=alone, self_training=steps),
        ]
    else:
        alone |= {"teachers": 1}
        variants = {"few-shot": alone | {"substitution": 0}, "few-shot + SUB": alone}
        variants |= {"few-shot + SUB + ST": {}} if has_text else {}
        systems = [
            System(name=name, encoder="scratch", recipe=recipe, settings=values)
            for name, values in variants.items()
        ]
    systems[-1] = systems[-1].model_copy(update={"baseline": True})
    if encoder != "scratch":
        systems.append(System(name="few-shot, pretrained", encoder=encoder, labels=True))
    return systems


def _with_settings(systems: list[System], effort: str, values: Mapping[str, Any]) -> list[System]:
    """What makes a system the one that its name says is not the user's to override."""
    unused, changed = set(values), []
    for system in systems:
        options = Options(system.model, system.encoder, system.recipe, effort)
        fields = choose_recipe(options).settings_class.model_fields
        given = {key: value for key, value in values.items() if key in fields}
        asked = choose_recipe(replace(options, settings=given)).settings.model_dump()
        own = {key: asked[key] for key in given}
        unused -= own.keys()
        update: dict[str, Any] = {"effort": effort, "settings": own | system.settings}
        if system.baseline:
            has_text = system.self_training or "rounds" not in system.settings
            for key in ["substitution", "pool_size", *(["rounds"] if has_text else [])]:
                if asked.get(key) == 0:
                    raise FewparseError(f"{key} = 0 would leave a part of the fair baseline out")
            if system.self_training:
                update["self_training"] = SelfTraining(
                    steps=[0, asked["rounds"]], sentences=asked["round_sentences"], settings=asked
                )
        changed.append(system.model_copy(update=update))
    if unused:
        raise FewparseError(f"none of the trained systems has the setting {min(unused)!r}")
    return changed
