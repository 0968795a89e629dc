"""The parse, sentences and info commands."""

import json
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import fewparse
from fewparse._support.files import STANDARD_STREAM, find_files, refuse_overwriting
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.formats.writing import FORMATS, WHOLE
lazy from fewparse.parser.bulk import can_be_reread, job_key, parse_into
lazy from fewparse.parser.card import summary
lazy from fewparse.parser.folder import FILES, locate, make_ready, read_card
lazy from fewparse.text.reading import TextReader
lazy from fewparse.text.writing import needs_whole_trees, write_sentences, writer

_FOR_SPEED_ONLY = ("batch_size", "window", "scheduler", "device", "output")


def parse(
    context: typer.Context,
    model: options.Model,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="Sentences, documents, tagged text or trees; - is standard input."
        ),
    ] = STANDARD_STREAM,
    to: Annotated[
        str, typer.Option(metavar="FORMAT", help=f"One of phrases, {', '.join(FORMATS)}.")
    ] = WHOLE,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --to phrases, only these. Repeatable."),
    ] = None,
    output: options.Output = None,
    format: options.Format = None,
    field: options.Field = "text",
    id: Annotated[
        str | None, typer.Option(metavar="NAME", help="The field with the id. Default: id.")
    ] = None,
    tokenized: options.Tokenized = False,
    split_sentences: Annotated[
        bool,
        typer.Option("--split-sentences", help="FILE is running text; write a tree per sentence."),
    ] = False,
    constrained: Annotated[
        bool,
        typer.Option(
            "--constrained", help="FILE holds partial trees, such as JSON Lines, to complete."
        ),
    ] = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    batch_size: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Subwords in a batch. Default: by device."),
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Tokens to read ahead; 1 answers each line at once."),
    ] = None,
    decoder: options.Decoder = None,
    model_class: options.ModelClass = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    scheduler: options.Scheduler = None,
) -> None:
    """Write a tree for each sentence, in order, or its phrases. If stopped, the same command resumes.

    Example: echo "The ferry left early." | fewparse parse en
    """
    # torch keeps a kernel for each shape of batch, which for a long text adds up to 500 MB.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
    write, paths = writer(to, label or ()), find_files(file)
    refuse_overwriting(output, [*paths, *(Path(model, name) for name in FILES)])
    is_typed = file == STANDARD_STREAM and sys.stdin.isatty()
    window = 1 if is_typed else window
    reader = TextReader(
        format,
        encoding,
        field,
        id,
        notation,
        dialect,
        split_sentences,
        split_folders=not tokenized,
        constrained=constrained,
        is_prompt=window == 1 and not can_be_reread(paths),
    )
    # This finds a wrong option before the slow import of torch.
    total = reader.count(file, paths) if can_be_reread(paths) else None
    folder = locate(model)
    with reporter(verbose=False) as progress:
        make_ready(folder, progress)
    load = partial(fewparse.load_on_cluster, scheduler) if scheduler else fewparse.load
    parser = load(
        folder,
        device=device,
        precision=precision,
        decoder=decoder,
        model_class=model_class,
        whole_trees=needs_whole_trees(to, label or ()),
    )
    bars = not is_typed and (output is not None or not sys.stdout.isatty())
    with reporter(verbose=False, bars=bars, is_timed=not is_typed) as progress:
        progress.start("Parsing", total or None)
        parse_into(
            output,
            parser,
            replace(reader, scheme=parser.scheme).of_files(file, paths),
            write,
            job=job_key(parser, paths, context.params | dict.fromkeys(_FOR_SPEED_ONLY)),
            tokenized=tokenized,
            window=window,
            batch_size=batch_size,
            progress=progress,
        )


def sentences(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Running text or documents; - is standard input.")
    ] = STANDARD_STREAM,
    output: options.Output = None,
    format: options.Format = None,
    field: options.Field = "text",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write running text as one sentence on each line. A blank line ends a paragraph.

    Example: fewparse sentences book.txt -o raw.txt
    """
    paths = find_files(file)
    refuse_overwriting(output, paths)
    reader = TextReader(format, encoding, field, split_sentences=True)
    with reporter(verbose=False, bars=False) as progress:
        write_sentences(reader.of_files(file, paths), output, progress)


def info(model: options.Model, as_json: options.Json = False) -> None:
    """Say what a model predicts and what it was trained on.

    Example: fewparse info model
    """
    if as_json:
        print(json.dumps(fewparse.info(model), ensure_ascii=False, indent=2))
    else:
        print(summary(read_card(model)))
