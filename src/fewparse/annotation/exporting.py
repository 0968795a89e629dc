"""Getting the trees out of a project, without harm to the files that they came from."""

import json
from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, checksum, read_lines, refuse_overwriting
from fewparse.annotation.documents import document_name
from fewparse.annotation.drafts import Decided, Draft, Sheet, can_spell
from fewparse.annotation.notes import with_note
from fewparse.annotation.project import Project
from fewparse.annotation.rows import folded, unpack, unpack_draft
from fewparse.annotation.store import Document, Store
from fewparse.formats.reading import TreeReader
from fewparse.formats.writing import WHOLE, format_tree, write_trees
from fewparse.trees.layers import carry, style_of
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.tree import Tree, keeping_markup

_STORED = """
    SELECT id, note, trees.tree, NULL, NULL, sentences.number
    FROM sentences JOIN trees ON sentence = id"""
_UNFINISHED = """
    UNION ALL SELECT id, note, NULL, draft, originals.tree, sentences.number FROM sentences
    LEFT JOIN drafts ON drafts.sentence = id AND drafts.number = position
    LEFT JOIN originals ON originals.sentence = id
    WHERE status IN ('new', 'begun', 'skipped') AND coalesce(draft, originals.tree) IS NOT NULL"""


def project_trees(project: Project, *, unfinished: bool = False) -> dict[int, Tree]:
    """The accepted trees by sentence, in the documents' order. `unfinished` adds partial ones."""
    with project.transaction() as store:
        sample = store.sample()
        rows = store.all(f"{_STORED} {_UNFINISHED if unfinished else ''} ORDER BY 6")
    trees = {}
    for key, note, accepted, draft, original, _ in rows:
        tree = _decided(unpack_draft(draft)) if draft else unpack(accepted or original)
        if accepted or (tree.partial and (tree.spans or tree.forbidden)):
            trees[key] = with_note(_spelled_like(sample, tree), note)
    return dict(zip(trees, _alike(list(trees.values())), strict=True))


def _spelled_like(sample: Tree | None, tree: Tree) -> Tree:
    """A tree that was made before any were imported follows their dialect too."""
    is_own = not (tree.partial or (tree.markup and tree.markup.text))
    if not (sample and is_own) or style_of(tree).dialect == style_of(sample).dialect:
        return tree
    if not can_spell(style_of(sample), tree):
        return tree
    (sheet := Sheet(Draft.of(tree))).spell_like(sample)
    return sheet.draft().tree


def _decided(draft: Draft) -> Tree:
    """A partial tree, with the whole labels and empty elements that are the user's."""
    sheet, decisions = Sheet(draft), draft.decisions
    category = sheet.style.dialect.category
    for phrase in sheet.phrases:
        phrase.label = phrase.label if phrase.decided == Decided.LABEL else category(phrase.label)
    sheet.inserts = [insert for insert in sheet.inserts if insert.is_note or draft.owns_empties]
    sheet.leaves = [
        leaf if word in draft.tagged else leaf._replace(tag=MISSING_TAG, written_tag=MISSING_TAG)
        for word, leaf in enumerate(sheet.leaves)
    ]
    if sheet.style.notation.name != "jsonl":
        sheet.use_tags()
    return carry(sheet.draft().tree, decisions)


def _alike(trees: list[Tree]) -> list[Tree]:
    """In one file, a tree without tags among trees with them would be read another way."""
    kinds = {style_of(tree).notation.first for tree in trees if not tree.partial}
    has_tags, alike = any(tree.tags for tree in trees), []
    for tree in trees:
        if len(kinds) > 1 and not (style_of(tree).notation.has_tags or tree.partial):
            (sheet := Sheet(Draft.of(tree))).use_tags()
            tree = sheet.draft().tree
        if has_tags and not tree.tags:
            tree = keeping_markup(tree, tags=(MISSING_TAG,) * len(tree))
        alike.append(tree)
    return alike


def export(project: Project, path: PathLike, *, to: str = WHOLE, unfinished: bool = False) -> int:
    """Write the trees, and return how many. A source file is replaced only if it loses nothing."""
    trees = project_trees(project, unfinished=unfinished)
    if not trees:
        raise FewparseError(f"{project.folder} has no accepted trees yet, so nothing was written")
    refuse_overwriting(path, [project.database])
    with project.transaction() as store:
        source = _document_at(store, Path(path))
        if Path(path).is_file() and (loss := _loss(store, Path(path), source, trees, to)):
            raise FewparseError(f"{path} was not replaced, since {loss}. Export to another file")
    write_trees(trees.values(), path, to=to)
    if Path(path).is_file():
        with project.transaction(write=True) as store:
            _record(store, Path(path), source, trees)
    return len(trees)


def _document_at(store: Store, path: Path) -> Document | None:
    files = (document for document in store.documents() if Path(document.name).is_file())
    return next((d for d in files if path.is_file() and path.samefile(d.name)), None)


def _loss(
    store: Store, path: Path, source: Document | None, trees: dict[int, Tree], to: str
) -> str:
    """What replacing a file would cost, if anything."""
    if source is None:
        return _loss_to_unknown(store, path)
    if source.kind == "export":
        return ""
    if source.kind == "text":
        return "it is the project's text"
    if to != WHOLE:
        return f"its trees were imported, and --to {to} would not write them as they are"
    found = checksum(path)
    if found != source.exported and not (source.imported or "").startswith(f"{found} "):
        return "it has changes that are not in the project"
    own = [row[0] for row in store.all("SELECT id FROM sentences WHERE document = ?", source.id)]
    if missing := sum(key not in trees for key in (*own, *json.loads(source.borrowed))):
        return f"{missing:,} of its trees are withdrawn or unfinished, and would be left out"
    try:
        path.read_bytes().decode()
    except UnicodeError:
        return "it is compressed or not in UTF-8, and would not stay so"
    return ""


def _loss_to_unknown(store: Store, path: Path) -> str:
    """A source may have been moved, or imported before projects knew their files."""
    lost = [d.id for d in store.documents() if d.is_lost]
    query = "SELECT words FROM sentences WHERE document = ?"
    sentences = {folded(row[0]) for key in lost for row in store.all(query, key)}
    if not sentences:
        return ""
    try:
        trees = list(TreeReader(allow_partial=True).stream(path))
    except FewparseError:
        is_text = any(folded(line) in sentences for line in read_lines(path, "latin-1"))
        return "it seems to be the project's text" if is_text else ""
    for tree in trees:
        is_bare = format_tree(tree).split() == str(tree).split()
        if not is_bare and folded("".join(tree.words)) in sentences:
            return "it seems to be a source of the project; add it with --trees first"
    return ""


def _record(store: Store, path: Path, source: Document | None, trees: dict[int, Tree]) -> None:
    """So that a later import of the file knows its sentences, and a later export its content."""
    document = source or store.add_document(document_name(str(path)), "export")
    own = {row[0] for row in store.all("SELECT id FROM sentences WHERE document = ?", document.id)}
    borrowed = [] if document.kind == "export" else [key for key in trees if key not in own]
    query = "UPDATE documents SET exported = ?, borrowed = ? WHERE id = ?"
    store.all(query, checksum(path), json.dumps(borrowed), document.id)
    accepted = ((key,) for key in own if key in trees and not trees[key].partial)
    store.each("DELETE FROM originals WHERE sentence = ?", accepted)
