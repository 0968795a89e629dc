"""Drawing trees, alone or against their gold trees."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from rich.console import Console

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.tables import Table
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.scoring.conventions import Convention, find_convention
from fewparse.scoring.differences import commonest_errors, worst_first
from fewparse.scoring.score import paired, score_pairs
from fewparse.scoring.tables import totals
from fewparse.trees.drawing.figure import Figure
from fewparse.trees.drawing.page import Section, Summary, page
from fewparse.trees.drawing.svg import svg
from fewparse.trees.drawing.terminal import legend, terminal
from fewparse.trees.tree import Tree

PICTURE_FORMATS = ("terminal", "svg", "html")
_LABELS_LISTED = 6


def draw(
    trees: TreeSource,
    *,
    gold: TreeSource | None = None,
    to: str = "terminal",
    limit: int | None = None,
    sentences: Collection[int] | None = None,
    convention: str | Convention = "default",
    width: int = 100,
    color: bool = False,
    skeleton: bool = False,
) -> str:
    """Draw at most `limit` trees for the `terminal`, as `svg` or as `html`.

    `sentences` picks trees by their numbers, from 1. With `gold`, each tree follows its gold tree,
    what the `convention` counts as errors is marked, and the trees with the most come first.
    `skeleton` leaves out function tags, empty elements, lemmas and notes.
    """
    check_choice("format", to, PICTURE_FORMATS)
    sections: Iterable[Section]
    if gold is None:
        stream = TreeReader(allow_partial=True, uses_skeleton=skeleton).stream(trees)
        sections = (Section(number, [Figure(tree)]) for number, tree in enumerate(stream, 1))
        summary = None
    else:
        rules = find_convention(convention)
        sections, summary = _differences(list(paired(gold, trees, rules)), rules, not skeleton)
    chosen = list(islice(sections if sentences is None else _picked(sections, sentences), limit))
    chosen = chosen if skeleton else list(map(_whole, chosen))
    if to == "html":
        return "\n".join(page(chosen, summary))
    figures = (figure for section in chosen for figure in section.figures)
    if to == "svg":
        return svg(figures)
    pictures = [*([] if gold is None else [legend()]), *(terminal(f, width) for f in figures)]
    if not color:
        return "\n\n".join(picture.plain for picture in pictures)
    output = io.StringIO()
    Console(file=output, force_terminal=True).print(*pictures, sep="\n\n", end="", soft_wrap=True)
    return output.getvalue()


def differences_page(pairs: Sequence[tuple[Tree, Tree]], rules: Convention, limit: int) -> str:
    """What `score -o` writes: the score, its errors, and up to `limit` sentences that have some."""
    sections, summary = _differences(pairs, rules, layers=True)
    shown = sections[: min(limit, summary.faulty_sentences)]
    return "\n".join(page(list(map(_whole, shown)), summary))


def _whole(section: Section) -> Section:
    return section._replace(figures=[figure.whole() for figure in section.figures])


def _picked(sections: Iterable[Section], numbers: Collection[int]) -> Iterator[Section]:
    missing = set(numbers)
    for section in sections:
        if section.number in missing:
            missing.remove(section.number)
            yield section
        if not missing:
            return
    if missing:
        raise FewparseError(f"there is no sentence {min(missing)} to draw")


def _differences(
    pairs: Sequence[tuple[Tree, Tree]], rules: Convention, layers: bool
) -> tuple[list[Section], Summary]:
    result = score_pairs(pairs, rules)
    compared = worst_first(pairs, result, rules, layers=layers)
    sections = [
        Section(item.number, [item.gold, item.predicted], f"errors: {len(item.errors)}")
        for item in compared
    ]
    kinds = commonest_errors(compared, _LABELS_LISTED)
    errors = Table(["error", "commonest", "in all"], [(k, c, f"{n:,}") for k, n, c in kinds], 2)
    faulty = sum(bool(item.errors) for item in compared)
    return sections, Summary(totals(result), result.signature, errors, faulty)
