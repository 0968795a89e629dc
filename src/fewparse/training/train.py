"""`fewparse.train`: check everything, run a recipe, and write the card."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from fewparse import __version__, storage
from fewparse.files import PathLike
from fewparse.hardware import choose_device, choose_dtype
from fewparse.parser import Parser
from fewparse.progress import Progress
from fewparse.text.sentences import TextSource, read_sentences
from fewparse.text.tokenizer import Tokenizer, TokenStyle
from fewparse.training.criteria import evaluate
from fewparse.training.data import Data, Words, digest, read_labeled, sample_text
from fewparse.training.recipes import choose_recipe
from fewparse.training.run import Run
from fewparse.training.settings import read_config
from fewparse.trees.reading import TreeReader, TreeSource


def train(
    trees: TreeSource | None = None,
    *,
    text: TextSource | None = None,
    dev: TreeSource | None = None,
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
    the model is saved there, and an interrupted call resumes when it is made again.
    """
    started = time.monotonic()
    if output is not None:
        storage.check_destination(output, overwrite=overwrite)
    values = {**(read_config(config, encoding) if config else {}), **(settings or {})}
    chosen = choose_recipe(model, os.fspath(encoder) if encoder else None, recipe, effort, values)
    target = choose_device(device)
    run = Run(seed, target, choose_dtype(target, precision), progress or Progress())

    gold = read_labeled(trees, TreeReader(notation, encoding), _name(trees, "trees"))
    dev_reader = TreeReader(notation, encoding, only_if_ambiguous=bool(gold))
    dev_trees = read_labeled(dev, dev_reader, _name(dev, "dev"))
    style = TokenStyle.of(gold)
    sample: list[Words] = []
    given = 0
    if text is not None:
        sentences = read_sentences(text, None if tokenized else Tokenizer(style), encoding)
        sample, given = sample_text(sentences, run.random("text"), _name(text, "text"))
    data = Data(gold, dev_trees, sample, given)

    plan: dict[str, Any] = {
        "recipe": chosen.name,
        "settings": chosen.settings.model_dump(),
        "data": data.describe(),
    }
    conditions = {
        "seed": seed,
        "device": str(target),
        "precision": str(run.dtype).removeprefix("torch."),
    }
    if output is not None:
        key = digest([__version__, str(encoder), json.dumps([plan, conditions])])[:16]
        run.checkpoints = Path(f"{Path(output).resolve()}.checkpoint") / key
        if run.checkpoints.exists():
            run.progress.note(f"Resuming from {run.checkpoints}")
    accelerators = (
        range(torch.get_device_module(target).device_count()) if target.type != "cpu" else []
    )
    with torch.random.fork_rng(accelerators, device_type=target.type), torch.enable_grad():
        trained = chosen.train(data, run)
    trained.finish()

    plan["data"]["sentences_used"] = run.sentences_used
    card = {
        "model": model,
        "pretraining": run.pretraining,
        "labels": sorted({span.label for tree in gold for span in tree.spans} - {""}),
        "tags": sorted({tag for tree in gold for tag in tree.tags or ()}),
        **plan,
        "stages": run.stages,
        "history": run.history,
        "dev_f1": evaluate(trained, dev_trees).unlabeled.f1 if dev_trees else None,
        "run": {"effort": effort, **conditions, "seconds": round(time.monotonic() - started)},
    }
    parser = Parser(trained, style, card)
    if output is not None:
        parser.save(output, overwrite=overwrite)
        run.discard_checkpoints()
    if sample:
        example = min(sample[:50], key=lambda words: abs(len(words) - 10))
    else:
        example = min(
            (tree.words for tree in dev_trees or gold), key=lambda words: abs(len(words) - 10)
        )
    run.progress.example(parser.parse(example))
    return parser


def _name(source: object, fallback: str) -> str:
    """How a message refers to an argument: by its files, if it is files."""
    items = source if isinstance(source, list | tuple) else [source]
    files = [
        os.fspath(item)
        for item in items
        if isinstance(item, str | os.PathLike) and str(item).strip()
    ]
    return ", ".join(files[:3]) or fallback
