"""Reading trees from files, folders, globs and strings."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, cast

from fewparse._support.errors import AmbiguousNotationError, InputError, check_choice
from fewparse._support.files import INVISIBLE, PathLike, find_files, read_lines, source_name
from fewparse.formats.brackets.detection import detect_notation
from fewparse.formats.brackets.reader import NOTATIONS, BracketReader
from fewparse.formats.brackets.records import Record, split_records
from fewparse.formats.jsonl import is_blank_or_comment, read_rows
from fewparse.formats.nltk_trees import as_tree, is_nltk
from fewparse.trees.cleaning import Cleaner, LeafStyle
from fewparse.trees.symbols import PARTIAL
from fewparse.trees.tree import Tree, in_preorder

NOTATION_NAMES = (*NOTATIONS, "square", "jsonl")
_CONVENTION_SAMPLE = 200
_PARTIAL_START = re.compile(rf"[(\[]\s*{PARTIAL}[\s(\[]")
# Those who write from right to left put direction marks there to keep the brackets in order.
_MARKS_AT_BRACKETS = re.compile(
    rf"(?<![^][()])[{INVISIBLE}]+|(?<![^ \t])[{INVISIBLE}]++(?![^ \t(\[])"
)
_JSON_ARRAY = re.compile(r'\[\s*\{\s*"')


class Located(NamedTuple):
    """A tree and where it came from, for messages."""

    tree: Tree
    source: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"


TreeSource = PathLike | Tree | Iterable[PathLike | Tree | Located]
"""Trees, or files, folders and globs that hold them."""


@dataclass(frozen=True)
class TreeReader:
    """The options of `read_trees`, for streaming and for passing on."""

    notation: str | None = None
    encoding: str = "utf-8"
    keep_function_tags: bool = False
    keep_traces: bool = False
    only_if_ambiguous: bool = False
    """Use `notation` only for files whose own cannot be detected."""
    allow_partial: bool = False
    """Whatever does not ask for partial trees would take them for flat ones."""

    def __post_init__(self) -> None:
        if self.notation is not None:
            check_choice("notation", self.notation, NOTATION_NAMES)

    def locate(self, sources: TreeSource, name: str = "<trees>") -> Iterator[Located]:
        """Stream trees with their places. `Tree` objects pass through, counted under `name`."""
        for located in self._locate(sources, name):
            if located.tree.partial and not self.allow_partial:
                problem = "this tree is partial, and here only complete trees will do"
                raise InputError(located.source, located.line, problem)
            yield located

    def _locate(self, sources: TreeSource, name: str) -> Iterator[Located]:
        is_one = isinstance(sources, str) or is_nltk(sources)
        items = sources if isinstance(sources, Iterable) and not is_one else [sources]
        for number, item in enumerate(items, 1):
            if isinstance(item, Located):
                yield item
            elif isinstance(item, Tree) or is_nltk(item):
                if tree := as_tree(item):
                    yield Located(tree, name, number)
            else:
                for path in find_files(cast(PathLike, item)):
                    yield from self.from_lines(read_lines(path, self.encoding), source_name(path))

    def stream(self, sources: TreeSource) -> Iterator[Tree]:
        """Stream the trees alone."""
        return (located.tree for located in self.locate(sources))

    def from_lines(self, lines: Iterable[str], source: str) -> Iterator[Located]:
        """Read one file's lines. Records without words, such as a lone `CODE`, are not trees."""
        lines = iter(lines)
        leading = []
        for line in lines:
            leading.append(line)
            if not is_blank_or_comment(line):
                break
        starts_like_json = bool(leading) and leading[-1].lstrip().startswith("{")
        is_json = starts_like_json or (self.notation == "jsonl" and not self.only_if_ambiguous)
        read = self._read_rows if is_json else self._read_brackets
        for number, tree in read(chain(leading, lines), source):
            if tree.words:
                yield Located(tree, source, number)

    def _cleaner(self, style: LeafStyle) -> Cleaner:
        return Cleaner(
            style, keep_function_tags=self.keep_function_tags, keep_traces=self.keep_traces
        )

    def _read_rows(self, lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
        cleaner = self._cleaner(LeafStyle())
        return ((number, cleaner.of_tree(tree)) for number, tree in read_rows(lines, source))

    def _choose_notation(self, records: list[Record], source: str) -> str:
        if _JSON_ARRAY.match(records[0].text):
            raise InputError(
                source, records[0].line, "this is a JSON array; write one object on each line"
            )
        name = self.notation
        if name is None or self.only_if_ambiguous:
            try:
                return detect_notation(records, source)
            except AmbiguousNotationError:
                if name is None or name == "jsonl":
                    raise
        expected = "[" if name.startswith("square") else "("
        if records[0].text[0] != expected:
            problem = f"--notation {name} expects trees that start with {expected!r}"
            raise InputError(source, records[0].line, problem)
        return detect_notation(records, source, labeled=True) if name == "square" else name

    def _read_brackets(self, lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
        plain_lines = (
            line if line.isascii() else _MARKS_AT_BRACKETS.sub("", line) for line in lines
        )
        records = list(split_records(plain_lines, source))
        if not records:
            return
        # Partial trees are often typed without tags into a file whose other trees have them.
        partial = [record for record in records if _PARTIAL_START.match(record.text)]
        complete = [r for r in records if not _PARTIAL_START.match(r.text)] if partial else records
        name = self._choose_notation(complete or partial, source)
        readers = [BracketReader(NOTATIONS[name], source)] * 2
        if partial and NOTATIONS[name].first == "word":
            problem = (
                f"{PARTIAL} could be a word here. Give partial trees labels, or use JSON Lines"
            )
            raise InputError(source, partial[0].line, problem)
        if partial and complete:
            readers[1] = BracketReader(
                NOTATIONS[detect_notation(partial, source, labeled=True)], source
            )
        marked = {record.line for record in partial}
        written = (
            (record.line, tree)
            for record in records
            for tree in readers[record.line in marked].read(record)
        )
        if NOTATIONS[name].first == "word":
            yield from (
                (number, Tree(tuple(raw.words), in_preorder(raw.brackets)))
                for number, raw in written
            )
            return
        sample = list(islice(written, _CONVENTION_SAMPLE))
        clean = self._cleaner(LeafStyle.of([tree for line, tree in sample if line not in marked]))
        plain = self._cleaner(LeafStyle())
        for number, tree in chain(sample, written):
            yield number, clean(tree) if tree.tags else plain(tree)


def read_trees(
    sources: TreeSource,
    *,
    notation: str | None = None,
    encoding: str = "utf-8",
    keep_function_tags: bool = False,
    keep_traces: bool = False,
) -> list[Tree]:
    """Read and clean the trees in files, folders or globs.

    Each file's notation is detected unless `notation` names it. A malformed or ambiguous file
    raises `InputError` with its name and line.
    """
    reader = TreeReader(notation, encoding, keep_function_tags, keep_traces, allow_partial=True)
    return list(reader.stream(sources))


def parse_trees(text: str, *, notation: str | None = None) -> Iterator[Tree]:
    """Read and clean the trees in a string."""
    lines = (line.removesuffix("\n") for line in io.StringIO(text, newline=None))
    return (located.tree for located in TreeReader(notation).from_lines(lines, "<string>"))
