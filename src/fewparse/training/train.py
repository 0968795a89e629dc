"""`train`, `self_train` and `distill`: check everything, run a recipe, and write the card."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse._support.settings import read_config
from fewparse.formats.reading import TreeSource
from fewparse.models.base import Model
from fewparse.nn.int8 import Int8Linear
from fewparse.parser import folder as storage
from fewparse.parser.card import PARENT, Card, lineage
from fewparse.parser.parser import Parser, load
from fewparse.text.sentences import TextSource
from fewparse.training.checkpoints import Checkpoints
from fewparse.training.criteria import evaluate
from fewparse.training.data import Data, Sources, digest
from fewparse.training.recipes import Recipe, adapting, choose_recipe, distilling
from fewparse.training.run import Run
from fewparse.training.span_recipes import ScratchSettings, UnknownScriptError

Teacher = Parser | TreeSource

_EXAMPLE_LENGTH = 10
_MOST_TAUGHT, _LONGEST_TAUGHT = 50_000, 100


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
        precision,
        Run.on(device, precision, seed=seed, progress=progress or Progress()),
    )
    values = _values(config, settings)
    sources = Sources(notation, encoding, tokenized)
    if start_from is not None:
        if encoder or recipe or model != "span" or teacher is not None:
            raise FewparseError(
                "--from decides the model, encoder and recipe, and takes no teacher"
            )
        folder = storage.locate(start_from)
        earlier = job.load(folder)
        chosen = adapting(earlier.model, str(folder), effort, values)
        data = sources.read(trees, dev, text, None, seed, earlier.tokenizer.style)
        return _carry_out(job, model, chosen, replace(data, teacher=lineage(PARENT, earlier.card)))
    chosen = choose_recipe(model, os.fspath(encoder) if encoder else None, recipe, effort, values)
    if trees is not None and teacher is not None:
        raise FewparseError("give either trees or a teacher")
    if isinstance(teacher, str | os.PathLike) and (found := storage.find_model(teacher)):
        teacher = job.load_teacher(found)
    if isinstance(teacher, Parser):
        data = _taught(teacher, sources, dev, text, job.run)
    else:
        data = sources.read(trees, dev, text, teacher, seed)
    try:
        return _carry_out(job, model, chosen, data)
    except UnknownScriptError as error:
        job.run.progress.note(f"{error}. Going on with that")
    values = {key: value for key, value in values.items() if key in ScratchSettings.model_fields}
    return _carry_out(job, model, choose_recipe(model, "scratch", recipe, effort, values), data)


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
        precision,
        Run.on(device, precision, seed=seed, progress=progress or Progress()),
    )
    folder = None
    if not isinstance(teacher, Parser):
        folder = str(storage.locate(teacher))
        teacher = job.load_teacher(folder)
    chosen = distilling(teacher.model, folder, effort, _values(config, settings))
    data = _taught(teacher, Sources(None, encoding, tokenized), None, text, job.run)
    return _carry_out(job, "span", chosen, data)


@dataclass
class _Job:
    output: PathLike | None
    overwrite: bool
    effort: str
    precision: str
    run: Run
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.output is not None:
            storage.check_destination(self.output, overwrite=self.overwrite)

    def load(self, path: PathLike) -> Parser:
        return load(path, device=str(self.run.device), precision=self.precision)

    def load_teacher(self, path: PathLike) -> Parser:
        if self.output and Path(self.output).resolve() == Path(path).resolve():
            raise FewparseError(f"{self.output} is the teacher; choose another output folder")
        return self.load(path)


def _values(config: PathLike | None, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    return {**(read_config(config) if config else {}), **(settings or {})}


def _carry_out(job: _Job, model: str, chosen: Recipe, data: Data) -> Parser:
    run, output = job.run, job.output
    data = chosen.prepare(data)
    if shared := data.dev_trees_also_trained_on():
        run.progress.note(
            f"{shared:,} dev trees are also training trees, so the dev score is too high"
        )
    if chosen.needs_trees and not any(tree.spans for tree in data.trees or data.predicted):
        raise FewparseError("the span parser needs some trees with phrases to learn from")

    if output is not None:
        run.checkpoints = _checkpoints(output, model, chosen, data, run)
    trained = chosen.follow(data, run)
    parser = Parser(trained, data.style, _card(job, chosen, data, trained))
    if output is not None:
        parser.save(output, overwrite=job.overwrite)
        run.checkpoints.discard()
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


def _taught(
    teacher: Parser, sources: Sources, dev: TreeSource | None, text: TextSource | None, run: Run
) -> Data:
    """The text, with the teacher's trees for it."""
    if text is None:
        raise FewparseError(
            "a model can only teach with some plain sentences; give them with --text"
        )
    data = sources.read(None, dev, text, None, run.seed, teacher.tokenizer.style)
    sentences = [words for words in data.text if len(words) <= _LONGEST_TAUGHT][:_MOST_TAUGHT]
    if not sentences:
        raise FewparseError(
            f"every line of the text has over {_LONGEST_TAUGHT} tokens; put one sentence on each"
        )
    run.progress.start("Parsing the text with the teacher", len(sentences))
    predicted = teacher.model.parse(sentences, run.progress)
    return replace(data, predicted=predicted, teacher=lineage(teacher.card["model"], teacher.card))


def _checkpoints(output: PathLike, model: str, recipe: Recipe, data: Data, run: Run) -> Checkpoints:
    """They are named by all that decides the result."""
    hardware = [str(run.device), str(run.dtype), run.int8_levels]
    key = digest([model, recipe.signature, json.dumps([data.describe(), run.seed, hardware])])
    folder = Path(f"{Path(output).resolve()}.checkpoint") / key[:16]
    if folder.parent.is_file():
        raise FewparseError(f"{folder.parent} is in the way of the checkpoints")
    if folder.exists():
        run.progress.note(f"Resuming from {folder}")
    return Checkpoints(folder)


def _card(job: _Job, recipe: Recipe, data: Data, model: Model) -> Card:
    run = job.run
    pretraining = [run.pretraining, data.teacher["pretraining"] if data.teacher else None]
    uses_int8 = any(isinstance(part, Int8Linear) for part in model.modules())
    return Card(
        model=model.kind,
        recipe=recipe.name,
        settings=recipe.settings.model_dump(exclude=recipe.unused),
        data=data.describe() | {"sentences_used": run.sentences_used},  # type: ignore
        teacher=data.teacher,
        run={
            "seed": run.seed,
            "device": str(run.device),
            "precision": str(run.dtype).removeprefix("torch.") + " with int8" * uses_int8,
            "effort": job.effort,
            "seconds": round(time.monotonic() - job.started),
        },
        pretraining=", ".join(dict.fromkeys(filter(None, pretraining))) or None,
        labels=list(model.labels),
        tags=list(model.tags),
        stages=run.stages,
        history=run.history,
        dev_f1=evaluate(model, data.dev).unlabeled.f1 if data.dev else None,
    )
