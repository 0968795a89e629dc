"""Writing trees in every notation."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import PathLike, open_output
from fewparse._support.tables import LATEX_ESCAPES
from fewparse.formats.jsonl import to_row
from fewparse.formats.nltk_trees import as_tree
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, ROUND, SQUARE, escape
from fewparse.trees.tree import Span, Tree

# Past this depth, indentation would make the output quadratic in size.
_DEEPEST_INDENT = 60


def _join(tree: Tree, openers: list[str], leaves: list[str], closer: str) -> str:
    """Lay out each span's opening text and each word's text, and close the spans."""
    closed = [0] * len(leaves)
    for _, end, _ in tree.spans:
        closed[end - 1] += 1
    leaves = [leaf + closer * count for leaf, count in zip(leaves, closed, strict=True)]
    parts, position = [], 0
    for (start, _, _), opener in zip(tree.spans, openers, strict=True):
        parts += leaves[position:start]
        parts.append(opener)
        position = start
    return " ".join(parts + leaves[position:]).replace(" \n", "\n")


def _indent(tree: Tree, openers: list[str], leaves: list[str]) -> None:
    """Start a line at each phrase, and at each word that follows one."""
    depth, after_phrase = 1, False
    for position, opened, closed in tree.walk():
        for index in opened:
            openers[index] = _indentation(depth) + openers[index]
            depth += 1
        if after_phrase and not opened:
            leaves[position] = _indentation(depth) + leaves[position]
        depth -= closed
        after_phrase = closed > 0


def _escaped(items: Sequence[str], brackets: str) -> list[str]:
    """One look at all of them is faster, since few have brackets."""
    text = "".join(items)
    has_brackets = brackets[0] in text or brackets[1] in text
    return [escape(item, brackets) for item in items] if has_brackets else list(items)


def _indentation(depth: int) -> str:
    return "\n" + "  " * min(depth, _DEEPEST_INDENT)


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
        _indent(tree, openers, leaves)
    body = _join(tree, openers, leaves, closing)
    if wrap or tree.partial or not tree.has_root:
        return f"{opening}{PARTIAL if tree.partial else 'TOP'}{'' if body[0] == chr(10) else ' '}{body}{closing}"
    return body


def _unlabeled(tree: Tree, *, brackets: str) -> str:
    opening, closing = brackets[0], brackets[1]
    leaves = _escaped(tree.words, brackets)
    body = _join(tree, [opening] * len(tree.spans), leaves, closing).replace(opening + " ", opening)
    return body if tree.has_root else opening + body + closing


def _latex(tree: Tree) -> str:
    # Braces keep forest from reading commas, equals signs and square brackets as its own syntax.
    def node(text: str) -> str:
        return "[{" + text.translate(LATEX_ESCAPES) + "}"

    leaves = [node(word) + "]" for word in tree.words]
    if tree.tags:
        leaves = [f"{node(tag)} {leaf}]" for tag, leaf in zip(tree.tags, leaves, strict=True)]
    body = _join(tree, [node(span.label) for span in tree.spans], leaves, "]")
    return rf"\begin{{forest}} {body if tree.has_root else f'[{{}} {body}]'} \end{{forest}}"


FORMATS: dict[str, Callable[[Tree], str]] = {
    "ptb": partial(_labeled, brackets=ROUND, tags="always", wrap=True),
    "indented": partial(_labeled, brackets=ROUND, tags="always", wrap=True, indent=True),
    "no-tags": partial(_labeled, brackets=ROUND, tags="never", wrap=False),
    "unlabeled": partial(_unlabeled, brackets=ROUND),
    "square": partial(_labeled, brackets=SQUARE, tags="if any", wrap=False),
    "square-no-tags": partial(_labeled, brackets=SQUARE, tags="never", wrap=False),
    "square-unlabeled": partial(_unlabeled, brackets=SQUARE),
    "jsonl": lambda tree: json.dumps(to_row(tree), ensure_ascii=False),
    "text": lambda tree: " ".join(tree.words),
    "latex": _latex,
}
# Every `--notation` is also a `--to`.
_ALIASES = {"penn": "ptb", "square-tags": "square"}


def formatter(to: str) -> Callable[[Tree], str]:
    """The function that writes a tree as `to`. A tree without words is a blank line."""
    name = _ALIASES.get(to, to)
    check_choice("format", name, FORMATS)
    write = FORMATS[name]
    if to == "jsonl":
        return write

    def checked(tree: Tree) -> str:
        is_unmarked = to.endswith(("unlabeled", "latex"))
        if tree.partial and to != "text" and (tree.forbidden or is_unmarked):
            raise FewparseError(f"{to} cannot hold this partial tree; write it as jsonl")
        return write(tree) if tree.words else ""

    return checked


def format_tree(tree: Tree, to: str = "ptb") -> str:
    """One tree as text."""
    return formatter(to)(as_tree(tree))


def format_phrase(tree: Tree, start: int, end: int) -> str:
    """The subtree over some words in Penn notation, with no wrapper unless it needs one."""
    inside = [
        Span(s - start, e - start, name) for s, e, name in tree.spans if start <= s < e <= end
    ]
    part = Tree(tree.words[start:end], tuple(inside), tree.tags and tree.tags[start:end])
    text = _labeled(part, brackets=ROUND, tags="always", wrap=False)
    return text if inside or len(part) > 1 else text.removeprefix("(TOP ")[:-1]


def write_trees(trees: Iterable[Tree], path: PathLike | None, *, to: str = "ptb") -> None:
    """Write trees as UTF-8. The file appears only once complete; `-` is standard output."""
    write = formatter(to)
    with open_output(path) as file:
        for tree in trees:
            file.write(write(as_tree(tree)) + "\n")
