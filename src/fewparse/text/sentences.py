"""A sentence as it was given, and its words."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import TOKEN, PathLike, split_tokens
from fewparse.formats.nltk_trees import as_tree, is_nltk
from fewparse.formats.reading import Located
from fewparse.text.running_text import MOST_CHARACTERS, unwrapped
from fewparse.text.tokenizer import Tokenizer
from fewparse.trees.tree import Tree

MOST_TOKENS = 2_000

Words = tuple[str, ...]
Sentence = str | Sequence[str] | Tree
"""A line of text, its tokens, or a tree whose words are wanted."""


class Passage(NamedTuple):
    """One sentence of the input with its place, or the `problem` of what should have been one."""

    sentence: Sentence
    source: str
    line: int
    id: Any = None
    start: int | None = None
    """Its offset in its document, if it is a sentence of running text."""
    is_first: bool = True
    """Whether it begins a document. A line is a document by itself."""
    text: str | None = None
    """What the offsets of a tree index, if it has some."""
    original: Sentence | None = None
    """What a tree of words was made from: a line with tags, some lines of CoNLL-U, or a tree."""
    problem: str | None = None

    @property
    def name(self) -> Any:
        """The id of its document or, failing that, its place."""
        return f"{self.source}:{self.line}" if self.id is None else self.id

    @property
    def as_given(self) -> Sentence:
        """The sentence in a form that can be read again."""
        if isinstance(self.sentence, str) and self.start is not None:
            return unwrapped(self.sentence)
        return self.sentence if self.original is None else self.original

    @property
    def error(self) -> InputError | None:
        if self.problem is None:
            return None
        # A row's number says little about which document is meant.
        is_row = self.id is not None and self.id != self.source.replace(os.sep, "/")
        return InputError(
            self.source,
            self.line,
            f"{self.problem} (id {self.id!r:.80})" if is_row else self.problem,
        )

    def tokenized(self, tokenizer: Tokenizer | None, limit: int) -> tuple[Passage, Tree]:
        """What a parser is given. If that is impossible, it has no words, and this has a problem."""
        try:
            if self.problem is not None:
                return self, Tree(())
            if isinstance(self.sentence, Tree):
                return self, checked(self.sentence, limit)
            if isinstance(self.sentence, str) and self.start is not None:
                return self, checked(_running_words(self.sentence, self.start, tokenizer), limit)
            return self, to_words(self.sentence, tokenizer, limit)
        except FewparseError as error:
            is_line = isinstance(self.sentence, str) and self.start is None
            advice = ". Put one sentence on each line" if is_line else ""
            return self._replace(problem=f"{error}{advice}"), Tree(())


TextSource = (
    PathLike | Iterable[Sentence | Mapping[str, Any] | os.PathLike[str] | Located | Passage]
)
"""A file, folder or glob, or a list.

In a list, a string is a sentence, a `Path` is a file, and a mapping is a document with its id.
"""


def to_words(sentence: Sentence, tokenizer: Tokenizer | None, limit: int = MOST_TOKENS) -> Tree:
    """A tree of words alone, or a partial one. Without a tokenizer, ASCII whitespace splits."""
    if isinstance(sentence, Tree) or is_nltk(sentence):
        tree = without_answers(as_tree(sentence))
    elif not isinstance(sentence, str):
        tree = Tree.from_spans(sentence)
    elif tokenizer is None:
        tree = Tree(tuple(split_tokens(_within_limit(sentence))))
    else:
        offsets = tuple(tokenizer(_within_limit(sentence)))
        tree = Tree(tuple(sentence[start:end] for start, end in offsets), offsets=offsets)
    return checked(tree, limit)


def without_answers(tree: Tree) -> Tree:
    """A complete tree counts for its words alone: its tags would flatter a score."""
    return tree if tree.partial else Tree(tree.words, offsets=tree.offsets)


def _running_words(text: str, start: int, tokenizer: Tokenizer | None) -> Tree:
    if tokenizer is None:
        offsets = [token.span() for token in TOKEN.finditer(_within_limit(text))]
    else:
        offsets = tokenizer(unwrapped(_within_limit(text), keep_length=True))
    words = [text[first:last] for first, last in offsets]
    if "\n" in text or "\r" in text:
        words = ["".join(split_tokens(word)) for word in words]
    return Tree(tuple(words), offsets=tuple((start + a, start + b) for a, b in offsets))


def checked(tree: Tree, limit: int = MOST_TOKENS) -> Tree:
    """Raise if a sentence is too long to parse."""
    if tree.words and (longest := max(map(len, tree.words))) > MOST_CHARACTERS:
        raise FewparseError(
            f"a token has {longest:,} characters, and the limit is {MOST_CHARACTERS:,}"
        )
    if len(tree) > limit:
        raise FewparseError(f"this sentence has {len(tree):,} tokens, and the limit is {limit:,}")
    return tree


def _within_limit(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise FewparseError(
            f"this sentence has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}"
        )
    return text
