"""Reading a file of bracketed trees: finding its style, and keeping all that it holds."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fewparse._support.errors import AmbiguousNotationError, FewparseError, InputError
from fewparse.formats.brackets import evidence
from fewparse.formats.brackets.detection import detect_notation, spread_sample
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import Record, hide_brackets, split_records, tree_texts
from fewparse.trees.dialects import PENN, built_in
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import NOTATIONS, Markup, Notation, Style, Written
from fewparse.trees.skeleton import project
from fewparse.trees.symbols import PARTIAL
from fewparse.trees.tree import Tree

# The first block of a file decides its style, and each later one must agree.
_BLOCK_CHARACTERS = 1_000_000
_PARTIAL_START = re.compile(rf"(?:[(\[]\s*)?[(\[]\s*{PARTIAL}[\s(\[]")
_FAILED_PARSE = re.compile(r"[(\s]*(?:(?:TOP|ROOT|VROOT|S1)[(\s]*)?\)[)\s]*")
_JSON_ARRAY = re.compile(r'\[\s*\{\s*"')
_HISTORICAL, _WITH_LEMMAS = "historical", "historical-lemmas"


@dataclass
class BracketFile:
    """One file, and the options of `TreeReader` that bear on it."""

    source: str
    notation: str | None = None
    dialect: Dialect | None = None
    only_if_ambiguous: bool = False
    allow_failed: bool = False

    def read(self, lines: Iterable[str], head: str) -> Iterator[tuple[int, Tree]]:
        """Yield each tree with its line. `head` is the start of the file's text."""
        possible = [self.dialect] if self.dialect else evidence.evident_dialects(head)
        escapes = possible[0].backslash_escapes
        records = split_records(lines, self.source, backslash_escapes=escapes)
        return keeping_the_rest(self._with_readers(records), self.source)

    def _with_readers(
        self, records: Iterator[Record]
    ) -> Iterator[tuple[Record, BracketReader | None]]:
        """A failed parse has no reader."""
        reader = None
        for block in _blocks(records):
            failed = {
                r.line for r in block if self.allow_failed and _FAILED_PARSE.fullmatch(r.text)
            }
            filled = [record for record in block if record.text and record.line not in failed]
            # Partial trees are often typed without tags into a file whose other trees have them.
            partial = {r.line: r for r in filled if _PARTIAL_START.match(r.text)}
            complete = [record for record in filled if record.line not in partial]
            if reader is None and filled:
                reader = BracketReader(self._choose_style(complete or filled), self.source)
            elif reader and complete and self.dialect is None:
                self._check_agreement(reader.style, complete)
            for_partial = reader and partial and self._for_partial(reader, list(partial.values()))
            for record in block:
                own = for_partial if record.line in partial else reader
                yield record, None if record.line in failed else own or None

    def _choose_style(self, records: list[Record]) -> Style:
        if _JSON_ARRAY.match(records[0].text):
            problem = "this is a JSON array; write one object on each line"
            raise InputError(self.source, records[0].line, problem)
        if self.dialect:
            return Style(self.dialect, NOTATIONS[self._choose_notation(records, self.dialect)])
        dialect, sample = _best_dialect(records), spread_sample(records)
        if not (dialect.nested or dialect.features):
            evidence.refuse_other_shapes(sample, self.source)
        notation = NOTATIONS[self._choose_notation(records, dialect)]
        if notation.first == "label":
            dialect = _best_dialect(records, notation)
        style = self._with_any_lemmas(Style(dialect, notation), records)
        trees = [tree for record in sample for _, tree in self._try(style, record)]
        evidence.refuse_false_words([t for t in trees if t.words], self.source, records[0].line)
        return style

    def _choose_notation(self, records: list[Record], dialect: Dialect) -> str:
        name = self.notation
        if dialect.spaces_in_leaves and name is None:
            return "square-tags" if records[0].text[0] == "[" else "penn"
        if dialect.nested:
            records = [r._replace(text=hide_brackets(dialect.nested, r.text)) for r in records]
        if name is None or self.only_if_ambiguous:
            try:
                return detect_notation(records, self.source)
            except AmbiguousNotationError:
                if name in (None, "jsonl", "export"):
                    raise
        assert name is not None
        expected = "[" if name.startswith("square") else "("
        if records[0].text[0] != expected:
            problem = f"--notation {name} expects trees that start with {expected!r}"
            raise InputError(self.source, records[0].line, problem)
        return detect_notation(records, self.source, labeled=True) if name == "square" else name

    def _with_any_lemmas(
        self, style: Style, records: list[Record], *, so_far: bool = False
    ) -> Style:
        if self.dialect or style.dialect.name not in (_HISTORICAL, _WITH_LEMMAS):
            return style
        plain = style._replace(dialect=built_in(_HISTORICAL))
        sample = [w for record in spread_sample(records) for w, _ in self._try(plain, record)]
        found = evidence.have_lemmas(sample, so_far=so_far)
        return style._replace(dialect=built_in(_WITH_LEMMAS)) if found else plain

    def _try(self, style: Style, record: Record) -> list[tuple[Written, Tree]]:
        """Nothing if the record is malformed, so that faults are reported in the file's order."""
        try:
            return [
                (written, project(written, style))
                for written in BracketReader(style, self.source).read(record)
            ]
        except FewparseError:
            return []

    def _for_partial(self, reader: BracketReader, records: list[Record]) -> BracketReader:
        dialect, notation = reader.style
        if notation.first == "word":
            problem = (
                f"{PARTIAL} could be a word here. Give partial trees labels, or use JSON Lines"
            )
            raise InputError(self.source, records[0].line, problem)
        if self.notation and not self.only_if_ambiguous and notation.first == "label":
            return reader
        hidden = [r._replace(text=hide_brackets(dialect.nested, r.text)) for r in records]
        own = NOTATIONS[detect_notation(hidden, self.source, labeled=True)]
        if own == notation or (dialect.nested and hidden != records):
            return reader
        return BracketReader(self._with_any_lemmas(Style(dialect, own), records), self.source)

    def _check_agreement(self, style: Style, records: list[Record]) -> None:
        """Files of two treebanks may have been joined. Evidence that is merely absent is no sign."""
        own = style.dialect
        found = self._with_any_lemmas(style, records, so_far=own.name == _WITH_LEMMAS).dialect
        if own is PENN and _best_dialect(spread_sample(records), style.notation) is not PENN:
            found = _best_dialect(records, style.notation)
        if found is not own:
            raise InputError(
                self.source,
                records[0].line,
                f"the file starts in the dialect {own.name}, but from about here seems to be in "
                f"{found.name}. Divide the file, or name one with --dialect",
            )


