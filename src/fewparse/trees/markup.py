"""What a tree holds besides its skeleton.

It has two forms. `Written` is the tree as a file has it, which is quick to read and write. `Layers`
says the same relative to the skeleton, which is what parsers predict and transforms change.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from fewparse.trees.dialects import PENN
from fewparse.trees.dialects.dialect import Dialect, Leaf
from fewparse.trees.symbols import ROUND, SQUARE

Bracket = tuple[int, int, str]
"""A span as a plain tuple, which is several times cheaper to make."""


class Notation(NamedTuple):
    """How trees are spelled. `first` says what the first item in a bracket is."""

    name: str
    brackets: str = ROUND
    first: Literal["tag or label", "label", "word"] = "tag or label"

    @property
    def has_tags(self) -> bool:
        return self.first == "tag or label"


NOTATIONS = {
    notation.name: notation
    for notation in [
        Notation("penn"),
        Notation("no-tags", ROUND, "label"),
        Notation("unlabeled", ROUND, "word"),
        Notation("square-tags", SQUARE),
        Notation("square-no-tags", SQUARE, "label"),
        Notation("square-unlabeled", SQUARE, "word"),
        Notation("export"),
        Notation("jsonl"),
    ]
}


class Style(NamedTuple):
    """How a file writes its trees."""

    dialect: Dialect = PENN
    notation: Notation = NOTATIONS["penn"]


class Written(NamedTuple):
    """All leaves in the file's order, and all brackets over them in preorder, with their labels."""

    leaves: Sequence[Leaf]
    brackets: Sequence[Bracket]

    @property
    def is_note(self) -> bool:
        return all(leaf.kind == "note" for leaf in self.leaves)


class Insert(NamedTuple):
    """A subtree without words, such as an empty subject or a note."""

    position: int
    """How many words come before it."""
    parent: int
    """The index of the span that it is a child of, or `OUTSIDE`."""
    subtree: Written


OUTSIDE = -1


class Layers(NamedTuple):
    """What stands around, on and between a skeleton's nodes. None means as in the skeleton."""

    wrappers: tuple[str, ...] = ("TOP",)
    labels: Sequence[str] | None = None
    """Each span's label, with its function tags and indices."""
    leaves: Sequence[Leaf] | None = None
    """Each word's spelling and lemma."""
    inserts: Sequence[Insert] = ()

    def labels_over(self, spans: Sequence[Bracket]) -> Sequence[str]:
        """The `labels`, or else those of the skeleton's spans."""
        return self.labels or [label for _, _, label in spans]


class Markup(NamedTuple):
    """A tree's nodes, and for one that is unchanged its `text` in the file."""

    style: Style = Style()
    nodes: Written | Layers = Layers()
    text: str | None = None
    indented: bool = False
    before: str = ""
    """The blank lines, comments and records without words since the tree before."""
    after: str = ""
    """The same, after a file's last tree."""
    fields: Mapping[str, Any] | None = None
    """The user's own fields in a row of JSON Lines."""
