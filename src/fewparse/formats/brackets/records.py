"""Cutting a bracketed file into balanced stretches, and setting its comments aside."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import INVISIBLE, WHITESPACE
from fewparse.trees.symbols import ROUND, SQUARE, escape

MOST_DEPTH = 200_000

# Comment styles of Penn, Lisp, LaTeX and CorpusSearch files, and the Chinese Treebank's markup.
_COMMENT = re.compile(r"#|;|%|//|\*x\*|<[^()\[\]]*>$")
_BLOCK_COMMENT_ENDS = {"/*": "*/", "/~*": "*~/"}
_COMMENT_AFTER_BRACKET = re.compile(r"[)\]][ \t]*(#|;|%|//)")
_COMMENT_INSIDE_TREE = re.compile(r"(?:^|(?<=[)\]]))[ \t]*(#|;|%|//|/\*)[#;% \t]*[^ \t()\[\]].*")
# Those who write from right to left put direction marks there to keep the brackets in order.
_MARKS_AT_BRACKETS = re.compile(
    rf"(?<![^][()])[{INVISIBLE}]+|(?<![^ \t])[{INVISIBLE}]++(?![^ \t(\[])"
)
# The Penn Treebank's untagged files start lines with the words `;`, `#` and `%`.
_PENN_WRAPPER, _SURE_COMMENT = re.compile(r"\( ?\("), re.compile(r"//|/\*|[#;%]{2}")
_TEXT_AFTER_TAB = re.compile(r"\)\t+[^\s()][^()\t]*$")
_TAB_PROBLEM = (
    "text follows this tree after a tab. Keep only the first column; "
    "or, if the leaves are numbers that point into that text, write each as (TAG 0=word)"
)
# Lone surrogates, which no text has.
_HIDDEN = "\ud801\ud802"
_HIDE, _SHOW = str.maketrans(ROUND, _HIDDEN), str.maketrans(_HIDDEN, ROUND)
_BACKSLASH_ESCAPE = r"\\[()]"


class Record(NamedTuple):
    """Whole lines that hold one or more whole trees. A file's last record may hold none."""

    line: int
    text: str
    """Without comments."""
    source: str = ""
    before: str = ""
    """The lines since the last record."""
    inner_comment_line: int | None = None
    """Where a comment inside a tree was left out. Without tags, it could as well be words."""
    uncut: str | None = None
    """The text with those, if they are most likely words."""


def hide_brackets(pattern: str, text: str) -> str:
    """Keep the round brackets in each match from being taken for the tree's own."""
    return re.sub(pattern, lambda found: found[0].translate(_HIDE), text) if pattern else text


def show_brackets(text: str) -> str:
    return text.translate(_SHOW) if _HIDDEN[0] in text or _HIDDEN[1] in text else text


def split_records(
    lines: Iterable[str], source: str, *, backslash_escapes: bool = False
) -> Iterator[Record]:
    """Yield each run of lines whose brackets balance. The first tree sets the kind of bracket."""
    brackets = ""
    depth = first_line = 0
    pending: list[str] = []
    given: list[str] = []
    between: list[str] = []
    cut: dict[int, str] = {}
    block_end, is_round = None, False
    for number, written in enumerate(lines, 1):
        if not (depth or between) and is_round and _is_plain_tree(written):
            yield Record(number, written, written)
            continue
        line = written if written.isascii() else _MARKS_AT_BRACKETS.sub("", written)
        if depth == 0:
            if block_end is None:
                first_line = number
            if block_end or line[:1] != "(":
                line, block_end = _skip_comments(line, block_end)
                if not line:
                    between.append(written + "\n")
                    continue
            first_line = number
            brackets = brackets or (SQUARE if line[0] == "[" else ROUND)
            is_round = brackets == ROUND and not backslash_escapes
            if line[0] not in brackets:
                raise InputError(source, number, _outside_tree(line, brackets))
        if backslash_escapes and "\\" in line:
            line = hide_brackets(_BACKSLASH_ESCAPE, line)
        has_mark = "#" in line or ";" in line or "%" in line or "/" in line
        if has_mark:
            line = _cut_comment_after_tree(line, depth, brackets)
        if depth + len(line) > MOST_DEPTH and _nests_too_deep(line, depth, brackets):
            raise InputError(
                source, number, f"brackets are nested past the limit of {MOST_DEPTH:,}"
            )
        depth += line.count(brackets[0]) - line.count(brackets[1])
        if has_mark and depth > 0 and (kept := _cut_comment_inside_tree(line, brackets)) != line:
            line, cut[len(pending)] = kept, line
        if depth < 0:
            raise InputError(source, number, surplus_bracket(brackets))
        if depth == 0 and "\t" in line and _TEXT_AFTER_TAB.search(line):
            raise InputError(source, number, _TAB_PROBLEM)
        pending.append(line)
        given.append(written)
        if depth == 0:
            record = Record(first_line, "\n".join(pending), "\n".join(given), "".join(between))
            yield _with_inner_comments(record, pending, cut) if cut else record
            pending, given, between, cut = [], [], [], {}
    if block_end is not None:
        raise InputError(source, first_line, f"this comment is never closed with {block_end}")
    if depth:
        raise InputError(source, first_line, missing_bracket(brackets))
    if between:
        yield Record(first_line, "", "", "".join(between))


def _is_plain_tree(line: str) -> bool:
    """A short cut for the lines that are whole trees and need no care."""
    return (
        line[:1] == "("
        and line[-1] == ")"
        and len(line) < MOST_DEPTH
        and line.isascii()
        and not ("#" in line or ";" in line or "%" in line or "/" in line)
        and line.count("(") == line.count(")")
    )


def _with_inner_comments(record: Record, lines: list[str], cut: dict[int, str]) -> Record:
    are_words = _PENN_WRAPPER.match(record.text) and not any(
        map(_SURE_COMMENT.search, cut.values())
    )
    uncut = "\n".join(cut.get(number, line) for number, line in enumerate(lines))
    return record._replace(
        inner_comment_line=record.line + min(cut), uncut=uncut if are_words else None
    )


def tree_texts(record: Record, count: int, brackets: str) -> list[str]:
    """The source of a record, cut after each of its `count` trees but the last."""
    ends, depth = [0], 0
    for mark in re.finditer(f"[{re.escape(brackets)}]", record.source):
        depth += 1 if mark[0] == brackets[0] else -1
        if depth == 0 and len(ends) < count:
            ends.append(mark.end())
    return [record.source[start:end].lstrip() for start, end in pairwise([*ends, None])]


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


def _skip_comments(line: str, block_end: str | None) -> tuple[str, str | None]:
    """What is left of a line between trees, and the end mark of a comment that stays open."""
    if block_end is not None:
        _, found, line = line.partition(block_end)
        if not found:
            return "", block_end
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
