"""One training run: its seed, its hardware, and the record of what it did."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import torch
from torch import Tensor

from fewparse._support.progress import Progress
from fewparse.models.base import Model
from fewparse.nn.hardware import choose_device, choose_dtype, choose_int8_levels
from fewparse.text.sentences import Words
from fewparse.training.checkpoints import Checkpoints
from fewparse.trees.tree import Tree

if TYPE_CHECKING:
    from fewparse.training.criteria import Criterion
    from fewparse.training.loop import Stage

History = list[dict[str, float]]
Weights = dict[str, Tensor]


def seeded(seed: int, purpose: str) -> random.Random:
    """A generator that depends on nothing but these two."""
    return random.Random(f"{seed}/{purpose}")


class Choice(NamedTuple):
    """The checkpoint that a criterion prefers. Higher `merit` is better."""

    step: int
    merit: float
    weights: Weights


@dataclass
class Run:
    """A run is a fixed sequence of named stages.

    All randomness derives from the seed and a stage's name, so a resumed run needs no random state
    and ends with the same model as one that was never stopped.
    """

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    dtype: torch.dtype = torch.float32
    progress: Progress = field(default_factory=Progress)
    int8_levels: int = 0
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    cache: Path | None = None
    """Where runs leave the stages that other runs can reuse."""
    criteria: Sequence[Criterion] = ()
    """Further criteria for an unsupervised parser, so that one run serves several label budgets."""
    choices: dict[str, Choice] = field(default_factory=dict)
    """What each criterion chose in the latest stage."""
    pretraining: str | None = None
    sentences_used: int = 0
    stages: list[str] = field(default_factory=list)
    """What was done, for the model card."""
    history: dict[str, History] = field(default_factory=dict)
    """For each stage, the loss and every criterion at each check."""

    @classmethod
    def on(cls, device: str, precision: str = "auto", **fields: Any) -> Self:
        """A run on the named device, with the number formats that `precision` asks for."""
        target = choose_device(device)
        dtype, levels = choose_dtype(target, precision), choose_int8_levels(target, precision)
        return cls(device=target, dtype=dtype, int8_levels=levels, **fields)

    def random(self, purpose: str) -> random.Random:
        return seeded(self.seed, purpose)

    def seed_torch(self, purpose: str) -> None:
        """Seed torch's generator of this run's device likewise."""
        seed = self.random(purpose).getrandbits(63)
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed_all(seed)

    def shared(self, key: str) -> Run:
        """A run for a stage that depends on `key` alone, and not on this run's seed."""
        checkpoints = Checkpoints(self.cache / key) if self.cache else self.checkpoints
        return replace(self, seed=0, checkpoints=checkpoints)

    def updates(self, batches: Iterable[Sequence[Tree]], stage: Stage) -> Iterable[Sequence[Tree]]:
        """The batches to learn from. A rehearsal takes only a few."""
        return batches

    def parse(self, model: Model, sentences: Sequence[Words]) -> list[Tree]:
        """The model's trees. A rehearsal parses only a few."""
        return model.parse(sentences, self.progress)
