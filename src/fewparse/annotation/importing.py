"""Putting sentences and trees into a project."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from fewparse._support.files import PathLike, checksum, find_files
from fewparse._support.progress import Progress
from fewparse.annotation.documents import Matcher, document_name, renumber
from fewparse.annotation.layout import has_same_nodes
from fewparse.annotation.notes import without_note
from fewparse.annotation.project import DATABASE, Project
from fewparse.annotation.rows import folded, pack
from fewparse.annotation.store import Document, Entry, Store
from fewparse.annotation.suggestion import is_junk, rank
from fewparse.formats.checking import summaries
from fewparse.formats.reading import Located, TreeReader, TreeSource
from fewparse.text.reading import TextReader
from fewparse.text.sentences import MOST_TOKENS, Passage, TextSource
from fewparse.text.tagged_text import Scheme
from fewparse.text.tokenizer import DEFAULT_STYLE, Tokenizer, TokenStyle
from fewparse.trees.tree import Tree, keeping_markup

SUGGESTED, POOL_SAMPLE = 200, 10_000
_Kind = Literal["text", "trees"]
_REPORTS = {
    "known": "in the project already: {:,}",
    "replaced": "replaced by newer trees: {:,}",
    "kept": "kept as you edited them, though the files differ: {:,}",
    "gone": "kept, though no longer in their files: {:,}",
}


@dataclass(frozen=True)
class Sources:
    """What to add to a project, and how to read it."""

    text: TextSource | None = None
    trees: TreeSource | None = None
    text_reader: TextReader = field(default_factory=TextReader)
    tree_reader: TreeReader = field(default_factory=lambda: TreeReader(allow_partial=True))
    tokenized: bool = False

    def fingerprint(self, path: PathLike, kind: _Kind) -> str:
        """Equal ones mean that reading a file again would give nothing new."""
        options = (self.text_reader, self.tokenized) if kind == "text" else self.tree_reader
        return f"{checksum(Path(path))} {options}"


def open_project(
    folder: PathLike, sources: Sources, style: TokenStyle | None, progress: Progress
) -> Project:
    """Open a project or start one, and add what is new to it. `style` is a model's."""
    if sources.text is None and sources.trees is None:
        return Project(folder)
    known: dict[str, Document] = {}
    samples: list[Tree] = []
    if Path(folder, DATABASE).exists():
        with Project(folder, create=True).transaction() as store:
            known = {document.name: document for document in store.documents()}
            samples = list(filter(None, [store.sample()]))
            style = store.token_style() or style
    trees = _read_trees(_changed(sources.trees, "trees", sources, known), sources, progress)
    if trees and style is None:
        style = TokenStyle.of([item.tree for item in trees])
    sentences = []
    if (text := _changed(sources.text, "text", sources, known)) is not None:
        style = style or DEFAULT_STYLE
        tokenizer = None if sources.tokenized else Tokenizer(style)
        scheme = Scheme.of([*samples, *(item.tree for item in trees)])
        found = replace(sources.text_reader, scheme=scheme).sentences(text, tokenizer, progress)
        sentences = [Located(tree, passage.source, passage.line) for passage, tree in found]
    project = Project(folder, create=True)
    with project.transaction(write=True) as store:
        if style:
            store.set("style", asdict(style))
        job = _Import(store, sources)
        # Text comes first, so that trees of its sentences take their places in it.
        job.add(sentences, "text")
        job.add(trees, "trees")
        job.finish()
    progress.note(job.report())
    return project


def _changed(given: Any, kind: _Kind, sources: Sources, known: dict[str, Document]) -> Any:
    """Leave out the files that are as they were, so that a large project opens at once."""
    is_path = isinstance(given, str | os.PathLike)
    paths = (str, os.PathLike) if kind == "trees" else os.PathLike
    is_list = isinstance(given, list | tuple) and all(isinstance(item, paths) for item in given)
    if not (is_path or (is_list and given)):
        return given

    def is_unchanged(name: str) -> bool:
        return name in known and known[name].imported == sources.fingerprint(name, kind)

    files = {document_name(os.fspath(path)): path for path in find_files(given)}
    if not all(Path(path).is_file() for path in files.values()):
        return given
    return [Path(path) for name, path in files.items() if not is_unchanged(name)] or None


def _read_trees(trees: TreeSource | None, sources: Sources, progress: Progress) -> list[Located]:
    located = [] if trees is None else list(sources.tree_reader.locate(trees))
    for tree, source, line in located:
        if error := Passage(tree, source, line).tokenized(None, MOST_TOKENS)[0].error:
            raise error
    for summary in summaries(located):
        progress.note(summary)
    return located


