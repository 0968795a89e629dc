"""The spaCy component: `nlp.add_pipe("fewparse", config={"model": ...})`.

spaCy imports this module for every pipeline, so torch is not imported until a text is parsed.
A sentence's tree is stored as plain lists in a span extension, which `DocBin` and `n_process` keep.
"""

# No postponed annotations here: older versions of spaCy cannot read those of a factory.
import json
import multiprocessing
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch, raise_error

import fewparse
from fewparse._support.errors import FewparseError
from fewparse._support.files import WHITESPACE, PathLike
from fewparse.formats.jsonl import from_row, to_row
from fewparse.formats.writing import format_phrase, format_tree
from fewparse.parser.folder import read_files, unpacked
from fewparse.trees.flattening import flattened
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree, make_span
lazy from fewparse.nn.hardware import torch_threads
lazy from fewparse.parser.parser import Parser

_ErrorHandler = Callable[[str, Any, list[Doc], Exception], object]
_STORED = "fewparse_stored"
_SPACES = re.compile(f"[{WHITESPACE}]+")


class Component:
    """Parses each sentence of a `Doc`, over spaCy's own tokens."""

    def __init__(self, model: PathLike, device: str, name: str = "fewparse") -> None:
        self.model: PathLike | dict[str, bytes] = model
        self.device, self.name = device, name
        self._parser: Parser | None = None
        self._error_handler: _ErrorHandler = raise_error
        register_extensions()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_parser": None}

    @property
    def parser(self) -> Parser:
        if self._parser is None:
            with _own_share_of_cores(), self._folder() as folder:
                self._parser = fewparse.load(folder, device=self.device)
        return self._parser

    def _folder(self) -> AbstractContextManager[PathLike]:
        model = self.model
        return unpacked(model) if isinstance(model, dict) else nullcontext(model)

    def __call__(self, doc: Doc) -> Doc:
        self._parse([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            try:
                self._parse(batch)
            except FewparseError:
                yield from self._one_by_one(batch)
            else:
                yield from batch

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        """An error handler that goes on loses only the documents at fault."""
        for doc in docs:
            try:
                yield self(doc)
            except FewparseError as error:
                self._error_handler(self.name, self, [doc], error)

    def _parse(self, docs: list[Doc]) -> None:
        register_extensions()
        sentences = [sentence for doc in docs for sentence in _sentences(doc)]
        with _own_share_of_cores():
            trees = list(self.parser.pipe(map(_words, sentences)))
        for sentence, tree in zip(sentences, trees, strict=True):
            spans, whole = [list(span) for span in tree.spans], to_row(tree).get("whole")
            stored = [spans, tree.tags, tree.probabilities, _starts(sentence)]
            sentence._.set(_STORED, [*stored, whole] if whole else stored)

    def get_error_handler(self) -> _ErrorHandler:
        return self._error_handler

    def set_error_handler(self, handler: _ErrorHandler) -> None:
        self._error_handler = handler

    def to_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> None:
        """A saved pipeline holds its own copy of the model."""
        self.parser.save(path, overwrite=True)

    def from_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> Self:
        """The first text loads the model, since a GPU cannot be used on both sides of a fork."""
        self.model, self._parser = Path(path).resolve(), None
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        files = self.model if isinstance(self.model, dict) else read_files(self.model)
        return bytes(srsly.msgpack_dumps(files))

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.model, self._parser = srsly.msgpack_loads(content), None
        return self


def _own_share_of_cores() -> AbstractContextManager[None]:
    """Under `n_process` the processes share the cores, and OpenMP's threads hang after a fork."""
    return nullcontext() if multiprocessing.parent_process() is None else torch_threads(1)


@Language.factory("fewparse", default_config={"device": "auto"})
def make_component(nlp: Language, name: str, model: str, device: str) -> Component:
    return Component(model, device, name)


def _sentences(doc: Doc) -> Iterable[Span]:
    if not doc.has_annotation("SENT_START"):
        starts = {start for start, _ in fewparse.split_sentences(doc.text)[1:]}
        flags = [1 if token.i == 0 or token.idx in starts else -1 for token in doc]
        # Setting `is_sent_start` scans the whole document, for each token.
        column: Any = np.array(flags, np.int64).view(np.uint64)
        doc.from_array(["SENT_START"], column)
    return doc.sents


def _starts(sentence: Span) -> list[int]:
    """spaCy keeps a span's attributes when its tokens are merged or split."""
    return [token.idx - sentence.start_char for token in sentence]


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
    whole: list[dict[str, Any]]
    """The field of that name in JSON Lines, if the tree has it. Few attributes need it read."""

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
        spans, tags, probabilities, starts, *whole = stored
        if list(starts) != _starts(sentence):
            raise FewparseError("the tokens have changed since parsing; run fewparse afterwards")
        tree = Tree(
            words,
            tuple(map(make_span, spans)),
            tags and tuple(tags),
            probabilities and tuple(probabilities),
        )
        tokens = [token.i for token in sentence if not token.is_space]
        start, end = bisect_left(tokens, span.start), bisect_left(tokens, span.end)
        return cls(span.doc, tree, tokens, start, end, whole)

    def whole_tree(self) -> Tree:
        if not self.whole:
            return self.tree
        return from_row(json.loads(format_tree(self.tree, "jsonl")) | {"whole": self.whole[0]})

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


def _tree(span: Span) -> Tree:
    return _Place.of(span).whole_tree()


def _labels(span: Span) -> tuple[str, ...]:
    place = _Place.of(span)
    return chains(place.tree).get((place.start, place.end), ())


def _functions(span: Span) -> tuple[tuple[str, ...], ...]:
    place = _Place.of(span)
    pairs = zip(place.tree.spans, place.whole_tree().functions, strict=True)
    return tuple(tags for phrase, tags in pairs if phrase[:2] == (place.start, place.end))


def _parse_string(span: Span) -> str:
    place = _Place.of(span)
    tree = flattened(place.whole_tree(), function_tags=True, traces=False)
    return format_phrase(tree, place.start, place.end) if place.below() else ""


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
        if name in ("labels", "functions", "parse_string", "parent") and not Token.has_extension(
            name
        ):
            Token.set_extension(name, getter=partial(_of_token, getter))


def _of_token(getter: Callable[[Span], object], token: Token) -> object:
    return getter(token.doc[token.i : token.i + 1])


# spaCy pickles these for `n_process`, so none can be a lambda.
_GETTERS: dict[str, Callable[[Span], object]] = {
    "tree": _tree,
    "labels": _labels,
    "functions": _functions,
    "parse_string": _parse_string,
    "constituents": _constituents,
    "children": _children,
    "parent": _parent,
}
