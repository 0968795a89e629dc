"""Trees as JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fewparse._support.errors import FewparseError, InputError
from fewparse.trees.tree import Tree

_FIELDS = ("start", "end", "label")


def to_row(tree: Tree) -> dict[str, Any]:
    """The JSON object for a tree."""
    spans: list[dict[str, Any]] = [
        {"start": start, "end": end, "label": label} for start, end, label in tree.spans
    ]
    for span, probability in zip(spans, tree.probabilities or (), strict=False):
        span["probability"] = probability
    tags = tree.tags if tree.words else ()
    row: dict[str, Any] = {"words": tree.words, "tags": tags, "spans": spans}
    if tree.offsets is not None:
        row["offsets"] = tree.offsets
    if tree.partial:
        row["partial"] = True
        row["forbidden"] = [{"start": start, "end": end} for start, end in tree.forbidden]
    return row


def is_blank_or_comment(line: str) -> bool:
    """Whether a line holds no row."""
    return not line.strip() or line.lstrip().startswith(("#", "//"))


def read_rows(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Yield the line number and tree of each row."""
    for number, line in enumerate(lines, 1):
        if is_blank_or_comment(line):
            continue
        try:
            yield number, from_row(json.loads(line.rstrip(", \t")))
        except FewparseError as error:
            raise InputError(source, number, str(error)) from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            example = '{"words": ["a", "b"], "spans": [{"start": 0, "end": 2, "label": "NP"}]}'
            raise InputError(source, number, f"expected a JSON row such as {example}") from None


def from_row(row: dict[str, Any]) -> Tree:
    """The checked tree of a JSON object."""
    words, tags, offsets = row["words"], row.get("tags"), row.get("offsets")
    required, forbidden = row.get("required") or [], row.get("forbidden") or []
    is_partial = bool(row.get("partial") or "required" in row or forbidden)
    spans = (row.get("spans") or []) + required if is_partial else row["spans"]
    if any(type(items) is not list for items in (words, spans, forbidden, tags or [])):
        raise TypeError
    spans, forbidden = (
        [dict(zip(_FIELDS, span, strict=False)) if type(span) is list else span for span in items]
        for items in (spans, forbidden)
    )
    json.dumps(row, ensure_ascii=False).encode()  # Escapes can spell lone surrogates.
    known = [span["probability"] for span in spans if span.get("probability") is not None]
    brackets = [
        (_whole(span["start"]), _whole(span["end"]), (span.get("label") or "").strip())
        for span in spans
    ]
    tree = Tree.from_spans(words, brackets, tags, known or None)
    if is_partial:
        tree = tree.constrained((), [(_whole(s["start"]), _whole(s["end"])) for s in forbidden])
    if offsets is None:
        return tree
    if len(offsets) != len(words):
        raise FewparseError(f"there are {len(words)} words but {len(offsets)} offsets")
    return replace(tree, offsets=tuple((_whole(start), _whole(end)) for start, end in offsets))


def _whole(number: Any) -> int:
    """Data frames write 2 as 2.0."""
    if type(number) not in (int, float) or not -1 < number < 1e15 or number % 1:
        raise FewparseError(f"{number!r} is not a position: expected a whole number from 0")
    return int(number)
