"""Reducing a treebank's trees to words, tags and phrases."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

from fewparse.formats.brackets.reader import RawTree
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, WRAPPERS, is_punctuation
from fewparse.trees.transforms import keep_words, spans_over_kept
from fewparse.trees.tree import Bracket, Span, Tree, in_preorder, make_span

EMPTY_ELEMENT = "-NONE-"
ANNOTATION_NODES = frozenset({"ID", "CODE", "META"})
_PLACEHOLDER_TAGS = frozenset({MISSING_TAG, "_"})

_FUNCTION_TAGS = re.compile(r"(?<=.)[-=;].*")
_INDEX = re.compile(r"(?<=.)([-=]\d+)+$")
_HISTORICAL_CLAUSE = re.compile(r"IP-(MAT|SUB|INF|IMP|EMB|REL|SMC)")
_HISTORICAL_EMPTY = re.compile(r"\*.*|0(-\d+)?")
_TAKES_ZERO_OR_STAR = re.compile(r"(NUM|CD|SYM|PU|NFP|LS|FW)\b")
_DASH_MARKUP = re.compile(r"<dash/?>")


@dataclass(frozen=True)
class LeafStyle:
    """What a file's leaves mean, beyond Penn Treebank usage."""

    historical: bool = False
    """Empty elements have no `-NONE-` over them, and `$` marks where a word was split."""
    lemmas: bool = False
    """Leaves are `word-lemma`."""

    @classmethod
    def of(cls, sample: Sequence[RawTree]) -> LeafStyle:
        """Recognise the Penn historical corpora and their relatives."""
        leaves = [leaf for tree in sample for leaf in zip(tree.tags, tree.words, strict=False)]
        labels = {label for tree in sample for _, _, label in tree.brackets}
        has_ids = any(
            tags[-1:] == ["ID"] and (0, len(words), "") in spans for words, spans, tags in sample
        )
        if not leaves or any(tag == EMPTY_ELEMENT for tag, _ in leaves):
            return cls()
        if not has_ids and not any(map(_HISTORICAL_CLAUSE.match, labels)):
            return cls()
        words = [
            word
            for tag, word in leaves
            if tag not in ANNOTATION_NODES and not _is_empty(tag, word) and not is_punctuation(word)
        ]
        with_lemma = sum("-" in word[1:-1] for word in words)
        # One hyphenated word proves nothing, but a leaf such as `.-.` does.
        is_sure = with_lemma > 1 or any(word[1:] == f"-{word[0]}" != "--" for _, word in leaves)
        return cls(historical=True, lemmas=is_sure and with_lemma >= 0.8 * len(words))


class _Names(dict[str, str]):
    """Maps a label to its clean form, computing each once."""

    def __init__(self, *, keep_function_tags: bool, keep_indices: bool) -> None:
        self._keep_function_tags, self._keep_indices = keep_function_tags, keep_indices

    def __missing__(self, label: str) -> str:
        if not self._keep_function_tags:
            self[label] = base_label(label)
        else:
            self[label] = label if self._keep_indices else _INDEX.sub("", label)
        return self[label]


