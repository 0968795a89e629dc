"""The sentences of a CoNLL-U file, with their tags, lemmas and IDs."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import split_tokens
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import Style
from fewparse.trees.sentences import from_leaves
from fewparse.trees.symbols import MISSING_TAG, escape
from fewparse.trees.tree import Tree, keeping_markup

COLUMNS = 10
UPOS, XPOS = 3, 4
_FORM, _LEMMA = 1, 2
_NOTHING = "_"
_NUMBER = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_COMMENT = re.compile(r"#\s*(sent_id|text)\s*=\s*(.*\S)")


class Block(NamedTuple):
    """A sentence's lines, and the number of the first."""

    lines: list[str]
    line: int

    def comment(self, key: str) -> str | None:
        found = (match for line in self.lines if (match := _COMMENT.match(line)))
        return next((match[2] for match in found if match[1] == key), None)


def blocks(lines: Iterable[str]) -> Iterator[Block]:
    """Blank lines separate sentences. Comments alone are none."""
    for is_blank, group in groupby(enumerate(lines, 1), lambda item: not item[1].strip()):
        numbers, found = zip(*group, strict=True)
        if not is_blank and not all(line.startswith("#") for line in found):
            yield Block(list(found), numbers[0])


def tag_column(lines: Iterable[str], known: Collection[str]) -> int:
    """The language's own tags, unless there are none or more of the universal ones are `known`."""
    rows = [cells for line in lines if len(cells := _cells(line)) == COLUMNS]

    def merit(column: int) -> tuple[bool, int]:
        tags = [cells[column] for cells in rows if cells[column] != _NOTHING]
        return bool(tags), sum(tag in known for tag in tags)

    return max((XPOS, UPOS), key=merit)


def has_lemmas(lines: Iterable[str]) -> bool:
    return any(_lemma(cells) for line in lines if len(cells := _cells(line)) == COLUMNS)


def conllu_sentence(block: Block, column: int, dialect: Dialect, source: str) -> Tree:
    """A tree without phrases over the syntactic words. Its offsets index the `text` comment."""
    rows: list[list[str]] = []
    fused: dict[int, tuple[str, int]] = {}
    for number, line in enumerate(block.lines, block.line):
        if line.startswith("#"):
            continue
        cells = _cells(line)
        position = _NUMBER.fullmatch(cells[0])
        if len(cells) != COLUMNS or not position or not cells[_FORM].strip():
            problem = (
                f"expected a word's number, the word and {COLUMNS - 2} more columns, with tabs"
            )
            raise InputError(source, number, problem)
        if position[2] == "-":
            fused[len(rows)] = cells[_FORM], max(1, int(position[3]) - len(rows))
        elif not position[2]:
            if int(position[1]) != len(rows) + 1:
                problem = f"expected word {len(rows) + 1}, or a blank line before a new sentence"
                raise InputError(source, number, problem)
            rows.append(cells)
    forms = [cells[_FORM].strip(" ") for cells in rows]
    leaves = [
        dialect.write_leaf(_one_token(form), _tag(cells[column]), _lemma(cells))
        for form, cells in zip(forms, rows, strict=True)
    ]
    if name := block.comment("sent_id"):
        leaves.append(dialect.leaf("ID", escape(_one_token(name))).set_aside("note"))
    sentence = from_leaves(leaves, Style(dialect)) if rows else Tree(())
    offsets = _offsets(forms, fused, block.comment("text") or "")
    return keeping_markup(sentence, offsets=offsets)


def _tag(cell: str) -> str:
    return MISSING_TAG if cell == _NOTHING else _one_token(cell) or MISSING_TAG


def _lemma(cells: list[str]) -> str | None:
    return None if cells[_LEMMA] == _NOTHING else _one_token(cells[_LEMMA]) or None


def _cells(line: str) -> list[str]:
    """Editors turn tabs into spaces."""
    return line.rstrip().split("\t") if "\t" in line else split_tokens(line)


def _one_token(text: str) -> str:
    return "\xa0".join(split_tokens(text))


def _offsets(
    forms: list[str], fused: dict[int, tuple[str, int]], text: str
) -> tuple[tuple[int, int], ...] | None:
    """The words of a contraction that does not spell them, such as `im`, each get all of it."""
    offsets: list[tuple[int, int]] = []
    while (index := len(offsets)) < len(forms):
        token, count = fused.get(index, (forms[index], 1))
        if "".join(forms[index : index + count]) == token:
            token, count = forms[index], 1
        start = text.find(token, offsets[-1][1] if offsets else 0)
        if start < 0:
            return None
        offsets += [(start, start + len(token))] * min(count, len(forms) - index)
    return tuple(offsets)
