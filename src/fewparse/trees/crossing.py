"""Making a tree continuous, by raising the branches that cross."""

from itertools import groupby

from fewparse._support.errors import FewparseError
from fewparse.trees.markup import Written
from fewparse.trees.symbols import WRAPPERS
from fewparse.trees.tree import Tree, in_preorder


def uncrossed(written: Written) -> tuple[Written, int]:
    """The tree with its leaves in the sentence's order, and how many phrases had gaps.

    Such a phrase keeps its longest stretch, or the last of equal ones, and its other children go to
    its parent. Leaves directly under the wrapper, where NEGRA puts punctuation, make no gap.
    """
    leaves, brackets = written
    if leaves[0].position is None:
        return written, 0
    known = [leaf.position for leaf in leaves if leaf.position is not None]
    if len(set(known)) < len(leaves):
        raise FewparseError("each leaf needs a number of its own, as in (NN 0=word)")
    order = sorted(range(len(leaves)), key=known.__getitem__)
    in_phrase, reached = [False] * len(leaves), 0
    for start, end, label in brackets:
        if end > reached and not _is_wrapper(start, end, label, len(leaves)):
            in_phrase[start:end], reached = [True] * (end - start), end
    attached = [(place, leaf) for place, leaf in enumerate(order) if in_phrase[leaf]]
    rank = {leaf: number for number, (_, leaf) in enumerate(attached)}
    spans, raised = [], 0
    for start, end, label in brackets:
        if _is_wrapper(start, end, label, len(leaves)):
            spans.append((start, end, label))
            continue
        ranks = enumerate(sorted(rank[leaf] for leaf in range(start, end)))
        runs = [[r for _, r in run] for _, run in groupby(ranks, lambda pair: pair[1] - pair[0])]
        kept = max(reversed(runs), key=len)
        raised += len(runs) > 1
        spans.append((attached[kept[0]][0], attached[kept[-1]][0] + 1, label))
    return Written([leaves[leaf] for leaf in order], in_preorder(spans)), raised


def _is_wrapper(start: int, end: int, label: str, length: int) -> bool:
    return end - start == length and label in WRAPPERS


def count_raised(tree: Tree) -> int:
    """How many phrases of a tree have gaps, and so lost children in its skeleton."""
    nodes = tree.markup and tree.markup.nodes
    return uncrossed(nodes)[1] if isinstance(nodes, Written) else 0
