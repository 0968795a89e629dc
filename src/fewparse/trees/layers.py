"""Between a tree's two forms, and from one skeleton to another."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from operator import attrgetter, itemgetter

from fewparse.trees.crossing import uncrossed
from fewparse.trees.dialects.dialect import Dialect, Label, Leaf
from fewparse.trees.indices import without_lone_indices
from fewparse.trees.markup import OUTSIDE, Bracket, Insert, Layers, Markup, Style, Written
from fewparse.trees.skeleton import roles, words_before
from fewparse.trees.symbols import MISSING_LABEL, MISSING_TAG, PARTIAL, escape
from fewparse.trees.tree import Tree, walk

_ID_TAGS = ("ID", "ID-LOCAL")
_PLAIN = Markup()
_LEMMA, _FUNCTIONS = attrgetter("lemma"), attrgetter("functions")


def style_of(tree: Tree) -> Style:
    return (tree.markup or _PLAIN).style


def dressed(tree: Tree, layers: Layers, like: Markup | None = None) -> Tree:
    """A skeleton with its layers, in the style and among the comments of `like`."""
    return tree.with_markup((like or _PLAIN)._replace(nodes=layers, text=None))


def layers_of(tree: Tree) -> Layers:
    """All that a tree has besides its skeleton. Gaps are not part of it."""
    markup = tree.markup or _PLAIN
    if isinstance(markup.nodes, Layers):
        return markup.nodes
    leaves, brackets = written = uncrossed(markup.nodes)[0]
    wrappers, spans = ([brackets[index] for index in part] for part in roles(written, markup.style))
    names = tuple(["TOP" if label == PARTIAL else label for _, _, label in wrappers])
    labels = [label for _, _, label in spans]
    if len(leaves) == len(tree.words):
        return Layers(names, labels, leaves)
    return Layers(
        names, labels, [leaf for leaf in leaves if leaf.is_word], _inserts(written, spans)
    )


def _inserts(written: Written, spans: list[Bracket]) -> list[Insert]:
    (leaves, brackets), before = written, words_before(written)
    wordless = [node for node in reversed(brackets) if before[node[0]] == before[node[1]]]
    inserts, reached = [], 0
    for start, leaf in enumerate(leaves):
        if leaf.is_word or start < reached:
            continue
        inside, reached = [], start + 1
        while wordless and wordless[-1][0] < reached:
            left, right, label = wordless.pop()
            inside.append((left - start, right - start, label))
            reached = max(reached, right)
        parent = bisect_right(spans, start, key=itemgetter(0)) - 1
        while parent != OUTSIDE and spans[parent][1] <= start:
            parent -= 1
        inserts.append(Insert(before[start], parent, Written(leaves[start:reached], inside)))
    return inserts


def labels_of(tree: Tree) -> list[Label]:
    """The parts of each span's label."""
    return list(map(style_of(tree).dialect.label, _label_texts(tree)))


def with_functions(tree: Tree, labels: Iterable[str]) -> set[int]:
    """The indices of the spans that labels such as `NP-SBJ` ask for."""
    wanted = [parts for parts in map(style_of(tree).dialect.label, labels) if parts.functions]
    return {
        index
        for parts in wanted
        for index, found in enumerate(labels_of(tree))
        if found.category == parts.category and set(found.functions) >= set(parts.functions)
    }


def functions_of(tree: Tree) -> tuple[tuple[str, ...], ...]:
    return tuple(map(_FUNCTIONS, map(style_of(tree).dialect.label, _label_texts(tree))))


def _label_texts(tree: Tree) -> Sequence[str]:
    nodes = (tree.markup or _PLAIN).nodes
    if isinstance(nodes, Layers):
        return nodes.labels_over(tree.spans)
    leaves, brackets = written = uncrossed(nodes)[0]
    before = words_before(written) if len(leaves) > len(tree.words) else range(len(leaves) + 1)
    labels = [label for start, end, label in brackets if label and before[start] < before[end]]
    # Any others are wrappers, which come first. Plain brackets have no labels at all.
    return labels[len(labels) - len(tree.spans) :] if labels else [""] * len(tree.spans)


