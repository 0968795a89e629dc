"""The fields of JSON Lines that repeat part of `whole` for programs, and edits to them."""

from collections.abc import Mapping
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import is_token
from fewparse.trees.layers import (
    dressed,
    functions_of,
    id_of,
    is_id,
    labels_of,
    layers_of,
    leaves_of,
    lemmas_of,
    style_of,
)
from fewparse.trees.markup import Insert, Written
from fewparse.trees.symbols import escape
from fewparse.trees.tree import Tree


def offered_fields(tree: Tree) -> dict[str, Any]:
    """The `id`, `lemmas` and `functions` that a tree has."""
    fields: dict[str, Any] = {}
    if (name := id_of(tree)) is not None:
        fields["id"] = name
    if any(lemmas := lemmas_of(tree)):
        fields["lemmas"] = lemmas
    if any(functions := functions_of(tree)):
        fields["functions"] = functions
    return fields


def with_edits(tree: Tree, row: Mapping[str, Any], unedited: Mapping[str, Any]) -> Tree:
    """The tree with each of the row's fields that is not as `unedited` has it."""
    if (given := row.get("functions")) is not None:
        if not all(isinstance(tags, list | tuple) for tags in given):
            raise FewparseError('"functions" needs a list of function tags for each span')
        if (functions := tuple(map(tuple, given))) != unedited.get("functions"):
            tree = _with_functions(tree, functions)
    if (given := row.get("lemmas")) is not None and tuple(given) != unedited.get("lemmas"):
        tree = _with_lemmas(tree, given)
    if "id" in unedited and row.get("id") is not None and str(row["id"]) != unedited["id"]:
        tree = _with_id(tree, str(row["id"]))
    return tree


def _with_functions(tree: Tree, functions: tuple[tuple[str, ...], ...]) -> Tree:
    if len(functions) != len(tree.spans):
        raise FewparseError(f'there are {len(tree.spans)} spans but {len(functions)} "functions"')
    dialect, layers = style_of(tree).dialect, layers_of(tree)
    labels = list(layers.labels or [escape(span.label) for span in tree.spans])
    for index, (label, tags) in enumerate(zip(labels_of(tree), functions, strict=True)):
        if tags != label.functions:
            labels[index] = text = dialect.write_label(label._replace(functions=_tokens(tags)))
            if not tree.spans[index].label or dialect.label(escape(text)).functions != tags:
                raise FewparseError(f"the label {label.category!r} cannot take {list(tags)}")
    return dressed(tree, layers._replace(labels=labels), tree.markup)


def _with_lemmas(tree: Tree, lemmas: list[str | None]) -> Tree:
    if not isinstance(lemmas, list | tuple) or len(lemmas) != len(tree):
        raise FewparseError(f'"lemmas" needs a lemma or null for each of the {len(tree)} words')
    _tokens(tuple(lemma for lemma in lemmas if lemma is not None))
    write_leaf = style_of(tree).dialect.write_leaf
    leaves = [
        leaf if lemma == leaf.lemma else write_leaf(leaf.word, leaf.tag, lemma)
        for leaf, lemma in zip(leaves_of(tree), lemmas, strict=True)
    ]
    return dressed(tree, layers_of(tree)._replace(leaves=leaves), tree.markup)


def _with_id(tree: Tree, name: str) -> Tree:
    layers, (name,) = layers_of(tree), _tokens((name,))

    def renamed(insert: Insert) -> Insert:
        leaves, brackets = insert.subtree
        new = [x._replace(word=name, written=escape(name)) if is_id(x) else x for x in leaves]
        return insert._replace(subtree=Written(new, brackets))

    return dressed(tree, layers._replace(inserts=list(map(renamed, layers.inserts))), tree.markup)


def _tokens(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not is_token(name):
            raise FewparseError(f"{name!r}: IDs, lemmas and function tags are text without spaces")
    return names
