"""Drawing trees, alone or against their gold trees."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from itertools import islice

from rich.console import Console

from fewparse._support.errors import check_choice
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.scoring.alignment import align
from fewparse.scoring.differences import worst_first
from fewparse.trees.drawing.figure import Figure
from fewparse.trees.drawing.page import page
from fewparse.trees.drawing.svg import svg
from fewparse.trees.drawing.terminal import legend, terminal

PICTURE_FORMATS = ("terminal", "svg", "html")


def draw(
    trees: TreeSource,
    *,
    gold: TreeSource | None = None,
    to: str = "terminal",
    limit: int | None = None,
    width: int = 100,
    color: bool = False,
    skeleton: bool = False,
) -> str:
    """Draw at most `limit` trees for the `terminal`, as `svg` or as `html`.

    With `gold`, each tree follows its gold tree, differences are marked, and the worst come first.
    `skeleton` leaves out function tags, empty elements, lemmas and notes.
    """
    check_choice("format", to, PICTURE_FORMATS)
    reader = TreeReader(
        allow_partial=gold is None, allow_failed=gold is not None, uses_skeleton=False
    )
    groups: Iterable[Sequence[Figure]]
    if gold is None:
        numbered = enumerate(reader.stream(trees), 1)
        groups = (
            [Figure(tree, f"Sentence {number}" if to == "html" else "")]
            for number, tree in numbered
        )
    else:
        pairs = align(TreeReader().locate(gold, "<gold>"), reader.locate(trees))
        groups = worst_first(pairs, layers=not skeleton)
    groups = ([f if skeleton else f.whole() for f in group] for group in islice(groups, limit))
    if to == "html":
        return "\n".join(page(groups, with_legend=gold is not None))
    figures = (figure for group in groups for figure in group)
    if to == "svg":
        return svg(figures)
    pictures = [*([] if gold is None else [legend()]), *(terminal(f, width) for f in figures)]
    if not color:
        return "\n\n".join(picture.plain for picture in pictures)
    output = io.StringIO()
    Console(file=output, force_terminal=True).print(*pictures, sep="\n\n", end="", soft_wrap=True)
    return output.getvalue()
