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


def read_rows(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Yield the line number and tree of each row."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield number, _from_row(json.loads(line))
        except FewparseError as error:
            raise InputError(source, number, str(error)) from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            example = '{"words": ["a", "b"], "spans": [{"start": 0, "end": 2, "label": "NP"}]}'
            raise InputError(source, number, f"expected a JSON row such as {example}") from None


def _from_row(row: dict[str, Any]) -> Tree:
    words, tags, spans, offsets = row["words"], row.get("tags"), row["spans"], row.get("offsets")
    numbers = [span[key] for span in spans for key in ("start", "end")]
    numbers += [number for pair in offsets or () for number in pair]
    lists = (words, spans, tags or [])
    if any(type(n) is not int for n in numbers) or any(type(items) is not list for items in lists):
        raise TypeError
    json.dumps(row, ensure_ascii=False).encode()  # Escapes can spell lone surrogates.
    known = [span["probability"] for span in spans if span.get("probability") is not None]
    brackets = [(span["start"], span["end"], span.get("label") or "") for span in spans]
    tree = Tree.from_spans(words, brackets, tags, known or None)
    if offsets is None:
        return tree
    if len(offsets) != len(words):
        raise FewparseError(f"there are {len(words)} words but {len(offsets)} offsets")
    return replace(tree, offsets=tuple((start, end) for start, end in offsets))
