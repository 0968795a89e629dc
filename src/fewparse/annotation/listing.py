"""Stretches of the list of all sentences, and a sentence's neighbours in it."""

from pathlib import Path
from typing import Any, Literal

from fewparse.annotation.rows import folded
from fewparse.annotation.store import Store

Filter = Literal["", "new", "half-done", "accepted", "skipped", "noted", "disputed"]

STRETCH = 100
_LONGEST_TEXT = 300
_FIELDS = ("id", "number", "status", "text", "note", "objection")
_COLUMNS = f"id, number, status, substr(coalesce(text, words), 1, {_LONGEST_TEXT}), note"
_CONDITIONS: dict[Filter, str] = {
    "": "1",
    "new": "status = 'new'",
    "half-done": "status IN ('begun', 'correcting')",
    "accepted": "status = 'accepted'",
    "skipped": "status = 'skipped'",
    "noted": "note != ''",
    "disputed": "disagreement > 0",
}


def stretch(store: Store, state: Filter, text: str, start: int) -> dict[str, Any]:
    """The `rows` from `start` on, and the starts of the `earlier` and the `later` ones, if any."""
    where, values = f"FROM sentences WHERE {_CONDITIONS[state]}", []
    if folded(text):
        where += " AND (instr(folded, ?) OR instr(lower(note), lower(?)))"
        values = [folded(text), text]
    if state == "disputed":
        order = f"ORDER BY disagreement DESC LIMIT {STRETCH + 1} OFFSET ?"
        rows = store.all(f"SELECT {_COLUMNS}, objection {where} {order}", *values, start)
        earlier, later = max(0, start - STRETCH) if start else None, start + STRETCH
    else:
        order = f"AND number >= ? ORDER BY number LIMIT {STRETCH + 1}"
        rows = store.all(f"SELECT {_COLUMNS}, NULL {where} {order}", *values, start)
        before = f"SELECT number {where} AND number < ? ORDER BY number DESC LIMIT {STRETCH}"
        earlier = store.one(f"SELECT min(number) FROM ({before})", *values, start)
        later = rows[-1][1] if rows else 0
    return {
        "rows": [dict(zip(_FIELDS, row, strict=True)) for row in rows[:STRETCH]],
        "earlier": earlier,
        "later": later if rows[STRETCH:] else None,
    }


def surroundings(store: Store, number: int) -> dict[str, Any]:
    """A sentence's source, the sentences on either side, and their text if it is the same document's."""
    query = (
        "SELECT number, sentences.id, name, line, coalesce(text, words) FROM sentences"
        " JOIN documents ON documents.id = document WHERE number BETWEEN ? AND ?"
    )
    rows = {row[0]: row[1:] for row in store.all(query, number - 1, number + 1)}
    _, name, line, _ = rows[number]
    found = {"source": f"{Path(name).name}:{line}" if name and line else ""}
    for step, link, side in ((-1, "previous", "before"), (1, "following", "after")):
        key, document, _, text = rows.get(number + step, (None,) * 4)
        found |= {link: key, side: text if document == name else ""}
    return found
