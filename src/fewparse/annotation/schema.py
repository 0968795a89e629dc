"""A project's tables, and the one place where older ones are brought up to date."""

import json
import uuid
from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse.annotation.drafts import Decided, Draft
from fewparse.annotation.rows import folded, pack_draft
from fewparse.annotation.store import UNKNOWN_SOURCE, Store
from fewparse.formats.jsonl import from_row
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree

SCHEMA_VERSION = 2
_APPLICATION_ID = 0x46657750  # "FewP"
_SETTINGS = "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
# Trees have tables of their own, so that a look through all sentences reads little.
_TABLES = [
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,            -- a file's full path
        kind TEXT NOT NULL,                   -- text, trees, or export if it was never imported
        imported TEXT,                        -- the checksum and options of its last import
        exported INTEGER,                     -- its checksum after the last export to it
        borrowed TEXT NOT NULL DEFAULT '[]'   -- the sentences of other documents written to it
    )""",
    """CREATE TABLE sentences (
        id INTEGER PRIMARY KEY,
        document INTEGER NOT NULL REFERENCES documents,
        line INTEGER,
        number INTEGER NOT NULL,              -- its place among all sentences, from 1
        words TEXT NOT NULL,                  -- as imported, joined by spaces
        text TEXT,                            -- the same after splitting and joining, if that differs
        folded TEXT NOT NULL,                 -- the words and ID, without case or spaces
        note TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL DEFAULT 'new',   -- new, begun, skipped, accepted or correcting
        priority REAL NOT NULL DEFAULT 0,     -- the highest new one is suggested next
        revision INTEGER NOT NULL DEFAULT 0,  -- rises with every change
        position INTEGER,                     -- the number of the draft that is shown
        scored INTEGER,                       -- rises with each sentence that gets a first_f1
        first_f1 REAL,                        -- the parser's score before any correction
        disagreement REAL,                    -- how much the parser objects to the accepted tree
        objection TEXT
    )""",
    """CREATE TABLE trees (                   -- accepted; they stay while they are being corrected
        sentence INTEGER PRIMARY KEY REFERENCES sentences,
        nodes TEXT NOT NULL,                  -- its labels and leaves, to narrow a search down
        tree TEXT NOT NULL
    )""",
    """CREATE TABLE originals (               -- as imported, unless the words or `trees` say that
        sentence INTEGER PRIMARY KEY REFERENCES sentences,
        tree TEXT NOT NULL
    )""",
    """CREATE TABLE drafts (
        sentence INTEGER NOT NULL REFERENCES sentences,
        number INTEGER NOT NULL,
        draft TEXT NOT NULL,
        PRIMARY KEY (sentence, number)
    )""",
    """CREATE TABLE verdicts (                -- what Undo puts back after accepting or skipping
        sentence INTEGER PRIMARY KEY REFERENCES sentences,
        relabelled INTEGER NOT NULL,          -- 1 if the latest relabelling of all hits did it
        tree TEXT
    )""",
    "CREATE TABLE totals (status TEXT PRIMARY KEY, count INTEGER NOT NULL)",
    """INSERT INTO totals VALUES
        ('new', 0), ('begun', 0), ('skipped', 0), ('accepted', 0), ('correcting', 0)""",
    """CREATE TRIGGER added AFTER INSERT ON sentences BEGIN
        UPDATE totals SET count = count + 1 WHERE status = new.status;
    END""",
    """CREATE TRIGGER moved AFTER UPDATE OF status ON sentences BEGIN
        UPDATE totals SET count = count - 1 WHERE status = old.status;
        UPDATE totals SET count = count + 1 WHERE status = new.status;
    END""",
    "CREATE INDEX by_number ON sentences (number)",
    "CREATE INDEX by_status ON sentences (status, number)",
    "CREATE INDEX by_priority ON sentences (status, priority)",
    "CREATE INDEX by_score ON sentences (scored, first_f1) WHERE scored IS NOT NULL",
    "CREATE INDEX by_disagreement ON sentences (disagreement) WHERE disagreement > 0",
    "CREATE INDEX by_relabelling ON verdicts (relabelled)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
]


def version_of(store: Store, name: Path) -> int:
    """0 for an empty database. Anything that is not a project of ours is an error."""
    if not store.one("SELECT count(*) FROM sqlite_master"):
        return 0
    if store.one("PRAGMA application_id") != _APPLICATION_ID:
        raise FewparseError(f"{name} is not a fewparse project")
    version: int = store.one("PRAGMA user_version")
    if version > SCHEMA_VERSION:
        raise FewparseError(f"{name} was made by a newer fewparse (schema {version}); upgrade")
    return version


def bring_up_to_date(store: Store, version: int) -> None:
    """Call this in a transaction, so that a project is never left between two schemas."""
    if version == 0:
        for statement in (_SETTINGS, *_TABLES):
            store.all(statement)
    elif version == 1:
        _from_schema_1(store)
    if version < SCHEMA_VERSION:
        store.set("identity", uuid.uuid4().hex)


def _from_schema_1(store: Store) -> None:
    """Schema 1 knew no files. A later import claims its sentences from the nameless document."""
    columns = "id, words, status, priority, revision, position, tree, finished, first_f1"
    sentences = store.all(f"SELECT {columns} FROM sentences ORDER BY id")
    drafts = store.all("SELECT sentence, number, draft FROM drafts")
    for statement in ("DROP TABLE drafts", "DROP TABLE sentences", *_TABLES):
        store.all(statement)
    document = store.add_document(UNKNOWN_SOURCE, "text").id
    edited = {sentence for sentence, number, _ in drafts if number}
    for number, row in enumerate(sentences, 1):
        key, words, status, priority, revision, position, tree, finished, first_f1 = row
        if status == "open":
            status = "correcting" if tree else "begun" if key in edited else "new"
        store.all(
            "INSERT INTO sentences (id, document, number, words, folded, status, priority,"
            " revision, position, scored, first_f1) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(key, document, number, words, folded(words), status, priority, revision, position),
            *(None if first_f1 is None else finished, first_f1),
        )
        if tree:
            store.put_tree(key, accepted := from_row(json.loads(tree)), None)
            store.show_words(store.entry(key), accepted)
            # A tree that was ever opened is the project's own work, which no import replaces.
            store.put_original(key, None if position is None else Tree(tuple(words.split(" "))))
    for sentence, number, draft in drafts:
        converted = _draft_of_schema_1(json.loads(draft))
        store.all("INSERT INTO drafts VALUES (?, ?, ?)", sentence, number, pack_draft(converted))
        if (
            number == 0
            and (any(converted.decided) or converted.forbidden)
            and not json.loads(draft)["by_hand"]
        ):
            # Only an imported partial tree starts with decisions.
            store.put_original(sentence, converted.decisions)
    # Nothing says which labels came from the page, and none of those may be lost.
    store.set("added_labels", store.setting("labels", []))
    store.set("has_label_order", True)
    shown = [row[0] for row in sentences if row[2] == "open"]
    store.set("current", shown[0] if shown else None)


def _draft_of_schema_1(stored: dict[str, Any]) -> Draft:
    decisions, tree = from_row(stored["decisions"]), from_row(stored["tree"])
    levels = {
        words: Decided.CATEGORY if any(labels) else Decided.BRACKET
        for words, labels in chains(decisions).items()
    }
    return Draft(
        tree,
        tuple(levels.get(span[:2], Decided.NOTHING) for span in tree.spans),
        frozenset(decisions.forbidden),
        frozenset(n for n, tag in enumerate(decisions.tags or ()) if tag != MISSING_TAG),
        follows=tree.probabilities is not None,
    )
