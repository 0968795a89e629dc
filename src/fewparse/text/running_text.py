"""Running text into sentences, by ICU's rules and the tokenizer's idea of an abbreviation."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from icu4py.breakers import SentenceBreaker

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import INVISIBLE, TOKEN, PathLike, find_files, read_lines, source_name
from fewparse.text.sentences import MOST_CHARACTERS, MOST_TOKENS, TextSource, located_words
from fewparse.text.tokenizer import Tokenizer, is_abbreviation
from fewparse.trees.tree import Tree

# A paragraph is split in pieces of about this many characters, so that memory stays flat.
_PIECE = 20_000
_BEFORE_FULL_STOP = re.compile(r"(\w[\w.]{0,20})\. +$")
_VISIBLE = re.compile(rf"[^\s{INVISIBLE}]")
_ASKS_OR_EXCLAIMS = re.compile(r"[?!]\W*$")


class SentenceText(NamedTuple):
    """A sentence with its line breaks as spaces, and its first character's offset and line."""

    text: str
    start: int
    line: int


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. A blank line ends a paragraph; one line break does not.

    >>> split_sentences("Dr. Bell left.\\nGulls followed")
    [(0, 14), (15, 29)]
    """
    found = _sentences(text.split("\n"), "<text>")
    return [(sentence.start, sentence.start + len(sentence.text)) for sentence in found]


def sentences_of_file(path: PathLike, encoding: str) -> Iterator[SentenceText]:
    """Stream a file's sentences. A line end counts as one character, however it is written."""
    return _sentences(read_lines(path, encoding), source_name(path))


def read_running_text(
    text: TextSource, tokenizer: Tokenizer | None, encoding: str = "utf-8", limit: int = MOST_TOKENS
) -> Iterator[Tree]:
    """Like `read_sentences`, with offsets that count from the start of each file or string."""
    items = [os.fspath(text)] if isinstance(text, str | os.PathLike) else text
    for item in items:
        documents: Iterable[tuple[str, Iterator[SentenceText]]]
        if isinstance(item, os.PathLike) or items is not text:
            paths = find_files(str(item))
            documents = ((source_name(path), sentences_of_file(path, encoding)) for path in paths)
        elif isinstance(item, str):
            documents = [("<text>", _sentences(item.split("\n"), "<text>"))]
        else:
            raise FewparseError("only strings and files can be split into sentences")
        for source, sentences in documents:
            for line, start, number in sentences:
                tree = located_words(line, tokenizer, limit, source=source, line=number)
                offsets = tree.offsets or [token.span() for token in TOKEN.finditer(line)]
                yield replace(tree, offsets=tuple((start + a, start + b) for a, b in offsets))


def _sentences(lines: Iterable[str], source: str) -> Iterator[SentenceText]:
    pending, start, first_line = "", 0, 1

    def flush(*, all_of_it: bool) -> Iterator[SentenceText]:
        nonlocal pending, start, first_line
        # ICU would end a sentence at every line break.
        flowing = pending.replace("\n", " ").replace("\r", " ")
        ends = _ends(flowing)
        done = 0
        for end in ends if all_of_it else ends[:-1]:
            if _VISIBLE.search(sentence := flowing[done:end].strip()):
                at = flowing.index(sentence, done)
                yield SentenceText(sentence, start + at, first_line + pending.count("\n", done, at))
            first_line += pending.count("\n", done, end)
            done = end
        pending, start = pending[done:], start + done
        if len(pending) > MOST_CHARACTERS:
            problem = f"no sentence ends within {MOST_CHARACTERS:,} characters of here"
            raise InputError(source, first_line, problem)

    for line in lines:
        for first in range(0, len(line) + 1, _PIECE):
            pieces = len(pending) // _PIECE
            pending += line[first : first + _PIECE] + "\n" * (first + _PIECE > len(line))
            if len(pending) // _PIECE > pieces:
                yield from flush(all_of_it=False)
        if not _VISIBLE.search(line):
            yield from flush(all_of_it=True)
    yield from flush(all_of_it=True)


def _ends(paragraph: str) -> list[int]:
    ends = list(accumulate(map(len, SentenceBreaker(paragraph, "und"))))

    def is_inside_a_sentence(end: int) -> bool:
        if paragraph[end].islower() and _ASKS_OR_EXCLAIMS.search(paragraph, max(0, end - 30), end):
            return True
        if not paragraph[end - 1].isspace() and paragraph[end - 1 : end + 1].isascii():
            return True
        last = _BEFORE_FULL_STOP.search(paragraph, max(0, end - 30), end)
        return last is not None and is_abbreviation(last[1], "", "capital")

    return [end for end in ends[:-1] if not is_inside_a_sentence(end)] + ends[-1:]
