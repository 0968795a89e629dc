"""One whole tree as text and back, in a style that is known."""

from fewparse._support.errors import FewparseError
from fewparse.formats import export
from fewparse.formats.brackets import writer
from fewparse.formats.brackets.files import keeping_the_rest
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import split_records
from fewparse.trees.layers import style_of, written_of
from fewparse.trees.markup import Markup, Style
from fewparse.trees.tree import Tree

_SOURCE = '"whole"'


def whole_text(tree: Tree) -> str:
    """As its file had it or, if it was changed or predicted, as such a file would."""
    markup = tree.markup or Markup()
    if markup.text is not None:
        return markup.text
    if markup.style == export.STYLE:
        return export.write_export(written_of(tree), markup.style, tree.id or "0")
    return writer.whole(written_of(tree), markup.style.notation, indented=markup.indented)


def read_whole(text: str, style: Style) -> Tree:
    """The inverse of `whole_text`."""
    lines = text.split("\n")
    if style == export.STYLE:
        trees = list(export.read_export(lines, _SOURCE))
    else:
        records = split_records(lines, _SOURCE, backslash_escapes=style.dialect.backslash_escapes)
        reader = BracketReader(style, _SOURCE)
        trees = list(keeping_the_rest(((record, reader) for record in records), _SOURCE))
    if len(trees) != 1:
        raise FewparseError(f"expected one tree in {_SOURCE}, found {len(trees)}")
    return trees[0][1]


class OneStyle:
    """Keeps trees out of one file if some would be misread there for the sake of the others."""

    def __init__(self) -> None:
        self._first: Style | None = None

    def check(self, tree: Tree, text: str, number: int) -> None:
        style = style_of(tree)
        if self._first is None and not tree.partial:
            self._first = style
        first = self._first or style
        if style == first or (tree.partial and style.notation.first == "label"):
            return
        try:
            is_safe = "jsonl" not in (first.notation.name, style.notation.name) and (
                read_whole(text, first).words == tree.words
            )
        except FewparseError:
            is_safe = False
        if not is_safe:
            raise FewparseError(
                f"tree {number:,} is in {_name(style)}, and those before it are in {_name(first)}. "
                "One file cannot hold both: write them apart, or pass --to jsonl or --to ptb"
            )


def _name(style: Style) -> str:
    return f"the notation {style.notation.name} and the dialect {style.dialect.name}"
