"""Putting sentences and trees into a project."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import PathLike, split_tokens
from fewparse._support.progress import Progress
from fewparse.annotation.editing import Completer
from fewparse.annotation.project import Project, Store
from fewparse.annotation.suggestion import is_junk, rank
from fewparse.formats.reading import Located
from fewparse.text.reading import TextReader
from fewparse.text.sentences import MOST_TOKENS, Passage, TextSource
from fewparse.text.tokenizer import DEFAULT_STYLE, Tokenizer, TokenStyle
from fewparse.trees.dialects import PENN
from fewparse.trees.symbols import EMPTY_ELEMENT, MISSING_LABEL, PARTIAL, WRAPPERS

DEFAULT_LABELS = ("S", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP")
SUGGESTED, POOL_SAMPLE = 200, 10_000
_DELETED = {*PENN.notes, EMPTY_ELEMENT}
_RESERVED = {*WRAPPERS, *_DELETED, PARTIAL, MISSING_LABEL}


def check_label(label: str) -> str:
    """Refuse a label that would not come back from an exported file as it is."""
    if split_tokens(label) != [label] or len(label) > 40 or set(label) & set("()[]"):
        raise FewparseError(
            f"{label!r}: a label is up to 40 characters, without spaces or brackets"
        )
    if label in _RESERVED:
        raise FewparseError(f"{label} has a meaning of its own in tree files; choose another label")
    if PENN.category(label) != label:
        raise FewparseError(
            f"{label} would be read as {PENN.category(label)}; write _ for -, = or ;"
        )
    return label


def check_tag(tag: str) -> str:
    """The same for a tag."""
    if tag in _DELETED:
        raise FewparseError(f"tree files lose the words that are tagged {tag}; choose another tag")
    return tag


def open_project(
    folder: PathLike,
    text: TextSource | None,
    trees: Sequence[Located],
    style: TokenStyle | None,
    labels: Sequence[str],
    *,
    tokenized: bool,
    encoding: str,
    progress: Progress,
    format: str | None = None,
    field: str = "text",
) -> Project:
    """Open a project or start one, and add what is new to it. `style` and `labels` are a model's."""
    for tree, source, line in trees:
        if error := Passage(tree, source, line).tokenized(None, MOST_TOKENS)[0].error:
            raise error
    project = Project(folder, create=text is not None or bool(trees))
    with project.transaction() as store:
        stored = store.setting("style")
    if stored:
        style = TokenStyle(**stored)
    elif trees:
        style = style or TokenStyle.of([item.tree for item in trees])
    sentences: list[tuple[str, ...]] = []
    if text is not None:
        style = style or DEFAULT_STYLE
        reader = TextReader(format, encoding, field)
        found = reader.sentences(text, None if tokenized else Tokenizer(style), progress)
        sentences = [tree.words for _, tree in found]
    with project.transaction(write=True) as store:
        if style:
            store.set("style", asdict(style))
        begun = _add_trees(store, trees, progress)
        used = Counter(span.label for item in trees for span in item.tree.spans if span.label)
        names = [
            *(store.setting("labels") or ()),
            *(name for name, _ in used.most_common()),
            *labels,
        ]
        is_first = store.setting("labels") is None and not trees and not labels
        store.set("labels", list(dict.fromkeys(DEFAULT_LABELS if is_first else names)))
        if added := store.add_sentences(sentences, is_junk):
            repeats = len(sentences) - added
            progress.note(
                f"Added {added:,} sentences" + f"; {repeats:,} were repeats" * bool(repeats)
            )
            pool, known = store.pool(POOL_SAMPLE), [tree.words for tree in store.trees()]
            numbers = list(pool)
            store.put_first([numbers[i] for i in rank(list(pool.values()), SUGGESTED, None, known)])
        store.put_first(begun)
    return project


def _add_trees(store: Store, trees: Sequence[Located], progress: Progress) -> list[int]:
    """Returns the sentences with partial trees. Work done in the project is never replaced."""
    # Splitting or joining tokens gives a sentence other words than those that it is stored under.
    respelled = {e.tree.words: e.words for e in (store.history() if trees else ()) if e.tree}
    store.add_sentences(
        (respelled.get(item.tree.words, item.tree.words) for item in trees), is_junk
    )
    seen: dict[tuple[str, ...], Located] = {}
    kept, replaced, begun = 0, 0, []
    for item in trees:
        tree = replace(item.tree, probabilities=None, offsets=None)
        first = seen.setdefault(tree.words, item)
        if (first.tree.spans, first.tree.tags) != (tree.spans, tree.tags):
            problem = f"this sentence has another tree at {first.place}; keep one of them"
            raise InputError(item.source, item.line, problem)
        entry = store.find(respelled.get(tree.words, tree.words))
        if entry.tree is not None and entry.position is None and not tree.partial:
            # It came from an import and was never opened, so the file is the newer word.
            replaced += entry.tree != tree
            store.finish(entry, tree)
        elif entry.tree is not None or entry.position:
            kept += entry.tree != tree
        elif tree.partial:
            # It stays new, so that the parser of the day completes it.
            store.start(entry, Completer()(tree), "new")
            begun.append(entry.id)
        else:
            store.finish(entry, tree)
    if kept:
        progress.note(f"{kept:,} of the trees differ from the project's own work, which stays")
    if replaced:
        progress.note(f"{replaced:,} of the trees replace ones that were imported earlier")
    return begun
