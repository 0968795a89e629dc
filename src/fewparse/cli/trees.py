"""Commands that need only trees: check, convert, split, augment, ensemble and draw."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import find_files, open_output, refuse_overwriting
from fewparse.cli import options
from fewparse.formats.reading import TreeReader
from fewparse.formats.splitting import WSJ_SECTIONS
from fewparse.formats.writing import KEEP_LAYERS, WHOLE
from fewparse.trees.flattening import flattened
from fewparse.trees.substitution import Method


def check(
    files: options.TreeFiles,
    as_json: options.Json = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Show how each file is read, and what looks like a slip.

    Example: fewparse check treebank/
    """
    reports = fewparse.check(files, notation=notation, dialect=dialect, encoding=encoding)
    if as_json:
        print(json.dumps([report.to_dict() for report in reports], ensure_ascii=False, indent=2))
    else:
        print("\n\n".join(map(str, reports)))
    if errors := [report.error for report in reports if report.error]:
        more = f" ({len(errors) - 1:,} more files cannot be read)" if errors[1:] else ""
        raise FewparseError(errors[0] + more)


def convert(
    files: options.TreeFiles,
    to: options.To = WHOLE,
    output: options.Output = None,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    keep_function_tags: Annotated[
        bool, typer.Option("--keep-function-tags", help="Write the skeleton, but NP-SBJ for NP.")
    ] = False,
    keep_traces: Annotated[
        bool, typer.Option("--keep-traces", help="Write the skeleton, with empty elements.")
    ] = False,
    drop_labels: Annotated[
        bool, typer.Option("--drop-labels", help="Leave plain brackets.")
    ] = False,
    drop_punctuation: Annotated[
        bool, typer.Option("--drop-punctuation", help="Delete the words that the score ignores.")
    ] = False,
    collapse_unaries: Annotated[
        bool, typer.Option("--collapse-unaries", help="Make each unary chain one phrase, S+VP.")
    ] = False,
    binarize: Annotated[
        bool,
        typer.Option("--binarize", "--binarise", help="Add @NP phrases until trees are binary."),
    ] = False,
    direction: Annotated[
        Literal["left", "right"] | None,
        typer.Option(help="The side on which --binarize branches. Default: right."),
    ] = None,
) -> None:
    """Write trees again: node for node, changed, or with --to in another notation.

    Example: fewparse convert treebank/ --to jsonl -o trees.jsonl
    """
    if direction and not binarize:
        raise FewparseError("--direction needs --binarize")
    paths = find_files(files)
    refuse_overwriting(output, paths)
    is_flat = keep_function_tags or keep_traces or to not in KEEP_LAYERS
    is_changed = is_flat or drop_labels or drop_punctuation or collapse_unaries or binarize
    reader = TreeReader(notation, encoding, dialect, allow_partial=True, uses_skeleton=is_changed)
    trees = reader.stream(paths)
    if keep_function_tags or keep_traces:
        trees = (flattened(tree, keep_function_tags, keep_traces) for tree in trees)
    trees = fewparse.convert(
        trees,
        layers=not is_flat,
        punctuation=not drop_punctuation,
        labels=not drop_labels,
        unaries=not collapse_unaries,
        binary=(direction or "right") if binarize else None,
    )
    fewparse.write_trees(trees, output, to=to)


_Size = Annotated[float | None, typer.Option(metavar="SIZE", help="A number of trees, or a share.")]


def split(
    files: options.TreeFiles,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the parts go.")
    ],
    train: Annotated[
        float | None,
        typer.Option("--train", "--first", metavar="SIZE", help="Without it, what is left."),
    ] = None,
    dev: _Size = None,
    test: _Size = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Shuffle first. Without it, trees go in order.")
    ] = None,
    wsj: Annotated[
        bool, typer.Option("--wsj", help="Sections 02-21, 22 and 23 of the WSJ.")
    ] = False,
    section: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="One WSJ part: train, dev, test, 24, 02-21. Repeatable."),
    ] = None,
    to: options.To = WHOLE,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
    overwrite: options.Overwrite = False,
) -> None:
    """Divide trees into parts, each as NAME.trees and, words alone, as NAME.txt.

    With no sizes the parts are 80%, 10% and 10%. Copies of a sentence stay in one part.

    Example: fewparse split treebank/ --train 55 --test 500 --seed 1 -o data
    """
    sizes = {"train": train, "dev": dev, "test": test}
    counts = fewparse.split_files(
        files,
        output,
        {name: size for name, size in sizes.items() if size is not None},
        seed=seed,
        sections=[*(WSJ_SECTIONS if wsj else []), *(section or [])],
        to=to,
        notation=notation,
        dialect=dialect,
        encoding=encoding,
        overwrite=overwrite,
    )
    for name, count in counts.items():
        print(f"{output / name}.trees: {count:,} trees", file=sys.stderr)


