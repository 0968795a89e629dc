"""A batch of skeletons as tensors, from which the heads read each node's surroundings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewparse.trees.tree import Tree


class Structure(NamedTuple):
    """Node 0 is nobody. Then come all phrases, tree after tree, and then all words.

    The fields from `sentence` on have a value for each node.
    """

    first_phrases: list[int]
    """Where each tree's phrases start, and the last one's end."""
    sentence: Tensor
    start: Tensor
    end: Tensor
    parent: Tensor
    previous: Tensor
    following: Tensor
    first_child: Tensor
    last_child: Tensor

    @classmethod
    def of(cls, trees: Sequence[Tree], device: torch.device) -> Structure:
        firsts = np.cumsum([1, *(len(tree.spans) for tree in trees)]).tolist()
        count = firsts[-1] + sum(map(len, trees))
        extents = [(0, 0, 1)]
        extents += [(n, s, e) for n, tree in enumerate(trees) for s, e, _ in tree.spans]
        extents += [(n, i, i + 1) for n, tree in enumerate(trees) for i in range(len(tree))]
        parent, previous, following, first, last = ([0] * count for _ in range(5))

        def attach(node: int, above: int) -> None:
            if above:
                before = previous[node] = last[above]
                parent[node], last[above] = above, node
                if before:
                    following[before] = node
                else:
                    first[above] = node

        word = firsts[-1]
        for offset, tree in zip(firsts, trees, strict=False):
            stack = [0]
            for _, opened, closed in tree.walk():
                for index in opened:
                    attach(offset + index, stack[-1])
                    stack.append(offset + index)
                attach(word, stack[-1])
                word += 1
                del stack[len(stack) - closed :]
        columns = np.vstack([np.array(extents).T, parent, previous, following, first, last])
        return cls(firsts, *torch.from_numpy(columns).to(device))

    def gaps(self, is_open: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The parent, left child and right child of each gap in the nodes that `is_open` marks."""
        right = is_open[self.parent].nonzero()[:, 0]
        parents = is_open.nonzero()[:, 0]
        return (
            torch.cat([self.parent[right], parents]),
            torch.cat([self.previous[right], self.last_child[parents]]),
            torch.cat([right, torch.zeros_like(parents)]),
        )

    def among_children(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Which features occur in a node's children, in its left siblings, and in its right ones."""
        children = torch.zeros_like(features).index_add_(0, self.parent, features)
        children[0] = 0
        order = (self.parent * (self.end.max() + 1) + self.start).argsort()
        # In float32, what other sentences add to the running sums would not cancel exactly.
        running = torch.empty_like(features, dtype=torch.float64)
        running[order] = features[order].double().cumsum(0)
        first = self.first_child[self.parent]
        left = (running - running[first]).float() - features + features[first]
        left *= (self.parent > 0)[:, None]
        right = children[self.parent] - left - features
        return children.clamp(0, 1), left.clamp(0, 1), right.clamp(0, 1)
