"""Trees as SVG."""

from collections.abc import Iterable, Iterator
from html import escape

from rich.cells import cell_len

from fewparse.trees.drawing.figure import MARK_SIGNS, Figure, Mark, Node, nodes, place

MARK_COLOURS: dict[Mark, str] = {
    "": "#1f2328",
    "missed": "#0b5cd6",
    "wrong": "#cf222e",
    "mislabeled": "#9a6700",
}
_FAINT = "#6e7781"
_FONT_SIZES = {"word": 15, "tag": 11, "phrase": 13}
_MARGIN, _GAP, _LEVEL_HEIGHT, _TAG_HEIGHT, _CAPTION_HEIGHT = 12, 10, 36, 19, 24
_ROW_HEIGHT, _BRANCH_WIDTH = 21, 14


def svg(figures: Iterable[Figure]) -> str:
    """One picture of the figures, each below the last. Words stay text."""
    return svg_and_width(figures)[0]


def svg_and_width(figures: Iterable[Figure], widest: int | None = None) -> tuple[str, int]:
    """A tree that needs more than `widest` pixels is drawn sideways, if that is narrower."""
    groups, width, top = [], 0, _MARGIN
    for figure in figures:
        if figure.caption:
            caption = f'<text x="{_MARGIN}" y="{top + 12}" font-size="12" text-anchor="start"'
            groups.append(f'{caption} fill="{_FAINT}">{escape(figure.caption)}</text>')
            width, top = max(width, 7 * len(figure.caption)), top + _CAPTION_HEIGHT
        drawing: _TopDown | _Sideways = _TopDown(figure)
        if widest and drawing.width > widest:
            drawing = min(drawing, _Sideways(figure), key=lambda one: one.width)
        elements = "".join(drawing.elements())
        groups.append(f'<g transform="translate({_MARGIN} {top})">{elements}</g>')
        width, top = max(width, drawing.width), top + drawing.height + _MARGIN
    width += 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
        f'viewBox="0 0 {width} {top}" font-family="sans-serif" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(groups)}</svg>'
    ), width


def _label(node: Node) -> str:
    return MARK_SIGNS[node.mark] + (node.text or "•")


def _width(node: Node) -> int:
    """A generous guess, since the font is the viewer's. Texts are centred, so they still line up."""
    text = _label(node) + node.confidence
    broad = sum(letter.isupper() + (letter in "mwMW@%") for letter in text)
    return round(_FONT_SIZES[node.kind] * (0.6 * max(1, cell_len(text)) + 0.2 * broad))


def _text(node: Node, x: float, y: int, *, right_to_left: bool = False) -> str:
    colour = _FAINT if node.kind == "tag" else MARK_COLOURS[node.mark]
    weight = ' font-weight="bold"' if node.kind == "phrase" else ""
    direction = ' direction="rtl"' if right_to_left and node.kind == "word" else ""
    confidence = node.confidence and (
        f'<tspan font-size="10" font-weight="normal" fill="{_FAINT}">{node.confidence}</tspan>'
    )
    return (
        f'<text x="{x}" y="{y}" font-size="{_FONT_SIZES[node.kind]}" fill="{colour}"'
        f"{weight}{direction}>{escape(_label(node))}{confidence}</text>"
    )


def _branches(node: Node, path: str) -> str:
    colour = MARK_COLOURS[node.mark] if node.mark else _FAINT
    doubtful = node.probability is not None and node.probability < 0.8
    dashes = ' stroke-dasharray="3 3"' if doubtful else ""
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{1 + bool(node.mark)}"{dashes}/>'


class _Sideways:
    """One word on each row, and each phrase on the row of its first word."""

    def __init__(self, figure: Figure) -> None:
        self._nodes = nodes(figure)
        self._nodes[-1].centre = _width(self._nodes[-1]) / 2
        for node in reversed(self._nodes):
            gap = _BRANCH_WIDTH if node.kind == "phrase" else 4
            for child in node.children:
                child.centre = node.centre + (_width(node) + _width(child)) / 2 + gap
        self.width = round(max(node.centre + _width(node) / 2 for node in self._nodes))
        self.height = _ROW_HEIGHT * len(figure.tree) + 4

    def elements(self) -> Iterator[str]:
        for node in self._nodes:
            y = _ROW_HEIGHT * node.start + 16
            if node.kind == "phrase" and node.children:
                edge = node.centre + _width(node) / 2
                bar, rows = edge + 6, [_ROW_HEIGHT * child.start + 12 for child in node.children]
                path = f"M{edge} {rows[0]}H{bar}V{rows[-1]}"
                yield _branches(node, path + "".join(f"M{bar} {row}h6" for row in rows))
            yield _text(node, node.centre, y)


class _TopDown:
    def __init__(self, figure: Figure) -> None:
        self._nodes = nodes(figure)
        self._tag_levels = int(bool(figure.tree.tags))
        left_to_right, right_to_left = figure.directions
        self._mirrored = right_to_left > left_to_right
        self.width = place(self._nodes, _width, _GAP)
        self.height = self._rise(self._nodes[-1]) + 20

    def _rise(self, node: Node) -> int:
        tags = min(node.level, self._tag_levels)
        return tags * _TAG_HEIGHT + (node.level - tags) * _LEVEL_HEIGHT

    def _point(self, node: Node) -> tuple[float, int]:
        """The middle of the node's baseline."""
        x = self.width - node.centre if self._mirrored else node.centre
        return round(x, 1), self.height - 6 - self._rise(node)

    def elements(self) -> Iterator[str]:
        for node in self._nodes:
            if node.kind == "phrase" and node.children:
                yield _branches(node, self._path(node))
            yield _text(node, *self._point(node), right_to_left=self._mirrored)

    def _path(self, node: Node) -> str:
        x, y = self._point(node)
        ends = [self._point(child) for child in node.children]
        bar = y + 13
        path = f"M{x} {y + 5}V{bar}M{ends[0][0]} {bar}H{ends[-1][0]}"
        return path + "".join(f"M{child_x} {bar}V{child_y - 14}" for child_x, child_y in ends)
