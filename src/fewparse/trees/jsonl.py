"""Trees as JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fewparse.errors import FewparseError, InputError
from fewparse.trees.tree import Tree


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
            yield number, _from_row(json.loads(line.rstrip(", \t")))
        except FewparseError as error:
            raise InputError(source, number, str(error)) from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            example = '{"words": ["a", "b"], "spans": [{"start": 0, "end": 2, "label": "NP"}]}'
            raise InputError(source, number, f"expected a JSON row such as {example}") from None


def _from_row(row: dict[str, Any]) -> Tree:
    words, tags, spans, offsets = row["words"], row.get("tags"), row["spans"], row.get("offsets")
    if any(type(items) is not list for items in (words, spans, tags or [])):
        raise TypeError
    json.dumps(row, ensure_ascii=False).encode()  # Escapes can spell lone surrogates.
    known = [span["probability"] for span in spans if span.get("probability") is not None]
    brackets = [
        (_whole(span["start"]), _whole(span["end"]), (span.get("label") or "").strip())
        for span in spans
    ]
    tree = Tree.from_spans(words, brackets, tags, known or None)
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