def augment(
    files: options.TreeFiles,
    size: Annotated[
        int,
        typer.Option(
            "--size", "-n", metavar="N", help="How many trees in all, the given ones first."
        ),
    ] = 10_000,
    method: Annotated[
        Method,
        typer.Option(help="Swap phrases of the same label, or of any label as in the paper."),
    ] = "same-label",
    max_length: Annotated[int, typer.Option(metavar="N", min=1, help="Words in a new tree.")] = 60,
    grow: Annotated[
        bool, typer.Option(help="Substitute into new trees too, as in the paper.")
    ] = True,
    seed: options.Seed = 0,
    to: options.To = WHOLE,
    output: options.Output = None,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Make more trees by subtree substitution.

    Example: fewparse augment few.trees -n 10000 -o many.trees
    """
    paths = find_files(files)
    refuse_overwriting(output, paths)
    trees = TreeReader(notation, encoding, dialect).locate(paths)
    pool = fewparse.augment(trees, size, method=method, max_length=max_length, grow=grow, seed=seed)
    fewparse.write_trees(pool, output, to=to)


def ensemble(
    systems: Annotated[
        list[str], typer.Argument(metavar="FILES", help="One file of trees for each system.")
    ],
    to: options.To = "ptb",
    output: options.Output = None,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Average several systems' trees into the binary trees that agree most with them.

    Example: fewparse ensemble prpn.trees diora.trees pcfg.trees -o averaged.trees
    """
    paths = find_files(systems)
    refuse_overwriting(output, paths)
    reader = TreeReader(notation, encoding, dialect, only_if_ambiguous=True)
    fewparse.write_trees(fewparse.ensemble([reader.locate(path) for path in paths]), output, to=to)


def draw(
    files: options.TreeFiles,
    gold: Annotated[
        str | None,
        typer.Option(metavar="TREES", help="Mark the differences from these, most errors first."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="terminal, svg or html. Default: from -o.")
    ] = None,
    output: options.Output = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="Draw only the first N.")
    ] = None,
    sentence: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBERS", help="Draw only these, counted from 1: 12, or 3,7-9."),
    ] = None,
    convention: options.Convention = "default",
    skeleton: Annotated[
        bool, typer.Option("--skeleton", help="Only the words, tags and phrases that are scored.")
    ] = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Draw trees in the terminal, as SVG or as a web page.

    Example: fewparse draw predicted.jsonl --gold test.trees -n 50 -o errors.html
    """
    if convention != "default" and not gold:
        raise FewparseError("--convention needs --gold")
    paths, gold_paths = find_files(files), find_files(gold or [])
    refuse_overwriting(output, [*paths, *gold_paths])
    suffixes = {".svg": "svg", ".html": "html", ".htm": "html"}
    suffix = Path(output or "").suffix.lower()
    if suffix in (".png", ".jpg", ".jpeg", ".pdf"):
        raise FewparseError(f"draw cannot write {suffix}; write .svg or .html, and convert that")
    gold_reader = TreeReader(notation, encoding, dialect, only_if_ambiguous=True)
    reader = TreeReader(
        notation,
        encoding,
        dialect,
        allow_partial=True,
        allow_failed=bool(gold),
        uses_skeleton=skeleton,
    )
    picture = fewparse.draw(
        reader.locate(paths),
        gold=gold_reader.locate(gold_paths) if gold else None,
        to=to or suffixes.get(suffix, "terminal"),
        limit=limit,
        sentences=_numbers(",".join(sentence)) if sentence else None,
        convention=convention,
        skeleton=skeleton,
        width=shutil.get_terminal_size((120, 24)).columns,
        color=output is None and sys.stdout.isatty(),
    )
    with open_output(output) as file:
        print(picture, file=file)


def _numbers(text: str) -> set[int]:
    numbers: set[int] = set()
    for part in text.split(","):
        ends = re.fullmatch(r"\s*(\d{1,7})(?:-(\d{1,7}))?\s*", part)
        run = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else None
        if not run:
            raise FewparseError(f"--sentence takes numbers such as 12 or 3,7-9, not {part!r}")
        numbers.update(run)
    return numbers
