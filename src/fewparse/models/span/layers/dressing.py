"""Putting predicted layers on a skeleton, beside all that the user gave."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache

from fewparse.models.span.layers.inventory import Filling, Functions, Inventory, Template
from fewparse.trees import dialects
from fewparse.trees.dialects.dialect import INDEX, Dialect, Label, Leaf
from fewparse.trees.empties import Filler, kind_of, top_label
from fewparse.trees.indices import indices_in
from fewparse.trees.layers import carry, descendants, dressed, layers_of, parents_of, style_of
from fewparse.trees.markup import OUTSIDE, Insert, Layers, Markup, Style, Written
from fewparse.trees.symbols import EMPTY_ELEMENT, MISSING_LABEL, MISSING_TAG, escape
from fewparse.trees.tree import Tree, in_preorder

_ANY_LABEL = "X"


class Dresser:
    """Makes a whole tree of a parsed skeleton. What `given` has is never changed."""

    def __init__(self, tree: Tree, given: Tree, inventory: Inventory) -> None:
        self.tree, self._inventory, self._markup = tree, inventory, given.markup or Markup()
        own = layers_of(carry(given, tree, lone_indices=True))
        self.dialect = _output_dialect(dialects.from_json(inventory.dialect), given, own.leaves)
        self._leaves = own.leaves and [_tagged(leaf) for leaf in own.leaves]
        has_notes = any(insert.parent == OUTSIDE for insert in own.inserts)
        self._wrappers = (own.wrappers or ("",)) if has_notes else inventory.wrappers
        self._labels = list(own.labels or [escape(span.label) for span in tree.spans])
        self._inserts = [i._replace(subtree=_in_tags(i.subtree, self.dialect)) for i in own.inserts]
        self._given = len(self._inserts)
        empty = [i for i in own.inserts if any(leaf.kind == "empty" for leaf in i.subtree.leaves)]
        self._filled = {(position, kind_of(part.leaves[0])) for position, _, part in empty}
        self._settled = {parent for _, parent, _ in empty}
        self._last_index = max((n for n, _ in indices_in(own, self.dialect)), default=0)

    @property
    def functions(self) -> list[Functions]:
        return [self.dialect.label(label).functions for label in self._labels]

    @property
    def layers(self) -> Layers:
        return Layers(self._wrappers, self._labels, self._leaves, self._inserts)

    def add_functions(self, predicted: Sequence[Functions], categories: Container[str]) -> None:
        for index, (span, tags) in enumerate(zip(self.tree.spans, predicted, strict=True)):
            if tags and span.label in categories:
                label = self.dialect.label(self._labels[index])
                if not label.functions:
                    self._labels[index] = self.dialect.write_label(label._replace(functions=tags))

    def add_empties(self, position: int, span: int, filling: Filling) -> None:
        for template in filling if span not in self._settled else ():
            if (position, template[0][0][1]) not in self._filled:
                self._inserts.append(Insert(position, span, _subtree(template, self.dialect)))

    def drop_second_traces(self, links: Sequence[tuple[int, int, Filler]]) -> bool:
        """Of the traces predicted for a phrase such as `WHNP`, keep the first. Say if any went."""
        taken, dropped = set(), set()
        for insert, _, filler in links:
            if filler in taken and insert >= self._given:
                dropped.add(insert)
            elif self._label(filler).category in self._inventory.traces_of:
                taken.add(filler)
        self._inserts = [own for number, own in enumerate(self._inserts) if number not in dropped]
        return bool(dropped)

    def fillers_without_traces(self) -> list[tuple[Filler, str, list[int]]]:
        """Each node that lacks its trace, with its category and the spans that could hold that."""
        spans, needy = self.tree.spans, self._inventory.traces_of
        nodes = [
            (Filler(False, n), span.label) for n, span in enumerate(spans) if span.label in needy
        ]
        for number, (_, _, subtree) in enumerate(self._inserts):
            if (category := self.dialect.category(top_label(subtree))) in needy:
                nodes.append((Filler(True, number), category))
        found = []
        for node, category in (item for item in nodes if not self._index(item[0])):
            parent = (
                self._inserts[node.number].parent
                if node.is_empty
                else parents_of(self.tree)[node.number]
            )
            own = () if node.is_empty else descendants(self.tree, node.number)
            below = () if parent == OUTSIDE else descendants(self.tree, parent)[1:]
            found.append((node, category, [span for span in below if span not in own]))
        return found

    def add_trace(self, position: int, span: int, template: Template, filler: Filler) -> None:
        """It takes the place of a predicted element with the same label that is linked to nothing."""
        if span in self._settled:
            return
        trace = Insert(position, span, _subtree(template, self.dialect))
        for number, other in enumerate(self._inserts):
            if other[:2] == trace[:2] and top_label(other.subtree) == top_label(trace.subtree):
                if not other.subtree.leaves[0].word[-1].isdigit():
                    self._inserts[number] = trace
                    self.link(number, 0, filler)
                return
        self._inserts.append(trace)
        self.link(len(self._inserts) - 1, 0, filler)

    def link(self, insert: int, leaf: int, filler: Filler) -> None:
        """Give a trace the index of its antecedent, unless the user gave it one."""
        leaves, brackets = self._inserts[insert].subtree
        trace = leaves[leaf]
        is_on_text = self._inventory.linked[kind_of(trace)]
        if INDEX.search(trace.word) or (not is_on_text and self._index(Filler(True, insert))):
            return
        if not all(
            map(self._takes_index, [filler] if is_on_text else [filler, Filler(True, insert)])
        ):
            return
        if not (index := self._index(filler)):
            index = self._last_index = self._last_index + 1
            self._add_index(filler, index)
        if not is_on_text:
            self._add_index(Filler(True, insert), index)
            return
        text = f"{trace.word}-{index}"
        trace = trace._replace(word=text, written=trace.written.replace(trace.word, text))
        self._replace(insert, Written([*leaves[:leaf], trace, *leaves[leaf + 1 :]], brackets))

    def _label(self, node: Filler) -> Label:
        if node.is_empty:
            return self.dialect.label(top_label(self._inserts[node.number].subtree))
        return self.dialect.label(self._labels[node.number])

    def _index(self, node: Filler) -> int | None:
        return self._label(node).coindex

    def _takes_index(self, node: Filler) -> bool:
        """With an index on its tag, a lone `(-NONE- 0)` would be read as a word."""
        if not node.is_empty:
            return True
        (first, *_), brackets = self._inserts[node.number].subtree
        return bool(brackets) or self.dialect.is_empty(f"{first.tag}-1", first.word)

    def _add_index(self, node: Filler, index: int) -> None:
        if not node.is_empty:
            self._labels[node.number] = f"{self._labels[node.number] or MISSING_LABEL}-{index}"
            return
        (first, *leaves), brackets = self._inserts[node.number].subtree
        if brackets:
            brackets = [(*brackets[0][:2], f"{brackets[0][2]}-{index}"), *brackets[1:]]
        else:
            first = first._replace(tag=f"{first.tag}-{index}", written_tag=f"{first.tag}-{index}")
        self._replace(node.number, Written([first, *leaves], brackets))

    def _replace(self, insert: int, subtree: Written) -> None:
        self._inserts[insert] = self._inserts[insert]._replace(subtree=subtree)

    def finish(self) -> Tree:
        def place(insert: Insert) -> tuple[int, bool, int]:
            """At one position, phrases close from the inside, and then others open."""
            position, parent, _ = insert
            is_first = parent != OUTSIDE and self.tree.spans[parent].start == position
            return position, is_first, parent if is_first else -parent

        self._inserts.sort(key=place)
        like = self._markup._replace(style=Style(self.dialect), indented=False)
        return dressed(self.tree, self.layers, like)


def _output_dialect(own: Dialect, given: Tree, leaves: Sequence[Leaf] | None) -> Dialect:
    """The model's, unless that would misread the given words or notes."""
    theirs = style_of(given).dialect
    is_spelled = any(leaf.written != escape(leaf.word) for leaf in leaves or ())
    if is_spelled or (theirs is not dialects.PENN and layers_of(given).inserts):
        return theirs
    return _without_lemmas(own)


