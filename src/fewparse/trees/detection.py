"""Telling a bracketed file's notation from its trees."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fewparse.errors import AmbiguousNotationError
from fewparse.files import WHITESPACE
from fewparse.trees.records import Record
from fewparse.trees.symbols import ROUND, SQUARE

_SAMPLE_CHARACTERS = 30_000
# Up to this share, untagged words are slips in a tagged file, and so errors.
_SLIP_SHARE = 0.2
# Lower-case labels are trusted only where this many brackets have the shape of Penn trees.
_ENOUGH_BRANCHING = 5


@dataclass
class _Evidence:
    heads: list[str] = field(default_factory=list)
    """The first item of each bracket that starts with one."""
    branching: int = 0
    """Brackets with several children after the first item."""
    untagged: int = 0
    """Branching brackets with a bare word among those children."""
    words: int = 0
    bare_words: int = 0
    """Words with no bracket of their own."""
    headless: int = 0
    """Brackets, wrappers aside, that start with another bracket."""
    root_branches: int = 0
    """Outermost brackets that start with another bracket and hold more than that."""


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
        step = 1 + sum(len(record.text) for record in records) // _SAMPLE_CHARACTERS
        evidence = _gather(records[::step], brackets)
        is_tagged = (
            evidence.untagged <= _SLIP_SHARE * evidence.branching
            or evidence.bare_words <= _SLIP_SHARE * evidence.words
        )
    if labeled or _look_like_labels(evidence.heads):
        return tags if is_tagged else no_tags
    if evidence.headless > _SLIP_SHARE * evidence.branching or not evidence.heads:
        return unlabeled
    if is_tagged and evidence.branching >= _ENOUGH_BRANCHING:
        return tags
    if evidence.headless or evidence.root_branches:
        return unlabeled
    raise AmbiguousNotationError(
        source,
        records[0].line,
        f"cannot tell whether {evidence.heads[0][:40]!r} is a label or a word. Pass --notation "
        f"{unlabeled} if the brackets have no labels, or else --notation "
        f"{tags if is_tagged else no_tags}",
    )


def _look_like_labels(heads: list[str]) -> bool:
    """Labels are capitalised, and many are all capitals. The words that open phrases are not."""
    kinds: Counter[str] = Counter()
    for head in heads:
        if name := re.match(r"[^\W\d_]+", head):
            is_word = name[0] == "I" and head == "I"
            kinds["capitals" if name[0].isupper() and not is_word else "other"] += 1
            kinds["capitalised"] += name[0][0].isupper()
    total = kinds["capitals"] + kinds["other"]
    return total > 0 and kinds["capitals"] >= 0.4 * total and kinds["capitalised"] >= 0.7 * total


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
                _count(evidence, children, is_root=len(stack) == 1)
    return evidence


def _count(evidence: _Evidence, children: list[str | None], *, is_root: bool) -> None:
    head, *rest = children
    if rest[:1] == ["-NONE-"]:
        return
    words = len(rest) - rest.count(None)
    has_word = words > 0
    evidence.words += words
    evidence.bare_words += words if len(rest) > 1 else 0
    if head is None:
        evidence.headless += has_word or not is_root
        evidence.root_branches += is_root and bool(rest)
    else:
        evidence.heads.append(head)
    if len(rest) > 1 or (head is None and has_word):
        evidence.branching += 1
        evidence.untagged += has_word
