"""Trees in box-drawing characters."""

from collections import defaultdict
from collections.abc import Iterable

from rich.cells import cell_len
from rich.text import Text

from fewparse.trees.drawing.figure import LEGEND, MARK_SIGNS, Figure, Mark, Node, nodes, place

_MARK_STYLES: dict[Mark, str] = {
    "missed": "bold blue",
    "wrong": "bold red",
    "mislabeled": "bold yellow",
}
_JOINTS = {"─": "┴", "┬": "┼", "┌": "├", "┐": "┤", "│": "│"}
# What a row holds: the column at which each text starts, the text, and its style.
_Row = list[tuple[int, str, str]]


def terminal(figure: Figure, width: int = 100) -> Text:
    """Draw top-down if that fits in `width` columns, and otherwise with one word on each line.

    Terminals reorder right-to-left words within a line, so those also get a line each.
    """
    placed = nodes(figure)
    fits = place(placed, lambda node: max(1, cell_len(_text(node))), gap=2) <= width
    lines = _top_down(placed) if fits and not figure.directions[1] else _sideways(placed[-1])
    return Text("\n").join([*([Text(figure.caption, "dim")] if figure.caption else []), *lines])


def legend() -> Text:
    """What the marks on phrases mean."""
    parts = (
        Text(f"{MARK_SIGNS[mark]} {meaning}", _MARK_STYLES[mark])
        for mark, meaning in LEGEND.items()
    )
    return Text("   ").join(parts)


def _text(node: Node) -> str:
    if node.kind != "phrase":
        return MARK_SIGNS[node.mark] + node.text
    return f"{MARK_SIGNS[node.mark]}{node.text or '•'}{node.confidence}"


def _style(node: Node) -> str:
    plain = {"word": "", "tag": "dim", "phrase": "bold"}[node.kind]
    return _MARK_STYLES[node.mark] if node.mark else plain


def _column(node: Node) -> int:
    return int(node.centre - 0.5)


def _top_down(placed: list[Node]) -> Iterable[Text]:
    rows: dict[int, _Row] = defaultdict(list)

    def height(node: Node) -> int:
        # A tag sits right on its word; a phrase leaves a row for its branches.
        return node.level if node.kind != "phrase" else 2 * node.level - has_tags

    has_tags = any(node.kind == "tag" for node in placed)
    for node in placed:
        text = _text(node)
        rows[height(node)].append((int(node.centre - cell_len(text) / 2), text, _style(node)))
        if node.kind == "phrase" and node.children:
            rows[height(node) - 1].append(_branches(node))
            for child in node.children:
                for row in range(height(child) + 1, height(node) - 1):
                    rows[row].append((_column(child), "│", "dim"))
    for row in sorted(rows, reverse=True):
        line = Text()
        for column, text, style in sorted(rows[row]):
            line.append(" " * (column - line.cell_len)).append(text, style)
        yield line


def _branches(node: Node) -> tuple[int, str, str]:
    columns = [_column(child) for child in node.children]
    first, last = columns[0], columns[-1]
    if first == last:
        return first, "│", "dim"
    marks = ["─"] * (last - first + 1)
    for column in columns:
        marks[column - first] = "┌" if column == first else "┐" if column == last else "┬"
    joint = min(max(_column(node), first), last) - first
    marks[joint] = _JOINTS[marks[joint]]
    return first, "".join(marks), "dim"


def _sideways(root: Node) -> Iterable[Text]:
    # Each waiting node, with the start of its own line and of the lines below it.
    pending = [(root, Text(), "")]
    while pending:
        node, line, indent = pending.pop()
        text = _text(node)
        line.append(text, _style(node))
        if not node.children:
            yield line
            continue
        indent += " " * cell_len(text)
        first, *others = node.children
        for index, child in reversed(list(enumerate(others, 1))):
            is_last = index == len(others)
            opening = Text(style="").append(indent + (" └ " if is_last else " ├ "), "dim")
            pending.append((child, opening, indent + ("   " if is_last else " │ ")))
        joint = " " if node.kind == "tag" else " ┬ " if others else " ─ "
        pending.append((first, line.append(joint, "dim"), indent + (" │ " if others else "   ")))
