"""Trees as JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fewparse._support.errors import FewparseError, InputError
from fewparse.formats.whole import read_whole, whole_text
from fewparse.trees import dialects
from fewparse.trees.layers import carry
from fewparse.trees.markup import NOTATIONS, Markup, Style
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Tree

_FIELDS = ("start", "end", "label")
_OWN_KEYS = frozenset(
    ["words", "tags", "spans", "offsets", "partial", "required", "forbidden", "whole"]
)
_PLAIN_KEYS = {"words", "tags", "spans", "whole"}
_ROWS = Style(notation=NOTATIONS["jsonl"])


def to_row(tree: Tree) -> dict[str, Any]:
    """The JSON object for a tree. `whole` holds all that the other fields do not."""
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
    if tree.markup is None or not tree.words:
        return row
    markup = tree.markup
    if markup.style == _ROWS:
        given = json.loads(markup.text) if markup.text else {}
        row |= {key: value for key, value in given.items() if key not in _OWN_KEYS}
        if markup.nodes == Markup().nodes:
            return row
        markup = markup._replace(style=Style(), text=None)
        tree = tree.with_markup(markup)
    row["whole"] = {
        "text": f"{markup.before}{whole_text(tree)}",
        "notation": markup.style.notation.name,
        "dialect": dialects.to_json(markup.style.dialect),
    }
    if markup.after:
        row["whole"]["text"] += "\n" + markup.after.removesuffix("\n")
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
            text = line.rstrip(", \t")
            tree = from_row(json.loads(text))
            if tree.markup is None:
                tree = clean(tree)
                tree = tree.with_markup((tree.markup or Markup())._replace(style=_ROWS, text=text))
            yield number, tree
        except FewparseError as error:
            raise InputError(source, number, str(error)) from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            example = '{"words": ["a", "b"], "spans": [{"start": 0, "end": 2, "label": "NP"}]}'
            raise InputError(source, number, f"expected a JSON row such as {example}") from None


def from_row(row: dict[str, Any]) -> Tree:
    """The checked tree of a JSON object. If its spans were edited, they win over `whole`."""
    if "whole" not in row:
        return _skeleton(row)
    text, notation, dialect = (row["whole"][key] for key in ("text", "notation", "dialect"))
    text.encode()  # Escapes can spell lone surrogates.
    whole = read_whole(text, Style(dialects.from_json(dialect), NOTATIONS[notation]))
    if row.keys() == _PLAIN_KEYS and _says_the_same(row, whole):
        return whole
    tree = _skeleton(row)
    if (tree.words, tree.tags, tree.spans, tree.partial) == (
        whole.words,
        whole.tags,
        whole.spans,
        whole.partial,
    ):
        return tree.with_markup(whole.markup)
    if len(tree) != len(whole):
        raise FewparseError(
            f'there are {len(tree)} words, but {len(whole)} in "whole". If you changed the words, '
            "remove that field"
        )
    return carry(whole, tree)


def _says_the_same(row: dict[str, Any], tree: Tree) -> bool:
    """Then the row needs no checking of its own."""
    return (
        row["words"] == list(tree.words)
        and row["tags"] == (tree.tags and list(tree.tags))
        and row["spans"] == [{"start": s, "end": e, "label": name} for s, e, name in tree.spans]
        and not tree.partial
    )


def _skeleton(row: dict[str, Any]) -> Tree:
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
