"""Reading sentences, one on each line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fewparse.errors import FewparseError, InputError
from fewparse.files import (
    STANDARD_STREAM,
    PathLike,
    find_files,
    read_lines,
    source_name,
    split_tokens,
)
from fewparse.text.tokenizer import Tokenizer
from fewparse.trees.tree import Tree

MOST_TOKENS = 2_000
MOST_CHARACTERS = 200_000

Sentence = str | Sequence[str] | Tree
"""A line of text, its tokens, or a tree whose words are wanted."""
TextSource = PathLike | Iterable[Sentence | os.PathLike[str]]
"""A file, folder or glob; or sentences. In a list, a string is a sentence and a `Path` a file."""


def to_words(sentence: Sentence, tokenizer: Tokenizer | None, limit: int = MOST_TOKENS) -> Tree:
    """A tree of words alone. Without a tokenizer, ASCII whitespace separates the tokens."""
    if isinstance(sentence, Tree):
        tree = Tree(sentence.words, offsets=sentence.offsets)
    elif not isinstance(sentence, str):
        tree = Tree.from_spans(sentence)
    elif len(sentence) > MOST_CHARACTERS:
        raise FewparseError(_too_long(len(sentence), MOST_CHARACTERS, "characters"))
    elif tokenizer is None:
        tree = Tree(tuple(split_tokens(sentence)))
    else:
        offsets = tuple(tokenizer(sentence))
        tree = Tree(tuple(sentence[start:end] for start, end in offsets), offsets=offsets)
    if len(tree) > limit:
        raise FewparseError(_too_long(len(tree), limit, "tokens"))
    return tree


def _too_long(size: int, limit: int, unit: str) -> str:
    return f"this sentence has {size:,} {unit}, and the limit is {limit:,}. Put one sentence on each line"


def read_sentences(
    text: TextSource, tokenizer: Tokenizer | None, encoding: str = "utf-8", limit: int = MOST_TOKENS
) -> Iterator[Tree]:
    """Stream a tree of words for each line or sentence, blank ones included."""
    if isinstance(text, str | os.PathLike):
        for path in find_files(text):
            for number, line in enumerate(read_lines(path, encoding), 1):
                yield _located(line, tokenizer, limit, source_name(path), number)
        return
    for number, item in enumerate(text, 1):
        if isinstance(item, os.PathLike):
            yield from read_sentences(os.fspath(item), tokenizer, encoding, limit)
        else:
            yield _located(item, tokenizer, limit, "<sentences>", number)


def check_text(
    files: Iterable[PathLike], tokenizer: Tokenizer | None, encoding: str = "utf-8"
) -> int | None:
    """Find bad lines in seconds, not hours into a job. Return the count of lines, or None for pipes."""
    total: int | None = 0
    for path in files:
        if path == STANDARD_STREAM or not Path(path).is_file():
            total = None
            continue
        number = 0
        for number, line in enumerate(read_lines(path, encoding), 1):
            if len(line) > MOST_TOKENS:
                _located(line, tokenizer, MOST_TOKENS, source_name(path), number)
        total = None if total is None else total + number
    return total


def _located(
    sentence: Sentence, tokenizer: Tokenizer | None, limit: int, source: str, line: int
) -> Tree:
    try:
        return to_words(sentence, tokenizer, limit)
    except FewparseError as error:
        raise InputError(source, line, str(error)) from None
