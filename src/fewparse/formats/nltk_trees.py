"""Trees to and from NLTK, which is imported only to make one."""

from typing import Any

lazy import nltk

from fewparse._support.errors import FewparseError
from fewparse._support.files import is_token
from fewparse.formats.brackets.detection import detect_notation
from fewparse.formats.brackets.files import read_brackets
from fewparse.formats.brackets.records import Record
from fewparse.formats.brackets.styles import StyleChooser
from fewparse.trees.flattening import flattened
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, escape, unescape
from fewparse.trees.tree import Tree


def is_nltk(item: object) -> bool:
    """Whether this is an `nltk.Tree`, which is a list and so would pass for other things."""
    return isinstance(item, list) and hasattr(item, "label") and hasattr(item, "leaves")


def as_tree(item: Any) -> Tree:
    """Our trees as they are, and NLTK's converted."""
    return item if isinstance(item, Tree) else from_nltk(item)


def from_nltk(root: Any) -> Tree:
    """A leaf can be a word under its tag, a bare word, or a chunker's `(word, tag)`."""
    if not is_nltk(root):
        raise FewparseError(f"expected a tree, not {type(root).__name__}")
    parts, has_words, has_bare_words = [], False, False
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        has_words |= isinstance(node, str | tuple)
        if node is None:
            parts.append(")")
        elif is_nltk(node):
            parts.append("(" + (node.label() and _token(node.label())))
            has_bare_words |= len(node) > 1 and any(isinstance(child, str) for child in node)
            pending += [None, *reversed(node)]
        elif isinstance(node, tuple):
            parts.append(f"({_token(node[1])} {_token(node[0])})")
        else:
            parts.append(_token(node))
    if not has_words:
        return Tree(())
    text = " ".join(parts)
    detected = detect_notation([Record(1, text)], "<nltk>", labeled=True)
    notation = "no-tags" if has_bare_words else detected
    trees = read_brackets([text], text, StyleChooser("<nltk>", notation))
    for _, tree in trees:
        return tree.with_markup(tree.markup and tree.markup._replace(text=None))
    return Tree(())


def _token(value: object) -> str:
    text = str(value)
    if not is_token(text):
        raise FewparseError(f"{text!r}: words, tags and labels are text without spaces")
    return escape(text)


def to_nltk(tree: Tree) -> Any:
    """The skeleton under `TOP`, with its function tags, and with brackets in words unescaped."""
    if tree.forbidden:
        raise FewparseError("an NLTK tree cannot hold forbidden spans")
    tree = flattened(tree, function_tags=True, traces=False)
    stack = [nltk.Tree(PARTIAL if tree.partial else "TOP", [])]
    for position, opened, closed in tree.walk():
        for index in opened:
            stack.append(nltk.Tree(tree.spans[index].label or MISSING_LABEL, []))
            stack[-2].append(stack[-1])
        tag = tree.tags[position] if tree.tags else MISSING_TAG
        stack[-1].append(nltk.Tree(tag, [unescape(tree.words[position])]))
        del stack[len(stack) - closed :]
    return stack[0]
