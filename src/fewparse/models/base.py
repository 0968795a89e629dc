"""What training, parsing and saving need of a model."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import torch
from torch import Tensor

from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse._support.settings import Description
from fewparse.nn.hardware import side_by_side
from fewparse.nn.learner import Learner
from fewparse.text.batching import by_size
from fewparse.text.sentences import MOST_TOKENS, Words
from fewparse.trees.dialects import PENN
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Tree

# Positions in a batch, and the share of padding allowed. Padding changes how attention rounds, so
# a CPU, which loses nothing by small batches, pads nothing: a tree is the same in any company.
_GPU_BATCHES = (16_384, 0.25)


class Model(Learner):
    """A trainable parser. Shared code never asks which one it has."""

    kind: ClassVar[str]
    most_tokens = MOST_TOKENS
    labels: Sequence[str] = ()
    tags: Sequence[str] = ()
    function_tags: Sequence[str] = ()
    empty_elements: Sequence[str] = ()
    dialect: Dialect = PENN

    def __init_subclass__(cls) -> None:
        """An outside class must not be saved as the built-in one that it extends."""
        super().__init_subclass__()
        if not cls.__module__.startswith("fewparse."):
            cls.kind = f"{cls.__module__}:{cls.__qualname__}"

    @abstractmethod
    def predict(self, sentences: Sequence[Words]) -> list[Tree]:
        """A tree for each sentence of a batch."""

    def complete(self, trees: Sequence[Tree]) -> list[Tree]:
        """For each partial tree or tagged sentence of a batch, the best tree that agrees with it."""
        if any(tree.spans or tree.forbidden for tree in trees):
            raise FewparseError(f"{self.kind} cannot parse under constraints; a span parser can")
        parsed = self.predict([tree.words for tree in trees])
        return [replace(tree, tags=given.tags) for tree, given in zip(parsed, trees, strict=True)]

    @abstractmethod
    def describe(self) -> Description:
        """All that `restore` needs besides the weights."""

    @classmethod
    @abstractmethod
    def restore(cls, saved: object, dtype: torch.dtype) -> Self:
        """From the JSON of a description, build a model whose weights are yet to be loaded."""

    def use_decoder(self, name: str) -> None:
        """Switch to another way of getting trees from the same weights."""
        raise FewparseError(f"{self.kind} has only one decoder")

    def keep_to_skeletons(self) -> None:
        """Spend no more time on predicting function tags, empty elements and indices."""

    def finish(self) -> None:
        """Take the form in which the model is saved, once training is over."""

    def stored_weights(self) -> dict[str, Tensor]:
        """The tensors to save."""
        return self.state_dict()

    def parse(
        self,
        sentences: Sequence[Words | Tree],
        progress: Progress | None = None,
        batch_size: int | None = None,
    ) -> list[Tree]:
        """Parse any number of sentences, in batches of similar length, and keep their order.

        A partial tree gets completed.
        """
        given = [item if isinstance(item, Tree) else Tree(tuple(item)) for item in sentences]
        # `==` does not look at markup, so trees that have some never count as the same.
        keys = [number if tree.markup else _key(tree) for number, tree in enumerate(given)]
        distinct = dict(zip(keys, given, strict=True))
        if any(len(tree) > self.most_tokens for tree in given):
            raise FewparseError(
                f"{self.kind} parses sentences of at most {self.most_tokens} tokens"
            )
        items, progress = list(distinct.values()), progress or Progress()
        sizes = [self.size(tree.words) for tree in items]
        trees = self.in_batches(self._parse_batch, items, sizes, progress, batch_size)
        progress.advance(len(sentences) - len(distinct))
        parsed = dict(zip(distinct, trees, strict=True))
        return [parsed[key] for key in keys]

    def in_batches[Item, Result](
        self,
        function: Callable[[list[Item]], Iterable[Result]],
        items: Sequence[Item],
        sizes: Sequence[int],
        progress: Progress,
        batch_size: int | None = None,
    ) -> list[Result]:
        """Run the network on batches that suit the device, and keep the order of the items."""
        self.eval()
        budget, slack = (self.cpu_batch_size, 0.0) if self.device.type == "cpu" else _GPU_BATCHES
        groups = by_size(sizes, batch_size or budget, slack)
        batches = [[items[index] for index in group] for group in groups]
        results: dict[int, Result] = {}
        with side_by_side(self.device, len(batches)) as run_all:
            for group, found in zip(
                groups, run_all(torch.no_grad()(function), batches), strict=True
            ):
                results.update(zip(group, found, strict=True))
                progress.advance(len(group))
        return [results[index] for index in range(len(items))]

    def _parse_batch(self, batch: Sequence[Tree]) -> list[Tree]:
        if any(tree.markup or _key(tree) is tree for tree in batch):
            return self.complete([clean(tree) for tree in batch])
        return self.predict([tree.words for tree in batch])


def _key(tree: Tree) -> Words | Tree:
    return tree if tree.spans or tree.forbidden or tree.tags else tree.words
