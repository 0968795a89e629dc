"""Reducing a treebank's trees to words, tags and phrases."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress

from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, WRAPPERS, is_punctuation
from fewparse.trees.tree import Span, Tree, in_preorder, make_span

EMPTY_ELEMENT = "-NONE-"
_ANNOTATION_NODES = frozenset({"ID", "CODE", "META"})
_PLACEHOLDER_TAGS = frozenset({MISSING_TAG, "_"})

_FUNCTION_TAGS = re.compile(r"(?<=.)[-=;].*")
_INDEX = re.compile(r"(?<=.)([-=]\d+)+$")
_HISTORICAL_CLAUSE = re.compile(r"IP-(MAT|SUB|INF|IMP|EMB|REL|SMC)")
_HISTORICAL_EMPTY = re.compile(r"\*.*|0(-\d+)?")
_TAKES_ZERO_OR_STAR = re.compile(r"(NUM|CD|SYM|PU|NFP|LS|FW)\b")
_DASH_MARKUP = re.compile(r"<dash/?>")


@dataclass(frozen=True)
class Conventions:
    """What a file's leaves mean, beyond Penn Treebank usage."""

    historical: bool = False
    """Empty elements have no `-NONE-` over them, and `$` marks where a word was split."""
    lemmas: bool = False
    """Leaves are `word-lemma`."""

    @classmethod
    def of(cls, sample: Sequence[Tree]) -> Conventions:
        """Recognise the Penn historical corpora and their relatives from uncleaned trees."""
        tags = {tag for tree in sample for tag in tree.tags or ()}
        labels = {span.label for tree in sample for span in tree.spans}
        has_ids = any(
            t.tags and t.tags[-1] == "ID" and t.spans[:1] == (Span(0, len(t)),) for t in sample
        )
        if not tags or EMPTY_ELEMENT in tags:
            return cls()
        if not has_ids and not any(map(_HISTORICAL_CLAUSE.match, labels)):
            return cls()
        words = [
            word
            for tree in sample
            for tag, word in zip(tree.tags or (), tree.words, strict=True)
            if tag not in _ANNOTATION_NODES
            and not _is_empty(tag, word)
            and not is_punctuation(word)
        ]
        with_lemma = sum("-" in word[1:-1] for word in words)
        return cls(historical=True, lemmas=with_lemma > 0.8 * len(words) and with_lemma > 1)


class _Names(dict[str, str | None]):
    """Maps a label to its clean form, or to None for a wrapper. Computes each once."""

    def __init__(self, *, keep_function_tags: bool, keep_indices: bool) -> None:
        self._keep_function_tags, self._keep_indices = keep_function_tags, keep_indices

    def __missing__(self, label: str) -> str | None:
        if not self._keep_function_tags:
            name = base_label(label)
        else:
            name = label if self._keep_indices else _INDEX.sub("", label)
        self[label] = None if label in WRAPPERS else name
        return self[label]


class Cleaner:
    """Removes wrappers, `ID`, `CODE` and `META` nodes, empty elements and function tags."""

    def __init__(
        self,
        conventions: Conventions,
        *,
        keep_function_tags: bool = False,
        keep_traces: bool = False,
    ) -> None:
        self._conventions, self._keep_traces = conventions, keep_traces
        self._names = _Names(keep_function_tags=keep_function_tags, keep_indices=keep_traces)
        self._removed = _ANNOTATION_NODES | (set() if keep_traces else {EMPTY_ELEMENT})

    def __call__(self, tree: Tree) -> Tree:
        """Clean a tree as written. The result has no words if the tree was all annotation."""
        words, tags, names = tree.words, tree.tags, self._names
        if self._conventions.historical and tags is not None:
            tree = self._in_penn_style(tree, tags)
            words, tags = tree.words, tree.tags
        keep = self._words_to_keep(tree)
        position: Sequence[int] = range(len(words) + 1)
        if keep is not None:
            position = [0, *accumulate(keep)]
            words, tags = tuple(compress(words, keep)), tags and tuple(compress(tags, keep))
        spans = [
            make_span((position[start], position[end], name))
            for start, end, label in tree.spans
            if (name := names[label]) is not None and position[start] < position[end]
        ]
        if spans and all(span.label == MISSING_LABEL for span in spans):
            spans = [Span(start, end) for start, end, _ in spans]
        if tags is not None and _PLACEHOLDER_TAGS.issuperset(tags):
            tags = None
        return Tree(words, tuple(spans), tags)

    def _words_to_keep(self, tree: Tree) -> list[bool] | None:
        removed, tags = self._removed, tree.tags
        removed_spans = [span for span in tree.spans if span[2] in removed]
        if not removed_spans and removed.isdisjoint(tags or ()):
            return None
        keep = [True] * len(tree) if tags is None else [tag not in removed for tag in tags]
        for start, end, _ in removed_spans:
            keep[start:end] = [False] * (end - start)
        return keep

    def _in_penn_style(self, tree: Tree, tags: tuple[str, ...]) -> Tree:
        leaves = [
            _historical_leaf(tag, word, self._conventions.lemmas, self._keep_traces)
            for tag, word in zip(tags, tree.words, strict=True)
        ]
        spans = tree.spans
        if self._keep_traces:
            # `(NP *T*)` becomes `(NP (-NONE- *T*))`, which any reader knows for an empty element.
            empty = [
                Span(i, i + 1, tags[i]) for i, leaf in enumerate(leaves) if leaf[1] == EMPTY_ELEMENT
            ]
            spans = in_preorder([*spans, *empty])
        return Tree(tuple([leaf[0] for leaf in leaves]), spans, tuple([leaf[1] for leaf in leaves]))


_TRACE_CLEANER = Cleaner(Conventions(), keep_function_tags=True)


def without_traces(tree: Tree) -> Tree:
    """A tree that was read with its empty elements, as if it had been read without."""
    return _TRACE_CLEANER(tree)


def base_label(label: str) -> str:
    """A phrase label without function tags and indices.

    >>> [base_label(label) for label in ["NP-SBJ-1", "NP=2", "NP;*SBJ*", "-NONE-"]]
    ['NP', 'NP', 'NP', '-NONE-']
    """
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def _is_empty(tag: str, word: str) -> bool:
    return bool(_HISTORICAL_EMPTY.fullmatch(word)) and not _TAKES_ZERO_OR_STAR.match(tag)


@lru_cache(maxsize=1 << 16)
def _historical_leaf(tag: str, word: str, has_lemma: bool, keep_traces: bool) -> tuple[str, str]:
    if tag in _ANNOTATION_NODES:
        return word, tag
    if _is_empty(tag, word):
        return word, EMPTY_ELEMENT
    if has_lemma:
        word = _without_lemma(word)
    word = _DASH_MARKUP.sub("-", word)
    if any(letter.isalpha() for letter in word):
        word = word.strip("$")
    return word, (tag if keep_traces else _INDEX.sub("", tag))


def _without_lemma(leaf: str) -> str:
    """Cut at the middle hyphen, since a word and its lemma mostly have equally many."""
    hyphens = [index for index in range(1, len(leaf) - 1) if leaf[index] == "-"]
    return leaf[: hyphens[(len(hyphens) - 1) // 2]] if hyphens else leaf
