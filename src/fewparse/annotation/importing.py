"""Putting sentences and trees into a project."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from fewparse.annotation.editing import Completer
from fewparse.annotation.project import Project, Store
from fewparse.annotation.suggestion import is_junk, rank
from fewparse.errors import FewparseError, InputError
from fewparse.files import PathLike, split_tokens
from fewparse.progress import Progress
from fewparse.text.sentences import TextSource, located_words, read_sentences
from fewparse.text.tokenizer import Tokenizer, TokenStyle
from fewparse.trees.cleaning import base_label
from fewparse.trees.reading import Located
from fewparse.trees.symbols import MISSING_LABEL, PARTIAL, WRAPPERS

DEFAULT_LABELS = ("S", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP")
SUGGESTED, POOL_SAMPLE = 200, 10_000
_RESERVED = {*WRAPPERS, PARTIAL, MISSING_LABEL, "ID", "CODE", "META", "-NONE-"}


def check_label(label: str) -> str:
    """Refuse a label that would not come back from an exported file as it is."""
    if split_tokens(label) != [label] or len(label) > 40 or set(label) & set("()[]"):
        raise FewparseError(
            f"{label!r}: a label is up to 40 characters, without spaces or brackets"
        )
    if label in _RESERVED:
        raise FewparseError(f"{label} has a meaning of its own in tree files; choose another label")
    if base_label(label) != label:
        raise FewparseError(f"{label} would be read as {base_label(label)}; write _ for -, = or ;")
    return label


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
) -> Project:
    """Open a project or start one, and add what is new to it. `style` and `labels` are a model's."""
    for tree, source, line in trees:
        located_words(tree, None, source=source, line=line)
    project = Project(folder, create=text is not None or bool(trees))
    with project.transaction(write=True) as store:
        if stored := store.setting("style"):
            style = TokenStyle(**stored)
        elif trees:
            style = style or TokenStyle.of([item.tree for item in trees])
        sentences: list[tuple[str, ...]] = []
        if text is not None:
            # Clitics are only cut off words like "don't", so other languages are not affected.
            style = style or TokenStyle(english_clitics=True)
            found = read_sentences(text, None if tokenized else Tokenizer(style), encoding)
            sentences = [tree.words for tree in found if tree.words]
            if not sentences:
                raise FewparseError("there are no sentences in the text")
        if style:
            store.set("style", asdict(style))
        _add_trees(store, trees, progress)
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
    return project


def _add_trees(store: Store, trees: Sequence[Located], progress: Progress) -> None:
    """Work that was done in the project is never replaced by an import."""
    store.add_sentences((item.tree.words for item in trees), is_junk)
    seen: dict[tuple[str, ...], Located] = {}
    kept = 0
    for item in trees:
        tree = replace(item.tree, probabilities=None, offsets=None)
        first = seen.setdefault(tree.words, item)
        if (first.tree.spans, first.tree.tags) != (tree.spans, tree.tags):
            problem = f"this sentence has another tree at {first.place}; keep one of them"
            raise InputError(item.source, item.line, problem)
        entry = store.find(tree.words)
        if entry.tree is None and not entry.position and not tree.partial:
            store.finish(entry, tree)
        elif entry.status == "new":
            store.push(entry, Completer()(tree))
        else:
            kept += not tree.partial and entry.tree != tree
    if kept:
        progress.note(f"{kept:,} of the trees were edited in the project, whose versions stay")
