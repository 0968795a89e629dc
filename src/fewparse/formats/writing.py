"""Writing trees in every notation."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TextIO

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import PathLike, open_output, visible
from fewparse._support.tables import LATEX_ESCAPES
from fewparse.formats.brackets.writer import indent_by_depth, join
from fewparse.formats.export import write_export
from fewparse.formats.jsonl import row_text
from fewparse.formats.nltk_trees import as_tree
from fewparse.formats.whole import OneStyle, whole_text
from fewparse.trees.layers import style_of, written_of
from fewparse.trees.markup import Markup
from fewparse.trees.skeleton import clean
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, ROUND, SQUARE, escape
from fewparse.trees.tree import Span, Tree


def _escaped(items: Sequence[str], brackets: str) -> list[str]:
    """One look at all of them is faster, since few have brackets."""
    text = "".join(items)
    has_brackets = brackets[0] in text or brackets[1] in text
    return [escape(item, brackets) for item in items] if has_brackets else list(items)


def _labeled(tree: Tree, *, brackets: str, tags: str, wrap: bool, indent: bool = False) -> str:
    """`tags` is "always" (with placeholders), "if any" or "never"."""
    opening, closing = brackets[0], brackets[1]
    leaves = _escaped(tree.words, brackets)
    if tags == "always" or (tags == "if any" and tree.tags):
        names = _escaped(tree.tags or [MISSING_TAG] * len(tree), brackets)
        leaves = [
            f"{opening}{tag} {leaf}{closing}" for tag, leaf in zip(names, leaves, strict=True)
        ]
    labels = _escaped([label or MISSING_LABEL for _, _, label in tree.spans], brackets)
    openers = [opening + label for label in labels]
    if indent:
        indent_by_depth(tree.spans, openers, leaves)
    body = join(tree.spans, openers, leaves, closing)
    if wrap or tree.partial or not tree.has_root:
        space = "" if body[0] == "\n" else " "
        return f"{opening}{PARTIAL if tree.partial else 'TOP'}{space}{body}{closing}"
    return body


def _unlabeled(tree: Tree, *, brackets: str) -> str:
    opening, closing = brackets[0], brackets[1]
    leaves = _escaped(tree.words, brackets)
    body = join(tree.spans, [opening] * len(tree.spans), leaves, closing).replace(
        opening + " ", opening
    )
    return body if tree.has_root else opening + body + closing


def _latex(tree: Tree) -> str:
    # Braces keep forest from reading commas, equals signs and square brackets as its own syntax.
    def node(text: str) -> str:
        return "[{" + visible(text).translate(LATEX_ESCAPES) + "}"

    leaves = [node(word) + "]" for word in tree.words]
    if tree.tags:
        leaves = [f"{node(tag)} {leaf}]" for tag, leaf in zip(tree.tags, leaves, strict=True)]
    body = join(tree.spans, [node(span.label) for span in tree.spans], leaves, "]")
    return rf"\begin{{forest}} {body if tree.has_root else f'[{{}} {body}]'} \end{{forest}}"


def _whole(tree: Tree) -> str:
    if tree.markup is None:
        return FORMATS["ptb"](tree)
    if tree.markup.style.notation.name == "jsonl":
        return tree.markup.text or row_text(tree)
    return whole_text(tree)


def numbered_export(tree: Tree, number: int = 1) -> str:
    tree = clean(tree)
    if tree.markup and tree.markup.text and style_of(tree).notation.name == "export":
        return tree.markup.text
    return write_export(written_of(tree), style_of(tree), tree.id or str(number))


WHOLE = "whole"
FORMATS: dict[str, Callable[[Tree], str]] = {
    WHOLE: _whole,
    "ptb": partial(_labeled, brackets=ROUND, tags="always", wrap=True),
    "indented": partial(_labeled, brackets=ROUND, tags="always", wrap=True, indent=True),
    "no-tags": partial(_labeled, brackets=ROUND, tags="never", wrap=False),
    "unlabeled": partial(_unlabeled, brackets=ROUND),
    "square": partial(_labeled, brackets=SQUARE, tags="if any", wrap=False),
    "square-no-tags": partial(_labeled, brackets=SQUARE, tags="never", wrap=False),
    "square-unlabeled": partial(_unlabeled, brackets=SQUARE),
    "jsonl": row_text,
    "export": numbered_export,
    "text": lambda tree: " ".join(tree.words),
    "latex": _latex,
}
KEEP_LAYERS = (WHOLE, "jsonl", "export")
"""The other formats hold the skeleton alone."""
# Every `--notation` is also a `--to`.
_ALIASES = {"penn": "ptb", "square-tags": "square"}


def formatter(to: str) -> Callable[[Tree], str]:
    """The function that writes a tree as `to`. A tree without words is a blank line."""
    name = _ALIASES.get(to, to)
    check_choice("format", name, FORMATS)
    write = FORMATS[name]
    if to == "jsonl":
        return write

    is_unmarked = to.endswith(("unlabeled", "latex"))

    def checked(tree: Tree) -> str:
        is_lossy = tree.partial and to != "text" and (tree.forbidden or is_unmarked)
        if is_lossy and not (to == WHOLE and style_of(tree).notation.name == "jsonl"):
            raise FewparseError(f"{to} cannot hold this partial tree; write it as jsonl")
        return write(tree) if tree.words else ""

    return checked


def format_tree(tree: Tree, to: str = WHOLE) -> str:
    """One tree as text: by default all of it, in the dialect that it came in."""
    return formatter(to)(as_tree(tree))


def format_phrase(tree: Tree, start: int, end: int) -> str:
    """The subtree over some words in Penn notation, with no wrapper unless it needs one."""
    inside = [
        Span(s - start, e - start, name) for s, e, name in tree.spans if start <= s < e <= end
    ]
    part = Tree(tree.words[start:end], tuple(inside), tree.tags and tree.tags[start:end])
    text = _labeled(part, brackets=ROUND, tags="always", wrap=False)
    return text if inside or len(part) > 1 else text.removeprefix("(TOP ")[:-1]


def write_trees(trees: Iterable[Tree], path: PathLike | None, *, to: str = WHOLE) -> None:
    """Write trees as UTF-8, by default as they came, with the comments between them.

    The file appears only once complete; `-` is standard output.
    """
    formatter(to)
    with open_output(path) as file:
        write_into(file, trees, to)


def write_into(file: TextIO, trees: Iterable[Tree], to: str) -> None:
    """`write_trees`, for a file that is open."""
    write, sameness = formatter(to), OneStyle()
    for number, tree in enumerate(map(as_tree, trees), 1):
        text = numbered_export(tree, number) if to == "export" else write(tree)
        if to == WHOLE and tree.words:
            markup = tree.markup or Markup()
            sameness.check(tree, text, number)
            before = markup.before or ("\n" if markup.indented and not markup.text else "")
            file.write(f"{before if number > 1 else markup.before}{text}\n{markup.after}")
        else:
            file.write(text + "\n")
