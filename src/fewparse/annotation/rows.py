"""Trees and drafts as the database holds them.

Unlike a tree file, this form loses nothing in any dialect, and needs no parsing.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from unicodedata import normalize

from fewparse.annotation.drafts import Decided, Draft, whole_labels
from fewparse.formats.brackets.writer import whole
from fewparse.trees import dialects
from fewparse.trees.dialects.dialect import INDEX, Leaf
from fewparse.trees.layers import layers_of, style_of, written_of
from fewparse.trees.markup import NOTATIONS, Layers, Markup, Style, Written
from fewparse.trees.tree import Tree, make_span

_INDEX_IN_TEXT = re.compile(r"(?<=\S)[-=]\d+(?=[-= )\]])")
_KINDS = ("word", "empty", "note")


def pack(tree: Tree) -> str:
    return _json(_tree_fields(tree))


def unpack(stored: str) -> Tree:
    return _tree(json.loads(stored))


def pack_draft(draft: Draft) -> str:
    marks = draft.decided, sorted(draft.forbidden), sorted(draft.tagged)
    return _json([_tree_fields(draft.tree), *marks, draft.follows, draft.owns_empties])


def unpack_draft(stored: str) -> Draft:
    tree, decided, forbidden, tagged, *flags = json.loads(stored)
    ruled_out = frozenset(map(tuple, forbidden))
    return Draft(_tree(tree), tuple(map(Decided, decided)), ruled_out, frozenset(tagged), *flags)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _tree_fields(tree: Tree) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "words": tree.words,
        "spans": tree.spans,
        "tags": tree.tags,
        "probabilities": tree.probabilities,
        "offsets": tree.offsets,
        "partial": tree.partial,
        "forbidden": tree.forbidden,
    }
    if markup := tree.markup:
        fields |= {
            "dialect": dialects.to_json(markup.style.dialect),
            "notation": markup.style.notation.name,
            "text": markup.text,
            "indented": markup.indented,
            "before": markup.before,
            "after": markup.after,
        }
        if markup.nodes != Layers():
            leaves, fields["brackets"] = written_of(tree)
            fields["leaves"] = list(map(_leaf_fields, leaves))
    return {name: value for name, value in fields.items() if value}


def _tree(fields: dict[str, Any]) -> Tree:
    def pairs(name: str) -> tuple[tuple[int, int], ...]:
        return tuple(map(tuple, fields.get(name, ())))

    tree = Tree(
        tuple(fields["words"]),
        tuple(map(make_span, fields.get("spans", ()))),
        tuple(fields.get("tags", ())) or None,
        tuple(fields.get("probabilities", ())) or None,
        pairs("offsets") or None,
        fields.get("partial", False),
        pairs("forbidden"),
    )
    if "dialect" not in fields:
        return tree
    nodes: Written | Layers = Layers()
    if "leaves" in fields:
        brackets = list(map(tuple, fields.get("brackets", ())))
        nodes = Written([_leaf(*leaf) for leaf in fields["leaves"]], brackets)
    style = Style(dialects.from_json(fields["dialect"]), NOTATIONS[fields["notation"]])
    around = fields.get("before", ""), fields.get("after", "")
    return tree.with_markup(Markup(style, nodes, fields.get("text"), "indented" in fields, *around))


def _leaf_fields(leaf: Leaf) -> tuple[Any, ...]:
    """Most leaves are a word and a tag, and no more."""
    spelling = leaf.written, leaf.written_tag, leaf.lemma, leaf.position
    if leaf.is_word and spelling == (leaf.word, leaf.tag, None, None):
        return leaf.word, leaf.tag
    return leaf.word, leaf.tag, _KINDS.index(leaf.kind), *spelling


def _leaf(word: str, tag: str, kind: int = 0, *spelling: Any) -> Leaf:
    return Leaf(word, tag, not kind, _KINDS[kind], *(spelling or (word, tag)))  # type: ignore[arg-type]


def usage_of(tree: Tree) -> Iterator[str]:
    """Its whole labels, and its empty elements as bracketed text, all without their indices."""
    notation = style_of(tree).notation
    yield from (INDEX.sub("", label) for label in whole_labels(tree) if label)
    for _, _, subtree in layers_of(tree).inserts:
        if not subtree.is_note:
            yield _INDEX_IN_TEXT.sub("", whole(subtree, notation))


def folded(text: str) -> str:
    """Without case or spaces, so that a search need not know how a sentence was tokenised."""
    return "".join(normalize("NFKC", text).casefold().split())
