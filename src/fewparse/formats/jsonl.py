"""Trees as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.memo import Memo
from fewparse.formats.row_fields import offered_fields, with_edits
from fewparse.formats.whole import read_whole, whole_text
from fewparse.trees import dialects
from fewparse.trees.layers import carry
from fewparse.trees.markup import NOTATIONS, Markup, Style, Written
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Span, Tree

_FIELDS = ("start", "end", "label")
_PLAIN_KEYS = frozenset(["words", "tags", "spans", "functions", "lemmas", "id", "whole"])
_OWN_KEYS = _PLAIN_KEYS - {"id"} | {"offsets", "partial", "required", "forbidden"}
_SKELETON = attrgetter("words", "tags", "spans", "partial")
_ROWS = Style(notation=NOTATIONS["jsonl"])
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_SPAN_TEXTS = Memo[Span, str](lambda span: _encode(span._asdict()))


def to_row(tree: Tree) -> dict[str, Any]:
    """The JSON object for a tree. `whole` holds all that the other fields do not."""
    spans: list[dict[str, Any]] = [
        {"start": start, "end": end, "label": label} for start, end, label in tree.spans
    ]
    for span, probability in zip(spans, tree.probabilities or (), strict=False):
        span["probability"] = probability
    tags = tree.tags if tree.words else ()
    return {"words": tree.words, "tags": tags, "spans": spans} | _further_fields(tree)


def row_text(tree: Tree) -> str:
    """`to_row` as a line. The same spans recur in many trees, so each is encoded only once."""
    if tree.probabilities or not tree.markup or not tree.words:
        return _encode(to_row(tree))
    spans = ", ".join(map(_SPAN_TEXTS.__getitem__, tree.spans))
    row = {"words": tree.words, "tags": tree.tags, "spans": ()} | _further_fields(tree)
    # Inside a string, these quotation marks would have backslashes.
    return _encode(row).replace('"spans": []', f'"spans": [{spans}]', 1)


def _further_fields(tree: Tree) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if tree.offsets is not None:
        row["offsets"] = tree.offsets
    if tree.partial:
        row["partial"] = True
        row["forbidden"] = [{"start": start, "end": end} for start, end in tree.forbidden]
    if (markup := tree.markup) is None or not tree.words:
        return row
    row |= markup.fields or {}
    row |= offered_fields(tree)
    if markup.style == _ROWS:
        if not isinstance(markup.nodes, Written) and not markup.nodes.inserts:
            return row
        markup = markup._replace(style=Style(), text=None)
        tree = tree.with_markup(markup)
    after = markup.after and "\n" + markup.after.removesuffix("\n")
    row["whole"] = {
        "text": f"{markup.before}{whole_text(tree)}{after}",
        "notation": markup.style.notation.name,
        "dialect": dialects.to_json(markup.style.dialect),
    }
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
            yield number, _from_line(line.rstrip(", \t"))
        except FewparseError as error:
            raise InputError(source, number, str(error)) from None
        except ValueError, TypeError, KeyError, AttributeError, RecursionError:
            example = '{"words": ["a", "b"], "spans": [{"start": 0, "end": 2, "label": "NP"}]}'
            raise InputError(source, number, f"expected a JSON row such as {example}") from None


def _from_line(text: str) -> Tree:
    """A row without `whole` has no dialect but JSON Lines, and is written again as it is."""
    row = json.loads(text)
    if "\\ud" in text or "\\uD" in text:
        _encode(row).encode()  # Escapes can spell lone surrogates.
    tree = from_row(row)
    own = {key: value for key, value in row.items() if key not in _OWN_KEYS}
    if not row.get("whole"):
        tree = clean(tree)
        markup = (tree.markup or Markup())._replace(style=_ROWS, text=text, fields=own)
        return tree.with_markup(markup)
    if tree.markup and (own.keys() - {"id"} or (own and tree.id is None)):
        return tree.with_markup(tree.markup._replace(fields=own))
    return tree


def from_row(row: dict[str, Any]) -> Tree:
    """The checked tree of a JSON object. Fields that were edited win over `whole`."""
    if not row.get("whole"):
        tree = _skeleton(row)
        is_plain = not (row.get("functions") or row.get("lemmas"))
        return tree if is_plain else with_edits(clean(tree), row, {})
    text, notation, dialect = (row["whole"][key] for key in ("text", "notation", "dialect"))
    tree = whole = read_whole(text, Style(dialects.from_json(dialect), NOTATIONS[notation]))
    if not (row.keys() <= _PLAIN_KEYS and _says_the_same(row, whole)):
        tree = _in_place_of(whole, _skeleton(row))
    return with_edits(tree, row, offered_fields(whole))


def _in_place_of(whole: Tree, tree: Tree) -> Tree:
    if _SKELETON(tree) == _SKELETON(whole):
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
        and row.get("tags") == (tree.tags and list(tree.tags))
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
    "".join([*words, *(tags or ())]).encode()  # JSON can spell lone surrogates.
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
