"""`train`, `self_train` and `distill`: check everything, run a recipe, and write the card."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fewparse import storage
from fewparse.errors import FewparseError
from fewparse.files import PathLike
from fewparse.parser import Parser, load
from fewparse.progress import Progress
from fewparse.settings import read_config
from fewparse.text.sentences import TextSource
from fewparse.training.criteria import evaluate
from fewparse.training.data import Data, Sources, Teacher, digest, lineage
from fewparse.training.recipes import Recipe, adapting, choose_recipe, distilling
from fewparse.training.run import Run
from fewparse.trees.reading import TreeSource

_EXAMPLE_LENGTH = 10


def train(
    trees: TreeSource | None = None,
    *,
    text: TextSource | None = None,
    dev: TreeSource | None = None,
    teacher: Teacher | None = None,
    start_from: PathLike | None = None,
    output: PathLike | None = None,
    model: str = "span",
    encoder: PathLike | None = None,
    effort: str = "standard",
    recipe: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    tokenized: bool = False,
    notation: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Parser:
    """Train a parser on `trees` and plain `text`, each given as objects or as files.

    `settings` override the TOML file `config`, which overrides the `effort` level. With `output`,
    the model is saved there, and an interrupted call resumes when it is made again. `start_from`
    is a saved model to adapt. For `teacher`, see `self_train`.
    """
    job = _Job(
        output,
        overwrite,
        effort,
        Run.on(device, precision, seed=seed, progress=progress or Progress()),
    )
    values = _values(config, settings, encoding)
    inherited, style = None, None
    if start_from is None:
        chosen = choose_recipe(
            model, os.fspath(encoder) if encoder else None, recipe, effort, values
        )
    elif encoder or recipe or model != "span" or teacher is not None:
        raise FewparseError("--from decides the model, encoder and recipe, and takes no teacher")
    else:
        earlier = load(start_from, device=device, precision=precision)
        chosen = adapting(earlier.model, str(storage.locate(start_from)), effort, values)
        inherited, style = lineage(storage.PARENT, earlier.card), earlier.tokenizer.style
    data = Sources(notation, encoding, tokenized).read(trees, dev, text, teacher, job.run, style)
    return _carry_out(job, model, chosen, replace(data, teacher=inherited or data.teacher))


def distill(
    teacher: Parser | PathLike,
    *,
    text: TextSource,
    output: PathLike | None = None,
    effort: str = "standard",
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    tokenized: bool = False,
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Parser:
    """Train a small, fast parser on the trees that `teacher` gives for `text`. See `train`."""
    job = _Job(
        output,
        overwrite,
        effort,
        Run.on(device, precision, seed=seed, progress=progress or Progress()),
    )
    folder = None
    if not isinstance(teacher, Parser):
        folder = str(storage.locate(teacher))
        if output is not None and Path(output).resolve() == Path(folder).resolve():
            raise FewparseError(f"{output} is the teacher; choose another output folder")
        teacher = load(folder, device=device, precision=precision)
    chosen = distilling(teacher.model, folder, effort, _values(config, settings, encoding))
    data = Sources(None, encoding, tokenized).read(None, None, text, teacher, job.run)
    return _carry_out(job, "span", chosen, data)


@dataclass
class _Job:
    output: PathLike | None
    overwrite: bool
    effort: str
    run: Run
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.output is not None:
            storage.check_destination(self.output, overwrite=self.overwrite)


def _values(
    config: PathLike | None, settings: Mapping[str, Any] | None, encoding: str
) -> dict[str, Any]:
    return {**(read_config(config, encoding) if config else {}), **(settings or {})}


def _carry_out(job: _Job, model: str, chosen: Recipe, data: Data) -> Parser:
    run, output = job.run, job.output
    data = chosen.prepare(data)
    if shared := data.dev_trees_also_trained_on():
        run.progress.note(
            f"{shared:,} dev trees are also training trees, so the dev score is too high"
        )
    if chosen.needs_trees and not any(tree.spans for tree in data.trees or data.predicted):
        raise FewparseError("the span parser needs some trees with phrases to learn from")

    card = _planned_card(model, chosen, data, run)
    if output is not None:
        key = digest([chosen.signature, json.dumps(card)])[:16]
        run.checkpoints = Path(f"{Path(output).resolve()}.checkpoint") / key
        if run.checkpoints.parent.is_file():
            raise FewparseError(f"{run.checkpoints.parent} is in the way of the checkpoints")
        if run.checkpoints.exists():
            run.progress.note(f"Resuming from {run.checkpoints}")
    trained = chosen.follow(data, run)

    pretraining = [run.pretraining, (data.teacher or {}).get("pretraining")]
    card["pretraining"] = ", ".join(dict.fromkeys(filter(None, pretraining))) or None
    card["data"]["sentences_used"] = run.sentences_used
    card["run"] |= {"effort": job.effort, "seconds": round(time.monotonic() - job.started)}
    card |= {
        "labels": trained.labels,
        "tags": trained.tags,
        "stages": run.stages,
        "history": run.history,
    }
    card["dev_f1"] = evaluate(trained, data.dev).unlabeled.f1 if data.dev else None
    parser = Parser(trained, data.style, card)
    if output is not None:
        parser.save(output, overwrite=job.overwrite)
        run.discard_checkpoints()
    candidates = data.text[:50] or [tree.words for tree in data.dev or data.trees]
    example = min(candidates, key=lambda words: abs(len(words) - _EXAMPLE_LENGTH))
    run.progress.example(parser.parse(example[: trained.most_tokens]))
    return parser


def self_train(
    teacher: Teacher, *, encoder: PathLike | None = None, recipe: str | None = None, **options: Any
) -> Parser:
    """Train a span parser on a teacher's trees, and then on its own, with no gold tree.

    `teacher` is a `Parser`, a model folder, or someone's predicted trees. A parser needs `text`.
    The student has no outside pretraining unless `encoder` names some. `options` are `train`'s.
    """
    encoder = encoder or (None if recipe == "paper" else "scratch")
    return train(teacher=teacher, encoder=encoder, recipe=recipe, **options)


def _planned_card(model: str, recipe: Recipe, data: Data, run: Run) -> dict[str, Any]:
    """All that decides the result, which therefore also names the checkpoints."""
    uses_int8 = bool(run.int8_levels) and model == "span" and recipe.name in ("default", "adapted")
    return {
        "model": model,
        "recipe": recipe.name,
        "settings": recipe.settings.model_dump(),
        "data": data.describe(),
        "teacher": data.teacher,
        "run": {
            "seed": run.seed,
            "device": str(run.device),
            "precision": str(run.dtype).removeprefix("torch.") + " with int8" * uses_int8,
        },
    }
