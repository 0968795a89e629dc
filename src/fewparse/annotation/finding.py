"""Searching a project's accepted trees by structure, and relabelling all that is found."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from fewparse._support.errors import FewparseError
from fewparse.annotation import verdicts
from fewparse.annotation.editing import merged_label
from fewparse.annotation.labels import check_label, settle
from fewparse.annotation.layout import laid_out_like
from fewparse.annotation.project import Project
from fewparse.annotation.rows import unpack
from fewparse.annotation.views import View
from fewparse.searching.nodes import Node
from fewparse.searching.patterns import Pattern
from fewparse.trees.dialects.dialect import INDEX
from fewparse.trees.layers import layers_of, style_of, written_of
from fewparse.trees.markup import Markup, Written
from fewparse.trees.skeleton import count_wrappers, roles
from fewparse.trees.skeleton import project as skeleton_of
from fewparse.trees.tree import Tree

_SECONDS_AT_A_TIME, _HITS_AT_A_TIME = 0.3, 100
_SENTENCES_AT_A_TIME = 1_000
_WORDS_SHOWN, _KINDS_SHOWN = 12, 12
_pattern = lru_cache(8)(Pattern)


class _Found(NamedTuple):
    id: int
    number: int
    status: str
    tree: Tree
    nodes: list[Node]


def _look(project: Project, pattern: Pattern, start: int) -> Iterator[tuple[int, _Found | None]]:
    """Each tree with hits, and now and then none, with the number of the sentence to go on from.

    No transaction stays open, so the page can save edits meanwhile.
    """
    narrowing = "".join(" AND instr(nodes, ?)" for _ in pattern.required)
    query = (
        "SELECT id, number, status, tree FROM sentences CROSS JOIN trees ON sentence = id"
        f" WHERE number >= ? AND number < ?{narrowing} ORDER BY number"
    )
    with project.transaction() as store:
        last = store.one("SELECT max(number) FROM sentences") or 0
    for first in range(start, last + 1, _SENTENCES_AT_A_TIME):
        end = first + _SENTENCES_AT_A_TIME
        with project.transaction() as store:
            rows = store.all(query, first, end, *pattern.required)
        for key, number, status, stored in rows:
            nodes = list(pattern.find(tree := unpack(stored)))
            yield number + 1, _Found(key, number, status, tree, nodes) if nodes else None
        yield end, None


def search(project: Project, text: str, start: int, *, listed: bool) -> View:
    """Look for a moment from sentence `start` on. `later` is where to go on, or None at the end."""
    pattern, hits, count = _pattern(text), list[View](), 0
    deadline = time.monotonic() + _SECONDS_AT_A_TIME
    for later, found in _look(project, pattern, start):
        count += len(found.nodes) if found else 0
        if found and listed:
            hits += [_hit(found, node) for node in found.nodes]
        if len(hits) >= _HITS_AT_A_TIME or time.monotonic() > deadline:
            return {"hits": hits, "nodes": count, "later": later}
    return {"hits": hits, "nodes": count, "later": None}


def _hit(found: _Found, node: Node) -> View:
    """Where the page finds a node: as an `insert`, or by its words and its `depth` in a unary chain."""
    tree, written = found.tree, written_of(found.tree)
    start, end = _words_of(written, node)
    depth = insert = None
    if start == end:
        others = sum(not leaf.is_word for leaf in written.leaves[: node.start])
        sizes = accumulate(len(insert.subtree.leaves) for insert in layers_of(tree).inserts)
        insert = sum(size <= others for size in sizes)
    elif node.kind == "bracket":
        spans = roles(written, style_of(tree))[1]
        pairs = zip(spans, tree.spans, strict=True)
        depth = sum(index < node.number and span[:2] == (start, end) for index, span in pairs)
    return {
        "id": found.id,
        "number": found.number,
        "label": "" if node.kind == "word" else node.label(),
        "start": start,
        "end": end,
        "depth": depth,
        "insert": insert,
        "words": _text(written, node),
        "after": " ".join(tree.words[end : end + _WORDS_SHOWN]),
    }


def _words_of(written: Written, node: Node) -> tuple[int, int]:
    """Its first word and the one after its last, in the sentence's order."""
    words = [n for n, leaf in enumerate(written.leaves) if leaf.is_word]
    in_order = sorted(words, key=lambda n: written.leaves[n].position or 0)
    own = [place for place, n in enumerate(in_order) if node.start <= n < node.end]
    before = sum(n < node.start for n in words)
    return (own[0], own[-1] + 1) if own else (before, before)


