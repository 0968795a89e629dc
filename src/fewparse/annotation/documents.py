"""Which sentence of a project each sentence of a file is."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from fewparse.annotation.store import UNKNOWN_SOURCE, Document, Store

_Row = tuple[int, int, str, str | None]


def document_name(source: str) -> str:
    """A file's full path. Lists and standard input keep the names that messages give them."""
    return str(Path(source).resolve()) if Path(source).is_file() else source


class Matcher:
    """A sentence is a place in a document, so equal words alone do not make two sentences one.

    A file's sentences are matched with those that came from it before, repeats in their order. A
    file that is mostly sentences of other documents is a copy of those, as an export or a moved
    file is. No two files of one import stand for the same sentence.
    """

    def __init__(self, store: Store) -> None:
        query = "SELECT id, document, words, text FROM sentences ORDER BY number"
        self._rows: dict[int, _Row] = {row[0]: row for row in store.all(query)}
        self._by_document: dict[int, list[_Row]] = defaultdict(list)
        for row in self._rows.values():
            self._by_document[row[1]].append(row)
        self._everywhere, self._taken = _by_words(self._rows.values()), set[int]()
        documents = store.documents()
        nameless = (self._by_document[d.id] for d in documents if d.name == UNKNOWN_SOURCE)
        self._nameless = _by_words(next(nameless, []))
        self._homeless = {document.id for document in documents if document.is_lost}

    def match(self, document: Document, sentences: Sequence[str]) -> list[int | None]:
        """For each sentence, given as its words joined by spaces, the one that it is, if any."""
        borrowed = (self._rows[key] for key in json.loads(document.borrowed))
        own = _by_words([*self._by_document[document.id], *borrowed])
        found = [self._take(own, words) or self._take(self._nameless, words) for words in sentences]
        pairs = list(zip(sentences, found, strict=True))
        elsewhere = sum(
            bool(self._free(self._everywhere, words)) for words, key in pairs if not key
        )
        if 2 * elsewhere <= len(sentences):
            return found
        return [key or self._take(self._everywhere, words) for words, key in pairs]

    def belongs_to(self, sentence: int, document: Document) -> bool:
        """Whether a matched sentence is the document's own, or has none left and becomes so."""
        home = self._rows[sentence][1]
        return home == document.id or home in self._homeless

    def order(self, document: Document, present: list[int]) -> tuple[list[int], int]:
        """All the document's sentences, and how many its file has lost. Those stay where they were."""
        following, last, known = defaultdict(list), None, set(present)
        for key, *_ in self._by_document[document.id]:
            if key in known:
                last = key
            else:
                following[last].append(key)
        ordered = following[None] + [key for own in present for key in (own, *following[own])]
        return ordered, len(ordered) - len(present)

    def _free(self, index: dict[str, deque[int]], words: str) -> deque[int]:
        waiting = index.get(words, deque())
        while waiting and waiting[0] in self._taken:
            waiting.popleft()
        return waiting

    def _take(self, index: dict[str, deque[int]], words: str) -> int | None:
        if not (waiting := self._free(index, words)):
            return None
        self._taken.add(waiting[0])
        return waiting[0]


def _by_words(rows: Iterable[_Row]) -> dict[str, deque[int]]:
    """A sentence whose tokens were split or joined is known by both spellings."""
    index: dict[str, deque[int]] = defaultdict(deque)
    for key, _, *spellings in rows:
        for words in filter(None, spellings):
            index[words].append(key)
    return index


def renumber(store: Store, orders: dict[int, list[int]]) -> None:
    """Number all sentences by their documents, and within those as `orders` says or as before."""
    ranks = {key: rank for order in orders.values() for rank, key in enumerate(order)}
    rows = store.all("SELECT document, number, id FROM sentences")
    rows.sort(key=lambda row: (row[0], ranks.get(row[2], row[1])))
    changed = ((new, key) for new, (_, old, key) in enumerate(rows, 1) if new != old)
    store.each("UPDATE sentences SET number = ? WHERE id = ?", changed)