@lru_cache(16)
def _without_lemmas(dialect: Dialect) -> Dialect:
    if dialect.name == "historical-lemmas":
        return dialects.built_in("historical")
    return replace(dialect, lemma_separator="") if dialect.lemma_separator else dialect


def _tagged(leaf: Leaf) -> Leaf:
    """A leaf of any notation, as round brackets with tags hold it."""
    if "\t" in leaf.written or leaf.position is not None or not leaf.written_tag:
        tag = escape(leaf.tag) or MISSING_TAG
        return leaf._replace(written=escape(leaf.word), written_tag=tag, position=None)
    return leaf


def _in_tags(subtree: Written, dialect: Dialect) -> Written:
    """The same for a subtree without words."""
    if all(leaf.written_tag and leaf.position is None for leaf in subtree.leaves):
        return subtree
    leaves, brackets = subtree
    if all(leaf.kind == "empty" for leaf in leaves):
        return _subtree((tuple((x.tag, x.word) for x in leaves), tuple(brackets)), dialect)
    if len(leaves) == len(brackets) == 1:
        return Written([_tagged(leaves[0]._replace(tag=brackets[0][2]))], [])
    return Written([_tagged(leaf._replace(tag=leaf.tag or "CODE")) for leaf in leaves], brackets)


@lru_cache(1 << 12)
def _subtree(template: Template, dialect: Dialect) -> Written:
    """With or without `-NONE-`, as `dialect` writes empty elements."""
    leaves, brackets = [], list(template[1])
    for number, (tag, text) in enumerate(template[0]):
        if tag not in ("", EMPTY_ELEMENT):
            parent = tag
        elif over := [node for node in brackets if node[:2] == (number, number + 1)]:
            parent = brackets.pop(brackets.index(over[-1]))[2]
        else:
            parent = ""
        tag = parent or _ANY_LABEL
        if dialect.untagged or not dialect.is_empty(tag, text):
            tag = EMPTY_ELEMENT
            brackets += [(number, number + 1, parent)] if parent else []
        leaves.append(Leaf(text, tag, False, "empty", text, tag))
    return Written(leaves, in_preorder(brackets))
