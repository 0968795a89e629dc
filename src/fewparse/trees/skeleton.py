"""The one projection from a whole tree to the words, tags and phrases that parsers learn."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, compress
from operator import attrgetter
from typing import Literal

from fewparse._support.memo import Memo
from fewparse.trees.crossing import uncrossed
from fewparse.trees.dialects import PENN
from fewparse.trees.dialects.dialect import Dialect, Leaf
from fewparse.trees.markup import Bracket, Markup, Style, Written
from fewparse.trees.symbols import (
    EMPTY_ELEMENT,
    MISSING_LABEL,
    MISSING_TAG,
    PARTIAL,
    USUAL_PHRASE_LABEL,
    WRAPPERS,
    escape,
)
from fewparse.trees.transforms import keep_words, spans_over_kept
from fewparse.trees.tree import Span, Tree, make_span, marked_up, walk

_PLACEHOLDER_TAGS = frozenset({MISSING_TAG, "_", ""})
_SPECIAL_LABELS = WRAPPERS | {PARTIAL, MISSING_LABEL, EMPTY_ELEMENT, *PENN.headers}
_TAG, _IS_WORD = attrgetter("tag"), attrgetter("is_word")


def project(written: Written, style: Style, markup: Markup | None = None) -> Tree:
    """Leave out wrappers, notes, empty elements, function tags and indices, and raise crossings.

    The result has the given `markup`, and no words if the tree had none.
    """
    leaves, brackets = uncrossed(written)[0]
    words, tags, are_words, *_ = zip(*leaves, strict=False)
    if style.notation.first == "word":
        return marked_up(markup, words, tuple(map(make_span, brackets)))
    if not all(are_words):
        words, tags = tuple(compress(words, are_words)), tuple(compress(tags, are_words))
        brackets = spans_over_kept(brackets, are_words)
    first, partial = count_wrappers(brackets, len(words))
    spans = tuple(filter(None, map(_span_maker(style.dialect), brackets[first:])))
    if partial or (spans and spans[0].label == MISSING_LABEL):
        spans = _without_placeholders(spans, partial)
    known_tags = None if _PLACEHOLDER_TAGS.issuperset(tags) else tags
    return marked_up(markup, words, spans, known_tags, None, None, partial)


@lru_cache(maxsize=8)
def _span_maker(dialect: Dialect) -> Callable[[Bracket], Span | None]:
    """The same brackets recur in many trees, which can share their spans."""

    def span(bracket: Bracket) -> Span | None:
        start, end, label = bracket
        return make_span((start, end, dialect.category(label))) if label else None

    return Memo(span).__getitem__


def count_wrappers(brackets: Iterable[Bracket], length: int) -> tuple[int, bool]:
    """How many there are, and whether the last is `PARTIAL`. Deeper, `TOP` is somebody's label."""
    count = 0
    for start, end, label in brackets:
        if end - start < length or not (label in WRAPPERS or label == PARTIAL):
            break
        count += 1
        if label == PARTIAL:
            return count, True
    return count, False


def _without_placeholders(spans: tuple[Span, ...], partial: bool) -> tuple[Span, ...]:
    """Among other labels in a complete tree, the placeholder is somebody's label."""
    if partial or all(span.label == MISSING_LABEL for span in spans):
        return tuple([Span(s, e, "" if name == MISSING_LABEL else name) for s, e, name in spans])
    return spans


def words_before(written: Written) -> list[int]:
    """How many words come before each leaf, and in all."""
    return list(accumulate(map(_IS_WORD, written.leaves), initial=0))


def roles(written: Written, style: Style) -> tuple[list[int], list[int]]:
    """Which brackets of a continuous tree are its wrappers, and which are its skeleton's spans."""
    brackets = written.brackets
    if style.notation.first == "word":
        return [], list(range(len(brackets)))
    before = words_before(written)
    kept = [index for index, (s, e, _) in enumerate(brackets) if before[s] < before[e]]
    over_words = ((before[s], before[e], label) for s, e, label in map(brackets.__getitem__, kept))
    first, _ = count_wrappers(over_words, before[-1])
    return kept[:first], [index for index in kept[first:] if brackets[index][2]]


