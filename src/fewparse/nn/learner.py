"""What the training loop needs of anything that it trains."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from fewparse.nn.replay import Replays
from fewparse.text.sentences import Words
from fewparse.trees.tree import Tree


class Network(nn.Module):
    """Has float32 weights, and while training multiplies large matrices in `training_dtype`."""

    training_dtype = torch.float32
    cpu_batch_size = 1024
    """The positions that a CPU parses at once. Their states should fit in its cache."""

    @property
    def dtype(self) -> torch.dtype:
        return self.training_dtype if self.training else torch.float32

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16
        )

    def use_int8(self, levels: int) -> None:
        """Multiply large frozen matrices as integers of up to `levels`, unless that is 0."""

    def size(self, words: Words) -> int:
        """How many positions a sentence takes in a batch, which is what it costs."""
        return len(words)


def set_training_dtype(network: nn.Module, dtype: torch.dtype) -> None:
    """Set it for a network and all its parts."""
    for part in network.modules():
        if isinstance(part, Network):
            part.training_dtype = dtype


class Learner(Network, ABC):
    """A network with a loss."""

    @abstractmethod
    def loss(self, trees: Sequence[Tree]) -> Tensor:
        """The loss on a batch. What learns from text alone is given trees without spans."""


class TextLearner(Learner):
    """Learns from text alone, and so has a criterion that needs no trees."""

    criterion = "perplexity"
    criterion_is_perplexity = True
    """Whether it is the exponential of the mean loss, or else that loss itself."""
    _replays: Replays | None = None

    @abstractmethod
    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        """The summed loss that the criterion is made of, and over how many tokens it is."""

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        total, tokens = self.surprise([tree.words for tree in trees])
        return total / tokens

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """For a while, let a GPU record and replay what `replayed` is given."""
        self._replays = Replays(self.parameters()) if self.device.type == "cuda" else None
        try:
            yield
        finally:
            self._replays = None

    def replayed(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """`function(*inputs)`, for a loss that keeps to the rules of `Replays`."""
        if self._replays and self.training:
            return self._replays(function, *inputs)
        return function(*inputs)