def leaves_of(tree: Tree) -> Sequence[Leaf]:
    """Each word's leaf."""
    return layers_of(tree).leaves or _spelled(tree, style_of(tree))


def lemmas_of(tree: Tree) -> tuple[str | None, ...]:
    leaves = (tree.markup or _PLAIN).nodes.leaves
    if leaves and any(map(_LEMMA, leaves)):
        return tuple(map(_LEMMA, leaves_of(tree)))
    return (None,) * len(tree.words)


def _spelled(tree: Tree, style: Style) -> list[Leaf]:
    missing = MISSING_TAG if style.notation.has_tags else ""
    tags = tree.tags or [missing] * len(tree)
    return list(map(style.dialect.write_leaf, tree.words, tags, strict=True))


def id_of(tree: Tree) -> str | None:
    nodes = (tree.markup or _PLAIN).nodes
    for part in [nodes] if isinstance(nodes, Written) else [i.subtree for i in nodes.inserts]:
        for leaf in part.leaves:
            if not leaf.is_word and is_id(leaf):
                return leaf.word
    return None


def is_id(leaf: Leaf) -> bool:
    return leaf.kind == "note" and leaf.tag in _ID_TAGS


def written_of(tree: Tree) -> Written:
    """The whole tree, as its file has it or would have it."""
    markup = tree.markup or _PLAIN
    style, layers = markup.style, markup.nodes
    if isinstance(layers, Written):
        return layers
    missing = "" if style.notation.first == "word" else MISSING_LABEL
    labels = layers.labels or [escape(span.label, style.notation.brackets) for span in tree.spans]
    wrappers = list(layers.wrappers)
    if not wrappers and (not tree.has_root or any(i.parent < 0 for i in layers.inserts)):
        wrappers = ["" if style.notation.first == "word" else "TOP"]
    if tree.partial:
        wrappers[-1:] = [PARTIAL]
    nodes = [(0, len(tree), wrapper) for wrapper in wrappers]
    nodes += [(s, e, name or missing) for (s, e, _), name in zip(tree.spans, labels, strict=True)]
    words = layers.leaves or _spelled(tree, style)
    leaves, brackets = _woven(words, nodes, layers.inserts, len(wrappers))
    if style.dialect.position or style.notation.name == "export":
        leaves = list(map(style.dialect.numbered, leaves, range(len(leaves)), strict=True))
    return Written(leaves, brackets)


def continuous(tree: Tree) -> Written:
    """The whole tree, with its leaves in the sentence's order."""
    return uncrossed(written_of(tree))[0]


def _woven(
    words: Sequence[Leaf], nodes: list[Bracket], inserts: Sequence[Insert], wrappers: int
) -> Written:
    if not inserts:
        return Written(words, nodes)
    waiting = defaultdict(list)
    for position, parent, subtree in inserts:
        is_outermost = parent == OUTSIDE and position in (0, len(words))
        waiting[position, 0 if is_outermost else wrappers + parent].append(subtree)
    leaves: list[Leaf] = []
    brackets: list[Bracket] = []
    above: list[tuple[int, int]] = []

    def insert(position: int, node: int) -> None:
        for subtree in waiting.pop((position, node), ()):
            brackets.extend((s + len(leaves), e + len(leaves), n) for s, e, n in subtree.brackets)
            leaves.extend(subtree.leaves)

    for position, opened, closed in walk(len(words), nodes):
        for node in opened:
            above.append((node, len(brackets)))
            brackets.append((len(leaves), 0, nodes[node][2]))
            insert(position, node)
        leaves.append(words[position])
        for _ in range(closed):
            node, index = above.pop()
            insert(position + 1, node)
            brackets[index] = brackets[index][0], len(leaves), brackets[index][2]
        if above:
            insert(position + 1, above[-1][0])
    assert not waiting, "an insert must stand between the children of its parent"
    return Written(leaves, brackets)


def parents_of(tree: Tree) -> list[int]:
    """Each span's parent, or `OUTSIDE`."""
    parents, above = [], [OUTSIDE]
    for _, opened, closed in tree.walk():
        for index in opened:
            parents.append(above[-1])
            above.append(index)
        del above[len(above) - closed :]
    return parents


def descendants(tree: Tree, index: int) -> range:
    """A span and those below it."""
    return range(index, bisect_left(tree.spans, tree.spans[index].end, index, key=itemgetter(0)))


