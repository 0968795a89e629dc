"""The parse, sentences and info commands."""

from __future__ import annotations

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import STANDARD_STREAM, find_files, open_output, refuse_overwriting
from fewparse.cli import options
from fewparse.cli.reporter import reporter
from fewparse.formats.writing import formatter


def parse(
    model: options.Model,
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="One sentence on each line; - is standard input."),
    ] = STANDARD_STREAM,
    to: options.To = "ptb",
    output: options.Output = None,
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
    """Write one tree for each line of text, in order.

    Example: echo "The ferry left early." | fewparse parse model
    """
    from fewparse.parser.folder import FILES
    from fewparse.text.sentences import MOST_TOKENS, TextSource, check_text, read_constraints
    from fewparse.text.tokenizer import Tokenizer, TokenStyle

    # torch keeps a kernel for each shape of batch, which for a long text adds up to 500 MB.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
    write, paths = formatter(to), find_files(file)
    refuse_overwriting(output, [*paths, *(Path(model, name) for name in FILES)])
    if constrained and split_sentences:
        raise FewparseError("--constrained reads trees, which cannot be split into sentences")
    lines = [] if constrained or split_sentences else paths
    # Before the slow import of torch, and again if the model takes less than any may.
    total = check_text(lines, None if tokenized else Tokenizer(TokenStyle()), encoding, MOST_TOKENS)
    load = partial(fewparse.load_on_cluster, scheduler) if scheduler else fewparse.load
    parser = load(
        model, device=device, precision=precision, decoder=decoder, model_class=model_class
    )
    if (limit := parser.model.most_tokens) < MOST_TOKENS:
        check_text(lines, None if tokenized else parser.tokenizer, encoding, limit)
    source: TextSource = read_constraints(paths, notation, encoding) if constrained else file
    is_typed = file == STANDARD_STREAM and sys.stdin.isatty()
    bars = not is_typed and (output is not None or not sys.stdout.isatty())
    with open_output(output) as out, reporter(verbose=False, bars=bars) as progress:
        progress.start("Parsing", total or None)
        for tree in parser.pipe(
            source,
            tokenized=tokenized,
            split_sentences=split_sentences,
            encoding=encoding,
            window=1 if is_typed else window,
            batch_size=batch_size,
            progress=None if is_typed else progress,
        ):
            print(write(tree), file=out, flush=file == STANDARD_STREAM)


def sentences(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Running text; - is standard input.")
    ] = STANDARD_STREAM,
    output: options.Output = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write running text as one sentence on each line. A blank line ends a paragraph.

    Example: fewparse sentences book.txt -o raw.txt
    """
    from fewparse.text.running_text import sentences_of_file

    paths = find_files(file)
    refuse_overwriting(output, paths)
    with open_output(output) as out:
        for path in paths:
            for sentence in sentences_of_file(path, encoding):
                print(sentence.text, file=out)


def info(model: options.Model, as_json: options.Json = False) -> None:
    """Say what a model predicts and what it was trained on.

    Example: fewparse info model
    """
    from fewparse.parser.card import summary
    from fewparse.parser.folder import read_card

    if as_json:
        print(json.dumps(fewparse.info(model), ensure_ascii=False, indent=2))
    else:
        print(summary(read_card(model)))
