"""Reading trees from files, folders, globs and strings."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, cast

from fewparse._support.errors import InputError, check_choice
from fewparse._support.files import PathLike, find_files, log, read_lines, source_name
from fewparse.formats import export
from fewparse.formats.brackets.files import read_brackets
from fewparse.formats.brackets.styles import StyleChooser
from fewparse.formats.foreign import refuse_foreign
from fewparse.formats.jsonl import is_blank_or_comment, read_rows
from fewparse.formats.nltk_trees import as_tree, is_nltk
from fewparse.trees.crossing import count_raised
from fewparse.trees.dialects import DialectSource, find_dialect
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.flattening import flattened
from fewparse.trees.markup import NOTATIONS
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Tree

NOTATION_NAMES = (*NOTATIONS, "square")
_HEAD_CHARACTERS = 20_000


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
    dialect: DialectSource | None = None
    only_if_ambiguous: bool = False
    """Use `notation` only for files whose own cannot be detected."""
    allow_partial: bool = False
    """Whatever does not ask for partial trees would take them for flat ones."""
    allow_failed: bool = False
    """Give a tree without words for `(())`, which is how other parsers give up."""
    uses_skeleton: bool = True
    """Say so if the skeletons differ from the trees, by having crossing branches raised."""

    def __post_init__(self) -> None:
        if self.notation is not None:
            check_choice("notation", self.notation, NOTATION_NAMES)

    @cached_property
    def _dialect(self) -> Dialect | None:
        return None if self.dialect is None else find_dialect(self.dialect)

    def locate(self, sources: TreeSource, name: str = "<trees>") -> Iterator[Located]:
        """Stream trees with their places. `Tree` objects are counted under `name`."""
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
                yield item if item.tree.markup else item._replace(tree=clean(item.tree))
            elif isinstance(item, Tree) or is_nltk(item):
                if tree := clean(as_tree(item)):
                    yield Located(tree, name, number)
            else:
                for path in find_files(cast(PathLike, item)):
                    yield from self.from_lines(read_lines(path, self.encoding), source_name(path))

    def stream(self, sources: TreeSource) -> Iterator[Tree]:
        """Stream the trees alone."""
        return (located.tree for located in self.locate(sources))

    def from_lines(self, lines: Iterable[str], source: str) -> Iterator[Located]:
        """Read one file's lines. Records without words, such as a lone `CODE`, are not trees."""
        leading = _leading(lines := iter(lines))
        number = raised = 0
        for number, tree in self._read(chain(leading, lines), leading, source):
            raised += count_raised(tree) if self.uses_skeleton else 0
            if tree.words or (self.allow_failed and tree.markup is None):
                yield Located(tree, source, number)
        if raised:
            log.warning(
                f"{source}: the skeleton raises crossing branches in {raised:,} of its phrases"
            )
        if not number and (filled := [n for n, line in enumerate(leading, 1) if line.strip()]):
            problem = "this file has no trees in it, but only comments, markup or notes"
            raise InputError(source, filled[0], problem)

    def _read(
        self, lines: Iterable[str], leading: list[str], source: str
    ) -> Iterator[tuple[int, Tree]]:
        head = "\n".join(leading)
        first = next((line.lstrip()[0] for line in leading if not is_blank_or_comment(line)), "")
        named = None if self.only_if_ambiguous else self.notation
        if first == "{" or named == "jsonl":
            return read_rows(lines, source)
        if named == "export" or export.starts(head):
            return export.read_export(lines, source)
        if first not in ("(", "["):
            refuse_foreign(head, source)
        chooser = StyleChooser(source, self.notation, self._dialect, self.only_if_ambiguous)
        return read_brackets(lines, head, chooser, allow_failed=self.allow_failed)


def _leading(lines: Iterator[str]) -> list[str]:
    """Take enough lines to tell the format by, however many comments come first."""
    leading, size = [], 0
    for line in lines:
        leading.append(line)
        if size or not is_blank_or_comment(line):
            size += len(line)
        if size > _HEAD_CHARACTERS:
            break
    return leading


def read_trees(
    sources: TreeSource,
    *,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    keep_function_tags: bool = False,
    keep_traces: bool = False,
) -> list[Tree]:
    """Read the trees in files, folders or globs, with all that they hold.

    Each file's notation and dialect are detected unless they are named. A malformed or ambiguous
    file raises `InputError` with its name and line. The `keep_` options give plain trees instead,
    with the function tags in the labels of `spans`, and the empty elements among `words`.
    """
    trees = TreeReader(notation, encoding, dialect, allow_partial=True).stream(sources)
    if keep_function_tags or keep_traces:
        return [flattened(tree, keep_function_tags, keep_traces) for tree in trees]
    return list(trees)


def parse_trees(
    text: str, *, notation: str | None = None, dialect: DialectSource | None = None
) -> Iterator[Tree]:
    """Read the trees in a string."""
    lines = (line.removesuffix("\n") for line in io.StringIO(text, newline=None))
    reader = TreeReader(notation, dialect=dialect)
    return (located.tree for located in reader.from_lines(lines, "<string>"))
