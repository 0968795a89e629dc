"""Dividing a treebank into parts."""

from __future__ import annotations

import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, find_files, refuse_overwriting
from fewparse.formats.reading import TreeReader
from fewparse.formats.writing import write_trees
from fewparse.trees.cleaning import without_traces

Item = TypeVar("Item")

WSJ_SECTIONS = {"train": range(2, 22), "dev": range(22, 23), "test": range(23, 24)}
_USUAL_SIZES = {"train": 0.8, "dev": 0.1, "test": 0.1}
_WSJ_FILE = re.compile(r"wsj_(\d\d)\d\d\.(mrg|parse)$", re.IGNORECASE)


def split(
    trees: Sequence[Item],
    sizes: Mapping[str, float],
    *,
    seed: int | None = None,
    rest: str = "rest",
) -> dict[str, list[Item]]:
    """Take parts of the given sizes from the front, after shuffling if there is a `seed`.

    A size below 1 is a share of all trees. What is left over goes to the part `rest`.

    >>> split("abcde", {"train": 2, "dev": 0.2})
    {'train': ['a', 'b'], 'dev': ['c'], 'rest': ['d', 'e']}
    """
    order = list(trees)
    if seed is not None:
        random.Random(seed).shuffle(order)
    if any(not 0 <= size < 1e18 or (size > 1 and size % 1) for size in sizes.values()):
        raise FewparseError("a size is a whole number of trees, or a share between 0 and 1")
    parts, taken = {}, 0.0
    for name, size in sizes.items():
        # Rounding the running total lets shares that add up to one cover every tree once.
        start, taken = round(taken), taken + (size * len(order) if size < 1 else size)
        parts[name] = order[start : round(taken)]
    if round(taken) > len(order):
        raise FewparseError(f"the parts need {round(taken)} trees, but there are only {len(order)}")
    if left := order[round(taken) :]:
        parts[rest] = parts.get(rest, []) + left
    return parts


def split_files(
    files: PathLike | Sequence[PathLike],
    output: PathLike,
    sizes: Mapping[str, float] | None = None,
    *,
    seed: int | None = None,
    sections: Sequence[str] = (),
    to: str = "ptb",
    notation: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> dict[str, int]:
    """Write each part to the folder `output` as NAME.trees and NAME.txt, and count its trees.

    The parts are WSJ `sections`, or have `sizes` as for `split`: by default 80%, 10% and 10%.
    """
    paths, folder = find_files(files), Path(output)
    reader = TreeReader(
        notation, encoding, keep_function_tags=True, keep_traces=True, allow_partial=True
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
    for name, trees in parts.items():
        # Only Penn notation tells a trace from a word.
        plain = [without_traces(tree) for tree in trees]
        write_trees(
            trees if to in ("ptb", "penn", "indented") else plain, folder / f"{name}.trees", to=to
        )
        write_trees(plain, folder / f"{name}.txt", to="text")
    return {name: len(trees) for name, trees in parts.items()}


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
