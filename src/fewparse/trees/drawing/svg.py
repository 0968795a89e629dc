"""Trees as SVG."""

from __future__ import annotations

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


def svg(figures: Iterable[Figure]) -> str:
    """One picture of the figures, each below the last. Words stay text."""
    groups, width, top = [], 0, _MARGIN
    for figure in figures:
        if figure.caption:
            caption = f'<text x="{_MARGIN}" y="{top + 12}" font-size="12" text-anchor="start"'
            groups.append(f'{caption} fill="{_FAINT}">{escape(figure.caption)}</text>')
            width, top = max(width, 7 * len(figure.caption)), top + _CAPTION_HEIGHT
        drawing = _Drawing(figure)
        elements = "".join(drawing.elements())
        groups.append(f'<g transform="translate({_MARGIN} {top})">{elements}</g>')
        width, top = max(width, drawing.width), top + drawing.height + _MARGIN
    width += 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
        f'viewBox="0 0 {width} {top}" font-family="sans-serif" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(groups)}</svg>'
    )


def _label(node: Node) -> str:
    return MARK_SIGNS[node.mark] + (node.text or "•")


def _confidence(node: Node) -> str:
    return "" if node.probability is None else f" {node.probability:.0%}"


def _width(node: Node) -> int:
    """A generous guess, since the font is the viewer's. Texts are centred, so they still line up."""
    text = _label(node) + _confidence(node)
    broad = sum(letter.isupper() + (letter in "mwMW@%") for letter in text)
    return round(_FONT_SIZES[node.kind] * (0.6 * max(1, cell_len(text)) + 0.2 * broad))


class _Drawing:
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
            x, y = self._point(node)
            colour = _FAINT if node.kind == "tag" else MARK_COLOURS[node.mark]
            if node.kind == "phrase" and node.children:
                yield self._branches(node, colour if node.mark else _FAINT)
            weight = ' font-weight="bold"' if node.kind == "phrase" else ""
            direction = ' direction="rtl"' if self._mirrored and node.kind == "word" else ""
            confidence = _confidence(node) and (
                f'<tspan font-size="10" font-weight="normal" fill="{_FAINT}">{_confidence(node)}</tspan>'
            )
            yield (
                f'<text x="{x}" y="{y}" font-size="{_FONT_SIZES[node.kind]}" fill="{colour}"'
                f"{weight}{direction}>{escape(_label(node))}{confidence}</text>"
            )

    def _branches(self, node: Node, colour: str) -> str:
        x, y = self._point(node)
        ends = [self._point(child) for child in node.children]
        bar = y + 13
        path = f"M{x} {y + 5}V{bar}M{ends[0][0]} {bar}H{ends[-1][0]}"
        path += "".join(f"M{child_x} {bar}V{child_y - 14}" for child_x, child_y in ends)
        doubtful = node.probability is not None and node.probability < 0.8
        dashes = ' stroke-dasharray="3 3"' if doubtful else ""
        return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{1 + bool(node.mark)}"{dashes}/>'
