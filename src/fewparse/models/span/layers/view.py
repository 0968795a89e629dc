"""What the heads see around a phrase, and around a gap between its children."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.span.layers.chooser import Places, Sizes
from fewparse.models.span.layers.structure import Structure
from fewparse.nn.dropout import Dropout
from fewparse.trees.tree import Tree

_NOBODY = ("nobody", "")
_DROPOUT = 0.2


class Gap(NamedTuple):
    sentence: int
    position: int
    span: int


class Viewer(nn.Module):
    """Numbers the symbols, and takes word vectors from the first of `widths` to the second."""

    def __init__(
        self,
        tag_parts: Sequence[str],
        labels: Sequence[str],
        functions: Sequence[str],
        widths: tuple[int, int],
    ) -> None:
        super().__init__()
        self.symbols: list[Hashable] = [*(("tag", part) for part in tag_parts), _NOBODY]
        self.symbols += [*(("label", n) for n in labels), *(("function", n) for n in functions)]
        self._columns = {symbol: number for number, symbol in enumerate(self.symbols)}
        # The roles and word vectors that `View.phrases` and `View.gaps` give.
        self.phrase_sizes = Sizes(12, self.symbols, 5, widths[1])
        self.gap_sizes = Sizes(14, self.symbols, 6, widths[1])
        self.words, self.dropout = nn.Linear(*widths), Dropout(_DROPOUT)

    def forward(self, trees: Sequence[Tree], words: Tensor, tags: Tensor) -> View:
        return View(trees, self.dropout(self.words(words)), tags, self._columns)


class View:
    """A batch of skeletons. Each node has symbols: the parts of its tag, or its label and functions."""

    def __init__(
        self, trees: Sequence[Tree], vectors: Tensor, tags: Tensor, symbols: Mapping[Hashable, int]
    ) -> None:
        """`vectors` and `tags` are `[batch, word, ...]`, and the first of `symbols` are those of `tags`."""
        device = vectors.device
        self.nodes = nodes = Structure.of(trees, device)
        self._columns, self._labels = symbols, [span.label for tree in trees for span in tree.spans]
        lengths = nodes.parent.new_tensor([len(tree) for tree in trees])
        is_word = torch.arange(vectors.shape[1], device=device) < lengths[:, None]
        self._symbols = tags.new_zeros(len(nodes.parent), len(symbols))
        self._symbols[0, symbols[_NOBODY]] = 1
        self._symbols[nodes.first_phrases[-1] :, : tags.shape[2]] = tags[is_word]
        self._switch_on("label", [(label,) for label in self._labels])
        # A row of zeros stands before each sentence's first word, and after its last.
        padded = functional.pad(vectors * is_word[..., None], (0, 0, 1, 1))
        self._vectors, self._sums = padded.flatten(0, 1), padded.cumsum(1).flatten(0, 1)
        self._origin = nodes.sentence * padded.shape[1]

    def _switch_on(self, kind: str, names: Sequence[Sequence[str]]) -> None:
        cells = [
            (node, self._columns[kind, name])
            for node, own in enumerate(names, 1)
            for name in own
            if (kind, name) in self._columns
        ]
        self._symbols[tuple(self.nodes.parent.new_tensor(cells).reshape(-1, 2).T)] = 1

    def _categories(self, known: Mapping[str, int]) -> Tensor:
        """For each node; 0 for a word, or a phrase of another category."""
        numbers = self.nodes.parent.new_tensor(
            [0, *(known.get(label, 0) for label in self._labels)]
        )
        return functional.pad(numbers, (0, len(self._symbols) - len(numbers)))

    def _words(self, phrases: Tensor, *positions: Tensor) -> Tensor:
        """The vectors of the words at some positions in each phrase's sentence, and its mean word."""
        origin, start, end = (
            self._origin[phrases],
            self.nodes.start[phrases],
            self.nodes.end[phrases],
        )
        # Unlike indexing, `embedding` has the same gradient in every run.
        words = functional.embedding(origin[:, None] + torch.stack(positions, 1) + 1, self._vectors)
        before, through = (functional.embedding(origin + at, self._sums) for at in (start, end))
        return torch.cat([words.flatten(1), (through - before) / (end - start)[:, None]], 1)

    def phrases(self, categories: Mapping[str, int]) -> Places:
        """All phrases, tree after tree."""
        nodes, own = self.nodes, self._symbols
        children, left, right = nodes.among_children(own)
        phrase = torch.arange(1, nodes.first_phrases[-1], device=own.device)
        parent, last = nodes.parent[phrase], nodes.last_child[phrase]
        near = [phrase, parent, nodes.parent[parent], nodes.previous[parent]]
        near += [nodes.previous[phrase], nodes.following[phrase], nodes.first_child[phrase], last]
        groups = [children[phrase], left[phrase], right[phrase], children[last]]
        start, end = nodes.start[phrase], nodes.end[phrase]
        return Places(
            torch.stack([*(own[node] for node in near), *groups], 1),
            self._words(phrase, start - 1, start, end - 1, end),
            self._categories(categories)[phrase],
        )

    def gaps(
        self, categories: Mapping[str, int], functions: Sequence[Sequence[str]]
    ) -> tuple[Places, list[Gap]]:
        """The gaps in the phrases of some `categories`, once all phrases have their `functions`."""
        self._switch_on("function", functions)
        nodes, own, numbers = self.nodes, self._symbols, self._categories(categories)
        children, before, after = nodes.among_children(own)
        parent, left, right = nodes.gaps(numbers > 0)
        second = nodes.parent[parent]
        third = nodes.parent[second]
        near = [parent, second, third, nodes.previous[parent], nodes.previous[second], left, right]
        near += [nodes.first_child[right], nodes.last_child[left], nodes.last_child[parent]]
        far = torch.maximum(before[third], before[nodes.parent[third]])
        groups = [before[left], after[right], children[parent], far]
        start, end, sentence = nodes.start[parent], nodes.end[parent], nodes.sentence[parent]
        position = torch.where(right > 0, nodes.start[right], end)
        span = parent - parent.new_tensor(nodes.first_phrases)[sentence]
        places = Places(
            torch.stack([*(own[node] for node in near), *groups], 1),
            self._words(parent, position - 1, position, start - 1, start, end - 1),
            numbers[parent],
        )
        return places, list(
            map(Gap, sentence.tolist(), position.tolist(), span.tolist(), strict=True)
        )
