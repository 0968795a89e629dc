"""Folding some layers into a plain tree, for tools that take nothing else."""

from dataclasses import replace
from itertools import compress

from fewparse.trees.dialects.dialect import INDEX
from fewparse.trees.layers import continuous, style_of
from fewparse.trees.skeleton import count_wrappers
from fewparse.trees.symbols import EMPTY_ELEMENT, MISSING_TAG
from fewparse.trees.transforms import spans_over_kept
from fewparse.trees.tree import Span, Tree, in_preorder


def flattened(tree: Tree, function_tags: bool, traces: bool) -> Tree:
    """A plain tree with function tags in its labels or empty elements among its words, or both.

    Indices stay only with both. `(NP *T*)` becomes `(NP (-NONE- *T*))`, which any reader knows.
    """
    style = style_of(tree)
    if tree.markup is None or style.notation.first == "word" or not (function_tags or traces):
        return tree.with_markup(None)
    dialect = style.dialect

    def name(label: str) -> str:
        parts = dialect.label(label)
        if not function_tags:
            return parts.category
        if dialect.features:
            label = dialect.write_label(parts)
        return label if traces else INDEX.sub("", label)

    leaves, brackets = continuous(tree)
    keep = [leaf.is_word or (traces and leaf.kind == "empty") for leaf in leaves]
    kept, spans = list(compress(leaves, keep)), spans_over_kept(brackets, keep)
    spans = [span for span in spans[count_wrappers(spans, len(kept))[0] :] if span[2]]
    if len(kept) == len(tree):
        pairs = zip(tree.spans, spans, strict=True)
        return replace(tree, spans=tuple(Span(s, e, c and name(n)) for (s, e, c), (*_, n) in pairs))
    bare = (n for n, leaf in enumerate(kept) if not leaf.is_word and leaf.tag != EMPTY_ELEMENT)
    spans += [(n, n + 1, kept[n].tag) for n in bare if kept[n].tag]
    return Tree(
        tuple(leaf.word for leaf in kept),
        in_preorder((start, end, name(label)) for start, end, label in spans),
        tuple((leaf.tag or MISSING_TAG) if leaf.is_word else EMPTY_ELEMENT for leaf in kept),
        partial=tree.partial,
    )