def _best_dialect(records: Iterable[Record], notation: Notation | None = None) -> Dialect:
    dialects = evidence.evident_dialects("\n".join(record.text for record in records))
    return next(d for d in dialects if not d.untagged or (notation and notation.first == "label"))


def _blocks(records: Iterator[Record]) -> Iterator[list[Record]]:
    block, size = [], 0
    for record in records:
        block.append(record)
        if (size := size + len(record.text)) >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    yield block


def keeping_the_rest(
    records: Iterable[tuple[Record, BracketReader | None]], source: str
) -> Iterator[tuple[int, Tree]]:
    """Yield the trees. All between them stays with the next, and the file's end with the last."""
    waiting: tuple[int, Tree] | None = None
    between = io.StringIO()
    for record, reader in records:
        between.write(record.before)
        for tree in _trees_of(record, reader, source) if record.text else ():
            if tree.markup and not tree.words:
                between.write(f"{tree.markup.text}\n")
                continue
            if waiting:
                yield waiting
            if between.tell():
                if tree.markup:
                    tree = tree.with_markup(tree.markup._replace(before=between.getvalue()))
                between = io.StringIO()
            waiting = record.line, tree
    if waiting:
        line, tree = waiting
        yield line, tree.with_markup(tree.markup and tree.markup._replace(after=between.getvalue()))


def _trees_of(record: Record, reader: BracketReader | None, source: str) -> list[Tree]:
    if reader is None:
        return [Tree(())]
    style, trees = reader.style, reader.read(record)
    texts = tree_texts(record, len(trees), style.notation.brackets)
    try:
        return [
            project(written, style, Markup(style, written, text, "\n" in text))
            for written, text in zip(trees, texts, strict=True)
        ]
    except FewparseError as error:
        raise InputError(source, record.line, str(error)) from None
