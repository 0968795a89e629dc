"""Laying brackets out as text."""

from collections.abc import Sequence

from fewparse.trees.markup import Bracket, Notation, Written
from fewparse.trees.tree import walk

# Past this column, indentation would make the output quadratic in size.
_DEEPEST_INDENT = 120


def join(spans: Sequence[Bracket], openers: list[str], leaves: list[str], closer: str) -> str:
    """Lay out each span's opening text and each leaf's text, and close the spans."""
    parts = leaves.copy()
    for (start, end, _), opener in zip(reversed(spans), reversed(openers), strict=True):
        parts[start] = f"{opener} {parts[start]}"
        parts[end - 1] += closer
    return " ".join(parts).replace(" \n", "\n")


def indent_by_depth(spans: Sequence[Bracket], openers: list[str], leaves: list[str]) -> None:
    """Start a line at each phrase, and at each word that follows one."""
    depth, after_phrase = 1, False
    for position, opened, closed in walk(len(leaves), spans):
        for index in opened:
            openers[index] = _new_line(2 * depth) + openers[index]
            depth += 1
        if after_phrase and not opened:
            leaves[position] = _new_line(2 * depth) + leaves[position]
        depth -= closed
        after_phrase = closed > 0


def _align_children(spans: Sequence[Bracket], openers: list[str], leaves: list[str]) -> None:
    """Put a phrase's children below each other, as the Penn corpora do, unless all are leaves."""
    columns, is_flat = [0], [True]
    for position, opened, closed in walk(len(leaves), spans):
        line_start = _new_line(columns[-1]) if position and (opened or not is_flat[-1]) else ""
        for index in opened:
            columns.append(columns[-1] + len(openers[index]) + 1)
            is_flat.append(index + 1 == len(spans) or spans[index + 1][0] >= spans[index][1])
        if opened:
            openers[opened[0]] = line_start + openers[opened[0]]
        else:
            leaves[position] = line_start + leaves[position]
        del columns[len(columns) - closed :], is_flat[len(is_flat) - closed :]


def _new_line(column: int) -> str:
    return "\n" + " " * min(column, _DEEPEST_INDENT)


def whole(written: Written, notation: Notation, *, indented: bool = False) -> str:
    """Every node, as it is spelled."""
    opening, closing = notation.brackets[0], notation.brackets[1]
    leaves = [
        f"{opening}{leaf.written_tag} {leaf.written}{closing}" if leaf.written_tag else leaf.written
        for leaf in written.leaves
    ]
    openers = [opening + label for _, _, label in written.brackets]
    # Without tags, a line that starts with `#` or `;` would look like a comment.
    if indented and notation.has_tags:
        _align_children(written.brackets, openers, leaves)
    text = join(written.brackets, openers, leaves, closing)
    return text.replace(opening + " ", opening) if notation.first == "word" else text
