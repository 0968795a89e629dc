"""The queries on a project's tables, which `schema.py` describes."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from fewparse._support.errors import FewparseError
from fewparse.annotation.drafts import Draft
from fewparse.annotation.rows import pack, pack_draft, unpack, unpack_draft, usage_of
from fewparse.searching.narrowing import searchable_text
from fewparse.text.tokenizer import TokenStyle
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.layers import style_of
from fewparse.trees.tree import Tree

UNKNOWN_SOURCE = ""
Status = Literal["new", "begun", "skipped", "accepted", "correcting"]


class Document(NamedTuple):
    """A row of `documents`."""

    id: int
    name: str
    kind: Literal["text", "trees", "export"]
    imported: str | None
    exported: int | None
    borrowed: str

    @property
    def is_lost(self) -> bool:
        """Whether its file was never known, or is no longer where it was."""
        is_gone = Path(self.name).is_absolute() and not Path(self.name).exists()
        return is_gone or self.name == UNKNOWN_SOURCE


@dataclass(frozen=True)
class Entry:
    """A row of `sentences`, and its accepted tree."""

    id: int
    number: int
    words: tuple[str, ...]
    tree: Tree | None
    status: Status
    revision: int
    position: int | None
    note: str

    @property
    def is_finished(self) -> bool:
        return self.status in ("accepted", "skipped")


class Store:
    """One transaction."""

    def __init__(self, link: sqlite3.Connection) -> None:
        self._link = link
        self._usage: Counter[str] = Counter()

    def all(self, query: str, *values: object) -> list[Any]:
        return self._link.execute(query, values).fetchall()

    def one(self, query: str, *values: object) -> Any:
        row = self._link.execute(query, values).fetchone()
        return row and row[0]

    def each(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        self._link.executemany(query, rows)

    def setting(self, key: str, default: Any = None) -> Any:
        value = self.one("SELECT value FROM settings WHERE key = ?", key)
        return default if value is None else json.loads(value)

    def set(self, key: str, value: Any) -> None:
        self.all("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def update(self, sentence: int, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.all(f"UPDATE sentences SET {changes} WHERE id = ?", *columns.values(), sentence)

    def token_style(self) -> TokenStyle | None:
        """How the project's text is tokenised, once that is fixed."""
        stored = self.setting("style")
        return TypeAdapter(TokenStyle).validate_python(stored) if stored else None

    def sample(self) -> Tree | None:
        """An imported tree, whose spelling the new ones follow."""
        stored = self.setting("sample")
        return unpack(stored) if stored else None

    def dialect(self) -> Dialect:
        return style_of(self.sample() or Tree(())).dialect

    def documents(self) -> list[Document]:
        return [Document(*row) for row in self.all("SELECT * FROM documents ORDER BY id")]

    def add_document(self, name: str, kind: str) -> Document:
        """The document of this name, which is made if there is none."""
        self.all("INSERT OR IGNORE INTO documents (name, kind) VALUES (?, ?)", name, kind)
        return Document(*self.all("SELECT * FROM documents WHERE name = ?", name)[0])

    def entry(self, sentence: int) -> Entry:
        columns = "number, words, tree, status, revision, position, note"
        query = f"SELECT {columns} FROM sentences LEFT JOIN trees ON sentence = id WHERE id = ?"
        for number, words, tree, *rest in self.all(query, sentence):
            return Entry(sentence, number, tuple(words.split(" ")), tree and unpack(tree), *rest)
        raise FewparseError(f"there is no sentence {sentence}")

    def original(self, entry: Entry) -> Tree:
        """The sentence or tree as it was imported."""
        stored = self.one("SELECT tree FROM originals WHERE sentence = ?", entry.id)
        return unpack(stored) if stored else entry.tree or Tree(entry.words)

    def put_original(self, sentence: int, tree: Tree | None) -> None:
        self.all("DELETE FROM originals WHERE sentence = ?", sentence)
        if tree is not None:
            self.all("INSERT INTO originals VALUES (?, ?)", sentence, pack(tree))

    def next_id(self, after: int | None) -> int | None:
        """The sentence to work on after that one, in the order that the user chose."""
        if self.setting("order") == "document":
            query = (
                "SELECT number, id FROM sentences WHERE status = ? AND number > ? ORDER BY number"
            )
            start = self.one("SELECT number FROM sentences WHERE id = ?", after) or 0
            for first in (start, 0):
                rows = (self.all(f"{query} LIMIT 1", status, first) for status in ("begun", "new"))
                if found := [row for some in rows for row in some]:
                    return int(min(found)[1])
            return None
        query = "SELECT id FROM sentences WHERE status = ? ORDER BY priority DESC LIMIT 1"
        best: int | None = self.one(query, "begun") or self.one(query, "new")
        return best

    def draft(self, sentence: int, number: int) -> Draft | None:
        query = "SELECT draft FROM drafts WHERE sentence = ? AND number = ?"
        found = self.one(query, sentence, number)
        return None if found is None else unpack_draft(found)

    def has_draft(self, sentence: int, number: int) -> bool:
        query = "SELECT 1 FROM drafts WHERE sentence = ? AND number = ?"
        return bool(self.one(query, sentence, number))

    def put_draft(self, entry: Entry, number: int, draft: Draft, status: Status) -> None:
        """Show a new draft. Those that had been undone can no longer be redone."""
        self.all("DELETE FROM drafts WHERE sentence = ? AND number >= ?", entry.id, number)
        self.all("INSERT INTO drafts VALUES (?, ?, ?)", entry.id, number, pack_draft(draft))
        self.move(entry, status, number)
        self.show_words(entry, draft.tree)

    def show_words(self, entry: Entry, tree: Tree) -> None:
        self.update(entry.id, text=None if tree.words == entry.words else " ".join(tree.words))

    def move(self, entry: Entry, status: Status, position: int | None) -> None:
        change = "status = ?, position = ?, revision = revision + 1"
        self.all(f"UPDATE sentences SET {change} WHERE id = ?", status, position, entry.id)

    def put_tree(self, sentence: int, tree: Tree | None, old: Tree | None) -> None:
        """Make `tree` the accepted one in place of `old`."""
        if old is not None:
            self._usage.subtract(usage_of(old))
            self.all("DELETE FROM trees WHERE sentence = ?", sentence)
            self.update(sentence, disagreement=None, objection=None)
        if tree is not None:
            self._usage.update(usage_of(tree))
            row = sentence, searchable_text(tree), pack(tree)
            self.all("INSERT INTO trees VALUES (?, ?, ?)", *row)

    def replace_tree(self, entry: Entry, tree: Tree | None) -> None:
        """`put_tree` for the user's work, which keeps the imported tree and counts towards retraining."""
        if (tree and pack(tree)) == (entry.tree and pack(entry.tree)):
            return
        self.put_original(entry.id, self.original(entry))
        self.put_tree(entry.id, tree, entry.tree)
        self.count_changes(1)

    def count_changes(self, count: int) -> None:
        self.set("changes", self.setting("changes", 0) + count)

    def keep_for_undo(self, entry: Entry, *, relabelled: bool = False) -> None:
        row = entry.id, relabelled, entry.tree and pack(entry.tree)
        self.all("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", *row)

    def usage(self) -> Counter[str]:
        """How often each whole label, and each empty element in brackets, is in the accepted trees."""
        counts = Counter[str](self.setting("usage", {}))
        counts.update(self._usage)
        return +counts

    def save_usage(self) -> None:
        if self._usage:
            self.set("usage", self.usage())
            self._usage.clear()

    def first_scores(self) -> list[float]:
        query = "SELECT first_f1 FROM sentences WHERE scored IS NOT NULL ORDER BY scored"
        return [row[0] for row in self.all(query)]

    def put_first_score(self, sentence: int, f1: float | None) -> None:
        last = self.one("SELECT max(scored) FROM sentences WHERE scored IS NOT NULL") or 0
        self.update(sentence, first_f1=f1, scored=None if f1 is None else last + 1)

    def counts(self) -> dict[Status, int]:
        return dict(self.all("SELECT status, count FROM totals"))

    def pool(self, count: int) -> dict[int, tuple[str, ...]]:
        """A random sample of the sentences that nobody has worked on."""
        query = "SELECT id, words FROM sentences WHERE status = 'new' ORDER BY random() LIMIT ?"
        return {number: tuple(words.split(" ")) for number, words in self.all(query, count)}

    def put_first(self, sentences: list[int]) -> None:
        """Make these the next suggestions, in this order."""
        top = self.one("SELECT max(priority) FROM sentences WHERE status = 'new'") or 0
        rows = ((top + rank, key) for rank, key in enumerate(reversed(sentences), 1))
        self.each("UPDATE sentences SET priority = ? WHERE id = ?", rows)
