"""Refusing a bracketed file that would be misread, with the cause and a way out."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse.formats.brackets.records import Record
from fewparse.trees.symbols import PENN_WORD_TAG, USUAL_PHRASE_LABEL, is_punctuation
from fewparse.trees.tree import Tree

_OWN_DIALECT = "describe the file in a few lines of TOML and pass that as --dialect"
# In fewer trees, an odd word at the edge of each sentence can be chance.
_ENOUGH_TREES = 20


class _Shape(NamedTuple):
    """A way of writing trees that is not read, known by a pattern that most leaves would match."""

    pattern: str
    problem: str


_SHAPES = [
    _Shape(
        r"\(\d+ [A-Z][^\s()]* [^\s)]",
        "each node starts with a number, as in CorpusSearch's output. "
        "Search again with print_indices: false, or give the corpus itself",
    ),
    _Shape(
        r':[a-z]+ "|:[A-Z]\w* \(',
        "nodes have :role and :attribute fields, as in CGELBank or AMR. "
        "Export the trees in Penn notation with that treebank's own tools",
    ),
    _Shape(
        r"\{\w+=[^{}]*\}|[^\s()]+[|@]\w+=[^\s()]",
        f"the words are lists of attributes. To say which is the word, {_OWN_DIALECT}",
    ),
    _Shape(
        r"(?<![^\s+])(?![Aa]nd/)[^\s()/+]+(?:/(?:[A-Z]|[a-z]{2})[\w$-]{0,11}|_[A-Z][A-Z\d$]+)(?=[\s)\]+])",
        "the words look like form/TAG. Write each as (TAG form); "
        f"or, if each leaf has one of them, {_OWN_DIALECT}",
    ),
    _Shape(
        r"(?i)\((?:form|word|orth|token|lemma|lem|stem|base|gloss|norm|morph|feats) [^()]*\)",
        f"each word has nodes for its form, lemma or features. To say which is the word, {_OWN_DIALECT}",
    ),
    _Shape(
        r"\s\d+=[^\W\d]",
        "most words have numbers, as in 0=word, but some leaves have none. Number all of them",
    ),
    _Shape(
        r"\(<[TL] ",
        "these are CCGbank's derivations. Convert them to Penn brackets first",
    ),
    _Shape(
        r"\([A-Z][A-Z$-]* \([^\s()]+\)\)",
        "each word has a bracket of its own inside its tag's, as in (NN (word)). "
        f"Write (NN word), or {_OWN_DIALECT}",
    ),
]
_LEAF_END = re.compile(r"[^\s()]\s*\)")
_CODE = re.compile(r"://|\d{3}|[^\W\d][-_.,:;/#]*\d|[A-Z]_[A-Z]")


def refuse_other_shapes(records: Sequence[Record], source: str) -> None:
    """Raise if most leaves show a notation whose labels or attributes would pass for words."""
    text = "\n".join(record.text for record in records)
    leaves = len(_LEAF_END.findall(text))
    for pattern, problem in _SHAPES:
        if len(re.findall(pattern, text)) > max(1, leaves / 2):
            line = next((r.line for r in records if re.search(pattern, r.text)), records[0].line)
            raise InputError(source, line, problem)


def refuse_false_words(trees: Sequence[Tree], source: str, line: int) -> None:
    """Raise if the words of trees hold their labels, or notes that the dialect does not know."""
    words = [leaf for tree in trees for leaf in _tagged_words(tree)]
    labels = [
        word
        for tag, word in words
        if word[1:] and USUAL_PHRASE_LABEL.fullmatch(word) and not PENN_WORD_TAG.fullmatch(tag)
    ]
    if len(labels) > max(2, 0.2 * len(words)):
        problem = f"many words look like labels, such as {labels[0]!r}. Name the right --notation"
        raise InputError(source, line, f"{problem}, or {_OWN_DIALECT}")
    tags = Counter(tag for tag, _ in words)
    for edge in (0, -1):
        nodes = [node for tree in trees if (node := _edge_node(tree, edge, len(trees)))]
        if len(nodes) > 0.9 * len(trees) and _are_notes(nodes, tags):
            name, ((_, word), *_) = nodes[0]
            raise InputError(
                source,
                line,
                f"the node {name}, with {word[:40]!r} in it, seems to hold notes and not words. If "
                f'so, pass as --dialect a TOML file that says more_notes = ["{name}"]; if not, '
                "name the file's own dialect, such as --dialect penn",
            )


_Node = tuple[str, list[tuple[str, str]]]


def _tagged_words(tree: Tree) -> list[tuple[str, str]]:
    return list(zip(tree.tags or [""] * len(tree), tree.words, strict=True))


def _edge_node(tree: Tree, edge: int, trees: int) -> _Node | None:
    """The first or last child of the wrapper, or in a long file just the leaf there."""
    leaves, position = _tagged_words(tree), edge % len(tree)
    if not tree.has_root and tree.spans:
        above = (span for span in tree.spans if span.start <= position < span.end)
        start, end, label = next(above, (position, position + 1, leaves[edge][0]))
        return label, leaves[start:end]
    is_telling = trees >= _ENOUGH_TREES or leaves[edge][0].upper().endswith(("ID", "URL"))
    return (leaves[edge][0], [leaves[edge]]) if is_telling and len(tree) > 1 else None


def _are_notes(nodes: list[_Node], all_tags: Counter[str]) -> bool:
    """Whether they share one odd label, their tags occur nowhere else, and they hold codes."""
    leaves = [leaf for _, inside in nodes for leaf in inside]
    tags = Counter(tag for tag, _ in leaves)
    return (
        len({label for label, _ in nodes}) == 1
        and not USUAL_PHRASE_LABEL.fullmatch(nodes[0][0])
        and all(tag[1:] and all_tags[tag] == count for tag, count in tags.items())
        and not any(PENN_WORD_TAG.fullmatch(tag) or tag.startswith("NUM") for tag in tags)
        and all(any(_is_code(word) for _, word in inside) for _, inside in nodes)
    )


def _is_code(word: str) -> bool:
    return bool(_CODE.search(word)) and not is_punctuation(word)
