"""Sentences of `word/TAG` tokens, one on each line."""

from __future__ import annotations

from fewparse._support.files import split_tokens
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.tree import Tree


def split_tag(token: str) -> tuple[str, str]:
    """The tag follows the last slash. A token without one has the tag that stands for none.

    >>> [split_tag(token) for token in ("1/2/CD", "//SYM", "/", "ferry")]
    [('1/2', 'CD'), ('/', 'SYM'), ('/', 'XX'), ('ferry', 'XX')]
    """
    word, _, tag = token.rpartition("/")
    return (word, tag) if word and tag else (token, MISSING_TAG)


def tagged_sentence(line: str) -> Tree:
    """A tree without phrases."""
    pairs = list(map(split_tag, split_tokens(line)))
    return Tree(tuple(word for word, _ in pairs), tags=tuple(tag for _, tag in pairs) or None)
