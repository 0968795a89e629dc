"""The user's note on a sentence, which a tree file holds as a comment before the tree."""

import json
import re

from fewparse.formats.writing import format_tree
from fewparse.trees.markup import Markup
from fewparse.trees.tree import Tree

_NOTE = re.compile(r"^(?://|%%) note: (.*)\n", re.MULTILINE)


def with_note(tree: Tree, note: str) -> Tree:
    if not note:
        return tree
    markup = tree.markup or Markup()
    if markup.style.notation.name == "jsonl":
        row = json.loads(format_tree(tree)) | {"note": note}
        return tree.with_markup(markup._replace(text=json.dumps(row, ensure_ascii=False)))
    mark = "%%" if markup.style.notation.name == "export" else "//"
    return tree.with_markup(markup._replace(before=f"{markup.before}{mark} note: {note}\n"))


def without_note(tree: Tree) -> tuple[Tree, str]:
    """The inverse of `with_note`, for a comment."""
    if not (tree.markup and (notes := _NOTE.findall(tree.markup.before))):
        return tree, ""
    rest = _NOTE.sub("", tree.markup.before)
    return tree.with_markup(tree.markup._replace(before=rest)), " ".join(notes)
