"""What the page can ask for. Each request is one transaction, committed before it is answered."""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.annotation import editing
from fewparse.annotation.editing import Completer, Draft
from fewparse.annotation.importing import check_label, check_tag
from fewparse.annotation.project import Entry, Project, Store
from fewparse.annotation.retraining import FIRST_TRAINING, Trainer
from fewparse.formats.jsonl import to_row
from fewparse.scoring.score import score_pairs
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree

View = dict[str, Any]
_PAGE = 50


class ConflictError(FewparseError):
    """The page showed an older state than the stored one."""


class Edit(BaseModel):
    """`revision` is that of the sentence as the page shows it."""

    model_config = ConfigDict(extra="forbid")

    revision: int
    action: Literal[
        "add",
        "remove",
        "label",
        "confirm",
        "tag",
        "respell",
        "undo",
        "redo",
        "accept",
        "skip",
        "reopen",
    ]
    start: int = 0
    end: int = 0
    index: int = 0
    text: str = ""


def load_completer(model: PathLike, device: str = "cpu") -> Completer:
    from fewparse.models.span.model import SpanModel
    from fewparse.parser.parser import load

    parser = load(model, device=device)
    if not isinstance(parser.model, SpanModel):
        raise FewparseError(f"{model} is not a span parser, so it cannot follow corrections")
    completer = Completer(parser.model)
    # The first parse compiles or loads the kernels, which no edit should wait for.
    completer(Tree(("a", "b")).constrained())
    return completer


class Desk:
    """A project, its latest parser, and the training of the next."""

    def __init__(self, project: Project) -> None:
        self.project, self.trainer = project, Trainer(project, self.load_model)
        self._completer, self._lock = Completer(), threading.Lock()

    def load_model(self) -> None:
        with self.project.transaction() as store:
            start = store.setting("training", {}).get("start_from")
        if model := self.project.model if self.project.model.exists() else start:
            self._completer = load_completer(model)

    def status(self) -> View:
        with self.project.transaction() as store:
            return store.counts() | {
                "name": self.project.folder.resolve().name,
                "labels": store.setting("labels", []),
                "scores": store.first_scores(),
                "has_model": self._completer.model is not None,
                "trained_on": store.setting("trained_on"),
                "first_training": FIRST_TRAINING,
                "training": self.trainer.is_running,
                "training_error": self.trainer.error,
            }

    def set_labels(self, before: list[str], labels: list[str]) -> None:
        with self.project.transaction(write=True) as store:
            if store.setting("labels", []) != before:
                raise ConflictError("the labels were changed in another tab")
            checked = (label if label in before else check_label(label) for label in labels)
            store.set("labels", list(dict.fromkeys(checked)))

    def history(self, skip: int) -> list[View]:
        with self.project.transaction() as store:
            return [
                {"id": entry.id, "status": entry.status, "text": " ".join(entry.words)}
                for entry in store.history(skip, _PAGE)
            ]

    def next(self) -> View | None:
        """The open sentence, or else the best new one, parsed."""
        with self._lock, self.project.transaction(write=True) as store:
            if (number := store.next_id()) is None:
                return None
            entry = store.entry(number)
            draft = _shown(store, entry)
            # A sentence that was opened before there was a parser, and that nobody has touched.
            is_waiting = not (entry.tree or draft.tree.probabilities or store.draft(number, 1))
            if entry.status == "new" or (is_waiting and self._completer.model is not None):
                store.start(entry, self._complete(draft.decisions))
            return _view(store, number)

    def show(self, number: int) -> View:
        with self.project.transaction() as store:
            return _view(store, number)

    def edit(self, number: int, edit: Edit) -> View:
        with self._lock, self.project.transaction(write=True) as store:
            entry = store.entry(number)
            if entry.revision != edit.revision:
                raise ConflictError("this sentence was changed in another tab")
            self._apply(store, entry, edit)
            view = _view(store, number)
        if edit.action == "accept":
            self.trainer.start(only_if_due=True)
        return view

    def _complete(self, decisions: Tree, *, by_hand: bool = False) -> Draft:
        model = self._completer.model
        is_too_long = model is not None and len(decisions) > model.most_tokens
        return (Completer() if is_too_long else self._completer)(decisions, by_hand=by_hand)

    def _apply(self, store: Store, entry: Entry, edit: Edit) -> None:
        draft, position = _shown(store, entry), entry.position or 0
        if edit.action == "reopen":
            if entry.status != "open":
                store.push(entry, draft if entry.tree else self._complete(draft.decisions))
        elif entry.status != "open":
            raise FewparseError("reopen this sentence first")
        elif edit.action in ("undo", "redo"):
            position += 1 if edit.action == "redo" else -1
            if store.draft(entry.id, position) is None:
                raise FewparseError(f"there is nothing to {edit.action}")
            store.move(entry, "open", position)
        elif edit.action == "accept":
            tree = replace(draft.tree, probabilities=None)
            if tree.is_labeled and not all(span.label for span in tree.spans):
                raise FewparseError("a bracket still needs its label")
            store.finish(
                entry, tree, None if entry.tree else _first_f1(store.draft(entry.id, 0), tree)
            )
        elif edit.action == "skip":
            store.finish(entry, entry.tree)
        else:
            decisions = _decisions(store, draft, edit)
            store.push(entry, self._complete(decisions, by_hand=draft.by_hand))


def _decisions(store: Store, draft: Draft, edit: Edit) -> Tree:
    labels = store.setting("labels", [])
    if edit.action in ("add", "label") and edit.text and edit.text not in labels:
        store.set("labels", [*labels, check_label(edit.text)])
    match edit.action:
        case "add":
            return editing.add(draft, edit.start, edit.end, edit.text)
        case "remove":
            return editing.remove(draft, edit.index)
        case "label":
            return editing.relabel(draft, edit.index, edit.text)
        case "confirm":
            return editing.relabel(draft, edit.index, None)
        case "tag":
            return editing.retag(draft, edit.start, edit.text and check_tag(edit.text))
    return editing.respell(draft, edit.start, edit.end, edit.text)


def _shown(store: Store, entry: Entry) -> Draft:
    if entry.tree and entry.status == "accepted":
        return Draft.of(entry.tree)
    return store.draft(entry.id, entry.position or 0) or Completer()(
        Tree(entry.words).constrained()
    )


def _first_f1(first: Draft | None, accepted: Tree) -> float | None:
    if (
        first is None
        or first.tree.probabilities is None
        or first.decisions.spans
        or first.tree.words != accepted.words
    ):
        return None
    score = score_pairs([(accepted, first.tree)])
    return (score.labeled if score.has_labels else score.unlabeled).f1


def _view(store: Store, number: int) -> View:
    entry = store.entry(number)
    draft, position = _shown(store, entry), entry.position or 0
    tree, decided = to_row(draft.tree), chains(draft.decisions)
    for span in tree["spans"]:
        span["decided"] = (span["start"], span["end"]) in decided
    is_open = entry.status == "open"
    return tree | {
        "id": number,
        "revision": entry.revision,
        "status": entry.status,
        "was_accepted": entry.tree is not None,
        "can_undo": is_open and position > 0,
        "can_redo": is_open and store.draft(number, position + 1) is not None,
    }