def lowest_around(tree: Tree) -> list[int]:
    """For each place between words, the lowest span with words on both sides of it, or `OUTSIDE`."""
    lowest, above = [OUTSIDE], [OUTSIDE]
    for _, opened, closed in tree.walk():
        above += opened
        del above[len(above) - closed :]
        lowest.append(above[-1])
    return lowest


def carry(
    old: Tree, new: Tree, keep: Sequence[bool] | None = None, *, lone_indices: bool = False
) -> Tree:
    """Put the layers of `old` on the skeleton `new`, which has its words or those that `keep` marks.

    A phrase over the same words keeps its function tags and index. An empty element or note whose
    phrase is gone moves to the nearest one left. An index without a partner goes too, unless
    `lone_indices` are wanted.
    """
    if old.markup is None or not new.words:
        return new
    style, layers = old.markup.style, layers_of(old)
    keep = keep or [True] * len(old)
    place = list(accumulate(keep, initial=0))
    successors = _successors([(place[s], place[e], label) for s, e, label in old.spans], new.spans)
    old_labels, sources = layers.labels_over(old.spans), defaultdict(list)
    for index, successor in successors.items():
        sources[successor].append(old_labels[index])
    labels = [
        _inherited(span.label, sources[index], style.dialect)
        for index, span in enumerate(new.spans)
    ]
    parents, lowest, inserts = parents_of(old), lowest_around(new), []
    for position, parent, subtree in layers.inserts:
        while parent != OUTSIDE and parent not in successors:
            parent = parents[parent]
        # A new phrase may have come between the insert and its parent.
        parent = max(successors.get(parent, OUTSIDE), lowest[place[position]])
        inserts.append(Insert(place[position], parent, subtree))
    leaves = layers.leaves and _respelled(list(compress(layers.leaves, keep)), new, style)
    moved = Layers(layers.wrappers, labels, leaves, inserts)
    return dressed(
        new, moved if lone_indices else without_lone_indices(moved, style.dialect), old.markup
    )


def _successors(old: Sequence[Bracket], new: Sequence[Bracket]) -> dict[int, int]:
    """For each old span that lives on, its new index: by its label, or else by its place in a chain."""
    free, successors, unmatched = defaultdict(list), {}, []
    for index, (start, end, _) in enumerate(new):
        free[start, end].append(index)
    for index, (start, end, label) in enumerate(old):
        same = next((other for other in free[start, end] if new[other][2] == label), None)
        if same is None:
            unmatched.append(index)
        else:
            free[start, end].remove(same)
            successors[index] = same
    for index in unmatched:
        if left := free[old[index][:2]]:
            successors[index] = left.pop(0) if len(left) > 1 else left[0]
    return successors


def _inherited(label: str, sources: list[str], dialect: Dialect) -> str:
    """`label`, with the function tags and indices of the labels that it replaces."""
    if not (label and sources):
        return escape(label)
    parts = [dialect.label(name) for name in (label, *sources)]
    if len(sources) == 1 and parts[1].category == label:
        return sources[0]
    return dialect.write_label(
        Label(
            escape(parts[0].category),
            tuple(dict.fromkeys(tag for part in parts for tag in part.functions)),
            next((part.coindex for part in parts if part.coindex is not None), None),
            next((part.gap for part in parts if part.gap is not None), None),
        )
    )


def _respelled(leaves: list[Leaf], tree: Tree, style: Style) -> list[Leaf]:
    """The leaves, with the tree's words and tags where those differ."""
    for index, (leaf, word) in enumerate(zip(leaves, tree.words, strict=True)):
        tag = tree.tags[index] if tree.tags else leaf.tag
        if word != leaf.word:
            leaves[index] = style.dialect.write_leaf(word, tag, leaf.lemma)
        elif tag != leaf.tag:
            leaves[index] = leaf._replace(tag=tag, written_tag=escape(tag))
    return leaves


def layered(tree: Tree) -> Tree:
    """The same tree, from which `layers_of` takes no time."""
    is_written = tree.markup and isinstance(tree.markup.nodes, Written)
    return dressed(tree, layers_of(tree), tree.markup) if is_written else tree
