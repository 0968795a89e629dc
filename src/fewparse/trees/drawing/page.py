"""Trees as one web page that needs no other file and runs no script."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from fewparse.trees.drawing.figure import LEGEND, MARK_SIGNS, Figure
from fewparse.trees.drawing.svg import MARK_COLOURS, svg

_HEAD = """<!doctype html>
<html><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Trees</title>
<style>
body { margin: 0; padding: 1rem; font-family: sans-serif; color: #1f2328; background: #f6f8fa }
section { margin: 1rem 0; border: 1px solid #d0d7de; border-radius: 6px; background: #fff;
  overflow-x: auto; content-visibility: auto; contain-intrinsic-size: auto 400px }
svg { display: block }
.legend span { display: inline-block; margin-right: 1.5rem; font-weight: bold }
</style></head><body>"""


def page(groups: Iterable[Sequence[Figure]], *, with_legend: bool) -> Iterator[str]:
    """Yield the page's lines. The figures of a group scroll together."""
    yield _HEAD
    if with_legend:
        keys = "".join(
            f'<span style="color: {MARK_COLOURS[mark]}">{MARK_SIGNS[mark]} {escape(meaning)}</span>'
            for mark, meaning in LEGEND.items()
        )
        yield f'<p class="legend">{keys}</p>'
    for figures in groups:
        yield f"<section>{svg(figures)}</section>"
    yield "</body></html>"
