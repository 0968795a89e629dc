"""Trees as one web page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from fewparse._support import tables
from fewparse._support.files import visible
from fewparse.trees.drawing.figure import LEGEND, MARK_SIGNS, Figure
from fewparse.trees.drawing.svg import MARK_COLOURS, svg_and_width

# A wider tree is drawn sideways, since shrunk to a laptop's window it could not be read.
_WIDEST = 1400
# Two trees stand side by side if that shrinks them no further.
_SMALLEST_SCALE = 0.55
_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>TITLE</title>
<style>
body { margin: 0; padding: 1rem; font-family: sans-serif; color: #1f2328; background: #f6f8fa;
  overflow-wrap: anywhere }
h1 { font-size: 1.4rem; margin-top: 0 }
h2 { font-size: 1rem; margin: 0 }
h2 small { font-weight: normal; color: #57606a }
a { color: #0b5cd6 }
table { border-collapse: collapse; margin: .5rem 0 1rem; background: #fff }
th, td { padding: .25rem .75rem; border: 1px solid #d0d7de; text-align: left }
.number { text-align: right; white-space: nowrap }
.legend span { display: inline-block; margin-right: 1.5rem; font-weight: bold }
section { margin: 1rem 0; padding: .75rem; border: 1px solid #d0d7de; border-radius: 6px;
  background: #fff; content-visibility: auto; contain-intrinsic-size: auto 500px }
section:target { outline: 2px solid #0b5cd6 }
section p { margin: .5rem 0 }
section div { display: flex; flex-wrap: wrap; gap: .5rem }
figure { flex-grow: 1; min-width: 0; margin: 0 }
figure a { font-size: .8rem; margin-left: 12px }
svg { display: block; max-width: 100%; height: auto }
@media print {
  body { padding: 0; background: none }
  section { border: 0; padding: 0; content-visibility: visible }
  h2, section p { break-inside: avoid; break-after: avoid }
  figure { break-inside: avoid }
  figure a { display: none }
  svg { max-height: 85vh }
}
</style></head><body>"""


class Section(NamedTuple):
    """The figures of one sentence."""

    number: int
    figures: Sequence[Figure]
    remark: str = ""


class Summary(NamedTuple):
    """What opens a page of differences."""

    score: tables.Table
    signature: str
    errors: tables.Table
    faulty_sentences: int


def page(sections: Sequence[Section], summary: Summary | None = None) -> Iterator[str]:
    """Yield the page's lines."""
    yield _HEAD.replace("TITLE", "Differences" if summary else "Trees")
    if summary:
        yield from _opening(summary, len(sections))
    for section in sections:
        yield from _section(section)
    yield "</body></html>"


def _opening(summary: Summary, shown: int) -> Iterator[str]:
    yield "<h1>Differences from the gold trees</h1>"
    yield tables.html(summary.score)
    yield f"<p>Signature: <code>{_text(summary.signature)}</code></p>"
    if summary.errors.rows:
        yield "<h2>The commonest errors</h2>"
        yield tables.html(summary.errors)
    yield (
        f"<p>Sentences with errors: {summary.faulty_sentences:,}. "
        f"Sentences below, those with the most errors first: {shown:,}.</p>"
    )
    keys = "".join(
        f'<span style="color: {MARK_COLOURS[mark]}">{MARK_SIGNS[mark]} {escape(meaning)}</span>'
        for mark, meaning in LEGEND.items()
    )
    yield f'<p class="legend">{keys}</p>'


def _section(section: Section) -> Iterator[str]:
    number, figures, remark = section
    yield f'<section id="s{number}">'
    yield f'<h2><a href="#s{number}">Sentence {number}</a> <small>{_text(remark)}</small></h2>'
    yield f'<p dir="auto" lang="">{_text(figures[0].sentence)}</p><div>'
    names = ["-gold", "-predicted"] if len(figures) > 1 else [""]
    for name, figure in zip(names, figures, strict=True):
        picture, width = svg_and_width([figure], widest=_WIDEST)
        address = f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
        link = f'<a download="sentence-{number}{name}.svg" href="{address}">Save as SVG</a>'
        sizes = f"flex-basis: {round(_SMALLEST_SCALE * width)}px; max-width: {width}px"
        yield f'<figure style="{sizes}">{picture}{link}</figure>'
    yield "</div></section>"


def _text(text: str) -> str:
    return escape(visible(text))
