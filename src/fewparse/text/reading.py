"""Reading whatever is to be parsed or learned from: lines, documents, tagged text and trees."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypedDict

from fewparse._support.errors import FewparseError, InputError, check_choice
from fewparse._support.files import (
    PathLike,
    bare_line,
    find_files,
    raw_lines,
    source_name,
    text_problem,
)
from fewparse._support.progress import Progress
from fewparse.formats.documents import Fields, Row, csv_rows, json_rows, parquet_rows
from fewparse.formats.nltk_trees import as_tree, is_nltk
from fewparse.formats.reading import Located
from fewparse.text.recognition import (
    INPUT_FORMATS,
    are_trees,
    format_of_lines,
    format_of_suffix,
    holds_tree_rows,
    refuse_plain_json,
)
from fewparse.text.running_text import sentences_in
from fewparse.text.sentences import MOST_TOKENS, Passage, TextSource, without_answers
from fewparse.text.tagged_text import Scheme, TaggedFile, passage_of
from fewparse.text.tokenizer import Tokenizer
from fewparse.trees.dialects import DialectSource, find_dialect
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Tree

_LIST = "<sentences>"
_HEAD = 100
_PENN = Scheme()
# With more bad lines than this, what is left would be a biased sample.
_MOST_SKIPPED = 0.2


class ReadingOptions(TypedDict, total=False):
    """The options of a `TextReader` that a parser's methods take."""

    format: str | None
    encoding: str
    field: str
    id: str | None
    notation: str | None
    dialect: DialectSource | None
    split_sentences: bool


