"""`fewparse.search`."""

from collections.abc import Iterator
from typing import NamedTuple

from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.searching.narrowing import searchable_text
from fewparse.searching.patterns import Pattern
from fewparse.trees.dialects import DialectSource
from fewparse.trees.tree import Tree


class Hit(NamedTuple):
    """A node that matches, as bracketed text, and the tree that it is in."""

    node: str
    tree: Tree
    source: str
    line: int


def search(
    pattern: str,
    trees: TreeSource,
    *,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
) -> Iterator[Hit]:
    """Stream the nodes that match a TGrep2 pattern, each once, in the order of the files.

    The pattern sees every node as it is written, so `NP` is not `NP-SBJ`; `@NP` finds both.

    >>> tree = Tree.from_string("(S (NP-SBJ (NNS Gulls)) (VP (VBD followed) (NP (PRP it))))")
    >>> [hit.node for hit in search("@NP $ VP", tree)]
    ['(NP-SBJ (NNS Gulls))']
    """
    compiled = Pattern(pattern)
    reader = TreeReader(notation, encoding, dialect, allow_partial=True, uses_skeleton=False)
    return (
        Hit(str(node), tree, source, line)
        for tree, source, line in reader.locate(trees)
        if all(map(searchable_text(tree).__contains__, compiled.required))
        for node in compiled.find(tree)
    )
