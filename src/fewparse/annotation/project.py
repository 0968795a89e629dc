"""An annotation project on disk: one SQLite database, in which every change is one transaction."""

from __future__ import annotations

import json
import random
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.annotation.editing import Draft
from fewparse.formats.jsonl import from_row, to_row
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.tree import Tree

DATABASE, MODEL = "project.sqlite", "model"
SCHEMA_VERSION = 1
_APPLICATION_ID = 0x46657750  # "FewP"
_SCHEMA = [
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE sentences (
        id INTEGER PRIMARY KEY,
        words TEXT NOT NULL UNIQUE,           -- as imported, joined by spaces
        status TEXT NOT NULL DEFAULT 'new',   -- new, open, accepted or skipped
        priority REAL NOT NULL DEFAULT 0,     -- the highest new one comes next
        revision INTEGER NOT NULL DEFAULT 0,  -- rises with every change
        position INTEGER,                     -- the number of the draft that is shown
        tree TEXT,                            -- the accepted tree, which stays while it is reopened
        finished INTEGER,                     -- rises with each sentence accepted or skipped
        first_f1 REAL                         -- the parser's score before any correction
    )""",
    """CREATE TABLE drafts (
        sentence INTEGER NOT NULL REFERENCES sentences,
        number INTEGER NOT NULL,
        draft TEXT NOT NULL,
        PRIMARY KEY (sentence, number)
    )""",
    "CREATE INDEX queue ON sentences (status, priority)",
    "CREATE INDEX history ON sentences (finished) WHERE finished IS NOT NULL",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
]

Status = Literal["new", "open", "accepted", "skipped"]


@dataclass(frozen=True)
class Entry:
    """A row of `sentences`."""

    id: int
    words: tuple[str, ...]
    status: Status
    revision: int
    position: int | None
    tree: Tree | None


class Project:
    """A folder with the database and the latest model."""

    def __init__(self, folder: PathLike, *, create: bool = False) -> None:
        self.folder = Path(folder)
        self.database, self.model = self.folder / DATABASE, self.folder / MODEL
        if not self.database.exists():
            if not create:
                raise FewparseError(f"{folder} is not a project yet; start one with --text FILE")
            if self.folder.is_file() or self.model.exists():
                raise FewparseError(f"{folder} is in use for something else; choose a new folder")
            self.folder.mkdir(parents=True, exist_ok=True)
        with self.transaction(write=create) as store:
            store.check_schema(self.database, create=create)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Store]:
        """All of it is on the disk when this returns, or else none of it."""
        try:
            with closing(sqlite3.connect(self.database, timeout=30, isolation_level=None)) as link:
                link.execute("PRAGMA synchronous = EXTRA")
                # Without it, macOS leaves a commit in the drive's cache.
                link.execute("PRAGMA fullfsync = ON")
                link.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Store(link)
                link.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise FewparseError(f"{self.database}: {error}") from error


class Store:
    """The queries."""

    def __init__(self, link: sqlite3.Connection) -> None:
        self._link = link

    def _all(self, query: str, *values: object) -> list[Any]:
        return self._link.execute(query, values).fetchall()

    def _one(self, query: str, *values: object) -> Any:
        rows = self._all(query, *values)
        return rows[0][0] if rows else None

    def check_schema(self, name: Path, *, create: bool) -> None:
        if create and not self._one("SELECT count(*) FROM sqlite_master"):
            for statement in _SCHEMA:
                self._all(statement)
        if self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise FewparseError(f"{name} is not a fewparse project")
        if (version := self._one("PRAGMA user_version")) > SCHEMA_VERSION:
            raise FewparseError(f"{name} was made by a newer fewparse (schema {version}); upgrade")

    def setting(self, key: str, default: Any = None) -> Any:
        value = self._one("SELECT value FROM settings WHERE key = ?", key)
        return default if value is None else json.loads(value)

    def set(self, key: str, value: Any) -> None:
        self._all("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def add_sentences(
        self, sentences: Iterable[tuple[str, ...]], is_junk: Callable[[tuple[str, ...]], bool]
    ) -> int:
        """Add those that are not there yet, in random order below any suggestion. Returns how many."""
        rng = random.Random(0)
        rows = ((" ".join(words), -rng.random() - is_junk(words)) for words in sentences)
        query = "INSERT OR IGNORE INTO sentences (words, priority) VALUES (?, ?)"
        return self._link.executemany(query, rows).rowcount

    def find(self, words: tuple[str, ...]) -> Entry:
        return self.entry(self._one("SELECT id FROM sentences WHERE words = ?", " ".join(words)))

    def entry(self, number: int) -> Entry:
        columns = "words, status, revision, position, tree"
        for words, *rest, tree in self._all(
            f"SELECT {columns} FROM sentences WHERE id = ?", number
        ):
            status, revision, position = rest
            return Entry(number, tuple(words.split(" ")), status, revision, position, _tree(tree))
        raise FewparseError(f"there is no sentence {number}")

    def next_id(self) -> int | None:
        """An open sentence, or else the best new one."""
        query = "SELECT id FROM sentences WHERE status = ? ORDER BY priority DESC LIMIT 1"
        found: int | None = self._one(query, "open") or self._one(query, "new")
        return found

    def draft(self, sentence: int, number: int) -> Draft | None:
        found = self._one(
            "SELECT draft FROM drafts WHERE sentence = ? AND number = ?", sentence, number
        )
        return None if found is None else Draft.from_json(json.loads(found))

    def push(self, entry: Entry, draft: Draft) -> None:
        """Show a new draft. Those that had been undone can no longer be redone."""
        number = 0 if entry.position is None else entry.position + 1
        self._all("DELETE FROM drafts WHERE sentence = ? AND number >= ?", entry.id, number)
        self._all(
            "INSERT INTO drafts VALUES (?, ?, ?)", entry.id, number, json.dumps(draft.to_json())
        )
        self.move(entry, "open", number)

    def start(self, entry: Entry, draft: Draft, status: Status = "open") -> None:
        """Make this a sentence's only draft."""
        self.push(replace(entry, position=None), draft)
        self.move(entry, status, 0)

    def move(self, entry: Entry, status: Status, position: int | None) -> None:
        change = "status = ?, position = ?, revision = revision + 1"
        self._all(f"UPDATE sentences SET {change} WHERE id = ?", status, position, entry.id)

    def finish(self, entry: Entry, tree: Tree | None, first_f1: float | None = None) -> None:
        """Accept a tree, or without one skip the sentence."""
        self.move(entry, "accepted" if tree else "skipped", entry.position)
        if tree == entry.tree and tree is not None:
            return
        last = self._one("SELECT max(finished) FROM sentences WHERE finished IS NOT NULL") or 0
        self._all(
            "UPDATE sentences SET tree = ?, first_f1 = coalesce(first_f1, ?),"
            " finished = CASE WHEN tree IS NULL THEN ? ELSE finished END WHERE id = ?",
            *(tree and json.dumps(to_row(tree)), first_f1, last + 1, entry.id),
        )
        self.set("changes", self.setting("changes", 0) + (tree is not None))

    def history(self, skip: int = 0, count: int = -1) -> list[Entry]:
        """Accepted and skipped sentences, the latest first."""
        order = "WHERE finished IS NOT NULL ORDER BY finished DESC LIMIT ? OFFSET ?"
        return [
            self.entry(row[0])
            for row in self._all(f"SELECT id FROM sentences {order}", count, skip)
        ]

    def trees(self, *, unfinished: bool = False) -> list[Tree]:
        """The accepted trees in order. `unfinished` adds the decisions on others, as partial trees."""
        query = "SELECT tree FROM sentences WHERE finished IS NOT NULL AND tree IS NOT NULL ORDER BY finished"
        trees = [from_row(json.loads(row[0])) for row in self._all(query)]
        shown = "JOIN sentences ON id = sentence AND position = number WHERE tree IS NULL"
        for row in self._all(f"SELECT draft FROM drafts {shown} ORDER BY id") if unfinished else ():
            decisions = Draft.from_json(json.loads(row[0])).decisions
            trees += [decisions] * bool(decisions.spans or decisions.forbidden)
        # In one file, a tree without tags among trees with them would be read another way.
        if any(tree.tags for tree in trees):
            return [replace(tree, tags=tree.tags or (MISSING_TAG,) * len(tree)) for tree in trees]
        return trees

    def first_scores(self) -> list[float]:
        query = "WHERE finished IS NOT NULL AND first_f1 IS NOT NULL ORDER BY finished"
        return [row[0] for row in self._all(f"SELECT first_f1 FROM sentences {query}")]

    def counts(self) -> dict[str, int]:
        """These take no longer for a larger pool."""
        query = (
            "SELECT count(tree), count(*) - count(tree) FROM sentences WHERE finished IS NOT NULL"
        )
        accepted, skipped = self._all(query)[0]
        total = self._one("SELECT max(id) FROM sentences") or 0
        return {"accepted": accepted, "skipped": skipped, "left": total - accepted - skipped}

    def pool(self, count: int) -> dict[int, tuple[str, ...]]:
        """A random sample of the sentences that have not been shown."""
        query = "SELECT id, words FROM sentences WHERE status = 'new' ORDER BY random() LIMIT ?"
        return {number: tuple(words.split(" ")) for number, words in self._all(query, count)}

    def put_first(self, numbers: list[int]) -> None:
        """Make these the next sentences, in this order."""
        top = self._one("SELECT max(priority) FROM sentences WHERE status = 'new'") or 0
        rows = ((top + rank, number) for rank, number in enumerate(reversed(numbers), 1))
        self._link.executemany("UPDATE sentences SET priority = ? WHERE id = ?", rows)


def _tree(stored: str | None) -> Tree | None:
    return None if stored is None else from_row(json.loads(stored))
