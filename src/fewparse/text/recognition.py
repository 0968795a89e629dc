"""Telling what a file holds, so that nothing but prose is parsed as prose."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from fewparse._support.errors import InputError
from fewparse._support.files import split_tokens
from fewparse.formats import export
from fewparse.formats.conllu import COLUMNS

INPUT_FORMATS = ("lines", "tagged", "conllu", "trees", "jsonl", "csv", "parquet")
_SUFFIXES = {
    ".conllu": "conllu",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".trees", ".psd", ".mrg", ".ptb", ".prd", ".gld", ".export"), "trees"),
}
_COMMENT = re.compile(r"\s*(#|;;|//|/\*|%%|\*x\*)")
_CONLLU_COMMENT = re.compile(r"#\s*(sent_id\s*=|newdoc\b|newpar\b|global\.columns|text\s*=)")
_CONLL_ROW = re.compile(r"\d+([-.]\d+)?[\t ]")
# An aside in prose does not open one bracket straight after another, or after one capitalised word.
_TREE_START = re.compile(r"\s*(\(\s*([A-Z][^\s()a-z]*\s*)?\(|\[\s*[A-Z][^\s\[\]a-z]*\s*\[)")
_PLAIN_JSON = re.compile(r'\s*(\[\s*\{|\{[^\S\n]*\n)\s*"[^"]*"\s*:')
_JSON_ROW = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_TAGGED = re.compile(r"(?!\w+://)[^/].*/(?!\d)[^/]+|//[^/]+")
_PLAINLY_TAGGED = re.compile(r".*[^\W\dA-Z].*/[A-Z][^/a-z]*")
_TAG = re.compile(r"[A-Z][^a-z]*|[^\w\s]+")
_ESCAPE = "If it is plain text, say so with --format lines"


def format_of_suffix(name: str) -> str | None:
    """The format, if the file's name leaves no doubt."""
    return _SUFFIXES.get(PurePath(name.lower().removesuffix(".gz")).suffix)


def format_of_lines(head: Sequence[str], source: str, field: str) -> str:
    """The format of a file that begins with `head`. Raises for what is neither text nor readable."""
    if any(map(_CONLLU_COMMENT.match, head[:3])):
        return "conllu"
    lines = [line.rstrip() for line in head if line.strip() and not _COMMENT.match(line)]
    if not lines:
        return "lines"
    if _are_mostly([bool(_JSON_ROW.match(line)) for line in lines], 0.4) and lines[0][0] != "[":
        return "trees" if holds_tree_rows(lines, field) else "jsonl"
    refuse_plain_json(lines, source)
    if are_trees(lines) or export.START.search("".join(head)):
        return "trees"
    if lines[0].startswith("<?xml"):
        raise InputError(source, 1, f"this is XML; take its text out first. {_ESCAPE}")
    rows = [split_tokens(line) for line in lines]
    if _are_mostly([_is_conll_row(line, row) for line, row in zip(lines, rows, strict=True)]):
        return "conllu"
    if _are_tagged(rows):
        return "tagged"
    if _are_columns(rows):
        problem = "this has a word and its tag on each line; write it as word/TAG or as CoNLL-U"
        raise InputError(source, 1, f"{problem}. {_ESCAPE}")
    return "lines"


def refuse_plain_json(head: Sequence[str], source: str) -> None:
    """Raise for an array of objects, or for an object that is spread over lines."""
    if _PLAIN_JSON.match("\n".join(head[:3])):
        raise InputError(source, 1, f"this is JSON; write one object on each line. {_ESCAPE}")


def holds_tree_rows(head: Sequence[str], field: str) -> bool:
    """Whether JSON Lines are trees, and not documents."""
    first = next(filter(None, map(_json_object, head)), {})
    return "words" in first and field not in first


def _json_object(line: str) -> dict[str, object] | None:
    with suppress(ValueError, RecursionError):
        if line.lstrip().startswith("{"):
            return dict(json.loads(line.rstrip(", \t\r\n"), strict=False))
    return None


def _are_mostly(answers: Sequence[bool], share: float = 0.5) -> bool:
    return sum(answers) > share * len(answers)


def are_trees(lines: Sequence[str]) -> bool:
    """Whether lines, none of them blank, are bracketed trees."""
    if _are_mostly(
        [line.lstrip()[0] == "(" and line.replace(" ", "")[-2:] == "))" for line in lines]
    ):
        return True
    bracketed = [line.lstrip()[0] in "([)]" and line[-1] not in ".?!" for line in lines]
    return _are_mostly(bracketed) and bool(_TREE_START.search(" ".join(lines[:10])[:2_000]))


def _is_conll_row(line: str, cells: Sequence[str]) -> bool:
    has_columns = line.count("\t") >= 5 or (len(cells) == COLUMNS and cells.count("_") >= 2)
    return has_columns and bool(_CONLL_ROW.match(line))


def _are_tagged(rows: Sequence[Sequence[str]]) -> bool:
    tokens = [token[-100:] for row in rows for token in row]
    if not _are_mostly([bool(_TAGGED.fullmatch(token)) for token in tokens], 0.75):
        return False
    # Not a list of paths, nor `and/or`.
    return max(map(len, rows)) > 2 or _are_mostly(
        [bool(_PLAINLY_TAGGED.fullmatch(t)) for t in tokens], 0.4
    )


def _are_columns(rows: Sequence[Sequence[str]]) -> bool:
    """As in the shared tasks before CoNLL-U: a tag is in the same one of a few columns."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    return len(rows) >= 3 and any(
        _are_mostly([len(row) == width and bool(_TAG.fullmatch(row[column])) for row in rows], 0.9)
        and _are_mostly([len(row) == width and row[column][0].isalpha() for row in rows])
        and len({row[column] for row in rows if len(row) == width}) > 2
        for column in range(1, min(width, 5))
    )
