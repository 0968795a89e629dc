"""From word vectors and a skeleton to its function tags, then its empty elements, then their links."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fewparse.models.span.layers.chooser import Chooser
from fewparse.models.span.layers.dressing import Dresser
from fewparse.models.span.layers.inventory import (
    Filling,
    Functions,
    Inventory,
    fillings_of,
    known_functions,
    parts_of,
)
from fewparse.models.span.layers.linker import Linker, answers
from fewparse.models.span.layers.view import Gap, Viewer
from fewparse.models.span.losses import IGNORED
from fewparse.trees import dialects
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.empties import links_of
from fewparse.trees.layers import layers_of, style_of
from fewparse.trees.tree import Tree

# Added to the log-odds of predicting something, with a few trees.
_EAGERNESS, _EAGERNESS_TO_LINK = 1.5, 2.0


def _function_parts(tags: Functions) -> tuple[list[str], list[str]]:
    return [*tags, f" {len(tags)}"], list(tags)


def _filling_parts(dialect: Dialect, filling: Filling) -> tuple[list[str], list[str]]:
    parts = [parts_of(template, dialect) for template in filling]
    return [*(part for own in parts for part in own), f" {len(parts)}"], [own[0] for own in parts]


class LayerHeads(nn.Module):
    """They learn on the training trees' own skeletons, and predict on the parser's."""

    def __init__(
        self,
        inventory: Inventory,
        labels: Sequence[str],
        tag_parts: Sequence[str],
        widths: tuple[int, int],
    ) -> None:
        super().__init__()
        self.inventory, dialect = inventory, dialects.from_json(inventory.dialect)
        self.viewer = viewer = Viewer(tag_parts, labels, inventory.function_tags, widths)
        eagerness = _EAGERNESS * inventory.scarcity
        self.functions = self.empties = self.linker = None
        if inventory.functions:
            self.functions = Chooser(
                inventory.functions, _function_parts, viewer.phrase_sizes, eagerness
            )
        if inventory.fillings:
            parts = partial(_filling_parts, dialect)
            self.empties = Chooser(inventory.fillings, parts, viewer.gap_sizes, eagerness)
        if inventory.linked:
            self.linker = Linker(inventory.linked)

    def loss(self, words: Tensor, tags: Tensor, trees: Sequence[Tree]) -> Tensor:
        """Summed over the batch. A partial tree teaches no empty elements, since it may lack some."""
        seen, total = self.viewer(trees, words, tags), words.new_zeros(())
        if self.functions is not None:
            right = [tags for tree in trees for tags in known_functions(tree)]
            total = total + self.functions.loss(seen.phrases(self.functions.categories), right)
        if self.empties is not None:
            functions = [tags for tree in trees for tags in tree.functions]
            places, gaps = seen.gaps(self.empties.categories, functions)
            found = [None if tree.partial else fillings_of(tree) for tree in trees]
            fillings = [
                None if (own := found[gap.sentence]) is None else own.get(gap[1:], ())
                for gap in gaps
            ]
            total = total + self.empties.loss(places, fillings)
        if self.linker is not None:
            total = total + self._link_loss(self.linker, [t for t in trees if not t.partial])
        return total

    def _link_loss(self, linker: Linker, trees: Sequence[Tree]) -> Tensor | float:
        questions, right = [], []
        for tree in trees:
            if asked := linker.questions(tree, layers_of(tree), style_of(tree).dialect):
                questions += asked
                right += [IGNORED if n is None else n for n in answers(asked, links_of(tree))]
        if not questions:
            return 0.0
        logits = linker(questions)
        targets = torch.tensor(right, device=logits.device)
        return functional.cross_entropy(logits, targets, ignore_index=IGNORED, reduction="sum")

    def fill(self, words: Tensor, tags: Tensor, dressers: Sequence[Dresser]) -> None:
        """Add to each tree what it does not have yet."""
        seen = self.viewer([dresser.tree for dresser in dressers], words, tags)
        if self.functions is not None:
            chosen, _ = self.functions.choose(seen.phrases(self.functions.categories))
            for dresser, (first, last) in zip(
                dressers, pairwise(seen.nodes.first_phrases), strict=True
            ):
                dresser.add_functions(chosen[first - 1 : last - 1], self.functions.categories)
        if self.empties is None:
            return
        functions = [own for dresser in dressers for own in dresser.functions]
        places, gaps = seen.gaps(self.empties.categories, functions)
        fillings, chances = self.empties.choose(places)
        filled = [row for row, filling in enumerate(fillings) if filling]
        for row in sorted(filled, key=lambda row: -chances[row].max()):
            number, position, span = gaps[row]
            dressers[number].add_empties(position, span, fillings[row])
        if self.linker is not None:
            self._link(self.linker, dressers)
            self._find_missing_traces(dressers, gaps, self.empties.options, chances)

    def _link(self, linker: Linker, dressers: Sequence[Dresser]) -> None:
        asked = [
            (dresser, question)
            for dresser in dressers
            for question in linker.questions(dresser.tree, dresser.layers, dresser.dialect)
        ]
        if not asked:
            return
        logits = linker([question for _, question in asked])
        logits[:, 0] -= _EAGERNESS_TO_LINK * self.inventory.scarcity
        best = logits.argmax(1).tolist()
        links = defaultdict(list)
        for (dresser, (insert, leaf, candidates, _)), number in zip(asked, best, strict=True):
            if filler := candidates[number]:
                links[dresser].append((insert, leaf, filler))
        # A dropped trace may have been an antecedent itself.
        if changed := [dresser for dresser in links if dresser.drop_second_traces(links[dresser])]:
            self._link(linker, changed)
        for dresser in links.keys() - changed:
            for link in links[dresser]:
                dresser.link(*link)

    def _find_missing_traces(
        self,
        dressers: Sequence[Dresser],
        gaps: Sequence[Gap],
        options: Sequence[Filling],
        chances: NDArray[np.float32],
    ) -> None:
        """Give each phrase that always has a trace its likeliest one, among its sisters' gaps."""
        sentence, _, span = np.array(gaps).reshape(-1, 3).T
        for number, dresser in enumerate(dressers):
            for filler, category, sisters in dresser.fillers_without_traces():
                traces = self.inventory.traces_of[category]
                rows = np.flatnonzero((sentence == number) & np.isin(span, sisters))
                if not len(rows):
                    continue
                table = chances[rows][:, [options.index((trace,)) for trace in traces]]
                row, column = divmod(int(table.argmax()), len(traces))
                if table[row, column] > 0:
                    gap = gaps[rows[row]]
                    dresser.add_trace(gap.position, gap.span, traces[column], filler)
