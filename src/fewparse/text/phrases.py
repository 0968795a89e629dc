"""Parsed documents, and their phrases as stretches of the text."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fewparse._support.errors import InputError
from fewparse._support.files import TOKEN
from fewparse.text.sentences import Passage
from fewparse.trees.layers import with_functions
from fewparse.trees.tree import Tree

Parsed = tuple[Passage, Tree]


class Phrase(NamedTuple):
    """`text` is `document[start:end]`, in the document that has this `id`."""

    id: Any
    label: str
    start: int
    end: int
    text: str
    probability: float | None


def phrases_of(passage: Passage, tree: Tree, labels: Collection[str] = ()) -> Iterator[Phrase]:
    """In preorder. A sentence that was given as words stands for them with a space between each two."""
    text = passage.sentence if isinstance(passage.sentence, str) else passage.text
    offsets = None if text is None else tree.offsets
    text = " ".join(tree.words) if text is None else text
    offsets = offsets or tuple(token.span() for token in TOKEN.finditer(text))
    by_function = with_functions(tree, labels)
    shift, name = passage.start or 0, passage.name
    for index, (first, last, label) in enumerate(tree.spans):
        if not labels or label in labels or index in by_function:
            start, end = offsets[first][0], offsets[last - 1][1]
            probability = tree.probabilities[index] if tree.probabilities else None
            yield Phrase(name, label, start, end, text[start - shift : end - shift], probability)


@dataclass(frozen=True)
class Document:
    """A parsed document."""

    id: Any
    _parsed: list[Parsed] = field(repr=False)

    @property
    def trees(self) -> list[Tree]:
        """One for each sentence that was parsed. Their offsets index the document."""
        return [tree for _, tree in self._parsed if tree.words]

    @property
    def errors(self) -> list[InputError]:
        """Why the document, or some of its sentences, could not be parsed."""
        return [error for passage, _ in self._parsed if (error := passage.error)]

    def phrases(self, *labels: str) -> list[Phrase]:
        """The phrases that have one of the `labels`, or all of them."""
        return [phrase for pair in self._parsed for phrase in phrases_of(*pair, labels)]


def documents_of(parsed: Iterable[Parsed]) -> Iterator[Document]:
    """Gather each document's sentences."""
    held: list[Parsed] = []
    for pair in parsed:
        if held and pair[0].is_first:
            yield Document(held[0][0].name, held)
            held = []
        held.append(pair)
    if held:
        yield Document(held[0][0].name, held)
