"""Telling a bracketed file's notation from its trees."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fewparse._support.errors import AmbiguousNotationError
from fewparse._support.files import WHITESPACE
from fewparse.formats.brackets.records import Record
from fewparse.trees.symbols import ROUND, SQUARE

_SAMPLE_CHARACTERS = 30_000
# Up to this share, untagged words are slips in a tagged file, and so errors.
_SLIP_SHARE = 0.2
# Lower-case labels are trusted only where this many brackets have the shape of Penn trees.
_ENOUGH_BRANCHING = 5
# Some tag sets have `NP` or `PP` too, but not on this share of their words.
_PHRASE_LABELS, _PHRASE_SHARE = ("NP", "VP", "PP", "DP", "AP", "ADJP", "ADVP"), 0.3


@dataclass
class _Evidence:
    heads: Counter[str] = field(default_factory=Counter)
    """The first item of each bracket that starts with one."""
    lines: dict[str, int] = field(default_factory=dict)
    """Where each of them is first seen."""
    branching: int = 0
    """Brackets with several children after the first item."""
    untagged: int = 0
    """Branching brackets with a bare word among those children."""
    words: int = 0
    capital_words: int = 0
    phrases_as_tags: int = 0
    """Words alone in a bracket whose label is that of a phrase, as in `[NP John]`."""
    bare_words: int = 0
    """Words with no bracket of their own."""
    headless: int = 0
    """Brackets, wrappers aside, that start with another bracket."""
    headless_with_words: int = 0
    leaves: Counter[str] = field(default_factory=Counter)
    """The first item of each bracket that holds only words."""
    mixed: int = 0
    """Brackets that hold both words and brackets."""
    root_branches: int = 0
    """Outermost brackets that start with another bracket and hold more than that."""


def spread_sample(records: Sequence[Record]) -> Sequence[Record]:
    """Enough records to judge by, from all over."""
    return records[:: 1 + sum(len(record.text) for record in records) // _SAMPLE_CHARACTERS]


def detect_notation(records: Sequence[Record], source: str, *, labeled: bool = False) -> str:
    """Name the notation, or raise if two readings are plausible. `labeled` rules out one."""
    brackets = SQUARE if records[0].text[0] == "[" else ROUND
    tags, no_tags, unlabeled = {
        ROUND: ("penn", "no-tags", "unlabeled"),
        SQUARE: ("square-tags", "square-no-tags", "square-unlabeled"),
    }[brackets]
    if brackets == SQUARE:
        # Textbook trees tag some words and not others, so every tree has a say.
        evidence = _gather(records, brackets)
        is_tagged = not evidence.untagged
    else:
        evidence = _gather(spread_sample(records), brackets)
        is_tagged = (
            evidence.untagged <= _SLIP_SHARE * evidence.branching
            or evidence.bare_words <= _SLIP_SHARE * evidence.words
        )
        is_tagged = is_tagged or _has_crowded_leaves(evidence)
    if evidence.phrases_as_tags > _PHRASE_SHARE * evidence.words:
        is_tagged = False
    with_labels = tags if is_tagged else no_tags
    if labeled:
        return with_labels
    has_labels = _look_like_labels(list(evidence.heads.elements()))
    # Among labels, a bracket that holds only brackets may be a wrapper in the wrong place.
    headless = evidence.headless_with_words if has_labels else evidence.headless
    if headless > _SLIP_SHARE * evidence.branching or not evidence.heads:
        return unlabeled
    doubtful = next(iter(evidence.heads))
    if has_labels:
        # Capitals say nothing in text that is all capitals, and a word may open a bracket anywhere.
        shouts = evidence.root_branches and evidence.capital_words > max(1, 0.7 * evidence.words)
        stray = [] if is_tagged else [head for head in evidence.heads if _is_plain_word(head)]
        if not shouts and not stray:
            return with_labels
        doubtful = stray[0] if stray else doubtful
    elif is_tagged and evidence.branching >= _ENOUGH_BRANCHING:
        return tags
    elif evidence.headless or evidence.root_branches:
        return unlabeled
    raise AmbiguousNotationError(
        source,
        evidence.lines[doubtful],
        f"cannot tell whether {doubtful[:40]!r} is a label or a word. Pass --notation "
        f"{unlabeled} if no bracket has a label, or --notation {with_labels} if all have",
    )


def _has_crowded_leaves(evidence: _Evidence) -> bool:
    """Whether the brackets with several words are tags, over a word with a space or a lemma."""
    phrases = {*(evidence.heads - evidence.leaves), *_PHRASE_LABELS}
    like_phrases = sum(
        count
        for head, count in evidence.leaves.items()
        if head in phrases or re.split("[-=]", head)[0].upper() in _PHRASE_LABELS
    )
    return (
        not evidence.mixed
        and evidence.leaves.total() > 2
        and like_phrases < _PHRASE_SHARE * evidence.leaves.total()
    )


def _is_plain_word(head: str) -> bool:
    return len(head) > 1 and head.isalpha() and head.islower()


def _look_like_labels(heads: list[str]) -> bool:
    """Labels are capitalised, and many are all capitals. The words that open phrases are not."""
    names = [name[0] for head in heads if (name := re.match(r"[^\W\d_]+", head))]
    capitals = sum(name.isupper() and name not in ("A", "I", "O") for name in names)
    capitalised = sum(name[0].isupper() for name in names)
    return capitals > 0 and capitals >= 0.4 * len(names) and capitalised >= 0.7 * len(names)


def _gather(records: Sequence[Record], brackets: str) -> _Evidence:
    marks = re.escape(brackets)
    items = re.compile(f"[{marks}]|[^{marks}{WHITESPACE}]+")
    evidence = _Evidence()
    for record in records:
        # The children of each open bracket; None stands for an inner bracket.
        stack: list[list[str | None]] = [[]]
        for item in items.findall(record.text):
            if item == brackets[0]:
                stack[-1].append(None)
                stack.append([])
            elif item != brackets[1]:
                if not item.isspace():
                    stack[-1].append(item)
            elif len(stack) > 1 and (children := stack.pop()):
                _count(evidence, children, record.line, is_root=len(stack) == 1)
    return evidence


def _count(evidence: _Evidence, children: list[str | None], line: int, *, is_root: bool) -> None:
    head, *rest = children
    if rest[:1] == ["-NONE-"]:
        return
    words = len(rest) - rest.count(None)
    has_word = words > 0
    evidence.words += words
    evidence.capital_words += sum(word.isupper() for word in rest if word)
    evidence.bare_words += words if len(rest) > 1 else 0
    evidence.mixed += None in children and (words > 0)
    if head is None:
        evidence.headless += has_word or not is_root
        evidence.headless_with_words += has_word
        evidence.root_branches += is_root and bool(rest)
    else:
        evidence.heads[head] += 1
        evidence.lines.setdefault(head, line)
        evidence.leaves[head] += words == len(rest)
        evidence.phrases_as_tags += words == len(rest) == 1 and head.upper() in _PHRASE_LABELS
    if len(rest) > 1 or (head is None and has_word):
        evidence.branching += 1
        evidence.untagged += has_word