@dataclass(frozen=True)
class TextReader:
    """The options for reading text. Without a `format`, each file's own is recognised."""

    format: str | None = None
    encoding: str = "utf-8"
    field: str = "text"
    id: str | None = None
    notation: str | None = None
    dialect: DialectSource | None = None
    split_sentences: bool = False
    """Plain files and strings are running text."""
    split_folders: bool = False
    """The plain files of a folder are."""
    keep_empty: bool = False
    """A file or string of running text gives a blank sentence if it has no other, as a row does."""
    constrained: bool = False
    """All spans of trees are required, whether or not the trees are marked partial."""
    scheme: Scheme = _PENN
    is_prompt: bool = False
    """Each line is waited for, so the first alone decides the format."""

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, INPUT_FORMATS)
        if self.constrained and (self.split_sentences or self.format not in (None, "trees")):
            raise FewparseError("--constrained reads trees, and goes with no other kind of input")

    def passages(self, text: TextSource) -> Iterator[Passage]:
        """Stream the sentences in order, blank and unreadable ones included."""
        if isinstance(text, str | os.PathLike):
            yield from self.of_files(text, find_files(text))
            return
        items: Iterable[Any] = [text] if is_nltk(text) or isinstance(text, Mapping) else text
        for number, item in enumerate(items, 1):
            if isinstance(item, os.PathLike):
                yield from self.of_files(item, find_files(item))
            elif isinstance(item, Passage):
                yield item
            elif isinstance(item, Mapping):
                yield from self._of_row(self._fields.row(item, number), _LIST)
            elif isinstance(item, str):
                yield from self._of_string(item, number)
            elif self.split_sentences:
                raise FewparseError("only strings and files can be split into sentences")
            elif isinstance(item, Located):
                yield self._of_tree(*item)
            elif isinstance(item, Tree) or is_nltk(item):
                yield self._of_tree(as_tree(item), _LIST, number)
            else:
                yield Passage(item, _LIST, number)

    def sentences(
        self, text: TextSource, tokenizer: Tokenizer | None, progress: Progress
    ) -> Iterator[tuple[Passage, Tree]]:
        """Stream the sentences that have words. Bad ones are skipped and counted, if they are few."""
        if isinstance(text, list | tuple) and self.format is None:
            lines = [item for item in text[:_HEAD] if isinstance(item, str) and item.strip()]
            if are_trees(lines):
                raise FewparseError("the text holds trees as strings; give Trees, or their file")
        good, bad, first = 0, 0, None
        for given in self.passages(text):
            passage, tree = given.tokenized(tokenizer, MOST_TOKENS)
            if passage.problem:
                bad, first = bad + 1, first or passage.error
            elif tree.words:
                good += 1
                yield passage, tree
        if first and (not good or bad > max(2, _MOST_SKIPPED * (good + bad))):
            others = f". In all, {bad:,} of {good + bad:,} cannot be used" if bad > 1 else ""
            raise InputError(first.source, first.line, first.problem + others)
        if not good:
            raise FewparseError(f"{_name(text)}: there are no sentences in it")
        if first:
            progress.note(f"Skipped {bad:,} of {good + bad:,} sentences. The first is {first}")

    def count(self, pattern: PathLike, paths: list[PathLike]) -> int | None:
        """How many passages some files have, unless they would have to be split to tell."""
        total = 0
        for total, passage in enumerate(self.of_files(pattern, paths), 1):  # noqa: B007
            if passage.start is not None:
                return None
        return total

    def of_files(self, pattern: PathLike, paths: list[PathLike]) -> Iterator[Passage]:
        """The passages of the files that `pattern` stands for. A bad file does not cost the others."""
        is_folder = self.split_folders and self.format is None and Path(pattern).is_dir()
        for path in paths:
            source, has_begun = source_name(path), False
            try:
                for passage in self._of_file(path, is_running=self.split_sentences or is_folder):
                    has_begun = True
                    yield passage
            except (InputError, OSError) as error:
                if len(paths) == 1 and not has_begun:
                    raise
                if not isinstance(error, InputError):
                    error = InputError(source, 1, error.strerror or str(error))
                problem = f"{error.problem}; the rest is unread" if has_begun else error.problem
                yield Passage("", source, error.line, _file_id(source), problem=problem)

    @cached_property
    def _dialect(self) -> Dialect | None:
        return None if self.dialect is None else find_dialect(self.dialect)

    @property
    def _fields(self) -> Fields:
        return Fields(self.field, self.id)

    def _of_file(self, path: PathLike, *, is_running: bool) -> Iterator[Passage]:
        source = source_name(path)
        name = "trees" if self.constrained else self.format or format_of_suffix(source)
        if name == "parquet":
            return self._of_rows(parquet_rows(path, self._fields), source)
        rest = raw_lines(path, self.encoding)
        head = list(islice(rest, 1 if self.is_prompt else _HEAD))
        if 2 * sum("\0" in line for line in head) > len(head):
            raise InputError(source, 1, str(text_problem("\0", self.encoding)))
        if name == "jsonl" and holds_tree_rows(head, self.field):
            name = "trees"
        name = name or format_of_lines(head, source, self.field)
        exact = chain(head, rest)
        if name == "csv":
            return self._of_rows(csv_rows(exact, self._fields, source), source)
        if name == "jsonl":
            refuse_plain_json(head, source)
            self._check_fields(head, source)
            return self._of_rows(json_rows(exact, self._fields), source)
        if name == "lines" and is_running:
            return self._of_document(
                exact, Passage("", source, 1, _file_id(source)), self.keep_empty
            )
        lines = map(bare_line, exact)
        if name == "lines":
            return self._of_lines(lines, source, 1)
        file = self._tagged_file(source, head)
        if name == "trees":
            return (
                Passage(tree.constrained(), source, line, tree.id)
                if self.constrained
                else passage_of(tree, source, line)
                for tree, _, line in file.trees(lines, self.notation)
            )
        return file.of_conllu(lines) if name == "conllu" else file.of_lines(lines)

    def _tagged_file(self, source: str, head: list[str]) -> TaggedFile:
        return TaggedFile(source, head, self.encoding, self._dialect, self.scheme)

    def _check_fields(self, head: list[str], source: str) -> None:
        """When no row has the field, the mistake is in the options, and one message says it all."""
        rows = list(json_rows(head, self._fields))
        if len(rows) > 1 and len({row.problem for row in rows}) == 1 and rows[0].problem:
            raise InputError(source, rows[0].number, rows[0].problem)

    def _of_string(self, text: str, number: int) -> Iterator[Passage]:
        if self.format not in (None, "lines", "tagged"):
            raise FewparseError(f"in a list, a string is a sentence; give {self.format} as a Path")
        if self.format == "tagged":
            return self._tagged_file(_LIST, [text]).of_lines([text], number)
        if self.split_sentences:
            return self._of_row(Row(number, text), _LIST, keep_empty=self.keep_empty)
        return self._of_lines([text], _LIST, number)

    def _of_lines(self, lines: Iterable[str], source: str, first: int) -> Iterator[Passage]:
        for number, line in enumerate(lines, first):
            yield Passage(line, source, number, problem=text_problem(line, self.encoding))

    def _of_rows(self, rows: Iterable[Row], source: str) -> Iterator[Passage]:
        return (passage for row in rows for passage in self._of_row(row, source))

    def _of_row(self, row: Row, source: str, *, keep_empty: bool = True) -> Iterator[Passage]:
        place = Passage("", source, row.number, row.id, problem=row.problem)
        found = self._of_document(row.text, place, keep_empty)
        return (passage._replace(line=row.number) for passage in found)

    def _of_document(
        self, text: str | Iterable[str], place: Passage, keep_empty: bool
    ) -> Iterator[Passage]:
        is_first = True
        for sentence, start, line in sentences_in(text):
            problem = text_problem(sentence, self.encoding)
            yield Passage(sentence, place.source, line, place.id, start, is_first, problem=problem)
            is_first = False
        if is_first and keep_empty:
            yield place._replace(start=0)

    def _of_tree(self, tree: Tree, source: str, line: int) -> Passage:
        """A tree that was given as an object."""
        if self.format == "trees" and not tree.partial:
            return passage_of(clean(tree), source, line)
        return Passage(without_answers(tree), source, line, original=tree)


def _file_id(source: str) -> str:
    """The same on every system."""
    return source.replace(os.sep, "/")


def _name(text: TextSource) -> str:
    if isinstance(text, str | os.PathLike):
        return os.fspath(text)
    items = text if isinstance(text, list | tuple) else ()
    files = [os.fspath(item) for item in items if isinstance(item, os.PathLike)]
    files += dict.fromkeys(item.source for item in items if isinstance(item, Passage))
    return ", ".join(files[:3]) or "the text"