def _text(written: Written, node: Node) -> str:
    return " ".join(leaf.word for leaf in written.leaves[node.start : node.end][:_WORDS_SHOWN])


@dataclass
class _Plan:
    version: int
    trees: dict[int, Tree] = field(default_factory=dict)
    kinds: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], str] = field(default_factory=dict)
    left_out: int = 0


def preview(project: Project, text: str, label: str) -> View:
    """What `relabel` would do, by the kind of change."""
    plan = _plan(project, text, label)
    kinds = [
        {"old": old, "new": new, "count": count, "example": plan.examples[old, new]}
        for (old, new), count in plan.kinds.most_common(_KINDS_SHOWN)
    ]
    counts = {"nodes": plan.kinds.total(), "trees": len(plan.trees), "left_out": plan.left_out}
    return counts | {"kinds": kinds, "version": plan.version}


def relabel(project: Project, text: str, label: str, version: int) -> None:
    """Relabel every hit, all or none, unless a tree has changed since the preview of `version`."""
    plan = _plan(project, text, label)
    with project.transaction(write=True) as store:
        entries = [store.entry(key) for key in plan.trees]
        is_open = any(entry.status != "accepted" for entry in entries)
        if is_open or store.setting("changes", 0) != version:
            raise FewparseError("the trees have changed since the preview")
        store.all("DELETE FROM verdicts WHERE relabelled = 1")
        for entry in entries:
            store.keep_for_undo(entry, relabelled=True)
            store.replace_tree(entry, plan.trees[entry.id])
            store.move(entry, "accepted", entry.position)
        settle(store)


def undo_relabelling(project: Project) -> int:
    """Returns how many trees are restored. Those that were corrected since then stay."""
    with project.transaction(write=True) as store:
        keys = [row[0] for row in store.all("SELECT sentence FROM verdicts WHERE relabelled = 1")]
        for key in keys:
            verdicts.take_back(store, store.entry(key))
        return len(keys)


def _plan(project: Project, text: str, label: str) -> _Plan:
    with project.transaction() as store:
        plan = _Plan(store.setting("changes", 0))
    for _, found in _look(project, _pattern(text), 0):
        if found and found.status != "accepted":
            plan.left_out += len(found.nodes)
        elif found:
            _add_to_plan(plan, found, label)
    return plan


def _add_to_plan(plan: _Plan, found: _Found, label: str) -> None:
    style, old = style_of(found.tree), written_of(found.tree)
    dialect, leaves, brackets = style.dialect, list(old.leaves), list(old.brackets)
    wrappers = count_wrappers(brackets, len(leaves))[0]
    check_label(label, dialect)
    if style.notation.first == "word":
        raise FewparseError(f"sentence {found.number} is in a notation without labels")
    for node in found.nodes:
        before = node.label()
        after = merged_label(before, label, dialect)
        if node.kind == "bracket" and node.number >= wrappers:
            brackets[node.number] = node.start, node.end, after
        elif node.kind == "tag" and (leaf := leaves[node.number]).kind != "note":
            after = label if leaf.is_word else after
            leaves[node.number] = new = dialect.leaf(after, leaf.written, style.notation.brackets)
            if new.kind != leaf.kind:
                raise FewparseError(
                    f"in sentence {found.number}, ({after} {leaf.written}) would change its meaning"
                )
        else:
            plan.left_out += 1
            continue
        if before != after:
            kind = INDEX.sub("", before), INDEX.sub("", after)
            plan.kinds[kind] += 1
            plan.examples.setdefault(kind, _text(old, node))
    if (leaves, brackets) != (list(old.leaves), list(old.brackets)):
        markup = (found.tree.markup or Markup())._replace(
            nodes=Written(leaves, brackets), text=None
        )
        tree = skeleton_of(Written(leaves, brackets), style).with_markup(markup)
        plan.trees[found.id] = laid_out_like(found.tree, tree)
