"""What the training trees show of a treebank's inventory: all that the heads may ever predict."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

from fewparse.trees import dialects
from fewparse.trees.dialects.dialect import INDEX, Dialect
from fewparse.trees.empties import links_of, top_label
from fewparse.trees.layers import layers_of, style_of
from fewparse.trees.markup import OUTSIDE, Bracket, Written
from fewparse.trees.tree import Tree

Functions = tuple[str, ...]
Template = tuple[tuple[tuple[str, str], ...], tuple[Bracket, ...]]
"""A wholly empty subtree without its indices: the tag and text of each leaf, and the brackets."""
Filling = tuple[Template, ...]
"""The empty subtrees that stand together in one gap between a phrase's children."""

_NEARLY_ALWAYS, _FEW_WORDS = 0.75, 1_500


@dataclass(frozen=True)
class Inventory:
    """`functions` and `fillings` list, for each category, what a phrase of it can have."""

    dialect: str | dict[str, Any] = "penn"
    wrappers: tuple[str, ...] = ("TOP",)
    functions: Mapping[str, Sequence[Functions]] = field(default_factory=dict)
    fillings: Mapping[str, Sequence[Filling]] = field(default_factory=dict)
    linked: Mapping[str, bool] = field(default_factory=dict)
    """The kinds of empty element that have antecedents, and whether their index is on their text."""
    traces_of: Mapping[str, Sequence[Template]] = field(default_factory=dict)
    """The categories that nearly always have a trace, such as `WHNP`, and what it can be."""
    scarcity: float = 1.0
    """1 for a few trees, and towards 0 for many. The fewer, the more the heads must dare."""

    @property
    def function_tags(self) -> list[str]:
        return sorted(
            {tag for options in self.functions.values() for tags in options for tag in tags}
        )

    @property
    def kinds(self) -> list[str]:
        """Of empty elements."""
        templates = chain.from_iterable(chain.from_iterable(self.fillings.values()))
        return sorted({text for leaves, _ in templates for _, text in leaves})

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self | None:
        """None if the trees are bare skeletons."""
        trees = [tree for tree in trees if tree.markup and tree.is_labeled]
        if not trees:
            return None
        functions: dict[str, set[Functions]] = defaultdict(set)
        fillings: dict[str, set[Filling]] = defaultdict(set)
        on_text: dict[str, Counter[bool]] = defaultdict(Counter)
        for tree in trees:
            for span, tags in zip(tree.spans, known_functions(tree), strict=True):
                if span.label and tags is not None:
                    functions[span.label].add(tags)
        complete = [tree for tree in trees if not tree.partial]
        for tree in complete:
            for (_, parent), filling in fillings_of(tree).items():
                fillings[tree.spans[parent].label] |= {(), filling, *((one,) for one in filling)}
            for link in links_of(tree):
                if link.filler is not None:
                    on_text[link.kind][link.is_on_text] += 1
        has_functions = any(any(options) for options in functions.values())
        return cls(
            dialects.to_json(_commonest(style_of(tree).dialect for tree in trees)),
            _commonest(layers_of(tree).wrappers for tree in trees) or cls.wrappers,
            _listed({k: _with_add_ons(v) for k, v in functions.items()} if has_functions else {}),
            _listed(fillings),
            {kind: on_text[kind][True] >= on_text[kind][False] for kind in sorted(on_text)},
            _listed(_traces_of(complete)),
            min(1.0, math.sqrt(_FEW_WORDS / sum(map(len, trees)))),
        )

    def within(self, start: Inventory | None, labels: set[str]) -> Self:
        """Add those of a start's options that use only `labels` and this scheme's own names."""
        if start is None or start.dialect != self.dialect:
            return self
        dialect, tags = dialects.from_json(self.dialect), set(self.function_tags)
        templates = chain.from_iterable(chain.from_iterable(self.fillings.values()))
        own_leaves = {leaf for leaves, _ in templates for leaf in leaves}

        def is_own(template: Template) -> bool:
            names = [dialect.label(label) for _, _, label in template[1]]
            return own_leaves.issuperset(template[0]) and all(
                name.category in labels and tags.issuperset(name.functions) for name in names
            )

        def kept[Option](
            options: Mapping[str, Sequence[Option]], fits: Callable[[Option], bool]
        ) -> dict[str, list[Option]]:
            return {name: list(filter(fits, options[name])) for name in labels & options.keys()}

        functions = kept(start.functions, tags.issuperset)
        fillings = kept(start.fillings, lambda filling: all(map(is_own, filling)))
        return replace(
            self,
            functions=_joined(self.functions, {k: v for k, v in functions.items() if v}),
            fillings=_joined(self.fillings, {k: v for k, v in fillings.items() if any(v)}),
        )

    def extending(self, earlier: Inventory | None) -> Self:
        """Add an earlier model's options, in the layers that this scheme has."""
        if earlier is None:
            return self
        return replace(
            self,
            functions=_joined(self.functions, earlier.functions),
            fillings=_joined(self.fillings, earlier.fillings),
            linked={**earlier.linked, **self.linked} if self.linked else {},
            traces_of=_joined(self.traces_of, earlier.traces_of),
        )


