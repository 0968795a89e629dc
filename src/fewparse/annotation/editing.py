"""What each edit does to a sentence. Nothing here is stored or served."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import split_tokens
from fewparse.formats.jsonl import from_row, to_row
from fewparse.text.sentences import to_words
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Bracket, Span, Tree

if TYPE_CHECKING:
    from fewparse.models.span.model import SpanModel

_REMEMBERED_SENTENCES = 16


@dataclass(frozen=True)
class Draft:
    """The user's `decisions`, as a partial tree, and the `tree` that is shown."""

    decisions: Tree
    tree: Tree
    by_hand: bool = False
    """Whether the tree is the user's throughout, so that no parser may change it."""

    def to_json(self) -> dict[str, Any]:
        return {
            "decisions": to_row(self.decisions),
            "tree": to_row(self.tree),
            "by_hand": self.by_hand,
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Draft:
        return cls(from_row(values["decisions"]), from_row(values["tree"]), values["by_hand"])

    @classmethod
    def of(cls, tree: Tree) -> Draft:
        """A finished tree, opened again."""
        return cls(tree.constrained(), replace(tree, probabilities=None), by_hand=True)


class Completer:
    """Parses around decisions. The network runs once for a sentence, and edits reuse its scores."""

    def __init__(self, model: SpanModel | None = None) -> None:
        self.model = model
        if model is not None:
            # A cached method would make a cycle, which keeps a replaced model in memory.
            self._score = lru_cache(_REMEMBERED_SENTENCES)(lambda words: model.score([words]))

    def __call__(self, decisions: Tree, *, by_hand: bool = False) -> Draft:
        if self.model is None or by_hand:
            whole = (0, len(decisions))
            needs_root = not (by_hand or decisions.has_root or whole in decisions.forbidden)
            spans = (Span(*whole),) * needs_root + decisions.spans
            tags = decisions.tags if set(decisions.tags or ()) - {MISSING_TAG} else None
            return Draft(decisions, Tree(decisions.words, spans, tags), by_hand)
        import torch

        with torch.no_grad():
            tree = self.model.decode(self._score(decisions.words), [decisions])[0]
        return Draft(decisions, tree)


def add(draft: Draft, start: int, end: int, label: str) -> Tree:
    """Require a bracket. Over an existing one, it makes a unary chain."""
    below = [name for name in chains(draft.tree).get((start, end), ()) if name or not label]
    return _decide(draft, start, end, [label, *below] if label else below or [""])


def remove(draft: Draft, index: int) -> Tree:
    """Take a shown bracket away, and keep the parser from putting it back."""
    start, end, _ = _shown(draft, index)
    spans = enumerate(draft.tree.spans)
    return _decide(
        draft, start, end, [s.label for i, s in spans if s[:2] == (start, end) and i != index]
    )


def relabel(draft: Draft, index: int, label: str | None) -> Tree:
    """Require a shown bracket, with a new label or else with its own."""
    start, end, own = _shown(draft, index)
    chain = [(i, span.label) for i, span in enumerate(draft.tree.spans) if span[:2] == (start, end)]
    new = own if label is None else label
    return _decide(draft, start, end, [new if i == index else name for i, name in chain])


def retag(draft: Draft, word: int, tag: str) -> Tree:
    decisions = draft.decisions
    _check_words(decisions, word, word + 1)
    tags = list(decisions.tags or [MISSING_TAG] * len(decisions))
    tags[word] = tag or MISSING_TAG
    return replace(decisions, tags=Tree.from_spans(decisions.words, (), tags).tags)


def respell(draft: Draft, start: int, end: int, text: str) -> Tree:
    """Cut the words `start:end` anew, at the spaces of `text`. That splits and joins tokens.

    A bracket with an edge among them is dropped, unless it lies on their outer edges.
    """
    old = draft.decisions
    _check_words(old, start, end)
    pieces = split_tokens(text)
    if "".join(pieces) != "".join(old.words[start:end]):
        raise FewparseError("only spaces can be added or taken away")
    growth = len(pieces) - (end - start)

    def moved(spans: list[Bracket]) -> list[Bracket]:
        return [
            (s + growth * (s >= end), e + growth * (e >= end), label)
            for s, e, label in spans
            if not (start < s < end or start < e < end)
        ]

    words = to_words([*old.words[:start], *pieces, *old.words[end:]], None).words
    tags = old.tags and (*old.tags[:start], *[old.tags[start]] * len(pieces), *old.tags[end:])
    forbidden = [span[:2] for span in moved([(s, e, "") for s, e in old.forbidden])]
    return Tree(words, tags=tags).constrained(moved(list(old.spans)), forbidden)


def _decide(draft: Draft, start: int, end: int, labels: list[str]) -> Tree:
    """The latest decision wins over earlier ones that contradict it. No labels means no bracket."""
    old = draft.decisions
    _check_words(old, start, end)

    def stays(span: Span) -> bool:
        crosses = span.start < start < span.end < end or start < span.start < end < span.end
        return span[:2] != (start, end) and not (labels and crosses)

    spans = [*filter(stays, old.spans), *(Span(start, end, label) for label in labels)]
    forbidden = {*old.forbidden, (start, end)} - ({(start, end)} if labels else set())
    return Tree(old.words, tags=old.tags).constrained(spans, forbidden)


def _shown(draft: Draft, index: int) -> Span:
    if not 0 <= index < len(draft.tree.spans):
        raise FewparseError("there is no such bracket")
    return draft.tree.spans[index]


def _check_words(tree: Tree, start: int, end: int) -> None:
    if not 0 <= start < end <= len(tree):
        raise FewparseError(f"span {start}-{end} does not fit {len(tree)} words")
