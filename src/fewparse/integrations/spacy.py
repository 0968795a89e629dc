"""The spaCy component: `nlp.add_pipe("fewparse", config={"model": ...})`.

spaCy imports this module for every pipeline, so torch is not imported until a text is parsed.
A sentence's tree is stored as plain lists in a span extension, which `DocBin` and `n_process` keep.
"""

# No postponed annotations here: older versions of spaCy cannot read those of a factory.
import multiprocessing
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

import fewparse
from fewparse.errors import FewparseError
from fewparse.files import WHITESPACE, PathLike
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree, make_span
from fewparse.trees.writing import format_phrase

if TYPE_CHECKING:
    from fewparse.parser import Parser

_STORED = "fewparse_stored"
_SPACES = re.compile(f"[{WHITESPACE}]+")


class Component:
    """Parses each sentence of a `Doc`, over spaCy's own tokens."""

    def __init__(self, model: PathLike, device: str) -> None:
        self.model, self.device = model, device
        self._parser: Parser | None = None
        register_extensions()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_parser": None}

    @property
    def parser(self) -> "Parser":
        import torch

        if multiprocessing.parent_process() is not None:
            # The processes share the cores, and OpenMP's threads would hang after a fork.
            torch.set_num_threads(1)
        if self._parser is None:
            self._parser = fewparse.load(self.model, device=self.device)
        return self._parser

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        register_extensions()
        for batch in minibatch(docs, batch_size):
            sentences = [sentence for doc in batch for sentence in _sentences(doc)]
            trees = self.parser.pipe(map(_words, sentences))
            for sentence, tree in zip(sentences, trees, strict=True):
                spans = [list(span) for span in tree.spans]
                sentence._.set(_STORED, [spans, tree.tags, tree.probabilities])
            yield from batch

    def to_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> None:
        """A saved pipeline holds its own copy of the model."""
        self.parser.save(path, overwrite=True)

    def from_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> Self:
        self.model, self._parser = Path(path), None
        return self


@Language.factory("fewparse", default_config={"device": "auto"})
def make_component(nlp: Language, name: str, model: str, device: str) -> Component:
    return Component(model, device)


def _sentences(doc: Doc) -> Iterable[Span]:
    if not doc.has_annotation("SENT_START"):
        starts = {start for start, _ in fewparse.split_sentences(doc.text)[1:]}
        for token in doc:
            token.is_sent_start = token.i == 0 or token.idx in starts
    return doc.sents


def _words(sentence: Span) -> list[str]:
    """A merged token can have spaces inside, which a tree's word cannot."""
    return [_SPACES.sub("\xa0", token.text) for token in sentence if not token.is_space]


@dataclass(frozen=True)
class _Place:
    """Where a span is in its sentence's tree. Whitespace tokens are no part of that."""

    doc: Doc
    tree: Tree
    tokens: list[int]
    start: int
    end: int

    @classmethod
    def of(cls, span: Span) -> Self:
        is_parsed = len(span) and span.doc.has_annotation("SENT_START")
        sentence = span[0].sent if is_parsed else span
        stored, words = sentence._.get(_STORED), tuple(_words(sentence))
        if stored is None or span.end > sentence.end:
            raise FewparseError(
                f"{span.text[:60]!r} is not within one parsed sentence. Run the fewparse component "
                "after any that sets sentences, and give DocBin store_user_data=True"
            )
        spans, tags, probabilities = stored
        if tags and len(tags) != len(words):
            raise FewparseError("the tokens have changed since parsing; run fewparse afterwards")
        tree = Tree(
            words,
            tuple(map(make_span, spans)),
            tags and tuple(tags),
            probabilities and tuple(probabilities),
        )
        tokens = [token.i for token in sentence if not token.is_space]
        return cls(
            span.doc, tree, tokens, *(bisect_left(tokens, i) for i in (span.start, span.end))
        )

    def span(self, start: int, end: int) -> Span:
        if (start, end) == (0, len(self.tree)):
            return self.doc[self.tokens[0]].sent
        return self.doc[self.tokens[start] : self.tokens[end - 1] + 1]

    def nodes(self) -> list[tuple[int, int]]:
        """The sentence, its phrases and its words, in preorder."""
        length = len(self.tree)
        found = {(0, length), *chains(self.tree), *((i, i + 1) for i in range(length))}
        return sorted(found - {(0, 0)}, key=lambda node: (node[0], -node[1]))

    def below(self) -> list[tuple[int, int]]:
        """This node and all within it."""
        nodes = [node for node in self.nodes() if self.start <= node[0] and node[1] <= self.end]
        if nodes and nodes[0] != (self.start, self.end):
            words = " ".join(self.tree.words[self.start : self.end])
            raise FewparseError(f"{words[:60]!r} is not a constituent")
        return nodes


def _labels(span: Span) -> tuple[str, ...]:
    place = _Place.of(span)
    return chains(place.tree).get((place.start, place.end), ())


def _parse_string(span: Span) -> str:
    place = _Place.of(span)
    return format_phrase(place.tree, place.start, place.end) if place.below() else ""


def _constituents(span: Span) -> Iterator[Span]:
    place = _Place.of(span)
    return (place.span(*node) for node in place.below())


def _children(span: Span) -> Iterator[Span]:
    place = _Place.of(span)
    reached = place.start
    for start, end in place.below()[1:]:
        if start == reached:
            yield place.span(start, end)
            reached = end


def _parent(span: Span) -> Span | None:
    place = _Place.of(span)
    around = [n for n in place.nodes() if n[0] <= place.start < place.end <= n[1]]
    around = [node for node in around if node != (place.start, place.end)]
    return place.span(*around[-1]) if around else None


def register_extensions() -> None:
    """Add the attributes to spaCy's spans and tokens. Making the component does this too."""
    Span.set_extension(_STORED, default=None, force=True)
    for name, getter in _GETTERS.items():
        # The names are benepar's, so its own stay if it was there first.
        if not Span.has_extension(name):
            Span.set_extension(name, getter=getter)
        if name in ("labels", "parse_string", "parent") and not Token.has_extension(name):
            Token.set_extension(name, getter=partial(_of_token, getter))


def _of_token(getter: Callable[[Span], object], token: Token) -> object:
    return getter(token.doc[token.i : token.i + 1])


_GETTERS: dict[str, Callable[[Span], object]] = {
    "tree": lambda span: _Place.of(span).tree,
    "labels": _labels,
    "parse_string": _parse_string,
    "constituents": _constituents,
    "children": _children,
    "parent": _parent,
}
