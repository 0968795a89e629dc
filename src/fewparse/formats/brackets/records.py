"""Cutting a bracketed file into balanced stretches, and leaving out its comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import WHITESPACE
from fewparse.trees.symbols import ROUND, SQUARE, escape

MOST_DEPTH = 200_000

# Comment styles of Penn, Lisp, LaTeX and CorpusSearch files, and the Chinese Treebank's markup.
_COMMENT = re.compile(r"#|;|%|//|\*x\*|<[^()\[\]]*>$")
_BLOCK_COMMENT_ENDS = {"/*": "*/", "/~*": "*~/"}
_COMMENT_AFTER_BRACKET = re.compile(r"[)\]][ \t]*(#|;|%|//)")
_COMMENT_INSIDE_TREE = re.compile(r"(?:^|(?<=[)\]]))[ \t]*(#|;|%|//|/\*)[#;% \t]*[^ \t()\[\]].*")


class Record(NamedTuple):
    """Whole lines that hold one or more whole trees."""

    line: int
    text: str
    inner_comment_line: int | None = None
    """Where a comment inside a tree was left out. Without tags, it could as well be words."""


def split_records(lines: Iterable[str], source: str) -> Iterator[Record]:
    """Yield each run of lines whose brackets balance. The first tree sets the kind of bracket."""
    brackets = ""
    depth = first_line = 0
    pending: list[str] = []
    inner_comment_line = None
    block_end = None
    for number, line in enumerate(lines, 1):
        if block_end is not None:
            _, found, line = line.partition(block_end)
            if not found:
                continue
            block_end = None
        if depth == 0:
            first_line = number
            line, block_end = _skip_comments(line)
            if not line:
                continue
            brackets = brackets or (SQUARE if line[0] == "[" else ROUND)
            if line[0] not in brackets:
                raise InputError(source, number, _outside_tree(line, brackets))
        has_mark = "#" in line or ";" in line or "%" in line or "/" in line
        if has_mark:
            line = _cut_comment_after_tree(line, depth, brackets)
        if depth + len(line) > MOST_DEPTH and _nests_too_deep(line, depth, brackets):
            raise InputError(
                source, number, f"brackets are nested past the limit of {MOST_DEPTH:,}"
            )
        depth += _depth_change(line, brackets)
        if has_mark and depth > 0 and (kept := _cut_comment_inside_tree(line, brackets)) != line:
            line, inner_comment_line = kept, number
        if depth < 0:
            raise InputError(source, number, surplus_bracket(brackets))
        pending.append(line)
        if depth == 0:
            yield Record(first_line, "\n".join(pending), inner_comment_line)
            pending, inner_comment_line = [], None
    if block_end is not None:
        raise InputError(source, first_line, f"this comment is never closed with {block_end}")
    if depth:
        raise InputError(source, first_line, missing_bracket(brackets))


def surplus_bracket(brackets: str) -> str:
    """The message for a closing bracket with no partner."""
    closing = brackets[1]
    return f"one {closing!r} too many. If it is part of a word, write {escape(closing, brackets)}"


def missing_bracket(brackets: str) -> str:
    """The message for an opening bracket with no partner."""
    opening, closing = brackets[0], brackets[1]
    return (
        f"the tree that starts here lacks a {closing!r}. "
        f"If a {opening!r} is part of a word, write {escape(opening, brackets)}"
    )


def _outside_tree(line: str, brackets: str) -> str:
    example = (
        "(S (NP (NNS Gulls)) (VP (VBD followed)))" if brackets == ROUND else "[S [NP gulls] left]"
    )
    return f"expected a bracketed tree such as {example}, found {line[:40]!r}"


def _depth_change(text: str, brackets: str) -> int:
    return text.count(brackets[0]) - text.count(brackets[1])


def _nests_too_deep(line: str, depth: int, brackets: str) -> bool:
    steps = (
        1 if mark[0] == brackets[0] else -1
        for mark in re.finditer(f"[{re.escape(brackets)}]", line)
    )
    return any(reached > MOST_DEPTH for reached in accumulate(steps, initial=depth))


def _skip_comments(line: str) -> tuple[str, str | None]:
    """What is left of a line between trees, and the end mark of a comment that stays open."""
    line = line.lstrip()
    while line.startswith(tuple(_BLOCK_COMMENT_ENDS)):
        end = _BLOCK_COMMENT_ENDS["/*" if line.startswith("/*") else "/~*"]
        _, found, line = line.partition(end)
        if not found:
            return "", end
        line = line.lstrip()
    return ("" if _COMMENT.match(line.rstrip()) else line), None


def _cut_comment_after_tree(line: str, depth: int, brackets: str) -> str:
    counted = 0
    for mark in _COMMENT_AFTER_BRACKET.finditer(line):
        depth += _depth_change(line[counted : mark.start(1)], brackets)
        counted = mark.start(1)
        if depth == 0:
            return line[:counted]
    return line


def _cut_comment_inside_tree(line: str, brackets: str) -> str:
    comment = _COMMENT_INSIDE_TREE.search(line)
    # A stretch that closes brackets belongs to the tree, as in `(NP (N berth) # 4)`.
    if comment is None or _depth_change(comment[0], brackets):
        return line
    return line[: comment.start()].rstrip(WHITESPACE)
