"""Changes to a skeleton's shape. Each returns a new one, to which `carry` can move the layers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, compress, groupby
from typing import Literal

from fewparse._support.errors import FewparseError
from fewparse.trees.tree import Bracket, Span, Tree, in_preorder, make_span

CHAIN_SEPARATOR = "+"


def spans_over_kept(spans: Sequence[Bracket], keep: Sequence[bool]) -> list[Bracket]:
    """Renumber spans over the words where `keep` is true, leaving out those that get empty."""
    return moved(spans, list(accumulate(keep, initial=0)))


def moved(spans: Sequence[Bracket], position: Sequence[int]) -> list[Bracket]:
    """Spans with each edge at its new `position`, leaving out those that get empty."""
    return [
        (left, right, label)
        for start, end, label in spans
        if (left := position[start]) < (right := position[end])
    ]


def keep_words(tree: Tree, keep: Sequence[bool]) -> Tree:
    """Delete the words where `keep` is false, and the phrases that this leaves empty."""
    probabilities = tree.probabilities and tuple(
        probability
        for probability, span in zip(tree.probabilities, tree.spans, strict=True)
        if any(keep[span.start : span.end])
    )
    return Tree(
        tuple(compress(tree.words, keep)),
        tuple(map(make_span, spans_over_kept(tree.spans, keep))),
        tree.tags and tuple(compress(tree.tags, keep)),
        probabilities,
        tree.offsets and tuple(compress(tree.offsets, keep)),
        tree.partial,
        # Once words are gone from its edges, a forbidden span could be a phrase after all.
        tuple(
            span[:2]
            for span in spans_over_kept(
                [(s, e, "") for s, e in tree.forbidden if all(keep[max(0, s - 1) : e + 1])], keep
            )
        ),
    )


def chains(tree: Tree) -> dict[tuple[int, int], tuple[str, ...]]:
    """The labels over each `(start, end)`, outermost first."""
    return {
        (start, end): tuple(span.label for span in chain)
        for (start, end), chain in groupby(tree.spans, key=lambda span: (span.start, span.end))
    }


def collapse_unaries(tree: Tree) -> Tree:
    """Make each unary chain one phrase, labelled like `S+VP`."""
    spans = tuple(
        Span(start, end, CHAIN_SEPARATOR.join(filter(None, labels)))
        for (start, end), labels in chains(tree).items()
    )
    if tree.probabilities is None:
        return replace(tree, spans=spans)
    known = {span[:2]: value for span, value in zip(tree.spans, tree.probabilities, strict=True)}
    return replace(tree, spans=spans, probabilities=tuple(known[span[:2]] for span in spans))


def drop_labels(tree: Tree) -> Tree:
    """Make every phrase a plain bracket. Tags and unary chains stay."""
    return replace(tree, spans=tuple(Span(start, end) for start, end, _ in tree.spans))


def bare_brackets(tree: Tree) -> Tree:
    """All that an unsupervised parser is tuned on: no labels, tags or unary chains."""
    return Tree(tree.words, tuple(Span(start, end) for start, end in chains(tree)))


def binarize(tree: Tree, direction: Literal["left", "right"] = "right") -> Tree:
    """Add phrases, labelled like `@NP`, until none has more than two children."""
    if tree.partial:
        raise FewparseError("a partial tree cannot be binarised, since it leaves phrases open")
    added: list[Span] = []
    # Each open phrase, with the positions at which its children start.
    stack: list[tuple[Span, list[int]]] = [
        (Span(0, len(tree), "TOP" if tree.is_labeled else ""), [])
    ]

    def close() -> None:
        (start, end, label), child_starts = stack.pop()
        label = label and f"@{label}"
        if direction == "right":
            added.extend(Span(child, end, label) for child in child_starts[1:-1])
        else:
            added.extend(Span(start, child, label) for child in child_starts[2:])

    for position, opened, closed in tree.walk():
        for index in opened:
            stack[-1][1].append(position)
            stack.append((tree.spans[index], []))
        stack[-1][1].append(position)
        for _ in range(closed):
            close()
    close()
    return replace(tree, spans=in_preorder([*tree.spans, *added]), probabilities=None)