def _commonest[Option](values: Iterable[Option]) -> Option:
    return Counter(values).most_common(1)[0][0]


def _listed(options: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    return {category: sorted(options[category]) for category in sorted(options)}


def _joined[Option](
    own: Mapping[str, Sequence[Option]], earlier: Mapping[str, Sequence[Option]]
) -> dict[str, list[Option]]:
    categories = {*own, *earlier} if own else ()
    return _listed({name: {*own.get(name, ()), *earlier.get(name, ())} for name in categories})


def _with_add_ons(seen: set[Functions]) -> set[Functions]:
    """A tag that follows one set of tags, as `SPE` in `IP-MAT-SPE`, can follow the others too."""
    add_ons = {tags[-1] for tags in seen if len(tags) > 1 and tags[:-1] in seen}
    heads = {tags[0] for tags in seen if tags}
    return seen | {
        (*tags, tag) for tags in seen if tags for tag in add_ons - heads if tag not in tags
    }


def _traces_of(trees: Sequence[Tree]) -> dict[str, set[Template]]:
    nodes, fillers, traces = Counter[str](), Counter[str](), defaultdict(set)
    for tree in trees:
        inserts, category = layers_of(tree).inserts, style_of(tree).dialect.category
        names = (
            [span.label for span in tree.spans],
            [category(top_label(i.subtree)) for i in inserts],
        )
        nodes.update(chain(*names))
        for filler, link in {link.filler: link for link in links_of(tree)}.items():
            _, parent, subtree = inserts[link.insert]
            if filler and parent != OUTSIDE and len(subtree.leaves) == 1:
                name = names[filler.is_empty][filler.number]
                fillers[name] += 1
                traces[name].add(template_of(subtree))
    return {name: traces[name] for name in traces if fillers[name] >= _NEARLY_ALWAYS * nodes[name]}


def known_functions(tree: Tree) -> Sequence[Functions | None]:
    """Each span's function tags. A partial tree without any says nothing of them."""
    functions = tree.functions
    return [None] * len(functions) if tree.partial and not any(functions) else functions


def fillings_of(tree: Tree) -> dict[tuple[int, int], Filling]:
    """What stands at each position within each span, where that is more than notes."""
    found: dict[tuple[int, int], Filling] = {}
    for position, parent, subtree in layers_of(tree).inserts:
        if parent != OUTSIDE and all(leaf.kind == "empty" for leaf in subtree.leaves):
            found[position, parent] = (*found.get((position, parent), ()), template_of(subtree))
    return found


def template_of(subtree: Written) -> Template:
    return (
        tuple((INDEX.sub("", leaf.tag), INDEX.sub("", leaf.word)) for leaf in subtree.leaves),
        tuple((start, end, INDEX.sub("", label)) for start, end, label in subtree.brackets),
    )


def parts_of(template: Template, dialect: Dialect) -> list[str]:
    """What a template shares with others. The first is all that the `empties` score looks at."""
    leaves, brackets = template
    label = dialect.label(brackets[0][2] if brackets else leaves[0][0])
    kinds = " ".join(text for _, text in leaves)
    return [f"{label.category} {kinds}", f"{label.category} ", f" {kinds}", *label.functions]