def in_context(leaves: list[Leaf], brackets: Sequence[Bracket], dialect: Dialect) -> None:
    """Set aside what is no word because of the nodes above it."""
    reached = 0
    for start, end, label in brackets:
        if end > reached and (label == EMPTY_ELEMENT or dialect.is_note(label)):
            kind: Literal["empty", "note"] = "empty" if label == EMPTY_ELEMENT else "note"
            leaves[start:end], reached = [leaf.set_aside(kind) for leaf in leaves[start:end]], end
    for start, end in _headers(leaves, brackets, dialect):
        leaves[start:end] = [leaf.set_aside("note") for leaf in leaves[start:end]]
    if (dialect.empty or dialect.note_words) and not all(map(_TAG, leaves)):
        _set_bare_leaves_aside(leaves, brackets, dialect)


def _headers(
    leaves: list[Leaf], brackets: Sequence[Bracket], dialect: Dialect
) -> list[tuple[int, int]]:
    """They stand beside the sentence, directly under the wrapper, and have no phrases in them."""
    wrappers, _ = count_wrappers(brackets, len(leaves))
    found, reached = [], 0
    for start, end, label in brackets[wrappers:] if wrappers else ():
        if start >= reached and label in dialect.headers:
            inside = (name for left, _, name in brackets if start <= left < end)
            is_beside = any(map(_IS_WORD, leaves[:start] + leaves[end:]))
            if is_beside and not any(map(USUAL_PHRASE_LABEL.fullmatch, inside)):
                found.append((start, end))
        reached = max(reached, end)
    return found


def _set_bare_leaves_aside(
    leaves: list[Leaf], brackets: Sequence[Bracket], dialect: Dialect
) -> None:
    above: list[str] = []
    for position, opened, closed in walk(len(leaves), brackets):
        above += [brackets[index][2] for index in opened]
        leaf = leaves[position]
        if leaf.is_word and not leaf.tag and above:
            if dialect.is_note_word(above[-1], leaf.written):
                leaves[position] = leaf.set_aside("note")
            elif dialect.is_empty(above[-1], leaf.written):
                leaves[position] = leaf.set_aside("empty")._replace(word=leaf.written)
        del above[len(above) - closed :]


def clean(tree: Tree) -> Tree:
    """A tree from Python or from a model, as it would be after a trip through a file."""
    if tree.markup is not None or not tree.words or _is_clean(tree):
        return tree
    tags = tree.tags or [MISSING_TAG] * len(tree)
    leaves = [PENN.leaf(tag, escape(word)) for word, tag in zip(tree.words, tags, strict=True)]
    brackets = [(start, end, label or MISSING_LABEL) for start, end, label in tree.spans]
    if not (brackets and brackets[0][2] in WRAPPERS and tree.has_root):
        brackets.insert(0, (0, len(tree), "TOP"))
    if tree.partial:
        brackets.insert(count_wrappers(brackets, len(tree))[0], (0, len(tree), PARTIAL))
    in_context(leaves, brackets, PENN)
    written = Written(leaves, brackets)
    bare, kept = project(written, Style()), keep_words(tree, list(map(_IS_WORD, leaves)))
    wrappers = len(kept.spans) - len(bare.spans)
    spans = tuple(
        span if given.label else given
        for span, given in zip(bare.spans, kept.spans[wrappers:], strict=True)
    )
    probabilities = kept.probabilities and kept.probabilities[wrappers:]
    return Tree(
        kept.words, spans, bare.tags, probabilities, kept.offsets, bare.partial, kept.forbidden
    ).with_markup(Markup(nodes=written))


def _is_clean(tree: Tree) -> bool:
    labels, tags = {span.label for span in tree.spans} - {""}, set(tree.tags or ())
    return (
        all(PENN.category(label) == label for label in labels)
        and labels.isdisjoint(_SPECIAL_LABELS)
        and EMPTY_ELEMENT not in tags
        and not (tags and tags <= _PLACEHOLDER_TAGS)
        and not any(map(PENN.is_note, labels | tags))
    )
