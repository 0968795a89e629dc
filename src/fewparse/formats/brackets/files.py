"""Reading a file of bracketed trees: block by block, keeping all that it holds."""

import re
from collections.abc import Iterable, Iterator

from fewparse._support.errors import FewparseError, InputError
from fewparse.formats.brackets.evidence import evident_dialects
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import Record, split_records, tree_texts
from fewparse.formats.brackets.styles import StyleChooser
from fewparse.trees.markup import Markup, Style, Written
from fewparse.trees.skeleton import project
from fewparse.trees.symbols import PARTIAL
from fewparse.trees.tree import Tree

# The first block of a file decides its style, and each later one must agree.
_BLOCK_CHARACTERS = 1_000_000
_PARTIAL_START = re.compile(rf"(?:[(\[]\s*)?[(\[]\s*{PARTIAL}[\s(\[]")
_FAILED_PARSE = re.compile(r"[(\s]*(?:(?:TOP|ROOT|VROOT|S1)[(\s]*)?\)[)\s]*")


def read_brackets(
    lines: Iterable[str], head: str, chooser: StyleChooser, *, allow_failed: bool = False
) -> Iterator[tuple[int, Tree]]:
    """Yield each tree with its line. `head` is the start of the file's text."""
    escapes = (chooser.dialect or evident_dialects(head)[0]).backslash_escapes
    records = split_records(lines, chooser.source, backslash_escapes=escapes)
    return keeping_the_rest(_with_readers(records, chooser, allow_failed), chooser.source)


def _with_readers(
    records: Iterator[Record], chooser: StyleChooser, allow_failed: bool
) -> Iterator[tuple[Record, BracketReader | None]]:
    """A failed parse has no reader."""
    reader = None
    for block in _blocks(records):
        failed = {r.line for r in block if allow_failed and _FAILED_PARSE.fullmatch(r.text)}
        filled = [record for record in block if record.text and record.line not in failed]
        partial = {record.line: record for record in filled if _PARTIAL_START.match(record.text)}
        complete = [record for record in filled if record.line not in partial]
        if reader is None and filled:
            reader = BracketReader(chooser.choose(complete or filled), chooser.source)
        elif reader and complete:
            chooser.confirm(reader.style, complete)
        others: dict[int, BracketReader | None] = dict.fromkeys(failed)
        if reader and partial:
            style = chooser.for_partial(reader.style, list(partial.values()))
            others |= dict.fromkeys(partial, BracketReader(style, chooser.source))
        for record in block:
            yield record, others.get(record.line, reader)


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
    between: list[str] = []
    for record, reader in records:
        if record.before:
            between.append(record.before)
        for tree in _trees_of(record, reader, source) if record.text else ():
            if not tree.words and tree.markup:
                between.append(f"{tree.markup.text}\n")
                continue
            if waiting:
                yield waiting
            if between:
                tree = tree.with_markup(
                    tree.markup and tree.markup._replace(before="".join(between))
                )
                between = []
            waiting = record.line, tree
    if waiting:
        line, tree = waiting
        yield line, tree.with_markup(tree.markup and tree.markup._replace(after="".join(between)))


def _trees_of(record: Record, reader: BracketReader | None, source: str) -> list[Tree]:
    if reader is None:
        return [Tree(())]
    style, trees = reader.style, reader.read(record)
    try:
        if len(trees) == 1:
            return [_tree(trees[0], style, record.source)]
        texts = tree_texts(record, len(trees), style.notation.brackets)
        return [_tree(written, style, text) for written, text in zip(trees, texts, strict=True)]
    except FewparseError as error:
        raise InputError(source, record.line, str(error)) from None


def _tree(written: Written, style: Style, text: str) -> Tree:
    return project(written, style, Markup(style, written, text, "\n" in text))