class _Import:
    """One transaction's additions, and the `counts` of what became of them."""

    def __init__(self, store: Store, sources: Sources) -> None:
        self._store, self._sources, self._rng = store, sources, random.Random(0)
        self._last = store.one("SELECT max(id) FROM sentences") or 0
        self._orders: dict[int, list[int]] = {}
        self._partial: list[int] = []
        self._seen: set[str] = set()
        self.counts = Counter[str]()

    def add(self, items: Iterable[Located], kind: _Kind) -> None:
        by_source: dict[str, list[Located]] = defaultdict(list)
        for item in items:
            by_source[item.source].append(item)
        matcher = Matcher(self._store) if by_source else None
        for source, own in by_source.items():
            assert matcher is not None
            self._add_document(document_name(source), own, kind, matcher)

    def _add_document(
        self, name: str, items: Sequence[Located], kind: _Kind, matcher: Matcher
    ) -> None:
        store, conflicts, present = self._store, self.counts["kept"], []
        document = store.add_document(name, kind)
        matches = matcher.match(document, [" ".join(item.tree.words) for item in items])
        for (given, _, line), key in zip(items, matches, strict=True):
            tree, note = without_note(keeping_markup(given, probabilities=None))
            if key is None:
                present.append(self._add_sentence(document, line, tree, note, kind))
                continue
            if matcher.belongs_to(key, document):
                store.update(key, document=document.id, line=line)
                present.append(key)
            self._update(store.entry(key), tree, note, kind)
        self._orders[document.id], gone = matcher.order(document, present)
        self.counts["gone"] += gone if Path(name).is_file() else 0
        # A file with trees that were not taken is not all in the project.
        is_whole = Path(name).is_file() and self.counts["kept"] == conflicts
        fingerprint = self._sources.fingerprint(name, kind) if is_whole else None
        query = "UPDATE documents SET kind = ?, imported = ? WHERE id = ?"
        store.all(query, kind, fingerprint, document.id)

    def _add_sentence(
        self, document: Document, line: int, tree: Tree, note: str, kind: _Kind
    ) -> int:
        self._last = key = self._last + 1
        words, is_complete = " ".join(tree.words), kind == "trees" and not tree.partial
        is_dull = not is_complete and (words in self._seen or is_junk(tree.words))
        self._seen.add(words)
        self._store.all(
            "INSERT INTO sentences (id, number, document, line, words, folded, note, status, priority)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(key, key, document.id, line, words, _searchable(tree), note),
            *("accepted" if is_complete else "new", -self._rng.random() - is_dull),
        )
        if is_complete:
            self._accept(key, tree, None)
        elif tree.partial or tree.tags or tree.markup:
            self._store.put_original(key, tree)
            self._partial += [key] * tree.partial
        self.counts["trees" if kind == "trees" else "sentences"] += 1
        return key

    def _accept(self, key: int, tree: Tree, old: Tree | None) -> None:
        self._store.put_tree(key, tree, old)
        if not self.counts["accepted"] and self._store.sample() is None:
            self._store.set("sample", pack(tree))
        self.counts["accepted"] += old is None or old != tree

    def _update(self, entry: Entry, tree: Tree, note: str, kind: _Kind) -> None:
        """The file is the newer word on a sentence, unless the user has worked on that."""
        store, original = self._store, self._store.original(entry)
        if note and not entry.note:
            store.update(entry.id, note=note)
        is_current = entry.tree is not None and has_same_nodes(entry.tree, tree)
        is_worked_on = entry.status in ("begun", "correcting") or (
            entry.status == "skipped" and bool(entry.position)
        )
        if entry.tree is not None:
            is_worked_on |= not has_same_nodes(entry.tree, original)
        if kind == "text" and (entry.tree or is_worked_on or original.partial):
            self.counts["known"] += 1
        elif is_current and entry.tree:
            # Comments and layout may have changed.
            store.put_tree(entry.id, tree, entry.tree)
            store.put_original(entry.id, None)
            self.counts["known"] += 1
        elif has_same_nodes(original, tree):
            self.counts["known"] += 1
        elif is_worked_on or (tree.partial and entry.tree):
            self.counts["kept"] += 1
        else:
            self._replace(entry, tree, kind)

    def _replace(self, entry: Entry, tree: Tree, kind: _Kind) -> None:
        store, is_complete = self._store, kind == "trees" and not tree.partial
        for table in ("drafts", "verdicts"):
            store.all(f"DELETE FROM {table} WHERE sentence = ?", entry.id)
        store.put_original(entry.id, None if is_complete else tree)
        store.move(entry, "accepted" if is_complete else "new", None)
        store.update(entry.id, folded=_searchable(tree))
        store.show_words(entry, tree)
        if is_complete:
            self._accept(entry.id, tree, entry.tree)
        self._partial += [entry.id] * tree.partial
        self.counts["replaced" if entry.tree else "trees" if kind == "trees" else "known"] += 1

    def finish(self) -> None:
        store = self._store
        if self._orders:
            renumber(store, self._orders)
        store.count_changes(self.counts["accepted"])
        if self.counts["sentences"]:
            pool = store.pool(POOL_SAMPLE)
            query = "SELECT words FROM sentences WHERE status = 'accepted' LIMIT ?"
            known = [tuple(row[0].split(" ")) for row in store.all(query, POOL_SAMPLE)]
            keys = list(pool)
            store.put_first([keys[i] for i in rank(list(pool.values()), SUGGESTED, None, known)])
        store.put_first(self._partial)

    def report(self) -> str:
        counts = self.counts
        added = [
            f"{counts[name]:,} {name if counts[name] > 1 else name[:-1]}"
            for name in ("trees", "sentences")
            if counts[name]
        ]
        rest = [text.format(counts[name]) for name, text in _REPORTS.items() if counts[name]]
        return "; ".join([f"Added {' and '.join(added) or 'nothing new'}", *rest])


def _searchable(tree: Tree) -> str:
    return f"{folded(''.join(tree.words))} {folded(tree.id or '')}"
