"""Dividing a treebank into parts."""

import random
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import accumulate, chain, pairwise
from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, find_files, log, open_output, refuse_overwriting
from fewparse.formats.reading import TreeReader
from fewparse.formats.writing import KEEP_LAYERS, WHOLE, write_into
from fewparse.trees.dialects import DialectSource
from fewparse.trees.flattening import flattened
from fewparse.trees.layers import style_of
from fewparse.trees.tree import Tree

WSJ_SECTIONS = {"train": range(2, 22), "dev": range(22, 23), "test": range(23, 24)}
_USUAL_SIZES = {"train": 0.8, "dev": 0.1, "test": 0.1}
_SMALL_PART = 200
_WSJ_FILE = re.compile(r"wsj_(\d\d)\d\d\.(mrg|parse)$", re.IGNORECASE)


def split[Item](
    trees: Sequence[Item],
    sizes: Mapping[str, float],
    *,
    seed: int | None = None,
    rest: str = "rest",
) -> dict[str, list[Item]]:
    """Take parts of the given sizes from the front, after shuffling if there is a `seed`.

    A size below 1 is a share of all trees. What is left over goes to the part `rest`. Trees with
    the same words go to one part, which may then be a little larger or smaller than its size.

    >>> split("abcde", {"train": 2, "dev": 0.2})
    {'train': ['a', 'b'], 'dev': ['c'], 'rest': ['d', 'e']}
    """
    order = list(trees)
    if seed is not None:
        random.Random(seed).shuffle(order)
    if any(not 0 <= size < 1e18 or (size > 1 and size % 1) for size in sizes.values()):
        raise FewparseError("a size is a whole number of trees, or a share between 0 and 1")
    # Rounding the running total lets shares that add up to one cover every tree once.
    totals = accumulate((s * len(order) if s < 1 else s for s in sizes.values()), initial=0.0)
    ends = list(map(round, totals))
    if ends[-1] > len(order):
        raise FewparseError(f"the parts need {ends[-1]} trees, but there are only {len(order)}")
    copies: dict[object, list[int]] = {}
    for index, tree in enumerate(order):
        copies.setdefault(tree.words if isinstance(tree, Tree) else index, []).append(index)
    groups, parts = list(copies.values()), {}
    for name, (start, end) in zip(sizes, pairwise(ends), strict=True):
        parts[name], groups = _take(
            groups, len(order) if end == len(order) > start else end - start
        )
        if end > start and not parts[name]:
            raise FewparseError(f"too few different sentences are left for the part {name!r}")
    if groups:
        parts[rest] = [*parts.get(rest, []), *chain(*groups)]
    return {name: [order[index] for index in sorted(part)] for name, part in parts.items()}


def _take(groups: list[list[int]], size: int) -> tuple[list[int], list[list[int]]]:
    """Up to `size` items in whole groups, or else the first group; and the other groups."""
    taken: list[int] = []
    left = []
    for group in groups:
        if len(taken) + len(group) <= size:
            taken += group
        else:
            left.append(group)
    return (left[0], left[1:]) if size and left and not taken else (taken, left)


def split_files(
    files: PathLike | Sequence[PathLike],
    output: PathLike,
    sizes: Mapping[str, float] | None = None,
    *,
    seed: int | None = None,
    sections: Sequence[str] = (),
    to: str = WHOLE,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> dict[str, int]:
    """Write each part to the folder `output` as NAME.trees and NAME.txt, and count its trees.

    The parts are WSJ `sections`, or have `sizes` as for `split`: by default 80%, 10% and 10%.
    """
    paths, folder = find_files(files), Path(output)
    reader = TreeReader(
        notation, encoding, dialect, allow_partial=True, uses_skeleton=to not in KEEP_LAYERS
    )
    if sections and (sizes or seed is not None):
        raise FewparseError("WSJ sections take no sizes or seed; split a section in a second step")
    if sections:
        parts = {
            name: list(reader.stream(wsj_files(paths, wsj_sections(name)))) for name in sections
        }
    else:
        sizes = sizes or _USUAL_SIZES
        rest = "rest" if "train" in sizes else "train"
        parts = split(list(reader.stream(paths)), sizes, seed=seed, rest=rest)
        if not any(parts.values()):
            raise FewparseError("there are no trees to split")
        for name in {*_USUAL_SIZES, "rest"} - {*parts}:
            if (folder / f"{name}.trees").exists():
                raise FewparseError(
                    f"{folder / name}.trees could overlap the new parts; "
                    "remove it or choose another folder"
                )
    for target in (folder / f"{name}.{kind}" for name in parts for kind in ("trees", "txt")):
        refuse_overwriting(target, paths)
        if target.exists() and not overwrite:
            raise FewparseError(f"{target} exists; choose another folder, or pass --overwrite")
    _write_parts(parts, folder, to)
    for name, trees in parts.items() if to == WHOLE and dialect is None else ():
        _warn_if_unrecognisable(folder / f"{name}.trees", trees, notation)
    return {name: len(trees) for name, trees in parts.items()}


def _write_parts(parts: Mapping[str, list[Tree]], folder: Path, to: str) -> None:
    """No file is replaced until all are written, so that old and new parts never mix."""
    # Only Penn notation tells a trace from a word.
    with_traces = to in ("ptb", "penn", "indented")
    with ExitStack() as files:
        for name, trees in parts.items():
            shown = trees if to in KEEP_LAYERS else [flattened(t, True, with_traces) for t in trees]
            for suffix, content, notation in (("trees", shown, to), ("txt", trees, "text")):
                file = files.enter_context(open_output(folder / f"{name}.{suffix}"))
                write_into(file, content, notation)
                file.flush()


def _warn_if_unrecognisable(path: Path, trees: list[Tree], notation: str | None) -> None:
    """A small part may lack the evidence for the dialect that the whole file had."""
    if not 0 < len(trees) < _SMALL_PART:
        return
    dialect, found = style_of(trees[0])
    with suppress(FewparseError):
        again = TreeReader(notation, allow_partial=True, uses_skeleton=False).stream(path)
        if [tree.words for tree in again] == [tree.words for tree in trees]:
            return
    log.warning(
        f"{path} is too small to show how it is written. "
        f"Read it with --notation {found.name} --dialect {dialect.name}"
    )


def wsj_files(files: Sequence[PathLike], sections: Sequence[int]) -> list[PathLike]:
    """The files, named like `wsj_2300.mrg`, of some Wall Street Journal sections."""
    found = [(int(name[1]), file) for file in files if (name := _WSJ_FILE.match(Path(file).name))]
    if missing := sorted(set(sections) - {section for section, _ in found}):
        raise FewparseError(
            f"no file of WSJ section {missing[0]:02d} (such as wsj_{missing[0]:02d}00.mrg) was "
            "found. Give the treebank's parsed/mrg/wsj folder"
        )
    return [file for section, file in found if section in sections]


def wsj_sections(name: str) -> range:
    """The sections meant by `train`, `dev`, `test`, a number such as `24`, or `02-21`."""
    if name in WSJ_SECTIONS:
        return WSJ_SECTIONS[name]
    numbers = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", name)
    sections = range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1) if numbers else None
    if not sections:
        raise FewparseError(f"unknown WSJ part {name!r}; use train, dev, test, 24 or 02-21")
    return sections
