"""Reading sentences, one on each line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import (
    STANDARD_STREAM,
    PathLike,
    find_files,
    read_lines,
    source_name,
    split_tokens,
)
from fewparse.formats.nltk_trees import as_tree, is_nltk
from fewparse.formats.reading import Located, TreeReader
from fewparse.text.tokenizer import Tokenizer
from fewparse.trees.tree import Tree

MOST_TOKENS = 2_000
MOST_CHARACTERS = 200_000

Words = tuple[str, ...]
Sentence = str | Sequence[str] | Tree
"""A line of text, its tokens, or a tree whose words are wanted."""


class Line(NamedTuple):
    """A sentence as it was given, and where it came from, for messages."""

    sentence: Sentence
    source: str
    number: int


TextSource = PathLike | Iterable[Sentence | os.PathLike[str] | Located | Line]
"""A file, folder or glob; or sentences. In a list, a string is a sentence and a `Path` a file."""


def to_words(sentence: Sentence, tokenizer: Tokenizer | None, limit: int = MOST_TOKENS) -> Tree:
    """A tree of words alone, or a partial one. Without a tokenizer, ASCII whitespace splits."""
    if isinstance(sentence, Tree) or is_nltk(sentence):
        given = as_tree(sentence)
        tree = given if given.partial else Tree(given.words, offsets=given.offsets)
    elif not isinstance(sentence, str):
        tree = Tree.from_spans(sentence)
    elif len(sentence) > MOST_CHARACTERS:
        raise FewparseError(_too_long(len(sentence), MOST_CHARACTERS, "characters"))
    elif tokenizer is None:
        tree = Tree(tuple(split_tokens(sentence)))
    else:
        offsets = tuple(tokenizer(sentence))
        tree = Tree(tuple(sentence[start:end] for start, end in offsets), offsets=offsets)
    if tree.words and (longest := max(map(len, tree.words))) > MOST_CHARACTERS:
        raise FewparseError(
            f"a token has {longest:,} characters, and the limit is {MOST_CHARACTERS:,}"
        )
    if len(tree) > limit:
        raise FewparseError(_too_long(len(tree), limit, "tokens"))
    return tree


def _too_long(size: int, limit: int, unit: str) -> str:
    return f"this sentence has {size:,} {unit}, and the limit is {limit:,}. Put one sentence on each line"


def read_sentences(
    text: TextSource, tokenizer: Tokenizer | None, encoding: str = "utf-8", limit: int = MOST_TOKENS
) -> Iterator[Tree]:
    """Stream a tree of words for each line or sentence, blank ones included."""
    for sentence, source, line in located_lines(text, encoding):
        yield located_words(sentence, tokenizer, limit, source=source, line=line)


def located_lines(text: TextSource, encoding: str) -> Iterator[Line]:
    """Stream each sentence as it was given, with its file and line."""
    if isinstance(text, str | os.PathLike):
        for path in find_files(text):
            source = source_name(path)
            for number, line in enumerate(read_lines(path, encoding), 1):
                yield Line(line, source, number)
        return
    items: Iterable[Any] = [text] if is_nltk(text) else text
    for number, item in enumerate(items, 1):
        if isinstance(item, os.PathLike):
            yield from located_lines(os.fspath(item), encoding)
        elif isinstance(item, Located | Line):
            yield Line(*item)
        else:
            yield Line(item, "<sentences>", number)


def check_sentences(sentences: Sequence[Words], text: TextSource | None) -> None:
    """Raise if what was read from `text` is nothing, or trees."""
    if not any(sentences):
        raise FewparseError(f"{_name(text)}: there are no sentences in it")
    are_trees = [w[0][0] == "(" and "".join(w[-2:]).endswith("))") for w in sentences if w]
    if fmean(are_trees) > 0.5:
        raise FewparseError(
            f"{_name(text)} holds trees, not plain sentences. "
            "`fewparse convert --to text` writes their words"
        )


def _name(text: TextSource | None) -> str:
    if isinstance(text, str | os.PathLike):
        return os.fspath(text)
    items = text if isinstance(text, list | tuple) else ()
    files = [os.fspath(item) for item in items if isinstance(item, os.PathLike)]
    files += dict.fromkeys(item.source for item in items if isinstance(item, Line))
    return ", ".join(files[:3]) or "the text"


def read_constraints(
    files: Iterable[PathLike], notation: str | None, encoding: str
) -> Iterator[Located]:
    """Stream trees whose spans are all to be required, whether or not they are marked partial."""
    for located in TreeReader(notation, encoding, allow_partial=True).locate(files):
        yield located._replace(tree=located.tree.constrained())


def check_text(
    files: Iterable[PathLike], tokenizer: Tokenizer | None, encoding: str, limit: int
) -> int | None:
    """Find bad lines in seconds, not hours into a job. Return the count of lines, or None for pipes."""
    total: int | None = 0
    for path in files:
        if path == STANDARD_STREAM or not Path(path).is_file():
            total = None
            continue
        number = 0
        for number, line in enumerate(read_lines(path, encoding), 1):
            if len(line) > limit:
                located_words(line, tokenizer, limit, source=source_name(path), line=number)
        total = None if total is None else total + number
    return total


def located_words(
    sentence: Sentence,
    tokenizer: Tokenizer | None,
    limit: int = MOST_TOKENS,
    *,
    source: str,
    line: int,
) -> Tree:
    """`to_words`, with the place in its errors."""
    try:
        return to_words(sentence, tokenizer, limit)
    except FewparseError as error:
        raise InputError(source, line, str(error)) from None
