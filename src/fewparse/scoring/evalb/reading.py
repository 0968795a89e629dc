"""Reading two files of trees side by side, a batch of lines at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from fewparse._support.errors import InputError
from fewparse._support.files import WHITESPACE, PathLike, read_lines, source_name
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import Record
from fewparse.scoring.evalb.forest import Codes, Forest, running_total
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.markup import Style, Written
from fewparse.trees.symbols import ROUND
from fewparse.trees.tree import Bracket

# Enough to spread the cost of NumPy's calls, while the arrays still fit the processor's cache.
BATCH_CHARACTERS = 1 << 19
_SPACE, _NAME, _OPEN, _CLOSE, _LINE_END = range(5)
_MARKS = dict.fromkeys(WHITESPACE, _SPACE) | {"(": _OPEN, ")": _CLOSE, "\n": _LINE_END}
_KINDS = bytes(_MARKS.get(chr(byte), _NAME) for byte in range(256))


class Batch(NamedTuple):
    """The same lines of both files."""

    gold: Forest
    test: Forest
    codes: Codes


class UnpairedError(InputError):
    """One file has more trees than the other."""


def read_batches(gold: PathLike, test: PathLike, encoding: str) -> Iterator[Batch]:
    """Each line is one sentence. All those before a faulty line come before its error."""
    for pairs in _batched(_pairs(gold, test, encoding), lambda pair: len(pair[1]) + len(pair[2])):
        codes = Codes()
        _, gold_lines, test_lines = zip(*pairs, strict=True)
        gold_forest, test_forest = _read_plain(gold_lines, codes), _read_plain(test_lines, codes)
        if gold_forest and test_forest:
            yield Batch(gold_forest, test_forest, codes)
            continue
        # The general reader names a fault, and knows the oddities.
        trees = (
            (_read_line(gold, number, first), _read_line(test, number, second))
            for number, first, second in pairs
        )
        for sound in _batched(trees, lambda _: 0):
            gold_trees, test_trees = zip(*sound, strict=True)
            yield Batch(_forest(gold_trees, codes), _forest(test_trees, codes), codes)


def _pairs(gold: PathLike, test: PathLike, encoding: str) -> Iterator[tuple[int, str, str]]:
    lines = zip_longest(read_lines(gold, encoding), read_lines(test, encoding))
    for number, (first, second) in enumerate(lines, 1):
        if first is not None and second is not None:
            yield number, first, second
            continue
        side, path, line = ("test", test, second) if first is None else ("gold", gold, first)
        if _read_line(path, number, line):
            problem = f"Number of lines unmatch (too many lines in {side} file)"
            raise UnpairedError(source_name(path), number, problem)


def _batched[Item](items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Lists of the items. A fault in the input is raised after the list of those before it."""
    batch: list[Item] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += size(item) + 1
            if total >= BATCH_CHARACTERS:
                yield batch
                batch, total = [], 0
    except InputError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _read_plain(lines: Sequence[str], codes: Codes) -> Forest | None:
    """All lines at once. None if one is malformed, or has an oddity such as `(NP )`."""
    # Line ends on both sides keep a look at the neighbours from wrapping round.
    text = b"\n".join([b"", *map(str.encode, lines), b"", b""])
    kinds = np.frombuffer(text.translate(_KINDS), np.uint8)
    in_name = kinds == _NAME
    changes = np.append(False, in_name[1:] != in_name[:-1])
    places = np.flatnonzero((kinds > _NAME) | (changes & in_name))
    name_ends = np.flatnonzero(changes & ~in_name)

    # From here on the items are names, brackets and line ends.
    kinds = kinds.take(places)
    is_name, opens, closes = kinds == _NAME, kinds == _OPEN, kinds == _CLOSE
    is_last = np.roll(closes, -1)
    is_label = is_name & np.roll(opens, 1) & ~is_last
    is_word = is_name & np.roll(is_label, 1) & is_last
    if (is_name != is_label | is_word).any():
        return None
    marks = np.flatnonzero(opens & ~np.roll(is_word, -2) | closes & ~np.roll(is_word, 1))
    is_opening = opens[marks]
    depths = running_total(2 * is_opening - 1)
    line_ends = np.flatnonzero(kinds == _LINE_END)[:-1]
    if depths.min() < 0 or depths[np.searchsorted(marks, line_ends)].any():
        return None

    # At each level, opening and closing brackets take turns.
    levels = np.minimum(depths[:-1], depths[1:])
    by_level = np.argsort(levels.astype(np.min_scalar_type(depths.max())), kind="stable")
    partners = np.empty_like(marks)
    partners[by_level[::2]] = marks[by_level[1::2]]
    openings = np.flatnonzero(is_opening)
    first, last = marks[openings], partners[openings]

    names = np.flatnonzero(is_name)
    spelled = np.zeros(len(kinds), np.int64)
    spelled[names] = codes.within(text, places[names], name_ends)
    words = np.flatnonzero(is_word)
    tags, (labels, numbers) = spelled[words - 1], np.unique(spelled[first + 1], return_inverse=True)
    # What looks like a label or a tag may be a no-break space. Most start with a visible byte.
    unusual = np.unique(np.append(labels, tags[tags.astype(np.int8) < ord(" ")]))
    if any(map(str.isspace, codes.spell(unusual))):
        return None
    position = np.cumsum(is_word, dtype=np.min_scalar_type(len(words)))
    edges, starts, ends = (position[items].astype(np.int64) for items in (line_ends, first, last))
    return Forest(edges, spelled[words], tags, starts, ends, numbers, codes.spell(labels))


def _read_line(path: PathLike, number: int, line: str) -> list[Written]:
    if line.count(ROUND[0]) > line.count(ROUND[1]):
        raise InputError(
            source_name(path),
            number,
            "this line lacks a ')'. evalb needs each tree on one line, "
            "as `fewparse convert` writes them",
        )
    return BracketReader(Style(), source_name(path), as_evalb=True).read(Record(number, line))


def _forest(sentences: Iterable[list[Written]], codes: Codes) -> Forest:
    edges = [0]
    leaves: list[Leaf] = []
    brackets: list[Bracket] = []
    for trees in sentences:
        for tree in trees:
            before = len(leaves)
            brackets += [(start + before, end + before, name) for start, end, name in tree.brackets]
            leaves += tree.leaves
        edges.append(len(leaves))
    return Forest(
        np.array(edges),
        codes.of(leaf.word for leaf in leaves),
        codes.of(leaf.tag for leaf in leaves),
        np.array([start for start, _, _ in brackets], np.int64),
        np.array([end for _, end, _ in brackets], np.int64),
        np.arange(len(brackets)),
        [label for _, _, label in brackets],
    )
