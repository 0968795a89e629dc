"""`train`, `self_train` and `distill`: check everything, read the data, train and save."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse._support.settings import Settings, read_config
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.parser.card import lineage
from fewparse.parser.folder import NO_START, find_model, locate
from fewparse.parser.parser import Parser, load
from fewparse.text.sentences import TextSource
from fewparse.training.data import Data, Sources
from fewparse.training.following import begin, follow, workspace_of
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes import choose_recipe
from fewparse.training.recipes.bilstm_student import BilstmStudent
from fewparse.training.recipes.distilled import Distilled, StudentSettings
from fewparse.training.recipes.transformer_student import TransformerStudent
from fewparse.training.run import Run
from fewparse.training.self_training import LONGEST_LESSON, lessons
from fewparse.trees.dialects import DialectSource
from fewparse.trees.tree import Tree

Teacher = Parser | TreeSource

_EXAMPLE_LENGTH = 10
_MOST_TAUGHT = 50_000
_STUDENTS: dict[str, type[Distilled[StudentSettings]]] = {
    "bilstm": BilstmStudent,
    "transformer": TransformerStudent,
}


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
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    format: str | None = None,
    field: str = "text",
    tokenized: bool = False,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Parser:
    """Train a parser on `trees` and plain `text`, each given as objects or as files.

    `settings` override the TOML file `config`, which overrides the `effort` level. With `output`,
    the model is saved there, and an interrupted call resumes when it is made again. `start_from`
    is "en", "multilingual", a saved model or "none". By default it is the built-in model that fits
    the language, unless there is an `encoder`. `model` may name an outside class, as
    `package.module:Class`. For `teacher`, see `self_train`.
    """
    run = begin(output, overwrite, device, precision, seed, progress)
    options = options_for(model, encoder, recipe, effort, _values(config, settings), start_from)
    if teacher is not None:
        if trees is not None or options.start_from:
            raise FewparseError("give either trees or a teacher; --from takes no teacher")
        options = replace(options, may_start=False)
    chosen, reader = choose_recipe(options), TreeReader(notation, encoding, dialect)
    sources = Sources(reader, tokenized, run.progress, format, field)
    if isinstance(teacher, str | os.PathLike) and (folder := find_model(teacher)):
        teacher = _load_teacher(folder, output, run)
    if isinstance(teacher, Parser):
        data = _taught(teacher, teacher.model.parse, _MOST_TAUGHT, sources, dev, text, run)
    else:
        data = sources.read(trees, dev, text, teacher, seed, chosen.token_style)
    return _train_and_save(chosen, data, run, output, overwrite)


def self_train(
    teacher: Teacher, *, encoder: PathLike | None = None, recipe: str | None = None, **options: Any
) -> Parser:
    """Train a span parser on a teacher's trees, and then on its own, with no gold tree.

    `teacher` is a `Parser`, a model folder, or someone's predicted trees. A parser needs `text`.
    The student has no outside pretraining unless `encoder` names some. `options` are `train`'s.
    """
    encoder = encoder or (None if recipe == "paper" else "scratch")
    return train(teacher=teacher, encoder=encoder, recipe=recipe, **options)


def distill(
    teacher: Parser | PathLike,
    *,
    text: TextSource,
    output: PathLike | None = None,
    student: str = "bilstm",
    effort: str = "standard",
    config: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    format: str | None = None,
    field: str = "text",
    tokenized: bool = False,
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Parser:
    """Train a small, fast parser on the trees that `teacher` gives for `text`. See `train`.

    The `student` is a "bilstm", which is the fastest, or a "transformer", which is more accurate.
    """
    check_choice("student", student, _STUDENTS)
    run = begin(output, overwrite, device, precision, seed, progress)
    folder = None
    if not isinstance(teacher, Parser):
        folder = str(locate(teacher))
        teacher = _load_teacher(folder, output, run)
    options = Options(effort=effort, settings=_values(config, settings))
    recipe = _STUDENTS[student](options, teacher.model, folder)
    sources = Sources(TreeReader(encoding=encoding), tokenized, run.progress, format, field)
    data = _taught(teacher, recipe.parse, recipe.settings.sentences, sources, None, text, run)
    return _train_and_save(recipe, data, run, output, overwrite)


def options_for(
    model: str = "span",
    encoder: PathLike | None = None,
    recipe: str | None = None,
    effort: str = "standard",
    settings: Mapping[str, object] | None = None,
    start_from: PathLike | None = None,
) -> Options:
    """What these arguments of `train` ask for."""
    folder = None if start_from is None or start_from == NO_START else str(locate(start_from))
    name = os.fspath(encoder) if encoder else None
    return Options(model, name, recipe, effort, settings or {}, folder, start_from is None)


def _values(config: PathLike | None, settings: Mapping[str, object] | None) -> dict[str, object]:
    return {**(read_config(config) if config else {}), **(settings or {})}


def _load_teacher(folder: PathLike, output: PathLike | None, run: Run) -> Parser:
    if output and Path(output).resolve() == Path(folder).resolve():
        raise FewparseError(f"{output} is the teacher; choose another output folder")
    return load(folder, device=str(run.hardware.device), precision=run.hardware.precision)


def _taught(
    teacher: Parser,
    parse: Callable[..., list[Tree]],
    count: int,
    sources: Sources,
    dev: TreeSource | None,
    text: TextSource | None,
    run: Run,
) -> Data:
    """The text, with the trees that the teacher's `parse` gives for the first `count` sentences."""
    if text is None:
        raise FewparseError(
            "a model can only teach with some plain sentences; give them with --text"
        )
    sources = replace(sources, scheme=teacher.scheme)
    data = sources.read(None, dev, text, None, run.seed, teacher.tokenizer.style)
    sentences = lessons(data.text, count)
    if not sentences:
        raise FewparseError(
            f"every line of the text has over {LONGEST_LESSON} tokens; put one sentence on each"
        )
    run.progress.start("Parsing the text with the teacher", len(sentences))
    predicted = parse(data.tagged(sentences), run.progress)
    return replace(data, predicted=predicted, teacher=lineage(teacher.card["model"], teacher.card))


def _train_and_save(
    recipe: Recipe[Settings], data: Data, run: Run, output: PathLike | None, overwrite: bool
) -> Parser:
    parser = follow(recipe, data, run, workspace_of(output))
    if output is not None:
        parser.save(output, overwrite=overwrite)
        run.checkpoints.discard()
    candidates = data.text[:50] or [tree.words for tree in data.dev or data.trees]
    example = min(candidates, key=lambda words: abs(len(words) - _EXAMPLE_LENGTH))
    run.progress.example(parser.parse(example[: parser.model.most_tokens]))
    return parser
