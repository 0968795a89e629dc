"""What the page can ask for. Each request is one transaction, committed before it is answered."""

import threading
import zlib

from fewparse._support.errors import FewparseError
from fewparse.annotation import labels, verdicts
from fewparse.annotation.completion import Completer, load_completer
from fewparse.annotation.drafts import Draft
from fewparse.annotation.edits import Edit, changed
from fewparse.annotation.first_parser import first_parser, is_gone, moved_start
from fewparse.annotation.layout import has_same_nodes
from fewparse.annotation.project import Project
from fewparse.annotation.retraining import FIRST_TRAINING, Trainer
from fewparse.annotation.rows import pack_draft
from fewparse.annotation.store import Entry, Store
from fewparse.annotation.views import View, view_of
from fewparse.parser.folder import BUILT_IN, is_ready

_MOST_CHOICES = 300


class ConflictError(FewparseError):
    """The page showed an older state than the stored one."""


class Desk:
    """A project, its latest parser, and the training of the next."""

    def __init__(self, project: Project) -> None:
        self.project, self.trainer = project, Trainer(project, self.load_model)
        self.completer, self._lock = Completer(), threading.Lock()
        self.problem: str | None = None
        """Why there is no parser, though there should be one."""
        with project.transaction() as store:
            place = zlib.crc32(bytes(project.folder.resolve()))
            self.identity = f"{store.setting('identity')}-{place:x}"
            """Differs between projects, and between a project and its copy."""

    def load_model(self) -> None:
        """A project opens without its parser if that cannot be loaded."""
        with self.project.transaction() as store:
            start, given = first_parser(store), store.setting("given_labels")
        try:
            if self.project.model.exists():
                self.completer = load_completer(self.project.model)
            elif start and is_gone(start):
                raise moved_start(start)
            elif start and is_ready(start):
                self.completer = load_completer(start, given if start in BUILT_IN else None)
            elif start:
                self.trainer.download(start)
            self.problem = None
        except FewparseError as error:
            self.problem = f"The parser cannot be loaded: {error}."

    def status(self) -> View:
        # Another command may have added trees.
        self.trainer.start(only_if_due=True)
        with self.project.transaction() as store:
            usage = store.usage()
            known = [*store.setting("labels", []), *labels.whole_labels_used(usage)]
            relabelled = store.one("SELECT 1 FROM verdicts WHERE relabelled = 1")
            return {
                "project": self.identity,
                "name": self.project.folder.resolve().name,
                "counts": store.counts(),
                "order": store.setting("order", "suggested"),
                "labels": store.setting("labels", []),
                "whole_labels": list(dict.fromkeys(known))[:_MOST_CHOICES],
                "empties": labels.empties_used(usage)[:_MOST_CHOICES],
                "scores": store.first_scores(),
                "has_model": self.completer.model is not None,
                "is_built_in": first_parser(store) in BUILT_IN,
                "trained_on": store.setting("trained_on"),
                "first_training": FIRST_TRAINING,
                "training": self.trainer.stage,
                "problem": self.trainer.problem or self.problem,
                "can_undo_relabelling": bool(relabelled),
            }

    def set_labels(self, before: list[str], chosen: list[str]) -> None:
        with self.project.transaction(write=True) as store:
            if store.setting("labels", []) != before:
                raise ConflictError("the labels were changed in another tab")
            labels.choose_in_page(store, chosen)

    def next(self, after: int | None = None) -> View | None:
        """The sentence to work on after that one. Without one, that at which the work stopped."""
        with self.project.transaction() as store:
            last = store.setting("current")
            if after is not None:
                found = store.next_id(after)
            elif last and not store.entry(last).is_finished:
                found = last
            else:
                first = store.one("SELECT id FROM sentences WHERE number = 1")
                found = store.next_id(last) or last or first
        return None if found is None else self.open(found)

    def open(self, sentence: int) -> View:
        """Show a sentence. One that nobody has touched gets the latest parser's tree."""
        with self._lock, self.project.transaction(write=True) as store:
            entry = store.entry(sentence)
            if store.setting("current") != sentence:
                store.set("current", sentence)
            if entry.status == "new":
                old, draft = store.draft(sentence, 0), self._proposal(store, entry)
                if old is None or pack_draft(old) != pack_draft(draft):
                    store.put_draft(entry, 0, draft, "new")
            return self._view(store, sentence)

    def _proposal(self, store: Store, entry: Entry) -> Draft:
        like = store.sample() or self.completer.sample
        return self.completer(Draft.start(store.original(entry), like))

    def edit(self, sentence: int, edit: Edit) -> View:
        with self._lock, self.project.transaction(write=True) as store:
            entry = store.entry(sentence)
            if entry.revision != edit.revision:
                raise ConflictError("this sentence was changed in another tab")
            remark = self._apply(store, entry, edit)
            return self._view(store, sentence) | {"remark": remark}

    def _apply(self, store: Store, entry: Entry, edit: Edit) -> str | None:
        match edit.action:
            case "note":
                store.update(entry.id, note=" ".join(edit.text.split()))
                store.move(entry, entry.status, entry.position)
                return None
            case "undo" if entry.is_finished:
                verdicts.take_back(store, entry)
                return None
            case "accept" | "skip" | "redo" if entry.is_finished:
                raise FewparseError(f"this sentence is {entry.status} already")
        entry, draft = self._opened(store, entry)
        position, status = entry.position or 0, verdicts.open_status(entry)
        match edit.action:
            case "accept":
                return verdicts.accept(store, entry, draft)
            case "skip":
                verdicts.skip(store, entry)
            case "withdraw":
                verdicts.withdraw(store, entry)
            case "reopen":
                store.move(entry, status, position)
            case "undo" | "redo":
                position += 1 if edit.action == "redo" else -1
                if (other := store.draft(entry.id, position)) is None:
                    raise FewparseError(f"there is nothing to {edit.action}")
                store.move(entry, status, position)
                store.show_words(entry, other.tree)
            case "parse":
                store.put_draft(entry, position + 1, self.completer(draft), status)
            case _:
                # A tree that was begun without a parser stays the user's when one arrives.
                draft, remark = changed(store, draft, edit)
                draft = self.completer(draft) if draft.follows else draft
                store.put_draft(entry, position + 1, draft, status)
                return remark
        return None

    def _opened(self, store: Store, entry: Entry) -> tuple[Entry, Draft]:
        """Make sure that what is shown is a stored draft, so that Undo can return to it."""
        draft = _shown(store, entry)
        stored = None if entry.position is None else store.draft(entry.id, entry.position)
        if stored is None or (entry.status == "accepted" and not _is_like(stored, draft)):
            position = 0 if entry.position is None else entry.position + 1
            store.put_draft(entry, position, draft, entry.status)
            entry = store.entry(entry.id)
        return entry, draft

    def _view(self, store: Store, sentence: int) -> View:
        entry = store.entry(sentence)
        return view_of(store, entry, _shown(store, entry))


def _is_like(stored: Draft, accepted: Draft) -> bool:
    return not stored.follows and has_same_nodes(stored.tree, accepted.tree)


def _shown(store: Store, entry: Entry) -> Draft:
    if entry.tree and entry.status == "accepted":
        return Draft.of(entry.tree)
    stored = None if entry.position is None else store.draft(entry.id, entry.position)
    return stored or Draft.start(store.original(entry), store.sample())
