"""From a recipe and its data to a parser with a card. All training passes through here."""

import json
import time
from dataclasses import replace
from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse._support.settings import Settings
from fewparse.models.base import Model
from fewparse.nn.hardware import own_torch_state, reused_memory
from fewparse.nn.int8 import Int8Linear
from fewparse.parser.card import Card
from fewparse.parser.folder import check_destination
from fewparse.parser.parser import Parser
from fewparse.training.checkpoints import Checkpoints
from fewparse.training.criteria import evaluate
from fewparse.training.data import Data, digest
from fewparse.training.recipe import Recipe
from fewparse.training.run import Hardware, Run


def begin(
    output: PathLike | None,
    overwrite: bool,
    device: str,
    precision: str,
    seed: int,
    progress: Progress | None,
) -> Run:
    """A run, once the device and the place for its model are known to be good."""
    run = Run(Hardware.named(device, precision), seed, progress or Progress())
    if output is not None:
        check_destination(output, overwrite=overwrite)
    return run


def workspace_of(output: PathLike | None) -> Path | None:
    """Where the checkpoints of a model in the making are kept."""
    return None if output is None else Path(f"{Path(output).resolve()}.checkpoint")


def follow(recipe: Recipe[Settings], data: Data, run: Run, workspace: Path | None) -> Parser:
    """Train, keeping checkpoints in `workspace` and resuming from any that are there."""
    data = recipe.prepare(data)
    if shared := data.dev_trees_also_trained_on():
        run.progress.note(
            f"{shared:,} dev trees are also training trees, so the dev score is too high"
        )
    with own_torch_state(run.hardware.device), reused_memory():
        recipe = recipe.suited_to(data, run)
        data = replace(data, teacher=recipe.parent or data.teacher)
        if workspace is not None:
            run.checkpoints = _checkpoints(workspace, recipe, data, run)
        model = recipe.fit(data, run)
        model.finish()
    return Parser(model, data.style, _card(recipe, data, run, model))


def _checkpoints(workspace: Path, recipe: Recipe[Settings], data: Data, run: Run) -> Checkpoints:
    """They are named by all that decides the result."""
    if workspace.is_file():
        raise FewparseError(f"{workspace} is in the way of the checkpoints")
    device, _, dtype, int8_levels = run.hardware
    about = [data.describe(), run.seed, str(device), str(dtype), int8_levels]
    folder = workspace / digest([recipe.signature, json.dumps(about)])[:16]
    if folder.exists():
        run.progress.note(f"Resuming from {folder}")
    return Checkpoints(folder)


def _card(recipe: Recipe[Settings], data: Data, run: Run, model: Model) -> Card:
    record, precision = run.record, str(run.hardware.dtype).removeprefix("torch.")
    if any(isinstance(part, Int8Linear) for part in model.modules()):
        precision += " with int8"
    pretraining = [record.pretraining, data.teacher["pretraining"] if data.teacher else None]
    return Card(
        model=model.kind,
        recipe=recipe.name,
        settings=recipe.card_settings(),
        data=data.describe(record.sentences_used),
        teacher=data.teacher,
        run={
            "seed": run.seed,
            "device": str(run.hardware.device),
            "precision": precision,
            "effort": recipe.options.effort,
            "seconds": round(time.monotonic() - record.started),
        },
        pretraining=", ".join(dict.fromkeys(filter(None, pretraining))) or None,
        treebanks=record.treebanks or (data.teacher.get("treebanks", {}) if data.teacher else {}),
        labels=list(model.labels),
        tags=list(model.tags),
        function_tags=list(model.function_tags),
        empty_elements=list(model.empty_elements),
        stages=record.stages,
        history=record.history,
        dev_f1=evaluate(model, data.dev).unlabeled.f1 if data.dev else None,
    )
