"""Accepting, skipping and withdrawing a tree, and taking those back."""

from fewparse._support.errors import FewparseError
from fewparse.annotation.drafts import Draft
from fewparse.annotation.layout import laid_out_like
from fewparse.annotation.rows import unpack
from fewparse.annotation.store import Entry, Status, Store
from fewparse.scoring.score import score_pairs
from fewparse.trees.indices import lone_indices
from fewparse.trees.layers import layers_of, style_of
from fewparse.trees.tree import Tree


def open_status(entry: Entry) -> Status:
    return "begun" if entry.tree is None else "correcting"


def accept(store: Store, entry: Entry, draft: Draft) -> str:
    """Returns a remark if the edits left an index without its partner."""
    if draft.tree.is_labeled and not all(span.label for span in draft.tree.spans):
        raise FewparseError("a bracket still needs its label")
    old = entry.tree or store.original(entry)
    tree = laid_out_like(None if old.partial or not old.spans else old, draft.tree)
    store.keep_for_undo(entry)
    store.replace_tree(entry, tree)
    store.move(entry, "accepted", entry.position)
    if entry.tree is None:
        store.put_first_score(entry.id, _first_f1(store.draft(entry.id, 0), tree))
    lone = _lone(tree) - _lone(old)
    return f"In sentence {entry.number}, the index {min(lone)} has no partner." if lone else ""


def _lone(tree: Tree) -> set[int]:
    return lone_indices(layers_of(tree), style_of(tree).dialect)


def _first_f1(first: Draft | None, accepted: Tree) -> float | None:
    if not (first and first.follows and first.tree.words == accepted.words) or any(first.decided):
        return None
    score = score_pairs([(accepted, first.tree)])
    return (score.labeled if score.has_labels else score.unlabeled).f1


def skip(store: Store, entry: Entry) -> None:
    """A tree that was accepted before stays as it was."""
    store.keep_for_undo(entry)
    store.move(entry, "skipped" if entry.tree is None else "accepted", entry.position)
    if entry.tree is not None:
        store.show_words(entry, entry.tree)


def withdraw(store: Store, entry: Entry) -> None:
    """The draft that is shown stays, as a begun sentence."""
    if entry.tree is None:
        raise FewparseError("this sentence has no accepted tree")
    store.replace_tree(entry, None)
    store.put_first_score(entry.id, None)
    store.all("DELETE FROM verdicts WHERE sentence = ?", entry.id)
    store.move(entry, "begun", entry.position)


def take_back(store: Store, entry: Entry) -> None:
    """Undo the latest change to a sentence's accepted tree."""
    rows = store.all("SELECT relabelled, tree FROM verdicts WHERE sentence = ?", entry.id)
    if not rows:
        raise FewparseError("there is nothing to undo")
    relabelled, stored = rows[0]
    store.all("DELETE FROM verdicts WHERE sentence = ?", entry.id)
    store.replace_tree(entry, unpack(stored) if stored else None)
    if not stored:
        store.put_first_score(entry.id, None)
    first = store.draft(entry.id, 0)
    is_untouched = not (store.has_draft(entry.id, 1) or (first and any(first.decided)))
    status: Status = "correcting" if stored else "new" if is_untouched else "begun"
    store.move(entry, entry.status if relabelled else status, entry.position)