class Cleaner:
    """Removes wrappers, `ID`, `CODE` and `META` nodes, empty elements and function tags."""

    def __init__(
        self,
        style: LeafStyle,
        *,
        keep_function_tags: bool = False,
        keep_traces: bool = False,
    ) -> None:
        self._style, self._keep_traces = style, keep_traces
        self._names = _Names(keep_function_tags=keep_function_tags, keep_indices=keep_traces)
        self._removed = ANNOTATION_NODES | (set() if keep_traces else {EMPTY_ELEMENT})

    def __call__(self, tree: RawTree) -> Tree:
        """Clean a tree. The result has no words if the tree was all annotation."""
        words, brackets, tags = self._in_penn_style(tree) if self._style.historical else tree
        if keep := self._words_to_keep(len(words), brackets, tags):
            words, tags = list(compress(words, keep)), list(compress(tags, keep))
            brackets = spans_over_kept(brackets, keep)
        names = self._names
        inner = brackets[_count_wrappers(brackets, len(words), WRAPPERS) :]
        spans = [make_span((start, end, names[label])) for start, end, label in inner if label]
        partial = bool(spans) and spans[0] == (0, len(words), PARTIAL)
        known_spans = _without_placeholders(spans[partial:], partial)
        return Tree(tuple(words), known_spans, _known(tags), partial=partial)

    def of_tree(self, tree: Tree) -> Tree:
        """Clean a `Tree`, in which an empty label is no wrapper and probabilities must stay."""
        if keep := self._words_to_keep(len(tree), tree.spans, tree.tags or ()):
            tree = keep_words(tree, keep)
        first = _count_wrappers(tree.spans, len(tree), WRAPPERS - {""})
        spans = [make_span((s, e, self._names[label])) for s, e, label in tree.spans[first:]]
        return replace(
            tree,
            spans=_without_placeholders(spans, tree.partial),
            tags=_known(tree.tags or ()),
            probabilities=(tree.probabilities or ())[first:] or None,
        )

    def _words_to_keep(
        self, length: int, brackets: Sequence[Bracket], tags: Sequence[str]
    ) -> list[bool] | None:
        """None if all of them."""
        removed = self._removed
        removed_phrases = [bracket for bracket in brackets if bracket[2] in removed]
        if not removed_phrases and removed.isdisjoint(tags):
            return None
        keep = [tag not in removed for tag in tags] or [True] * length
        for start, end, _ in removed_phrases:
            keep[start:end] = [False] * (end - start)
        return keep

    def _in_penn_style(self, tree: RawTree) -> RawTree:
        has_splits = any(word[:1] == "$" and word[1:2].isalpha() for word in tree.words)
        leaves = [
            _historical_leaf(tag, word, self._style.lemmas, has_splits)
            for tag, word in zip(tree.tags, tree.words, strict=True)
        ]
        words, tags = [leaf[0] for leaf in leaves], [leaf[1] for leaf in leaves]
        if not self._keep_traces:
            return RawTree(words, tree.brackets, tags)
        # `(NP *T*)` becomes `(NP (-NONE- *T*))`, which any reader knows for an empty element.
        empty = [(i, i + 1, tree.tags[i]) for i, tag in enumerate(tags) if tag == EMPTY_ELEMENT]
        return RawTree(words, list(in_preorder([*tree.brackets, *empty])), tags)


_TRACE_CLEANER = Cleaner(LeafStyle(), keep_function_tags=True)


def without_traces(tree: Tree) -> Tree:
    """A tree that was read with its empty elements, as if it had been read without."""
    return _TRACE_CLEANER.of_tree(tree)


def _known(tags: Sequence[str]) -> tuple[str, ...] | None:
    return None if _PLACEHOLDER_TAGS.issuperset(tags) else tuple(tags)


def _without_placeholders(spans: list[Span], partial: bool) -> tuple[Span, ...]:
    """Among other labels in a complete tree, the placeholder is somebody's label."""
    if partial or all(span.label == MISSING_LABEL for span in spans):
        return tuple([make_span((s, e, name * (name != MISSING_LABEL))) for s, e, name in spans])
    return tuple(spans)


def _count_wrappers(brackets: Sequence[Bracket], length: int, wrappers: frozenset[str]) -> int:
    """Deeper in a tree, `TOP` or `S1` is somebody's label."""
    count = 0
    while (
        count < len(brackets)
        and brackets[count][2] in wrappers
        and brackets[count][:2] == (0, length)
    ):
        count += 1
    return count


def base_label(label: str) -> str:
    """A phrase label without function tags and indices.

    >>> [base_label(label) for label in ["NP-SBJ-1", "NP=2", "NP;*SBJ*", "-NONE-"]]
    ['NP', 'NP', 'NP', '-NONE-']
    """
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def _is_empty(tag: str, word: str) -> bool:
    return bool(_HISTORICAL_EMPTY.fullmatch(word)) and not _TAKES_ZERO_OR_STAR.match(tag)


@lru_cache(maxsize=1 << 16)
def _historical_leaf(tag: str, word: str, has_lemma: bool, has_splits: bool) -> tuple[str, str]:
    if tag in ANNOTATION_NODES:
        return word, tag
    if _is_empty(tag, word):
        return word, EMPTY_ELEMENT
    if has_lemma:
        word = _without_lemma(word)
    word = _DASH_MARKUP.sub("-", word)
    if has_splits and any(letter.isalpha() for letter in word):
        word = word.strip("$")
    return word, _INDEX.sub("", tag)


def _without_lemma(leaf: str) -> str:
    """Cut at the middle hyphen, since a word and its lemma mostly have equally many."""
    hyphens = [index for index in range(1, len(leaf) - 1) if leaf[index] == "-"]
    return leaf[: hyphens[(len(hyphens) - 1) // 2]] if hyphens else leaf
