"""Subtree substitution (Shi, Livescu and Gimpel 2020): new trees from the parts of old ones."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from fewparse._support.errors import FewparseError
from fewparse.trees.empties import kind_of
from fewparse.trees.indices import indices_in, lone_indices, renumbered, without_lone_indices
from fewparse.trees.layers import descendants, dressed, layered, layers_of, leaves_of, style_of
from fewparse.trees.markup import OUTSIDE, Insert, Layers, Markup
from fewparse.trees.tree import Tree, make_span

Method = Literal["same-label", "any-label"]

_ATTEMPTS = 1000


def substitute(host: Tree, target: int, donor: Tree, source: int, *, layers: bool = True) -> Tree:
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
    tree = Tree(splice(host.words, donor.words), tuple(spans), tags)
    if not layers or (host.markup is None and donor.markup is None):
        return tree
    like = host.markup or Markup()
    spliced = _spliced_layers(host, target, donor, source, spelled=tags is not None)
    return dressed(tree, spliced, Markup(like.style, indented=like.indented))


def _have_one_role(host: Tree, target: int, donor: Tree, source: int) -> bool:
    """Whether the function tags and empty elements around one phrase are true of the other."""
    if host.markup is None or donor.markup is None:
        return False
    role = _role(host, target)
    return role is not None and role == _role(donor, source)


def _role(tree: Tree, index: int) -> object:
    """A phrase's label and the empty elements at its edges. None if a link leads out of it."""
    layers, dialect = layers_of(tree), style_of(tree).dialect
    below, (start, end, category) = descendants(tree, index), tree.spans[index]
    labels = layers.labels_over(tree.spans)
    inside = [insert for insert in layers.inserts if insert.parent in below]
    if lone_indices(Layers((), labels[index + 1 : below.stop], None, inside), dialect):
        return None
    edges = [
        (position == start, parent == index, kind_of(subtree.leaves[0]))
        for position, parent, subtree in layers.inserts
        if position in (start, end) and parent <= index and subtree.leaves[0].kind == "empty"
    ]
    return category, dialect.label(labels[index]).functions, edges


def _spliced_layers(host: Tree, target: int, donor: Tree, source: int, *, spelled: bool) -> Layers:
    """The new phrase has the role of the old one: its function tags and its index.

    The host's ID and other notes outside its phrases are not true of the new sentence.
    """
    dialect, outer, inner = style_of(host).dialect, layers_of(host), layers_of(donor)
    (start, end, _), (first, last, category) = host.spans[target], donor.spans[source]
    cut, taken = descendants(host, target), descendants(donor, source)
    host_labels, donor_labels = outer.labels_over(host.spans), inner.labels_over(donor.spans)
    role = host_labels[target]
    if dialect.category(role) != category:
        role = category and dialect.write_label(dialect.label(role)._replace(category=category))
    # Leaves and empty elements of another dialect would be misread.
    fits = style_of(donor) == style_of(host)
    graft = Layers(
        labels=donor_labels[source + 1 : taken.stop],
        leaves=leaves_of(donor)[first:last] if fits and inner.leaves and outer.leaves else None,
        inserts=[
            Insert(position + start - first, parent + target - source, subtree)
            for position, parent, subtree in (inner.inserts if fits else ())
            if parent in taken
        ],
    )
    if any(True for _ in indices_in(graft, dialect)):
        highest = max((number for number, _ in indices_in(outer, dialect)), default=0)
        graft = renumbered(graft, dialect, highest.__add__)
    growth, added = (last - first) - (end - start), len(taken) - len(cut)
    kept = [
        Insert(position + growth * (position >= end), parent + added * (parent > target), subtree)
        for position, parent, subtree in outer.inserts
        if parent not in cut and parent != OUTSIDE
    ]
    around = outer.leaves or ()
    layers = Layers(
        outer.wrappers,
        [*host_labels[:target], role, *(graft.labels or ()), *host_labels[cut.stop :]],
        [*around[:start], *graft.leaves, *around[end:]] if graft.leaves and spelled else None,
        sorted([*kept, *graft.inserts], key=lambda insert: insert.position),
    )
    return without_lone_indices(layers, dialect)


def substitutions(
    trees: Sequence[Tree],
    rng: random.Random,
    *,
    method: Method = "same-label",
    max_length: int = 60,
    grow: bool = True,
    only_true_layers: bool = False,
) -> Iterator[Tree]:
    """Yield new trees of at most `max_length` words, until none can be found.

    Donors are phrases of `trees`. With `grow`, each new tree can be a host in turn. With
    `only_true_layers`, a new tree is a bare skeleton unless the two phrases had the same role.
    """
    hosts = [layered(tree) for tree in trees if tree.spans and not tree.partial]
    donors = defaultdict(list)
    for tree in hosts:
        for index, span in enumerate(tree.spans):
            donors[span.label if method == "same-label" else ""].append((tree, index))
    failures = 0
    while hosts and failures < _ATTEMPTS:
        host = rng.choice(hosts)
        target = rng.randrange(len(host.spans))
        label = host.spans[target].label if method == "same-label" else ""
        donor, source = rng.choice(donors[label])
        is_bare = only_true_layers and not _have_one_role(host, target, donor, source)
        tree = substitute(host, target, donor, source, layers=not is_bare)
        if len(tree) > max_length or tree.words == host.words:
            failures += 1
            continue
        failures = 0
        if grow:
            hosts.append(tree)
        yield tree


def augment(
    originals: Sequence[Tree],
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
