"""The indices that link empty elements to their fillers, and gapped phrases to their models."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from fewparse.trees.dialects.dialect import INDEX, Dialect, Leaf
from fewparse.trees.markup import Layers, Written


def indices_in(layers: Layers, dialect: Dialect) -> Iterator[tuple[int, bool]]:
    """Each index, and whether it is on a label or tag rather than on an empty element's text."""
    subtrees = [insert.subtree for insert in layers.inserts]
    leaves = [leaf for subtree in subtrees for leaf in subtree.leaves if leaf.kind == "empty"]
    names = [*(layers.labels or ()), *(leaf.written_tag for leaf in leaves)]
    names += [label for subtree in subtrees for _, _, label in subtree.brackets]
    if dialect.indexed_tags:
        names += [leaf.written_tag for leaf in layers.leaves or () if leaf.written_tag != leaf.tag]
    for texts, is_on_label in ((names, True), ([leaf.word for leaf in leaves], False)):
        for text in texts:
            if "-" in text or "=" in text:
                yield from ((int(number), is_on_label) for _, number in INDEX.findall(text))


def lone_indices(layers: Layers, dialect: Dialect) -> set[int]:
    """Those that stand once, or only on traces."""
    found = list(indices_in(layers, dialect))
    counts, on_labels = Counter(n for n, _ in found), {n for n, on_label in found if on_label}
    return {number for number, count in counts.items() if count < 2 or number not in on_labels}


def without_lone_indices(layers: Layers, dialect: Dialect) -> Layers:
    lone = lone_indices(layers, dialect)
    return renumbered(layers, dialect, lambda n: None if n in lone else n) if lone else layers


def renumbered(layers: Layers, dialect: Dialect, new: Callable[[int], int | None]) -> Layers:
    """Replace each index, or remove it where `new` gives None."""

    def replacement(found: re.Match[str]) -> str:
        number = new(int(found[2]))
        return "" if number is None else f"{found[1]}{number}"

    def text(written: str) -> str:
        return INDEX.sub(replacement, written) if "-" in written or "=" in written else written

    def leaves(given: Iterable[Leaf]) -> list[Leaf]:
        return [leaf if leaf.kind == "note" else changed(leaf) for leaf in given]

    def changed(leaf: Leaf) -> Leaf:
        if leaf.is_word:
            is_indexed = dialect.indexed_tags and leaf.written_tag != leaf.tag
            return leaf._replace(written_tag=text(leaf.written_tag)) if is_indexed else leaf
        word = text(leaf.word)
        return leaf._replace(
            word=word,
            tag=text(leaf.tag),
            written=leaf.written.replace(leaf.word, word),
            written_tag=text(leaf.written_tag),
        )

    def subtree(written: Written) -> Written:
        return Written(leaves(written.leaves), [(s, e, text(n)) for s, e, n in written.brackets])

    return Layers(
        layers.wrappers,
        layers.labels and [text(label) for label in layers.labels],
        layers.leaves and leaves(layers.leaves),
        [insert._replace(subtree=subtree(insert.subtree)) for insert in layers.inserts],
    )
