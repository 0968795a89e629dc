"""A sentence as the page is told of it."""

import re
from collections import Counter
from typing import Any

from fewparse.annotation.drafts import Draft, whole_labels
from fewparse.annotation.listing import surroundings
from fewparse.annotation.store import Entry, Store
from fewparse.formats.brackets.writer import whole
from fewparse.trees.layers import layers_of, leaves_of, style_of
from fewparse.trees.markup import OUTSIDE, Insert
from fewparse.trees.tree import Tree

View = dict[str, Any]

_INDEX = re.compile(r"(?<=\S)[-=](\d+)(?=$|[-=;# )\]])")


def view_of(store: Store, entry: Entry, draft: Draft) -> View:
    tree, position = draft.tree, entry.position or 0
    is_open = not entry.is_finished
    has_verdict = store.one("SELECT 1 FROM verdicts WHERE sentence = ?", entry.id)
    return surroundings(store, entry.number) | {
        "id": entry.id,
        "number": entry.number,
        "name": tree.id,
        "revision": entry.revision,
        "status": entry.status,
        "note": entry.note,
        "words": tree.words,
        "spelled": _spelled(tree),
        "tags": tree.tags,
        "lemmas": tree.lemmas if any(tree.lemmas) else None,
        "spans": _spans(draft, entry.tree),
        "inserts": _inserts(draft, entry.tree),
        "was_accepted": entry.tree is not None,
        "can_parse": is_open and entry.tree is None and not draft.follows,
        "can_undo": position > 0 if is_open else bool(has_verdict),
        "can_redo": is_open and store.has_draft(entry.id, position + 1),
    }


def _spelled(tree: Tree) -> list[str]:
    """The words, with any marks that show where the treebank has split one."""
    marks = style_of(tree).dialect.split_marks
    edge = f"[{re.escape(marks)}]*" if marks else ""
    found = (
        (re.match(f"{edge}{re.escape(leaf.word)}{edge}", leaf.written) if marks else None, leaf)
        for leaf in leaves_of(tree)
    )
    return [match[0] if match else leaf.word for match, leaf in found]


def _spans(draft: Draft, accepted: Tree | None) -> list[View]:
    """In a correction, what differs from the accepted tree counts as decided."""
    old = Counter(_labelled(accepted) if accepted else ())
    chances = draft.tree.probabilities or [None] * len(draft.tree.spans)
    spans = []
    for span, decided, chance in zip(_labelled(draft.tree), draft.decided, chances, strict=True):
        old[span] -= 1
        start, end, label = span
        spans.append(
            {"start": start, "end": end, "label": label, "indices": _INDEX.findall(label)}
            | {"decided": bool(decided) and old[span] < 0}
            | ({} if chance is None else {"probability": chance})
        )
    return spans


def _labelled(tree: Tree) -> list[tuple[int, int, str]]:
    return [(s, e, label) for (s, e, _), label in zip(tree.spans, whole_labels(tree), strict=True)]


def _top_label(insert: Insert) -> str:
    leaves, brackets = insert.subtree
    return brackets[0][2] if brackets else leaves[0].written_tag


def _is_shown(insert: Insert) -> bool:
    """An ID stands above the sentence, and not among its words."""
    return not (insert.parent == OUTSIDE and _top_label(insert) == "ID")


def _inserts(draft: Draft, accepted: Tree | None) -> list[View]:
    def texts(tree: Tree) -> list[tuple[Insert, str]]:
        notation = style_of(tree).notation
        return [(insert, whole(insert.subtree, notation)) for insert in layers_of(tree).inserts]

    old = {(insert.position, text) for insert, text in (texts(accepted) if accepted else ())}
    return [
        {
            "position": insert.position,
            "parent": insert.parent,
            "label": _top_label(insert),
            "content": " ".join(leaf.written for leaf in insert.subtree.leaves),
            "text": text,
            "indices": _INDEX.findall(text) if _is_shown(insert) else [],
            "decided": draft.owns_empties and (insert.position, text) not in old,
            "hidden": not _is_shown(insert),
        }
        for insert, text in texts(draft.tree)
    ]
