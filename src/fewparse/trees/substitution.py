"""Subtree substitution (Shi, Livescu and Gimpel 2020): new trees from the parts of old ones."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from fewparse._support.errors import FewparseError
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.trees.tree import Tree, make_span

Method = Literal["same-label", "any-label"]

_ATTEMPTS = 1000


def substitute(host: Tree, target: int, donor: Tree, source: int) -> Tree:
    """Replace the subtree at `host.spans[target]` by the one at `donor.spans[source]`."""
    start, end, _ = host.spans[target]
    donor_start, donor_end, _ = donor.spans[source]
    growth = (donor_end - donor_start) - (end - start)
    shift = start - donor_start
    # In preorder, the earlier spans are ancestors or lie to the left.
    spans = [make_span((s, e + growth * (e >= end), label)) for s, e, label in host.spans[:target]]
    spans += [
        make_span((s + shift, e + shift, label))
        for s, e, label in donor.spans[source:]
        if s < donor_end
    ]
    spans += [
        make_span((s + growth, e + growth, label))
        for s, e, label in host.spans[target:]
        if s >= end
    ]

    def splice(outer: tuple[str, ...], inner: tuple[str, ...]) -> tuple[str, ...]:
        return outer[:start] + inner[donor_start:donor_end] + outer[end:]

    tags = splice(host.tags, donor.tags) if host.tags and donor.tags else None
    return Tree(splice(host.words, donor.words), tuple(spans), tags)


def substitutions(
    trees: Sequence[Tree],
    rng: random.Random,
    *,
    method: Method = "same-label",
    max_length: int = 60,
    grow: bool = True,
) -> Iterator[Tree]:
    """Yield new trees of at most `max_length` words, until none can be found.

    Donors are phrases of `trees`. With `grow`, each new tree can be a host in turn.
    """
    hosts = [tree for tree in trees if tree.spans and not tree.partial]
    donors = defaultdict(list)
    for tree in hosts:
        for index, span in enumerate(tree.spans):
            donors[span.label if method == "same-label" else ""].append((tree, index))
    failures = 0
    while hosts and failures < _ATTEMPTS:
        host = rng.choice(hosts)
        target = rng.randrange(len(host.spans))
        label = host.spans[target].label if method == "same-label" else ""
        tree = substitute(host, target, *rng.choice(donors[label]))
        if len(tree) > max_length or tree.words == host.words:
            failures += 1
            continue
        failures = 0
        if grow:
            hosts.append(tree)
        yield tree


def augment(
    trees: TreeSource,
    size: int = 10_000,
    *,
    method: Method = "same-label",
    max_length: int = 60,
    grow: bool = True,
    seed: int = 0,
) -> list[Tree]:
    """The given trees, then new ones by subtree substitution, up to `size` in all.

    `any-label` is the paper's method; `same-label` swaps only phrases of one category.
    """
    originals = list(TreeReader().stream(trees))
    if size < len(originals):
        raise FewparseError(f"the size {size} is less than the {len(originals)} trees given")
    made = substitutions(
        originals, random.Random(seed), method=method, max_length=max_length, grow=grow
    )
    pool = [*originals, *islice(made, size - len(originals))]
    if len(pool) < size:
        raise FewparseError(
            f"no new tree of at most {max_length} words can be made from these {len(originals)} "
            "trees. Give more trees, or raise --max-length"
        )
    return pool
